"""Removing secrets from text, in memory. Text with no secret in it comes back unchanged."""

from utils.secrets.known import KnownSecrets, repeatable_secrets
from utils.secrets.spans import secret_spans

__all__ = ["REDACTION_MARK", "contains_secret", "redact", "secret_spans"]

REDACTION_MARK = "[REDACTED]"
# A mark can uncover a secret that was joined to the one it replaces, so redaction repeats.
_REDACTION_ROUNDS = 4


def redact(text: str, *, keep_lines: bool = False, found: set[str] | None = None) -> str:
    """`text` with a mark for each secret. With `keep_lines`, one that spans lines leaves a mark on each.

    A distinctive value that is found once goes wherever else it stands, and is added to `found`.
    """
    for _ in range(_REDACTION_ROUNDS):
        spans = secret_spans(text)
        if not spans:
            return text
        values = repeatable_secrets(text[start:end] for start, end in spans)
        pieces, position = [], 0
        for start, end in spans:
            more_lines = text.count("\n", start, end) if keep_lines else 0
            pieces += [text[position:start], REDACTION_MARK, f"\n{REDACTION_MARK}" * more_lines]
            position = end
        text = "".join(pieces) + text[position:]
        for value in KnownSecrets(values).within(text):
            text = text.replace(value, REDACTION_MARK)
        if found is not None:
            found |= values
    return REDACTION_MARK + "\n" * (text.count("\n") if keep_lines else 0) if secret_spans(text) else text


def contains_secret(text: str) -> bool:
    return bool(secret_spans(text))
