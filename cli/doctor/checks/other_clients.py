"""Hooks that were installed in other agents: whether they are still there, start, and are let run."""

from collections.abc import Iterator

from cli.catalog import known_hooks
from cli.clients.codex_trust import skipped_by_codex
from cli.clients.entries import client_entries
from cli.clients.places import Place, places_in_use
from cli.doctor.problem import Note, Problem
from cli.wiring.trial import probe
from utils.errors import UserError
from utils.transcript.entries import object_at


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
    if (
        file.settings.get("disableAllHooks")
        or object_at(file.settings, "hooksConfig").get("enabled") is False
    ):
        yield Problem(
            name, f"{path} switches off all hooks.", "Remove disableAllHooks or hooksConfig.enabled."
        )
    # Only our own lines are run: a project's file comes with a clone.
    wanted = [entry for hook in known_hooks(file.installed) for entry in client_entries(place.client, hook)]
    have = {(e.event, e.matcher, e.shell_line(place.scope.project)) for e in file.entries if e.names}
    if have != {(e.event, e.matcher, e.shell_line(place.scope.project)) for e in wanted} or file.changed:
        yield Problem(name, f"The entries in {path} are out of date, or lead to another folder.", repair)
        return
    for entry in {entry.names[0]: entry for entry in wanted}.values():
        if problem := probe(entry, place.scope):
            yield Problem(name, f"{entry.names[0]} ({place.where}) does not start: {problem}", repair)
    if name == "codex" and (names := ", ".join(sorted(skipped_by_codex(place, file)))):
        message = (
            f"Codex skips these, which you have not trusted as they now are, or have switched off: {names}."
        )
        yield Note(name, message, "Start `codex` in a terminal, and trust the hooks when it asks.")


def check(cwd: str) -> Iterator[Problem]:
    for place in places_in_use(cwd):
        yield from _problems_in(place)
