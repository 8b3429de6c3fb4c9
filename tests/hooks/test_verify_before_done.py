import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from hooks.verify_before_done import handle
from tests.support.events import event
from tests.support.parts import ROOT, wait_for
from tests.support.transcripts import append_records, assistant, call, result, typed, user
from utils.verify.run import relevant_output


@pytest.fixture
def runs(box):
    """How often the check has run. It passes when `app` holds "good", and leaves files behind."""
    box.commit({"app": "as found", ".gitignore": "*.log\n"})
    count = box.write(box.root / "runs")
    check = f"printf x >>{count}; echo $$ >report; grep good app || {{ echo 'app is bad' >&2; exit 3; }}"
    box.configure("verify_before_done", command=check, max_blocks=2)
    prompt()
    return lambda: len(count.read_text())


def prompt():
    assert handle(event("UserPromptSubmit", prompt="go")) is None


def stop(message="Done.", again=False, **fields):
    return handle(event("Stop", last_assistant_message=message, stop_hook_active=again, **fields))


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return state[:1] not in ("", "Z")


def test_a_failure_sends_the_agent_back_until_it_is_mended(box, runs):
    box.write("app", "bad")
    reply = stop()
    assert reply.action == "block" and "exit status 3" in reply.text and reply.text.endswith("app is bad")
    box.write("app", "good")
    assert stop(again=True).rule == "check-mended"
    assert stop(again=True) is None and runs() == 2


def test_only_the_turns_own_changes_to_unignored_files_count(box, runs):
    box.write("debug.log")
    box.write("app", "as found")
    box.git("commit", "--allow-empty", "-qm", "Nothing")
    assert stop() is None
    box.write("app", "edited by the person, between turns")
    prompt()
    assert stop() is None and runs() == 0


def test_a_tree_is_judged_once(box, runs):
    box.write("app", "bad")
    assert stop().action == "block"
    assert stop(again=True).rule == "check-failing"
    prompt()
    assert stop() is None and runs() == 1


def test_the_budget_ends_with_a_word_to_the_person_and_each_turn_has_its_own(box, runs):
    replies = [stop(again=number > 0) for number in range(3) if box.write("app", f"bad {number}")]
    assert [reply.action for reply in replies] == ["block", "block", "notice"] and "still fails" in replies[
        2
    ].notice
    prompt()
    box.write("app", "bad again")
    assert stop().action == "block"


@pytest.mark.parametrize(
    "fields",
    [
        {"message": "**Which port should it use?**"},
        {"message": "Which do you want?\n\n1. Redis\n2. Files\n"},
        {
            "background_tasks": [
                {"type": "shell", "status": "running", "command": "pytest server/ >/dev/null"}
            ]
        },
        {"background_tasks": [{"type": "shell", "status": "running", "command": "npm run build -- dev"}]},
        {"background_tasks": [{"type": "subagent", "status": "running"}]},
    ],
)
def test_an_unfinished_turn_is_checked_when_the_next_one_ends(box, runs, fields):
    box.write("app", "bad")
    assert stop(**fields) is None and runs() == 0
    prompt()
    server = {"type": "shell", "status": "running", "command": "npm run dev"}
    assert stop("Why did it fail? A typo.", background_tasks=[server]).action == "block"


def test_a_teammate_puts_the_check_off_only_while_it_works(box, runs):
    idle = user('<teammate-message teammate_id="ana">{"type": "idle_notification"}</teammate-message>')
    transcript = box.write(box.root / "lead.jsonl")
    team = {
        "background_tasks": [{"type": "teammate", "status": "running"}],
        "transcript_path": str(transcript),
    }
    box.write("app", "bad")
    append_records(transcript, idle, assistant(call("SendMessage", to="Ana", message="One more thing.")))
    assert stop(**team) is None
    append_records(transcript, idle)
    assert stop(**team).action == "block"


def test_the_person_sees_an_opt_out(box, runs):
    box.write("app", "bad")
    assert "[SKIP_CHECK]" in stop().text
    reply = stop("It failed before my change. [SKIP_CHECK]", again=True)
    assert reply.overridden and "which fails" in reply.as_json("Stop")["systemMessage"]


def test_new_to_a_session_it_checks_uncommitted_changes(box, runs):
    assert stop(session_id="clean") is None
    box.write("app", "bad")
    assert stop(session_id="changed").action == "block"


def test_a_repository_cannot_name_the_command(box):
    box.configure("verify_before_done", project=True, command="touch ran; false")
    assert "can only be set in" in stop().notice and not (box.project / "ran").exists()


def test_a_mistake_that_hides_the_command_is_said_once(box, runs):
    box.write(box.config / "hookrack.json", "{,}")
    prompt()
    assert "No check is run" in stop().notice and stop() is None


def test_work_that_is_committed_in_a_new_worktree_is_checked_there(box, runs, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.project))
    tree = box.project / ".claude/worktrees/task"
    box.git("worktree", "add", "-q", tree)
    box.write(tree / "app", "bad")
    box.git("-C", tree, "commit", "-qam", "Break it")
    assert stop(cwd=str(tree)).action == "block" and (tree / "report").exists()


def test_the_check_does_not_follow_the_agent_into_another_project(box, runs, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.project))
    box.git("init", "-q", other := box.home / "library")
    box.write(other / "app", "good")
    box.write("app", "bad")
    assert stop(cwd=str(other)).action == "block" and not (other / "report").exists()


@pytest.mark.parametrize(
    ("tool", "is_written", "is_checked"),
    [
        (call("Read", file_path="app"), True, False),
        (call("Bash", command="git diff | head"), True, False),
        (call("Bash", command="make"), True, True),
        (call("Agent", prompt="Mend it."), True, True),
        (call("Read", file_path="app"), False, True),  # an edit may be among the late lines
    ],
)
def test_a_turn_that_only_looked_is_not_sent_back_for_another_sessions_edit(
    box, runs, monkeypatch, tool, is_written, is_checked
):
    monkeypatch.setattr("utils.transcript.catch_up.once_caught_up", lambda is_written: is_written())
    path = box.root / "turns.jsonl"
    session = {"session_id": "second", "transcript_path": str(path)}
    append_records(path, assistant(call("Edit", file_path="app")), result(), assistant("Edited."))
    handle(event("UserPromptSubmit", prompt="Explain it.", **session))
    box.write("app", "half done")
    append_records(path, typed("Explain it."), assistant(tool), result(), *[assistant("So.")] * is_written)
    assert bool(stop(**session)) == bool(runs()) == is_checked


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["time limit", "signal", "passes"])
def test_nothing_of_the_check_is_left_running(box, ending):
    pid = box.write(box.root / "pid")
    check = f"(trap '' TERM; exec sleep 60) & echo $! >{pid}" + ("" if ending == "passes" else "; wait")
    box.configure("verify_before_done", command=check, timeout_seconds=2 if ending == "time limit" else 60)
    payload = box.write(box.root / "event", event("Stop").payload)
    with payload.open() as stdin:
        script = ROOT / "hooks" / "verify_before_done.py"
        hook = subprocess.Popen([sys.executable, script], stdin=stdin, stdout=subprocess.PIPE, env=box.env())
    child = wait_for(pid.read_text).strip()
    if ending == "signal":
        hook.terminate()
    answer = hook.communicate()[0]
    wait_for(lambda: not is_running(child), timeout=20)
    assert "timed out" in json.loads(answer)["systemMessage"] if ending == "time limit" else not answer


@pytest.mark.slow
def test_the_check_gets_the_persons_python_and_not_the_hooks(box):
    box.configure("verify_before_done", command=f'echo "$PATH ${{VIRTUAL_ENV-}}" >{box.root}/seen')
    script = ROOT / "hooks" / "verify_before_done.py"
    box.run("uv", "run", "-q", "--no-project", "--script", script, stdin=json.dumps(event("Stop").payload))
    assert Path(box.root, "seen").read_text().split() == [box.env()["PATH"]]


def test_the_relevant_end_keeps_a_failure_that_a_long_table_follows():
    token = "ghp_" + os.urandom(18).hex()
    lines = (
        ["noise"] * 500 + [f"\x1b[31mFAILED\x1b[0m test_login {token}"] + ["a.py 100%"] * 200 + ["1%\r99%\r"]
    )
    shown = relevant_output("\n".join(lines))
    assert shown.startswith("FAILED test_login") and shown.endswith("a.py 100%\n99%")
    assert token not in shown and "noise" not in shown and len(shown) < 1000


@pytest.mark.parametrize("mend", ["good", "good at last"])
def test_a_check_that_passes_in_a_later_turn_counts_as_mended(box, runs, mend):
    box.write("app", "good")
    assert stop() is None
    box.write("app", "bad")
    assert [stop().rule, stop(again=True).rule] == ["check-failed", "check-failing"]
    prompt()
    box.write("app", mend)
    assert stop().rule == "check-mended"
