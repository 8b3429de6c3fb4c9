"""Help with wording a lesson: the distillation guard, and what may repeat or contradict it."""

import re

from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.memory.store import MemoryStore
from utils.memory.terms import search_terms, word_class

FLAT_VERDICT = re.compile(
    r"(?i)\b((does|do|did|wo)(n['’]?t| not) work|never works|(is|are)( broken|(n['’]?t| not) working))\b"
)
CONDITIONS = re.compile(
    r"(?i)\d{4}|\d\.\d|\b(when|whenever|if|unless|until|since|because|on|in|under|with|without|behind"
    r"|inside|from|after|before)\b"
)


def check_distilled(text: str) -> None:
    if (verdict := FLAT_VERDICT.search(text)) and not CONDITIONS.search(text):
        raise UserError(
            f'A bare "{verdict[0]}" hardens into a refusal to try again. '
            "Say what failed, under what conditions, and when, with --text."
        )


def add_look_alikes(items: list[JsonObject], store: MemoryStore) -> None:
    """Give each item its `similar` items and `related` memories: possible duplicates and contradictions."""

    def telling_terms(text: str) -> set[str]:
        return {term for term in search_terms(text) if word_class(term) != "workaday"} or set(
            search_terms(text)
        )

    def alike(first: set[str], second: set[str]) -> bool:
        return 2 * len(first & second) >= max(1, min(len(first), len(second)))

    terms = {item["id"]: telling_terms(item["text"]) for item in items}
    for item in items:
        own = terms[item["id"]]
        item["similar"] = [key for key, other in terms.items() if key != item["id"] and alike(own, other)][:5]
    # One read of the store: a search for each item would start a process each time with PostgreSQL.
    memories = [(memory, set(search_terms(memory.text))) for memory in store.memories()]
    for item in items:
        own = terms[item["id"]]
        shared = sorted(memories, key=lambda pair: -len(own & pair[1]))[:3]
        item["related"] = [{"id": memory.id, "text": memory.text} for memory, other in shared if own & other]
