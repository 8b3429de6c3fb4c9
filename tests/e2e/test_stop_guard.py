from tests.support.client import Terminal, run_client
from tests.support.model import bash

STALL = "Let me check the config:"
NUDGE = "but called no tool"


def test_a_stall_is_sent_back_and_the_work_gets_done(box):
    box.install("stop_guard")
    session = run_client(box, [STALL, bash("touch checked"), "The config is fine."])
    assert session.model_saw(NUDGE)
    assert (box.project / "checked").exists()
    assert len(session.payloads("Stop")) == 2


def test_tool_calls_between_stalls_do_not_renew_the_budget_but_a_prompt_does(box):
    box.install("stop_guard")
    script = [STALL, bash("true")] * 3 + [STALL, STALL, "Done."]
    session = run_client(box, script, ["go", "again"])
    continued = [stop["stop_hook_active"] for stop in session.payloads("Stop")]
    assert continued == [False, True, True, True, False, True]


def test_waiting_on_a_live_job_is_no_stall(box):
    box.install("stop_guard")
    job = bash("until [ -e release ]; do sleep 0.1; done", run_in_background=True)
    release = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch release"}]}]}}
    session = run_client(box, [job, "Running the suite now.", "It passed."], settings=release, results=2)
    assert session.payloads("Stop")[0]["background_tasks"]
    assert not session.model_saw(NUDGE)


def test_the_prose_check_corrects_an_excuse(box):
    box.install("stop_guard")
    box.configure("stop_guard", prose_check_enabled=True)
    session = run_client(box, ["Two of five are done. Shall I continue?", "All five are done."])
    assert session.model_saw("You were asked to do the whole task.")


def test_in_the_terminal_a_wrap_up_lets_the_same_words_pass(box):
    box.install("stop_guard")
    with Terminal(box, [STALL, STALL, "Done."]) as terminal:
        terminal.type("Let's wrap up for today.")
        terminal.wait("Stop")
        terminal.type("One more thing, please.")
        terminal.wait("Stop", 3)
        stops = terminal.session.payloads("Stop")
    assert [stop["stop_hook_active"] for stop in stops] == [False, False, True]
