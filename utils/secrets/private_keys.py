"""PEM private keys, however they are wrapped: numbered, quoted, escaped, or cut off at either end."""

import re
from collections.abc import Iterator

PRIVATE_KEY_HINT = "PRIVATE KEY"
_KEY_LABEL = r"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?(?: ?-{1,5})?"
_KEY_PIECE = (
    rf"(?P<begin>(?:-{{4,5}} ?)?BEGIN {_KEY_LABEL})"
    rf"|(?P<end>(?:-{{4,5}} ?)?END {_KEY_LABEL})"
    r"|(?P<other>-----BEGIN )"
    r"|(?:\\[nrt]|(?<![A-Za-z0-9+/\\]))(?P<row>[A-Za-z0-9+/]{32,}+=*)"
)
# The most that stands between two rows: a line number, a file name from grep, or encryption headers.
_KEY_ROW_GAP = 240
# A line break, perhaps escaped or between string literals, then a line number, a diff's sign or a comment's.
_KEY_BREAK = (
    r"(?:\s|\\{1,8}[nrt]|\\{0,7}[\"'],?(?=[\s\\])){1,40}"
    r"(?:(?:[\w./-]{1,120}[:-])?\d{1,7}(?:[→:|-]|\t|\\{1,8}t) *)?(?:[>#-] ?|\\{0,7}[\"'])?"
)
# The short row that ends a key with no END line, and the one that starts a key with no BEGIN line.
_KEY_LAST_ROW = rf"{_KEY_BREAK}(?P<row>[A-Za-z0-9+/]++=*+)(?! [A-Za-z]|[\w:→\t])"
_KEY_FIRST_ROW = rf"(?<![A-Za-z0-9+/\\])[A-Za-z0-9+/]++{_KEY_BREAK}\Z"


def _cut_off_key(text: str, start: int, end: int, has_rows: bool) -> Iterator[tuple[int, int]]:
    while last := re.compile(_KEY_LAST_ROW).match(text, end):
        if not has_rows and len(last["row"]) < 8:
            break
        end, has_rows = last.end(), True
        if len(last["row"]) < 16:
            break
    if has_rows:
        yield start, end


def _is_hash_or_path(row: str) -> bool:
    return row.islower() and (len(row) == 40 or row.count("/") > 2)


def private_key_blocks(text: str) -> Iterator[tuple[int, int]]:
    """Chains of base64 rows that follow a BEGIN line or lead to an END line."""
    if PRIVATE_KEY_HINT not in text:
        return
    start = end = -_KEY_ROW_GAP - 1
    begun = has_rows = False
    # An escaped slash becomes two plain ones, which keeps both the row and every position.
    text = text.replace("\\/", "//")
    for piece in re.finditer(_KEY_PIECE, text):
        kind = piece.lastgroup or ""
        if kind == "row" and _is_hash_or_path(piece[kind]):
            continue
        if kind in ("begin", "other") or piece.start() - end > _KEY_ROW_GAP:
            if begun:
                yield from _cut_off_key(text, start, end, has_rows)
            begun, has_rows = kind == "begin", False
        if kind == "begin" or not (begun or has_rows):
            start = piece.start(kind)
        if kind == "end":
            if has_rows and not begun:
                first = re.compile(_KEY_FIRST_ROW).search(text, max(0, start - 200), start)
                yield first.start() if first else start, piece.end()
            elif has_rows or (begun and any(_cut_off_key(text, start, end, has_rows))):
                yield start, piece.end()
            begun = False
        has_rows, end = kind == "row", piece.end()
    if begun:
        yield from _cut_off_key(text, start, end, has_rows)
