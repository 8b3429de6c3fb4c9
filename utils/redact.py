"""Removing secrets from text, in memory. Text with no secret in it comes back unchanged."""

from utils.secrets.named import named_secrets
from utils.secrets.private_keys import private_key_blocks
from utils.secrets.shapes import shaped_secrets

REDACTION_MARK = "[REDACTED]"


def secret_spans(text: str) -> list[tuple[int, int]]:
    """Where the secrets are, in order and with overlaps merged."""
    spans: list[tuple[int, int]] = []
    for start, end in sorted((*shaped_secrets(text), *named_secrets(text), *private_key_blocks(text))):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def redact(text: str) -> str:
    kept, position = [], 0
    for start, end in secret_spans(text):
        kept.append(text[position:start])
        position = end
    return REDACTION_MARK.join([*kept, text[position:]])


def contains_secret(text: str) -> bool:
    return redact(text) != text
