import itertools
import json
import shutil
import time

import pytest

from tests.support.snapshots import contents, snapshot
from utils.snapshots.store import SnapshotStore

pytestmark = pytest.mark.slow


@pytest.fixture
def accident(box):
    """The id of the snapshot before a command that deleted, changed and added a file."""
    box.commit({"src/app.py": "committed\n", "notes": "one\ntwo\n"})
    box.write("src/app.py", "staged\n")
    box.git("add", ".")
    box.write("src/app.py", "work\n")
    taken = snapshot(box, "./tidy.sh")
    shutil.rmtree(box.project / "src")
    box.write("notes", "one\n2")
    box.write("new", "made since")
    return taken.id


def test_the_list_says_what_each_command_changed_the_last_one_too(box, accident):
    token = "ghp_" + "a1B2" * 9
    second = snapshot(box, f"deploy --token {token} \x1b[2J").id
    (box.project / "new").unlink()
    box.write("node_modules/x")
    stored = contents(box.state)
    text = box.hookrack("undo", cwd=box.project / "node_modules").stdout
    assert text.index(second) < text.index("deleted new") < text.index(accident)
    assert "deleted src/app.py; changed notes; added new" in text and token not in text and "\x1b" not in text
    rows = json.loads(box.hookrack("undo", "--json").stdout)
    assert [row["id"] for row in rows] == [second, accident] and rows[0]["time"] >= rows[1]["time"]
    assert rows[1]["command"] == "./tidy.sh" and rows[0]["changes"] == [{"path": "new", "change": "deleted"}]
    assert contents(box.state) == stored


def test_a_restore_previews_asks_and_can_be_undone(box, accident):
    broken, git = contents(box.project), contents(box.project / ".git")
    refused = box.hookrack("undo", accident)
    assert (
        refused.returncode == 1
        and "bring back src/app.py" in refused.stdout
        and "revert     notes" in refused.stdout
    )
    assert contents(box.project) == broken
    done = box.hookrack("undo", accident[:5], stdin="y\n")
    assert (box.project / "src/app.py").read_text() == "work\n" and (box.project / "new").exists()
    assert contents(box.project / ".git") == git
    assert "Nothing to restore" in box.hookrack("undo", accident).stdout
    box.hookrack("undo", *done.stdout.split()[-3:])
    assert contents(box.project) == broken


def test_paths_exact_and_another_folder(box, accident):
    (box.project / "docs").mkdir()
    box.hookrack("undo", accident, "--yes", "../src/", cwd=box.project / "docs")
    assert (box.project / "src/app.py").exists() and (box.project / "notes").read_text() == "one\n2"
    box.hookrack("undo", accident, "notes", "--to", box.root / "copy", "--yes")
    assert list(contents(box.root / "copy")) == ["notes"]
    assert "already exists" in box.hookrack("undo", accident, "--to", box.root / "copy", "--yes").stderr
    box.hookrack("undo", accident, "--exact", "--yes")
    assert sorted(contents(box.project)) == ["notes", "src", "src/app.py"]


def test_a_deleted_project_is_found_and_brought_back_from_anywhere(box, accident):
    shutil.rmtree(box.project)
    assert str(box.project) in box.hookrack("undo", cwd=box.home).stdout
    assert accident in box.hookrack("undo", "--project", "project", cwd=box.home).stdout
    assert box.hookrack("undo", accident, "src/app.py", "--yes", cwd=box.home).returncode == 0
    assert (box.project / "src/app.py").read_text() == "work\n"


def test_the_diff_and_the_versions_of_a_file(box, accident):
    secret = "sk-ant-api03-" + "aB3x" * 20
    box.write(".env", f"KEY={secret}\n")
    diff = box.hookrack("undo", accident, "--diff").stdout
    assert "-two\n+2\n\\ No newline" in diff and "+++ /dev/null\n@@ -1 +0,0 @@\n-work\n" in diff
    assert "+KEY=" in diff and secret not in diff
    assert "app.py" not in box.hookrack("undo", accident, "notes", "--diff").stdout
    snapshot(box)
    box.write("other")
    newest = snapshot(box).id
    versions = json.loads(box.hookrack("undo", "--versions", "notes", "--json").stdout)
    assert [(row["id"], row["size"]) for row in versions] == [(newest, 5), (accident, 8)]


def test_purging_asks_and_leaves_other_projects_alone(box, accident):
    other = snapshot(box, root=str(box.write(box.home / "other" / "a").parent))
    assert box.hookrack("undo", "--purge").returncode == 1
    box.hookrack("undo", "--purge", "--yes")
    assert [row["id"] for row in json.loads(box.hookrack("undo", "--all", "--json").stdout)] == [other.id]
    box.hookrack("undo", "--purge", "--all", "--yes")
    assert not list((box.state / "snapshots").glob("*/"))


def test_mistakes_get_a_plain_message(box):
    box.write("node_modules/x")
    taken = snapshot(box).id
    for arguments, message in (
        (["beef"], "There is no snapshot 'beef'"),
        ([taken, "typo"], "typo is not in snapshot"),
        ([taken, "node_modules/x"], "left out of that snapshot: an ignored folder"),
        ([taken, "../.claude"], "outside the project"),
        (["--exact"], "Name a snapshot"),
        ([taken, "--purge"], "take no snapshot ID"),
    ):
        done = box.hookrack("undo", *arguments, "--yes")
        assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr


def test_a_nested_checkouts_snapshots_are_listed_with_those_around_it(box, accident):
    inner = box.project / "vendor-app"
    box.commit({"notes": "inner work"}, cwd=inner)
    nested = snapshot(box, "rm vendor-app/notes", root=str(inner)).id
    (inner / "notes").unlink()

    def listed(*words, cwd=box.project):
        return [row["id"] for row in json.loads(box.hookrack("undo", "--json", *words, cwd=cwd).stdout)]

    assert listed() == listed(cwd=inner) == [nested, accident]
    assert listed("--versions", "vendor-app/notes") == [nested]
    assert listed("--versions", "notes") == [accident]
    assert f"in {inner}\n          then: deleted notes" in box.hookrack("undo").stdout
    assert str(inner) in box.hookrack("undo", "--purge", "--yes").stdout
    assert listed() == [nested]


def test_a_command_that_waited_for_its_own_snapshot_is_not_listed_as_missed(box, monkeypatch):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    monkeypatch.setattr(time, "time_ns", itertools.count(time.time_ns()).__next__)
    store = SnapshotStore.of(snapshot(box, "git restore a").root)
    store.note_missed("git restore a")
    store.note_missed("make")
    missed = box.hookrack("undo").stdout.partition("have none of their own:")[2]
    assert "make" in missed and "git restore" not in missed


def test_a_restore_names_the_worktrees_that_it_spares(box):
    box.commit({"a": "committed"})
    box.git("worktree", "add", "-q", "trees/other")
    taken = snapshot(box).id
    box.write("trees/other/a", "later")
    assert "only if you name it:\n  trees/other\n" in box.hookrack("undo", taken).stdout
