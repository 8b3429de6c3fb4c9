"""Telling a secret from what else follows its name: a variable, a type, a placeholder or prose."""

import re
from functools import lru_cache

from utils.secrets.names import SECRET_NAME_WORDS, secret_name_kind

_NOT_A_VALUE = frozenset(
    "none null true false undefined string bytes bool boolean number text required optional value empty "
    "redacted hidden include omit same-origin write read inherit await bearer basic secretstr varchar "
    "pass password todo unset missing lambda function self this buffer uint8array arraybuffer".split()
)
_PLACEHOLDER = (
    r"\{\w+[\[(]|\$[({]|\$[A-Z_][A-Z0-9_]*$|\$[a-z_]+$|\$env:|\{[\w.\[\]'\"()]*\}|\{\{|#\{"
    r"|<[\w |/-]+>|%\(|%s$|%\w+%$|(?i:your[-_ ]|[x*.•…_-]{3,}$)|\S{0,12}(?:\.\.\.|…|\*\*\*)$"
    r"|(?:~|\.\.?)/|/(?:[a-z._-]+/)+[\w.-]+$|https?://|urn:"
    # A package's version, as for "generate-password".
    r"|(?:[\^~]|[<>]=?)\d+\.\d+[\w.,<>= |^-]{0,30}$|\d{1,3}(?:\.\d{1,3}){2}(?:[.-][a-z]+\.?\d*)?$"
)
_PASSWORD_MESSAGE = r"(?=[A-Z][a-z]+ )(?i:(?=.*\bpasswords?\b).*\b(?:is|are|must|not|your|the|a)\b)"
_STOCK_PASSWORD = (
    r"(?i)(?:[\W_]*+(?:my|your|the|some|a|not|real|super|top|very|new|old|wrong|test(?:ing)?|dev|development"
    r"|local|demo|fake|dummy|mock|example|sample|default|placeholder|change|replace|me|it|this|here|in"
    r"|production|admin|root|user|guest|app|db|api|auth|access|refresh|client|jwt|key|tok(?:en)?|s[e3]cr[e3]t|bearer"
    r"|pass(?:word|wd)?|postgres(?:ql)?|mysql|mariadb|redis|mongo|minio|rabbitmq|elastic|docker|foo|bar|abc"
    r"|xyz|x{3,}+|123(?:4(?:56?)?)?)){1,8}[\W_]*"
)
_WORDS_ALONE = r"(?:[A-Z]?[a-z]{3,}+|[\W_\d]){1,100}+"
_SHORT_WORDS = r"(?:No|Is|To|By|Of|In|On|Or|As|At|If|Id|Op)(?![a-z])"
_UNPRONOUNCEABLE = (
    r"(?!http|html|sql)[^aeiouy]*$|.*(?:[^aeiouy]{5}|q[^ul]|[jvwxz][^aeiouycpstnrhl]|[^aeiouybdnrs][jxz])"
)
_HEX_OR_UUID = r"(?i)(?=.*\d)(?=.*[a-f])(?:[\da-f]{20,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})"
# A key is issued, not chosen, so one in plain words that calls itself a key belongs to a test.
_MADE_UP_KEY = (
    r"(?=.*(?:tok|key|bearer|refresh|secret|test|fake|dummy|example))[a-z]{1,12}(?:[_-][a-z]{1,12}){1,5}"
)
_NOISY_CODE = r"[a-z]{2}\(\)|://|\\|a-z|A-Z|0-9|^[\w./-]+\.[a-z]{1,4}\b|^\w+(?:\.[A-Za-z]+)+$|^[\w-]+=\w+$"
_SIGIL = r"[$&*!]?"
_CALL_OR_INDEX = r"[!&*]*(?:[A-Za-z_][\w.:?!>-]*)?[(\[<{]"
_ATTRIBUTE = rf"{_SIGIL}[A-Za-z_]+\d{{0,3}}(?:(?:\??\.|->|::)[A-Za-z_]+\d{{0,3}})+!?"
# A word, digits in brackets, and perhaps more: Summer(2024)!
_WORD_WITH_BRACKETS = r"[A-Za-z\d]+[(\[<{]\d{2,}[)\]>}][^.?]*"
# No call goes straight on after its bracket: Blue(sky)walker
_TEXT_AFTER_BRACKETS = r"(?!map\[|func\()[A-Za-z\d]+[(\[{][^()\[\]{}]*[)\]}][A-Za-z\d@#$]"


@lru_cache(4096)
def is_noise(value: str) -> bool:
    """Whether it is characters picked at random, in both cases. Code and prose are made mostly of words."""
    value = value[:200]
    if len(value) < 8 or " " in value or value.islower() or value.isupper() or not value.isascii():
        return False
    if len(value) >= 14 and re.fullmatch(_WORDS_ALONE, value):  # the usual case, for a fraction of the cost
        return False
    runs = re.findall(r"[A-Z]?[a-z]{3,}|[A-Z][a-z]{2}|[A-Z]{4,}(?![a-z])", value)
    in_words = sum(len(run) for run in runs if len(run) > 7 or not re.match(_UNPRONOUNCEABLE, run.lower()))
    in_words += len(re.findall(_SHORT_WORDS, value)) * 2 if in_words > 5 else 0
    letters = sum(map(str.isalpha, value))
    return letters >= 4 and in_words * 20 < 11 * (letters + min(letters // 4, sum(map(str.isdigit, value))))


def is_placeholder(value: str) -> bool:
    if (
        value.lower() in _NOT_A_VALUE
        or value.startswith(("[REDACTED", "[MASKED:"))
        or "xxxxxx" in value.lower()
    ):
        return True
    found = re.match(_PLACEHOLDER, value[:300])
    if not found or "/" in found[0] or value.endswith(("...", "…", "***")):
        return bool(found)
    return not is_noise(value)  # a generated password may happen to open like a template


def is_stock_password(value: str) -> bool:
    """Whether it is a default such as `postgres` or `change-me`, which is an ordinary word elsewhere."""
    return len(value) < 64 and re.fullmatch(_STOCK_PASSWORD, value) is not None


def looks_random(value: str) -> bool:
    """Whether it is more than words joined into a name, such as `accessToken`, `self.key2` or `api-key`."""
    if len(value) < 8:
        return False
    words = re.findall(rf"{SECRET_NAME_WORDS}|\d+", value[:200])
    if len(value) >= 16 and (len(words) * 3 > len(value[:200]) or any(len(word) >= 16 for word in words)):
        return True
    numbers = [word for word in words if word.isdigit()]
    if len(numbers) > 1 or any(len(number) > 2 for number in numbers):
        return True
    return len(value) >= 12 and is_noise(value)


def is_hex_or_uuid(value: str) -> bool:
    return re.fullmatch(_HEX_OR_UUID, value) is not None


@lru_cache(4096)
def looks_generated(value: str) -> bool:
    """Whether it is one long run of letters and digits that no person chose."""
    if not re.fullmatch(r"[\w+/=.~-]{12,}", value, re.ASCII) or value.count("_") * 8 > len(value):
        return False
    if value.islower() or value.isupper():
        return is_hex_or_uuid(value) or (value.isalnum() and len(re.findall(r"\d+", value[:200])) > 2)
    return is_noise(value)


def is_likely_secret(kind: str, value: str) -> bool:
    """For a value that is only near its name, where prose and code stand far more often than secrets."""
    if len(value) < 6 or is_placeholder(value):
        return False
    if looks_generated(value):
        return kind != "hint" or not (is_hex_or_uuid(value) or re.search(r"\.\w+[.-]|^/\w+/|^[A-Z]+_", value))
    if kind == "hint" or " " in value:
        return False
    if len(value) >= 10 and is_noise(value) and not re.search(_NOISY_CODE, value):
        return True
    # As a person makes one up: letters, and a digit that is no part of a version, a size or an algorithm.
    return kind == "password" and bool(
        re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z]{2})[A-Za-z][\w!@#$%^&*+?-]{6,}", value, re.ASCII)
        and not re.match(
            r"(?i)(?:base|sha-?|argon|pbkdf|aes-?|utf-?|oauth|u?int|bcrypt|[ehr]s|ed|v)\d", value
        )
        and not re.fullmatch(r"[a-z]+\d?(?:[_-][a-z\d]+){2,}|[A-Z\d]+_[A-Z\d_]+", value)
    )


def _could_be_secret(kind: str, value: str) -> bool:
    if kind != "password" and re.fullmatch(_MADE_UP_KEY, value):
        return False
    return len(value) >= (4 if kind == "password" else 8) and not is_placeholder(value)


def is_quoted_secret(kind: str, value: str) -> bool:
    if not _could_be_secret(kind, value):
        return False
    # In input("Password: "), that quote closed a string.
    if re.match(r"[ ,)]|\\[nr]|\+\w+(?:\+$|\))", value) and not (is_noise(value) and "\\" not in value):
        return False
    if re.match(_PASSWORD_MESSAGE, value[:200]):
        return False
    first_word = re.split(r"[\s\\]", value, maxsplit=1)[0]
    if kind == "token" or (kind == "key" and " " in value):
        return looks_random(first_word)
    names_a_secret = re.fullmatch(r"[A-Z_]+|[a-z_]+|[Xx]-[A-Za-z-]+", value) and _names_a_secret(value)
    return not (names_a_secret and (kind == "key" or "_" in value))


def _names_a_secret(value: str) -> bool:
    return secret_name_kind(value) not in (None, "hint")


def _is_variable(value: str) -> bool:
    return bool(
        re.fullmatch(rf"{_SIGIL}(?:[A-Za-z_]+\d?|[\w.]+PrivateKey)", value) and _names_a_secret(value)
    )


def _is_code_with_brackets(value: str, ends_line: bool) -> bool:
    if re.fullmatch(_WORD_WITH_BRACKETS, value):
        return False
    is_cut_or_closed = re.search(r"[(\[<{]$|[)\]>}]!?(?:$|\??\.)", value)
    return bool(is_cut_or_closed) or not (ends_line and re.search(r"\d", value))


def _is_secret_in_settings_or_code(kind: str, name: str, joint: str, value: str, ends_line: bool) -> bool:
    """For a joint that source code has too, so that a plain word may be a variable."""
    is_password_line = kind == "password" and "pass" in name.lower() and ends_line
    if is_password_line and joint.startswith(":") and name.isupper():  # a Compose file's variable
        return not (_is_variable(value) and value.isupper())
    if _is_variable(value):
        return False
    if is_password_line and (joint == "=" or (joint.strip() == ":" and value[-1].isalpha())):
        return True  # a properties file or YAML: code has blanks around its =, and a comma after its value
    if looks_random(value) or not re.fullmatch(rf"{_SIGIL}[A-Za-z_]+[.:]?", value):
        return True
    return ends_line and value.isalpha() and value.islower() and not name.startswith(".")


def is_bare_secret(kind: str, name: str, joint: str, value: str, ends_line: bool) -> bool:
    """An unquoted value is a literal in an env file or YAML, and a variable or a call in source code."""
    if not _could_be_secret(kind, value):
        return False
    if len(value) >= 10 and is_noise(value) and not re.search(r"[a-z]{2}\(\)|^[a-z]+\.[A-Za-z]+$", value):
        return True
    in_query, name = name.startswith(("?", "&")), name.lstrip("?&")
    is_literal = (joint == "=" and name.isupper()) or joint == ">" or name.startswith("--")
    if re.match(_CALL_OR_INDEX, value):
        if in_query:  # a URL holds no calls
            return value[0].isalnum() or looks_random(value)
        if kind != "token" and re.match(_TEXT_AFTER_BRACKETS, value):
            return True
        is_setting = is_literal or (ends_line and kind == "password" and joint.strip() in (joint, ":"))
        return is_setting and kind != "token" and not _is_code_with_brackets(value, ends_line)
    if re.fullmatch(_ATTRIBUTE, value):
        is_attribute = _names_a_secret(value) or value.islower() or "env" in value.lower()
        return is_literal and ends_line and kind == "password" and not is_attribute
    if kind == "token":
        return looks_random(value) and not _is_variable(value) and not (value.isdigit() and len(value) < 16)
    if is_literal and (ends_line or not _is_variable(value)):
        return not (name.startswith("--") and (value.isupper() or value.islower()) and value.isalpha())
    return _is_secret_in_settings_or_code(kind, name, joint, value, ends_line)


def is_distinctive(value: str) -> bool:
    """Whether a secret is so unlike ordinary text that it can be removed wherever it stands."""
    if not 6 <= len(value) <= 4096 or "\n" in value or is_placeholder(value) or is_stock_password(value):
        return False
    if looks_generated(value) or is_noise(value):
        return True
    if re.search(r"(?i)pass|secret|token|key|test|\(\)|^[\W\d]*$", value) and not re.search(
        r"\d\D|[!@#]", value
    ):
        return False
    if value.isalpha():
        return (
            len(value) >= 9 and value.islower() and not value.endswith(("ed", "ing", "ion", "s", "ly", "ble"))
        )
    return bool(re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#$%^&*]", value)) or len(value) >= 20
