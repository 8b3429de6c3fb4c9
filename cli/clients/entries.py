"""The entries that run a hook in another agent: its header's events and tools, under that agent's names."""

import sys
from collections.abc import Iterator
from pathlib import Path

from cli.catalog import Hook, Trigger
from cli.clients.known import Client
from cli.wiring.entries import FAILURE_MESSAGE, RUN_FIRST_ARGUMENT, START, Entry, launch_line, python_handler
from cli.wiring.one_process import matches
from cli.wiring.scopes import escape_in_quotes
from utils.clients.tool_calls import NEUTRAL_TOOLS
from utils.jsontypes import JsonObject
from utils.protocol import CLIENT_VARIABLE

DEFAULT_SECONDS = 30
# A patch or an edit may delete a file, which hooks see as the command that would.
MAY_BECOME = {"Patch": ("Edit", "Write", "Bash"), "Delete": ("Bash",)}


def _tool_matcher(client: Client, trigger: Trigger) -> str:
    def is_wanted(own_name: str) -> bool:
        tool = "Patch" if own_name == client.adapter.patch_tool else NEUTRAL_TOOLS[own_name.lower()]
        return any(matches(trigger.matcher or "", name) for name in MAY_BECOME.get(tool, (tool,)))

    return "|".join(filter(is_wanted, client.adapter.tools.split()))


def _own_events(client: Client, trigger: Trigger) -> Iterator[tuple[str, str | None]]:
    """Each of the agent's events that the trigger needs, with its matcher."""
    events = client.adapter.events
    if trigger.event == "PreToolUse":
        yield events["PreToolUse"], _tool_matcher(client, trigger)
        if client.adapter.notes_come_late:
            yield events["PostToolUse"], _tool_matcher(client, trigger)
    elif trigger.event in events and trigger.event != "PostToolUse":
        yield events[trigger.event], None
        if trigger.event == "Stop" and client.adapter.message_event:
            yield client.adapter.message_event, None


def entries_running(client: Client, hook: Hook, handler: JsonObject) -> list[Entry]:
    """One entry for each event. The hook itself tells an event's kinds apart."""
    entries = {}
    for trigger in hook.triggers:
        timeout = (trigger.timeout or DEFAULT_SECONDS) * client.ticks_per_second
        for event, matcher in _own_events(client, trigger):
            entries[event, matcher] = Entry(event, matcher, handler | {"timeout": timeout})
    return list(entries.values())


def _from_home(path: Path) -> str:
    """Not every agent sets a variable for the project, or leaves ${A:-b} to the shell."""
    home = Path.home().resolve()
    inside = path.is_relative_to(home)
    return f'"{"$HOME/" * inside}{escape_in_quotes((path.relative_to(home) if inside else path).as_posix())}"'


def client_entries(client: Client, hook: Hook) -> list[Entry]:
    mark = f" # hookrack: {hook.name}"
    if sys.platform == "win32":
        handler = python_handler(RUN_FIRST_ARGUMENT + mark, START.as_posix(), hook.path.as_posix())
        return entries_running(client, hook, handler | {"env": {CLIENT_VARIABLE: client.name}})
    run = f"{hook.name}= {CLIENT_VARIABLE}={client.name} {launch_line(hook.path, _from_home)}"
    failure = f'{{ echo "{FAILURE_MESSAGE}" >&2; exit {client.failure_status}; }}'
    return entries_running(client, hook, {"type": "command", "command": f"{run} || {failure}{mark}"})
