"""What in a settings file makes the client drop hooks without a word, ours or anyone's."""

from collections.abc import Iterator

from cli.doctor.problem import Problem
from cli.wiring.repeated_keys import repeated_keys
from cli.wiring.scopes import visible_scopes
from utils.errors import UserError
from utils.files import read_edited_json
from utils.jsontypes import JsonObject

# The string that each type of entry cannot do without.
REQUIRED_KEYS = {
    "command": "command",
    "prompt": "prompt",
    "agent": "prompt",
    "http": "url",
    "mcp_tool": "tool",
}
KINDS: dict[str, tuple[type, ...]] = {
    "a string": (str,),
    "a number": (int, float),
    "true or false": (bool,),
    "a list": (list,),
    "an object": (dict,),
}
OPTIONAL_KEYS = {
    "if": "a string",
    "args": "a list",
    "async": "true or false",
    "asyncRewake": "true or false",
    "statusMessage": "a string",
}
# The settings that people most often type. One of the wrong kind makes the client skip the whole file.
COMMON_SETTINGS = {
    **dict.fromkeys(("env", "permissions", "statusLine", "enabledPlugins"), "an object"),
    **dict.fromkeys(("permissions.allow", "permissions.deny", "permissions.ask"), "a list"),
    **dict.fromkeys(("model", "apiKeyHelper"), "a string"),
    **dict.fromkeys(("disableAllHooks", "includeCoAuthoredBy"), "true or false"),
    "cleanupPeriodDays": "a number",
}


def _mistyped(values: JsonObject, kinds: dict[str, str]) -> Iterator[str]:
    for key, kind in kinds.items():
        if key in values and type(values[key]) not in KINDS[kind]:
            yield f'"{key}" must be {kind}'


def _handler_fault(handler: object) -> str | None:
    if not isinstance(handler, dict):
        return "must be an object"
    if not isinstance(kind := handler.get("type"), str):
        return 'has no "type"'
    if kind in REQUIRED_KEYS and not isinstance(handler.get(REQUIRED_KEYS[kind]), str):
        return f'has no "{REQUIRED_KEYS[kind]}" string'
    if kind not in REQUIRED_KEYS:
        return f'has the unknown "type" {kind!r}'
    if type(timeout := handler.get("timeout", 1)) not in (int, float) or timeout <= 0:
        return 'has a "timeout" that is not a positive number'
    if handler.get("onFailure", "block") not in ("block", "continue"):
        return 'has an "onFailure" that is neither "block" nor "continue"'
    return next((f"is wrong: {fault}" for fault in _mistyped(handler, OPTIONAL_KEYS)), None)


def _shape_faults(events: object) -> Iterator[str]:
    if not isinstance(events, dict):
        yield "hooks must be an object"
        return
    for event, groups in events.items():
        if not isinstance(groups, list):
            yield f"hooks.{event} must be a list"
            continue
        for index, group in enumerate(groups):
            place = f"hooks.{event}[{index}]"
            if not isinstance(group, dict) or not isinstance(group.get("hooks"), list):
                yield f'{place} has no "hooks" list'
            elif not isinstance(group.get("matcher", ""), str):
                yield f"{place}.matcher must be a string"
            else:
                faults = enumerate(map(_handler_fault, group["hooks"]))
                yield from (f"{place}.hooks[{position}] {fault}" for position, fault in faults if fault)


def check(cwd: str) -> Iterator[Problem]:
    switched_off_in = None
    for scope in visible_scopes(cwd):
        path = scope.settings_path
        try:
            settings = read_edited_json(path)
        except (UserError, OSError) as error:
            yield Problem("settings", str(error), "Mend the file. Until then no hook in it runs.")
            continue
        yield from (Problem("settings", repeat, "Join them into one.") for repeat in repeated_keys(path))
        if isinstance(permissions := settings.get("permissions"), dict):
            settings |= {f"permissions.{key}": value for key, value in permissions.items()}
        for fault in _mistyped(settings, COMMON_SETTINGS):
            message = f"{path}: {fault}. The client skips the whole file, so no hook in it runs."
            yield Problem("settings", message, "Correct it. `claude doctor` lists every invalid setting.")
        if isinstance(settings.get("disableAllHooks"), bool):
            switched_off_in = path if settings["disableAllHooks"] else None
        for fault in _shape_faults(settings.get("hooks", {})):
            yield Problem(
                "settings",
                f"{path}: {fault}. One malformed entry can switch off every hook in the file.",
                'Delete it, or write it as {"hooks": [{"type": "command", "command": "..."}]}.',
            )
    if switched_off_in:
        yield Problem(
            "settings", f"{switched_off_in} sets disableAllHooks, so no hook runs.", "Delete that key."
        )
