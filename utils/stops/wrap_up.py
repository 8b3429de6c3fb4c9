"""Whether a person has asked the agent to stop, so that nothing should push it on."""

import re

from utils.stops.markdown import prose_lines

_END_OF_CLAUSE = r"(?= ?(?:[.,;:!?—)]|$| (?:and|please|now|then|thanks|for (?:now|today|tonight|the))\b))"
_WRAP_UP_REQUEST = (
    r"\b(?<!the )wrap(?:ping)?[ -]?(?:(?:it|this|that|things|everything) )?up\b"
    r"(?! (?:in|into|inside|as|with) an?\b)"
    r"|\b(?:wind(?:ing)? (?:it |things )?down|call(?:ing)? it (?:a (?:day|night)|quits|there|here)"
    rf"|stopping point|stand down|(?:end|close|finish) (?:the|this|our) session{_END_OF_CLAUSE}"
    r"|(?:done|enough|all|it|stop|finish|finished|pause|quit) for (?:today|tonight|the (?:day|night|week))"
    r"|(?:we're|we are|i'm|that's|that is) (?:done|enough|all|it) (?:for now|here)|that's enough"
    r"|(?:stop|pause|leave it|leave things|end it|let's end) (?:right )?t?here|take a break"
    rf"|(?:we're done|that's all|that'll do){_END_OF_CLAUSE}"
    r"|(?:continue|resume|finish|pick (?:\w+ )?(?:back )?up)(?: \w+){0,2} (?:tomorrow"
    r"|next (?:time|session)))\b|(?:^|[.,;:!—] |\b(?:please|just|then|and|can|let's|ok|okay|now) )(?:stop"
    rf"|pause|halt|hold on|hold off|finish up)(?: (?:working|work|everything))?{_END_OF_CLAUSE}"
)
# Someone who leaves may be ending the session, or handing it over for the night.
_FAREWELL = (
    r"\b(?:good ?night|(?:good)?bye|(?:signing|logging) off|off to bed|going to bed"
    r"|see you (?:tomorrow|later))\b"
)
_CARRY_ON = r"\b(?:keep|continue|carry on|work|finish|until|overnight|while|without|all|morning)\b"
_NOT_YET = r"\b(?:don't|dont|do not|never|not|no need to|before|until|without|instead of|why did|shouldn't)\b"


def asks_to_wrap_up(prompt: str) -> bool:
    """True of "let's call it a day", but not of "stop the server" or "don't wrap up yet"."""
    lines = prose_lines(prompt, 40)
    whole = " ".join(line.text for line in lines)
    if len(whole) < 80 and re.search(_FAREWELL, whole) and not re.search(_CARRY_ON, whole):
        return True
    for line in lines:
        for found in re.finditer(_WRAP_UP_REQUEST, line.text):
            own_clause = re.split(r"[.,;:!?—]", line.text[: found.start() + 1])[-1]
            if not re.search(_NOT_YET, own_clause):
                return True
    return False
