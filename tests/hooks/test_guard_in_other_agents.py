"""Each agent's file tools and patches reach the guard, which judges them as it does Claude Code's."""

import io
import json
import random
import re
import sys
from contextlib import suppress

import pytest

from cli.catalog import catalog, load_hook
from cli.clients.entries import client_entries
from cli.clients.known import CLIENTS
from cli.export.command import exported_source
from tests.support.fake_secrets import noise
from tests.support.installing import decision_of
from utils.protocol import CLIENT_VARIABLE, run_hook

LINE = f"API_TOKEN={noise(random.Random(1), 32)}"
UPDATE = f"*** Begin Patch\n*** Update File: FILE\n@@\n-{LINE}\n+API_TOKEN=\n*** End Patch"
EDIT = {"file_path": "FILE", "old_string": LINE, "new_string": ""}
CALLS = [
    ("codex", "apply_patch", {"command": UPDATE}),
    ("copilot", "Read", {"path": "FILE"}),
    ("copilot", "Grep", {"pattern": "TOKEN", "paths": ["FILE"], "output_mode": "content"}),
    ("copilot", "Edit", {"path": "FILE", "old_str": LINE, "new_str": ""}),
    ("copilot", "Edit", UPDATE),
    ("copilot", "Bash", json.dumps({"command": "cat FILE"})),
    ("gemini", "read_file", {"file_path": "FILE"}),
    ("gemini", "read_many_files", {"include": ["FILE"]}),
    ("gemini", "grep_search", {"pattern": "token", "dir_path": "FILE"}),
    ("gemini", "grep_search", {"pattern": "PORT", "dir_path": "FILE", "after": 1}),
    ("gemini", "replace", EDIT),
    ("qwen", "read_file", {"file_path": "FILE"}),
    ("qwen", "grep_search", {"pattern": "token", "path": "FILE"}),
    ("qwen", "edit", EDIT),
    ("opencode", "read", {"filePath": "FILE"}),
    ("opencode", "grep", {"pattern": "TOKEN", "path": "FILE"}),
    ("opencode", "edit", {"filePath": "FILE", "oldString": LINE, "newString": ""}),
    ("opencode", "apply_patch", {"patchText": UPDATE}),
    ("pi", "read", {"path": "FILE"}),
    ("pi", "grep", {"pattern": "token=", "path": "FILE", "ignoreCase": True, "literal": True}),
    ("pi", "edit", {"path": "FILE", "edits": [{"oldText": LINE, "newText": ""}]}),
    ("cursor", "Read", {"file_path": "FILE"}),
    ("cursor", "Grep", {"pattern": "TOKEN", "path": "FILE"}),
]
CHANGES = [
    ("codex", "apply_patch", {"command": "*** Delete File: FILE"}),
    ("codex", "apply_patch", {"command": "*** Add File: FILE\n+{}"}),
    ("opencode", "apply_patch", {"patchText": "*** Update File: notes.txt\n*** Move to: FILE"}),
    ("copilot", "Write", {"path": "FILE", "file_text": ""}),
    ("gemini", "write_file", {"file_path": "FILE", "content": ""}),
    ("qwen", "write_file", {"file_path": "FILE", "content": ""}),
    ("opencode", "write", {"filePath": "FILE", "content": ""}),
    ("pi", "write", {"path": "FILE", "content": ""}),
    ("cursor", "Write", {"path": "FILE", "contents": ""}),
    ("cursor", "Delete", {"path": "FILE"}),
]


@pytest.fixture
def is_stopped(box, monkeypatch, capsys):
    box.write(".env", f"PORT=80\n{LINE}\n")
    box.write("notes.txt", "TOKEN is explained here.\n")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.project))

    def judge(client, tool, arguments, file):
        entry = client_entries(CLIENTS[client], catalog()["security_guard"])[0]
        assert re.fullmatch(entry.matcher, tool)
        payload = {"hook_event_name": entry.event, "tool_name": tool, "tool_input": arguments}
        text = json.dumps(payload | {"cwd": str(box.project)}).replace("FILE", str(file))
        monkeypatch.setenv(CLIENT_VARIABLE, client)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        with suppress(SystemExit):
            run_hook(load_hook("security_guard").handle, name="security_guard")
        return bool(re.search(r'"(deny|ask)"', capsys.readouterr().out))

    return judge


@pytest.mark.parametrize("call", CALLS, ids=lambda call: "-".join(call[:2]))
def test_a_secret_is_not_shown_but_another_file_is(is_stopped, call):
    assert (is_stopped(*call, ".env"), is_stopped(*call, "notes.txt")) == (True, False)


@pytest.mark.parametrize("call", CHANGES, ids=lambda call: "-".join(call[:2]))
def test_hookracks_settings_are_not_changed_but_another_file_is(box, is_stopped, call):
    settings = box.write(box.config / "hookrack.json", {})
    assert (is_stopped(*call, settings), is_stopped(*call, "new.txt")) == (True, False)


def test_a_search_that_shows_no_secret_passes(is_stopped):
    assert not is_stopped("copilot", "Grep", {"pattern": "TOKEN", "paths": "FILE"}, ".env")
    assert not is_stopped(
        "gemini", "grep_search", {"pattern": "T", "dir_path": "FILE", "names_only": 1}, ".env"
    )
    assert not is_stopped("pi", "grep", {"pattern": "A.I", "path": "FILE", "literal": True}, ".env")


@pytest.mark.slow
def test_an_export_understands_a_bridge_that_uses_claude_codes_tool_names(box, is_stopped):
    script = box.write(box.home / "guard.py", exported_source(catalog()["security_guard"], "opencode"))
    for tool, arguments, stopped in (
        ("Edit", {"file_path": ".env", "oldString": LINE, "newString": ""}, True),
        ("Apply_patch", {"patchText": UPDATE.replace("FILE", ".env")}, True),
        ("Bash", {"command": "ls"}, False),
    ):
        payload = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments}
        done = box.run(sys.executable, "-I", script, stdin=json.dumps(payload))
        assert (done.returncode, decision_of(done) in ("deny", "ask")) == (0, stopped), done.stderr
