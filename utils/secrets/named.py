"""Secrets with no shape of their own, given away by a name: assigned to it, after its flag, or near it.

The patterns allow for backslashes before quotes and line breaks, so they also read JSON held in a string.
"""

import re
from collections.abc import Iterator

from utils.secrets.names import secret_names
from utils.secrets.nearby import generated_values_near, plain_text, values_near_name
from utils.secrets.placed import placed_secrets
from utils.secrets.tables import column_secrets, kubernetes_secrets
from utils.secrets.values import (
    is_bare_secret,
    is_likely_secret,
    is_noise,
    is_placeholder,
    is_quoted_secret,
    looks_generated,
    looks_random,
)

_BLANKS = r"(?:[ \t]|\\{1,8}t){0,40}"
_QUOTE_MARK = r"\\*+[\"'`]"
# Plain, escaped or between a list's strings; then a diff's sign or a line number (the prefilter folds →).
_NEXT_LINE = (
    r"(?:\r?\n|(?:\\{1,8}r)?\\{1,8}n|(?:\\r)?\", ?\")"
    rf"(?: {{0,8}}\d{{1,7}}(?:[→:\t]|\\{{1,8}}t|\x7f{{3}})|[+-])?{_BLANKS}"
)
# From a name to its value: = : := ?= or =>, perhaps with a type; an XML tag's end; or Kubernetes' `value:`.
_JOINT = (
    rf"(?:{_QUOTE_MARK}\]?|\](?= =>)|\*\*)?"
    rf"(?:{_BLANKS}(?:: ?[\w&\[\]]{{1,20}}(?: \| \w{{1,20}})? = |[:?]=|=>|=(?![=~])|:(?!:)(?:\*\*(?= ))?)"
    rf"|,?(?:\s|\\{{1,8}}[nr]){{0,40}}(?:{_QUOTE_MARK})?(?<!\w\w)[Vv]alue(?:{_QUOTE_MARK})?[:=]){_BLANKS}|>"
)
_FLAG_JOINT = r"(?: +|\n|\\n|\\*+[\"'], ?(?=\\*+[\"']))(?!\\*+[\"']?-)"
# As in an env file, where a password of several words needs no quotes.
_WORDS_TO_LINE_END = r"[a-z\d]+(?: [a-z\d]+){3,23}(?=[\r\n\"]|\\[rn]|\Z)"
_BARE_VALUE = r"(?:[^\s\"'`\\]++|\\++(?=[^\snrt\"'`])|(?<=\w)'(?=\w)){1,200}"
# A password that was not encoded may hold an & of its own, so only the next parameter ends it.
_QUERY_VALUE = r"(?:[^\s\"'`\\&]++|&(?!(?:amp;)?[a-z][\w.%\[\]-]{0,40}=|[a-z_]*+(?![^\s\"'`\\&])))++"
_MOVED_VALUE = (
    rf"(?:[|>]-?{_NEXT_LINE}|\(?{_NEXT_LINE}[bfr]?{_QUOTE_MARK}(?=[\w+/]))"
    rf"(?P<secret>[^\s\"'`\\]++)(?!{_QUOTE_MARK}:|[ \t]+\w)"
)
_HEADER_VALUE = r"(?:[A-Za-z][\w-]{2,20} +)?(?P<secret>[\w+/.~:|%-]{6,}+(?:![\w.]++)?=*)"


def _quoted_end(text: str, start: int, quote: str) -> int:
    """Where a string closes. One that is cut off ends with its line."""
    escapes = len(quote) - 1
    for found in re.compile(rf"(?<!\\)(\\*+)(?:{quote[-1]}|\n|\Z)").finditer(text, start):
        surplus = len(found[1]) - escapes
        if surplus <= 0 or surplus % (2 * escapes + 2) == 0 or not found[0].endswith(quote[-1]):
            return found.start() + max(surplus, 0)
    return len(text)


def _header_span(text: str, start: int) -> tuple[int, int, bool]:
    found = re.compile(_HEADER_VALUE).match(text, start)
    if not found:
        return start, start, False
    value = found["secret"]
    is_word = re.fullmatch(r"[A-Z]?[a-z_-]{1,15}\.?|[A-Z_]+", value)
    has_scheme = found[0].lower().startswith(("basic ", "bearer ", "token "))
    is_secret = not is_word and (has_scheme or looks_random(value)) and not is_placeholder(value)
    return *found.span("secret"), is_secret and not text.startswith(("(", "["), found.end())


def _moved_value_span(text: str, start: int) -> tuple[int, int] | None:
    """A formatter moves a long string to the next line, and so does YAML's | or >."""
    found = re.compile(_MOVED_VALUE).match(text, start)
    is_secret = found and looks_random(found["secret"]) and not is_placeholder(found["secret"])
    return found.span("secret") if found and is_secret else None


def _cookie_span(text: str, start: int) -> tuple[int, int, bool]:
    found = re.compile(r"[\w.-]{1,64}=([^\r\n\"'\\]{16,}+)").match(text, start)
    if not found:
        return start, start, False
    return *found.span(1), looks_random(found[1]) and not is_placeholder(found[1])


def _bare_span(text: str, start: int, kind: str, name: str, joint: str) -> tuple[int, int, bool]:
    is_env_password = (kind == "password" or "SEED" in name) and joint == "=" and name.isupper()
    if is_env_password and (words := re.compile(_WORDS_TO_LINE_END).match(text, start)):
        lengths = set(map(len, words[0].split()))
        if len(lengths) == 1 or words[0].count(" ") >= 11:  # groups of one length, or a seed phrase
            return start, words.end(), True
    in_query = name.startswith(("?", "&"))
    pattern = r"\S{1,400}?(?=</)" if joint == ">" else _QUERY_VALUE if in_query else _BARE_VALUE
    found = re.compile(pattern).match(text, start)
    if not found:
        return start, start, False
    at_line_end = bool(re.compile(r'[\n\r\\<"]|\Z| +#').match(text, found.end()))
    is_whole = at_line_end and is_noise(found[0]) and not found[0].rstrip(",;:)}]").isalnum()
    value = found[0].rstrip(",;" if is_whole or re.search(r"[({\[]", found[0]) else ",;:)}]")
    ends_line = (value == found[0] and at_line_end) or in_query
    if kind == "hint":
        return start, start + len(value), _is_hinted_secret(name, value)
    return start, start + len(value), is_bare_secret(kind, name, joint, value, ends_line)


def _is_hinted_secret(name: str, value: str) -> bool:
    """A map's bare `key` is often a hash, and a row's key a UUID. `key1` and `routing_key` are issued."""
    is_issued = name.lower().lstrip(".") not in ("key", "keys") and "-" not in value and len(value) != 40
    return looks_generated(value) and is_likely_secret("token" if is_issued else "hint", value)


def _assigned_span(text: str, start: int, kind: str, name: str, joint: str) -> tuple[int, int, bool]:
    """The value that starts here, and whether it is a secret."""
    if kind not in ("header", "cookie", "hint") and (moved := _moved_value_span(text, start)):
        return *moved, True
    quote = re.compile(rf"[bfrN]?(?:({_QUOTE_MARK})\1(?=\1))?({_QUOTE_MARK})").match(text, start)
    start = quote.end() if quote else start
    if kind == "header":
        return _header_span(text, start)
    if kind == "cookie":
        return _cookie_span(text, start)
    if not quote or kind == "hint":
        return _bare_span(text, start, kind, name, joint)
    end = _quoted_end(text, start, quote[2])
    return start, end, is_quoted_secret(kind, text[start:end])


def _joint_after(text: str, end: int, name: str, kind: str) -> re.Match[str] | None:
    joint = re.compile(_JOINT).match(text, end)
    if joint and name == "PASS" and joint[0].startswith(":"):  # a test's result
        return None
    is_flag = name.startswith("--") and kind in ("password", "key", "token")
    return joint or (re.compile(_FLAG_JOINT).match(text, end) if is_flag else None)


def assigned_secrets(text: str, names: list[tuple[int, str, str]]) -> Iterator[tuple[int, int]]:
    hidden_until = examined = 0
    for name_end, name, kind in names:
        joint = _joint_after(text, name_end, name, kind)
        # In ${NAME:-value} the colon brings a default, which is read with the values near a name.
        if joint and joint.end() >= hidden_until and not text.endswith("${" + name, 0, name_end):
            start, end, is_secret = _assigned_span(text, joint.end(), kind, name, joint[0])
            examined += end - start
            # Values that overlap this much are not prose or code. Hiding them keeps the scan linear.
            if end > start and (is_secret or examined > 8 * len(text) + 4096):
                hidden_until = end
                yield start, end


def _unassigned_secrets(plain: str, names: list[tuple[int, str, str]]) -> Iterator[tuple[int, int]]:
    cells = 0
    for end, _, kind in names:
        yield from values_near_name(plain, end, kind)
        if cells < len(plain):  # no real table has more, and the limit keeps the scan linear
            column = list(column_secrets(plain, end, kind))
            cells += 8 * len(column)
            yield from column
    yield from generated_values_near(plain, [(end, kind) for end, _, kind in names])


def named_secrets(text: str) -> Iterator[tuple[int, int]]:
    plain = plain_text(text)
    yield from placed_secrets(plain)
    yield from kubernetes_secrets(plain)
    names: list[tuple[int, str, str]] = sorted(set(secret_names(text)))
    yield from assigned_secrets(text, names)
    yield from _unassigned_secrets(plain, [site for site in names if site[2] not in ("header", "cookie")])
