import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hooks.capture_learning import handle
from tests.support.events import event
from tests.support.ollama import ScriptedOllama, unused_host
from tests.support.parts import wait_for
from utils.journal import read_journal
from utils.learning.queue import LessonQueue

RULE = "no, we use poetry here, not pip"


def submit(box, prompt, cwd=None, **options):
    payload = event("UserPromptSubmit", prompt=prompt, cwd=str(cwd or box.project))
    done = box.run_hook("capture_learning", payload, **options)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_lesson_is_queued_for_the_project_from_any_of_its_folders(box):
    box.commit({"src/a.py": ""})
    submit(box, RULE, cwd=box.project / "src")
    assert [(item["text"], item["session_id"]) for item in LessonQueue("").items()] == [(RULE, "session-1")]
    assert LessonQueue(str(box.tmp)).items() == []


def test_an_ordinary_prompt_writes_nothing(box):
    submit(box, "fix the failing test")
    assert not box.stored_state()


def test_the_person_hears_of_new_lessons_once_a_day(monkeypatch):
    def notice():
        reply = handle(event("SessionStart", source="startup"))
        return reply and reply.as_json("SessionStart")["systemMessage"]

    assert notice() is None
    handle(event("UserPromptSubmit", prompt=RULE))
    with monkeypatch.context() as unattended:
        unattended.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
        notice()
    assert notice().startswith("1 lesson is waiting for review. Type /reflect")
    handle(event("UserPromptSubmit", prompt="Never edit dist.py by hand."))
    assert notice() is None
    strftime = time.strftime
    for day, heard in (("2100-01-01", True), ("2100-01-02", False)):
        monkeypatch.setattr(time, "strftime", lambda form, *at, day=day: strftime(form, *at) if at else day)
        assert bool(notice()) is heard


def test_sessions_that_capture_at_once_lose_nothing(box):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: submit(box, f"Never edit module{n} by hand."), range(8)))
    assert len(LessonQueue("").items()) == 8


@pytest.mark.parametrize("stdin", ["", "not json", "[]", '{"prompt": 3}'])
def test_bad_input_fails_silent_and_is_logged(box, stdin):
    done = box.run_hook("capture_learning", stdin)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert [entry["hook"] for entry in read_journal("errors")] == ["capture_learning"]


@pytest.mark.slow
def test_the_second_pass_runs_after_the_hook_has_returned(box):
    box.configure("learnings", second_pass=True, model="scripted")
    returned = threading.Event()

    def answer(_):
        assert returned.wait(60)
        return '{"lesson": true, "rule": "Use poetry."}'

    with ScriptedOllama(answer) as server:
        submit(box, RULE, env={"OLLAMA_HOST": server.url})
        assert "advisor" not in LessonQueue("").items()[0]
        returned.set()
        assert wait_for(lambda: LessonQueue("").items()[0].get("suggestion")) == "Use poetry."


@pytest.mark.slow
def test_without_a_model_the_lesson_stays_and_the_failure_is_logged(box):
    box.configure("learnings", second_pass=True)
    submit(box, RULE, env={"OLLAMA_HOST": unused_host()})
    assert "second pass failed" in wait_for(lambda: read_journal("errors"))[0]["message"]
    assert len(LessonQueue("").items()) == 1


def test_a_repository_cannot_turn_the_second_pass_on(box):
    box.configure("learnings", project=True, second_pass=True)
    assert LessonQueue("").settings["second_pass"] is False
