import pytest

from tests.support.client import Terminal, run_client
from tests.support.model import api_error, bash
from tests.support.parts import wait_for
from utils.journal import read_journal
from utils.state import read_state, session_state_path

WAKE_UP = "cut off by an API error"


@pytest.fixture(autouse=True)
def installed(box):
    box.install("iamok_stop_guard")
    box.configure("iamok_stop_guard", first_delay_seconds=0.2, max_retries=2)


def test_errors_are_ridden_out_and_progress_renews_the_budget(box):
    script = [api_error(529), api_error(500), bash("touch one"), api_error(429), api_error(500), "[IAMOK]"]
    session = run_client(box, script, results=5)
    assert session.model_saw(WAKE_UP)
    assert (box.project / "one").exists()
    assert session.payloads("Stop")[-1]["last_assistant_message"] == "[IAMOK]"
    assert not read_journal("errors")


def test_in_the_terminal_it_gives_up_and_doctor_says_so(box):
    with Terminal(box, [api_error(500)] * 9) as terminal:
        terminal.type("Do the work.")
        wait_for(lambda: read_journal("errors"))
        assert len(terminal.session.lane()) == 3
        terminal.model.lanes["main"][:] = [api_error(401)] * 9
        terminal.type("Try once more.")
        wait_for(lambda: read_journal("errors")[1:])
    report = " ".join(box.hookrack("doctor").stdout.split())
    assert "after 2 retries" in report and "waiting cannot fix" in report


@pytest.mark.parametrize("line", ["Carry on, please.", "/clear"])
def test_it_does_not_wake_a_session_that_the_person_has_taken_over(box, line):
    box.configure("iamok_stop_guard", first_delay_seconds=600)
    ended = box.root / "ended"
    settings = box.config / "settings.json"
    settings.write_text(settings.read_text().replace("; case $? in", f"; s=$?; echo $s >{ended}; case $s in"))
    with Terminal(box, [api_error(500), "Resumed."]) as terminal:
        terminal.type("Do the work.")
        path = session_state_path(terminal.wait("StopFailure")["session_id"], "iamok_stop_guard.json")
        wait_for(lambda: read_state(path).get("ticket"))
        terminal.type(line)
        assert wait_for(lambda: ended.exists() and ended.read_text()) == "0\n"
        assert not terminal.session.model_saw(WAKE_UP)
