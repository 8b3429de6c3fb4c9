"""The settings that run an exported script."""

import shlex
import sys
from pathlib import Path

from cli.catalog import Hook
from cli.clients.entries import entries_running
from cli.clients.known import Client
from cli.wiring.entries import Entry, own_entries, python_handler, waking_line
from utils.jsontypes import JsonObject
from utils.programs import lasting_python
from utils.snapshots.invocation import path_word

# `python FILE` compiles the file on every call, which would be most of its time. This keeps the bytecode.
RUN_COMPILED = (
    "import sys; from importlib.machinery import SourceFileLoader as L; del sys.argv[0]; "
    "__file__ = sys.argv[0]; exec(L(__name__, __file__).get_code(__name__))"
)
UV_RUN = "PYTHONPATH= PYTHONHOME= UV_PYTHON= uv run --quiet --no-project --no-config --no-env-file --script"


def _shell_parts(hook: Hook, script: Path) -> tuple[str, str]:
    """The set-up and the command. The hook's name comes first: `/hooks` shows only the start of a line."""
    if hook.dependencies:
        return f"{hook.name}= ", f"{UV_RUN} {shlex.quote(str(script))}"
    python = f'{hook.name}={shlex.quote(lasting_python())}; [ -x "${hook.name}" ] || {hook.name}=python3; '
    return python, f'"${hook.name}" -I -S -c {shlex.quote(RUN_COMPILED)} {shlex.quote(str(script))}'


def _windows_handler(script: Path, client: Client | None) -> JsonObject:
    """With no shell where the agent allows it. The other agents may use cmd, PowerShell or bash."""
    if client is None or client.is_bridged:
        return python_handler(RUN_COMPILED, script.as_posix())
    # Python's own status for a missing file would make Copilot refuse every call.
    code = f"import os, sys; os.path.isfile(sys.argv[1]) or sys.exit({client.failure_status}); {RUN_COMPILED}"
    line = f'{path_word(lasting_python())} -I -S -c "{code}" {path_word(str(script))}'
    return {"type": "command", "command": line}


def _handler(hook: Hook, script: Path, client: Client | None, wakes: bool = False) -> JsonObject:
    # uv exits 2 when it fails, which only a shell can keep from blocking the tool.
    if sys.platform == "win32" and not hook.dependencies:
        return _windows_handler(script, client)
    set_up, run = _shell_parts(hook, script)
    line = waking_line(run, "exit 1") if wakes else f"{run} || exit {client.failure_status if client else 1}"
    return {"type": "command", "command": set_up + line}


def exported_entries(hook: Hook, script: Path, client: Client | None) -> list[Entry]:
    if client:
        return entries_running(client, hook, _handler(hook, script, client))
    entries = []
    for trigger in hook.triggers:
        for entry in own_entries(hook, trigger, str):
            entry.handler.pop("args", None)
            entry.handler.update(_handler(hook, script, None, trigger.exits_2))
            entries.append(entry)
    return entries
