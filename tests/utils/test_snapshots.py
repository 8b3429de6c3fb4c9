"""The store: what it holds, what it leaves out, and that a restore gives back exactly that."""

import errno
import os
import random
import shutil
import sqlite3
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.parts import ROOT, wait_for
from tests.support.snapshots import contents, restore, snapshot
from utils.errors import UserError
from utils.snapshots import objects, prune, scan, take
from utils.snapshots.catch_up import catch_up_snapshots
from utils.snapshots.ignore import IgnoreRules
from utils.snapshots.store import (
    SNAPSHOT_SETTINGS,
    SnapshotError,
    SnapshotStore,
    latest_snapshots,
    snapshot_root,
)
from utils.snapshots.take import take_snapshot, would_leave_out

ODD_NAMES = (
    "a",
    "b.txt",
    "-rf",
    "two words",
    "line\nbreak",
    "é",
    "e\u0301",
    "*",
    '"q"',
    "\udcff",
    ":(x)",
    "a.b",
)


def store_of(box):
    return SnapshotStore.of(str(box.project))


def ids(box):
    return [record["id"] for record in store_of(box).records()]


def held(box, taken):
    store = store_of(box).objects
    changes = store.changes(objects.EMPTY_TREE_ID, taken.tree)
    return {path for path, _, entry in changes if not stat.S_ISDIR(entry[0])}


def store_size(box):
    return sum(path.stat().st_size for path in Path(store_of(box).folder).rglob("*") if path.is_file())


def remove(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()


def edit_at_random(rng, root, outside):
    folders = [root, *(root / name for name, (mode, _) in contents(root).items() if stat.S_ISDIR(mode))]
    folders.sort()
    path = rng.choice(folders) / rng.choice(ODD_NAMES[: rng.choice((3, len(ODD_NAMES)))])
    plain = path.is_file() and not path.is_symlink()
    action = rng.choice(("write", "write", "overwrite", "folder", "link", "remove", "chmod", "rename"))
    if action == "overwrite" and plain:  # in place, with the same size and the same mtime
        before = path.stat()
        path.write_bytes(rng.randbytes(before.st_size))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    elif action == "chmod" and path.exists() and not path.is_symlink():
        path.chmod(rng.choice((0o600, 0o640, 0o755, 0o4711) if plain else (0o700, 0o755, 0o2775)))
    elif action == "rename" and os.path.lexists(path):
        path.rename(root / f"moved{rng.randrange(10**9)}")
    else:
        remove(path)
        if action == "folder":
            path.mkdir()
        elif action == "link":
            path.symlink_to(rng.choice((outside, outside / "a", "nowhere", "..")))
        elif action != "remove":
            path.write_bytes(rng.choice((b"", b"a\r\nb\n", rng.randbytes(rng.randrange(200)))))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_random_edits_snapshots_and_restores(box, seed, monkeypatch):
    rng, outside = random.Random(seed), box.write(box.root / "outside" / "a", "untouched").parent
    if seed % 2:  # trust the cache at once, as if each step came long after the last
        monkeypatch.setattr(scan, "_may_change_unseen", lambda status: False)
    untouched, saved = contents(outside), {}
    for _ in range(20):
        time.sleep(0.012 * (seed % 2))  # past a tick of the file system's clock
        for _ in range(rng.randrange(8)):
            edit_at_random(rng, box.project, outside)
        now = contents(box.project)
        if not saved or rng.random() < 0.6:
            assert saved.setdefault(snapshot(box).id, now) == now
            continue
        chosen, exact = rng.choice(list(saved)), rng.random() < 0.5
        part = rng.choice([*sorted(saved[chosen]), ""]) if rng.random() < 0.4 else ""
        undo, problems = restore(chosen, part, exact=exact)
        assert not problems and saved.setdefault(undo, now) == now

        def within(tree, part=part):
            return {
                path: entry for path, entry in tree.items() if not part or f"{path}/".startswith(f"{part}/")
            }

        after, wanted = contents(box.project), within(saved[chosen])
        assert within(after) == wanted if exact else within(after).items() >= wanted.items()
        for path, entry in now.items():
            asked = scan.paths_overlap(path, part)
            in_the_way = any(
                f"{path}/".startswith(f"{p}/") and data is not None for p, (_, data) in wanted.items()
            )
            if not asked or not (exact or in_the_way or path in saved[chosen]):
                assert after[path] == entry
    assert contents(outside) == untouched
    for snapshot_id, tree in saved.items():
        restore(snapshot_id, to=box.root / snapshot_id)
        assert contents(box.root / snapshot_id) == tree


@pytest.mark.slow
def test_ignore_rules_agree_with_git(box):
    rng = random.Random(1)
    pieces = (
        "a",
        "b",
        "*",
        "**",
        "*.o",
        "a*",
        "?",
        "[ab]",
        "[!a]",
        "[^b]",
        "c.o",
        "\\#x",
        "a?b",
        "*b*",
        "x\\*",
    )
    names = ("a", "b", "c.o", "ab", "#x", "acb", "x*")
    box.git("init", "-q")
    for _ in range(40):
        lines = [
            rng.choice(("", "", "!")) + rng.choice(("", "", "/"))
            + "/".join(rng.choices(pieces, k=rng.choice((1, 1, 2, 3)))) + rng.choice(("", "", "/", "  "))
            for _ in range(4)
        ]  # fmt: skip
        file = box.write(".gitignore", "\ufeff" + "\r\n".join(["# a", "", *lines, ""]))
        rules = IgnoreRules(None, "", 0, str(file))
        paths = sorted({"/".join(rng.choices(names, k=rng.randint(1, 3))) for _ in range(40)})
        by_git = box.run("git", "check-ignore", "-z", "--stdin", stdin="\0".join(paths)).stdout.split("\0")[
            :-1
        ]
        parents = {path: [path[:n] for n, c in enumerate(path) if c == "/"] for path in paths}
        ours = [
            p for p in paths if rules.ignores(p, False) or any(rules.ignores(f, True) for f in parents[p])
        ]
        assert ours == by_git, lines


def test_what_is_saved_and_what_is_left_out(box):
    box.configure("snapshot_work", max_file_mb=0.01, max_ignored_file_mb=0.001, skip_folders=["data"])
    box.commit({"dist/kept.js": "tracked", "kept.log": "x" * 5000})
    box.commit({".gitignore": ".env\nbuild/\ndist/\n*.log\ninner/\n"})
    box.commit({"lib.c": "nested"}, cwd=box.write("inner/new.c").parent)
    box.git("init", "-q", cwd=box.write("no-commit/file").parent)
    for name in (".env", "build/out", "dist/cache/x", "node_modules/x/index.js", "data/rows", "untracked"):
        box.write(name, "small")
    box.write("debug.log", "x" * 5000)
    box.write("video.mp4", "x" * 20_000)
    os.mkfifo(box.project / "pipe")
    dry = would_leave_out(str(box.project), [str(box.project)])
    assert not box.state.exists()
    taken = snapshot(box)
    assert held(box, taken) == {
        *(".gitignore", ".env", "dist/kept.js", "kept.log", "untracked"),
        *("inner/lib.c", "inner/new.c", "no-commit/file"),
    }
    assert taken.reasons == {
        **dict.fromkeys(("build", "dist/cache", "node_modules", "data"), "ignored"),
        **dict.fromkeys((".git", "inner/.git", "no-commit/.git"), "git"),
        "debug.log": "large",
        "video.mp4": "large",
        "pipe": "special",
    }
    assert taken.left_out([str(box.project)]) == dry
    (box.project / "out").symlink_to(box.home)
    asked = [str(box.project / name) for name in (".env", "absent", "build/out", "out", "out/.claude")]
    assert taken.left_out(asked) == {str(box.project / "build"): "ignored", asked[-1]: "outside"}


def test_a_change_of_rules_or_of_the_index_is_noticed(box, monkeypatch):
    monkeypatch.setattr(scan, "_may_change_unseen", lambda status: False)
    box.commit({".gitignore": "out/\n"})
    box.write("deep/er/out/file")
    box.write("deep/er/gen/file")
    assert held(box, snapshot(box)) == {".gitignore", "deep/er/gen/file"}
    box.git("add", "-f", "deep/er/out/file")
    assert "deep/er/out/file" in held(box, snapshot(box))
    box.write(".git/info/exclude", "gen\n")
    assert "deep/er/gen/file" not in held(box, snapshot(box))


@pytest.mark.slow
def test_nothing_of_gits_setup_runs_or_changes_a_byte(box, monkeypatch):
    box.commit({".gitattributes": "* text eol=lf ident filter=spy\n", "gen/tracked": "x"})
    box.write(".gitignore", "gen/\n")
    box.write("gen/tracked", "stashed")
    box.git("stash", "-q")
    spy = box.write(box.root / "spy", f"#!/bin/sh\ntouch {box.root}/ran\ncat\n")
    spy.chmod(0o755)
    for key in ("filter.spy.clean", "filter.spy.smudge", "core.fsmonitor", "diff.external", "core.pager"):
        box.git("config", key, spy)
    box.write(box.home / ".gitconfig", "[broken")
    box.write(box.home / ".config/git/ignore", "*\n")
    for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY", "GIT_TRACE"):
        monkeypatch.setenv(name, str(box.project / "elsewhere"))
    (box.project / "dos.txt").write_bytes(b"$Id: 1 $\r\nmixed\n")
    everything, files = contents(box.project, skip=()), contents(box.project)
    taken = snapshot(box)
    assert contents(box.project, skip=()) == everything and all(taken.stash_ids(str(box.project)))
    shutil.rmtree(box.project)
    restore(taken.id)
    assert contents(box.project) == files and not (box.root / "ran").exists()


def test_it_works_with_no_git_and_git_can_read_the_store(box, monkeypatch):
    box.commit({".gitignore": "build/\n", "src/a.b": "one", "src/a/b": "two"})
    box.write("build/out")
    monkeypatch.setenv("PATH", str(box.tmp))
    taken = snapshot(box)
    monkeypatch.undo()
    git = ("git", f"--git-dir={next((box.state / 'snapshots').glob('*/'))}")
    assert box.run(*git, "ls-tree", "-r", "--name-only", taken.tree).stdout.split() == [
        ".gitignore",
        "src/a.b",
        "src/a/b",
    ]
    assert box.run(*git, "show", f"{taken.tree}:src/a/b").stdout == "two"


def test_an_unchanged_tree_adds_nothing_and_takes_the_next_commands_name(box):
    box.write("a", "one")
    first = snapshot(box, "npm test")
    files = len(contents(store_of(box).folder))
    os.utime(box.project / "a")
    assert snapshot(box, "rm a").id == first.id and len(contents(store_of(box).folder)) == files
    catch_up_snapshots(str(box.project), "another session")
    [record] = latest_snapshots(str(box.project))
    assert (record["command"], record["earlier_commands"]) == ("rm a", ["npm test"])


def test_a_second_write_within_one_tick_of_the_clock_is_seen(box, monkeypatch):
    file = box.write("a", "one")
    monkeypatch.setattr(scan, "stat_fields", lambda status: status.st_size)
    monkeypatch.setattr(scan.time, "time_ns", lambda: file.stat().st_ctime_ns + 1000)
    first = snapshot(box)
    file.write_text("two")
    assert snapshot(box).tree != first.tree


def test_the_store_is_private(box):
    box.write("a", "one")
    snapshot(box)
    assert {mode & 0o077 for mode, _ in contents(box.state / "snapshots").values()} == {0}
    assert (box.state / ".gitignore").read_text() == "*\n"


def test_which_folder_is_saved(box, monkeypatch):
    for folder in (box.home, box.root, "/", box.tmp):
        with pytest.raises(SnapshotError, match="never saved"):
            take_snapshot(str(folder), "make")
    box.commit({".zshrc": ""}, cwd=box.home)
    assert snapshot_root(str(box.project)) == str(box.project)
    box.commit({"src/a": ""})
    box.git("worktree", "add", "-q", ".claude/worktrees/one")
    box.commit({"a": ""}, cwd=box.write("nested/a").parent)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.project / "src"))
    roots = [
        snapshot_root(str(box.project / name)) for name in ("src", "nested", "..", ".claude/worktrees/one")
    ]
    assert roots == [str(box.project)] * 3 + [str(box.project / ".claude/worktrees/one")]


def test_a_store_inside_the_project_does_not_save_itself(box, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(box.project / "config"))
    assert snapshot(box).id == snapshot(box).id


def test_work_held_only_in_a_stash_survives_its_drop(box):
    box.commit({"src/app.py": "committed", "gone": "x"})
    box.write("src/app.py", "the older stash")
    box.git("stash", "-q")
    box.write("src/app.py", "the newer stash")
    box.write("new/run.sh", "untracked").chmod(0o755)
    (box.project / "gone").unlink()
    box.git("stash", "-qu")
    newer, older = snapshot(box, "git stash drop").stash_ids(str(box.project / "src"))
    box.git("stash", "drop", "-q")
    assert snapshot(box).stash_ids(str(box.project)) == [older] and len(ids(box)) == 3
    shutil.rmtree(box.project / ".git")
    restore(newer)
    assert (box.project / "src/app.py").read_text() == "the newer stash"
    assert contents(box.project)["new/run.sh"] == (0o100755, b"untracked")
    restore(older)
    assert (box.project / "src/app.py").read_text() == "the older stash"
    with pytest.raises(UserError, match="--exact"):
        restore(older, exact=True)


def test_a_stash_keeps_a_change_that_was_only_staged(box):
    box.commit({"a": "committed", "b": "committed"})
    for name in "ab":
        box.write(name, "staged")
    box.git("add", ".")
    box.write("a", "committed")
    box.write("b", "later")
    box.git("stash", "-q")
    restore(*snapshot(box).stash_ids(str(box.project)))
    assert [(box.project / name).read_text() for name in "ab"] == ["staged", "later"]


def test_a_restore_of_everything_spares_another_agents_worktree(box):
    box.commit({"a": "committed"})
    box.git("worktree", "add", "-q", "trees/other")
    box.write("lib/.git", "gitdir: ../.git/worktrees/w/modules/lib\n")
    box.write("lib/a", "committed")
    taken, names = snapshot(box).id, ("a", "lib/a", "trees/other/a", "trees/other/new")
    files = [box.write(name, "later") for name in names]
    restore(taken, exact=True)
    assert [file.read_text() for file in files] == ["committed", "committed", "later", "later"]
    restore(taken, "trees")
    assert files[2].read_text() == "committed"
    shutil.rmtree(box.project / "trees")
    restore(taken)
    assert files[2].read_text() == "committed"


@pytest.mark.parametrize("paths", [[], ["app.db"]])
@pytest.mark.parametrize("log_is_saved", [True, False])
def test_a_database_is_restored_without_a_later_log(box, paths, log_is_saved):
    def rows():
        with closing(sqlite3.connect(box.project / "app.db")) as database:
            return database.execute("SELECT a FROM t").fetchall()

    box.configure("snapshot_work", max_ignored_file_mb=1 if log_is_saved else 0.001)
    box.write(".gitignore", "*-wal\n*-shm\n")
    box.write("dev", "no database")
    with closing(sqlite3.connect(box.project / "app.db")) as database:
        database.executescript("PRAGMA journal_mode=wal; CREATE TABLE t(a); INSERT INTO t VALUES (1)")
    taken = snapshot(box).id
    killed = "import os, sqlite3; c = sqlite3.connect('app.db').executescript('DELETE FROM t'); os._exit(0)"
    subprocess.run([sys.executable, "-c", killed], cwd=box.project, check=True)
    notes = box.write("dev-journal", "made since")
    undo, problems = restore(taken, *paths)
    assert (rows(), problems, notes.exists()) == ([(1,)], {}, True)
    restore(undo, *paths, exact=True)
    assert rows() == []


def test_a_stash_that_is_not_saved_whole_says_so(box):
    box.configure("snapshot_work", max_file_mb=0.001)
    box.commit({"a": ""})
    box.write("a", "x" * 5000)
    box.git("stash", "-q")
    assert snapshot(box).stash_ids(str(box.project)) == [""]


def test_out_of_time_it_saves_what_was_asked_first_and_the_next_carries_on(box, monkeypatch):
    for number in range(30):
        box.write(f"d{number % 3}/f{number}", str(number))
    now, read = [time.monotonic()], scan._read_project_file

    def slowly(*arguments):
        now[0] += 10
        return read(*arguments)

    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(scan, "_read_project_file", slowly)
    monkeypatch.setattr(scan, "_may_change_unseen", lambda status: False)
    monkeypatch.setattr(take, "_slow_snapshots", {})
    wanted = str(box.project / "d2" / "f29")
    taken = snapshot(box, first=[wanted])
    assert (
        taken.unfinished
        and not taken.left_out([wanted])
        and "time" in taken.left_out([str(box.project)]).values()
    )
    assert snapshot(box) is taken  # a second hook on the same call does not wait again
    assert held(box, snapshot(box, "next")) > held(box, taken)
    everything = contents(box.project)
    restore(taken.id, exact=True)
    assert contents(box.project) == everything
    catch_up_snapshots(str(box.project), "")
    assert not store_of(box).left_out_of(store_of(box).records()[0])


def test_a_full_disk_or_a_damaged_cache_loses_no_earlier_snapshot(box, monkeypatch):
    box.write("a", "one")
    first = snapshot(box)
    box.write("a", "two")

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(SnapshotError, match="No space"):
        patch.setattr(os, "replace", full)
        snapshot(box)
    Path(store_of(box).folder, "cache").write_bytes(b"\0\0\0\0 damaged")
    second = snapshot(box)
    for taken, text in ((first, "one"), (second, "two")):
        restore(taken.id)
        assert (box.project / "a").read_text() == text


@pytest.mark.slow
def test_parallel_writers_killed_at_any_moment_lose_nothing(box):
    box.write("kept", "first")
    first = snapshot(box)
    writer = """
import os, sys
from utils.snapshots.take import take_snapshot
for n in range(10**6):
    with open(f"file{os.getpid()}-{n % 5}", "w") as file:
        file.write(str(n))
    take_snapshot(os.getcwd(), "write", seconds=60)
"""
    for wanted in (10, 25, 40):
        writers = [
            subprocess.Popen([sys.executable, "-c", writer], env=box.env(PYTHONPATH=str(ROOT))) for _ in "ab"
        ]
        try:
            wait_for(lambda wanted=wanted: len(store_of(box).record_names()) >= wanted)
        finally:
            for process in writers:
                process.kill()
        assert [process.wait() for process in writers] == [-9, -9]
    assert snapshot(box).id in ids(box) and first.id in ids(box)
    for snapshot_id in ids(box)[:: len(ids(box)) // 20]:
        assert not restore(snapshot_id, to=box.root / snapshot_id)[1]
        assert (box.root / snapshot_id / "kept").read_text() == "first"


def test_the_oldest_snapshots_make_room(box):
    box.configure("snapshot_work", max_total_mb=1)
    box.write("steady", "never changes")
    saved = {}
    for number in range(12):
        (box.project / "data").write_bytes(random.Random(number).randbytes(200_000))
        saved[snapshot(box).id] = contents(box.project)
        assert store_size(box) <= 2**20
    assert len(ids(box)) >= 3 and ids(box) == list(saved)[::-1][: len(ids(box))]
    for snapshot_id in ids(box):
        restore(snapshot_id, to=box.root / snapshot_id)
        assert contents(box.root / snapshot_id) == saved[snapshot_id]
    (box.project / "huge").write_bytes(bytes(900_000))
    assert snapshot(box).reasons == {"huge": "full"}


def test_age_and_number_are_bounded_but_a_live_stash_stays(box, monkeypatch):
    box.commit({"a": "committed"})
    box.write("a", "stashed")
    box.git("stash", "-q")
    [stash] = snapshot(box).stash_ids(str(box.project))
    other = take_snapshot(str(box.write(box.home / "other" / "a").parent), "make", seconds=120)
    store = SnapshotStore.of(str(box.project))
    store.note_missed("make")
    later = time.time() + 15 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    monkeypatch.setattr(time, "time_ns", lambda real=time.time_ns: real() + 15 * 86400 * 10**9)
    box.write("a", "new")
    assert [snapshot(box).id, stash] == ids(box) and store.missed() == []
    catch_up_snapshots(str(box.project), "")
    assert not os.path.exists(SnapshotStore.of(other.root).folder)
    monkeypatch.setattr(prune, "SNAPSHOT_COUNT_LIMIT", 10)
    for number in range(15):
        box.write("a", str(number))
        snapshot(box)
    assert len(ids(box)) <= 11 and stash in ids(box)


def test_a_restore_first_saves_even_what_snapshots_leave_out(box):
    box.configure("snapshot_work", max_file_mb=0.001)
    box.write("grown", "small")
    box.write("out/file", "before")
    taken = snapshot(box)
    box.write("grown", "x" * 5000)
    box.write("out/file", "after")
    box.write(".gitignore", "out/\n")
    now = contents(box.project)
    undo, problems = restore(taken.id)
    assert not problems and [(box.project / n).read_text() for n in ("grown", "out/file")] == [
        "small",
        "before",
    ]
    restore(undo, exact=True)
    assert contents(box.project) == now


def test_a_restore_never_deletes_what_it_could_not_save(box):
    box.write(".gitignore", "build/\n")
    box.write("build/out", "was there, but ignored")
    box.write("name", "a file")
    taken = snapshot(box)
    for name in (".gitignore", "name"):
        (box.project / name).unlink()
    box.commit({"work": "a checkout now"}, cwd=box.write("name/work").parent)
    _, problems = restore(taken.id, exact=True)
    assert list(problems) == ["name"] and (box.project / "name/work").exists()
    assert (box.project / "build/out").exists() and (box.project / ".gitignore").exists()


def test_a_restore_writes_through_no_link(box):
    box.write("src/a", "ours")
    box.write("hard", "ours")
    taken, outside = snapshot(box), box.write(box.root / "outside" / "a", "theirs")
    shutil.rmtree(box.project / "src")
    (box.project / "src").symlink_to(outside.parent)
    (box.project / "hard").unlink()
    (box.project / "hard").hardlink_to(outside)
    restore(taken.id, "src/a", "hard")
    assert (box.project / "src/a").read_text() == "ours" and outside.read_text() == "theirs"
    shutil.rmtree(box.project)
    box.project.symlink_to(outside.parent)
    with pytest.raises(UserError, match="through a link"):
        restore(taken.id)


def test_the_background_snapshot_gives_way_to_a_tool_call(box):
    for number in range(80):
        box.write(f"file{number}", str(number))
    store = store_of(box)
    with ThreadPoolExecutor() as pool, store.lock(1) as lock:
        assert not lock.is_awaited()
        call = pool.submit(snapshot, box)
        wait_for(lock.is_awaited)
        writer = take.SnapshotWriter(store, str(box.project), SNAPSHOT_SETTINGS.load(), float("inf"))
        assert writer.save_files(give_way=lock.is_awaited).unfinished
    assert len(held(box, call.result())) == 80


def test_the_guards_snapshot_serves_the_next_hook_once(box, monkeypatch):
    now = time.monotonic() + 60
    monkeypatch.setattr(take, "time", SimpleNamespace(monotonic=lambda: now))
    notes, project = box.write("notes.txt", "one"), str(box.project)
    box.commit({"README": "A project."})
    guards = take.take_snapshot(project, "rm notes.txt", first=[str(notes)])
    assert take.take_snapshot(project, "rm notes.txt") is guards
    notes.write_text("two, and more")
    assert take.take_snapshot(project, "rm notes.txt").tree != guards.tree
