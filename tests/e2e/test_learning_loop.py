"""From a typed correction to a stored memory, in the real client."""

import json
import re
import time

from tests.support.client import Terminal, run_client
from tests.support.model import bash
from tests.support.parts import wait_for
from utils.journal import read_journal
from utils.learning.queue import LessonQueue, lesson_id
from utils.memory.store import MemoryStore

LESSON = "We use pnpm here, not npm."


def test_a_captured_lesson_is_applied_by_the_skills_own_commands(box):
    box.install("memory", "capture_learning")
    skill = (box.config / "skills/reflect/SKILL.md").read_text(encoding="utf-8")
    commands = re.findall(r"(?s)```sh\n(.*?)```", skill)
    listing = next(command for command in commands if "learnings list" in command)
    applying = next(command for command in commands if "learnings apply" in command)
    applying = applying.replace(" ID ", f" {lesson_id(LESSON)} ").replace("\nLESSON\n", "\nUse `pnpm`.\n")
    assert box.run("sh", "-c", listing).returncode == 0  # the client has no package index to warm uv from

    script = ["ok", bash(listing), bash(applying), "done"]
    session = run_client(box, script, [f"The build is red. {LESSON}", "/reflect"], env={"UV_OFFLINE": "1"})

    assert session.model_saw("The distillation guard")
    [item] = json.loads(session.tool_results[0]["content"])
    assert (item["text"], item["session_id"]) == (LESSON, session.session_id)
    assert "- Use `pnpm`." in (box.project / time.strftime("brain/learnings/%Y-%m-%d.md")).read_text()
    assert [memory.text for memory in MemoryStore().memories()] == ["Use `pnpm`."]
    assert LessonQueue("").items() == read_journal("errors") == []


def test_the_reason_for_rejecting_a_call_is_rescued(box):
    box.install("precompact_rescue")
    with Terminal(box, [bash("touch marker"), "understood"], allow=()) as terminal:
        terminal.type("make the marker")
        wait_for(lambda: "Do you want to proceed?" in terminal.screen())
        for _ in range(5):
            time.sleep(0.5)
            if re.search(r"❯ (\d\. )?No", terminal.screen()):
                break
            terminal.tmux("send-keys", "Down")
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
