"""Reading `.env` files, and telling which of their values are secrets.

Reading compiles no pattern and judging imports late, since a hook does the first on every tool call.
"""

import os
from collections.abc import Iterator

ENV_FILE_BYTES_LIMIT = 2**20
# Bundlers put these into the page, so their values are public whatever follows.
_BROWSER_PREFIXES = ("NEXT_PUBLIC_", "VITE_", "REACT_APP_", "EXPO_PUBLIC_", "NUXT_PUBLIC_", "PUBLIC_")


def _closing_quote(text: str, quote: str) -> int:
    position = text.find(quote, 1)
    while position > 0 and quote == '"' and (position - len(text[:position].rstrip("\\"))) % 2:
        position = text.find(quote, position + 1)
    return position


def env_entries(text: str) -> Iterator[tuple[str, str]]:
    """Each name and its value as written, without quotes or a comment. A commented-out entry counts."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    number = 0
    while number < len(lines):
        line = lines[number].lstrip("\ufeff# \t").removeprefix("export ").removeprefix("export\t")
        number += 1
        name, sign, value = line.partition("=" if "=" in line.partition(": ")[0] else ": ")
        name, value = name.strip(), value.strip()
        if not (sign and name.replace(".", "_").replace("-", "_").isidentifier()):
            continue
        if value.startswith(('"', "'", "`")):
            if _closing_quote(value, value[0]) < 0:  # it may close on a later line
                longer = "\n".join([value, *lines[number : number + 200]])
                end = _closing_quote(longer, value[0])
                if end > 0 and longer[end + 1 :].partition("\n")[0].strip()[:1] in ("", "#"):
                    value = longer[: end + 1]
                    number += value.count("\n")
            end = _closing_quote(value, value[0])
            yield name, value[1:end] if end > 0 else value[1:]
        else:
            yield name, value.partition(" #")[0].partition("\t#")[0].rstrip()


def read_env_file(path: str) -> list[tuple[str, str]]:
    """The entries of a file. One that cannot be read has none, and a pipe is never opened."""
    try:
        if not os.path.isfile(path):
            return []
        with open(path, "rb") as file:
            data = file.read(ENV_FILE_BYTES_LIMIT)
    except OSError:
        return []
    is_utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))  # as Windows PowerShell writes
    return list(env_entries(data.decode("utf-16" if is_utf16 else "utf-8", "replace")))


def env_secrets(name: str, value: str) -> list[str]:
    """What is secret in one entry: all of its value, a part such as a URL's password, or nothing."""
    from utils.secrets.names import secret_name_kind
    from utils.secrets.spans import secret_spans
    from utils.secrets.values import is_placeholder, is_stock_password, looks_generated, looks_random

    if value.startswith("${") and value.endswith("}") and ":-" in value:  # a default, for an unset variable
        value = value[:-1].partition(":-")[2]
    is_address = value.startswith(("http://", "https://"))
    if len(value) < 4 or (is_placeholder(value) and not is_address) or is_stock_password(value):
        return []
    is_public = name.startswith(_BROWSER_PREFIXES) or "PUBLI" in name.upper()
    if is_public and "SECRET" not in name.upper():
        return []
    kind = None if is_address else secret_name_kind(name.upper())
    if kind == "password" or (kind == "key" and len(value) >= 8) or (kind and looks_random(value)):
        return [value]
    if parts := [value[start:end] for start, end in secret_spans(value)]:
        return [part for part in parts if not is_stock_password(part)]
    words = set(name.upper().split("_"))
    if words & {"ID", "SHA", "HASH", "COMMIT", "VERSION", "DIGEST", "CHECKSUM", "ARN", "BUCKET", "UUID"}:
        return []
    if words & {"KEY", "SECRET", "TOKEN", "PASSWORD", "SALT", "PEPPER"} and "://" not in value:
        return [value] if len(value) >= 12 and looks_random(value) else []
    if "://" in value:  # a webhook's or a DSN's address is itself the key
        is_key = words & {"WEBHOOK", "DSN", "HOOK"} and any(
            map(looks_generated, value.replace("@", "/").split("/"))
        )
        return [value] if is_key else []
    return [value] if looks_generated(value) and not value.islower() else []
