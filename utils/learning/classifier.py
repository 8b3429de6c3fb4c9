"""Judging, sentence by sentence, whether a prompt holds a durable correction, preference, rule or fact.

A sentence's score is the sum of two opinions: the phrases in cues.py, which are written with a reason in
mind, and the leanings of its single words, which are fitted to labelled prompts.
"""

from utils.learning.cues import (
    FOREIGN_LESSON_CUES,
    LESSON_FRAMES,
    LESSON_SPECIFICATIONS,
    LESSON_STANCES,
    LESSON_SUPPORT,
)
from utils.learning.phrases import (
    CLAUSE_END,
    FoundCue,
    PhraseTable,
    WordReadings,
    leaning_share,
    read_words,
    split_phrases,
    wording_of,
)
from utils.learning.prose import is_written_brief, prose_of, typed_sentences
from utils.learning.word_weights import LEANING_BASE, LESSON_LEANINGS
from utils.text import shorten

LESSON_THRESHOLD = 28
LESSONS_PER_PROMPT = 5
LESSON_LENGTH = 600
LESSON_CONTEXT_LENGTH = 200

_SUPPORT_REACH = 12  # words on each side of a stance
_BRIEF_HANDICAP = 22
_OUTRIGHT_WEIGHT = 40
_LONGEST_SENTENCE = 1500
_STANCE_TABLE = PhraseTable(LESSON_STANCES)
_SUPPORT_TABLE = PhraseTable(LESSON_SUPPORT)
_FRAME_TABLE = PhraseTable(LESSON_FRAMES)
_SPECIFICATION_TABLE = PhraseTable(LESSON_SPECIFICATIONS)
_WORD_LEANINGS = {word: weight for weight, words in LESSON_LEANINGS.items() for word in words.split()}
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


def _weigh_stance(stance: FoundCue, words: list[WordReadings], cues: list[FoundCue]) -> int:
    at, _, weight = stance
    strongest = {group: value for _, group, value in sorted(cues, key=lambda cue: abs(cue[2]))}
    if len({where for where, group, _ in cues if group == "topic"}) > 1:
        strongest["topic"] += 3
    # Talk of the product counts for little when the stance is about the two who work on it.
    if "product" in strongest and (strongest.get("topic", 0) > 11 or "you" in words[at]):
        strongest["product"] //= 3
    if weight >= _OUTRIGHT_WEIGHT or words[at] & {"you", "i", "we", "our"}:
        strongest["spec"] = strongest.get("spec", 0) // 3
    elif words[at] & {"always", "never"}:
        strongest["spec"] = strongest.get("spec", 0) * 3 // 2
    # "Don't do that" and "use this one" point at the work in hand.
    pointers = [n for n in range(at + 1, min(at + 4, len(words) - 1)) if "@this" in words[n]]
    pointing = 0
    if pointers and weight < LESSON_THRESHOLD:
        pointing = 12 if CLAUSE_END in words[pointers[0] + 1] and "here" not in words[pointers[0]] else 6
    # What is said of a whole kind has bare plurals, and no "the" or "this".
    nearby = set().union(*words[max(0, at - 2) : at + 8])
    generic = "@plural" in nearby and not nearby & {"the", "@this"}
    return weight + sum(strongest.values()) - pointing + 3 * generic


def _weigh_english(words: list[WordReadings], specifications: list[FoundCue]) -> tuple[int, str]:
    stances = _STANCE_TABLE.find(words)
    if not stances:
        return 0, ""
    support, frames = _SUPPORT_TABLE.find(words), _FRAME_TABLE.find(words)
    verdicts = []
    for stance in stances:
        at, kind, weight = stance
        opening = _clause_opening(words, at)
        # "Always" cannot be both the stance and the scope that supports it.
        cues = [cue for cue in support if abs(cue[0] - at) <= _SUPPORT_REACH and cue[:2] != (at, "scope")]
        cues += [cue for cue in frames if opening <= cue[0] < at]
        cues += [cue for cue in specifications if cue[0] < at]
        second = max((other for where, _, other in stances if abs(where - at) > 2), default=0)
        verdicts.append((_weigh_stance(stance, words, cues) + min(second, weight) // 4, kind))
    return max(verdicts)


def _leaning(wordings: list[set[str]]) -> int:
    wording = set().union(*wordings)
    return round(LEANING_BASE + leaning_share(wording) * sum(_WORD_LEANINGS.get(word, 0) for word in wording))


def _weigh_foreign(sentence: str) -> tuple[int, str]:
    text = f" {sentence.lower().replace(',', ' ').strip('.!¡')} "
    found: dict[str, int] = {}
    for group, weight, phrase in _FOREIGN_PHRASES:
        if phrase in text:
            found.setdefault(group, weight)
    asks = sentence.endswith(("?", "？"))
    return (sum(found.values()) - 12 * asks, "rule") if "rule" in found else (0, "")


def weigh_by_cues(sentences: list[list[WordReadings]]) -> list[tuple[int, str]]:
    verdicts = []
    carried: list[FoundCue] = []
    for words in sentences:
        specifications = _SPECIFICATION_TABLE.find(words)
        verdicts.append(_weigh_english(words, carried + specifications))
        if specifications:
            carried = [min((-1, "spec", weight) for _, _, weight in carried + specifications)]
    return verdicts


def _score_sentences(sentences: list[str], is_brief: bool) -> list[tuple[int, str]]:
    sentences = [sentence[:_LONGEST_SENTENCE] for sentence in sentences]
    readings = list(map(read_words, sentences))
    wordings = list(map(wording_of, sentences, readings))
    verdicts = weigh_by_cues(readings)
    # Each further sentence is one more chance of a false alarm, and long prompts are mostly specifications.
    handicap = min(14, max(0, len(sentences) - 2)) + _BRIEF_HANDICAP * is_brief
    scores = []
    for at, (score, kind) in enumerate(verdicts):
        if kind:
            # A reproach and its remedy, or a rule and its reason, often come as two sentences.
            before = max(0, at - 1)
            echo = max((other for other, _ in verdicts[before:at] + verdicts[at + 1 : at + 2]), default=0)
            # Only the strongest of them answers for the words of all: a lesson's neighbour is no lesson.
            judged = wordings[before : at + 2] if score >= echo else [wordings[at]]
            score += max(0, min(score, echo)) // 4 + _leaning(judged)
        score, kind = max((score, kind), _weigh_foreign(sentences[at]))
        scores.append((score - handicap, kind))
    return scores


def _leans_on_previous(sentence: str) -> bool:
    """Such as "That goes for all of them" and "Never again", which say nothing alone."""
    words = read_words(sentence[:_LONGEST_SENTENCE])
    pointers = {"that", "it", "them", "those", "again", "so"}
    return any(word & pointers for word in words[:6]) and len(words) < 14


def _lesson_at(sentences: list[str], at: int, score: int, kind: str) -> tuple[Lesson, range]:
    start = at - 1 if at and _leans_on_previous(sentences[at]) else at
    # "One thing to remember:" and "New rule." announce what comes next.
    stop = at + 2 if sentences[at].endswith(":") or len(sentences[at]) < 12 else at + 1
    text = " ".join(shorten(sentence, LESSON_LENGTH) for sentence in sentences[start:stop])
    before = sentences[start - 1][-LESSON_CONTEXT_LENGTH:] if start else ""
    after = shorten("".join(sentences[stop : stop + 1]), LESSON_CONTEXT_LENGTH)
    context = f"{before} […] {after}".strip() if before or after else ""
    return Lesson(text, kind, score, context), range(start, stop)


def _lessons_in(prose: str) -> list[Lesson]:
    sentences = typed_sentences(prose)
    scores = _score_sentences(sentences, is_written_brief(prose))
    lessons: list[Lesson] = []
    used: set[int] = set()
    for at, (score, kind) in sorted(enumerate(scores), key=lambda scored: -scored[1][0]):
        if score < LESSON_THRESHOLD or len(lessons) == LESSONS_PER_PROMPT:
            break
        lesson, span = _lesson_at(sentences, at, score, kind)
        if used.isdisjoint(span):
            lessons.append(lesson)
            used.update(span)
    return lessons


def find_lessons(prompt: str) -> list[Lesson]:
    """What is likely to matter next week, best first. A lesson with a secret in it is dropped."""
    prose = prose_of(prompt)
    if not (lessons := _lessons_in(prose)):
        return []
    from utils.redact import REDACTION_MARK
    from utils.spoken_secrets import redact_typed

    # The whole text is redacted before it is cut into sentences: half a secret would not be recognised.
    if (redacted := redact_typed(prose)) != prose:
        lessons = [lesson for lesson in _lessons_in(redacted) if REDACTION_MARK not in lesson.text]
    return lessons
