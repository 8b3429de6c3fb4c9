"""Whether a person has asked the agent to stop, so that nothing should push it on."""

import re

from utils.stops.markdown import prose_lines

_END_OF_CLAUSE = r"(?= ?(?:[.,;:!?—)]|$| (?:and|please|now|then|thanks|for (?:now|today|tonight|the))\b))"
_WRAP_UP_REQUEST = (
    r"\bwrap(?:ping)?[ -]?(?:(?:it|this|that|things|everything) )?up\b(?! (?:in|into|inside|as|with) an?\b)"
    r"|\b(?:wind(?:ing)? (?:it |things )?down|call(?:ing)? it (?:a (?:day|night)|quits|there|here)|good ?night"
    r"|sign(?:ing)? off(?! on)|logging off|(?:going|off|heading) to (?:bed|sleep)|(?:gotta|have to|got to) (?:go|run)"
    rf"{_END_OF_CLAUSE}|stopping point|stand down|(?:end|close|finish) (?:the|this|our) session{_END_OF_CLAUSE}"
    r"|(?:done|enough|all|it|stop|finish|finished|pause|quit) for (?:today|tonight|the (?:day|night|week))"
    r"|(?:we're|we are|i'm|that's|that is) (?:done|enough|all|it) (?:for now|here)|that's enough"
    r"|(?:stop|pause|leave it|leave things|end it) (?:right )?t?here|take a break|see you (?:tomorrow|later)"
    r"|(?:continue|resume|finish|pick (?:\w+ )?(?:back )?up)(?: \w+){0,2} (?:tomorrow|next (?:time|session|week)))\b"
    r"|(?:^|[.,;:!—] |\b(?:please|just|then|and|can|let's|ok|okay|now) )"
    rf"(?:stop|pause|halt|hold on|hold off|finish up|bye)(?: (?:working|work|everything))?{_END_OF_CLAUSE}"
)
_NOT_YET = r"\b(?:don't|dont|do not|never|not|no need to|before|until|without|instead of|why did|shouldn't)\b"


def asks_to_wrap_up(prompt: str) -> bool:
    """True of "let's call it a day", but not of "stop the server" or "don't wrap up yet"."""
    for line in prose_lines(prompt, 40):
        for found in re.finditer(_WRAP_UP_REQUEST, line.text):
            own_clause = re.split(r"[.,;:!?—]", line.text[: found.start() + 1])[-1]
            if not re.search(_NOT_YET, own_clause):
                return True
    return False
