"""The forms that a commitment takes, whatever its verb.

let-me      Let me check the config.
will        I'll remove it.  I need to read it first.  Going to patch the loop.
narration   Fixing that in the loader.  I'm updating the test.
next-step   Now update the fixtures.  Now the docs.  On it.
"""

import re
from collections.abc import Iterator

from utils.stops.cues import IDLE_GERUNDS, NO_DEED, STATUS_NOT_DEED, TALK_OR_WAIT
from utils.stops.grammar import (
    LINKING_WORDS,
    OBJECT_STARTERS,
    clause_words,
    is_action_gerund,
    is_action_verb,
    is_noun_phrase,
    makes_a_statement,
)
from utils.stops.markdown import CODE_WORD

_STEP_ADVERBS = (
    r"(?:(?:now|just|also|only|first|next|then|still|instead|actually|really|simply|quickly|briefly|finally"
    r"|properly|carefully|manually|therefore|go ahead and|try to|try and|start by|begin by) )*"
)
_LEAD_IN = (
    r"(?:(?:ok|okay|alright|right|good|great|perfect|so|and|but|also|first|finally|lastly|meanwhile|just"
    r"|quickly|actually|instead|in the meantime),? )*"
)
_FIRST_PERSON = (
    r"\b(?:(?P<let>let me|let's|let us|lemme)|(?P<can>i can now|now i can|(?<=in place )i can)"
    r"|i(?:'ll| will| should| must| (?:now |also |still |just |first )?(?:need|have|want) to"
    r"|(?:'m| am) (?:now |just )?(?:going|about) to)|now we(?: need to|'ll)"
    r"|(?<![\w'] )(?:(?:now|also) )?(?:need to|going to|will)|(?<![\w'] )just need to)"
    rf"(?: |(?=:)){_STEP_ADVERBS}"
)
_OPENS_A_CLAUSE = (
    rf"(?:^|[,;:—→(] ?|\bso ){_LEAD_IN}(?:(?:now|next|for now|this time),? )?$"
    r"|^(?:while|now that|before|first|meanwhile|to be (?:safe|sure)|with (?:that|this)|given|since)\b"
)
_CLAUSE_BREAK = r" — |[;:] | → |, (?:so |and |but )?| so (?=now )"
_STOCK_PHRASE = (
    r"(?:i'm )?on it(?: now)?\W*$|(?:one|just a|give me a) (?:moment|sec|second)(?:\W*$| while )"
    r"|here goes\W*$"
)
# Announcements with no verb. In a long report they only name what is left.
_HEADLINE = (
    r"(?:on ?to|back to|time (?:to|for)) (?!you|normal|green|wait|idle|stop|call|sleep|first|\d)"
    r"|(?:now )?(?:a |one )?(?:quick|last|final) (?:[\w-]+ )?(?:check|look|pass|run) "
    r"(?:on|of|at|that|to|before|for) "
    r"|same (?:fix|change|treatment|edit) (?:for|in) "
    r"|(?:last|next) one: |next(?: is| up:|:) (?=the |_code_)|first, (?:a|the) "
    r"|(?:the )?[\w./-]+(?: (?!is |are |comes )[\w./-]+)? next\.$"
    r"|(?:check|find out|confirm|verify) (?:whether|what|which|how|why|where) |commit(?: and push)?\.$"
)
_TAKES_A_CLAUSE = r"(?:[\w-]*checking (?:that|it|they|nothing)|verifying|confirming|ensuring|making sure)\b"
_DESCRIBES_THE_CODE = frozenset(
    "using passing setting making loading logging including taking giving handling going sending".split()
)
# "Now reload the page" is said to the person.
_THEIR_VERBS = frozenset(
    """try reload refresh restart relaunch click open close visit go press log sign enter select navigate
    install reinstall rebuild deploy redeploy merge paste copy""".split()
)


class Commitment:
    """`before` is the part of the sentence that precedes it, and `phrase` runs from the verb to the end."""

    def __init__(self, form: str, before: str, phrase: str) -> None:
        self.form = form
        self.before = before
        self.phrase = phrase


def _is_advice(phrase: str) -> bool:
    """As in "Let's keep the current design", which proposes a course and starts nothing."""
    verb = phrase.split()[0]
    return not (is_action_verb(verb) or verb == "see") or verb in ("go", "use", "ship", "give", "get")


def first_person_commitments(sentence: str) -> Iterator[Commitment]:
    for found in re.finditer(_FIRST_PERSON, sentence):
        before, phrase = sentence[: found.start()], sentence[found.end() :]
        if not phrase or re.match(TALK_OR_WAIT if found["let"] else NO_DEED, phrase):
            continue
        if found["let"] in ("let's", "let us") and _is_advice(phrase):
            continue
        if found["can"] and (not is_action_verb(phrase.split()[0]) or re.match("confirm|reproduce", phrase)):
            continue
        if re.search(_OPENS_A_CLAUSE, before) or re.search(r"\bnow\W*$", phrase):
            yield Commitment("let-me" if found["let"] else "will", before, phrase)


def _is_narration(clause: str, stands_alone: bool, brief: bool) -> bool:
    found = re.match(rf"{_LEAD_IN}(i'm |i am )?(?:(?:now|next|also|just),? )?(\w[\w-]+ing\b.*)", clause)
    if not found:
        return False
    phrase = found[2]
    gerund, following, *_ = [*clause_words(phrase), ""]
    if gerund in IDLE_GERUNDS or re.match(STATUS_NOT_DEED, phrase):
        return False
    if gerund == "using" and not re.search(r"\b(?:now|instead|to)\b", phrase):
        return False
    if not (stands_alone or found[1] or re.search(r"\bnow\b|^getting started", clause)):
        return False
    # With "I'm", an unlisted verb is more often a state of mind: "I'm seeing", "I'm guessing".
    takes_object = not found[1] and following in OBJECT_STARTERS | {"up", "out", "into"}
    if not (is_action_gerund(gerund) or takes_object) or (found[1] and gerund == "getting"):
        return False
    if re.match(_TAKES_A_CLAUSE, phrase):
        return not re.search(
            r"\b(?:showed|shows|found|took|takes|would|was|costs|means|requires|needs an?)\b", phrase
        )
    if found[1]:  # without a closing "now", "I'm using v2" may describe the code as it stands
        return bool(re.search(r"\bnow\W*$", phrase)) or (brief and gerund not in _DESCRIBES_THE_CODE)
    # A long report often closes on a remark such as "Parsing accounts for most of it", so be surer there.
    its_object = re.split(r" (?:to|and) ", phrase.removeprefix(gerund))[0]
    return not makes_a_statement(phrase) and (brief or is_noun_phrase(f"doing {its_object}"))


def _is_next_step(clause: str, sequel: str, brief: bool) -> bool:
    found = re.match(rf"{_LEAD_IN}(now|next),? {_STEP_ADVERBS}(.+)", clause)
    if not found or (found[1] == "next" and not brief):
        return False
    if re.match(r": (?:this|it|you|i|there|the)\b", sequel):  # "Now, the caveat: it is slow"
        return False
    first, following, third, *_ = [*clause_words(found[2]), "", "", ""]
    if (
        first in _THEIR_VERBS
        or first in ("idle", "done", "live", "ready")
        or (first in ("run", "set") and following == CODE_WORD)
    ):
        return False
    if first in ("for", "to", "onto", "on"):
        return first != "on" or following == "to"
    if is_action_verb(first) and following not in ("is", "works"):
        return found[1] == "now" and brief
    if first in ("the", CODE_WORD) or (found[1] == "now" and first in ("a", "an", "my", "its", "some")):
        return is_noun_phrase(found[2])
    if found[1] == "next" or first in LINKING_WORDS | OBJECT_STARTERS:
        return False
    if following in OBJECT_STARTERS:  # a verb that is not in the list
        return first.isalpha() and not first.endswith(("s", "ed", "ing")) and not makes_a_statement(clause)
    a_bare_name = not following or (following == "and" and bool(third))
    return brief and a_bare_name and not first.endswith(("ed", "ing")) and is_noun_phrase(clause)


def _introduces_a_statement(sequel: str) -> bool:
    """As the comma does in "Looking at the log, the disk is full"."""
    if not re.match(r", (?!and |then |so |but |not |which |since |because |as |\w+ing )", sequel):
        return False
    subject = re.match(r", (?:i|we|you|it|it's|there|there's|this|that's) ", sequel)
    return bool(subject) or not is_noun_phrase(re.split(r" — |[;:] ", sequel)[0])


def fragment_commitments(sentence: str, brief: bool) -> Iterator[Commitment]:
    """The forms that leave out their subject. `brief` is whether the whole message is a few lines."""
    sentence = sentence.lstrip("(")
    if brief and re.match(_HEADLINE, sentence):
        takes_clause = re.search(r"\b(?:that|whether|what|which|how|why|where)\b", sentence)
        if takes_clause or not makes_a_statement(sentence.removeprefix("next is")):
            yield Commitment("next-step", "", sentence)
    breaks = [(0, ""), *((found.end(), found[0]) for found in re.finditer(_CLAUSE_BREAK, sentence))]
    for start, joint in breaks[:12]:
        before, rest = sentence[:start], sentence[start:]
        clause = re.split(rf"(?<!\bnow)(?<!\bnext)(?:{_CLAUSE_BREAK})", rest)[0]
        sequel = rest[len(clause) :]
        is_label = " " not in clause and sequel.startswith(":")
        if is_label or before.count("(") > before.count(")"):
            continue
        # "It returns early, skipping the call" and "Remaining: wiring the CLI" belong to their sentence.
        attached = joint == ": " or (joint.startswith(",") and joint != ", so " and len(before.split()) > 2)
        if _is_narration(clause, not attached, brief):
            if not _introduces_a_statement(sequel):
                yield Commitment("narration", before, rest)
        elif re.match(_STOCK_PHRASE, clause) or (joint != ": " and _is_next_step(clause, sequel, brief)):
            yield Commitment("next-step", before, rest)
