"""Files that are judged by the lines that a command would show, as a `.env` is.

Such a file travels through pipes as one stand-in for each line: a mark and a number. The lines themselves
stay in the context, so that no secret can reach a message or the log.
"""

from collections.abc import Callable

from utils.danger.context import GuardContext
from utils.danger.disk import DISK, native_path
from utils.danger.marks import SECRET, SECRET_PART, UNKNOWN, holds_secret

_JUDGED_BYTES_LIMIT = 2**18


class FileLine:
    def __init__(self, text: str, secrets: list[str]) -> None:
        self.text = text
        self.secrets = secrets

    def rewritten(self, text: str) -> "FileLine":
        """A secret is still shown while half of it is."""

        def shows(secret: str) -> bool:
            half = (len(secret) + 1) // 2
            return any(secret[start : start + half] in text for start in range(len(secret) - half + 1))

        return FileLine(text, [secret for secret in self.secrets if len(secret) > 2000 or shows(secret)])


# What a program makes of a file's lines, or None if that cannot be told.
LineFilter = Callable[[list[FileLine]], list[FileLine] | None]


def _secrets_in(text: str, is_env_file: bool) -> set[str]:
    from utils.redact import secret_spans
    from utils.secrets.env_files import env_entries, env_secrets
    from utils.secrets.private_keys import private_key_blocks
    from utils.secrets.shapes import shaped_secrets

    spans = [*shaped_secrets(text), *private_key_blocks(text)] if is_env_file else secret_spans(text)
    found = [text[start:end] for start, end in spans]
    if is_env_file:
        found += [secret for name, value in env_entries(text) for secret in env_secrets(name, value)]
    return {part for secret in found for part in map(str.strip, secret.split("\n")) if part}


def env_text_holds_secret(text: str) -> bool:
    return bool(_secrets_in(text, is_env_file=True))


def read_small_text(path: str) -> str | None:
    """None for what is not a small text file that can be read."""
    try:
        if not DISK.isfile(path) or DISK.getsize(path) > _JUDGED_BYTES_LIMIT:
            return None
        with open(native_path(path), encoding="utf-8-sig", errors="replace") as file:
            text = file.read()
    except OSError:
        return None
    return None if "\0" in text else text


def read_file_lines(path: str, is_env_file: bool) -> list[FileLine] | None:
    if (text := read_small_text(path)) is None:
        return None
    secrets = _secrets_in(text, is_env_file)
    lines = text.removesuffix("\n").split("\n")
    return [FileLine(line, [secret for secret in secrets if secret in line]) for line in lines]


def stand_ins_for(context: GuardContext, lines: list[FileLine], mark: str = SECRET) -> str:
    if not any(line.secrets for line in lines):
        return UNKNOWN + "\n"
    context.tally.spend(len(lines) // 10)
    start = len(context.file_lines)
    context.file_lines += lines
    return "".join(f"{mark if line.secrets else UNKNOWN}{n}\n" for n, line in enumerate(lines, start))


def filter_file_lines(context: GuardContext, text: str, line_filter: LineFilter) -> str | None:
    """What the filter leaves of `text`, if that is nothing but stand-ins and the filter can tell."""
    if not holds_secret(text):
        return None
    lines = []
    for stand_in in text.splitlines():
        mark, number = stand_in[:1], stand_in[1:]
        if mark not in (SECRET, SECRET_PART, UNKNOWN) or not number.isdecimal():
            return None
        if len(number) > 9 or int(number) >= len(context.file_lines):
            return None
        line = context.file_lines[int(number)]
        lines.append(line if mark != UNKNOWN else FileLine(line.text, []))
    left = line_filter(lines)
    return None if left is None else stand_ins_for(context, left, SECRET if SECRET in text else SECRET_PART)
