"""The guard in the real client. Unstopped, each command would only touch the sandbox's own files."""

import json
import re
import secrets
import sys

import pytest

from tests.support.client import Terminal, run_client
from tests.support.model import bash, tool
from tests.support.parts import ROOT, wait_for

TAGGED_RESET = "git reset --hard # ALLOW_DANGER"


@pytest.fixture
def draft(box):
    box.commit({"draft.txt": "committed"})
    box.install()
    return box.write("draft.txt", "uncommitted")


def test_after_a_plain_install_uncommitted_work_survives(box, draft):
    session = run_client(box, [bash("git reset --hard"), bash("git status --short"), "done"])
    refused, status = session.tool_results
    assert refused["is_error"] and "[git-reset-hard]" in refused["content"]
    assert "M draft.txt" in status["content"]
    assert draft.read_text() == "uncommitted"


def test_the_model_cannot_wave_itself_through_unless_the_user_said_so(box, draft):
    assert run_client(box, [bash(TAGGED_RESET), "done"]).model_saw("for the user to decide")
    assert draft.read_text() == "uncommitted"
    box.configure("security_guard", tag_passes=True)
    run_client(box, [bash(TAGGED_RESET), "done"])
    assert draft.read_text() == "committed"


def test_the_tag_puts_the_question_to_the_person(box, draft):
    with Terminal(box, [bash(TAGGED_RESET), "done"]) as terminal:
        terminal.type("start over")
        wait_for(lambda: "Do you want to proceed?" in terminal.screen())
        assert "git-reset-hard" in terminal.screen()
        assert draft.read_text() == "uncommitted"
        terminal.press("Enter", "Do you want to proceed")
        terminal.wait("Stop")
    assert draft.read_text() == "committed"


def test_a_credential_file_stays_out_of_the_conversation(box, draft):
    key = secrets.token_hex(20)
    env_file = box.write(".env", f"COLOUR=heliotrope\nAPI_KEY={key}\n")
    script = [tool("Read", file_path=str(env_file)), bash("cat .env"), bash("grep COLOUR .env"), "done"]
    session = run_client(box, script, allow=("Bash", "Read"))
    assert session.model_saw("secret-print") and session.model_saw("heliotrope")
    assert not session.model_saw(key)


def test_a_monitor_is_guarded_too(box, draft):
    monitor = tool("Monitor", command="git reset --hard", description="Reset", timeout_ms=5000)
    script = [tool("ToolSearch", query="select:Monitor"), monitor, "done"]
    assert run_client(box, script, allow=("Bash", "Monitor")).model_saw("[git-reset-hard]")
    assert draft.read_text() == "uncommitted"


def run_the_restores(box, session):
    """Run each command that the guard told the model would bring its work back."""
    told = json.dumps(session.lane()[-1]["messages"])
    for command in re.findall(r"this brings it back:\\n(.*? --yes)", told):
        command = re.sub("^hookrack ", f"{sys.executable} {ROOT}/cli/main.py ", command)
        done = box.run("sh", "-c", command)
        assert done.returncode == 0, done.stdout + done.stderr


def test_alone_it_saves_named_work_and_the_model_learns_how_to_get_it_back(box):
    box.commit({"draft.txt": "committed", "plan.txt": "committed"})
    box.install("security_guard")
    box.write("plan.txt", "stashed")
    box.git("stash")
    box.write("draft.txt", "uncommitted")
    script = [bash("git checkout -- draft.txt"), bash("git stash drop"), bash("cat *.txt"), "done"]
    session = run_client(box, script)
    assert not any(result.get("is_error") for result in session.tool_results)
    assert "committedcommitted" in session.tool_results[-1]["content"] and box.git("stash", "list") == ""
    run_the_restores(box, session)
    assert [(box.project / name).read_text() for name in ("draft.txt", "plan.txt")] == [
        "uncommitted",
        "stashed",
    ]


def test_an_exported_copy_saves_and_restores_with_nothing_else_installed(box):
    box.commit({"src/old.py": "committed"})
    script = box.tmp / "guard.py"
    assert box.hookrack("export", "security_guard", "-o", script).returncode == 0
    entry = {"matcher": "Bash", "hooks": [{"type": "command", "command": f"{sys.executable} -I {script}"}]}
    box.write(box.config / "settings.json", {"hooks": {"PreToolUse": [entry]}})
    new = box.write("src/new.py", "never committed")
    session = run_client(box, [bash("rm -rf src"), "done"])
    assert session.model_saw("[delete-work]") and not new.parent.exists()
    snapshot = re.search(r"undo (\w{8}) ", json.dumps(session.lane()[-1]["messages"]))[1]
    assert box.run(sys.executable, "-I", script, "undo", snapshot, "--yes").returncode == 0
    assert new.read_text() == "never committed"
