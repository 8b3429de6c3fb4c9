"""Help with wording a lesson: refusing a bare "X does not work", and finding those like it."""

import re

from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.memory.store import MemoryStore
from utils.memory.terms import search_terms, word_class

FLAT_FAILURE = re.compile(
    r"(?i)\b((does|do|did|wo)(n['’]?t| not) work|never works|(is|are)( broken|(n['’]?t| not) working))\b"
)
CONDITIONS = re.compile(
    r"(?i)\d{4}|\d\.\d|\b(when|whenever|if|unless|until|since|because|on|in|under|with|without|behind"
    r"|inside|from|after|before)\b"
)


def refuse_bare_failure(text: str) -> None:
    if (failure := FLAT_FAILURE.search(text)) and not CONDITIONS.search(text):
        raise UserError(
            f'A bare "{failure[0]}" hardens into a refusal to try again. '
            "Say what failed, under what conditions, and when, with --text."
        )


def _specific_terms(text: str) -> set[str]:
    terms = search_terms(text)
    return {term for term in terms if word_class(term) != "generic"} or set(terms)


def related_memories(texts: list[str], store: MemoryStore) -> list[list[JsonObject]]:
    """For each text, the stored memories that it may repeat or contradict."""
    # One read of the store: a search for each text would start a process each time with PostgreSQL.
    stored = [
        (memory, set(search_terms(" ".join([memory.text, *memory.triggers])))) for memory in store.memories()
    ]
    related = []
    for own in map(_specific_terms, texts):
        closest = sorted(stored, key=lambda pair: -len(own & pair[1]))[:3]
        related.append([{"id": memory.id, "text": memory.text} for memory, terms in closest if own & terms])
    return related


def add_look_alikes(items: list[JsonObject], store: MemoryStore) -> None:
    """Give each item its `similar` items and `related` memories: possible duplicates and contradictions."""

    def alike(first: set[str], second: set[str]) -> bool:
        return 2 * len(first & second) >= max(1, min(len(first), len(second)))

    terms = {item["id"]: _specific_terms(item["text"]) for item in items}
    for item in items:
        own = terms[item["id"]]
        item["similar"] = [key for key, other in terms.items() if key != item["id"] and alike(own, other)][:5]
    for item, related in zip(items, related_memories([item["text"] for item in items], store), strict=True):
        item["related"] = related
