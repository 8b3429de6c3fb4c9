"""Matching the phrases of cues.py against a sentence. Tables of words cost far less to load than regexes."""

import re
from functools import cache, cached_property, lru_cache

from utils.learning.vocabulary import LESSON_SPELLINGS, LESSON_WORD_CLASSES

CLAUSE_END = "$"
CLAUSE_START = "^"

# A word's readings: itself, its classes, and `^` if it opens a clause.
WordReadings = set[str]
# A cue that was found: (first word's position, label, weight).
FoundCue = tuple[int, str, int]

_PLAIN_FORMS = (
    *(("let's", "lets"), ("cannot", "cant"), ("n't", "nt"), ("'re ", " are "), ("'ve ", " have ")),
    *(("'d ", " would "), ("'m ", " am "), ("'ll ", " will "), ("'s ", " is "), (" im ", " i am ")),
    *((" ive ", " i have "), (" youre ", " you are "), (" thats ", " that is "), ("code base", "codebase")),
    *((f" {verb} not ", f" {verb}nt ") for verb in ("do", "does", "did", "should", "must")),
    *((" - ", ","), (" -- ", ","), ("...", ","), ("—", ","), ("–", ","), ("“", '"'), ("”", '"')),
)
_CLASS_MEMBERS = {name: frozenset(words.split()) for name, words in LESSON_WORD_CLASSES.items()}


@lru_cache(maxsize=8192)
def _word_readings(word: str) -> WordReadings:
    if word[0] in ",;:()!?":
        return {CLAUSE_END}
    if word[0] == '"':
        return {"@word"}  # somebody else's words
    if word[0] == "`":
        program = word.strip("`").partition(" ")[0]
        return {"@word", "@code"} | ({"@tool"} if program in _CLASS_MEMBERS["@tool"] else set())
    word = LESSON_SPELLINGS.get(word, word)
    readings = {word, "@word"} | {name for name, members in _CLASS_MEMBERS.items() if word in members}
    if "/" in word or "." in word or "_" in word:
        readings |= {"@path", word.rpartition("/")[2]}
        readings |= {"@notes"} if readings & _CLASS_MEMBERS["@notes"] else set()
    elif readings & {"@inert", "@this", "@lead", "@tool"}:
        return readings
    elif word.endswith("ing") and not word.endswith("thing") and word not in ("bring", "string", "ping"):
        readings.add("@ing")
    elif word.endswith("ed") and not word.endswith(("eed", "embed")):
        readings.add("@past")
    elif word.endswith("s") and not word.endswith(("ss", "us", "always")):
        readings.add("@plural")
    elif word.isalpha() or "-" in word:
        readings |= {"@verb"} if "@task" in readings else {"@verb", "@habit"}
    return readings


def read_words(sentence: str) -> list[WordReadings]:
    text = f" {sentence.lower()} "
    for form, plain in _PLAIN_FORMS:
        text = text.replace(form, plain)
    words: list[WordReadings] = []
    opens = True
    for word in re.findall(r'`[^`]*`|"[^"]*"|\w+(?:[-./]+\w+)*|[,;:()!?]', text):
        readings = _word_readings(word.strip("`") if word.endswith(".md`") else word).copy()
        if opens or (words and words[-1] & {"and", "but", "so"} and readings & {"@order", "@lead"}):
            readings.add(CLAUSE_START)
        opens = bool(readings & {CLAUSE_END, "please", "btw"}) or readings >= {CLAUSE_START, "@lead"}
        words.append(readings)
    return [*words, {CLAUSE_END}]


def word_features(sentence: str, words: list[WordReadings]) -> set[str]:
    """All that can have a weight: words, their classes, those that open a clause, and a question mark."""
    features = {"?"} if sentence.endswith("?") else set()
    for readings in words:
        named = readings - {"@word", CLAUSE_START, CLAUSE_END}
        features |= named | {CLAUSE_START + reading for reading in named if CLAUSE_START in readings}
    return features


def feature_share(features: set[str]) -> float:
    """What each weight counts for. A long text is no surer for its length."""
    return float((len(features) + 5) ** -0.5)


@cache
def _slot_choices(slot: str) -> frozenset[str]:
    return frozenset(slot.strip("!?").split("|"))


def _slots_match(slots: list[str], words: list[WordReadings], at: int) -> bool:
    if not slots:
        return True
    slot, rest = slots[0], slots[1:]
    if at >= len(words):
        return False
    if slot == "*":
        for skipped in range(at, min(at + 4, len(words))):
            if _slots_match(rest, words, skipped):
                return True
            if CLAUSE_END in words[skipped]:
                break
        return False
    fits = not words[at].isdisjoint(_slot_choices(slot))
    if slot[0] == "!":
        return not fits and _slots_match(rest, words, at)
    if fits and _slots_match(rest, words, at + 1):
        return True
    return slot[-1] == "?" and _slots_match(rest, words, at)


@cache
def _next_words(rest: str) -> frozenset[str] | None:
    """What must follow a phrase's first word, if anything must. Most phrases fail right there."""
    slot = rest.partition(" ")[0]
    return None if slot[:1] in "*!" or slot[-1] == "?" else frozenset(slot.split("|"))


def split_phrases(phrases: str) -> list[str]:
    return [phrase.strip() for phrase in phrases.replace("\n", ";").split(";")]


class PhraseTable:
    """Rows of (label, weight, phrases), indexed by each phrase's first word."""

    def __init__(self, rows: tuple[tuple[str, int, str], ...]) -> None:
        self._rows = rows

    @cached_property
    def _by_first(self) -> dict[str, list[tuple[bool, str, str, int]]]:
        index: dict[str, list[tuple[bool, str, str, int]]] = {}
        for label, weight, phrases in self._rows:
            for phrase in split_phrases(phrases):
                first, _, rest = phrase.lstrip("^ ").partition(" ")
                entry = (CLAUSE_START in phrase, rest, label, weight)
                for word in first.split("|"):
                    index.setdefault(word, []).append(entry)
        return index

    def find(self, words: list[WordReadings]) -> list[FoundCue]:
        return [
            (at, label, weight)
            for at, (readings, following) in enumerate(zip(words, [*words[1:], set()], strict=True))
            for reading in self._by_first.keys() & readings
            for opens, rest, label, weight in self._by_first[reading]
            if (not opens or CLAUSE_START in readings)
            and ((needed := _next_words(rest)) is None or not needed.isdisjoint(following))
            and _slots_match(rest.split(), words, at + 1)
        ]
