"""Finding, sentence by sentence, the corrections, preferences, rules and facts that are sure to last.

A sentence's score is the sum of its phrases (cues.py) and of its single words (word_weights.py), less a
penalty for a long prompt. The threshold is set high: what it misses, /reflect finds in the prompts.
"""

from utils.learning.cues import FOREIGN_LESSON_CUES, LESSON_FRAMES, LESSON_STANCES, LESSON_SUPPORT
from utils.learning.phrases import (
    CLAUSE_END,
    FoundCue,
    PhraseTable,
    WordReadings,
    feature_share,
    read_words,
    split_phrases,
    word_features,
)
from utils.learning.prose import is_written_brief, prose_of, typed_sentences
from utils.learning.word_weights import LESSON_WORD_WEIGHTS
from utils.text import shorten

LESSON_THRESHOLD = 33
LESSONS_PER_PROMPT = 5
LESSON_LENGTH = 600
LESSON_CONTEXT_LENGTH = 200

_SUPPORT_REACH = 12  # words on each side of a stance
_QUESTION_PENALTY = 8
_BRIEF_PENALTY = 22
_SHORT_PROMPT = 150  # characters
_LENGTH_PENALTY = 34
_MOST_FOR_LENGTH = 25
_LONGEST_SENTENCE = 1500
_SECRET_HINTS = "pass pw secret token key auth bearer basic cred login pin cookie".split()
_STANCE_TABLE = PhraseTable(LESSON_STANCES)
_SUPPORT_TABLE = PhraseTable(LESSON_SUPPORT)
_FRAME_TABLE = PhraseTable(LESSON_FRAMES)
_WEIGHT_OF_WORD = {word: weight for weight, words in LESSON_WORD_WEIGHTS.items() for word in words.split()}
# A rule's marker must be whole words, except in the scripts that are written without spaces.
_FOREIGN_PHRASES = [
    (group, weight, f" {phrase} " if group == "rule" and phrase < "\u3040" else phrase)
    for group, weight, phrases in FOREIGN_LESSON_CUES
    for phrase in split_phrases(phrases)
]


class Lesson:
    """A few sentences as typed. `context` has the one before and the one after, around `[…]`."""

    def __init__(self, text: str, kind: str, score: int, context: str = "") -> None:
        self.text = text
        self.kind = kind
        self.score = score
        self.context = context

    def __repr__(self) -> str:
        return f"Lesson({self.text!r}, {self.kind!r}, {self.score})"


def _clause_opening(words: list[WordReadings], at: int) -> int:
    """A clause that begins "and" shares the subject of the one before: "it should wait, and never fail"."""
    while at and (CLAUSE_END not in words[at - 1] or "and" in words[at]) and "but" not in words[at]:
        at -= 1
    return at


def weigh_by_cues(words: list[WordReadings]) -> tuple[int, str]:
    """The score and the kind of a sentence's best stance. With none, the kind is empty."""
    stances = _STANCE_TABLE.find(words)
    if not stances:
        return 0, ""
    support, frames = _SUPPORT_TABLE.find(words), _FRAME_TABLE.find(words)

    def weigh(stance: FoundCue) -> tuple[int, str]:
        at, kind, weight = stance
        opening = _clause_opening(words, at)
        # "Always" cannot be both the stance and the scope that supports it.
        cues = [cue for cue in support if abs(cue[0] - at) <= _SUPPORT_REACH and cue[:2] != (at, "scope")]
        cues += [cue for cue in frames if opening <= cue[0] < at]
        strongest = {group: value for _, group, value in sorted(cues, key=lambda cue: abs(cue[2]))}
        second = max((other for where, _, other in stances if abs(where - at) > 2), default=0)
        return weight + sum(strongest.values()) + min(second, weight) // 4, kind

    return max(map(weigh, stances))


def _weigh_foreign(sentence: str) -> tuple[int, str]:
    text = f" {sentence.lower().replace(',', ' ').strip('.!¡')} "
    found: dict[str, int] = {}
    for group, weight, phrase in _FOREIGN_PHRASES:
        if phrase in text:
            found.setdefault(group, weight)
    return (sum(found.values()), "rule") if "rule" in found else (0, "")


def _score_sentence(sentence: str) -> tuple[int, str]:
    words = read_words(sentence)
    score, kind = weigh_by_cues(words)
    if kind:
        features = word_features(sentence, words)
        score += round(feature_share(features) * sum(_WEIGHT_OF_WORD.get(word, 0) for word in features))
    score, kind = max((score, kind), _weigh_foreign(sentence))
    return score - _QUESTION_PENALTY * sentence.endswith(("?", "？")), kind


def score_sentences(sentences: list[str], is_brief: bool) -> list[tuple[int, str]]:
    # Each further sentence is one more chance of a false alarm, and long prompts are mostly specifications.
    length = max(1, sum(map(len, sentences)) / _SHORT_PROMPT)
    penalty = min(round(_LENGTH_PENALTY * (1 - length**-0.5)), _MOST_FOR_LENGTH) + _BRIEF_PENALTY * is_brief
    scores = (_score_sentence(sentence[:_LONGEST_SENTENCE]) for sentence in sentences)
    return [(score - penalty, kind) for score, kind in scores]


def _refers_to_previous(sentence: str) -> bool:
    """Such as "That goes for all of them" and "Never again", which say nothing alone."""
    words = read_words(sentence[:_LONGEST_SENTENCE])
    pointers = {"that", "it", "them", "those", "again", "so"}
    return any(word & pointers for word in words[:6]) and len(words) < 14


def _names_a_tool(sentence: str) -> bool:
    return any("@tool" in word for word in read_words(sentence[:_LONGEST_SENTENCE]))


def _lesson_span(sentences: list[str], scores: list[tuple[int, str]], at: int, free: set[int]) -> range:
    """A lesson's reason, its remedy or the complaint behind it often stands in the next or last sentence."""

    def belongs(other: int) -> bool:
        if other not in free or sentences[other].endswith("?") or len(sentences[other]) > _SHORT_PROMPT:
            return False
        score, kind = scores[other]
        if score >= LESSON_THRESHOLD:  # a lesson of its own, unless the two make one choice of tool
            return _names_a_tool(sentences[other]) and _names_a_tool(sentences[at])
        return bool(kind) or _names_a_tool(sentences[other])

    start = at - 1 if belongs(at - 1) or (at - 1 in free and _refers_to_previous(sentences[at])) else at
    # "One thing to remember:" and "New rule." announce what comes next.
    announces = at + 1 in free and (sentences[at].endswith(":") or len(sentences[at]) < 12)
    return range(start, at + 2 if announces or belongs(at + 1) else at + 1)


def _lesson_from(sentences: list[str], span: range, score: int, kind: str) -> Lesson:
    text = " ".join(shorten(sentence, LESSON_LENGTH) for sentence in sentences[span.start : span.stop])
    before = sentences[span.start - 1][-LESSON_CONTEXT_LENGTH:] if span.start else ""
    after = shorten("".join(sentences[span.stop : span.stop + 1]), LESSON_CONTEXT_LENGTH)
    return Lesson(text, kind, score, f"{before} […] {after}".strip() if before or after else "")


def _lessons_in(prose: str) -> list[Lesson]:
    sentences = typed_sentences(prose)
    scores = score_sentences(sentences, is_written_brief(prose))
    lessons: list[Lesson] = []
    free = set(range(len(sentences)))
    for at, (score, kind) in sorted(enumerate(scores), key=lambda scored: -scored[1][0]):
        if score < LESSON_THRESHOLD or len(lessons) == LESSONS_PER_PROMPT:
            break
        if at in free:
            span = _lesson_span(sentences, scores, at, free)
            lessons.append(_lesson_from(sentences, span, score, kind))
            free.difference_update(span)
    return lessons


def _is_plain_words(prose: str) -> bool:
    """The redactor would find nothing in such text, and takes a tenth of the hook's time to load."""
    words = [word.rstrip(".,!?").replace("'", "") for word in prose.split()]
    if not all(word.isalpha() and len(word) < 16 and (word[1:].islower() or len(word) < 4) for word in words):
        return False
    return not any(hint in prose.lower() for hint in _SECRET_HINTS)


def find_lessons(prompt: str) -> list[Lesson]:
    """What is likely to matter next week, best first. A lesson with a secret in it is dropped."""
    prose = prose_of(prompt)
    if not (lessons := _lessons_in(prose)) or _is_plain_words(prose):
        return lessons
    from utils.redact import REDACTION_MARK
    from utils.spoken_secrets import redact_typed

    # The whole text is redacted before it is cut into sentences: half a secret would not be recognised.
    if (redacted := redact_typed(prose)) != prose:
        lessons = [lesson for lesson in _lessons_in(redacted) if REDACTION_MARK not in lesson.text]
    return lessons
