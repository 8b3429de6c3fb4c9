"""Finding where a secret may be in a gigabyte of raw text, for little more than the cost of parsing it.

`re` races to one literal byte ten times faster than it tries alternatives or a class. So the text is folded
until many clues share a byte, a few searches find those, and the real finders read only what is around them.
"""

import re
from collections.abc import Iterator
from functools import cache

from utils.secrets.named import SECRET_FLAG, SECRET_NAME_TAILS, SECRET_NAME_TRAILERS, named_secrets
from utils.secrets.private_keys import PRIVATE_KEY_HINT
from utils.secrets.shapes import TOKEN_LITERALS, shaped_secrets

_CAPITALS = bytes(range(ord("A"), ord("Z") + 1))
_FOLD_FOR_TOKENS = bytes.maketrans(b"-.BJK~", b"__AAAA")
_FOLD_FOR_NAMES = bytes.maketrans(_CAPITALS + b"=>'`]*\t\\", _CAPITALS.lower() + b'::""""" ')
_FOLD_TO_ASCII = bytes(min(code, 127) for code in range(256))
_SIEVE_REACH = 400  # how far from its clue a finder looks
_SIEVE_TOKEN_RUN = rb"[\w.=-]*+"


def _literal_search(anchor: bytes, literals: list[bytes]) -> re.Pattern[bytes]:
    halves = [literal.rpartition(anchor)[::2] for literal in literals]
    choices = b"|".join(
        # Base64 is full of every pair of letters, and the prefixes that short are followed by hex.
        b"(?<=%s)%s" % (re.escape(left + anchor), re.escape(right))
        + (b"[0-9a-f]{8}" if len(left + anchor + right) == 2 else b"")
        for left, right in halves
    )
    # A cheap look at the neighbours turns most places away before any alternative is tried.
    if all(len(left) > 1 for left, _ in halves):
        neighbours = b"(?<=[%s][%s].)" % tuple(
            re.escape(bytes({h[0][at] for h in halves})) for at in (-2, -1)
        )
    else:
        neighbours = b""
    return re.compile(re.escape(anchor) + neighbours + rb"(?=[\w/+]{16})(?=%s)" % choices)


@cache
def _token_searches() -> list[re.Pattern[bytes]]:
    families: dict[bytes, list[bytes]] = {}
    for literal in TOKEN_LITERALS:
        folded = literal.encode().translate(_FOLD_FOR_TOKENS)
        anchor = next((anchor for anchor in (b"_", b"A") if anchor in folded), folded)
        families.setdefault(anchor, []).append(folded)
    return [_literal_search(anchor, literals) for anchor, literals in families.items()]


@cache
def _backward_name_search() -> re.Pattern[bytes]:
    """Read backwards, an assignment opens with its sign, and then comes the end of a name."""
    tails, trailers = ([word[::-1] for word in words] for words in (SECRET_NAME_TAILS, SECRET_NAME_TRAILERS))
    first, second = ("".join({word[at] for word in (*tails, *trailers)}) for at in (0, 1))
    trailer = rf"(?:{'|'.join(trailers)}|\d{{1,4}})[_-]?"
    tail = rf"(?:{'|'.join(tails)})(?<!yek(?![\w-]))(?<!gis(?![?&]))"  # a bare `key` or `sig` is no secret
    name = rf"(?:eulav[\s\",nr]{{1,90}})?(?:{trailer}){{0,2}}{tail}"
    # A tab that JSON has escaped reads `t ` here.
    return re.compile(rf':[ "]*+(?:t [ "]*+){{0,40}}(?=[{first}\d][{second}\w-]){name}'.encode())


def _token_clues(raw: bytes) -> Iterator[int]:
    folded = raw.translate(_FOLD_FOR_TOKENS)
    for search in _token_searches():
        yield from (found.start() for found in search.finditer(folded))


def _name_clues(raw: bytes) -> Iterator[int]:
    backwards = raw.translate(_FOLD_FOR_NAMES)[::-1]
    yield from (len(raw) - found.start() for found in _backward_name_search().finditer(backwards))
    for pattern in (SECRET_FLAG.encode(), rb"Bearer ", rb"/(?<=:/)/[^\s/:\"]{0,128}+:"):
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
    for pattern in (PRIVATE_KEY_HINT.encode(), rb"\\(?:/|u00[2-7])"):
        spans += (found.span() for found in re.finditer(pattern, raw))
    return sorted(spans)
