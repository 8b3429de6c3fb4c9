"""Secrets with no shape of their own, given away by what holds them: a name, a header, a flag, a URL.

The patterns allow for backslashes before quotes and line breaks, so they also read JSON held in a string.
"""

import re
from collections.abc import Iterator

from utils.secrets.names import (
    SECRET_NAME_TAILS,
    SECRET_NAME_TRAILERS,
    SPACED_KEY_QUALIFIERS,
    secret_name_kind,
)
from utils.secrets.values import is_bare_secret, is_placeholder, is_quoted_secret, looks_random

_BLANKS = r"(?:[ \t]|\\{1,8}t){0,40}"
_QUOTE_MARK = r"\\*+[\"'`]"
# Plain, escaped or between a list's strings; then a diff's sign or a line number (the sieve folds →).
_NEXT_LINE = (
    r"(?:\r?\n|(?:\\{1,8}r)?\\{1,8}n|(?:\\r)?\", ?\")"
    rf"(?: {{0,8}}\d{{1,7}}(?:[→:\t]|\\{{1,8}}t|\x7f{{3}})|[+-])?{_BLANKS}"
)
# From there to the value: = : := or =>, perhaps with a type; an XML tag's end; or Kubernetes' `value:`.
_AFTER_SECRET_NAME = (
    rf"(?:[_-]?(?:{'|'.join(SECRET_NAME_TRAILERS)}|\d{{1,4}})){{0,2}}"
    rf"(?P<joint>(?:{_QUOTE_MARK}\]?|\*\*)?"
    rf"(?:{_BLANKS}(?:: ?[\w&\[\]]{{1,20}}(?: \| \w{{1,20}})? = |:=|=>|=(?![=~])|:(?!:)(?:\*\*(?= ))?)"
    rf"|,?(?:\s|\\{{1,8}}[nr]){{0,40}}(?:{_QUOTE_MARK})?(?<!\w\w)value(?:{_QUOTE_MARK})?[:=]){_BLANKS}|>)"
)
SECRET_FLAG = (
    r"-(?<![^\s\"'n]-)(?:(?:u|-user)[ =]\\*+[\"']?[\w.@-]{1,64}:(?!\d+\s)(?P<login>[^\s\"'\\]{4,}+)"
    r"|p(?<= -p)\\*+[\"']?(?P<glued>[^\s\"'\\$;|&]{4,}+)"
    r"|(?P<name>-[a-z-]{0,30}(?:password|passwd|passphrase|secret|token|key))"
    r"(?: +|\n|\\n|\\*+[\"'], ?(?=\\*+[\"']))(?!\\*+[\"']?-))"
)
_BARE_VALUE = r"(?:[^\s\"'`\\]++|\\++(?=[^\snrt\"'`])|(?<=\w)'(?=\w)){1,200}"
_MOVED_VALUE = (
    rf"(?:[|>]-?{_NEXT_LINE}|\(?{_NEXT_LINE}[bfr]?{_QUOTE_MARK}(?=[\w+/]))"
    rf"(?P<secret>[^\s\"'`\\]++)(?!{_QUOTE_MARK}:|[ \t]+\w)"
)
_HEADER_VALUE = r"(?:[A-Za-z][\w-]{2,20} +)?(?P<secret>[\w+/.~:|%-]{6,}+(?:![\w.]++)?=*)"
_BEARER_TOKEN = r"Bearer +(?P<secret>(?=[\w+/.~-]{0,40}\d)[\w+/.~-]{20,}+=*)"
_URL_PASSWORD = r"://[^\s/:,\"'\\]{0,128}+:(?P<secret>(?:(?!://)[^\s\"\\]){1,256})(?<!/)@"
_URL_TOKEN = r"s://(?P<secret>(?=[\w-]{0,40}\d)[\w-]{32,256}+)@"  # given as the user
_NETRC_GAP = rf"(?>{_BLANKS}{_NEXT_LINE}|(?:[ \t]|\\{{1,8}}t){{1,40}})"
_NETRC_WORD = r"[^\s\"\\]{1,200}+"
# The host must look like one, or "machine learning login page password reset" would be an entry.
_NETRC_ENTRY = (
    rf"(?:machine{_NETRC_GAP}(?:localhost|[\w-]{{1,63}}+\.[\w.:-]{{1,200}}+)|default(?={_NETRC_GAP}login))"
    rf"(?:{_NETRC_GAP}(?:login|account|port){_NETRC_GAP}{_NETRC_WORD}){{0,3}}{_NETRC_GAP}password{_NETRC_GAP}"
    rf"(?:\\*+\"(?P<quoted>[^\"\n]{{0,200}}[^\"\n\\])\\*+\"|(?P<bare>{_BARE_VALUE})"
    rf"(?={_BLANKS}(?:[\r\n\"'`#>\\]|\Z|(?:login|account|port|protocol|machine)\b)))"
)
_MYSQL_COMMAND = r"mysql(?:dump|admin)? (?:[^|;&\n\\]* )?\Z"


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


def _value_span(text: str, start: int, kind: str, name: str, joint: str) -> tuple[int, int, bool]:
    """The value that starts here, and whether it is a secret."""
    if kind not in ("header", "cookie") and (moved := _moved_value_span(text, start)):
        return *moved, True
    quote = re.compile(rf"[bfr]?(?:({_QUOTE_MARK})\1(?=\1))?({_QUOTE_MARK})").match(text, start)
    start = quote.end() if quote else start
    if kind == "header":
        return _header_span(text, start)
    if kind == "cookie":
        found = re.compile(r"[\w.-]{1,64}=([^\r\n\"'\\]{16,}+)").match(text, start)
        is_secret = found and looks_random(found[1]) and not is_placeholder(found[1])
        return (*found.span(1), bool(is_secret)) if found else (start, start, False)
    if quote:
        end = _quoted_end(text, start, quote[2])
        return start, end, is_quoted_secret(kind, text[start:end])
    in_query = name.startswith(("?", "&"))
    pattern = r"[^\s<]{1,4096}+(?=</)" if joint == ">" else r"[^\s\"'`\\&]++" if in_query else _BARE_VALUE
    found = re.compile(pattern).match(text, start)
    if not found:
        return start, start, False
    value = found[0].rstrip(",;" if re.search(r"[({\[]", found[0]) else ",;:)}]")
    ends_line = value == found[0] and bool(re.compile(r'[\n\r\\<"]|\Z| +#').match(text, found.end()))
    is_secret = is_bare_secret(kind, name.lstrip("?&"), joint, value, ends_line or in_query)
    return start, start + len(value), is_secret


def _name_read_backwards(backwards: str, joint: str) -> str:
    found = re.match(r"(?:(?![nrt]\\)[\w-])*[.?&]?", backwards)
    name = found[0][::-1] if found else ""
    if name.lower() == "key":
        label = backwards[:10][::-1].lower()
        return next((f"{word} key" for word in SPACED_KEY_QUALIFIERS if label.endswith(f"{word} key")), name)
    is_test_result = name == "PASS" and joint.startswith(":")
    return "" if is_test_result or backwards.startswith("/etc/passwd"[::-1]) else name


def _assignments(text: str) -> Iterator[tuple[str, str, int]]:
    """Each name that may be a secret's, what joins it to its value, and where the value starts."""
    if not ("=" in text or ":" in text or "</" in text):
        return
    lowered = text.encode("ascii", "replace").lower().decode()  # every position stays as it is
    for tail in SECRET_NAME_TAILS:
        position = -1
        while (position := lowered.find(tail, position + 1)) >= 0:
            if found := re.compile(_AFTER_SECRET_NAME).match(lowered, position + len(tail)):
                backwards = text[max(0, position - 48) : found.start("joint")][::-1]
                if name := _name_read_backwards(backwards, found["joint"]):
                    yield name, found["joint"], found.end()


def _flags(text: str) -> Iterator[re.Match[str]]:
    if any(hint in text for hint in ("curl", "mysql", "-pass", "-secret", "-token", "-key")):
        yield from re.finditer(SECRET_FLAG, text)


def _placed_secrets(text: str) -> Iterator[tuple[int, int]]:
    if "@" in text and "://" in text:
        for found in re.finditer(_URL_PASSWORD, text):
            is_port = re.match(r"(?:\d+|\$?\{\w+\}|\$\w+)[/?#,]", found["secret"])
            if not is_port and not is_placeholder(found["secret"]):
                yield found.span("secret")
        yield from (found.span("secret") for found in re.finditer(_URL_TOKEN, text))
    if "password" in text and ("machine" in text or "login" in text):
        for found in re.finditer(_NETRC_ENTRY, text):
            part = "quoted" if found["quoted"] else "bare"
            if not is_placeholder(found[part]):
                yield found.span(part)
    if "Bearer " in text:
        yield from (found.span("secret") for found in re.finditer(_BEARER_TOKEN, text))


def named_secrets(text: str) -> Iterator[tuple[int, int]]:
    yield from _placed_secrets(text)
    sites = list(_assignments(text))
    for flag in _flags(text):
        if flag["name"]:
            sites.append(("-" + flag["name"], " ", flag.end()))
        elif flag["glued"]:
            before = text[max(0, flag.start() - 200) : flag.start()]
            if re.search(_MYSQL_COMMAND, before) and not is_placeholder(flag["glued"]):
                yield flag.span("glued")
        elif "curl" in text[max(0, flag.start() - 300) : flag.start()] and not is_placeholder(flag["login"]):
            yield flag.span("login")
    hidden_until = examined = 0
    for name, joint, position in sorted(sites, key=lambda site: site[2]):
        if position >= hidden_until and (kind := secret_name_kind(name)):
            start, end, is_secret = _value_span(text, position, kind, name, joint)
            examined += end - start
            # Values that overlap this much are not prose or code. Hiding them keeps the scan linear.
            if end > start and (is_secret or examined > 8 * len(text) + 4096):
                hidden_until = end
                yield start, end
