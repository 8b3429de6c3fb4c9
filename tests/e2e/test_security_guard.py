"""The guard in the real client. Unstopped, each command would only touch the sandbox's own files."""

import pytest

from tests.support.client import Terminal, run_client
from tests.support.model import bash, tool
from tests.support.parts import wait_for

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
        # The client ignores keys for a moment after it opens a question.
        wait_for(lambda: terminal.tmux("send-keys", "Enter") or "Do you want" not in terminal.screen())
        terminal.wait("Stop")
    assert draft.read_text() == "committed"


def test_a_credential_file_stays_out_of_the_conversation(box, draft):
    secrets = box.write(".env", "COLOUR=heliotrope\n")
    script = [tool("Read", file_path=str(secrets)), bash("cat .env"), bash("cut -d= -f1 .env"), "done"]
    session = run_client(box, script, allow=("Bash", "Read"))
    assert session.model_saw("secret-print") and session.model_saw("COLOUR")
    assert not session.model_saw("heliotrope")


def test_a_monitor_is_guarded_too(box, draft):
    monitor = tool("Monitor", command="git reset --hard", description="Reset", timeout_ms=5000)
    script = [tool("ToolSearch", query="select:Monitor"), monitor, "done"]
    assert run_client(box, script, allow=("Bash", "Monitor")).model_saw("[git-reset-hard]")
    assert draft.read_text() == "uncommitted"
