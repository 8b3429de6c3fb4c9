"""Removing secrets from text, in memory. Text with no secret in it comes back unchanged."""

from utils.secrets.named import named_secrets
from utils.secrets.private_keys import private_key_blocks
from utils.secrets.shapes import shaped_secrets

REDACTION_MARK = "[REDACTED]"
# A mark can uncover a secret that was joined to the one it replaces, so redaction repeats.
_REDACTION_ROUNDS = 4


def secret_spans(text: str) -> list[tuple[int, int]]:
    """Where the secrets are, in order and with overlaps merged."""
    spans: list[tuple[int, int]] = []
    for start, end in sorted((*shaped_secrets(text), *named_secrets(text), *private_key_blocks(text))):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def redact(text: str, *, keep_lines: bool = False) -> str:
    """`text` with a mark for each secret. With `keep_lines`, one that spans lines leaves a mark on each."""
    for _ in range(_REDACTION_ROUNDS):
        spans = secret_spans(text)
        if not spans:
            return text
        pieces, position = [], 0
        for start, end in spans:
            more_lines = text.count("\n", start, end) if keep_lines else 0
            pieces += [text[position:start], REDACTION_MARK, f"\n{REDACTION_MARK}" * more_lines]
            position = end
        text = "".join(pieces) + text[position:]
    return REDACTION_MARK + "\n" * (text.count("\n") if keep_lines else 0) if secret_spans(text) else text


def contains_secret(text: str) -> bool:
    return bool(secret_spans(text))
