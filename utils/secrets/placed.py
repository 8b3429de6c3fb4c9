"""Secrets that no name gives away, only their place: in a URL, a program's arguments, SQL or a login file.

These read text whose escapes `plain_text` has undone.
"""

import re
from collections.abc import Iterator

from utils.secrets.nearby import QUOTED_OR_BARE, value_span
from utils.secrets.values import is_likely_secret, is_placeholder

_WORD = r"[^\s|;&]{1,200}+ +"
_OPTIONS = r"(?:-[\w-]{1,20} +){0,4}"
# (text that must be there, a pattern that ends in the secret)
_PLACES = (
    ("dentified ", rf"(?i)identified (?:with \w+ )?by (?:password )?(?=[\"']){QUOTED_OR_BARE}"),
    ("DENTIFIED ", rf"IDENTIFIED (?:WITH \w+ )?BY (?:PASSWORD )?(?!PASSWORD|RANDOM){QUOTED_OR_BARE}"),
    (
        "PASSWORD ",
        rf"(?:WITH|ENCRYPTED|LOGIN|(?:USER|ROLE) \S{{1,64}}) PASSWORD (?:= N?)?(?='){QUOTED_OR_BARE}",
    ),
    ("password '", rf"(?:with|encrypted|login|(?:user|role) \S{{1,64}}) password (?='){QUOTED_OR_BARE}"),
    ("requirepass", rf"requirepass(?:\"+ ?\n2\))? +{QUOTED_OR_BARE}(?= *(?:[\n\"']|--|\Z))"),
    ("432:", r"(?<![^\s\"→\x7f])[\w.*-]{1,200}:[56]432:[\w*-]{1,64}:[\w*.@-]{1,64}:(?P<bare>[^\s\"]{4,200})"),
    ("@tcp(", r"\w:(?P<bare>[^\s\"'`:]{4,200})@tcp\("),
    ("sqlplus", rf"sqlplus +{_OPTIONS}[\"']*\w{{1,64}}/(?P<bare>[^\s\"'@]{{4,200}})"),
    ("secret generic", rf"--from-literal[ =][\"']*[\w.-]{{1,64}}={QUOTED_OR_BARE}"),
    ("add-mask::", r"::add-mask::(?P<bare>[^\s\"']{4,400})"),
    (" pass:", r"-pass\w* +pass:(?P<bare>[^\s\"']{4,200})"),
    ("chpasswd", r"\w:(?P<bare>[^\s\"']{4,200})[\"']* *\| *(?:sudo )?chpasswd"),
    (
        "htpasswd",
        rf"htpasswd +(?=(?:-\w+ +){{0,3}}-\w*b){_OPTIONS}(?:{_WORD}){{1,2}}(?=[^|>&]){QUOTED_OR_BARE}",
    ),
    ("rabbitmqctl", rf"rabbitmqctl +(?:add_user|change_password) +{_WORD}{QUOTED_OR_BARE}"),
    ("AsPlainText", rf"ConvertTo-SecureString +(?:-\w+ +){{0,3}}(?=[\"']){QUOTED_OR_BARE}"),
    ("stats auth", r"stats auth +[\w-]{1,64}:(?P<bare>[^\s\"]{4,200})"),
    ("/api/webhooks/", r"/api/webhooks/\d{10,}/(?P<bare>[\w-]{30,})"),
    ("Bearer ", r"Bearer +(?P<bare>(?=[\w+/.~-]{0,40}\d)[\w+/.~-]{20,}+=*)"),
    ("@", r"s://(?P<bare>(?=[\w-]{0,40}\d)[\w-]{32,256}+)@"),  # a token given as the user
)
# Each short option that takes a password, and the programs in which it does.
_PASSWORD_OPTIONS = {
    "-p": r"sshpass|mongo\w*|(?:docker|podman|az|helm registry|oc|cf|skopeo) login|cypher-shell|cqlsh|7z",
    "-P": r"sqlcmd|bcp|ipmitool|mosquitto_\w+|(?:un)?zip",
    "-a": r"(?:redis|valkey)-(?:cli|benchmark)",
    "-w": r"ldap\w+|security add-\w+-password",
    "-u": r"curl",
    "--user": r"curl",
    "-U": r"smbclient|rpcclient",
    "-b": r"curl",
    "--cookie": r"curl",
}
_SHORT_OPTION = r"-(?<=[ \"']-)(?:[pPawuUb](?: |=|[\"']+, ?)|-user[ =]|-cookie |p(?=[^\s-]{4}))"
# Where these options have a user's or a cookie's name first.
_BEFORE_THE_SECRET = {"-u": ":", "--user": ":", "-U": "%", "-b": "=", "--cookie": "="}
_MYSQL = r"mysql\w*|mariadb[\w-]*"  # whose password is joined to the option
PROGRAMS_WITH_PASSWORDS = "|".join({_MYSQL, "htpasswd", *_PASSWORD_OPTIONS.values()})
_URL_PASSWORD = r"://[^\s/:,\"'\\]{0,128}+:(?P<secret>(?:(?!://)[^\s\"\\]){1,256})(?<!/)@"
# Then perhaps a diff's sign or a line number (the prefilter folds →).
_NETRC_GAP = r"(?>[ \t\r]*(?:\n|\", ?\")(?: {0,8}\d{1,7}(?:[→:\t]| \t|\x7f{3})|[+-])?[ \t]*|[ \t]{1,40})"
# The host must look like one, or "machine learning login page password reset" would be an entry.
_NETRC_ENTRY = (
    rf"(?:machine{_NETRC_GAP}(?:localhost|[\w-]{{1,63}}+\.[\w.:-]{{1,200}}+)|default(?={_NETRC_GAP}login))"
    rf"(?:{_NETRC_GAP}(?:login|account|port){_NETRC_GAP}[^\s\"\\]{{1,200}}+){{0,3}}{_NETRC_GAP}password"
    rf"{_NETRC_GAP}{QUOTED_OR_BARE}(?=[ \t]*(?:[\r\n\"'`#>\\]|\Z|(?:login|account|port|protocol|machine)\b))"
)


def _option_secret(text: str, option: re.Match[str]) -> tuple[int, int] | None:
    found = re.compile(QUOTED_OR_BARE).match(text, option.end())
    if not found or found[0].startswith(("-", "|", "&&", ">")):
        return None
    start, end = value_span(found)
    name = option[0].rstrip(" =,\"'")
    command = re.split(r" \| |&&|; |(?<![\\ ]) ?\n", text[max(0, option.start() - 300) : option.start()])[-1]
    programs = _MYSQL if option[0] == "-p" else _PASSWORD_OPTIONS[name]
    is_known = re.search(rf"(?<![\w-])(?:{programs})[ \"']", command) and not re.search(r"\bssh ", command)
    if name in _BEFORE_THE_SECRET:
        _, joint, value = text[start:end].partition(_BEFORE_THE_SECRET[name])
        is_known = is_known and bool(joint) and not value.isdigit() and (joint != "=" or len(value) >= 16)
        start = end - len(value)
    elif option[0] == "-p":
        is_known = is_known and not text[start:end].startswith(("ort", "assword"))
    if is_known:
        return (start, end) if end - start >= 4 and not is_placeholder(text[start:end]) else None
    # In any other program, only a value that can be nothing else.
    value = text[start:end]
    is_secret = (
        option[0] != "-p" and "/" not in value and "." not in value and is_likely_secret("hint", value)
    )
    return (start, end) if is_secret else None


def placed_secrets(text: str) -> Iterator[tuple[int, int]]:
    patterns = [pattern for hint, pattern in _PLACES if hint in text]
    if "password" in text and ("machine" in text or "login" in text):
        patterns.append(_NETRC_ENTRY)
    for pattern in patterns:
        for start, end in map(value_span, re.finditer(pattern, text)):
            if not is_placeholder(text[start:end]):
                yield start, end
    if "@" in text and "://" in text:
        for found in re.finditer(_URL_PASSWORD, text):
            is_port = re.match(r"(?:\d+|\$?\{\w+\}|\$\w+)[/?#,]", found["secret"])
            if not is_port and not is_placeholder(found["secret"]):
                yield found.span("secret")
    if "-" in text and any(option in text for option in _PASSWORD_OPTIONS):
        options = re.finditer(_SHORT_OPTION, text)
        yield from filter(None, (_option_secret(text, option) for option in options))
