"""A message as its author's own sentences: code, quotations and markup are set aside."""

import re
from functools import cached_property
from itertools import pairwise

CODE_WORD = "_code_"  # stands for inline code or a quoted phrase
PROSE_LINE_LIMIT = 4000
_NARROWEST_WRAP = 50

_INLINE_MARKUP = (
    (r"``.{1,400}?``|`[^`]*`", CODE_WORD),
    (r"\[([^\[\]]*)\]\([^()]*\)", r"\1"),
    (r"https?://\S*[\w/]", CODE_WORD),
    (r"""(?:"[^"]*"|“[^“”]*”|(?<!\w)'(?:[^']|\b'\b){1,300}'(?!\w))""", CODE_WORD),
    (r"\*+|~~|(?<!\w)_+(?!code_)|(?<!_code)(?<!_)_+(?!\w)", ""),
    (r"[\u2600-\u27bf\u2b00-\u2bff\u23e9-\u23ff\ufe0f\u200d\U0001f000-\U0001faff]", " "),
    (r"[—–]|\s--?\s", " — "),
)


class ProseLine:
    """`kind` is "text", "item", "heading", "code" or "quote" (a table is one). The last two have no text."""

    def __init__(self, kind: str, written: str = "") -> None:
        self.kind = kind
        self._written = written

    @cached_property
    def text(self) -> str:
        """Worked out on demand, since most messages are settled by their last line."""
        return _without_markup(self._written)

    def sentences(self) -> list[str]:
        return re.split(r"(?:(?<=[.!?])|(?<=[.!?]\)))(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.) ", self.text)


def _without_markup(line: str) -> str:
    line = " ".join(line[-PROSE_LINE_LIMIT:].split()).lower()
    line = line.replace("’", "'").replace("‘", "'").replace("…", "...").replace("：", ":")
    for pattern, replacement in _INLINE_MARKUP:
        line = re.sub(pattern, replacement, line)
    return " ".join(line.split())


def _wraps_onto(above: str, line: str) -> bool:
    """Whether a sentence was broken only to fit a width."""
    is_open = len(above) >= _NARROWEST_WRAP and not above.rstrip().endswith((".", "!", "?", ":"))
    return is_open and bool(line) and not line[0].isupper()


def prose_lines(message: str, count: int) -> list[ProseLine]:
    """The last `count` lines that hold anything, in lower case. A code block is one line."""
    found: list[tuple[str, str]] = []
    fence = ""
    for above, raw in pairwise(["", *message.splitlines()]):
        line = raw.strip()
        if fence:
            fence = "" if line.startswith(fence) and not line.strip("`~") else fence
        elif opening := re.match(r"`{3,}(?!.*`)|~{3,}", line):
            fence = opening[0]
            found.append(("code", ""))
        elif line.startswith((">", "|")):
            found.append(("quote", ""))
        elif re.fullmatch(r"\*\*[^*]+\*\*", line):
            found.append(("heading", line))
        elif marker := re.match(r"(?:[-*+•]|\d{1,3}[.)]|(#{1,6}))\s+", line):
            found.append(("heading" if marker[1] else "item", line[marker.end() :]))
        elif raw.startswith(("  ", "\t")) and line and found and found[-1][0] == "item":
            found.append(("item", line))
        elif raw.startswith(("    ", "\t")) and line:
            found.append(("code", ""))
        elif found and found[-1][0] == "text" and _wraps_onto(above, line):
            found[-1] = ("text", f"{found[-1][1][-PROSE_LINE_LIMIT:]} {line}")
        elif any(map(str.isalnum, line)):
            found.append(("text", line))
    return [ProseLine(kind, text) for kind, text in found[-count:]]
