"""What keeps the stores of all projects whole and within their limits."""

import os
import random
import time

import pytest

from cli.doctor.checks.snapshots import check
from tests.support.snapshots import restore, snapshot
from utils.snapshots import scan
from utils.snapshots.catch_up import catch_up_snapshots
from utils.snapshots.store import SnapshotStore, all_snapshot_stores
from utils.snapshots.take import take_snapshot
from utils.snapshots.upkeep import apply_limits_to_all_stores, store_bytes


def saved_project(box, monkeypatch, name, days_ago, versions=1):
    folder = box.home / name
    folder.mkdir()
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda real=time.time_ns: real() - days_ago * 86400 * 10**9)
        for version in range(versions):
            (folder / "data").write_bytes(random.Random(version).randbytes(200_000))
            take_snapshot(str(folder), "make", root=str(folder), seconds=120)
    return SnapshotStore.of(str(folder))


@pytest.mark.slow
def test_one_projects_limits_do_not_prune_another(box, monkeypatch):
    other = saved_project(box, monkeypatch, "other", days_ago=3, versions=3)
    box.commit({"a": "one"})
    box.hookrack("config", "set", "--project", "snapshot_work.max_age_days", "1").check_returncode()
    catch_up_snapshots(str(box.project), "")
    assert len(other.records()) == 3


def test_all_projects_share_a_limit_and_the_longest_unused_gives_way(box, monkeypatch):
    old, recent, today = (saved_project(box, monkeypatch, f"p{days}", days, 3) for days in (9, 2, 0))
    box.configure("snapshot_work", max_all_projects_mb=1)
    apply_limits_to_all_stores()
    assert [len(store.records()) for store in (old, recent, today)] == [0, 2, 3]
    assert sum(map(store_bytes, all_snapshot_stores())) <= 2**20
    box.configure("snapshot_work", max_all_projects_mb=0.01)
    apply_limits_to_all_stores()
    assert [len(store.records()) for store in (recent, today)] == [0, 1]


def test_a_store_that_never_got_a_record_expires(box):
    store = SnapshotStore.of(str(box.project))
    store.create()
    apply_limits_to_all_stores()
    assert os.path.isdir(store.folder)
    os.utime(store.folder, (0, 0))
    apply_limits_to_all_stores()
    assert not os.path.exists(store.folder)


def test_a_copy_lost_to_a_power_cut_is_reported_and_saved_again(box, monkeypatch):
    monkeypatch.setattr(scan, "_may_change_unseen", lambda status: False)
    box.write("src/work.py", "work")
    taken, store = snapshot(box), SnapshotStore.of(str(box.project))
    assert list(check(str(box.project))) == []
    os.truncate(store.objects.path_of(store.objects.entry_at(taken.tree, "src/work.py")[1]), 0)
    [problem] = check(str(box.project))
    assert "lost its copy of src/work.py" in problem.message
    catch_up_snapshots(str(box.project), "")
    assert list(check(str(box.project))) == []
    (box.project / "src/work.py").unlink()
    assert not restore(taken.id)[1] and (box.project / "src/work.py").read_text() == "work"


def test_doctor_names_what_did_not_fit(box):
    box.configure("snapshot_work", max_total_mb=1)
    (box.project / "huge").write_bytes(bytes(900_000))
    snapshot(box)
    [note] = check(str(box.project))
    assert "lacks huge" in note.message and "max_total_mb" in note.fix
