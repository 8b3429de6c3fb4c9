"""Whether a person asked for a teammate, as opposed to mentioning one."""

import re

from utils.stops.markdown import prose_lines

TEAMMATE_WORDS = ("teammate", "colleague")
TEAMMATE_TYPO_DISTANCE = 2
_OTHER_REAL_WORDS = ("college", "collage")  # as near as a typo

_REQUEST_VERBS = (
    r"(?:spawn|start|launch|create|make|add|get|have|use|using|ask|tell|let|need|want|like|send|put|run"
    r"|assign|dispatch|recruit|hire|grab|open|give|try|(?:spin|set|fire|start|bring|kick|call|pull"
    r"|loop) (?:up|in|off)|spawning|(?:delegate|hand|give|assign|pass|offload|leave|farm|kick)\b.{0,60} to"
    r"|(?:split|divide|share|spread)\b.{0,60} (?:between|among|across)|as|via|(?:should|must|to) be)"
)
_BY_WAY_OF = (
    r"^ ?(?:please )?(?:(?:get|have)\b.* by|(?:do|review|work|run|build|fix|tackle)\b.* with)"
    r"|\bteam (?:of|with)|\bget\b.* (?:opinion|review|help|look) from"
)
_FILLER = (
    r"(?: (?!to |for |from |of |about |that |if |what |how |why |my |his |her |their |our |with "
    r"|by )[\w-]+){0,4}"
)
_SOMEONE_REAL = (
    r"\b(?:my|our|his|her|their)(?: [\w-]+){0,2} $|\b(?:i|we) (?:have|had|asked|work\w* with)(?: \w+){0,2} $"
    r"|\b(?:i'll|i will|i (?:need|have|want) to) (?:ask|tell|send|give|let)\b|\bact as\b"
)
_DECLINED = (
    r"\b(?:no|not|don't|dont|never|without|instead of|rather than|stop|avoid)\b(?! (?:an? )?sub-?agent"
    r"| forget)|^ ?(?:what|why|how|when did|did|does|is|are)\b(?! about)"
)
_NOT_A_NEW_AGENT = (
    r" (?:\w+ed|wrote|said|says|told|sent|made|left|found|thinks|thought|gave|built|broke|has|had|was|were|is"
    r"|of (?:mine|ours)|at work|from|modes?|guard|hooks?|features?|messages?|field|column|table|list|page"
    r"|tests|endpoints?|api|routes?|invit\w+|button|picker|tab|dropdown|roles?|permissions?|about|see)\b"
)
_A_DESCRIPTION = r" (?:named|called|dedicated|focused)\b"
_ONLY_A_COUNT = r" ?(?:(?:an?|one|two|three|\d+|another|new|could|can) )*"
_GIVEN_A_TASK = r" (?:to|for|should|can|could|please|each|per)\b|[,:]|\W*$"


def _is_asked_for(before: str, after: str) -> bool:
    """Whether the noun between these two parts of its clause is someone to be brought in."""
    if re.search(f"{_SOMEONE_REAL}|{_DECLINED}", before):
        return False
    if re.match(_NOT_A_NEW_AGENT, after) and not re.match(_A_DESCRIPTION, after):
        return False
    if re.search(rf"(?:\b{_REQUEST_VERBS}|{_BY_WAY_OF}){_FILLER} $|\b(?:can|could) (?:a|another) $", before):
        return True
    return bool(re.fullmatch(_ONLY_A_COUNT, before) and re.match(_GIVEN_A_TASK, after))


def _has_similar_letters(word: str) -> bool:
    """A cheap test that every near miss passes."""
    return any(
        max(len(set(wanted) - set(word)), len(set(word) - set(wanted))) <= TEAMMATE_TYPO_DISTANCE
        for wanted in TEAMMATE_WORDS
    )


def requested_lookalikes(prompt: str) -> list[str]:
    """The words by which `prompt` asks for someone, and which may be "teammate" with a typo in it."""
    words = []
    unquoted = re.sub(r"""["“'](\w+)["”']""", r"\1", prompt)  # one word in quotes is stressed, not cited
    for line in prose_lines(unquoted, 400):
        text = re.sub(r"\bteam mate", "teammate", line.text)
        for found in re.finditer(r"(?<![\w/.-])[a-z][a-z-]{5,11}(?![\w'/-]|\.\w)", text):
            word = found[0].removesuffix("s")
            if word in _OTHER_REAL_WORDS or found[0] in words or not _has_similar_letters(word):
                continue
            lead_up = text[max(0, found.start() - 160) : found.start()]
            if _is_asked_for(re.split(r"[.,;:!?—]| but | and ", lead_up)[-1], text[found.end() :]):
                words.append(found[0])
    return words
