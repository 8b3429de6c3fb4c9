"""PEM private keys, however they are wrapped: numbered, quoted, escaped, or cut off at either end."""

import re
from collections.abc import Iterator

_KEY_PIECE = (
    r"(?P<begin>(?:-{4,5} ?)?BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{0,5})"
    r"|(?P<end>(?:-{4,5} ?)?END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{0,5})"
    r"|(?P<other>-----BEGIN )"
    r"|(?<![A-Za-z0-9+/\\])(?:\\++[nrt])?(?P<row>(?:[A-Za-z0-9+/]|\\++/){32,}+=*)"
    r"|\\[nrt](?P<escaped_row>(?:[A-Za-z0-9+/]|\\++/){32,}+=*)"
)
# The most that stands between two rows: a line number, a file name from grep, or encryption headers.
_KEY_ROW_GAP = 240
_KEY_BREAK = r"(?:\s|\\++[nrt])"
# The short row that ends a key with no END line, and the one that starts a key with no BEGIN line.
_KEY_LAST_ROW = (
    rf"{_KEY_BREAK}{{1,40}}+(?:\d+(?:[→:|-]|{_KEY_BREAK}) *)?[>#-]? ?[A-Za-z0-9+/]++=*+(?! [A-Za-z]|[\w:])"
)
_KEY_FIRST_ROW = (
    rf"(?<![A-Za-z0-9+/\\])[A-Za-z0-9+/]++{_KEY_BREAK}{{1,40}}+(?:\d+(?:[→:|-]|{_KEY_BREAK}) *)?\Z"
)


def _cut_off_key(text: str, start: int, end: int, has_rows: bool) -> Iterator[tuple[int, int]]:
    last = re.compile(_KEY_LAST_ROW).match(text, end)
    if has_rows or (last and len(last[0].split()[-1]) >= 8):
        yield start, last.end() if last else end


def private_key_blocks(text: str) -> Iterator[tuple[int, int]]:
    """Chains of base64 rows that follow a BEGIN line or lead to an END line."""
    if "PRIVATE KEY" not in text:
        return
    start = end = -_KEY_ROW_GAP - 1
    begun = has_rows = False
    for piece in re.finditer(_KEY_PIECE, text):
        kind = piece.lastgroup or ""
        is_row = kind.endswith("row")
        if is_row and (piece[kind].islower() or piece[kind].isdigit()):  # a commit hash or a path
            continue
        if kind in ("begin", "other") or piece.start() - end > _KEY_ROW_GAP:
            if begun:
                yield from _cut_off_key(text, start, end, has_rows)
            begun, has_rows = kind == "begin", False
        if not has_rows and (kind == "begin" or not begun):
            start = piece.start(kind)
        if kind == "end":
            if has_rows and not begun:
                first = re.compile(_KEY_FIRST_ROW).search(text, max(0, start - 80), start)
                yield first.start() if first else start, piece.end()
            elif has_rows:
                yield start, piece.end()
            elif begun:
                yield from _cut_off_key(text, start, end, has_rows)
            begun = False
        has_rows, end = is_row, piece.end()
    if begun:
        yield from _cut_off_key(text, start, end, has_rows)
