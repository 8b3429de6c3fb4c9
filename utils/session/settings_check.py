"""What in a settings file makes Claude Code drop hooks without a word: by our own checks, and by its own."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Mapping

from utils.jsontypes import JsonObject
from utils.programs import find_program

# The string that each type of entry cannot do without.
_HANDLER_REQUIRED_KEYS = {
    "command": "command",
    "prompt": "prompt",
    "agent": "prompt",
    "http": "url",
    "mcp_tool": "tool",
}
_SETTING_KINDS: dict[str, tuple[type, ...]] = {
    "a string": (str,),
    "a number": (int, float),
    "true or false": (bool,),
    "a list": (list,),
    "an object": (dict,),
}
_HANDLER_OPTIONAL_KEYS = {
    "if": "a string",
    "args": "a list",
    "async": "true or false",
    "asyncRewake": "true or false",
    "statusMessage": "a string",
}
# The settings that people most often type. One of the wrong kind makes Claude Code skip the whole file.
_COMMON_SETTINGS = {
    **dict.fromkeys(("env", "permissions", "statusLine", "enabledPlugins", "sandbox"), "an object"),
    **dict.fromkeys(("permissions.allow", "permissions.deny", "permissions.ask"), "a list"),
    **dict.fromkeys(("model", "apiKeyHelper"), "a string"),
    **dict.fromkeys(("disableAllHooks", "includeCoAuthoredBy"), "true or false"),
    "cleanupPeriodDays": "a number",
}


def _mistyped(values: JsonObject, kinds: dict[str, str]) -> Iterator[str]:
    for key, kind in kinds.items():
        if key in values and type(values[key]) not in _SETTING_KINDS[kind]:
            yield f'"{key}" must be {kind}'


def _handler_problem(handler: object) -> str | None:
    if not isinstance(handler, dict):
        return "must be an object"
    if not isinstance(kind := handler.get("type"), str):
        return 'has no "type"'
    if kind in _HANDLER_REQUIRED_KEYS and not isinstance(handler.get(_HANDLER_REQUIRED_KEYS[kind]), str):
        return f'has no "{_HANDLER_REQUIRED_KEYS[kind]}" string'
    if kind not in _HANDLER_REQUIRED_KEYS:
        return f'has the unknown "type" {kind!r}'
    if type(timeout := handler.get("timeout", 1)) not in (int, float) or timeout <= 0:
        return 'has a "timeout" that is not a positive number'
    if handler.get("onFailure", "block") not in ("block", "continue"):
        return 'has an "onFailure" that is neither "block" nor "continue"'
    return next((f"is wrong: {problem}" for problem in _mistyped(handler, _HANDLER_OPTIONAL_KEYS)), None)


def malformed_entries(events: object) -> Iterator[str]:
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
                problems = enumerate(map(_handler_problem, group["hooks"]))
                yield from (
                    f"{place}.hooks[{position}] {problem}" for position, problem in problems if problem
                )


def invalid_common_settings(settings: JsonObject) -> Iterator[str]:
    """What can be told without Claude Code. Each of these makes it skip the whole file."""
    values = dict(settings)
    for parent in ("permissions", "statusLine"):
        if isinstance(settings.get(parent), dict):
            values |= {f"{parent}.{key}": value for key, value in settings[parent].items()}
    yield from _mistyped(values, _COMMON_SETTINGS)
    if isinstance(days := values.get("cleanupPeriodDays"), int | float) and days < 1 and days is not False:
        yield '"cleanupPeriodDays" must be at least 1'
    if not str(values.get("permissions.defaultMode", "default")).isalpha():
        yield '"permissions.defaultMode" must be one word, such as "acceptEdits"'
    if isinstance(values.get("statusLine"), dict) and not {"type", "command"} <= values["statusLine"].keys():
        yield '"statusLine" must have a "type" and a "command"'


def variables_that_stop_hooks(variables: object) -> list[str]:
    """Those of a settings file's `env`, or of an environment, that start Claude Code with no hooks."""
    values = variables if isinstance(variables, Mapping) else {}
    return [
        name
        for name in ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")
        if str(values.get(name)).strip().lower() in ("1", "true", "yes", "on")
    ]


def claude_code_program() -> str | None:
    """The one that started this hook, or else the installed one."""
    running = f"/proc/{os.environ.get('CLAUDE_PID')}/exe"
    is_native = "claude" in os.path.realpath(running) and not os.path.realpath(running).endswith("/node")
    return running if is_native and os.path.exists(running) else find_program("claude")


def _offline_environment(home: str, dead_end: str) -> dict[str, str]:
    return {
        **{name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ},
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR"), home),
        **dict.fromkeys(("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER"), "1"),
        **dict.fromkeys(("ANTHROPIC_BASE_URL", "HTTPS_PROXY"), dead_end),
        "ANTHROPIC_API_KEY": "unused",
        "CLAUDE_CONFIG_DIR": os.path.join(home, ".claude"),
    }


def ask_claude_code(path: str, timeout: float = 20) -> tuple[list[str], list[str]] | None:
    """The values for which `claude doctor` rejects a whole file, and those that it only ignores.

    It sees a copy in an untrusted project, with an empty home and no network, so it runs nothing that the
    file names and changes nothing of the user's. None if it cannot be asked.
    """
    if not (program := claude_code_program()):
        return None
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, socket.socket() as closed:
        project = os.path.join(home, "project")
        os.makedirs(os.path.join(project, ".claude"))
        shutil.copyfile(path, os.path.join(project, ".claude", "settings.json"))
        closed.bind(("127.0.0.1", 0))
        try:
            done = subprocess.run(
                [program, "doctor"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                cwd=project,
                env=_offline_environment(home, f"http://127.0.0.1:{closed.getsockname()[1]}"),
                timeout=timeout,
            )
        except (OSError, subprocess.TimeoutExpired):
            return None
    if done.returncode or not done.stdout.strip():
        return None
    section = done.stdout.partition("Invalid settings\n")[2].partition("\n\n")[0]
    found = dict.fromkeys(re.findall(r"(?m)^- .*?[/\\]\.claude[/\\]settings\.json(?: ›|:)? (.+)", section))
    ignored = [line for line in found if re.search(r"\b(?:was|were|entry) (?:ignored|skipped)", line)]
    return [line for line in found if line not in ignored], ignored
