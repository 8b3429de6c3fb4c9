"""The settings that run an exported script."""

import shlex
from pathlib import Path

from cli.catalog import Hook
from cli.clients.entries import entries_running
from cli.clients.known import Client
from cli.wiring.entries import Entry, own_entries
from utils.programs import lasting_python
from utils.protocol import WAKE_STATUS, WAKE_STATUS_VARIABLE

# `python FILE` compiles the file on every call, which would be most of its time. This keeps the bytecode.
RUN_COMPILED = (
    "import sys; from importlib.machinery import SourceFileLoader as L; del sys.argv[0]; "
    '__file__ = sys.argv[0]; exec(L("__main__", __file__).get_code("__main__"))'
)
UV_RUN = "PYTHONPATH= PYTHONHOME= UV_PYTHON= uv run --quiet --no-project --no-config --no-env-file --script"


def _run_line(hook: Hook, script: Path) -> str:
    """It begins with the hook's name, as a variable: `/hooks` shows only the start of a command."""
    if hook.dependencies:
        return f"{hook.name}= {UV_RUN} {shlex.quote(str(script))}"
    python = f'{hook.name}={shlex.quote(lasting_python())}; [ -x "${hook.name}" ] || {hook.name}=python3'
    return f'{python}; "${hook.name}" -I -S -c {shlex.quote(RUN_COMPILED)} {shlex.quote(str(script))}'


def exported_entries(hook: Hook, script: Path, client: Client | None) -> list[Entry]:
    run = _run_line(hook, script)
    if client:
        return entries_running(client, hook, f"{run} || exit {client.failure_status}")
    waking = f"export {WAKE_STATUS_VARIABLE}={WAKE_STATUS}; {run}"
    waking += f"; case $? in 0) ;; {WAKE_STATUS}) exit 2 ;; *) exit 1 ;; esac"
    entries = []
    for trigger in hook.triggers:
        for entry in own_entries(hook, trigger, str):
            entry.handler.pop("args", None)
            entry.handler["command"] = waking if trigger.exits_2 else f"{run} || exit 1"
            entries.append(entry)
    return entries
