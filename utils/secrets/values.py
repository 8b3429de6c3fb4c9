"""Telling a secret from what else follows its name: a variable, a type, a placeholder or prose."""

import re

from utils.secrets.names import SECRET_NAME_WORDS, secret_name_kind

_NOT_A_VALUE = frozenset(
    "none null true false undefined string bytes bool boolean number text required optional value empty "
    "redacted hidden include omit same-origin write read inherit await bearer basic secretstr varchar "
    "todo unset missing lambda function self this buffer uint8array arraybuffer".split()
)
_PLACEHOLDER = (
    r"\[REDACTED|\{\w+[\[(]|\$[({]|\$[A-Z_][A-Z0-9_]*$|\$[a-z_]+$|\$env:|\{[\w.\[\]'\"()]*\}|\{\{|#\{"
    r"|<[\w |/-]+>|%\(|%s$|%\w+%$|(?i:your[-_ ]|[x*.•…_-]{3,}$)|\S{0,12}(?:\.\.\.|…|\*\*\*)$"
    r"|(?:~|\.\.?)/|/(?:[a-z._-]+/)+[\w.-]+$|https?://"
    # A package's version, as for "generate-password".
    r"|(?:[\^~]|[<>]=?)\d+\.\d+[\w.,<>= |^-]{0,30}$|\d{1,3}(?:\.\d{1,3}){2}(?:[.-][a-z]+\.?\d*)?$"
)
_PASSWORD_MESSAGE = r"(?=[A-Z][a-z]+ )(?i:(?=.*\bpasswords?\b).*\b(?:is|are|must|not|your|the|a)\b)"
_STOCK_PASSWORD = (
    r"(?i)(?:[\W_]*(?:my|your|the|some|a|not|real|super|top|very|new|old|wrong|test(?:ing)?|dev|development|local"
    r"|demo|fake|dummy|mock|example|sample|default|placeholder|change|replace|me|it|this|here|in|production|admin|root"
    r"|user|guest|app|db|api|auth|access|refresh|client|jwt|key|token|secret|pass(?:word|wd)?|postgres(?:ql)?|mysql"
    r"|mariadb|redis|mongo|minio|rabbitmq|elastic|docker|foo|bar|abc|xyz|x{3,}+|123(?:4(?:56?)?)?)){1,8}[\W_]*"
)


def is_placeholder(value: str) -> bool:
    return value.lower() in _NOT_A_VALUE or re.match(_PLACEHOLDER, value[:300]) is not None


def looks_random(value: str) -> bool:
    """Whether it is more than words joined into a name, such as `accessToken`, `self.key2` or `api-key`."""
    if len(value) < 8:
        return False
    words = re.findall(rf"{SECRET_NAME_WORDS}|\d+", value[:200])
    if len(value) >= 16 and (len(words) * 3 > len(value[:200]) or any(len(word) >= 16 for word in words)):
        return True
    numbers = [word for word in words if word.isdigit()]
    return len(numbers) > 1 or any(len(number) > 2 for number in numbers)


def is_quoted_secret(kind: str, value: str) -> bool:
    if len(value) < (4 if kind == "password" else 8) or is_placeholder(value):
        return False
    if re.match(r"[ ,)]|\\[nr]|\+\w+\+$", value):  # that quote closed a string: input("Password: ")
        return False
    if re.match(_PASSWORD_MESSAGE, value[:200]):
        return False
    first_word = re.split(r"[\s\\]", value, maxsplit=1)[0]
    if kind == "token" or (kind == "key" and " " in value):
        return looks_random(first_word)
    names_a_secret = re.fullmatch(r"[A-Z_]+|[a-z_]+|[Xx]-[A-Za-z-]+", value) and secret_name_kind(value)
    return not (names_a_secret and (kind == "key" or "_" in value))


def is_bare_secret(kind: str, name: str, joint: str, value: str, ends_line: bool) -> bool:
    """An unquoted value is a literal in an env file or YAML, and a variable or a call in source code."""
    if len(value) < (4 if kind == "password" else 8) or is_placeholder(value):
        return False
    is_literal = (joint == "=" and name.isupper()) or joint == ">" or name.startswith("--")
    if re.match(r"[!&*]*(?:[A-Za-z_][\w.:?!>-]*)?[(\[<{]", value):  # a call, an index or a generic
        is_code = re.search(r"[(\[<{]$|[)\]>}]!?(?:$|\??\.)", value) or not (
            ends_line and re.search(r"\d", value)
        )
        return is_literal and kind != "token" and not is_code
    if re.fullmatch(r"[$&*!]?[A-Za-z_]+\d{0,3}(?:(?:\??\.|->|::)[A-Za-z_]+\d{0,3})+!?", value):
        is_attribute = secret_name_kind(value) or value.islower() or "env" in value.lower()
        return is_literal and ends_line and kind == "password" and not is_attribute
    is_variable = re.fullmatch(r"[$&*!]?(?:[A-Za-z_]+\d?|[\w.]+PrivateKey)", value) and secret_name_kind(
        value
    )
    if kind == "token":
        return looks_random(value) and not is_variable and not (value.isdigit() and len(value) < 16)
    if is_literal and (ends_line or not is_variable):
        return not (name.startswith("--") and (value.isupper() or value.islower()) and value.isalpha())
    is_password = kind == "password" and "pass" in name.lower()
    if is_password and ends_line and joint.startswith(":") and name.isupper():  # a Compose file's variable
        return not (is_variable and value.isupper())
    if is_variable:
        return False
    if is_password and ends_line and (joint == "=" or (joint.strip() == ":" and value[-1].isalpha())):
        return True  # a properties file or YAML: code has blanks around its =, and a comma after its value
    if looks_random(value) or not re.fullmatch(r"[$&*!]?[A-Za-z_]+[.:]?", value):
        return True
    return ends_line and value.isalpha() and value.islower() and not name.startswith(".")


def is_stock_password(value: str) -> bool:
    """Whether it is a default such as `postgres` or `change-me`, which is an ordinary word elsewhere."""
    return len(value) < 64 and re.fullmatch(_STOCK_PASSWORD, value) is not None


def looks_generated(value: str) -> bool:
    """Whether it is a long run of letters and digits that no person chose."""
    if not re.fullmatch(r"[\w+/=-]{16,}", value, re.ASCII) or value.isdigit():
        return False
    words = re.findall(rf"{SECRET_NAME_WORDS}|\d+", value[:200])
    return len(words) * 4 > len(value[:200]) > 6 * len(re.findall("[_/-]", value[:200]))
