"""Events shaped as the client sends them, for calling a hook's `handle`."""

import os

from utils.protocol import Event


def event(name, /, **fields):
    return Event({"hook_event_name": name, "session_id": "session-1", "cwd": os.getcwd(), **fields})


def tool_event(tool, tool_input, /, name="PreToolUse", **fields):
    return event(name, tool_name=tool, tool_input=tool_input, **{"tool_use_id": "toolu_1"} | fields)


def bash_event(command, **more_input):
    return tool_event("Bash", {"command": command, **more_input})
