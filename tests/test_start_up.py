"""Start-up is most of a hook's cost, so one that runs on each call or prompt imports nothing heavy."""

import json
import sys

import pytest

from cli.catalog import catalog
from cli.wiring.one_process import matches
from tests.support.teams import TEAMS_ON

HEAVY = {
    *("dataclasses", "typing", "pathlib", "tomllib", "subprocess", "hashlib", "argparse", "inspect", "ast"),
    *("shutil", "tempfile", "datetime", "urllib.request", "socket", "threading", "logging"),
    *("utils.redact", "utils.clients.translate"),
}
ORDINARY_CALLS = {
    "Bash": {"command": "git status --short | head -5"},
    "Read": {"file_path": "notes.txt"},
    "Edit": {"file_path": "notes.txt", "old_string": "one", "new_string": "two"},
}


def ordinary_events():
    for hook in catalog().values():
        for trigger in hook.triggers:
            if trigger.event == "UserPromptSubmit":
                yield hook.name, trigger.event, ""
            elif trigger.event in ("PreToolUse", "PostToolUse"):
                tools = (tool for tool in ORDINARY_CALLS if matches(trigger.matcher or "", tool))
                yield from ((hook.name, trigger.event, tool) for tool in tools)


@pytest.mark.parametrize(("name", "event", "tool"), sorted(set(ordinary_events())))
def test_the_usual_path_imports_nothing_heavy(box, name, event, tool):
    box.write("notes.txt", "one\n")
    payload = {"hook_event_name": event, "session_id": "s1", "cwd": str(box.project)}
    if tool:
        payload |= {"tool_name": tool, "tool_input": ORDINARY_CALLS[tool], "tool_response": {"stdout": "ok"}}
    else:
        payload["prompt"] = "Add a test for the parser."
    command = (sys.executable, "-S", "-X", "importtime", catalog()[name].path)
    done = box.run(*command, stdin=json.dumps(payload), env=TEAMS_ON)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "utils.protocol" in imported, done.stderr[-1000:]
    assert not (box.state / "logs" / "errors.jsonl").exists()
    assert imported & HEAVY == set()
