import json

import pytest

from hooks.memory_recall import handle
from tests.support.events import bash_event, event, tool_event
from utils.journal import read_journal
from utils.memory.record import new_memory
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


def at_start(source="startup", **fields):
    reply = handle(event("SessionStart", source=source, **fields))
    return reply.text if reply else ""


def fill(store, count, wording="The service number{} has a queue of its own, and a port that was reserved."):
    store.add_all([new_memory(wording.format(n), store.projects[0], "test") for n in range(count)])


def test_a_store_that_fits_is_given_whole_in_each_context(store):
    fill(store, 120)
    store.add("Use pnpm.", triggers=["lodash"])
    context = at_start()
    assert context.count("\n- ") == 124 and "lodash" not in context and "More are saved" not in context
    assert recalled("npm install zod") == at_start("resume") == ""
    store.add("Added since.")
    assert at_start("resume").splitlines()[1:] == ["- Added since."]
    store.forget([store.search("alembic")[0].id])
    assert after_compaction().count("\n- ") == 124


def test_past_the_limit_pins_and_rules_come_first_and_search_supplies_the_rest(box, store):
    fill(store, 300)
    store.edit([store.search("number7")[0].id], pinned=True)
    lines = at_start().splitlines()
    assert "number7 " in lines[1] and lines[2:-1] == [f"- {PNPM}"] and "More are saved" in lines[-1]
    assert ALEMBIC in recalled("write the alembic migration")
    line = '{"type":"user","message":{"role":"user","content":"are prices integer cents?"}}\n'
    context = after_compaction(transcript_path=str(box.write("session.jsonl", line)))
    assert all(text in context for text in ("number7 ", PNPM, ALEMBIC, "integer cents"))


@pytest.mark.slow
def test_rules_fill_the_limit_as_claude_code_counts_it_and_crowd_out_nothing_needed(store):
    fill(store, 400, "Never restart number{} 🙂🙂🙂 at night.")
    recalled("write the alembic migration")
    context = after_compaction()
    assert ALEMBIC in context and 9900 < len(f"memory_recall: {context}".encode("utf-16-le")) / 2 <= 10_000


def test_the_start_can_be_left_out(box):
    box.configure("memory_recall", start_characters=0)
    assert at_start() == "" and PNPM in recalled("npm install zod")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tie", "call", "arrives"),
    [
        ({"commands": ["npm install"]}, "cd web && CI=1 sudo /usr/bin/npm --silent install zod", True),
        ({"commands": ["npm install"]}, "bash -lc 'npm install'", True),
        ({"commands": ["npm install"]}, "npm test; pnpm install; echo npm install", False),
        ({"commands": ["pytest"]}, "uv run pytest -x", True),
        ({"commands": ["pytest"]}, "python3 -m pytest -x", True),
        ({"commands": ["pip"]}, ".venv/bin/pip3 install a", True),
        ({"commands": ["docker-compose up"]}, "docker compose up -d", True),
        ({"commands": ["prisma migrate"]}, "pnpm exec prisma migrate dev", True),
        ({"commands": ["prisma migrate"]}, "npx prisma@latest migrate dev", True),
        ({"commands": ["prisma"]}, "pnpm add prisma; python a.py prisma", False),
        ({"commands": ["git push --force*"]}, "git -C x push origin --force-with-lease", True),
        ({"paths": ["migrations/"]}, "sed -i s/a/b/ db/migrations/1.sql", True),
        ({"paths": ["db/migrations"]}, "cd db && echo x > migrations/1.sql", True),
        ({"paths": ["migrations/"]}, "git commit -m 'add migrations'; echo migrations", False),
        ({"paths": ["migrations/"]}, {"file_path": "{project}/db/migrations/1.sql"}, True),
        ({"paths": ["migrations/"]}, {"file_path": "{project}/../other/migrations/1.sql"}, False),
        ({"paths": ["migrations/"]}, {"file_path": "{project}/old_migrations/1.sql"}, False),
        ({"paths": ["*.ipynb"]}, {"notebook_path": "{project}/a b/c.ipynb"}, True),
        ({"paths": ["src/**/*.ts"]}, {"file_path": "src/a.ts"}, True),
        ({"paths": ["src/*.ts"]}, {"file_path": "lib/src/a.ts"}, False),
        ({"paths": ["app/[id]/page.tsx"]}, {"file_path": "app/[id]/page.tsx"}, True),
        ({"paths": ["~/.config/app"]}, "cat ~/.config/app/x", True),
        ({"paths": ["café/"]}, {"file_path": "cafe\u0301/menu"}, True),
    ],
)
def test_a_tied_memory_arrives_at_the_call_that_touches_it(box, store, tie, call, arrives):
    store.add("Tied.", **tie)
    if isinstance(call, str):
        reply = handle(bash_event(call))
    else:
        reply = handle(
            tool_event("Edit", {key: path.format(project=box.project) for key, path in call.items()})
        )
    assert bool(reply and "- Tied." in reply.text) is arrives


def test_it_arrives_once_for_each_agent_and_context_and_only_in_its_project(box, store):
    memory, _ = store.add(PNPM, commands=["npm"])

    def arrives(**fields):
        return bool(handle(tool_event("Bash", {"command": "npm ci"}, **fields)))

    at_start()
    assert [arrives(), arrives(), arrives(agent_id="a1"), arrives(agent_id="a1")] == [
        True,
        False,
        True,
        False,
    ]
    after_compaction()
    assert [arrives(cwd=str(box.tmp)), arrives()] == [False, True]
    store.forget([memory.id])
    assert not arrives(session_id="another")


def test_a_tie_that_was_written_into_the_file_is_seen(box):
    path = box.state / "memory" / "memories.json"
    stored = json.loads(path.read_bytes())
    stored["memories"][0]["commands"] = ["yarn"]
    box.write(path, stored)
    assert PNPM in handle(bash_event("yarn add zod")).text


@pytest.mark.slow
def test_the_log_shows_what_was_recalled(box, store):
    store.add(ALEMBIC, commands=["alembic"])
    box.run_hook("memory_recall", event("UserPromptSubmit", prompt="npm install zod"))
    answer = json.loads(box.run_hook("memory_recall", bash_event("alembic revision")).stdout)
    assert set(answer["hookSpecificOutput"]) == {"hookEventName", "additionalContext"}
    shown = box.hookrack("log").stdout
    assert PNPM in shown and ALEMBIC in shown


def test_the_budget_drops_whole_memories(box, store):
    store.add("With pnpm and npm, " + "and so on, " * 100)
    box.configure("memory_recall", max_characters=400)
    context = recalled("pnpm or npm?")
    assert len(context) <= 400 and PNPM in context and "so on" not in context


def test_one_text_saved_here_and_globally_comes_once(store):
    store.add(PNPM, is_global=True)
    assert recalled("pnpm or npm?").count(PNPM) == 1
    assert recalled("pnpm or npm?") == ""


@pytest.mark.slow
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


def test_a_tied_path_may_list_choices_in_braces(store):
    store.add("No default exports.", paths=["{app,lib}/**/*.{ts,tsx}"])
    assert not handle(bash_event("cat lib/a.js web/a.ts"))
    assert "No default exports." in handle(bash_event("cat lib/b/a.tsx")).text


def test_a_path_from_the_root_is_found_in_a_worktree_that_the_agent_has_entered(box, monkeypatch):
    box.commit({"a": ""})
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.project))
    MemoryStore().add("The API is versioned.", paths=["src/api/**"])
    box.git("worktree", "add", "-q", tree := box.project / ".claude/worktrees/task")
    assert (
        "versioned" in handle(tool_event("Edit", {"file_path": f"{tree}/src/api/a.py"}, cwd=str(tree))).text
    )
