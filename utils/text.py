"""Making other people's text safe and short enough to show."""

_VISIBLE_CONTROLS = {
    code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"
}


def printable(text: str) -> str:
    """Spell out control characters and lone surrogates, so that a terminal shows them and obeys none."""
    text = text.replace("\r\n", "\n").translate(_VISIBLE_CONTROLS)
    return text.encode(errors="backslashreplace").decode()


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text.split(maxsplit=limit)[:limit])
    return line if len(line) <= limit else line[: limit - 1] + "…"
