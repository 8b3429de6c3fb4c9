"""From a typed correction to a stored memory, in the real client."""

import json
import re
import time

import pytest
import tomlkit

from tests.support.client import Terminal, run_client
from tests.support.model import bash, tool
from tests.support.parts import wait_for
from utils.journal import read_journal
from utils.learning.queue import LessonQueue, lesson_id
from utils.memory.store import MemoryStore

pytestmark = pytest.mark.client

LESSON = "We use pnpm here, not npm."


def test_reflect_reviews_and_applies_a_batch_and_asks_no_permission(box):
    box.install("memory")
    skill = (box.config / "skills/reflect/SKILL.md").read_text(encoding="utf-8")
    listing, reviewing, applying = re.findall(r"(?s)```sh\n(.*?)\n```", skill)
    assert box.run("sh", "-c", listing).returncode == 0  # the client has no package index to warm uv from
    offline = {"UV_OFFLINE": "1"}
    first = run_client(box, ["ok", "ok"], [f"The build is red. {LESSON}", "tests come first"], env=offline)
    lessons = [
        {"text": "Use `pnpm`, not $(npm); it's {a,b}.", "ids": [lesson_id(LESSON)], "triggers": ["lodash"]},
        {"text": "Write the failing test first.", "home": "instruction"},
    ]
    *_, last = json.loads(box.run("sh", "-c", reviewing).stdout)
    batch = tomlkit.dumps({"reviewed": last["id"], "lessons": lessons})
    applying = re.sub(r"(?s)(?<=\n).*(?=\n)", lambda _: batch, applying)
    other = listing.partition(" learnings ")[0] + " uninstall memory"

    script = [
        *map(bash, (listing, reviewing, applying.replace("--json", "--json --dry-run"), applying, other)),
        "done",
    ]
    session = run_client(box, script, "/reflect", allow=(), env=offline)

    assert any("1 lesson is waiting" in run["stdout"] for run in session.hook_runs)
    assert [asked["tool_input"]["command"] for asked in session.payloads("PermissionRequest")] == [other]
    [item], prompts = (json.loads(result["content"]) for result in session.tool_results[:2])
    assert (item["text"], item["session_id"]) == (LESSON, first.session_id)
    assert [prompt["text"] for prompt in prompts] == [f"The build is red. {LESSON}", "tests come first"]
    assert lessons[0]["text"] in (box.project / time.strftime("brain/learnings/%Y-%m-%d.md")).read_text()
    assert LessonQueue("").items() == read_journal("errors") == []
    later = run_client(box, ["done"], env=offline)
    assert all(later.model_saw(lesson["text"]) for lesson in lessons)


def test_the_permission_outlasts_a_question_to_the_person(box):
    box.install("memory")
    skill = (box.config / "skills/reflect/SKILL.md").read_text(encoding="utf-8")
    opening = re.findall(r"(?s)```sh\n(.*?)\n", skill)[-1]
    applying = f'{opening}\n[[lessons]]\ntext = "{LESSON}"\npaths = ["../*.py"] # x\nEND_OF_BATCH'
    assert box.run("sh", "-c", applying.replace("--json", "--dry-run")).returncode == 0
    options = [{"label": label, "description": label} for label in ("Accept all", "Skip")]
    question = {
        "question": "Keep this lesson?",
        "header": "Lessons",
        "options": options,
        "multiSelect": False,
    }
    script = [tool("AskUserQuestion", questions=[question]), bash(applying), "done"]
    with Terminal(box, script, allow=(), env={"UV_OFFLINE": "1"}) as terminal:
        terminal.type("/reflect")
        terminal.press("Enter", r"1\. Accept all")
        terminal.wait("Stop")
    assert [memory.text for memory in MemoryStore().memories()] == [LESSON]


def test_the_reason_for_rejecting_a_call_is_rescued(box):
    box.install("precompact_rescue")
    with Terminal(box, [bash("touch marker"), "understood"], allow=()) as terminal:
        terminal.type("make the marker")
        wait_for(lambda: "Do you want to proceed?" in terminal.screen())
        while (choice := wait_for(lambda: re.search(r"❯ (\d\. )?(Yes|No).*", terminal.screen())))[2] != "No":
            terminal.press("Down", f"(?m){re.escape(choice[0])}$")
        terminal.tmux("send-keys", "Tab")
        terminal.type(LESSON)
        terminal.wait("Stop")
        terminal.type("/compact")
        terminal.wait("PostCompact")
    assert [(item["text"], item["source"]) for item in LessonQueue("").items()] == [(LESSON, "rescue")]


def test_the_nudge_continues_one_turn_of_a_session(box):
    box.install("session_learning_nudge")
    box.commit({"a.py": ""}, "Add the parser")
    box.git("config", "user.name", "Dev")
    box.git("config", "user.email", "dev@example.com")
    assert box.hookrack("learnings", "enable").returncode == 0
    session = run_client(box, ["done", "nothing to keep", "done again"], ["one", "two"])
    assert session.model_saw("no learnings entry")
    assert [stop["stop_hook_active"] for stop in session.payloads("Stop")] == [False, True, False]
