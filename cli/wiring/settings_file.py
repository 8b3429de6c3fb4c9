"""Changing our own entries in a settings file, and nothing else in it."""

import copy
import json
import os
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from cli.wiring.entries import Entry
from cli.wiring.repeated_keys import repeated_keys
from utils.errors import UserError
from utils.files import read_edited_json, write_atomically
from utils.jsontypes import JsonObject
from utils.lock import FileLock
from utils.paths import config_dir
from utils.state import prepare_state_folder, safe_file_name, state_path

BACKUPS_KEPT = 20
# The header decides these. Any other key on one of our entries is the user's, and stays.
MANAGED_KEYS = ("args", "if", "async", "asyncRewake")
WRITTEN_KEYS = ("type", "command", "timeout", *MANAGED_KEYS)


def settings_lock() -> FileLock:
    prepare_state_folder(state_path())
    return FileLock(state_path("install.lock"), timeout=60)


def _groups(settings: JsonObject) -> Iterator[tuple[str, JsonObject]]:
    events = settings.get("hooks")
    for event, groups in events.items() if isinstance(events, dict) else ():
        for group in groups if isinstance(groups, list) else ():
            if isinstance(group, dict) and isinstance(group.get("hooks"), list):
                yield event, group


def entries_in(settings: JsonObject) -> list[Entry]:
    """Every entry, ours or not. What has the wrong shape is skipped."""
    return [
        Entry(event, group.get("matcher") or None, handler)
        for event, group in _groups(settings)
        for handler in group["hooks"]
        if isinstance(handler, dict)
    ]


def add_entry(groups: list[JsonObject], entry: Entry) -> None:
    """Add to an event's groups. A handler takes one `if` rule, so a hook's rules share a group."""
    for _, group in _groups({"hooks": {entry.event: groups}}):
        beside = entries_in({"hooks": {entry.event: [group]}})
        if any((other.names, other.matcher) == (entry.names, entry.matcher) for other in beside):
            group["hooks"].append(entry.handler)
            return
    groups.append(({"matcher": entry.matcher} if entry.matcher else {}) | {"hooks": [entry.handler]})


def _refresh(handler: JsonObject, fresh: JsonObject) -> None:
    """Bring one of our handlers up to date. A timeout that the user raised stays."""
    timeout = handler.get("timeout")
    for key in set(MANAGED_KEYS) - set(fresh):
        handler.pop(key, None)
    handler.update(fresh)
    if isinstance(timeout, int | float) and timeout > fresh.get("timeout", 0):
        handler["timeout"] = timeout


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._saved = self.read()
        self.settings = copy.deepcopy(self._saved)

    def read(self) -> JsonObject:
        """The file in Claude Code's shape. Another agent's file overrides this, and `stored`."""
        return read_edited_json(self.path)

    def stored(self) -> JsonObject:
        return self.settings

    @property
    def entries(self) -> list[Entry]:
        return entries_in(self.settings)

    @property
    def installed(self) -> set[str]:
        return {name for entry in self.entries for name in entry.names}

    @property
    def is_fast(self) -> bool:
        return any(entry.is_fast for entry in self.entries)

    @property
    def changed(self) -> bool:
        return self.settings != self._saved

    def entries_by_hook(self) -> dict[str, str]:
        """Each hook's entries as text, to tell later whether they changed."""
        return {name: repr([e for e in self.entries if name in e.names]) for name in self.installed}

    def set_entries(self, wanted: list[Entry]) -> list[str]:
        """Make our entries exactly these. One that is there already keeps its place and the user's keys.

        Returns a sentence for each key of the user's that is lost because its hook has a new entry.
        """
        missing = {entry.purpose: entry for entry in wanted}
        staying = {name for entry in wanted for name in entry.names}
        lost = []
        for entry in (entry for entry in self.entries if entry.names):
            if fresh := missing.pop(entry.purpose, None):
                _refresh(entry.handler, fresh.handler)
                continue
            self._remove(entry)
            if names := ", ".join(name for name in entry.names if name in staying):
                lost += [f'your "{key}" on {names}' for key in entry.handler if key not in WRITTEN_KEYS]
        for entry in missing.values():
            self._add(entry)
        return list(dict.fromkeys(lost))

    def _remove(self, entry: Entry) -> None:
        """Take an entry out, along with the group, event and `hooks` key that it leaves empty."""
        group = next(g for _, g in _groups(self.settings) if any(h is entry.handler for h in g["hooks"]))
        group["hooks"] = [handler for handler in group["hooks"] if handler is not entry.handler]
        events = self.settings["hooks"]
        if not group["hooks"]:
            events[entry.event] = [other for other in events[entry.event] if other is not group]
        if not events[entry.event]:
            del events[entry.event]
        if not events:
            del self.settings["hooks"]

    def _add(self, entry: Entry) -> None:
        events = self.settings.setdefault("hooks", {})
        if not isinstance(events, dict):
            raise UserError(f'{self.path}: "hooks" must be an object. Nothing was changed.')
        groups = events.setdefault(entry.event, [])
        if not isinstance(groups, list):
            raise UserError(f"{self.path}: hooks.{entry.event} must be a list. Nothing was changed.")
        add_entry(groups, entry)

    def save(self) -> Path | None:
        """Write the file in the layout that it had. Returns the backup, if there was a file before."""
        content, exists = self.rendered(), self.path.exists()
        by_hand = "Nothing was changed. With --dry-run you see what to change yourself."
        # Root may write anything, so the mode is asked too.
        if exists and not (os.access(self.path, os.W_OK) and self.path.stat().st_mode & 0o222):
            raise UserError(f"{self.path} is read-only. {by_hand}")
        backup = self._back_up() if exists else None
        try:
            self.path.resolve().parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.path, content, durable=True)
        except OSError as error:
            raise UserError(f"{self.path} cannot be written: {error.strerror}. {by_hand}") from None
        return backup

    def rendered(self) -> bytes:
        old = self.path.read_bytes() if self.path.exists() else b""
        if repeats := repeated_keys(self.path):
            raise UserError(f"{repeats[0]} Join them into one: rewriting the file would lose the others.")
        indent = re.search(rb'^([ \t]+)"', old, re.MULTILINE)
        try:
            text = json.dumps(
                self.stored(), indent=indent[1].decode() if indent else 2, ensure_ascii=False, allow_nan=False
            )
        except ValueError:
            raise UserError(f"{self.path} is not valid JSON: it holds NaN or an infinite number.") from None
        # A lone surrogate can only have come from a \u escape, and goes back as one.
        content = f"{text}\n".encode(errors="backslashreplace")
        return content.replace(b"\n", b"\r\n") if b"\r\n" in old else content

    def _back_up(self) -> Path:
        is_users = self.path.parent == Path(config_dir())
        folder = Path(state_path("backups", "user" if is_users else safe_file_name(str(self.path))))
        prepare_state_folder(str(folder))
        backup = folder / f"{self.path.name}.{datetime.now():%Y%m%d-%H%M%S-%f}.bak"
        write_atomically(backup, self.path.read_bytes())
        # The oldest is the file as it was before hookrack first touched it.
        for old in sorted(folder.glob("*.bak"))[1:-BACKUPS_KEPT]:
            old.unlink()
        return backup
