import sys

import pytest

from hooks.memory_recall import handle
from tests.support.events import event
from tests.support.parts import RACK
from utils.journal import read_journal
from utils.memory.store import MemoryStore

PNPM = "Install packages with pnpm, never npm."
ALEMBIC = "Alembic migrations need a downgrade."


@pytest.fixture(autouse=True)
def store():
    store = MemoryStore()
    for text in (PNPM, ALEMBIC, "Prices are integer cents."):
        store.add(text)
    return store


def recalled(prompt, **fields):
    reply = handle(event("UserPromptSubmit", prompt=prompt, **fields))
    return reply.text if reply else ""


def after_compaction(**fields):
    reply = handle(event("SessionStart", source="compact", **fields))
    return reply.text if reply else ""


def test_only_the_relevant_memory_is_added_and_once_per_session():
    context = recalled("npm install zod")
    assert PNPM in context and len(context.splitlines()) == 2
    assert recalled("now npm install react") == ""
    assert PNPM in recalled("npm install zod", session_id="another")


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "make the button blue",
        "<task-notification>\n<summary>npm install with pnpm</summary></task-notification>",
        "<system-reminder>pnpm npm packages</system-reminder>make the button blue",
    ],
)
def test_nothing_is_added_or_written(box, prompt):
    assert recalled(prompt) == ""
    assert not (box.state / "sessions").exists()


def test_a_compaction_brings_back_what_was_needed_unless_it_was_forgotten(store):
    recalled("npm install zod")
    recalled("write the alembic migration")
    store.forget([store.search("alembic")[0].id])
    assert after_compaction().count("\n- ") == 1
    assert recalled("npm install react") == ""


def test_after_a_compaction_the_latest_prompts_are_the_query(box):
    line = '{"type":"user","message":{"role":"user","content":"write the alembic migration"}}\n'
    context = after_compaction(transcript_path=str(box.write("session.jsonl", line)))
    assert ALEMBIC in context and PNPM not in context


def test_what_a_compaction_had_no_room_for_can_come_again(box):
    recalled("npm install zod")
    recalled("write the alembic migration")
    box.configure("memory_recall", max_memories=1)
    assert ALEMBIC in after_compaction()
    assert PNPM in recalled("npm install react")


def test_the_budget_drops_whole_memories(box, store):
    store.add("With pnpm and npm, " + "and so on, " * 100)
    box.configure("memory_recall", max_characters=400)
    context = recalled("pnpm or npm?")
    assert len(context) <= 400 and PNPM in context and "so on" not in context


def test_one_text_saved_here_and_globally_comes_once(store):
    store.add(PNPM, is_global=True)
    assert recalled("pnpm or npm?").count(PNPM) == 1
    assert recalled("pnpm or npm?") == ""


@pytest.mark.parametrize("fault", ["input", "store", "server"])
def test_a_failure_is_silent_and_logged(box, fault):
    if fault == "store":
        box.write(box.state / "memory" / "memories.json", {"version": 99})
    if fault == "server":
        box.configure("memory", postgres="dbname=x", postgres_script=str(box.tmp / "gone.py"))
    done = box.run_hook(
        "memory_recall", "{" if fault == "input" else event("UserPromptSubmit", prompt="pnpm")
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert [entry["hook"] for entry in read_journal("errors")] == ["memory_recall"]


def test_the_usual_path_imports_nothing_heavy(box):
    stdin = '{"hook_event_name": "UserPromptSubmit", "prompt": "npm install zod"}'
    done = box.run(sys.executable, "-S", "-X", "importtime", RACK / "hooks" / "memory_recall.py", stdin=stdin)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert PNPM in done.stdout
    assert imported & {"dataclasses", "typing", "pathlib", "subprocess", "hashlib", "utils.redact"} == set()
