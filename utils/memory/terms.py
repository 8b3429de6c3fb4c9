"""Text as search terms. Both stores index these, so they find the same things and no query is syntax."""

import re

from utils.memory.other_languages import foreign_function_words, is_grammar_pair
from utils.memory.vocabulary import FUNCTION_WORDS, GENERIC_WORDS, ORDINARY_WORDS, TOPIC_WORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

TERMS_VERSION = 2  # raise it when `search_terms` changes, and every index is rebuilt
TRIGGER_MARK = "_"  # before a term, it says that a trigger gave it
LONGEST_TERM = 80
PASSAGES_AT_EACH_END = 5
LONGEST_PASSAGE = 400

_ELISIONS = frozenset("l d j n s c m t qu dell all un".split())  # as in "l'image"
# From a word or a stem to the stem that it means.
_TERM_ALIASES = {
    "authenticat": "auth",
    "configur": "config",
    "configurat": "config",
    "db": "databas",
    "dep": "dependency",
    "documentat": "doc",
    "environment": "env",
    "js": "javascript",
    "k8": "kubernet",
    "postgresql": "postgr",
    "production": "prod",
    "ts": "typescript",
}


def word_stem(word: str) -> str:
    """Enough English grammar that migrate, migrated, migrating and migrations meet."""
    if len(word) > 4 and word.endswith(("ies", "ied")):
        word = word[:-3] + "y"
    elif len(word) > 2 and word.endswith("s") and not word.endswith(("ss", "us")):
        word = word[:-1]
    if word in _TERM_ALIASES:
        return _TERM_ALIASES[word]
    for ending, shortest in (("ing", 6), ("ed", 5), ("ment", 10), ("ion", 8)):
        if len(word) >= shortest and word.endswith(ending) and not word.endswith("eed"):
            rest = word.removesuffix(ending)
            word = word if {*"aeiouy"}.isdisjoint(rest) else rest  # "string" is no verb
            break
    if len(word) > 3 and word[-1] == "e":
        word = word[:-1]
    if len(word) > 3 and word[-1] == word[-2] and word[-1].isalpha():
        word = word[:-1]
    return _TERM_ALIASES.get(word, word)


def word_class(term: str) -> 'Literal["generic", "topic", "ordinary", "name"]':
    if term in TOPIC_WORDS or f"{term}e" in TOPIC_WORDS:
        return "topic"
    root = term.removesuffix("ly").removesuffix("est").removesuffix("er")
    forms = [term, term + "e", term + term[-1], *([root, root + "e"] if len(root) > 3 else [])]
    if (term.isdigit() and len(term) < 3) or not GENERIC_WORDS.isdisjoint(forms):
        return "generic"
    forms += [term + ending for ending in ("ion", "ment", "ement", "ing", "ed")]
    if term.isdigit() or _is_unspaced(term) or not ORDINARY_WORDS.isdisjoint(forms):
        return "ordinary"
    return "name"


def _is_unspaced(word: str) -> bool:
    """Chinese, Japanese and Korean, in which a run of letters is more than one word."""
    return "\u3040" <= word[0] <= "\ud7af"


def _without_accents(text: str) -> str:
    import unicodedata

    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.replace("’", "'")))
    return re.sub("[\u3040-\ud7af]+", r" \g<0> ", unicodedata.normalize("NFC", plain))


def _token_terms(token: str, ignored: frozenset[str]) -> list[str]:
    if _is_unspaced(token):
        pairs = (token[start : start + 2] for start in range(max(1, len(token) - 1)))
        return [pair for pair in pairs if not is_grammar_pair(pair)]
    whole = token.casefold().removesuffix("'s")
    head, elided, rest = whole.partition("'")
    whole = (rest if elided and head in _ELISIONS and len(rest) > 2 else whole).replace("'", "")
    if whole.isalnum():
        words = [whole]
        if not token[1:].islower() and token.isascii():
            humps = re.findall(r"[A-Z]?[a-z]{2,}", token)
            words += [hump.lower() for hump in humps] if len(humps) > 1 else []
    else:
        words = whole.replace("-", " ").replace(".", " ").replace("_", " ").split()
    terms = [word_stem(w) for w in words if len(w) > 1 and w not in FUNCTION_WORDS and w not in ignored]
    if not whole.isalnum() and len(words) > 1 and (terms or whole[0].isdigit()):
        terms.append(word_stem("".join(words)))
    return terms


def search_terms(text: str) -> list[str]:
    """Each distinct term, in order. `pg-dump` gives `pg`, `dump` and `pgdump`, as `pg_dump` does."""
    plain = text if text.isascii() else _without_accents(text)
    tokens = re.findall(r"\w+(?:[-.']\w+)*", plain)
    ignored = foreign_function_words(plain)
    kept = (
        token for token in tokens if len(token) <= LONGEST_TERM and token.casefold() not in FUNCTION_WORDS
    )
    return list(dict.fromkeys(term for token in kept for term in _token_terms(token, ignored)))


def memory_terms(text: str, triggers: list[str]) -> tuple[list[str], int]:
    """The terms to index for a memory, and how many of them its text has."""
    own = search_terms(text)
    if not triggers:
        return own, len(own)
    given = [term for trigger in triggers for term in search_terms(trigger)]
    # With triggers to be found by, a memory need not answer every "commit" and "test" at full weight.
    plain = [term for term in own + given if word_class(term) != "topic"]
    marked = [TRIGGER_MARK + term for term in given + [term for term in own if term not in plain]]
    return list(dict.fromkeys(plain + marked)), len(own)


def query_passages(text: str) -> list[list[str]]:
    """The terms of each sentence. Of many, the first and last few: people ask before or after a paste."""
    for mark in (". ", "? ", "! ", "。"):
        text = text.replace(mark, "\n")
    sentences = [line for line in text.splitlines() if line.strip()]
    del sentences[PASSAGES_AT_EACH_END:-PASSAGES_AT_EACH_END]
    return [terms for sentence in sentences if (terms := search_terms(sentence[:LONGEST_PASSAGE]))]
