"""What a consultation remembers: through a kill, a cancellation and follow-ups, each in a new process."""

import json
import os
import shutil
import signal
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from advisor.council.config import load_config
from advisor.council.deliberation import Deliberation
from advisor.council.ledger import Ledger, Node
from advisor.council.model_pool import ModelPool
from advisor.council.record import find_record
from advisor.council.threads import final_threads
from advisor.council.tiers import TIERS
from advisor.council.turns import TurnRunner
from advisor.project import Project
from tests.support.council import SEND_BACK, ScriptedCouncil, consult, council_json, furnish, role_of, rows
from tests.support.ollama import answer, call, failure
from tests.support.parts import wait_for

pytestmark = pytest.mark.slow


class StallingCouncil(ScriptedCouncil):
    """Leaves its `stall`th request unanswered, and keeps the reply to each of the others."""

    def __init__(self, stall=0, **steps):
        self.stall, self.stalled, self.released = stall, threading.Event(), threading.Event()
        self.exchanges = []
        super().__init__(**steps)

    def _step(self, request):
        if len(self.chats) == self.stall:
            self.stalled.set()
            self.released.wait(120)
        step = super()._step(request)
        reply = {"content": step} if isinstance(step, str) else {"content": "", "tool_calls": [step]}
        self.exchanges.append((request, {"role": "assistant", **reply}))
        return step


def kill(server, started):
    assert server.stalled.wait(120)
    os.kill(json.loads(Path(started["folder"], "metadata.json").read_bytes())["pid"], signal.SIGKILL)
    wait_for(lambda: find_record(".", None).metadata()["status"] == "interrupted")


def spelled(requests):
    return sorted(json.dumps([request["model"], request["messages"]]) for request in requests)


def follow_up(box, server, *more):
    return council_json(box, server.url, "follow-up", "--message", "And the total?", "--wait", *more)


def test_after_a_kill_in_any_call_resume_repeats_only_that_call(box):
    furnish(box, "max_in_flight = 1")
    steps = {"planner": "1. Find the limit.", "critic": SEND_BACK}
    with ScriptedCouncil(**steps) as undisturbed:
        expected = consult(box, undisturbed, "medium", "--wait")
    assert len(undisturbed.chats) == 8
    with StallingCouncil(1, **steps) as server:
        started = consult(box, server)
        for number in range(8):  # one run, killed in each of its calls
            kill(server, started)
            server.stalled.clear()
            server.stall = len(server.chats) + 2 if number < 7 else 0
            done = council_json(box, server.url, "resume", *["--wait"] * (number == 7))
        server.released.set()
    assert spelled(server.chats) == spelled(undisturbed.chats * 2)
    assert done["answer"] == expected["answer"]
    assert (len(rows(done, "model_call")), len(rows(done, "tool_call"))) == (8, 2)


def test_a_kill_between_any_two_rows_loses_nothing(box, monkeypatch):
    """Each row is a commit of its own, so the first rows of a finished run are what a kill leaves."""
    furnish(box)
    ledger = Ledger.create(str(box.tmp / "t.db"), {})
    with ScriptedCouncil(planner="1. Find it.", critic=SEND_BACK, meta_critic=failure(400)) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        pool, project = ModelPool(load_config()), Project(".")

        def run():
            server.chats.clear()
            tier = replace(TIERS["xmax"], reroutes=1)
            return Deliberation(TurnRunner(pool, project, ledger, tier.tool_rounds), tier, "Why?").run()

        findings, requests, events = run(), spelled(server.chats), ledger.events()
        for kept in range(len(events), -1, -1):
            ledger.connection.execute("DELETE FROM events WHERE id > ?", [kept])
            finished = [{**row, "messages": row["input"]} for row in ledger.events(kind="model_call")]
            assert run() == findings
            assert spelled(finished + server.chats) == requests
            assert len(ledger.events(kind="tool_call")) == 4


def test_a_cancelled_run_resumes_on_what_it_had_read(box):
    furnish(box)
    with StallingCouncil(3, planner="1. Find the limit.") as server:
        started = consult(box, server, "low")
        assert server.stalled.wait(120)
        assert "still running" in council_json(box, server.url, "resume")["error"]
        assert council_json(box, server.url, "result")["kind"] == "running"
        assert council_json(box, server.url, "cancel", started["sid"])["cancelled"]
        assert "CANCELLED" in council_json(box, server.url, "result")["summary"]
        box.write("shop/cart.py", "LIMIT = 99\n")
        box.write("README.md", "Another shop.\n")
        assert council_json(box, server.url, "resume", "--wait")["status"] == "completed"
        assert not council_json(box, server.url, "cancel")["cancelled"]
        assert "is complete" in council_json(box, server.url, "resume")["error"]
        server.released.set()
    assert server.chats[3] == server.chats[2] and len(server.chats) == 5


def thread_key(request):
    """A thread is known by its model and its first task."""
    return role_of(request), request["model"], request["messages"][1]["content"]


def test_each_follow_up_request_extends_the_parents_last_request_and_its_reply(box):
    furnish(box)
    verdicts = iter([SEND_BACK])
    with StallingCouncil(meta_critic=lambda _: next(verdicts, "VERDICT: READY")) as server:
        parent = consult(box, server, "xmax", "--wait")
        for _generation in range(2):
            threads = {thread_key(sent): [*sent["messages"], reply] for sent, reply in server.exchanges}
            assert len(threads) == 1 + 4 + 3 + 1 + 1
            server.exchanges.clear()
            child = follow_up(box, server)
            assert (child["parent"], child["effort"], child["missing"]) == (parent["sid"], "xmax", [])
            assert {thread_key(sent) for sent, _ in server.exchanges} == set(threads)
            for sent, _ in server.exchanges:
                thread = threads[thread_key(sent)]
                assert sent["messages"][: len(thread)] == thread
                assert "And the total?" in sent["messages"][len(thread)]["content"]
            shutil.rmtree(parent["folder"])
            parent = child


def test_new_lanes_and_roles_start_from_what_there_is(box):
    furnish(box)
    with ScriptedCouncil(planner="1. Find the limit.") as server:
        consult(box, server, "low", "--wait")
    read = server.of("researcher")[-1]["messages"]
    with ScriptedCouncil() as server:
        follow_up(box, server, "--effort=xmedium")
    assert [request["messages"][: len(read)] for request in server.of("researcher")] == [read] * 8
    assert "Twelve, by shop/cart.py:1." in server.of("critic")[0]["messages"][1]["content"]


def test_the_default_parent_is_the_latest_even_if_it_was_killed(box):
    furnish(box)
    with StallingCouncil(7, planner="1. Find the limit.") as server:
        consult(box, server, "low", "--wait")
        killed = consult(box, server, "low")
        kill(server, killed)
        status = council_json(box, server.url, "status")
        assert (status["status"], status["nodes"][-1]["state"]) == ("interrupted", "stopped")
        child = follow_up(box, server)
        server.released.set()
    assert child["parent"] == killed["sid"] and "interrupted" in child["warnings"][0]


def test_a_thread_that_stopped_at_a_tool_call_gets_its_results(box):
    ledger, node = Ledger.create(str(box.tmp / "t.db"), {}), Node("researcher", "dig", 1, "1")
    reply = {"role": "assistant", "content": "", "tool_calls": [call("glob", pattern=p) for p in "ab"]}
    ledger.add(
        "model_call", node, status="ok", input=[], output={"message": reply}, prompt_tokens=1, output_tokens=1
    )
    ledger.add("tool_call", node, status="ok", tool="glob", input={"pattern": "a"}, output="a.py")
    thread = final_threads(ledger)["researcher"]["1"]["messages"]
    assert [message["content"] for message in thread] == [
        "",
        "a.py",
        "Not run: the consultation stopped first.",
    ]


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"not a database" * 99)])
def test_without_a_database_a_follow_up_reads_the_text_files(box, damage):
    furnish(box)
    with ScriptedCouncil() as server:
        parent = consult(box, server, "low", "--wait")
        damage(Path(parent["folder"], "transcript.db"))
        assert "transcript.db" in council_json(box, server.url, "show", "--raw")["error"]
        server.chats.clear()
        child = follow_up(box, server)
    assert child["status"] == "completed" and "text files" in child["warnings"][0]
    for request in server.chats:
        assert all(text in request["messages"][1]["content"] for text in ("Twelve, by", "The limit is 12"))


@pytest.mark.parametrize("foreseen", [True, False])
def test_a_thread_with_no_room_left_starts_again_and_says_so(box, foreseen):
    furnish(box)

    def writer(request):
        if len(request["messages"]) > 2:
            return failure(400, "the input length exceeds the context length")
        return answer("Twelve.", prompt_tokens=16000 if foreseen else 100)

    with ScriptedCouncil(synthesizer=writer) as server:
        consult(box, server, "low", "--wait")
        child = follow_up(box, server)
    assert child["answered_by"] == "write" and "began again from a summary" in child["missing"][0]
    assert len(server.of("synthesizer")) == (2 if foreseen else 3)
    assert "Twelve." in server.chats[-1]["messages"][1]["content"]
