"""Keys that a JSON file gives twice, as after pasting a second snippet. Readers keep only the last."""

import json
import os
from collections import Counter

from utils.files import read_edited_text


def repeated_keys(path: str | os.PathLike[str]) -> list[str]:
    """A sentence for each. The file is missing, or is known to be valid JSON."""
    found: list[str] = []

    def note(pairs: list[tuple[str, object]]) -> None:
        found.extend(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)

    if os.path.exists(path):
        json.loads(read_edited_text(path).rstrip() or "{}", object_pairs_hook=note)
    return [f'{path} has "{key}" more than once in one object, and only the last counts.' for key in found]
