"""Finding where a secret may be in a gigabyte of raw text, for little more than the cost of parsing it.

`re` races to one literal byte ten times faster than it tries alternatives or a class. So the text is folded
until many clues share a byte, a few searches find those, and the real finders read only what is around them.
"""

import re
from collections.abc import Iterator
from functools import cache

from utils.secrets.named import SECRET_FLAG, named_secrets
from utils.secrets.names import (
    SECRET_NAME_TAILS,
    SECRET_NAME_TRAILERS,
    SPACED_KEY_QUALIFIERS,
)
from utils.secrets.private_keys import PRIVATE_KEY_HINT
from utils.secrets.shapes import TOKEN_LITERALS, TOKEN_SHAPES, shaped_secrets

_CAPITALS = bytes(range(ord("A"), ord("Z") + 1))
_FOLD_FOR_TOKENS = bytes.maketrans(b"-.JK", b"__AA")
_FOLD_FOR_NAMES = bytes.maketrans(_CAPITALS + b"=>'`]*\t\\", _CAPITALS.lower() + b'::""""" ')
_FOLD_TO_ASCII = bytes(min(code, 127) for code in range(256))
# Base64 is full of these pairs of letters, so the search looks at what follows them too.
_PREFIXES_OF_HEX = TOKEN_SHAPES["Twilio"][0].encode().translate(_FOLD_FOR_TOKENS).split()
# Exactly two backslashes are no escape: they are one backslash, in source code that the agent read.
_NEEDLESS_ESCAPE = rb"\\(?:/(?<![^\\]\\\\/)|u00[2-7](?<![^\\]\\\\u00.))"
_SIEVE_REACH = 400  # how far from its clue a finder looks
_SIEVE_TOKEN_RUN = rb"[\w.=-]*+"


def _literal_search(anchor: bytes, literals: list[bytes]) -> re.Pattern[bytes]:
    halves = [literal.rpartition(anchor)[::2] for literal in literals]
    choices = b"|".join(
        b"(?<=%s)%s" % (re.escape(left + anchor), re.escape(right))
        + (b"[0-9a-f]{8}" if left + anchor + right in _PREFIXES_OF_HEX else b"")
        for left, right in halves
    )
    # A cheap look at the neighbours turns most places away before any alternative is tried.
    looks = [rb"(?=[\w/+~]{16})"]
    if all(len(left) > 1 for left, _ in halves):
        classes = (re.escape(bytes({left[at] for left, _ in halves})) for at in (-2, -1))
        looks.insert(0, b"(?<=[%s][%s].)" % tuple(classes))
    elif len(anchor) == 1:
        befores = re.escape(bytes({left[-1] for left, _ in halves if left}))
        afters = re.escape(bytes({right[0] for left, right in halves if not left}))
        looks.insert(0, b"(?<![^%s].(?![%s]))" % (befores, afters))
    return re.compile(re.escape(anchor) + b"".join(looks) + b"(?=%s)" % choices)


@cache
def _token_searches() -> dict[bytes, re.Pattern[bytes]]:
    families: dict[bytes, list[bytes]] = {}
    for literal in TOKEN_LITERALS:
        folded = literal.encode().translate(_FOLD_FOR_TOKENS)
        anchor = next((anchor for anchor in (b"_", b"A") if anchor in folded), folded)
        families.setdefault(anchor, []).append(folded)
    return {anchor: _literal_search(anchor, literals) for anchor, literals in families.items()}


@cache
def _backward_name_search() -> re.Pattern[bytes]:
    """Read backwards, an assignment opens with its sign, and then comes the end of a name."""
    tails, trailers = ([word[::-1] for word in words] for words in (SECRET_NAME_TAILS, SECRET_NAME_TRAILERS))
    first, second, third = ("".join({word[at] for word in (*tails, *trailers)}) for at in range(3))
    tab = r't [ "]*+'  # as JSON escapes it
    opening = rf"(?=[{first}][{second}][{third}]|\d[\d_-]{{0,4}}+[{first}]|t )"
    trailer = rf"(?:{'|'.join(trailers)}|\d{{1,4}})[_-]?"
    labels = "|".join(word[::-1] for word in SPACED_KEY_QUALIFIERS)
    # A bare `key` or `sig` is no secret.
    tail = rf"(?:{'|'.join(tails)})(?<!yek(?![\w-]| (?:{labels})))(?<!gis(?![?&]))"
    name = rf'(?:eulav[\s",nr]{{1,90}})?(?:{trailer}){{0,2}}{tail}'
    return re.compile(rf':[ "]*+{opening}(?:{tab}){{0,40}}{name}'.encode())


def _token_clues(raw: bytes) -> Iterator[int]:
    folded = bytearray(raw).translate(_FOLD_FOR_TOKENS)  # faster than on bytes
    for anchor, search in _token_searches().items():
        if anchor[-1] in folded:
            yield from (found.start() for found in search.finditer(folded))


def _netrc_clues(raw: bytes) -> Iterator[int]:
    position = -1
    while (position := raw.find(b"password", position + 1)) >= 0:
        before = raw[max(0, position - _SIEVE_REACH) : position]
        if raw[position + 8 : position + 9] in b" \t\\" and (b"machine" in before or b"login" in before):
            yield position


def _name_clues(raw: bytes) -> Iterator[int]:
    yield from _netrc_clues(raw)
    backwards = bytearray(raw).translate(_FOLD_FOR_NAMES)
    backwards.reverse()  # far faster than a slice
    yield from (len(raw) - found.start() for found in _backward_name_search().finditer(backwards))
    for pattern in (SECRET_FLAG.encode(), rb"Bearer ", rb"/(?<=:/)/[^\s/:@\"]{0,128}+[:@]"):
        yield from (found.end() for found in re.finditer(pattern, raw))


def _windows(raw: bytes, clues: Iterator[int]) -> Iterator[tuple[int, str]]:
    """The text around each cluster of clues, a character for a byte, and where it starts."""
    windows: list[list[int]] = []
    for clue in sorted(clues):
        if not windows or clue - _SIEVE_REACH > windows[-1][1]:
            windows.append([max(0, clue - _SIEVE_REACH), 0])
        if clue + _SIEVE_REACH > windows[-1][1]:
            run = re.compile(_SIEVE_TOKEN_RUN).match(raw, clue + _SIEVE_REACH)
            windows[-1][1] = run.end() if run else len(raw)
    return ((start, raw[start:end].translate(_FOLD_TO_ASCII).decode()) for start, end in windows)


def suspect_spans(raw: bytes) -> list[tuple[int, int]]:
    """In order, a span in or at each secret of this text, or of the JSON strings in it."""
    spans = [
        (offset + start, offset + end)
        for clues, finder in ((_token_clues, shaped_secrets), (_name_clues, named_secrets))
        for offset, window in _windows(raw, clues(raw))
        for start, end in finder(window)
    ]
    # A key's rows, and text in which plain characters are escaped, can only be judged once decoded.
    for pattern in (PRIVATE_KEY_HINT.encode(), _NEEDLESS_ESCAPE):
        spans += (found.span() for found in re.finditer(pattern, raw))
    return sorted(spans)
