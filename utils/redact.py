"""Removing secrets from text, in memory. Text with no secret in it comes back unchanged."""

import re

from utils.secrets.known import KnownSecrets, repeatable_secrets
from utils.secrets.named import named_secrets
from utils.secrets.private_keys import private_key_blocks
from utils.secrets.shapes import shaped_secrets

REDACTION_MARK = "[REDACTED]"
# A mark can uncover a secret that was joined to the one it replaces, so redaction repeats.
_REDACTION_ROUNDS = 4
_COLOUR_CODE = r"((?:\x1b|\\{1,4}u001b)\[[\d;]{0,40}[mK])"


def _uncoloured_spans(text: str) -> list[tuple[int, int]]:
    """The secrets that show once colour codes are taken out, at their places in `text`."""
    if "\x1b[" not in text and "u001b[" not in text:
        return []
    from bisect import bisect_right
    from itertools import accumulate

    parts = re.split(_COLOUR_CODE, text)
    starts = [0, *accumulate(map(len, parts[::2]))]
    shifts = [0, *accumulate(map(len, parts[1::2]))]
    bare = "".join(parts[::2])
    return [
        (start + shifts[bisect_right(starts, start) - 1], end + shifts[bisect_right(starts, end - 1) - 1])
        for start, end in (*shaped_secrets(bare), *named_secrets(bare))
    ]


def secret_spans(text: str) -> list[tuple[int, int]]:
    """Where the secrets are, in order and with overlaps merged."""
    found = _uncoloured_spans(text) or named_secrets(text)
    spans: list[tuple[int, int]] = []
    for start, end in sorted((*shaped_secrets(text), *found, *private_key_blocks(text))):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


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
