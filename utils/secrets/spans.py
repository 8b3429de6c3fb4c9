"""Where in a text the secrets are, by all the ways of finding them."""

import re

from utils.secrets.named import named_secrets
from utils.secrets.private_keys import private_key_blocks
from utils.secrets.shapes import shaped_secrets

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
