"""Secrets with no shape of their own, given away by what holds them: a name, a header, a URL."""

import re
from collections.abc import Iterator

# One of these is in every name that `secret_name_kind` accepts.
SECRET_NAME_HINTS = ("pass", "pwd", "secret", "token", "key", "auth", "credential", "cookie", "sig")
_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "secret")
_TOKEN_ENDINGS = ("token", "apikey", "secretkey", "accesskey", "privatekey", "credential", "credentials")
_KEY_QUALIFIERS = frozenset(
    "api access secret private account master signing encryption license licence subscription admin "
    "auth app client service role shared storage session webhook hmac jwt deploy".split()
)
_PLAIN_QUALIFIERS = frozenset(
    "page next continuation cancellation sync pad eos bos unk sep cls mask max first last is has no "
    "public publishable primary foreign cache sort partition idempotency gpg".split()
)
_NAME_TRAILERS = frozenset("base prod production dev staging test live old new value data b64 hex".split())
_NOT_A_VALUE = frozenset(
    "none null nil true false undefined yes no on off string str bytes int bool boolean number any text "
    "required optional value empty redacted hidden include omit same-origin write read inherit await "
    "bearer basic secretstr varchar todo unset set missing new".split()
)
_PLACEHOLDER = (
    r"\[REDACTED|\$[({]|\$[A-Z_][A-Z0-9_]*$|\$[a-z_]+$|\$env:|\{[{\w.\[\]'\"()]*\}|\{\{|#\{|<[\w -]+>|%[(s]|%\w+%$"
    r"|(?i:your[-_ ]|[x*.•…_-]+$)|\S{0,12}(?:\.\.\.|…|\*\*\*)$|(?:~|\.\.?)/|/(?:[a-z._-]+/)+[\w.-]+$|https?://"
)
_BLANK = r"(?:[ \t]|\\++t){0,40}+"
_QUOTE = r"\\*+[\"'`]"
# What stands between a name and its value: = : := => with an annotation, an XML tag's end, or a flag's space.
_AFTER_NAME = (
    rf"[\w-]{{0,24}}+(?P<joint>(?:{_QUOTE}\]?|\*\*)?{_BLANK}"
    rf"(?::[ ]?[\w&\[\]]{{1,20}} = |:=|=>|=(?![=~])|:(?!:)(?:\*\*(?= ))?){_BLANK}|>| (?!-))"
)
_BARE_VALUE = r"(?:[^\s\"'`\\]|\\++/)++"
_HEADER_VALUE = r"(?:[A-Za-z][\w-]{2,20} +)?(?P<secret>[\w+/.~:|%-]{6,}+=*)(?![(\[])"
_URL_PASSWORD = (
    r"://[^\s/:\"'\\]{0,128}+:(?P<secret>[^\s\"\\]{1,256}?)@(?=[\w.${}\[\]:,%-]*+(?![^\s/\"'\\?]{0,64}@))"
)
_PLACED_SECRETS = (
    ("earer ", r"earer +(?P<secret>(?=[\w+/.~-]{0,40}\d)[\w+/.~-]{20,}+=*)"),
    (" -u ", r" -u \\*[\"']?[\w.@-]{1,64}:(?![\d/]+\s)(?P<secret>[^\s\"'\\]{4,}+)(?<![\d)}]:)"),
    (" --user ", r" --user \\*[\"']?[\w.@-]{1,64}:(?![\d/]+\s)(?P<secret>[^\s\"'\\]{4,}+)"),
)


def secret_name_kind(name: str) -> str | None:
    """`password` if any word may be its value, `token` if its value is random, `header`, `cookie` or None."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    while len(words) > 1 and words[-1] in _NAME_TRAILERS:
        words.pop()
    before, last = ["", "", *words][-2:]
    if before in _PLAIN_QUALIFIERS:
        return None
    if last.endswith(_PASSWORD_ENDINGS) or (last in ("pass", "pwd") and before and name.isupper()):
        return "password"
    if last in ("authorization", "cookie"):
        return "header" if last == "authorization" else "cookie"
    if last == "key":
        return "token" if before in _KEY_QUALIFIERS or (before and name.isupper()) else None
    if last == "signature":
        return "token" if before in ("access", "amz", "goog") else None
    return "token" if last.endswith(_TOKEN_ENDINGS) or last in ("auth", "pass", "pwd", "sig") else None


def _is_placeholder(value: str) -> bool:
    return value.lower() in _NOT_A_VALUE or re.match(_PLACEHOLDER, value[:300]) is not None


def _looks_random(value: str) -> bool:
    """Whether it is more than words joined into a name, such as `accessToken`, `self.key2` or `api-key`."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", value[:200])
    digits = sum(map(str.isdigit, words))
    if len(value) >= 16 and (len(words) * 3 > len(value) or max(map(len, words), default=0) >= 16):
        return True
    return len(value) >= 8 and (digits > 1 or any(word.isdigit() and len(word) > 2 for word in words))


def is_secret_literal(kind: str, value: str) -> bool:
    """Whether a quoted value, under a name of this kind, is worth hiding."""
    if len(value) < 4 or _is_placeholder(value) or value[0] in " ,)":
        return False
    if kind == "password":
        return not (value.isupper() and "_" in value and secret_name_kind(value))
    return " " not in value and _looks_random(value)


def _is_bare_secret(kind: str, name: str, joint: str, value: str, ends_line: bool) -> bool:
    """An unquoted value is a literal in an env file or YAML, and a variable or a call in source code."""
    if len(value) < 4 or _is_placeholder(value) or value[0] in "([{<":
        return False
    in_env_file = joint == "=" and name.isupper()
    if re.match(r"[!&*]?[A-Za-z_][\w.:?!>-]*[(\[<]", value):
        return in_env_file and not re.search(r"[(\[<]$|[)\]>]", value) and kind == "password"
    if re.fullmatch(r"[&*!]?[A-Za-z_]+\d?(?:(?:\??\.|->|::)[A-Za-z_]+\d?)+!?", value):
        return len(value) > 24 and _looks_random(value)
    if kind != "password":
        return _looks_random(value) and not (value.isdigit() and len(value) < 16)
    if in_env_file or not re.fullmatch(r"[A-Za-z_-]+[.:]?", value) or _looks_random(value):
        return True
    is_variable = "_" in value or not value.islower() or secret_name_kind(value)
    return not is_variable and (name.startswith("--") or (ends_line and not name.startswith(".")))


def _quoted_end(text: str, start: int, quote: str) -> int:
    """Where a string closes. One that is cut off ends with its line."""
    escapes = len(quote) - 1
    for found in re.compile(rf"(?<!\\)(\\*+)(?:{quote[-1]}|\n|\Z)").finditer(text, start):
        if len(found[1]) <= escapes or not found[0].endswith(quote[-1]):
            return found.start()
    return len(text)


def _value_span(text: str, start: int, kind: str, name: str, joint: str) -> tuple[int, int, bool]:
    """The value that starts here, and whether it is a secret."""
    quote = re.compile(rf"[bfr]?({_QUOTE})").match(text, start)
    start = quote.end() if quote else start
    if kind == "header":
        found = re.compile(_HEADER_VALUE).match(text, start)
        if not found:
            return start, start, False
        has_scheme = found[0].lower().startswith(("basic ", "bearer ", "token "))
        is_word = found["secret"].rstrip(".").isalpha() and found["secret"][1:].islower()
        secret = _looks_random(found["secret"]) or (
            has_scheme and not is_word and not found["secret"].isupper()
        )
        return *found.span("secret"), secret and not _is_placeholder(found["secret"])
    if kind == "cookie":
        found = re.compile(r"[\w.-]{1,64}=([^\r\n\"'\\]{16,}+)").match(text, start)
        return (*found.span(1), _looks_random(found[1])) if found else (start, start, False)
    if quote:
        end = _quoted_end(text, start, quote[1])
        return start, end, is_secret_literal(kind, text[start:end])
    in_query = name.startswith(("?", "&"))
    pattern = r"[^\s<]++(?=</)" if joint == ">" else r"[^\s\"'`\\&]++" if in_query else _BARE_VALUE
    found = re.compile(pattern).match(text, start, start + 4096 if joint == ">" else len(text))
    if not found:
        return start, start, False
    value = found[0].rstrip(",;)}") if not re.search(r"[({]", found[0]) else found[0].rstrip(",;")
    ends_line = value == found[0] and text[found.end() : found.end() + 1] in ("", "\n", "\r", "\\", "<")
    secret = _is_bare_secret(kind, name.lstrip("?&"), joint, value, ends_line or in_query)
    return start, start + len(value), secret


def _assigned_secrets(text: str, lowered: str, hint: str) -> Iterator[tuple[int, int]]:
    hidden_until = examined = 0
    for found in re.finditer(f"{hint}(?={_AFTER_NAME})", lowered):
        joint, name_end = found["joint"], found.start("joint")
        if found.start() < hidden_until:
            continue
        before = text[max(0, found.start() - 48) : name_end]
        name = re.split(r"\\[nrt]|[^\w.?&-]|(?=[.?&])", before)[-1]
        if joint == " " and not name.startswith("--"):
            continue
        if kind := secret_name_kind(name):
            start, end, is_secret = _value_span(text, found.end("joint"), kind, name, joint)
            examined += end - start
            # Values that overlap this much are not prose or code. Hiding them keeps the scan linear.
            if end > start and (is_secret or examined > 8 * len(text) + 4096):
                hidden_until = end
                yield start, end


def _url_passwords(text: str) -> Iterator[tuple[int, int]]:
    for found in re.finditer(_URL_PASSWORD, text):
        is_port = re.match(r"(?:\d+|\$?\{\w+\}|\$\w+)[/?#,]", found["secret"])
        if not is_port and not _is_placeholder(found["secret"]):
            yield found.span("secret")


def named_secrets(text: str) -> Iterator[tuple[int, int]]:
    if "://" in text and "@" in text:
        yield from _url_passwords(text)
    for hint, pattern in _PLACED_SECRETS:
        if hint in text:
            yield from (
                f.span("secret") for f in re.finditer(pattern, text) if not _is_placeholder(f["secret"])
            )
    if "=" in text or ":" in text or "--" in text or "</" in text:
        lowered = text.replace("İ", "I").lower()  # the one letter that is longer in lower case
        for hint in SECRET_NAME_HINTS:
            if hint in lowered:
                yield from _assigned_secrets(text, lowered, hint)
