"""Whether a message ends on a commitment to act now.

A commitment in the closing words counts unless something makes it another thing: a condition, a later
time, a request to the person, or work that is already under way. The weaker its form, the less it takes.
"""

import re
from itertools import chain

from utils.stops.cues import (
    ANY_CONDITION,
    ASKS_THE_PERSON,
    AT_ONCE,
    END_OF_THE_DEED,
    ITS_RESULTS,
    LATER_TIME,
    NO_DEED,
    ON_COMPLETION,
    WORK_UNDER_WAY,
)
from utils.stops.forms import Commitment, first_person_commitments, fragment_commitments
from utils.stops.grammar import is_action_verb
from utils.stops.markdown import ProseLine, prose_lines

BRIEF_MESSAGE_LENGTH = 350
REPORT_MESSAGE_LENGTH = 900

_PROCESS_GERUND = (
    r"\b(?:re-?)?(?:runn|build|test|train|install|deploy|download|upload|compil|benchmark|start|launch|kick"
    r"|process|generat|retry|verify|check|measur|review|investigat|research|search|continu|work)ing\b"
)
_SAID_TO_THE_PERSON = (
    r"\byou\b(?! (?:said|\w+ed)\b)|\byour (?:own|end|side|browser|terminal|machine|phone)"
    r"|\bthe (?:device|phone)"
)
_ACKNOWLEDGEMENT = (
    r"\b(?:noted|thanks|saved|got it|agreed|makes sense|understood|will do|you're right|sorry|lesson)\b"
)
_HABIT = r"^(?:use|follow|make sure|default|prefer)\b|\b(?:before \w+ing|each|every|any|anything)\b"
_OUTCOME = (
    r"\b(?:turned out|done|fixed|found|confirmed|passed|fine|no changes?|nothing|already|answer|yes|you"
    r"|your)\b"
)
_AFTERTHOUGHT = (
    r"(?:(?:and )?then|after that|that way|(?:this|that|it)(?:'ll| will| should| may| might)(?! take)"
    r"|i suspect)\b"
)


def _is_put_off(found: Commitment) -> bool:
    """Whether the deed hangs on a condition or a later time. What follows a "then" may."""
    own_clause = re.split(r"; | — |, so ", found.before)[-1]
    if re.search(ANY_CONDITION, own_clause) or re.search(ON_COMPLETION, found.before):
        return True
    deed = re.split(END_OF_THE_DEED, found.phrase)[0]
    if found.form == "let-me":
        return bool(re.search(rf"{ON_COMPLETION}|\b(?:tomorrow|later|next (?:time|session))\W*$", deed))
    return bool(re.search(f"{ANY_CONDITION}|{LATER_TIME}", f"{own_clause} {deed}"))


class _Ending:
    def __init__(self, message: str, waiting: bool) -> None:
        self.length = len(message)
        self.waiting = waiting

    def form_of(self, sentence: str, context: str) -> str:
        """The form of the commitment that `sentence` makes after `context`, or "" if it makes none."""
        fragments = fragment_commitments(sentence, brief=self.length < BRIEF_MESSAGE_LENGTH)
        for found in chain(first_person_commitments(sentence), fragments):
            if not (_is_put_off(found) or re.search(ASKS_THE_PERSON, sentence)):
                return found.form if self._is_for_now(found, sentence, context) else ""
        return ""

    def _is_for_now(self, found: Commitment, sentence: str, context: str) -> bool:
        phrase = found.phrase
        if found.form == "let-me":
            return not (self.waiting and re.search(rf"{ITS_RESULTS}|^check (?:on|again)|^give it", phrase))
        if re.search(_SAID_TO_THE_PERSON, phrase):
            return False
        if found.form == "next-step":
            return not re.search(r"\b(?:yours?|wait\w*|should)\b", phrase)
        if re.search(ASKS_THE_PERSON, context):
            return False
        if found.form == "narration":
            progress = rf"{WORK_UNDER_WAY}|{ON_COMPLETION}|\b(?:i'll|will) {NO_DEED}|~ ?\d|\bminutes\b"
            return not (re.search(progress, phrase) or (self.waiting and re.search(_PROCESS_GERUND, phrase)))
        if "?" in re.sub(
            r"\bwhy\b[^?]*\?", "", context
        ):  # it depends on the answer, unless that is rhetorical
            return False
        if re.search(AT_ONCE, sentence):
            return True
        said = f"{context} {found.before}"
        if self.waiting or re.search(WORK_UNDER_WAY, said) or re.search(ITS_RESULTS, phrase):
            return False
        if re.search(_ACKNOWLEDGEMENT, said) and re.search(_HABIT, phrase):
            return False
        return self.length < REPORT_MESSAGE_LENGTH or is_action_verb(phrase.partition(" ")[0])

    def introduces_a_plan(self, lines: list[ProseLine]) -> bool:
        """Whether the closing list or code block spells out a commitment, as after "Let me fix both:"."""
        kind = lines[-1].kind
        while lines and lines[-1].kind == kind:
            if re.search(rf"\?|{ASKS_THE_PERSON}|{WORK_UNDER_WAY}", lines[-1].text):
                return False
            lines = lines[:-1]
        if not lines or not lines[-1].text.endswith(":"):
            return False
        *earlier, intro = lines[-1].sentences()
        # Any other verb may be carried out by the block itself, as in "Let me list them:".
        deeds = (
            "run|re-?run|execute" if kind == "code" else ":|run|fix|implement|apply|add|make|update|do|start"
        )
        announced = any(re.match(rf"(?:{deeds})(?!\w)", c.phrase) for c in first_person_commitments(intro))
        return announced and bool(self.form_of(intro, " ".join(earlier)))

    def closing_form(self, sentences: list[str], above: list[str]) -> str:
        """A commitment may be followed by a sentence or two of its reasons, but not by its outcome."""
        afterthoughts_only = True
        for position in reversed(range(len(sentences))[-3:]):
            sentence = sentences[position]
            if sentence.rstrip(")").endswith("?"):
                return ""
            form = self.form_of(sentence, " ".join([*above, *sentences[:position]]))
            if form and (afterthoughts_only or form == "let-me"):
                return form
            if position == 0 or re.search(_OUTCOME, sentence):
                return ""
            if re.search(rf"{ASKS_THE_PERSON}|{WORK_UNDER_WAY}|{ON_COMPLETION}|'ll {NO_DEED}", sentence):
                return ""
            afterthoughts_only &= bool(re.match(_AFTERTHOUGHT, sentence))
        return ""


def stall_form(message: str, waiting: bool = False) -> str:
    """The form of the commitment that ends `message`, or "" if it ends well.

    With `waiting`, something will wake the agent, so only what cannot be about that work counts.
    """
    lines = prose_lines(message, 16)
    if not lines or lines[-1].kind == "quote":
        return ""
    ending, last = _Ending(message, waiting), lines[-1]
    sentences = last.sentences()
    if last.text.endswith(":"):
        prompt = rf"{ASKS_THE_PERSON}|^(?:enter|choose|pick|select|type)\b"
        return (
            ""
            if re.search(prompt, sentences[-1]) and not re.search("let me (?!know)", last.text)
            else "colon"
        )
    if last.kind in ("item", "code"):
        if ending.introduces_a_plan(lines):
            return "plan"
        return "let-me" if ending.form_of(sentences[-1], "") == "let-me" else ""
    above = [line.text for line in lines[-4:-1]]
    if above and re.search(r"\b(?:reply|message|draft|response|title|subject)\b[^.]*:$", above[-1]):
        return ""  # words drafted for someone else
    return ending.closing_form(sentences, above)
