"""Hooks that were installed in other agents: whether they are still there, start, and are let run."""

import re
import tomllib
from collections.abc import Iterator

from cli.catalog import hooks_in_rack
from cli.clients.entries import client_entries
from cli.clients.places import Place, places_in_use
from cli.doctor.problem import Note, Problem
from cli.wiring.settings_file import SettingsFile
from cli.wiring.trial import probe
from utils.errors import UserError
from utils.files import read_edited_text


def _untrusted_by_codex(place: Place, file: SettingsFile) -> set[str]:
    """Codex records trust under the file's path, the event and the entry's place."""
    config = place.client.path().with_name("config.toml")
    try:
        trusted = tomllib.loads(read_edited_text(config)).get("hooks", {}).get("state", {})
    except (OSError, UserError, ValueError):
        trusted = {}
    untrusted = set()
    for entry in (entry for entry in file.entries if entry.names):
        groups = [group.get("hooks", []) for group in file.settings["hooks"][entry.event]]
        number = next(number for number, handlers in enumerate(groups) if entry.handler in handlers)
        event = re.sub(r"(?<!^)(?=[A-Z])", "_", entry.event).lower()
        key = f"{place.path}:{event}:{number}:{groups[number].index(entry.handler)}"
        if "trusted_hash" not in trusted.get(key, {}):
            untrusted.update(entry.names)
    return untrusted


def _problems_in(place: Place) -> Iterator[Problem]:
    name, path, repair = place.client.name, place.path, f"hookrack install --repair {place.flags}"
    try:
        file = place.open()
    except (UserError, OSError) as error:
        yield Problem(
            name, f"{error} Its hooks may be off.", "Put that right, then run `hookrack doctor` again."
        )
        return
    if gone := ", ".join(sorted(place.recorded() - file.installed)):
        yield Problem(name, f"{path} has lost entries that hookrack installed: {gone}.", repair)
    if file.settings.get("disableAllHooks") or file.settings.get("hooksConfig", {}).get("enabled") is False:
        yield Problem(
            name, f"{path} switches off all hooks.", "Remove disableAllHooks or hooksConfig.enabled."
        )
    # Only our own lines are run: a project's file comes with a clone.
    wanted = [entry for hook in hooks_in_rack(file.installed) for entry in client_entries(place.client, hook)]
    have = {(entry.event, entry.matcher, entry.command) for entry in file.entries if entry.names}
    if have != {(entry.event, entry.matcher, entry.command) for entry in wanted} or file.changed:
        yield Problem(name, f"The entries in {path} are out of date, or lead to another folder.", repair)
        return
    for entry in {entry.command: entry for entry in wanted}.values():
        if problem := probe(entry, place.scope):
            yield Problem(name, f"{entry.names[0]} ({place.where}) does not start: {problem}", repair)
    if name == "codex" and (names := ", ".join(sorted(_untrusted_by_codex(place, file)))):
        message = f"Codex skips these until you trust them, and config.toml shows no trust yet: {names}."
        yield Note(name, message, "Start `codex` in a terminal, and trust the hooks when it asks.")


def check(cwd: str) -> Iterator[Problem]:
    for place in places_in_use(cwd):
        yield from _problems_in(place)
