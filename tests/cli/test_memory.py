"""`hookrack memory`, and what doctor says about the store."""

import json
import shutil
import sys

import pytest

from cli.doctor.checks.memory import check
from cli.memory.export_file import parse_export
from cli.memory.learnings_file import read_learnings
from tests.support.events import event
from tests.support.ollama import ScriptedOllama, unused_host
from tests.support.parts import ROOT
from tests.support.postgres import database, free_port, postgres_server  # noqa: F401
from utils.errors import UserError
from utils.memory.remote import POSTGRES_STORE_SCRIPT
from utils.memory.store import MemoryStore


def memory(box, *arguments, **options):
    done = box.hookrack("memory", *arguments, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.slow
def test_add_search_list_forget(box):
    assert "No memories yet" in memory(box, "list")
    assert "Remembered" in memory(box, "add", "-", stdin="\ufeffUse [red]pg_dump[/red] \x1b[2J :smile:\r\n")
    assert "[red]pg_dump[/red] \\x1b[2J" in memory(box, "search", "pg-dump", env={"COLUMNS": "200"})
    assert "No memory is relevant" in memory(box, "search", "--relevant", "paint", "it", "red")
    [stored] = json.loads(memory(box, "list", "--json"))
    assert (stored["text"][:4], stored["project"], stored["source"]) == ("Use ", str(box.project), "manual")
    assert "pg_dump" in memory(box, "forget", stored["id"])
    assert MemoryStore().memories() == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["forget", "abcd"], "No memory has the id"),
        (["import", "gone.json"], "gone.json"),
        (["export", "no/such/folder.json"], "folder that exists"),
        (["edit", "abcd"], "Give the new text"),
        (["embed"], "embedding_model"),
        (["search", "x", "--limit", "0"], "from 1"),
    ],
)
def test_a_mistake_is_named(box, arguments, cause):
    done = box.hookrack("memory", *arguments)
    assert done.returncode and cause in done.stderr and "Traceback" not in done.stderr


@pytest.mark.service
def test_everything_moves_to_postgres_and_back(box, request):
    MemoryStore().add("Café prices are in cents.\nAlways.", source="reflect", triggers=["money"], pinned=True)
    MemoryStore().add("Answer in English.", is_global=True)
    MemoryStore(str(box.tmp)).add("Another project's rule.")
    original = memory(box, "export")
    box.configure("memory", postgres=request.getfixturevalue("database").url())
    assert "Imported 3" in memory(box, "import", stdin=memory(box, "export", "--local"))
    memory(box, "export", "all.json")
    assert (box.project / "all.json").read_text(encoding="utf-8") == original
    shutil.rmtree(box.state / "memory")
    memory(box, "import", "--local", "all.json")
    assert json.loads(memory(box, "import", "--local", "--json", "all.json"))["already_there"] == 3
    assert memory(box, "export", "--local") == original


@pytest.mark.slow
def test_a_damaged_store_does_not_replace_a_good_export(box):
    MemoryStore().add("Prices are in cents.")
    memory(box, "export", "all.json")
    box.write(box.state / "memory" / "memories.json", "{")
    assert "Memories in its index: 1" in problems()
    (box.state / "memory" / "memories.index.db").unlink()
    assert "Repair its JSON" in box.hookrack("memory", "export", "all.json").stderr
    assert "cents" in (box.project / "all.json").read_text()


@pytest.mark.slow
def test_edit_and_pin(box):
    added = memory(
        box, "add", "Use yarn.", "--triggers", "a b, c", "--path", "x/", "--command", "npm", "--json"
    )
    id = json.loads(added)["id"]
    memory(box, "edit", id[:4], "Use", "pnpm.", "--path", "")
    memory(box, "pin", id)
    [stored] = json.loads(memory(box, "list", "--json"))
    details = {"triggers": ["a b", "c"], "commands": ["npm"], "pinned": True}
    assert (
        stored
        == {key: stored[key] for key in ("project", "created", "source")}
        | {"id": id, "text": "Use pnpm."}
        | details
    )
    assert "pinned" not in json.loads(memory(box, "unpin", id, "--json"))[0]


@pytest.mark.slow
def test_committed_learnings_are_imported_but_undo_no_forget_or_edit(box):
    lines = [
        "\ufeff# Learnings",
        '- Use pnpm. <!-- {"triggers": ["lodash"]} -->',
        "* Café prices are",
        "  in cents.",
        "",
        "A paragraph.",
        "```",
        "- not an entry",
        "```",
        "1. Deploy with ghp_" + "a1B2" * 9,
        "2. Ship on Mondays.",
    ]
    box.write("brain/learnings/2026-03-02.md", "\r\n".join(lines))
    done = box.hookrack("memory", "import", "brain/learnings")
    assert "Imported 3" in done.stdout and "line 10, was left out" in done.stderr
    store = MemoryStore()
    pnpm, prices, ship = store.memories()
    assert (pnpm.triggers, prices.text, ship.created[:10]) == (
        ["lodash"],
        "Café prices are in cents.",
        "2026-03-02",
    )
    store.forget([pnpm.id])
    store.edit([ship.id], "Ship on Tuesdays.")
    assert "Imported 0" in box.hookrack("memory", "import", "brain/learnings/2026-03-02.md").stdout


@pytest.mark.slow
def test_importing_nothing_leaves_a_store_that_works(box):
    memory(box, "import", stdin="[]")
    assert "Remembered" in memory(box, "add", "Prices are in cents.")


@pytest.mark.slow
def test_the_postgres_script_run_by_hand_explains_itself(box):
    done = box.run(sys.executable, ROOT / POSTGRES_STORE_SCRIPT)
    assert "hookrack runs this itself" in done.stdout and done.stderr == ""


@pytest.mark.slow
def test_an_import_is_embedded(box):
    box.configure("memory", embedding_model="scripted-embed")
    with ScriptedOllama() as ollama:
        records = json.dumps([{"text": f"Rule {n}."} for n in range(70)])
        memory(box, "import", stdin=records, env={"OLLAMA_HOST": ollama.url})
    assert len(MemoryStore().memories()) == 70
    assert MemoryStore().backend.unembedded("scripted-embed") == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_written_by_hand_is_read(encoding):
    text = '[\r\n{"text": "Café", "created": "2026-03-01T01:00+02:00"}]\r\n'
    [read] = parse_export(text.encode(encoding), "f", "here")
    assert (read.text, read.project, read.created) == ("Café", "here", "2026-02-28T23:00:00Z")


def test_details_are_read_as_a_person_writes_them(box):
    written = {"text": "Use pnpm.", "triggers": "yarn, add package,", "paths": "web/", "commands": "npm i"}
    notes = "- Use pnpm.\r\n  - **Triggers:** yarn, add package\r\n  path: `web/`\r\n  * Command: `npm i`\r\n"
    from_json = parse_export(json.dumps([written]).encode(), "f", "")
    from_notes = read_learnings(str(box.write("notes.md", notes)), "", [])
    details = {"triggers": ["yarn", "add package"], "paths": ["web/"], "commands": ["npm i"]}
    assert [(read.text, read.details()) for read in from_json + from_notes] == [("Use pnpm.", details)] * 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid JSON"),
        ("3", "must hold"),
        ('{"version": 2, "memories": []}', "version 2"),
        ('[{"text": "fine"}, {"text": 3}]', 'memory 2: "text" must be a string'),
        ('[{"text": "a", "Project": "b"}]', '"Project" is not a field'),
        ('[{"text": "a", "triggers": 3}]', '"triggers" must be a list of strings'),
        ('[{"text": "a", "created": "01/02/2026"}]', "must be a date"),
    ],
)
def test_a_faulty_file_is_refused(text, cause):
    with pytest.raises(UserError, match=cause):
        parse_export(text.encode(), "f", "")


def problems():
    return " ".join(problem.message for problem in check(""))


@pytest.mark.service
def test_doctor_is_quiet_and_changes_nothing(box, request):
    assert problems() == "" and not box.state.exists()
    server = request.getfixturevalue("database")
    box.configure("memory", postgres=server.url())
    assert problems() == ""
    assert server.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == []


@pytest.mark.slow
def test_doctor_names_each_fault(box, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", unused_host())
    box.configure("memory", postgres=f"postgresql://127.0.0.1:{free_port()}/x")
    MemoryStore().add("Waiting.")
    box.configure("memory", embedding_model="tiny-embed")
    box.write(box.state / "memory" / "memories.json", "{")
    box.write(box.home / ".local/share/hookrack/backups/daily/x-20200101T011700.dump")
    found = problems()
    for cause in ("cannot be read", "waiting to be sent: 1", "daily backup is stale", "words alone"):
        assert cause in found


@pytest.mark.parametrize("name", ["UserPromptSubmit", "PreToolUse"])
def test_recall_imports_nothing_heavy(box, name):
    MemoryStore().add("Use pnpm.", commands=["npm install"])
    stdin = json.dumps(event(name, prompt="make it blue", tool_input={"command": "npm test"}).payload)
    done = box.run(sys.executable, "-S", "-X", "importtime", ROOT / "hooks" / "memory_recall.py", stdin=stdin)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert ("sqlite3" in imported, "utils.memory.recall" in imported) == (name != "PreToolUse",) * 2
    assert imported & {"dataclasses", "typing", "pathlib", "subprocess", "hashlib", "utils.redact"} == set()
