"""The background, stop and team hooks together, through one long session in the client's terminal."""

import json
import re
from collections import Counter

import pytest

from tests.support.jobs import finished_jobs, job_command, output_file, release
from tests.support.model import api_error, bash, tool
from tests.support.parts import wait_for
from tests.support.teams import LOAD_SEND_MESSAGE, SPAWN_REVIEWER, send, team_terminal
from utils.journal import read_journal

JOBS = ["build", "tests", "both", "lint"]


@pytest.mark.parametrize(("teammate_mode", "options"), [("in-process", []), ("tmux", ["--fast"])])
def test_nothing_loops_and_no_job_is_lost(box, teammate_mode, options):
    box.install("background", "stops", "teams", *options)
    box.configure("iamok_stop_guard", first_delay_seconds=0.2)
    build, tests, both, lint = (job_command(box, name) for name in JOBS)

    def read(request):
        return tool("Read", file_path=output_file(request))

    def once_the_reviewer_has_written(request):
        # Its last request follows its SendMessage's hooks, so by then the ledger has the message.
        wait_for(lambda: len(terminal.session.lane("REVIEWER")) == len(script["REVIEWER"]))
        return send("reviewer", "Any news?")

    turns = {
        "Start the jobs.": [
            bash(f"{build} | tail -5", run_in_background=True),
            bash(build, timeout=300_000),
            bash(f"{tests} || sleep 60"),
            bash(f"{both} || sleep 60", timeout=300_000),
            bash("sleep 0.2; echo settled | tail -1", timeout=300_000),
            bash(lint, timeout=300),
            *(read, read, "The four jobs are running."),
        ],
        "How far are they?": [read, api_error(529), bash("true"), "They have only started."],
        **{name: [f"The {name} job is done."] for name in JOBS},
        "Check the config.": ["Let me check the config:", bash("ls"), "The config is in order."],
        "Spawn a teammate to review this.": [
            tool("Agent", description="Review", prompt="Look at the code."),
            *(LOAD_SEND_MESSAGE, SPAWN_REVIEWER, once_the_reviewer_has_written, "The reviewer is at work."),
        ],
    }
    script = {
        "main": [turn for replies in turns.values() for turn in replies],
        "REVIEWER": ["I looked.", LOAD_SEND_MESSAGE, send("team-lead", "One bug."), "Sent."],
    }

    def tracked():
        path = box.state / "sessions" / terminal.wait("SessionStart")["session_id"] / "inflight.json"
        return [item["kind"] for item in json.loads(path.read_bytes())["work"]]

    def came_to_rest_on(text):
        return any(stop.get("last_assistant_message") == text for stop in terminal.session.payloads("Stop"))

    with team_terminal(box, teammate_mode, script, allow=("Bash", "Read")) as terminal:
        for cue, replies in turns.items():
            if cue in JOBS:
                wait_for(lambda: tracked() == ["shell"] * (len(JOBS) - len(finished_jobs(box))))
                release(box, cue)
            else:
                terminal.type(cue)
            wait_for(lambda replies=replies: came_to_rest_on(replies[-1]), timeout=180)
        wait_for(lambda: terminal.session.model_saw('"result":"Sent."') and tracked() == ["teammate"])
        session = terminal.session

    launched = [p["tool_response"].get("backgroundTaskId") for p in session.payloads("PostToolUse")]
    prompts = "".join(payload["prompt"] for payload in session.payloads("UserPromptSubmit"))
    completed = re.findall(r"<task-id>(\w+)<.*?<status>(\w+)<", prompts, re.DOTALL)
    assert completed == [(task_id, "completed") for task_id in launched if task_id]
    assert finished_jobs(box) == JOBS
    assert session.model_saw("One bug.") and session.model_saw("starts a subagent, not a teammate")
    assert "without having answered team-lead" in json.dumps(session.lane("REVIEWER"))
    # Beyond its script the lead only takes in the reviewer's message and its going idle.
    assert len(session.lane()) <= len(script["main"]) + 2
    assert len(session.lane("REVIEWER")) == len(script["REVIEWER"])
    assert Counter(entry["hook"] for entry in read_journal("decisions")) == {
        **dict.fromkeys(("force_background_bash", "force_background_sleep"), 2),
        **dict.fromkeys(("no_tail_head_pipes", "no_poll_background", "iamok_stop_guard", "stop_guard"), 1),
        **dict.fromkeys(("teammate_guard", "teammate_idle_nag", "pending_message_guard"), 1),
    }
    assert read_journal("errors") == []
