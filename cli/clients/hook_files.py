"""Other agents' hook files. Each is edited in the shape of Claude Code's, and saved in its own."""

import json
import re
from pathlib import Path

from cli.wiring.settings_file import SettingsFile, entries_in
from utils.errors import UserError
from utils.files import read_edited_json, read_edited_text
from utils.jsontypes import JsonObject

BRIDGES = Path(__file__).with_name("bridges")
BRIDGE_HEADING = "// Written by hookrack, which replaces this file. It runs the hooks below in this agent.\n"
BRIDGE_SETTINGS = re.compile(r"^const SETTINGS = (\{.*?^\});$", re.MULTILINE | re.DOTALL)


class VersionedFile(SettingsFile):
    def stored(self) -> JsonObject:
        return {"version": 1, "hooks": {}} | self.settings


class CursorFile(VersionedFile):
    """Its entries stand in a flat list, each with its own matcher."""

    def read(self) -> JsonObject:
        settings = read_edited_json(self.path)
        events = settings.get("hooks", {})
        lists = events.values() if isinstance(events, dict) else [None]
        if not all(isinstance(items, list) and all(isinstance(i, dict) for i in items) for items in lists):
            raise UserError(f'{self.path}: "hooks" must hold a list of objects for each event.')
        for items in events.values():
            items[:] = [{"matcher": item.get("matcher"), "hooks": [item]} for item in items]
        return settings

    def stored(self) -> JsonObject:
        events: JsonObject = {event: [] for event in self.settings.get("hooks", {})}
        for entry in entries_in(self.settings):
            events[entry.event].append(entry.handler | ({"matcher": entry.matcher} if entry.matcher else {}))
        return super().stored() | {"hooks": events}


class Bridge(SettingsFile):
    """A JavaScript file that holds the entries, and starts them."""

    script = ""

    def read(self) -> JsonObject:
        text = read_edited_text(self.path) if self.path.exists() else ""
        if not text.strip():
            return {}
        try:
            found = BRIDGE_SETTINGS.search(text) if text.startswith(BRIDGE_HEADING) else None
            return dict(json.loads(found[1] if found else ""))
        except ValueError:
            raise UserError(f"{self.path} is not as hookrack writes it. Rename it, or delete it.") from None

    @property
    def changed(self) -> bool:
        """An upgrade may bring new JavaScript for the same entries."""
        return super().changed or (
            bool(self.settings) and read_edited_text(self.path) != self.rendered().decode()
        )

    def rendered(self) -> bytes:
        settings = json.dumps({"hooks": {}} | self.settings, indent=2)
        scripts = ((BRIDGES / name).read_text(encoding="utf-8") for name in ("core.js", self.script))
        return "\n".join([f"{BRIDGE_HEADING}const SETTINGS = {settings};\n", *scripts]).encode()


class OpenCodeBridge(Bridge):
    script = "opencode.js"


class PiBridge(Bridge):
    script = "pi.js"
