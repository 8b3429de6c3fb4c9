"""Secrets that a person says in a sentence, as in "the staging password is ...", which code never does."""

import re

from utils.redact import REDACTION_MARK, redact

_SPOKEN_PASSWORDS = ("password", "passphrase", "passcode", "passwd")
_SPOKEN_KEYS = ("token", "secret", "key")
_SPOKEN_SECRET = (
    rf"(?i)\b(?P<name>{'|'.join(_SPOKEN_PASSWORDS + _SPOKEN_KEYS)})"
    r"(?: (?:for|of|on)(?: \S{1,40}){1,3}?(?= is |: ))?(?: is| was| to|'s)?(?: now| just| still)?:? "
    r"(?=(?P<quote>[\"'`]?)(?P<value>[^\s\"'`]{3,200}[^\s\"'`.,;:)?]))"
)
# A variable, a path, a file, a length or an algorithm says where a secret is or what it is like.
_ABOUT_A_SECRET = (
    r"[$~./<{\[]|\w+://|[A-Z][A-Z0-9]*_[A-Z0-9_]+$|[\w/-]+\.[a-z]{2,4}$|\d+\+?-[a-z]+$"
    r"|(?i:base\d\d|sha-?\d|argon2|pbkdf2|aes-?\d|utf-?\d|oauth|1password|[ehr]s\d{3}|ed25519)"
)


def _is_spoken_secret(found: re.Match[str]) -> bool:
    value = found["value"]
    if re.match(_ABOUT_A_SECRET, value):
        return False
    if found["name"].lower() in _SPOKEN_KEYS:  # most keys are not secret ones, so it must look random
        return len(value) >= 12 and len(re.findall(r"\d+", value)) > 2
    is_stated = bool(found["quote"]) and found[0].endswith(" is ")
    return is_stated or (len(value) >= 6 and bool(re.search(r"[\d!@#$%^&*]", value)))


def redact_typed(text: str) -> str:
    """`redact`, for what a person typed."""
    text = redact(text)
    lowered = text.lower()
    if not any(name in lowered for name in _SPOKEN_PASSWORDS + _SPOKEN_KEYS):
        return text
    pieces, position = [], 0
    for found in filter(_is_spoken_secret, re.finditer(_SPOKEN_SECRET, text)):
        pieces += [text[position : found.start("value")], REDACTION_MARK]
        position = found.end("value")
    return "".join(pieces) + text[position:]
