"""What `install` left in each settings file, so that `doctor` notices when something else takes it out."""

from cli.catalog import catalog
from cli.wiring.scopes import Scope
from cli.wiring.settings_file import SettingsFile
from cli.wiring.survey import wirings_in
from utils.jsontypes import JsonObject
from utils.state import StateEdit, read_state, state_path


def _record_path() -> str:
    return state_path("installed.json")


def _key(scope: Scope) -> str:
    return "user" if scope.name == "user" else str(scope.settings_path)


def _recorded(scope: Scope) -> JsonObject:
    return dict(read_state(_record_path()).get(_key(scope), {}))


def vanished_hooks(scope: Scope) -> set[str]:
    """The hooks that have lost an entry which `install` wrote, and which they still need."""
    wirings, vanished = list(wirings_in(scope)), set()
    for name, written in _recorded(scope).get("events", {}).items():
        wired = {wiring.entry.event for wiring in wirings if name in wiring.names}
        needed = {on.event for on in catalog()[name].triggers} if name in catalog() else set()
        if wired < set(written) and needed.intersection(written) - wired:
            vanished.add(name)
    return vanished


def was_fast(scope: Scope) -> bool:
    return bool(_recorded(scope).get("fast"))


def record_entries(scope: Scope, file: SettingsFile, still_missing: set[str]) -> None:
    """Record the file's entries. Hooks that are `still_missing` stay on the record, for `doctor` to name."""
    before = _recorded(scope)
    events = {name: before["events"][name] for name in still_missing}
    for name in file.installed - still_missing:
        events[name] = sorted({entry.event for entry in file.entries if name in entry.names})
    if not events and not before:
        return
    with StateEdit(_record_path()) as record:
        if events:
            fast = file.is_fast if file.installed else before["fast"]
            record[_key(scope)] = {"fast": fast, "events": dict(sorted(events.items()))}
        else:
            del record[_key(scope)]
