"""Hiding only what is certainly secret: vendors' tokens, private keys and a project's own `.env` values.

Every line stays where it was, so line numbers hold.
"""

import json
import re
from collections.abc import Iterator

from utils.secrets.private_keys import private_key_blocks
from utils.secrets.project_env import EnvSecret
from utils.secrets.shapes import shaped_secrets

MASK_OPENING = "MASKED:"
_BASE64_ROW = r"(?<!\\)(?:[A-Za-z0-9+/]{16,}=*|[A-Za-z0-9+/]{2,}=+)"


def masks_in(text: str) -> set[str]:
    """The masks' labels. A shell command may escape their brackets."""
    return set(re.findall(rf"{MASK_OPENING}([\w.-]+)\\*\]", text)) if MASK_OPENING in text else set()


def _spellings_of(value: str) -> Iterator[str]:
    """As in the file, as a program has it, and as JSON shows it. A value of many lines, line by line."""
    unescaped = value.replace('\\"', '"').replace("\\$", "$").replace("\\\\", "\\")
    if "\n" not in value:
        yield from (value, unescaped, json.dumps(unescaped)[1:-1])
    if "%" in value:  # a password from a URL, as the program that connects has it
        yield re.sub(r"%([2-7][0-9A-Fa-f])", lambda code: chr(int(code[1], 16)), value)
    if len(lines := value.replace("\\n", "\n").split("\n")) > 1:
        yield from (line for line in map(str.strip, lines) if len(line) >= 8 and "-----" not in line)


def mask_env_values(text: str, secrets: list[EnvSecret]) -> str:
    for name, value, anywhere in sorted(secrets, key=lambda secret: -len(secret[1])):
        mask = f"[{MASK_OPENING}{name}]"
        for spelling in dict.fromkeys(_spellings_of(value)):
            if spelling not in text:
                continue
            if anywhere:
                text = text.replace(spelling, mask)
            else:  # it could be a word of the source too: only after its name, in a URL, or alone
                place = rf"({re.escape(name)}[\"']?[ \t]*[=:][ \t]*[\"']?|://[^\s/:]{{0,64}}:|\A)"
                text = re.sub(
                    rf"{place}{re.escape(spelling)}(?=[\"'@]|[ \t]*(?:[\r\n#]|\Z))", rf"\g<1>{mask}", text
                )
    return text


def _token_masks(text: str) -> Iterator[tuple[int, int, str]]:
    for start, end in shaped_secrets(text):
        # Twilio's AC... names an account, and AWS ends the keys in its manuals with EXAMPLE.
        if not (text.startswith("AC", start) or "EXAMPLE" in text[start:end]):
            from zlib import crc32

            yield start, end, f"token-{crc32(text[start:end].encode(errors='replace')) & 0xFFFF:04x}"
    for start, end in private_key_blocks(text):
        yield from (
            (*row.span(), "private-key") for row in re.compile(_BASE64_ROW).finditer(text, start, end)
        )


def mask_text(text: str, secrets: list[EnvSecret]) -> str:
    text = mask_env_values(text, secrets)
    pieces, position = [], 0
    for start, end, label in sorted(_token_masks(text)):
        if start >= position:
            pieces += [text[position:start], f"[{MASK_OPENING}{label}]"]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def mask_json(value: object, secrets: list[EnvSecret]) -> object:
    """The same shape, with its text masked. Images and documents are left as they are."""
    if isinstance(value, str):
        return mask_text(value, secrets) if len(value) >= 4 else value
    if isinstance(value, dict):
        is_media = value.get("type") in ("base64", "image", "audio")
        return {
            key: item if key == "base64" or (is_media and key == "data") else mask_json(item, secrets)
            for key, item in value.items()
        }
    if not isinstance(value, list):
        return value
    if value and all(isinstance(item, str) and "\n" not in item for item in value):  # the lines of an edit
        return mask_text("\n".join(value), secrets).split("\n")
    return [mask_json(item, secrets) for item in value]
