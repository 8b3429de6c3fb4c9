"""Whatever a hook is fed, and whatever is wrong with its state, it blocks nothing and loses nothing."""

import contextlib
import json
import os
import resource
import subprocess
import sys

import pytest

from cli.catalog import catalog, load_hook
from tests.support.parts import ROOT, program
from tests.support.teams import TEAMS_ON
from tests.support.transcripts import append_records, assistant, typed
from utils.memory.store import MemoryStore
from utils.protocol import EVENT_BYTES_LIMIT, Event

pytestmark = pytest.mark.slow

LESSON = "We always use pnpm for the frontend workspace here, never npm."
HOOKS = list(catalog())
# Calls that are blocked on purpose are left out. These make a hook write state and let the call through.
STATEFUL = {
    "advise_when_stuck": "PostToolUseFailure",
    "backup_conversations": "SessionStart",
    "capture_learning": "UserPromptSubmit",
    "detect_env": "SessionStart",
    "inflight_tracker": "PostToolUse",
    "memory_recall": "UserPromptSubmit",
    "no_poll_background": "PreToolUse",
    "precompact_rescue": "PreCompact",
    "precompact_wrapup": "PreCompact",
    "teammate_guard": "UserPromptSubmit",
}
DIE_BEFORE_RENAME = """
import os, runpy, sys
def watch(event, paths):
    if event == "os.rename" and str(paths[1]).endswith(".json"):
        os.kill(os.getpid(), 9)
sys.addaudithook(watch)
runpy.run_path(sys.argv.pop(), run_name="__main__")
"""


def harmless_payload(box, event, session="session-1", lesson=LESSON):
    transcript = box.config / "projects" / "project" / f"{session}.jsonl"
    append_records(transcript, typed(lesson), assistant("Noted."))
    output = box.write(box.tmp / "claude-0" / "project" / session / "tasks" / "b1.output", "working\n")
    return {
        "hook_event_name": event,
        "session_id": session,
        "prompt_id": "prompt-1",
        "transcript_path": str(transcript),
        "cwd": str(box.project),
        "source": "startup",
        "trigger": "auto",
        "model": "a-model",
        "prompt": f"{lesson} Start a teammate for it.",
        "tool_name": "Bash",
        "tool_use_id": "toolu_1",
        "tool_input": {"command": f"cat {output}", "timeout": 1000, "run_in_background": False},
        "tool_response": {"backgroundTaskId": "b1", "backgroundOutputPath": str(output)},
        "error": "authentication_failed",
        "last_assistant_message": "All tests pass.",
        "stop_hook_active": False,
        "background_tasks": [],
        "session_crons": [],
    }


def start(box, name, stdin, before=(), **options):
    command = [*before, sys.executable, *options.pop("python", ()), ROOT / "hooks" / f"{name}.py"]
    stdin = stdin if isinstance(stdin, bytes) else json.dumps(stdin).encode()
    return subprocess.run(
        command, input=stdin, capture_output=True, env=box.env(**TEAMS_ON), timeout=120, **options
    )


def blocks(done):
    return done.returncode not in (0, 1) or any(
        word in done.stdout for word in (b'"deny"', b'"ask"', b'"block"')
    )


def stored(box):
    return {path: json.loads(path.read_bytes()) for path in box.state.rglob("*.json")}


@pytest.mark.parametrize("name", HOOKS)
def test_input_that_is_no_event(box, name):
    for stdin in (b"", b"not JSON", b"[1]", b"\xff\xfe{\x00", b"[" * 100_000, b" " * (EVENT_BYTES_LIMIT + 1)):
        done = start(box, name, stdin)
        assert not blocks(done), stdin[:20]
        if catalog()[name].silent:
            assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
        else:
            assert done.returncode == 1 or name == "backup_conversations"  # with no input, it is run by hand


@pytest.mark.parametrize("name", HOOKS)
def test_huge_and_undecodable_text_in_a_real_event(box, name):
    for trigger in catalog()[name].triggers:
        payload = harmless_payload(box, trigger.event)
        text = "caf\xe9 " + "the quick brown fox. " * 100_000
        payload |= {
            "prompt": text,
            "last_assistant_message": text,
            "tool_input": {"command": f"echo '{text}'"},
        }
        done = start(box, name, json.dumps(payload, ensure_ascii=False).encode("latin-1"))
        assert not blocks(done) and done.returncode == 0, done.stderr[-2000:]


@pytest.mark.parametrize("name", HOOKS)
def test_fields_of_the_wrong_type(box, name, monkeypatch):
    monkeypatch.setenv(*next(iter(TEAMS_ON.items())))
    handle = load_hook(name).handle
    for trigger in catalog()[name].triggers:
        good = harmless_payload(box, trigger.event)
        good["tool_input"]["command"] = "ls"
        for wrong in (None, 7, True, [None], {"a": []}):
            payloads = [good | {key: wrong} for key in good]
            payloads += [
                good | {"tool_input": good["tool_input"] | {key: wrong}} for key in good["tool_input"]
            ]
            for payload in payloads:
                reply = None
                with contextlib.suppress(TypeError, AttributeError):  # run_hook turns these into exit 1
                    reply = handle(Event(payload))
                assert reply is None or reply.action in ("context", "notice"), payload


def read_only(box):
    for folder, _, files in os.walk(box.state):
        for path in (folder, *(os.path.join(folder, name) for name in files)):
            os.chmod(path, 0o500)
    # Root ignores modes until it gives up that capability.
    return {"before": [program("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []}


def full(box):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8, 8)), "python": ["-B"]}


def killed_while_writing(box):
    return {"python": ["-c", DIE_BEFORE_RENAME]}


@pytest.mark.parametrize("trouble", [read_only, full, killed_while_writing])
@pytest.mark.parametrize(("name", "event"), STATEFUL.items())
def test_trouble_with_state_loses_nothing(box, name, event, trouble):
    MemoryStore(str(box.project)).add(LESSON)
    untouched = stored(box)
    assert start(box, name, harmless_payload(box, event)).returncode == 0
    before = stored(box)
    assert before != untouched

    again = harmless_payload(
        box, event, "session-2", LESSON + " Never commit to the release branch directly."
    )
    done = start(box, name, again, **trouble(box))
    assert done.returncode == -9 if trouble is killed_while_writing else not blocks(done)
    assert stored(box) == before

    box.run("chmod", "-R", "u+w", box.state)
    assert start(box, name, again).returncode == 0
    assert stored(box).keys() >= before.keys() and stored(box) != before


@pytest.mark.parametrize("trouble", [read_only, full])
def test_a_refusal_survives_trouble_with_state(box, trouble):
    box.state.mkdir(parents=True)
    payload = harmless_payload(box, "PreToolUse") | {"tool_input": {"command": "rm -rf ~"}}
    done = start(box, "security_guard", payload, **trouble(box))
    assert done.returncode == 0 and b"delete-home" in done.stdout
