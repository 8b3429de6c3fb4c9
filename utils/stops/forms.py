"""The forms that a commitment takes, in lower-case prose. Any verb will do, except those that need no tool.

let-me      Let me check the config.
will        I'll remove it.  I need to read it first.  Going to patch the loop.
narration   Fixing that in the loader.  I'm updating the test.
next-step   Now update the fixtures.  Now the docs.  On it.
"""

import re
from collections.abc import Iterator

from utils.stops.grammar import (
    LINKING_WORDS,
    OBJECT_STARTERS,
    clause_words,
    ends_on_a_verb,
    is_action_verb,
    is_noun_phrase,
    makes_a_statement,
    opens_a_statement,
    reads_as_an_order,
    verb_stems,
)
from utils.stops.markdown import CODE_WORD

# Talking, waiting, holding back and keeping a habit. Patterns stay strings, compiled on first use.
NEEDS_NO_TOOL = (
    r"(?:know|explain|summari[sz]e|recap|clarify|rephrase|restate|elaborate|answer|say|tell|admit|mention"
    r"|note|add that (?:the|this|it)|think(?=\W*$)|disagree"
    r"|see (?:how (?:it|that|things)|(?:how|what) .* (?:goes|says))|stress"
    r"|acknowledge|apologi[sz]e|point out|flag|highlight|suggest|recommend|propose|offer|present|outline"
    r"|describe|push back|put it|call (?:it|th\w+)|report|respond|relay|notify|ping|share|surface|sign off"
    r"|face|ask(?! (?:the|an?|it|them)\b)|break \w+ down|wrap (?:it |this )?up|correct (?:my|what|some)\w*"
    r"|be|\w+ you|a?wait|hold|pause|stand|sit|idle|sleep|let|defer|park|hope|end|watch|monitor|(?:check"
    r"|circle|come|get) (?:back|in|with)(?! to (?!you))|stop(?! (?:the|it|both|all|_code_)\b)|leave|skip|not"
    r"|never|always|stay|avoid|ignore|keep(?! (?:going|at|on|(?!watch|monitor|wait|poll)\w+ing))"
    r"|continue (?:to )?(?:wait|monit|watch)\w*|remember|assume|treat|stick|drop (?:it|that)|take (?:that"
    r"|this|it|the blame)|do(?=\W*$))\b"
    r"(?!.* (?:in|into|to) an? \w* ?file\b)"
)
_ADVERBS = (
    r"(?:(?:ok|okay|alright|right|good|great|so|and|but|then|now|next|just|also|only|first|still|instead"
    r"|finally|lastly|meanwhile|(?!apply|reply|supply)\w+ly|go ahead and|try to|(?:start|begin) by),? )*"
)
_FIRST_PERSON = (
    r"\b(?:(?P<let>let me|let's|let us|lemme|allow me to)|(?P<can>i can now|now i can"
    r"|(?:(?<=, )i can(?= move on)|(?<=in place )i can))|i(?:'ll| will| should| must|'d better"
    r"| (?:\w+ )?(?:need|have|want) to|(?:'m| am) (?:now |just |also )?(?:going|about) to)|now we(?: need to"
    r"|'ll)|next step is to|my next step:|(?<![\w'] )(?:now )?(?:also |just )?(?:need to|going to|gonna"
    r"|will))"
    rf"(?: |(?=:)){_ADVERBS}"
)
_OPENS_A_CLAUSE = (
    rf"(?:^|[,;:—→(] ?|\bso |\bwhich ){_ADVERBS}(?:for now,? )?$|^(?:while|now that|before|to be|with|given"
    rf"|since)\b"
)
_STEP_MARKER = r"(?:now|next(?: up| is)?(?! step| to)|first(?=,)|last (?:step|one)|(?:step|task) \d+(?! now))"
_CLAUSE_BREAK = r" — |[;:] | → |, (?:so |and |but )?| so (?=now |i'm )"
_LONGEST_LEAD_IN = {": ": 0, " → ": 0, ", ": 2, ", and ": 2}  # in words, before a fragment that stands alone
# Announcements with no verb, which in a report would only name what is left.
_HEADLINE = (
    r"(?:i'm )?on it(?: now)?\W*$|right away|(?:one|just a|give me a) (?:moment|sec|second)(?:\W*$| while "
    r"| to )|bear with me|(?:on ?to|(?:heading )?back to|time (?:to|for)) (?!you|ship|normal|green|wait|idle"
    r"|stop|call|sleep|first|\d)|(?:the )?[\w./-]+(?: (?!is |are |comes )[\w./-]+)? next\.$|same (?:fix"
    r"|change|treatment|edit) (?:for|in) (?=the|_code_)|i need more (?:context|detail)|(?:an? "
    r"|one )?(?:quick|last|final) (?:[\w-]+ )?(?:check|look|run) (?:on|of|at) (?!.*ed\.)"
)
# "Looking good", "Running on port 3000" and "I'm using v2" say how things stand.
_A_STATUS = (
    r"(?:us|see|return|includ|pass|track)ing\b(?!.* (?:instead\W*$|to (?!the|an?\b)))"
    r"|working(?! (?:on|through))|going to\b|(?:runn|build|train)ing\W*$"
    r"|\w+ (?:(?:this |it )?as|well|fine|good|close|closer|there|by|only|low|idle|forward to|this out"
    r"|on port|(?:at|on) _code_\W*$)\b"
)
_PARTICLES = frozenset(("up", "out", "on", "through", "into"))
_THEIR_VERBS = (
    r"(?:try|reload|refresh|restart|rebuild|open|close|go|log|(?:re)?install|(?:re)?deploy|merge|copy"
    r"|test it|(?:run|set) _code_|.* your)\b"
)


class Commitment:
    """`before` is the part of the sentence that precedes it, and `phrase` runs from the verb to the end."""

    def __init__(self, form: str, before: str, phrase: str) -> None:
        self.form = form
        self.before = before
        self.phrase = phrase


def first_person_commitments(sentence: str) -> Iterator[Commitment]:
    for found in re.finditer(_FIRST_PERSON, sentence):
        before, phrase = sentence[: found.start()], sentence[found.end() :]
        # "Let me stop guessing and instrument it" goes on to a deed.
        goes_on = found["let"] and any(map(is_action_verb, re.findall(r" and (?:then )?(\w+)", phrase)))
        if not phrase or (re.match(NEEDS_NO_TOOL, phrase) and (not goes_on or re.search(":|^know", phrase))):
            continue
        # "Let's go with Postgres" and "I can now confirm it" start nothing.
        is_a_deed = is_action_verb(phrase.split()[0]) and not re.match(
            r"go|use|ship|give|get|confirm|repro|see (?:the|that|it|why)", phrase
        )
        if (found["can"] or found["let"] in ("let's", "let us")) and not is_a_deed:
            continue
        if re.search(_OPENS_A_CLAUSE, before) or re.search(r"\bnow\W*$", phrase):
            yield Commitment("let-me" if found["let"] else "will", before, phrase)


def _is_narration(clause: str, attached: bool, brief: bool) -> bool:
    found = re.match(rf"{_ADVERBS}(i'm |i am )?{_ADVERBS}([\w-]{{2,}}ing)\b(.*)", clause)
    if not found or (
        attached and not (found[1] or re.search(r"\bnow\b|right away|^getting started", clause))
    ):
        return False
    stems, rest = verb_stems(found[2]), found[3]
    if any(re.match(NEEDS_NO_TOOL, stem + rest) for stem in stems):
        return False
    if re.match(_A_STATUS, found[2] + rest) and not re.search(r"^(?: \w+)? now\W*$|\bskill\b", rest):
        return False
    # With "I'm", an unlisted verb is more often a state of mind: "I'm seeing", "I'm guessing".
    takes_object = (
        not found[1] and [*clause_words(rest), ""][0] in (OBJECT_STARTERS - {CODE_WORD}) | _PARTICLES
    )
    is_a_verb = any(map(is_action_verb, stems)) or (takes_object and not found[2].endswith("thing"))
    if re.match(r"(?:[\w-]*checking that|verifying|confirming|ensuring|making sure)\b", found[2] + rest):
        return not re.search(
            r"\b(?:show\w+|found|took|takes|would|was|costs|means|requires|needs an?)\b", rest
        )
    # A long report often closes on a remark such as "Parsing accounts for most of it", so be surer there.
    its_object = re.split(r" (?:to|and) ", rest)[0]
    return (
        is_a_verb
        and not makes_a_statement(found[2] + rest)
        and (brief or is_noun_phrase("doing" + its_object))
    )


def _is_next_step(clause: str) -> bool:
    found = re.match(f"{_ADVERBS}{_STEP_MARKER}[,:]? {_ADVERBS}(.+)", clause)
    if not found or re.match(f"{_THEIR_VERBS}|{NEEDS_NO_TOOL}", found[1]):
        return False
    first, *others = clause_words(found[1]) or [""]
    if opens_a_statement(first):
        return False
    if re.match(r"(?:for|to(?! use)|on ?to) ", found[1]):
        return True
    if reads_as_an_order(found[1]):
        return not clause.startswith("next")
    if len(others) < 3 and ends_on_a_verb([first, *others]):
        return False
    is_a_name = (
        first not in LINKING_WORDS | {"your"}
        and len(others) < 3
        and not re.search(r"(?:ed|ing|ly)\b|\b(?:it|you|we|i|live|ready|idle)\b", found[1])
    )
    return (is_a_name or first in ("the", "a", "my", "_code_")) and is_noun_phrase(found[1])


def _is_a_headline(clause: str) -> bool:
    return bool(re.match(f"{_ADVERBS}(?:{_HEADLINE})", clause)) and not makes_a_statement(clause)


def _leads_up_to_a_statement(sequel: str) -> bool:
    """As "Looking at the log, the disk is full" and "Now, the catch: it is slow" do."""
    found = re.match(
        r"[,:] (?!and |then |so |but |not |which |since |because |as |\w+(?<!th)ing )([^—;:]+)", sequel
    )
    if not found or reads_as_an_order(found[1]):
        return False
    return bool(re.match(r"(?:i|we|you|it|this|there)\b", found[1])) or not is_noun_phrase(found[1])


def fragment_commitments(sentence: str, brief: bool) -> Iterator[Commitment]:
    """The forms that leave out their subject. `brief` is whether the whole message is a few lines."""
    sentence = sentence.lstrip("(")
    breaks = [(0, ""), *((found.end(), found[0]) for found in re.finditer(_CLAUSE_BREAK, sentence))]
    for start, joint in breaks[:12]:
        before, rest = sentence[:start], sentence[start:]
        marker = re.match(f"(?:{_ADVERBS}{_STEP_MARKER}[,:] )?", rest)
        opening = marker[0] if marker else ""
        clause = opening + re.split(_CLAUSE_BREAK, rest[len(opening) :])[0]
        sequel = rest[len(clause) :]
        is_label = " " not in clause and sequel.startswith(":")
        is_an_aside = before.count("(") > before.count(")") or (joint == " — " and sequel.startswith(joint))
        if is_label or is_an_aside or _leads_up_to_a_statement(sequel):
            continue
        # "It returns early, skipping the call" and "Remaining: wiring the CLI" belong to their sentence.
        attached = len(before.split()) > _LONGEST_LEAD_IN.get(joint, 9) and "sorry" not in before
        if _is_narration(clause, attached, brief):
            yield Commitment("narration", before, rest)
        elif brief and joint != ": " and (_is_next_step(clause) or _is_a_headline(clause)):
            yield Commitment("next-step", before, rest)
