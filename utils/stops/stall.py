"""Whether a message ends on a commitment to act now.

A commitment in the closing words counts unless it is put off, it is the person's move, or it is about work
that is already under way. The weaker its form, the less it takes.
"""

import re
from itertools import chain

from utils.stops.forms import NEEDS_NO_TOOL, Commitment, first_person_commitments, fragment_commitments
from utils.stops.grammar import is_action_verb, makes_a_statement, reads_as_an_order
from utils.stops.markdown import ProseLine, prose_lines

_FEW_WORDS_LENGTH = 220
BRIEF_MESSAGE_LENGTH = 350
REPORT_MESSAGE_LENGTH = 600

_AT_ONCE = r"\b(?:now(?! on)|meanwhile|meantime|while|start(?:ing)? (?:by|with)|begin (?:by|with))\b"
# How a progress report ends when the agent means to do the rest.
_GOES_ON = r"(?:continu|proceed|resum|(?:mov|carry|press|push)\w* on|keep\w* (?:going|working)|start)"
_ON_COMPLETION = (
    r"\b(?:when|once|after|as soon as|until|(?<!check )(?<!see )if)\b(?! more| again)[^,;—]{0,60}?"
    r"\b(?:you|finish(?:es|ed)?|completes?|done|lands?|arrives?|ready|back|green|reports?)\b|\b(?:tomorrow"
    r"|later)\W*$"
)
_CONDITION = (
    r"\b(?:when|once(?! more| again|\W*$)|after|until|^should|(?<=that )case|(?<=worst )case"
    r"|(?<!check )(?<!see )(?<!checking )if)\b"
)
_LATER = (
    r"\b(?:unless|as soon as|the moment|otherwise|assuming|wh\w+ever|afterwards?|at that point|after\W*$"
    r"|later|tomorrow|tonight|today|shortly|from (?:now|here on)|going forward|future"
    r"|next (?:time|session|turn|week)|in a (?:follow-up|separate pr)|as (?:needed|they|each|it|i)|(?:in"
    r"|every) (?:about |a few |~)?[\w.-]* ?(?:(?<=\d)[smh]|seconds|min\w*|hours?)|at (?:\d+:\d\d"
    r"|the end(?! of))|on (?:completion|green|success|request)|then(?=\W*$))\b"
)
# A "when" after one of these says nothing about when the deed is done.
_END_OF_THE_DEED = (
    r"(?:,| and) then | so | to (?:see|check|confirm|verify|find out|make sure) |(?<=\bnow)\b(?! on)"
    r"| (?:what|why|whether|how|because|since|for when) |(?<= )(?:an?|the) [\w -]{1,30} (?:that|which) "
)
_THE_PERSONS_MOVE = (
    r"\b(?:let me know|(?:tell|send|give|show|ping|point) me(?! a (?:moment|sec))|say (?:the word|so|go"
    r"|_code_)|please|(?:if|once|when|after|unless|until|can|could|would|do|to|need) you|want me to"
    r"|(?:should|shall) i|your (?:call|go|ok|okay|approval|decision|answer|confirmation|permission|sign\w*"
    r"|say|own|end|side|time))\b"
)
_UNDER_WAY = (
    r"\b(?:waiting (?:for|on)|awaiting|in the background|still (?:running|going|working|building)|under ?way"
    r"|in (?:progress|flight)|(?<!server )(?<!app )(?:is|are|'s|'re) (?:now |still |currently |all "
    r"|\w+ and )?(?:running|building|training|going(?! to)|working|queued|deploying|downloading)|kicked off"
    r"|launched|dispatched|spawned|armed|eta|notified|(?:i've|i have|i) (?:re)?(?:started|asked|sent|queued"
    r"|scheduled))\b"
)
_ITS_RESULTS = (
    r"\b(?:their|what (?:it|they)|its (?:work|output|reply)|(?:its|the) (?:\w+ )?(?:results?|findings"
    r"|verdicts?|progress))\b"
)
# With no "now", an "I'll" may follow someone else's move, or be a habit: "I'll put tests under tests/".
_SOMEONE_ELSE = (
    r"\b(?:handed|asked|submitted|started|scheduled|pushed|opened|propos\w+|saved|received|is (?:set|on|with)"
    r"|are (?:on|out|off)|(?<!server )(?:is|are) (?:still )?\w+(?<!miss)(?<!fail)(?<!block)ing)\b"
)
_HABIT = (
    r"^(?:use(?!.* (?:instead|rather|to ))|follow|make sure|prefer|include)\b|\b(?:every"
    r"|rather than \w+ing)\b|^\w+ (?:(?!the |an? |all |some |both |it |th\w+ )\w+ )?(?!this"
    r"|its)\w+[^s]s (?:in|under|instead)\b|\bbefore (?:each|claim)"
)
# After these, "Now ..." and "Back to ..." say what is different, and "Next, ..." goes on with a recipe.
_TELLS_OF_A_CHANGE = (
    r"(?:^|[.!] )(?:before[,:]|first, (?!let|i))|\b(?:previously|originally|used to|reverted)\b"
)
_OPENING_VERB = r"(?:^|[.!:] )(?:just |now |then )?([a-z]+) (?:the|an?|it|one|ahead)\b"
_SLOW_WORK = (
    r"\b(?:re-?)?(?:runn|build|test|train|install|deploy|start|launch|retry|verify|check|review|continu"
    r"|work)ing\b"
)
_OWN_QUESTION = r"(?:now )?let me (?:also )?(?:check|look|see|understand)\b(?!.*\b(?:your?|i|we|want)\b)"
_OUTCOME = (
    r"\b(?:turned out|done|fixed|found|confirmed|passed?|pushed|no(?=,)|fine|no changes?|nothing|already"
    r"|answer|yes|your?)\b"
)


def _deed_of(found: Commitment) -> str:
    return re.split(_END_OF_THE_DEED, found.phrase)[0]


def _is_put_off(found: Commitment) -> bool:
    """Whether the deed hangs on a condition or a later time. What follows a "then" may."""
    own_clause = re.split(r"; | — |, so ", found.before)[-1]
    deed = _deed_of(found)
    if re.search(_ON_COMPLETION, f"{found.before}{deed}"):
        return True
    if found.form == "let-me":
        deed = ""
    # Further on, a "when" describes the change: "I'll add a check that prints help when it is empty".
    opening = " ".join(deed.split()[:6])
    return bool(re.search(_CONDITION, f"{own_clause} {opening}") or re.search(_LATER, f"{own_clause} {deed}"))


def _is_done_in_words(found: Commitment) -> bool:
    """As in "Let me correct that: the limit is per user", where the sentence itself is the deed."""
    deed, _, said = found.phrase.partition(": ")
    asks = re.match(r"wh|how|first|\w+ing\b", said) or is_action_verb(said.partition(" ")[0])
    return bool(said) and len(deed.split()) <= 7 and not asks and makes_a_statement(said)


def _is_a_promise(found: Commitment, context: str) -> bool:
    """Whether an "I'll" with no "now" may be about another time. It is the commonest lookalike."""
    said = f"{context} {found.before}".strip()
    told_to_act = any(map(is_action_verb, re.findall(_OPENING_VERB, said)))
    follows_on = re.search(r"\b(?:and|then) $", found.before) and not re.search("i'll|let me", said)
    return bool(
        told_to_act
        or follows_on
        or re.search(rf"{_ITS_RESULTS}|^(?:show|need|have(?! a look))\b(?! to)", _deed_of(found))
        or (len(said.split()) < 8 and re.search(_HABIT, found.phrase))
        or re.search(f"{_UNDER_WAY}|{_SOMEONE_ELSE}", said)
    )


class _Ending:
    def __init__(self, message: str, waiting: bool) -> None:
        self.length = len(" ".join(message.split()))
        self.waiting = waiting

    def form_of(self, sentence: str, context: str) -> str:
        """The form of the commitment that `sentence` makes after `context`, or "" if it makes none."""
        fragments = fragment_commitments(sentence, brief=self.length < BRIEF_MESSAGE_LENGTH)
        for found in chain(first_person_commitments(sentence), fragments):
            if not (_is_put_off(found) or re.search(_THE_PERSONS_MOVE, sentence) or _is_done_in_words(found)):
                return found.form if self._is_for_now(found, context) else ""
        return ""

    def _is_for_now(self, found: Commitment, context: str) -> bool:
        phrase = found.phrase
        at_once = bool(re.search(_AT_ONCE, found.before.rpartition("; ")[2] + phrase))
        if found.form == "let-me":
            return not (self.waiting and re.search(rf"{_ITS_RESULTS}|^check (?:on|again)|finished", phrase))
        if re.search(r"(?<!for )\byou(?:rs)?\b(?! (?:said|\w+ed)\b)", phrase) or re.search(
            _THE_PERSONS_MOVE, context
        ):
            return False
        if self.length > REPORT_MESSAGE_LENGTH and not (at_once or re.match(_GOES_ON, phrase)):
            return False  # a report often closes on what is left, and the words before a call are few
        if found.form == "will":
            hangs_on_an_answer = "?" in re.sub(r"\bwhy\b[^?]*\?", "", context)
            hangs_on_an_answer |= found.before.endswith(" and ") and reads_as_an_order(found.before)
            return not hangs_on_an_answer and (at_once or not (self.waiting or _is_a_promise(found, context)))
        if found.form == "next-step" and re.search(_TELLS_OF_A_CHANGE, context):
            return False
        # "Running the suite" may tell of something that has been started already.
        if re.search(
            rf"{_UNDER_WAY}|\b(?:i'll|will) (?:{NEEDS_NO_TOOL}|.* if )|{_ON_COMPLETION}|~ ?\d|\bminutes\b",
            phrase,
        ):
            return False
        return not ((self.waiting or re.search(_UNDER_WAY, context)) and re.search(_SLOW_WORK, phrase))

    def introduces_a_plan(self, lines: list[ProseLine]) -> bool:
        """Whether the closing list or code block spells out a commitment, as after "Let me fix both:"."""
        kind = lines[-1].kind
        while lines and lines[-1].kind == kind:
            if re.search(rf"\?|{_THE_PERSONS_MOVE}|{_UNDER_WAY}", lines[-1].text):
                return False
            lines = lines[:-1]
        if not lines or not lines[-1].text.endswith(":"):
            return False
        *earlier, intro = lines[-1].sentences()
        # Any other verb may be carried out by the block itself, as in "Let me list them:".
        deeds = "(?:re-?)?run|execute" + (
            "" if kind == "code" else "|:|fix|implement|apply|add|make|update|do|start"
        )
        announced = any(re.match(rf"(?:{deeds})(?!\w)", c.phrase) for c in first_person_commitments(intro))
        return announced and bool(self.form_of(intro, " ".join(earlier)))

    def closing_form(self, sentences: list[str], above: list[str]) -> str:
        """A commitment may be followed by a sentence or two of its reasons, but not by its outcome."""
        for position in reversed(range(len(sentences))[-3:]):
            sentence, is_last = sentences[position], position == len(sentences) - 1
            # "Let me check the counter: is it reset?" asks nobody.
            if sentence.rstrip(")").endswith("?") and not re.match(_OWN_QUESTION, sentence):
                return ""
            form = self.form_of(sentence, " ".join([*above, *sentences[:position]]))
            if form and (is_last or form == "let-me" or self.length < _FEW_WORDS_LENGTH):
                return form
            not_a_reason = f"{_OUTCOME}|{_THE_PERSONS_MOVE}|{_UNDER_WAY}|{_ON_COMPLETION}|'ll {NEEDS_NO_TOOL}"
            if position == 0 or re.search(not_a_reason, sentence):
                return ""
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
    # A colon, or the heading of a numbered step, opens something that never came.
    is_step = re.match(r"(?:(?:step|task|fix|phase|change) #?)?\d+\w?[.:] (?!.*(?:done|complete))", last.text)
    if last.text.endswith(":") or (
        last.kind == "heading" and is_step and ending.length < REPORT_MESSAGE_LENGTH
    ):
        asks = re.search(rf"{_THE_PERSONS_MOVE}|^(?:enter|choose|pick|select|type|paste)\b", sentences[-1])
        return "" if asks and not re.search("let me (?!know)", last.text) else "colon"
    if last.kind in ("item", "code"):
        if ending.introduces_a_plan(lines):
            return "plan"
        return "let-me" if ending.form_of(sentences[-1], "") == "let-me" else ""
    above = [line.text for line in lines[-4:-1]]
    if above and re.search(r"\b(?:reply|message|draft|response|title|subject)\b[^.]*:$", above[-1]):
        return ""  # words drafted for someone else
    return ending.closing_form(sentences, above)
