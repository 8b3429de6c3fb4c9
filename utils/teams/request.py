"""Whether a person asked for a teammate, as opposed to mentioning one."""

import re
from collections.abc import Callable

from utils.stops.markdown import prose_lines

TEAMMATE_WORDS = ("teammate", "colleague")
TEAMMATE_TYPO_DISTANCE = 2
_OTHER_REAL_WORDS = ("college",)  # the only common word that is as near as a typo

_SUMMONS = (
    r"(?:spawn|start|launch|create|make|add|get|have|use|using|ask|tell|let|need|want|like|send|put|run|assign"
    r"|dispatch|recruit|hire|grab|open|give|try|(?:spin|set|fire|start|bring|kick|call|pull|loop) (?:up|in|off)"
    r"|spawning|(?:delegate|hand|give|assign|pass|offload|leave|farm)\b.{0,60} to"
    r"|(?:split|divide|share|spread)\b.{0,60} (?:between|among|across)|with|as|via|by|(?:should|must|to) be)"
)
_FILLER = r"(?: (?!to |for |from |of |about |that |if |what |how |why |my |his |her |their |our |with |by )[\w-]+){0,4}"
_SOMEONE_REAL = (
    r"\b(?:my|our|his|her|their)(?: [\w-]+){0,2} $|\b(?:i|we) (?:have|had|asked|work\w* with)(?: \w+){0,2} $"
)
_DECLINED = (
    r"\b(?:no|not|don't|dont|never|without|instead of|rather than|stop|avoid)\b(?! (?:an? )?sub-?agent| forget)"
    r"|^ ?(?:what|why|how|when did|did|does|is|are)\b(?! about)"
)
_NOT_A_NEW_AGENT = (
    r" (?:\w+ed|wrote|said|says|told|sent|made|left|found|thinks|thought|gave|built|broke|has|had|was|were|is"
    r"|of (?:mine|ours)|at work|from|modes?|guard|hooks?|features?|messages?|field|column|table|list|page)\b"
)


def teammates_requested(prompt: str, distance: Callable[[str, str], int]) -> str:
    """The word by which `prompt` asks for one or more teammates, typos included, or ""."""
    for line in prose_lines(prompt, 400):
        text = re.sub(r"\bteam mate", "teammate", line.text)
        for found in re.finditer(r"(?<![\w/.-])[^\W\d_][a-z-]{5,11}(?![\w'/-]|\.\w)", text):
            word = found[0].removesuffix("s")
            if (
                word in _OTHER_REAL_WORDS
                or min(distance(word, t) for t in TEAMMATE_WORDS) > TEAMMATE_TYPO_DISTANCE
            ):
                continue
            before = re.split(r"[.,;:!?—]| but | and ", text[: found.start()])[-1]
            after = text[found.end() :]
            if re.search(f"{_SOMEONE_REAL}|{_DECLINED}", before):
                continue
            if re.match(_NOT_A_NEW_AGENT, after) and not re.match(
                r" (?:named|called|dedicated|focused)\b", after
            ):
                continue
            summoned = re.search(rf"\b{_SUMMONS}{_FILLER} $", before) and not re.search(
                r"\b\w+(?:ed|en) by\b", before
            )
            tasked = re.fullmatch(
                r" ?(?:(?:an?|one|two|three|\d+|another|new|could|can) )*", before
            ) and re.match(r" (?:to|for|should|can|could|please|each|per)\b|[,:]|\W*$", after)
            if summoned or tasked or re.search(r"\b(?:can|could) (?:a|another) $", before):
                return found[0]
    return ""
