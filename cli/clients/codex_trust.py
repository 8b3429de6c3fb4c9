"""Whether the person has let Codex run our entries. It is only ever read: the trust is theirs to give."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterator

from cli.clients.places import Place
from cli.wiring.entries import Entry
from cli.wiring.settings_file import SettingsFile
from utils.errors import UserError
from utils.files import read_edited_text
from utils.transcript.entries import object_at


def trust_marks(file: SettingsFile) -> Iterator[tuple[Entry, str, str]]:
    """Each of our entries, the key under which Codex records its trust, and the hash that it expects."""
    for entry in (entry for entry in file.entries if entry.names):
        groups = [group.get("hooks", []) for group in file.settings["hooks"][entry.event]]
        number = next(number for number, handlers in enumerate(groups) if entry.handler in handlers)
        event = re.sub(r"(?<!^)(?=[A-Z])", "_", entry.event).lower()
        identity = {"event_name": event, "hooks": [{"async": False} | entry.handler]}
        identity |= {"matcher": entry.matcher} if entry.matcher else {}
        text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        key = f"{file.path}:{event}:{number}:{groups[number].index(entry.handler)}"
        yield entry, key, f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


def skipped_by_codex(place: Place, file: SettingsFile) -> set[str]:
    """The hooks with an entry that was never trusted, has changed or moved since, or is switched off."""
    try:
        config = tomllib.loads(read_edited_text(place.client.path().with_name("config.toml")))
    except (OSError, UserError, ValueError):
        config = {}
    skipped = set()
    for entry, key, expected in trust_marks(file):
        record = object_at(object_at(object_at(config, "hooks"), "state"), key)
        if record.get("trusted_hash") != expected or record.get("enabled") is False:
            skipped.update(entry.names)
    return skipped
