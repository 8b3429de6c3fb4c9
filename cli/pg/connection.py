"""Taking a libpq connection string apart, so that its password can stay off the command line."""

import re
from urllib.parse import unquote

from utils.errors import UserError

URL = re.compile(r"postgres(?:ql)?://(?:([^:@/]*)(?::([^@/]*))?@)?([^/?]*)(?:/([^?]*))?(?:\?(.*))?")
PAIR = re.compile(r"\s*(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^\s\\]|\\.)*))\s*")


def parse_connection(text: str) -> dict[str, str]:
    if url := URL.fullmatch(text):
        user, password, places, database, query = url.groups("")
        hosts = [re.split(r":(?=\d*$)", place) for place in places.split(",")]
        parts = {
            "user": user,
            "password": password,
            "host": ",".join(host[0].strip("[]") for host in hosts),
            "port": ",".join("".join(host[1:]) for host in hosts),
            "dbname": database,
            **{key: value for key, _, value in (pair.partition("=") for pair in query.split("&"))},
        }
        return {key: unquote(value) for key, value in parts.items() if value}
    if PAIR.sub("", text):
        raise UserError("hooks.memory.postgres must look like postgresql://user@host/database.")
    return {key: re.sub(r"\\(.)", r"\1", quoted or bare) for key, quoted, bare in PAIR.findall(text)}


def format_connection(parts: dict[str, str]) -> str:
    escaped = {key: value.replace("\\", "\\\\").replace("'", "\\'") for key, value in parts.items()}
    return " ".join(f"{key}='{value}'" for key, value in escaped.items())
