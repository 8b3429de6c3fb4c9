"""Finding where a secret may be in a gigabyte of raw text, for little more than the cost of parsing it.

`re` races to one literal byte ten times faster than it tries alternatives or a class. So the text is folded
until many clues share a byte, a few searches find those, and the real finders read only what is around them.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache

from utils.secrets.named import assigned_secrets, named_secrets
from utils.secrets.names import SECRET_NAME_TRAILERS, name_ending, secret_name_kind
from utils.secrets.placed import PROGRAMS_WITH_PASSWORDS
from utils.secrets.private_keys import PRIVATE_KEY_HINT
from utils.secrets.shapes import TOKEN_LITERALS, TOKEN_SHAPES, shaped_secrets
from utils.secrets.values import looks_generated

_FOLD_FOR_TOKENS = bytes.maketrans(b"-.JK", b"__AA")
_FOLD_FOR_WORDS = bytes(range(256)).lower().translate(bytes.maketrans(b"bqw?&_", b"kkkkk-"))
_FOLD_TO_RUNS = bytes(ord("x" if bytes([code]).isalnum() else " ") for code in range(256))
_FOLD_TO_NAME = bytes.maketrans(b"\"'`/,[{=*\xe2", b"(" * 10)
_FOLD_TO_ASCII = bytes(min(code, 127) for code in range(256))
_TRAILERS = "|".join(SECRET_NAME_TRAILERS).encode().translate(_FOLD_FOR_WORDS)
_ENDS_A_NAME = rb"(?:s(?<!kens)|(?:-?(?:%s|\d{1,4})){0,2})(?![a-z\d])(?P<name>)" % _TRAILERS
# Searches of the folded text, in which b, q, w, ? and & read as k, and _ as -. Each opens with a literal, and
# looks back for the start of its word. A `name` or an `option` gets a closer look; any other match is a clue.
_WORD_SEARCHES = [
    search.replace(b"ENDS", _ENDS_A_NAME)
    for search in (
        rb"""k(?=[eisodylc=:"\\ ])(?:
            ey(?<=private\ key)
          | (?: ey(?: (?<=[a-z.k-]...) | (?=\d|.{0,40}?[a-z\d+/]{11}) )  # a bare key only before a long word
              | en(?<=token)(?!-(?!value|data)[a-z])
              | ie(?<=cookie)
              | ord(?<=passkord) | d(?<=[ps]kd)(?<!/passkd)              # password, pwd, passwd
              | sig | code(?==) | (?<=psk) | (?<=[dt]pk)                 # ?sig, ?code, psk, bindpw
            ) ENDS
          | earer\x20 | lplus | s/(?<=kekhooks/)                         # Bearer, sqlplus, webhooks/
          | y(?<=ied\ ky)\ (?:['"\\]|passk) | ith(?<=ied\ kith)\ \S+\ ky # IDENTIFIED BY, or WITH
        )""",
        rb"""pass(?:
            kd(?<=[ht]passkd)                                            # chpasswd, htpasswd
          | (?: (?<=[\w-]....)(?<!\\npass) | (?=phrase|\W{0,3}[:=]|\ \ ) ) (?:phrase)? ENDS
        )""",
        rb"auth(?![-/](?!data|string))(?:orization)? ENDS",
        rb"cre(?:t(?<=secret)|dential) ENDS",
        rb"mnemonic ENDS",
        rb"""-(?=[pskaum])(?:
            (?:pk|pat|psk|phrase|salt|seed|signature) ENDS
          | mask:: | securestring | user(?<=add-user) | user(?<=--user)[ =]
          | (?<=[ "']-)(?=[pkau][ ="'\\]|p(?<=\ -p))(?P<option>)
        )""",
        rb"432:(?<=:[56]432:)",  # a line of .pgpass
    )
]
_OPTION = rb"-(?:[pPawuUb][ =\"'\\]|p[^\s-]{4})"
_NAME_JOINT = rb"(?:\\t|[\\\"'`\]*\s]){0,40}+(?:[:=>?]|,?[\\\snr\"]{0,90}[Vv]alue)"
# What follows a name where it has a default, heads a column, or has its value after a blank.
_NAME_LAYOUT = (
    rb"[\\\"'`]++[,)\]\\ ]|\(\\*+[\"']"
    rb"|[`*]*+(?: *+[|\xe2]|  |\\[tnr]|[\t\r\n]|[,;]\w| (?:is |--?\w+ )?(?:[\\\"'`]|\S{0,20}\d))"
)
# A default, `kubectl create secret generic`, or a word that mixes letters, digits and perhaps signs.
_VALUE_SOON = rb"[ \"':(](?:default=|generic |(?=[^\s\"\\]*?[a-zA-Z]\d)[\w!@#$%^&*()\[\]{}<>]{10})"
# Base64 is full of these pairs of letters, so the search looks at what follows them too.
_PREFIXES_OF_HEX = TOKEN_SHAPES["Twilio"][0].encode().translate(_FOLD_FOR_TOKENS).split()
# Exactly two backslashes are no escape: they are one backslash, in source code that the agent read.
_NEEDLESS_ESCAPE = rb"\\(?:/(?<![^\\]\\\\/)|u00(?:[2-7](?<![^\\]\\\\u00.)|1b\[))"
_HEADS_A_BLOCK = (
    PRIVATE_KEY_HINT.encode(),
    b"kind: Secret",
    b'kind\\": \\"Secret',
    b'kind\\":\\"Secret',
    b'kind": "Secret',
    b'kind":"Secret',
)
_PLAIN_IDENTIFIER = rb"[a-z]*+(?:[A-Z][a-z]{3,}+)*+\d*"
_CLUE_REACH = 400  # how far from its clue a finder looks
_REST_OF_A_TOKEN = rb"[\w.=-]*+"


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
        looks.append(b"(?<=(?:%s).)" % b"|".join(sorted({re.escape(left[-2:]) for left, _ in halves})))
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


def _places_of(byte: bytes, raw: bytes) -> Iterator[int]:
    """`find` goes to a rare byte ten times faster again than `re` does."""
    position = -1
    while (position := raw.find(byte, position + 1)) >= 0:
        yield position


def _token_clues(raw: bytes) -> Iterator[int]:
    folded = bytearray(raw).translate(_FOLD_FOR_TOKENS)  # faster than on bytes
    for anchor, search in _token_searches().items():
        if anchor.endswith(b"~"):
            yield from (at for at in _places_of(b"~", raw) if search.match(folded, at + 1 - len(anchor)))
        else:
            yield from (found.start() for found in search.finditer(folded))


@lru_cache(4096)
def _is_generated(run: bytes) -> bool:
    return not re.fullmatch(_PLAIN_IDENTIFIER, run) and (not run.isalpha() or looks_generated(run.decode()))


def _holds_something_generated(piece: bytes, in_one_case_too: bool = True) -> bool:
    """Hashes and ids are in one case, and are everywhere."""
    runs, end = piece.translate(_FOLD_TO_RUNS) + b" ", 0
    while (start := runs.find(b"x" * 11, end)) >= 0:
        end = runs.index(b" ", start)
        run = piece[start:end]
        is_in_one_case = run.islower() or run.isupper() or run.isdigit()
        if (
            (in_one_case_too or not is_in_one_case)
            and piece[start - 6 : start] != b"toolu_"
            and _is_generated(run)
        ):
            return True
    return False


@lru_cache(4096)
def _kind_of_name(ending: bytes) -> str | None:
    return secret_name_kind(name_ending(ending.decode("latin-1")))


_takes_a_password = re.compile(PROGRAMS_WITH_PASSWORDS.encode()).search
_has_a_value_soon = re.compile(_VALUE_SOON).search
_is_joined, _is_laid_out = re.compile(_NAME_JOINT).match, re.compile(_NAME_LAYOUT).match


def _is_assigned(before: bytes, after: bytes) -> bool:
    text = (before + after).translate(_FOLD_TO_ASCII).decode()
    name = name_ending(text[: len(before)])
    return any(assigned_secrets(text, [(len(before), name, secret_name_kind(name) or "hint")]))


@lru_cache(4096)
def _name_may_have_a_value(before: bytes, after: bytes) -> bool:
    kind = _kind_of_name(before[-24:].translate(_FOLD_TO_NAME).rpartition(b"(")[2])
    if kind is None:
        return False
    after = after.partition(b'","t')[0]
    if kind == "hint":
        return _holds_something_generated(after[:140].partition(b'","')[0])
    if kind == "password" and before[-6:] not in (b"secret", b"Secret"):
        return True
    if _is_joined(after) and _is_assigned(before[-48:], after[:200]):
        return True
    if _is_laid_out(after) and (kind != "token" or _holds_something_generated(after)):
        return True
    if _has_a_value_soon(after, 0, 80) or (kind != "token" and _holds_something_generated(after[:100])):
        return True
    before = before.rpartition(b'":"')[2]
    return b"echo " in before or b"printf " in before or _holds_something_generated(before + after, False)


def _option_may_have_a_password(raw: bytes, start: int) -> bool:
    if not re.compile(_OPTION).match(raw, start):
        return False
    command = raw[max(0, start - 300) : start]
    return _holds_something_generated(raw[start : start + 40]) or bool(_takes_a_password(command))


def _name_clues(raw: bytes) -> Iterator[int]:
    folded = bytearray(raw).translate(_FOLD_FOR_WORDS)
    for search in _WORD_SEARCHES:
        for found in re.finditer(search, folded, re.VERBOSE):
            if found.lastgroup == "name":
                end = found.end()
                is_clue = _name_may_have_a_value(raw[max(0, end - 120) : end], raw[end : end + 280])
            else:
                is_clue = not found.lastgroup or _option_may_have_a_password(raw, found.start())
            if is_clue:
                yield found.end()
    for position in _places_of(b"@", raw):
        if b":" in raw[max(0, position - _CLUE_REACH) : position].rpartition(b" ")[2].rpartition(b'"')[2]:
            yield position


def _windows(raw: bytes, clues: Iterable[int]) -> Iterator[tuple[int, str]]:
    """The text around each cluster of clues, a character for a byte, and where it starts."""
    windows: list[list[int]] = []
    for clue in sorted(clues):
        if not windows or clue - _CLUE_REACH > windows[-1][1]:
            windows.append([max(0, clue - _CLUE_REACH), 0])
        if clue + _CLUE_REACH > windows[-1][1]:
            run = re.compile(_REST_OF_A_TOKEN).match(raw, clue + _CLUE_REACH)
            windows[-1][1] = run.end() if run else len(raw)
    return ((start, raw[start:end].translate(_FOLD_TO_ASCII).decode()) for start, end in windows)


@lru_cache(2048)
def _found_in(finder: Callable[[str], Iterable[tuple[int, int]]], window: str) -> list[tuple[int, int]]:
    """Claude Code stores most output twice, and an agent reads the same file many times."""
    return list(finder(window))


def suspect_spans(raw: bytes) -> list[tuple[int, int]]:
    """In order, a span in or at each secret of this text, or of the JSON strings in it."""
    name_clues = list(_name_clues(raw))
    spans = [
        (offset + start, offset + end)
        for clues, finder in ((_token_clues(raw), shaped_secrets), (name_clues, named_secrets))
        for offset, window in _windows(raw, clues)
        for start, end in _found_in(finder, window)
    ]
    # A block's rows, and text with colours or needless escapes, can only be judged once decoded.
    spans += (found.span() for found in re.finditer(_NEEDLESS_ESCAPE, raw))
    spans += ((end - 3, end) for end in name_clues if raw.endswith(_HEADS_A_BLOCK, 0, end))
    spans += ((start, start + 1) for start in _places_of(b"\x1b", raw))
    return sorted(spans)
