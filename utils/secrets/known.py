"""Secrets that were found once, and looking for them again where nothing gives them away."""

import re
from collections.abc import Iterable

from utils.secrets.shapes import shaped_secrets
from utils.secrets.values import is_distinctive, looks_generated

_FEW_SECRETS = 100


def repeatable_secrets(values: Iterable[str]) -> set[str]:
    """Those worth looking for again. A vendor's token is not: its shape gives it away everywhere."""
    found = set()
    for value in set(values):
        if is_distinctive(value) and (0, len(value)) not in shaped_secrets(value):
            found.add(value)
            # What was hidden may run on past the secret, as in Password=...;Encrypt=true
            found.update(filter(looks_generated, re.split(r"[;&, ]+(?:[\w.-]+=)?", value)))
    return found


class KnownSecrets:
    def __init__(self, values: Iterable[str]) -> None:
        self.values = sorted(set(values), key=lambda value: (-len(value), value))

    def within(self, text: str) -> list[str]:
        """Those that stand in `text`, longest first. Many values do not mean as many passes over it."""
        if len(self.values) <= _FEW_SECRETS:
            return [value for value in self.values if value in text]
        # Wherever a value stands, one of its first few pieces starts at a multiple of the step.
        step = min(8, len(self.values[-1]) // 2)
        pieces = {text[at : at + step + 1] for at in range(0, len(text), step)}
        return [
            value
            for value in self.values
            if any(value[at : at + step + 1] in pieces for at in range(step)) and value in text
        ]
