"""Numbered migrations, which bring an older state file up to date as it is read.

To change a format, raise the `version` that its code gives `read_state` and `StateEdit`, and add the step
here. A released step never changes.
"""

from collections.abc import Callable

from utils.jsontypes import JsonObject

# By file name, then by the version that the step leads to. A step changes the data in place.
STATE_MIGRATIONS: dict[str, dict[int, Callable[[JsonObject], None]]] = {}


def migrate_state(file_name: str, data: JsonObject, stored: int, wanted: int) -> None:
    """A version with no step only added keys."""
    for version, step in sorted(STATE_MIGRATIONS.get(file_name, {}).items()):
        if stored < version <= wanted:
            step(data)
