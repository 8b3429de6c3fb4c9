"""Memories on several machines, carried by a real git repository or by copying the folder's files."""

import random
import shutil

import pytest

from hooks.memory_recall import handle
from tests.support.postgres import database, postgres_server  # noqa: F401
from tests.support.sandbox import Sandbox
from utils.journal import read_journal
from utils.memory.store import MemoryStore
from utils.protocol import Event
from utils.state import read_state

PNPM = "Install packages with pnpm, never npm."
FOLDER = "hookrack-memories"


class Machine(Sandbox):
    def __init__(self, root, monkeypatch):
        super().__init__(root)
        self.monkeypatch = monkeypatch
        self.folder = self.config / FOLDER

    def store(self):
        for name in ("HOME", "CLAUDE_CONFIG_DIR"):
            self.monkeypatch.setenv(name, self.env()[name])
        return MemoryStore(str(self.project))

    def texts(self):
        return sorted(memory.text for memory in self.store().memories())

    def send_to(self, other):
        """What a push and a pull do to this machine's own file."""
        for names in read_state(self.state / "memory/machine.json").get("written", {}).values():
            for name in names:
                shutil.copy(self.folder / name, other.folder / "new")
                (other.folder / "new").replace(other.folder / name)


@pytest.fixture
def machines(box, monkeypatch):
    made = [Machine(box.root / name, monkeypatch) for name in ("laptop", "desk", "server")]
    for machine in made:
        machine.folder.mkdir()
        machine.texts()
    return made


@pytest.mark.slow
def test_two_clones_change_memories_at_once_and_git_meets_no_conflict(box, monkeypatch):
    a, b = (Machine(box.root / name, monkeypatch) for name in ("laptop", "desk"))
    early, _ = a.store().add("From before the repository.")
    assert not a.folder.exists()
    box.git("init", "-q", "--bare", "-b", "main", "../../remote.git")
    for machine in (a, b):
        machine.git("clone", "-q", box.root / "remote.git", ".git-clone", cwd=machine.config)
        (machine.config / ".git-clone/.git").rename(machine.config / ".git")

    def share(*order):
        for machine in order:
            machine.git("add", "-A", cwd=machine.config)
            machine.git("commit", "-q", "--allow-empty", "-m", str(machine.root), cwd=machine.config)
            if box.git("ls-remote", box.root / "remote.git"):
                machine.git("pull", "-q", "--rebase", "origin", "main", cwd=machine.config)
            machine.git("push", "-q", "origin", "HEAD:main", cwd=machine.config)

    pnpm, _ = a.store().add("Use pnpm.", commands=["npm"])
    assert "Commit and push it" in a.hookrack("memory", "sync").stdout
    share(a, b)
    assert "Use pnpm." in b.run_hook("memory_recall", {"hook_event_name": "SessionStart"}).stdout
    assert b.git("status", "--porcelain", cwd=b.config) == ""
    a.store().edit([pnpm.id], PNPM)
    a.store().forget([early.id])
    b.store().edit([pnpm.id, early.id], pinned=True)
    b.store().add("Deploy with helm.")
    share(a, b, a)
    for machine in (a, b):
        assert machine.texts() == ["Deploy with helm.", PNPM]
        assert machine.store().find([pnpm.id])[0].details() == {"commands": ["npm"], "pinned": True}
        assert machine.git("status", "--porcelain", cwd=machine.config) == ""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("away", "back"),
    [
        ("stash", "stash pop"),
        ("reset --hard HEAD~", "merge --ff-only ORIG_HEAD"),
        ("reset --hard HEAD~2", "merge --ff-only ORIG_HEAD"),
    ],
)
def test_a_file_that_git_has_put_back_is_left_to_git(box, away, back):
    def git(line):
        box.git(*line.split(), cwd=box.config)

    git("init -q")
    git("commit --allow-empty -m start")
    for text in ("One.", "Two."):
        MemoryStore().add(text)
        git(f"add {FOLDER}")
        git("commit -m more")
    MemoryStore().add("Three.")
    git(away)
    MemoryStore().add("Four.")
    git(back)
    shutil.rmtree(box.state)
    assert sorted(m.text for m in MemoryStore().memories()) == ["Four.", "One.", "Three.", "Two."]


def test_a_secret_that_an_older_release_stored_stays_on_this_machine(machines):
    a = machines[0]
    secret = "ghp_" + "".join(random.Random(1).choices("abcdefXYZ0123456789", k=36))
    old = {"id": "0123456789ab", "text": f"Use {secret}.", "project": "", "created": "", "source": ""}
    a.write(a.state / "memory/memories.json", {"version": 1, "memories": [old]})
    store = a.store()
    store.add(PNPM)

    def synced():
        return "".join(path.read_text() for path in a.folder.iterdir())

    assert PNPM in synced() and secret not in synced() and len(a.texts()) == 2
    assert "0123456789ab seems to hold a secret" in store.warnings[0]
    store.edit([old["id"]], "Use the token in the vault.")
    assert "in the vault" in synced()


def test_the_person_hears_once_that_memories_go_into_the_repository(box):
    MemoryStore().add(PNPM)
    (box.config / ".git").mkdir()
    first, second = (handle(Event({"hook_event_name": "SessionStart", "session_id": id})) for id in "ab")
    assert "memory.sync off" in first.notice and not second.notice and read_journal("errors") == []


def test_a_forgotten_memory_returns_only_when_it_is_added_again(machines):
    a, b, c = machines
    for machine in machines:
        memory, _ = machine.store().add(PNPM, is_global=True)
    old_file = (b.state / "memory/memories.json").read_bytes()
    a.store().forget([memory.id])
    assert PNPM not in "".join(path.read_text() for path in a.folder.iterdir())
    a.send_to(b)
    c.send_to(a)
    assert b.store().recall("pnpm") == a.texts() == []
    (b.state / "memory/memories.json").write_bytes(old_file)
    assert b.texts() == []
    b.store().add(PNPM, is_global=True)
    b.send_to(a)
    assert a.texts() == b.texts() == [PNPM]


def test_a_lost_store_deletes_nothing_and_is_filled_again(machines):
    a = machines[0]
    a.store().add(PNPM)
    for path in a.state.glob("memory/memories.*"):
        path.unlink()
    assert a.texts() == [PNPM]
    shutil.rmtree(a.state)
    assert a.texts() == [PNPM]


@pytest.mark.parametrize("content", ["<<<<<<< HEAD\n{}", '{"version": 9}', '{"entries": {"a": {"life": 1}}}'])
def test_a_bad_file_is_named_and_costs_only_itself(machines, content):
    a = machines[0]
    path = a.write(a.folder / "other.json", content)
    store = a.store()
    store.add(PNPM)
    assert str(path) in store.warnings[0] and a.texts() == [PNPM] and path.read_text() == content


@pytest.mark.parametrize(
    "config", ['{"hooks": {"memory": {"sync": "off"}}}', '{"hooks": {"memory": {"sync": 0}}}']
)
def test_nothing_goes_to_the_repository_when_it_is_off_or_in_doubt(box, config):
    MemoryStore().add(PNPM)
    (box.config / ".git").mkdir()
    box.write(box.config / "hookrack.json", config)
    assert len(MemoryStore().memories_in_time()) == 1 and not (box.config / FOLDER).exists()


@pytest.mark.service
def test_a_server_takes_part_only_when_it_is_told_to(machines, database):  # noqa: F811
    a, b, _ = machines
    memory, _ = a.store().add(PNPM, triggers=["lodash"])
    a.send_to(b)
    b.configure("memory", postgres=database.url(), deadline_seconds=25)
    assert b.texts() == []
    b.configure("memory", sync="on")
    assert [found.id for found in b.store().search("lodash")] == [memory.id]
    b.store().forget([memory.id])
    b.send_to(a)
    assert a.texts() == b.texts() == []


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_machines_agree_after_any_order_of_changes(machines, seed):
    pick = random.Random(seed)
    for step in range(40):
        machine, other = pick.sample(machines, 2)
        store = machine.store()
        ids = [memory.id for memory in store.memories()]
        action = pick.choice(["add", "send", "send", "edit", "pin", "forget"]) if ids else "add"
        if action == "add":
            store.add(f"Rule {pick.randrange(4)}.", triggers=[f"t{step}"])
        elif action == "send":
            machine.send_to(other)
        elif action == "forget":
            store.forget([pick.choice(ids)])
        else:
            store.edit(
                [pick.choice(ids)], f"Edit {step}." if action == "edit" else None, pinned=step % 2 == 0
            )
    for machine in machines:
        for other in machines:
            machine.send_to(other)
    held = [{m.id: m.changed(project="").as_json() for m in each.store().memories()} for each in machines]
    assert held[0] == held[1] == held[2]
