"""The settings that run an exported script."""

import shlex
from pathlib import Path

from cli.catalog import Hook
from cli.clients.entries import entries_running
from cli.clients.known import Client
from cli.wiring.entries import Entry, own_entries, waking_line
from utils.programs import lasting_python

# `python FILE` compiles the file on every call, which would be most of its time. This keeps the bytecode.
RUN_COMPILED = (
    "import sys; from importlib.machinery import SourceFileLoader as L; del sys.argv[0]; "
    '__file__ = sys.argv[0]; exec(L("__main__", __file__).get_code("__main__"))'
)
UV_RUN = "PYTHONPATH= PYTHONHOME= UV_PYTHON= uv run --quiet --no-project --no-config --no-env-file --script"


def _shell_parts(hook: Hook, script: Path) -> tuple[str, str]:
    """The set-up and the command. The hook's name comes first: `/hooks` shows only the start of a line."""
    if hook.dependencies:
        return f"{hook.name}= ", f"{UV_RUN} {shlex.quote(str(script))}"
    python = f'{hook.name}={shlex.quote(lasting_python())}; [ -x "${hook.name}" ] || {hook.name}=python3; '
    return python, f'"${hook.name}" -I -S -c {shlex.quote(RUN_COMPILED)} {shlex.quote(str(script))}'


def exported_entries(hook: Hook, script: Path, client: Client | None) -> list[Entry]:
    set_up, run = _shell_parts(hook, script)
    if client:
        return entries_running(client, hook, f"{set_up}{run} || exit {client.failure_status}")
    entries = []
    for trigger in hook.triggers:
        for entry in own_entries(hook, trigger, str):
            entry.handler.pop("args", None)
            line = waking_line(run, "exit 1") if trigger.exits_2 else f"{run} || exit 1"
            entry.handler["command"] = set_up + line
            entries.append(entry)
    return entries
