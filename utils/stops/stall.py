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
from utils.stops.grammar import is_action_verb, makes_a_statement
from utils.stops.markdown import ProseLine, prose_lines

BRIEF_MESSAGE_LENGTH = 350
REPORT_MESSAGE_LENGTH = 600

_PROCESS_GERUND = (
    r"\b(?:re-?)?(?:runn|build|test|train|install|deploy|download|upload|compil|benchmark|start|launch|kick"
    r"|process|generat|retry|verify|check|measur|review|investigat|research|search|continu|work)ing\b"
)
_SAID_TO_THE_PERSON = (
    r"\byou\b(?! (?:said|\w+ed)\b)|\byour (?:own|end|side|browser|terminal|machine|phone)"
    r"|\bthe (?:device|phone)"
)
_ACKNOWLEDGEMENT = (
    r"\b(?:noted|thanks?|saved|got it|agreed|makes sense|understood|will do|sorry|apologi\w+|lesson|received"
    r"|good to know|fair|sounds good|no more|no problem)\b"
)
_SOMEONE_ELSE = (
    r"\b(?:you|your|yours|feel free|\w*agents?|teammates?|reviewers?|lead|jobs?|ci|monitor|watcher|pr"
    r"|asked|handed|sent|submitted|started|scheduled|opened|pushed|plan|approach|proposal"
    r"|(?:is|are) \w+(?<!miss)(?<!fail)ing)\b"
)
_DRAWS_A_CONSEQUENCE = (
    r"^(?:[\w']+,? ){0,2}$(?<!and )|(?:\bso|—|\bbut) (?:now |first )?$"
    r"|^(?:since|given|because|before|first|to be|with (?:that|this|the)|for (?:the|this))\b"
)
_OPENING_VERB = r"(?:^|[.!:] )(?:just |now |then )?([a-z]+) (?!is |was |\d|\w+ed\b)"
_HABIT = r"^(?:follow|make sure|default|prefer)\b|\b(?:every|any|on request)\b"
_LIST_OF_STEPS = r"(?:whether|what|which|how|why|where|first|\w+ing|add|run|check|fix|update|remove)\b"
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


def _is_done_in_words(found: Commitment) -> bool:
    """As in "Let me correct that: the limit is per user", where the sentence itself is the deed."""
    deed, _, said = found.phrase.partition(": ")
    if not said or len(deed.split()) > 7 or re.match(_LIST_OF_STEPS, said):
        return False
    return makes_a_statement(said) or (found.form == "will" and not re.search(AT_ONCE, deed))


def _is_a_promise(found: Commitment, context: str) -> bool:
    """Whether an "I'll" with no "now" may be about a habit, or about what follows someone else's move.

    This is the commonest lookalike, so any hint is enough.
    """
    if not re.search(_DRAWS_A_CONSEQUENCE, found.before) or re.search(
        rf"{ITS_RESULTS}|{_HABIT}", found.phrase
    ):
        return True
    said = f"{context} {found.before}".strip()
    if any(map(is_action_verb, re.findall(_OPENING_VERB, said))):
        return True  # the person has been told to do something
    return bool(re.search(rf"{WORK_UNDER_WAY}|{_ACKNOWLEDGEMENT}|{_SOMEONE_ELSE}", said))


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
        if _is_done_in_words(found):
            return False
        if found.form == "let-me":
            return not (self.waiting and re.search(rf"{ITS_RESULTS}|^check (?:on|again)|^give it", phrase))
        if re.search(_SAID_TO_THE_PERSON, phrase) or re.search(ASKS_THE_PERSON, context):
            return False
        at_once = bool(re.search(AT_ONCE, sentence))
        if self.length > REPORT_MESSAGE_LENGTH and not at_once:
            return False  # a report often closes on what is left, and the words before a call are few
        if found.form == "next-step":
            return not re.search(r"\b(?:yours?|wait\w*|should)\b|!", phrase)
        if found.form == "narration":
            return not self._is_a_status(phrase, context)
        if "?" in re.sub(r"\bwhy\b[^?]*\?", "", context):  # it hangs on the answer, unless rhetorical
            return False
        if at_once:
            return True
        verb = phrase.partition(" ")[0].rstrip(".,:")
        is_deed = is_action_verb(verb) or verb in ("", "see", "understand")
        return is_deed and not (self.waiting or _is_a_promise(found, context))

    def _is_a_status(self, phrase: str, context: str) -> bool:
        """Whether "Running the suite" tells of something that has been started already."""
        and_then = rf"\b(?:i'll|will) (?:{NO_DEED}|.*\b(?:if|when|once|after)\b)"
        if re.search(rf"{WORK_UNDER_WAY}|{ON_COMPLETION}|{and_then}|~ ?\d|\bminutes\b", phrase):
            return True
        return bool(
            (self.waiting or re.search(WORK_UNDER_WAY, context)) and re.search(_PROCESS_GERUND, phrase)
        )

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
