"""Which database is backed up, with which tools, and how much is kept."""

import os
from pathlib import Path

from utils.config import Setting, Settings
from utils.jsontypes import JsonObject
from utils.memory.settings import MEMORY_SETTINGS

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def weekday_number(name: str) -> int | None:
    spellings = {spelling: n for n, day in enumerate(WEEKDAYS) for spelling in (day, day[:3])}
    return spellings.get(name.strip().lower())


def _full_path(value: str) -> str | None:
    """A timer starts in another folder than the person does."""
    return None if not value or os.path.isabs(os.path.expanduser(value)) else "must be a full path"


BACKUP_SETTINGS = Settings(
    "pg_backup",
    container=Setting(
        "",
        "The container to run the PostgreSQL tools in. Empty runs them on this machine.",
        user_only=True,
        check=lambda value: "must not begin with a dash" if value.startswith("-") else None,
    ),
    engine=Setting("docker", "The container engine: docker or podman.", user_only=True),
    tools=Setting("", "The folder of pg_dump, if it is not on PATH.", user_only=True, check=_full_path),
    user=Setting("", "The database user. Empty takes that of hooks.memory.postgres.", user_only=True),
    database=Setting("", "The database. Empty takes that of hooks.memory.postgres.", user_only=True),
    folder=Setting(
        "~/.local/share/hookrack/backups",
        "Where dumps are kept.",
        user_only=True,
        check=lambda value: _full_path(value or "."),
    ),
    keep_daily=Setting(
        7, "Daily dumps to keep.", user_only=True, check=lambda value: None if value else "must be at least 1"
    ),
    keep_weekly=Setting(4, "Weekly dumps to keep.", user_only=True),
    keep_monthly=Setting(3, "Monthly dumps to keep.", user_only=True),
    weekday=Setting(
        "Sunday",
        "The day whose dump becomes the weekly one.",
        user_only=True,
        check=lambda value: "must be a day, such as Sunday" if weekday_number(value) is None else None,
    ),
)


def backup_settings() -> JsonObject:
    """The settings, with `connection`. A typo stops the command: a default count could prune too much."""
    settings, memory = BACKUP_SETTINGS.load_strict("/"), MEMORY_SETTINGS.load_strict("/")
    folder = Path(settings["folder"]).expanduser()
    return settings | {"connection": memory["postgres"].strip(), "folder": folder}
