"""Other agents' payloads become Claude Code's, and answers become theirs. The cases are real payloads."""

import io
import json
import random
import sys

import pytest

from tests.support.parts import ROOT
from utils.clients.tool_calls import neutral_calls
from utils.clients.translate import adapter_for
from utils.journal import read_journal
from utils.protocol import add_context, ask, block, deny, rewrite, run_hook

REAL = [json.loads(line) for line in (ROOT / "tests/cases/clients/payloads.jsonl").read_bytes().splitlines()]
CURSOR = {"conversation_id": "c1", "cursor_version": "2.0", "workspace_roots": ["/home/dev/project"]}


def real(client, event):
    payloads = (case["payload"] for case in REAL if case["client"] == client)
    return next(payload for payload in payloads if payload.get("hook_event_name") == event)


@pytest.fixture
def hook(monkeypatch, capsys):
    """Run a hook that always gives `reply`. Returns its answer, and the events that it was shown."""

    def run(payload, reply=None):
        seen = []
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", "/home/dev/project")
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode())))
        try:
            run_hook(lambda event: seen.append(event) or reply, name="probe")
        except SystemExit as end:
            assert end.code == 0
        return json.loads(capsys.readouterr().out or "{}"), seen

    return run


def test_every_real_payload_is_known_for_whose_it_is():
    # Codex's session events are Claude Code's to the letter, so it makes no difference.
    cases = [case for case in REAL if case["client"] != "codex" or "turn_id" in case["payload"]]
    assert [adapter_for(case["payload"], "").name for case in cases] == [case["client"] for case in cases]


def test_every_real_payload_can_be_answered(hook, monkeypatch):
    monkeypatch.setattr("utils.clients.copilot._COPILOT_LAG_SECONDS", 0)
    for case in REAL:
        hook(case["payload"], deny("No."))
    assert read_journal("errors") == []


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("run_shell_command", {"command": "ls", "dir_path": "a"}, [("Bash", {"command": "ls"}, "/p/a")]),
        ("bash", {"command": "ls", "workdir": "/q"}, [("Bash", {"command": "ls"}, "/q")]),
        ("Shell", {"command": "ls", "working_directory": ""}, [("Bash", {"command": "ls"}, "/p")]),
        (
            "shell",
            {"command": ["sh", "-c", "ls a"], "cwd": "/q"},
            [("Bash", {"command": "sh -c 'ls a'"}, "/q")],
        ),
        (
            "shell",
            {"command": ["apply_patch", "*** Delete File: a"]},
            [("Bash", {"command": "rm -- a"}, "/p")],
        ),
        (
            "patch",
            {"command": ["apply_patch", "*** Delete File: a"]},
            [("Bash", {"command": "rm -- a"}, "/p")],
        ),
        ("exec_command", {"cmd": "ls", "workdir": "a"}, [("Bash", {"command": "ls"}, "/p/a")]),
        ("mcp__ssh__run", {"command": "ls"}, [("mcp__ssh__run", {"command": "ls"}, "/p")]),
        ("read", {"filePath": "a", "offset": 2}, [("Read", {"file_path": "a", "offset": 2}, "/p")]),
        ("Read", {"path": "a", "view_range": [2, 3]}, [("Read", {"offset": 2, "limit": 2}, "/p")]),
        ("read_file", {"file_path": "a", "start_line": 4}, [("Read", {"offset": 4}, "/p")]),
        ("read_many_files", {"include": ["a", "b"]}, [("Read", {"file_path": f}, "/p") for f in "ab"]),
        ("Grep", {"paths": ["a", "b"]}, [("Grep", {"path": f}, "/p") for f in "ab"]),
        (
            "grep_search",
            {"dir_path": "d", "include_pattern": "*.env"},
            [("Grep", {"path": "d", "glob": "*.env"}, "/p")],
        ),
        ("Write", {"path": "a", "file_text": "x"}, [("Write", {"file_path": "a", "content": "x"}, "/p")]),
        (
            "edit",
            {"path": "a", "edits": [{"oldText": "1", "newText": "2"}, {"oldText": "3", "newText": "4"}]},
            [("Edit", {"file_path": "a", "old_string": old}, "/p") for old in "13"],
        ),
        ("Delete", {"path": "it's; x"}, [("Bash", {"command": "rm -- 'it'\"'\"'s; x'"}, "/p")]),
        ("list_directory", {"dir_path": "a"}, [("list_directory", {"dir_path": "a"}, "/p")]),
    ],
)
def test_tools_get_claude_codes_names(name, arguments, expected):
    calls = neutral_calls(name, arguments, "/p", "Bash")
    assert [(call["tool_name"], call.get("cwd", "/p")) for call in calls] == [
        (tool, cwd) for tool, _, cwd in expected
    ]
    assert all(
        call["tool_input"].items() >= fields.items()
        for call, (_, fields, _) in zip(calls, expected, strict=True)
    )


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_patch_is_the_calls_that_would_do_the_same(line_end):
    patch = [
        *("*** Begin Patch", "*** Add File: new é.txt", "+one", "+*** Delete File: only text"),
        *("*** Update File: a", "*** Move to: b", "@@ def f():", " same", "-old", "+new", "@@", "-x", "+y"),
        *("*** Delete File: .env", "*** End Patch"),
    ]
    calls = neutral_calls("Edit", line_end.join(patch), "/p", "Bash")
    assert [(call["tool_name"], *call["tool_input"].values()) for call in calls] == [
        ("Write", "new é.txt", "one\n*** Delete File: only text\n"),
        ("Edit", "a", "same\nold", "same\nnew"),
        ("Edit", "a", "x", "y"),
        ("Bash", "mv -- a b; rm -- .env"),
    ]


def test_no_file_of_a_random_patch_is_missed():
    chance = random.Random(5)
    noise = ["@@", "", " a", "-b", "+c", "*** End of File", "+*** Add File: decoy", "-*** Delete File: decoy"]
    for _ in range(300):
        acts = {f"file{n}": chance.choice(["Add", "Update", "Delete"]) for n in range(chance.randint(1, 5))}
        lines = [
            line
            for name, act in acts.items()
            for line in (f"*** {act} File: {name}", *chance.sample(noise, 3), "+z")
        ]
        calls = neutral_calls("apply_patch", {"command": "\n".join(lines)}, "/p", "Bash")
        targets = " ".join(
            call["tool_input"].get("file_path") or call["tool_input"]["command"] for call in calls
        )
        assert all(name in targets for name in acts) and "decoy" not in targets


def test_the_gravest_answer_to_a_patch_wins(hook, monkeypatch):
    patch = "*** Add File: a\n+1\n*** Add File: b\n+2"
    payload = real("codex", "PreToolUse") | {"tool_name": "apply_patch", "tool_input": {"command": patch}}
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode())))
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", "/p")
    with pytest.raises(SystemExit):
        run_hook(
            lambda event: deny("Not b.") if event.input_text("file_path") == "b" else add_context("Fine.")
        )
    assert [(line["action"], line["subject"], line["client"]) for line in read_journal("decisions")] == [
        ("deny", "b", "codex")
    ]


@pytest.mark.parametrize(
    ("payload", "asks"),
    [
        (real("codex", "PreToolUse"), False),
        (real("gemini", "BeforeTool"), False),
        (CURSOR | {"hook_event_name": "beforeShellExecution", "command": "ls"}, False),
        ({"input": {"tool": "bash"}, "output": {"args": {"command": "ls"}}}, False),
        (real("qwen", "PreToolUse"), True),
        (real("copilot", "PreToolUse"), True),
        ({"type": "tool_call", "toolName": "bash", "input": {"command": "ls"}}, True),
    ],
)
def test_a_question_is_asked_only_where_that_is_safe(hook, payload, asks):
    answer = json.dumps(hook(payload, ask("Sure?"))[0])
    assert ('"ask"' in answer, '"deny"' in answer, "Nobody can be asked" in answer) == (
        asks,
        not asks,
        not asks,
    )


@pytest.mark.parametrize(
    "payload",
    [
        CURSOR | {"hook_event_name": "beforeReadFile", "file_path": ".env", "content": ""},
        {"type": "tool_call", "toolName": "read", "input": {"path": "@.env"}},
    ],
)
def test_a_read_is_seen_in_an_agents_other_spelling(hook, payload):
    assert [(seen.tool_name, seen.tool_input) for seen in hook(payload)[1]] == [
        ("Read", {"file_path": ".env"})
    ]


def test_a_hook_that_was_told_the_wrong_agent_says_so(hook, monkeypatch):
    monkeypatch.setenv("HOOKRACK_CLIENT", "codex")
    with pytest.raises(Exception, match="BeforeTool is no event of codex"):
        hook(real("gemini", "BeforeTool"))


def test_answers_take_each_agents_form(hook):
    assert hook(real("gemini", "BeforeTool"), deny("No."))[0] == {"decision": "deny", "reason": "probe: No."}
    assert hook(real("copilot", "SessionStart"), add_context("Hi."))[0]["additionalContext"] == "probe: Hi."
    assert hook(real("copilot", "PreToolUse"), rewrite({"command": "x"}, "Moved."))[0] == {}
    assert hook(CURSOR | {"hook_event_name": "sessionStart"}, add_context("Hi."))[0] == {
        "additional_context": "probe: Hi."
    }


@pytest.mark.parametrize(
    ("client", "before", "after"),
    [("gemini", "BeforeTool", "AfterTool"), ("qwen", "PreToolUse", "PostToolUse")],
)
def test_a_note_that_would_be_ignored_before_a_tool_comes_after_it_once(hook, client, before, after):
    assert hook(real(client, before), add_context("Saved."))[0] == {}
    answer, seen = hook(real(client, after), deny("Too late."))
    assert (answer, seen) == (
        {"hookSpecificOutput": {"hookEventName": after, "additionalContext": "probe: Saved."}},
        [],
    )
    assert hook(real(client, after))[0] == {}


def test_prompts_and_last_messages_are_found_wherever_they_are(box, hook):
    assert hook(real("qwen", "UserPromptSubmit") | {"prompt": "", "submitted_prompt": None})[1] == []
    gemini = real("gemini", "BeforeAgent") | {"prompt": "<hook_context>Always x.</hook_context>\n\nGo."}
    assert hook(gemini)[1][0].text("prompt") == "Go."
    lines = [{"type": "assistant.message", "data": {"content": text}} for text in ("First.", "Last.")]
    transcript = box.write(
        "events.jsonl",
        "".join(json.dumps(line) + "\n" for line in lines) + '{"type": "assistant.message", "da',
    )
    [stop] = hook(real("copilot", "Stop") | {"transcript_path": str(transcript)})[1]
    assert (stop.text("last_assistant_message"), stop.transcript_path) == ("Last.", "")
    hook(CURSOR | {"hook_event_name": "afterAgentResponse", "text": "Let me look:"})
    answer, [stop] = hook(CURSOR | {"hook_event_name": "stop", "status": "completed"}, block("Go on."))
    assert (stop.text("last_assistant_message"), answer) == (
        "Let me look:",
        {"followup_message": "probe: Go on."},
    )
    assert hook(CURSOR | {"hook_event_name": "stop", "status": "aborted"})[1] == []


def test_copilots_last_message_is_waited_for(box, hook, monkeypatch):
    def line(**data):
        return json.dumps({"type": "assistant.message", "data": data}) + "\n"

    early = line(content="Let me look:", toolRequests=[{"name": "bash"}])
    transcript = box.write("events.jsonl", early)
    monkeypatch.setattr("time.sleep", lambda _: transcript.write_text(early + line(content="Done.")))
    monkeypatch.setattr("utils.clients.copilot._COPILOT_LAG_SECONDS", 60)
    [stop] = hook(real("copilot", "Stop") | {"transcript_path": str(transcript)})[1]
    assert stop.text("last_assistant_message") == "Done."


@pytest.mark.parametrize(
    "payload",
    [
        {},
        {"event": "before_tool", "tool": {"name": "shell", "cmd": "ls"}},
        {"hook_event_name": "pre_run_command", "tool_info": {"command_line": "ls"}},
        {"hook_event_name": "PreToolUse", "tool_name": "execute_command", "tool_input": {"command": "ls"}},
        {"hook_event_name": "BeforeCommand", "tool_name": "Bash", "tool_input": {"command": "ls"}},
        real("qwen", "PreToolUse") | {"tool_name": "run_shell_command", "tool_input": {"script": "ls"}},
    ],
)
def test_a_payload_that_is_not_understood_is_a_logged_error(hook, payload):
    with pytest.raises(Exception, match=r"hookrack (knows|does not know)"):
        hook(payload)
    assert [error["hook"] for error in read_journal("errors")] == ["probe"]


def test_a_crash_refuses_nothing_in_copilot(hook):
    assert hook(real("copilot", "PreToolUse"), "not a reply")[0] == {}
    assert len(read_journal("errors")) == 1


@pytest.mark.parametrize("event", ["PermissionRequest", "SomeFutureEvent"])
def test_claude_code_may_gain_events_and_fields(box, hook, event):
    payload = {"hook_event_name": event, "timestamp": 1, "session_id": "s"}
    [seen] = hook(payload | {"transcript_path": str(box.config / "projects/p/s.jsonl")})[1]
    assert seen.transcript_path and "client" not in seen.payload
