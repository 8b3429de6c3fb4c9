"""Tiers, outages and trust, through the command and its detached process."""

import json
import shlex
import sqlite3
import threading
from collections import Counter
from pathlib import Path

import pytest

from advisor.council.tiers import TIERS
from tests.support.council import (
    SEND_BACK,
    ScriptedCouncil,
    consult,
    council_json,
    furnish,
    research,
    role_of,
    rows,
    run_council,
)
from tests.support.ollama import answer, call, failure
from tests.support.parts import wait_for

pytestmark = pytest.mark.slow

DOWN = failure(400, "out of order")
LONG_PLAN = "\n".join(f"{number}. Item {number}." for number in range(1, 9))


def down_for(*models, otherwise):
    def step(request):
        if request["model"] in models:
            return DOWN
        return otherwise(request) if callable(otherwise) else otherwise

    return step


# The planner fills every lane, and the critics send one item back for as long as they may.
@pytest.mark.parametrize(
    ("effort", "lanes", "critics", "meta_critics"),
    [
        ("low", 2, 0, 0),
        ("medium", 3 + 1, 2, 0),
        ("high", 4 + 2, 3, 0),
        ("max", 6 + 4, 5, 0),
        ("xmedium", (3 + 1) * 2, 2, 0),
        ("xhigh", (4 + 2) * 2, 3, 0),
        ("xmax", (6 + 4) * 2, 5 * 3, 5),
    ],
)
def test_the_calls_of_every_tier(box, effort, lanes, critics, meta_critics):
    furnish(box)
    with ScriptedCouncil(planner=LONG_PLAN, critic=SEND_BACK, meta_critic=SEND_BACK) as server:
        done = consult(box, server, effort, "--wait")
    expected = Counter(
        planner=1, researcher=lanes * 2, critic=critics, meta_critic=meta_critics, synthesizer=1
    )
    assert server.calls() == +expected
    recorded = rows(done, "model_call")
    assert Counter((row["role"], row["model"]) for row in recorded) == Counter(
        (role_of(request), request["model"]) for request in server.chats
    )
    assert ("dig-b" in {row["model"] for row in recorded}) == effort.startswith("x")
    assert len(rows(done, "tool_call")) == lanes
    assert len(rows(done, "node_enter")) == len(rows(done, "node_exit")) == 2 + lanes + critics + meta_critics
    assert ("rounds ran out: Find the callers." in done["summary"]) == (effort != "low")
    assert len(done["warnings"]) == effort.startswith("x")
    assert not any("format" in request for request in server.chats)


def test_each_base_tier_allows_more_than_the_last():
    for field in ("rounds", "reroutes", "tool_rounds", "minutes"):
        values = [getattr(TIERS[name], field) for name in ("low", "medium", "high", "max")]
        assert values == sorted(set(values))


def test_a_reroute_extends_the_lane_that_the_critic_names(box):
    furnish(box)
    verdicts = iter(["**Verdict:** needs more\n2. Check the rounding.", "VERDICT: READY"])
    with ScriptedCouncil(critic=lambda _: next(verdicts)) as server:
        done = consult(box, server, "high", "--wait")
    assert (done["verdict"], done["missing"], server.calls()["researcher"]) == ("ready", [], 6)
    tasks = [m["content"] for m in server.of("researcher")[-1]["messages"] if m["role"] == "user"]
    assert [task.splitlines()[-1] for task in tasks] == ["Find the total.", "Check the rounding."]
    assert "round 2: Check the rounding." in server.of("synthesizer")[0]["messages"][-1]["content"]


def test_tool_rounds_end_in_a_forced_report(box):
    furnish(box)

    def restless(request):
        line = len(request["messages"])
        return call("read_file", path="README.md", end_line=line) if request.get("tools") else "Done."

    with ScriptedCouncil(planner="No plan.", researcher=restless) as server:
        done = consult(box, server, "low", "--wait")
    assert (server.calls()["researcher"], len(rows(done, "tool_call"))) == (4, 3)


def test_the_meta_critic_sees_no_names_and_the_warning_comes_once(box):
    furnish(box)
    with ScriptedCouncil(critic=lambda request: f"I am {request['model']}.\nVERDICT: READY") as server:
        done = run_council(box, server.url, "consult", "--effort=xmax", "--wait", stdin="Why?")
    (request,) = server.of("meta_critic")
    shown = request["messages"][-1]["content"]
    assert all(f"## Critic {number}\n" in shown for number in (1, 2, 3)) and "judge" not in shown
    assert done.stderr.startswith("Warning: xmax runs each lane on 2 models and asks 3 critics")
    assert (done.stdout + done.stderr).count("2.0x the cost of max") == 1
    assert "researcher/r1/2b (dig-b): read_file" in done.stderr
    assert "## critic/r1/3 (judge-c)" in run_council(box, server.url, "show").stdout


@pytest.mark.parametrize(("settings", "most"), [("", 3), ("max_in_flight = 1", 1), ("max_in_flight = 0", 12)])
def test_calls_in_flight_are_capped(box, settings, most):
    furnish(box, settings)
    inside, seen, full = [], [], threading.Event()

    def crowded(request):
        inside.append(request)
        seen.append(len(inside))
        if len(inside) >= most and not full.is_set():
            full.wait(0.3)  # a chance for one too many to arrive
            full.set()
        full.wait(60)
        inside.pop()
        return "Nothing."

    with ScriptedCouncil(planner=LONG_PLAN, researcher=crowded) as server:
        consult(box, server, "xmax", "--wait")
    assert max(seen) == most


def test_the_record_and_its_report(box):
    furnish(box)
    box.git("init", "-q")
    cited = "See shop/cart.py:1, `shop/cart.py:90` and gone.py:3.\x1b[2J"
    with ScriptedCouncil(synthesizer=answer(cited, prompt_tokens=700, tokens=33)) as server:
        done = consult(box, server, "medium", "--wait")
    folder = box.project / ".claude-hooks" / "consultants" / done["sid"]
    assert ".claude-hooks" not in box.git("status", "--porcelain", "-uall")
    assert (folder / "summary.md").read_text(encoding="utf-8") == done["summary"]
    assert "The limit is 12" in (folder / "transcript.md").read_text(encoding="utf-8")
    assert json.loads((folder / "metadata.json").read_bytes())["version"] == 1
    assert "shop/cart.py:1, `shop/cart.py:90` [unverified] and gone.py:3 [unverified]." in done["answer"]
    assert "1 of 3 cited places exist" in done["summary"] and "\x1b" not in done["summary"]
    assert "| synthesizer | write | 1 | 0 | 700 | 33 |" in done["summary"]
    assert "| all |  | 7 | 0 | 1,300 | 93 |" in done["summary"]
    copy = box.tmp / "copy.db"
    copy.write_bytes((folder / "transcript.db").read_bytes())
    facts = "SELECT *, (SELECT count(*) FROM events) FROM pragma_journal_mode, pragma_user_version"
    assert sqlite3.connect(copy).execute(facts).fetchone() == ("wal", 1, 7 + 2 + 5 * 2)


def test_failed_lanes_and_critics_do_not_sink_the_run(box):
    furnish(box)
    steps = {
        "planner": DOWN,
        "researcher": down_for("dig", otherwise=research),
        "critic": down_for("judge", otherwise="VERDICT: READY"),
        "meta_critic": DOWN,
    }
    with ScriptedCouncil(**steps) as server:
        done = consult(box, server, "xmax", "--wait")
    assert (done["status"], done["verdict"]) == ("completed", "ready")
    who = ["The planner (plan)", "Researcher 1 (dig)", "Critic 1 (judge)", "The meta-critic (judge-b)"]
    assert [note.partition(" failed: ")[0] for note in done["missing"]] == who
    assert all(name in done["summary"].partition("## What is missing")[2] for name in who)


def test_an_outage_is_waited_out_and_starves_no_other_lane(box):
    furnish(box, "max_in_flight = 1")
    config = box.config / "consultants.toml"
    config.write_text(config.read_text().replace("max_wait_seconds = 0", "max_wait_seconds = 90"))

    def flaky(request):
        return failure(503, retry_after=80) if request["model"] == "dig-b" else research(request)

    with ScriptedCouncil(researcher=flaky) as server:
        started = consult(box, server, "xmedium")
        wait_for(lambda: len(rows(started, "node_exit")) == 3 and len(rows(started, "retry")) >= 2)
        nodes = council_json(box, server.url, "status")["nodes"]
        assert council_json(box, server.url, "cancel")["cancelled"]
    states = {node["lane"]: node["state"] for node in nodes if node["role"] == "researcher"}
    assert states == {"1": "done", "1b": "waiting", "2": "done", "2b": "waiting"}
    assert all("next in 80 s" in row["error"] for row in rows(started, "retry"))


@pytest.mark.parametrize("effort", ["low", "xmax"])
def test_the_synthesizer_falls_back_in_order(box, effort):
    furnish(box)

    def writers(request):
        return {"write": failure(503), "write-b": DOWN, "write-c": "Twelve."}[request["model"]]

    with ScriptedCouncil(synthesizer=writers) as server:
        done = consult(box, server, effort, "--wait")
    requests = server.of("synthesizer")
    assert [request["model"] for request in requests] == ["write"] * 5 + ["write-b", "write-c"]
    assert requests[-1]["messages"] == requests[0]["messages"]
    assert (done["answered_by"], len(done["missing"])) == ("write-c", 2)
    assert [(row["model"], row["status"]) for row in rows(done, "model_call")][-1] == ("write-c", "ok")


@pytest.mark.parametrize("keeps_database", [True, False])
def test_a_degraded_run_is_recovered_by_its_own_command_for_one_call(box, keeps_database):
    furnish(box)
    with ScriptedCouncil(synthesizer=DOWN, critic="Sound work.\nVERDICT: READY") as server:
        done = consult(box, server, "medium", "--wait")
    assert (done["ok"], done["status"]) == (False, "degraded")
    banner, _, rest = done["summary"].partition("\n## ")
    assert "DEGRADED" in banner and "The limit is 12" in rest and "Sound work." in rest
    if not keeps_database:
        Path(done["folder"], "transcript.db").unlink()
    with ScriptedCouncil() as server:
        recovered = council_json(box, server.url, *shlex.split(banner.split("`")[1])[1:], cwd=box.home)
    assert (recovered["status"], recovered["parent"]) == ("completed", done["sid"])
    (request,) = server.chats
    assert all(text in json.dumps(request) for text in ("What is the limit?", "limit is 12", "Sound work."))


def test_a_degraded_run_can_be_researched_further_or_resumed(box):
    furnish(box)
    with ScriptedCouncil(synthesizer=DOWN) as server:
        sid = consult(box, server, "low", "--wait")["sid"]
    with ScriptedCouncil() as server:
        assert council_json(box, server.url, "resume", "--wait")["status"] == "completed"
        assert server.calls() == {"synthesizer": 1}
        server.steps["synthesizer"] = DOWN
        council_json(box, server.url, "follow-up", sid, "--message=More?", "--wait")
        council_json(box, server.url, "follow-up", "--message=More?", "--research", "--wait")
    assert server.calls()["planner"] == 2


def test_a_run_in_which_everything_failed_can_be_resumed(box):
    furnish(box)
    with ScriptedCouncil(models={}) as server:
        failed = consult(box, server, "medium", "--wait")
    assert (
        failed["status"] == "failed"
        and "write-c`, or choose another with `claude-consultants" in failed["summary"]
    )
    with ScriptedCouncil() as server:
        done = council_json(box, server.url, "resume", "--wait")
    assert (done["status"], done["missing"], len(server.chats)) == ("completed", [], 7)


@pytest.mark.parametrize("useless", ["", '<tool_call>{"name": "read_file"}</tool_call>'])
def test_resume_asks_again_where_the_replies_were_of_no_use(box, useless):
    furnish(box)

    def reads_then_fails(request):
        return research(request) if len(request["messages"]) == 2 else useless

    with ScriptedCouncil(researcher=reads_then_fails, synthesizer=useless) as server:
        assert consult(box, server, "low", "--wait")["status"] == "failed"
        assert council_json(box, server.url, "resume", "--wait")["status"] == "failed"
    with ScriptedCouncil() as server:
        done = council_json(box, server.url, "resume", "--wait")
    assert (done["status"], done["missing"]) == ("completed", [])
    assert server.calls() == {"researcher": 2, "synthesizer": 1} and len(rows(done, "tool_call")) == 2
    assert all(request["tools"] for request in server.of("researcher"))


def test_a_restart_of_the_server_is_waited_out(box):
    furnish(box, "attempts = 1000")
    config = box.config / "consultants.toml"
    config.write_text(config.read_text().replace("max_wait_seconds = 0", "max_wait_seconds = 0.1"))
    stopped = threading.Event()

    def plan(_):
        stopped.wait(120)
        return "1. Find the limit."

    with ScriptedCouncil(planner=plan) as server:
        started = consult(box, server, "low")
        wait_for(lambda: server.chats)
    stopped.set()
    wait_for(lambda: len(rows(started, "retry")) > 5 or len(rows(started, "node_exit")) > 1)

    class Restarted(ScriptedCouncil):
        def server_bind(self):
            self.server_address = server.server_address
            super().server_bind()

    with Restarted():
        done = council_json(box, server.url, "result", "--wait")
    assert (done["status"], done["missing"]) == ("completed", [])


def test_a_deadline_skips_to_synthesis(box):
    furnish(box, "deadline_minutes = 0.02")
    with ScriptedCouncil(researcher=answer("Too late.", delay=120)) as server:
        done = consult(box, server, "max", "--wait")
    assert done["status"] == "completed" and done["missing"][0].startswith("The deadline passed")
    assert "critic" not in server.calls() and server.calls()["synthesizer"] == 1


def test_reports_are_never_cut_in_silence(box):
    furnish(box, "context = 2048")
    with ScriptedCouncil(researcher="A finding.\n" * 900) as server:
        done = consult(box, server, "low", "--wait")
    assert len(json.dumps(server.of("synthesizer")[0]["messages"])) < 2048 * 3
    assert "saw only part of the reports" in done["summary"]
