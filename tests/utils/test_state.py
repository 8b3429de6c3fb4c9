import json
import os
import random
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from utils import journal
from utils.errors import UserError
from utils.migrations import STATE_MIGRATIONS
from utils.state import (
    StateEdit,
    project_state_path,
    read_state,
    safe_file_name,
    session_state_path,
    state_path,
)


def test_state_is_versioned_private_and_hidden_from_git(box):
    box.commit({"settings.json": "{}"}, cwd=box.config)
    with StateEdit(path := state_path("a.json")) as data:
        data["key"] = "é"
    assert json.loads(Path(path).read_bytes()) == {"version": 1, "key": "é"}
    assert (os.stat(path).st_mode & 0o777, box.state.stat().st_mode & 0o777) == (0o600, 0o700)
    assert box.git("status", "--porcelain", cwd=box.config) == ""


def test_parallel_writers_lose_nothing():
    def add(number):
        with StateEdit(state_path("a.json"), timeout=60) as data:
            data.setdefault("seen", []).append(number)

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(add, range(100)))
    assert sorted(read_state(state_path("a.json"))["seen"]) == list(range(100))


def test_a_failed_edit_saves_nothing():
    with pytest.raises(KeyError), StateEdit(state_path("a.json")) as data:
        data["a"] = 1
        data["b"]
    assert read_state(state_path("a.json")) == {}


@pytest.mark.parametrize("content", ['{"version": 1, "a"', "[]", "", '{"a": 1}'])
def test_a_corrupt_file_is_set_aside(box, content):
    path = str(box.write(box.state / "a.json", content))
    assert read_state(path) == {}
    with StateEdit(path) as data:
        data["a"] = 2
    assert [kept.read_text() for kept in box.state.glob("a.json.corrupt-*")] == [content]


def test_a_newer_format_is_left_alone(box):
    path = box.write(box.state / "a.json", {"version": 2})
    with pytest.raises(UserError, match="newer"), StateEdit(str(path)):
        pass
    assert json.loads(path.read_bytes()) == {"version": 2}


def test_an_older_format_gets_each_later_migration_once_and_in_order(box, monkeypatch):
    steps = {version: lambda data, v=version: data["steps"].append(v) for version in (6, 5, 3, 2)}
    monkeypatch.setitem(STATE_MIGRATIONS, "a.json", steps)
    path = box.write(box.state / "a.json", {"version": 2, "steps": []})
    assert read_state(str(path), version=5) == {"steps": [3, 5]}
    with StateEdit(str(path), version=5) as data:
        data["new"] = True
    assert json.loads(path.read_bytes()) == {"version": 5, "steps": [3, 5], "new": True}
    assert read_state(str(path), version=6)["steps"] == [3, 5, 6]


def test_a_new_session_clears_away_expired_ones(box):
    for session in ("old", "recent", "new"):
        with StateEdit(session_state_path(session, "a.json")) as data:
            data["a"] = 1
        if session == "recent":
            os.utime(box.state / "sessions" / "old", (0, 0))
    assert sorted(os.listdir(box.state / "sessions")) == ["new", "recent"]


def test_any_name_becomes_one_distinct_component():
    chance = random.Random(0)
    names = {"".join(chance.choices("a/.-é \0", k=chance.randint(0, 200))) for _ in range(2000)}
    safe = set(map(safe_file_name, names))
    assert len(safe) == len(names)
    assert all(re.fullmatch(r"[\w-]{1,99}", name) for name in safe)


def test_subfolders_and_worktrees_share_their_projects_state(box):
    box.commit({"src/a": ""})
    box.git("worktree", "add", box.home / "linked")
    folders = (box.project, box.project / "src", box.home / "linked", box.home)
    first, *rest = (project_state_path(str(folder), "a.json") for folder in folders)
    assert [path == first for path in rest] == [True, True, False]


def test_a_journal_is_bounded_and_survives_a_torn_line(box, monkeypatch):
    monkeypatch.setattr(journal, "JOURNAL_BYTES", 500)
    for number in range(100):
        journal.log_error("hook", str(number))
    with open(journal.journal_paths("errors")[1], "a") as file:
        file.write('\n{"at": 1, "mess')
    journal.log_error("hook", "100")
    numbers = [int(entry["message"]) for entry in journal.read_journal("errors")]
    assert 5 < len(numbers) < 25 and numbers == list(range(numbers[0], 101))


@pytest.mark.parametrize(("durable", "flushes"), [(False, []), (True, ["before", "after"])])
def test_an_only_copy_reaches_the_disk_before_and_after_its_rename(box, monkeypatch, durable, flushes):
    path, seen = state_path("only.json"), []
    monkeypatch.setattr("os.fsync", lambda _: seen.append("after" if read_state(path) else "before"))
    with StateEdit(path, durable=durable) as data:
        data["kept"] = True
    assert seen == flushes
