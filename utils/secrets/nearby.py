"""A secret that is near its name without being assigned to it: a default, a later field, a table's cell.

These read text whose escapes `plain_text` has undone, so a quote may come doubled.
"""

import re
from collections.abc import Iterator

from utils.secrets.values import (
    is_hex_or_uuid,
    is_likely_secret,
    is_noise,
    is_placeholder,
    is_quoted_secret,
    is_stock_password,
    looks_generated,
)

_QUOTED_VALUE = r"[Nbr]?(?P<quote>[\"'`])(?P=quote)*+(?P<quoted>(?:(?!(?P=quote))[^\n]){1,400}+)(?P=quote)"
CELL_BORDER = r"(?:[|│┃║]|\x7f{3})"  # the prefilter folds each byte of a box's lines
QUOTED_OR_BARE = rf"(?:{_QUOTED_VALUE}|(?P<bare>(?!--[a-z])[^\s\"'`]{{1,400}}+))"
# What may stand between a name and a literal that is surely its value.
_SURE_GAPS = (
    r"[\"'\])]*+ *(?:\|\||\?\?|\?:|or|\{|\.orElse\(|\.unwrap_or\() *",  # a default after a look-up
    r"(?:[\"']*+,|[^\n()=]{0,30}= ?[\w.]+\()[^\n()]{0,80}?default(?:Value|_value)? ?[=:] ?",
    r" *[=:] *[\"']++[^\"'\n]{0,200}[\"']++ [-=]> ",  # a plan's old and new value
)
_SURE_VALUE = rf"(?:{'|'.join(_SURE_GAPS)}){_QUOTED_VALUE}"
_NEXT_ARGUMENT = rf"[\"']++,\s*{_QUOTED_VALUE}"
_TAKES_NAME_AND_VALUE = r"(?i)(?:env\w*|get\w*|fetch|define|set\w*|put|config|string)\(\s*[\"']+[\w.:-]+\Z"
_TEMPLATE_DEFAULT = r":[-=]?(?P<bare>[^\s\"']{1,200}?)\}(?![^\s\"'/@:,;)])"
_LIKELY_VALUES = (
    rf"\((?:[\"']++[^\"'\n]{{0,80}}[\"']++, ?)?{_QUOTED_VALUE}",  # setPassword("..."), login("me", "...")
    rf" ?[=:] ?[(\[][\"']++[^\"'\n]{{0,80}}[\"']++, ?{_QUOTED_VALUE}",  # auth=("me", "...")
    r"[\"']*+>(?P<bare>[^\s<]{1,400}+)</",
    rf"[\"'`*]*+[ \t]*+(?:{CELL_BORDER}|is |--?(?:body|value|b)[ =]|(?<=[ \t]))[ \t]*+{QUOTED_OR_BARE}",
    # What a command that ends in the name prints, or what a sentence about it announces.
    r"(?:[\"'}]*+ *\n| [^\n\"]{1,60}?:\s{1,12})(?P<bare>[^\s\"'`]{1,400}+)(?= *(?:[\n\"]|\Z))",
)
_LATER_FIELD = (
    r"(?:[^{}\[\]]|[{\[](?<=[:=\"] .)|(?<=[{\[])[}\]]){0,300}?(?<![\w.])(?:[A-Z][a-z]+)?"
    r"(?:(?i:value|default)[\"']*+ *[:=] *|(?:value|string)>(?=(?P<element>[^\s<]{1,400}+)</))"
    + QUOTED_OR_BARE
)
_ANOTHER_RECORD = r"(?i)(?<![\w.])(?:name|key|parameterkey)[\"']* *[:=>]|\n\s*\n"
_EARLIER_FIELD = (
    rf"(?i:value)[\"']*+ *[:=] *{QUOTED_OR_BARE}[^{{}}]{{0,80}}?(?i:name|key)[\"']*+ *[:=] *[\"']*+[\w./-]+\Z"
)
_PIPED_IN = rf"(?:echo|printf) (?:-n |[\"']*%s[\"']* )?{QUOTED_OR_BARE}[\"']* ?\|[^\n|;&]*\Z"
_FOLD_TO_WORDS = bytes(
    ord("x" if chr(code).isalnum() or chr(code) in "+/_-$" else " ") for code in range(256)
)
_WORD_WITH_SIGNS = r"(?<![^\s\"'`=])[^\s\"'`=:/.,]{12,64}+(?![^\s\"'`])"
_LONG_WORD = r"(?<![\w+/$-])[A-Za-z0-9+/][\w+/-]{11,600}+=*+"
# What the words just before a random value call it, when it is no secret.
_PUBLIC_LABEL = (
    r"(?:(?i:(?<![a-z])(?:(?<!secret )ids?|u[ul]id|rev|ref|etag|tag|h1|arn|kid|ssh-\w+|host|run|task|job"
    r"|session|checkpoint)"
    r"|sha-?\d*|md5|hash|digest|checksum|commit|integrity|version|fingerprint|pub(?:lic)?.?key|accessor"
    r"|request|signature|challenge|state|nonce|cert[\w-]*|base64,)|[a-z]I[Dd]s?)\W{0,24}\Z"
)
_REACH_BEFORE, _REACH_AFTER, _REACH_ON_A_LINE = 100, 240, 60


def plain_text(text: str) -> str:
    """JSON's escapes undone at one or two levels, with every position kept."""
    if "\\" in text:
        for escape, plain in (('\\\\\\"', '""""'), ('\\"', '""'), ("\\\\n", "  \n"), ("\\n", " \n")):
            text = text.replace(escape, plain)
        text = text.replace("\\\\t", "  \t").replace("\\t", " \t").replace("\\r", "  ")
    return text


def value_span(found: re.Match[str]) -> tuple[int, int]:
    """Where a match's value is, less the punctuation of the sentence or the list that a bare one is in."""
    groups = found.groupdict()
    part = next(part for part in ("element", "quoted", "bare") if groups.get(part))
    value = found[part].rstrip(",;.") if part == "bare" else found[part]
    return found.start(part), found.start(part) + len(value)


def _defaults(text: str, end: int, kind: str) -> Iterator[tuple[int, int]]:
    before = text[max(0, end - 100) : end]
    found = re.compile(_SURE_VALUE).match(text, end)
    if not found and "${" in before and re.search(r"\$\{[\w.-]+\Z", before):
        found = re.compile(_TEMPLATE_DEFAULT).match(text, end)
    if not found and (found := re.compile(_NEXT_ARGUMENT).match(text, end)):
        is_sure = re.search(_TAKES_NAME_AND_VALUE, before) or is_likely_secret(kind, found["quoted"])
        found = found if is_sure else None
    if found:
        start, stop = value_span(found)
        value = text[start:stop]
        if (
            is_quoted_secret(kind, value)
            and not is_stock_password(value)
            and not value.startswith(("?", "+"))
        ):
            yield start, stop


def _likely_matches(text: str, end: int) -> Iterator[re.Match[str] | None]:
    yield from (re.compile(pattern).match(text, end) for pattern in _LIKELY_VALUES)
    after, before = text[end : end + 340].lower(), text[max(0, end - 300) : end]
    if "value" in after or "default" in after or "<string>" in after:
        found = re.compile(_LATER_FIELD).match(text, end)
        if found and not re.compile(_ANOTHER_RECORD).search(text, end + 8, value_span(found)[0]):
            yield found
    if "alue" in before:
        yield re.compile(_EARLIER_FIELD).search(text, end - len(before), end)
    if "|" in before:
        yield re.compile(_PIPED_IN).search(text, end - len(before), end)


def values_near_name(text: str, end: int, kind: str) -> Iterator[tuple[int, int]]:
    """The values that the layout ties to the name which ends here."""
    if kind != "hint":
        yield from _defaults(text, end, kind)
    for found in filter(None, _likely_matches(text, end)):
        start, stop = value_span(found)
        if is_likely_secret(kind, text[start:stop]):
            yield start, stop


def _long_words(text: str) -> Iterator[re.Match[str]]:
    """Those that look generated. Folding finds the long words far sooner than a pattern does."""
    folded, end = text.encode("ascii", "replace").translate(_FOLD_TO_WORDS) + b" ", 0
    while (start := folded.find(b"x" * 12, end)) >= 0:
        end = folded.index(b" ", start)
        if (word := re.compile(_LONG_WORD).match(text, start)) and looks_generated(word[0]):
            yield word


def _is_loose_secret(text: str, word: re.Match[str], is_on_the_line: bool) -> bool:
    value = word[0]
    if is_placeholder(value):
        return False
    if value.islower() or value.isupper():  # hashes and ids look like these, and are everywhere
        if not is_on_the_line or len(value) < 20 or (is_hex_or_uuid(value) and len(value) == 40):
            return False
    elif re.match(
        r".*a-z|[a-z]+-[A-Z][a-z]{2}|[a-z]{2,8}_|[A-Z]{1,5}_|sha\d+-|[\w-]*/(?:[a-z_-]{3,}/)", value
    ):  # an API's id, a digest or a path
        return False
    is_in_a_name = re.match(r"\(|\.[a-z]{2}", text[word.end() : word.end() + 7])
    return not is_in_a_name and not re.search(_PUBLIC_LABEL, text[max(0, word.start() - 48) : word.start()])


def generated_values_near(text: str, names: list[tuple[int, str]]) -> Iterator[tuple[int, int]]:
    """Whatever the layout, a plainly generated value close to a secret's name is taken for that secret.

    `names` has each one's end and kind, in order.
    """
    words = list(_long_words(text)) if names else []
    for end in (end for end, kind in names if kind == "password"):
        for word in re.compile(_WORD_WITH_SIGNS).finditer(text, max(0, end - 60), end + 160):
            if is_noise(word[0]) and is_likely_secret("key", word[0]) and re.search(r"[!@#$%^&*]", word[0]):
                yield word.span()
    first = 0
    for end, kind in names:
        while first < len(words) and words[first].start() < end - _REACH_BEFORE:
            first += 1
        for word in words[first : first + 12]:
            distance = word.start() - end
            if distance > _REACH_AFTER or (kind == "hint" and not 0 <= distance <= _REACH_AFTER // 2):
                continue
            is_on_the_line = 0 < distance < _REACH_ON_A_LINE and "\n" not in text[end : word.start()]
            if _is_loose_secret(text, word, is_on_the_line and kind in ("password", "key")):
                yield word.span()
