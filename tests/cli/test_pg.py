"""`hookrack pg` against a real server and the real tools. Stand-ins play only docker and systemctl."""

import json
import os
import random
import sys
from datetime import datetime, timedelta
from urllib.parse import quote

import pytest
from psycopg.conninfo import conninfo_to_dict

from cli.pg import offer
from cli.pg.command import open_dump_folder
from cli.pg.connection import format_connection, parse_connection
from cli.pg.dump_folder import checksum_path, sha256_of
from cli.pg.timers import unit_texts
from tests.cases.recall import filler
from tests.support.parts import program
from tests.support.postgres import TOOLS, database, free_port, postgres_server  # noqa: F401
from utils.errors import UserError
from utils.journal import read_journal
from utils.memory.store import MemoryStore

pytestmark = pytest.mark.slow

FIRST_NIGHT = datetime(2026, 1, 5, 1, 17)  # a Monday


@pytest.fixture
def db(request, box):
    found = request.getfixturevalue("database")
    box.configure("memory", postgres=found.url())
    box.configure("pg_backup", tools=str(TOOLS), folder=str(box.home / "my backups"))
    MemoryStore().add_all(filler(300))
    return found


@pytest.fixture
def calendar(box, monkeypatch):
    """A dump folder whose dumps cost nothing, for tests that live through months."""
    box.configure("memory", postgres="dbname=memory")
    monkeypatch.setattr("cli.pg.server.Server.run", lambda *_, **__: None)
    return open_dump_folder


@pytest.fixture(autouse=True)
def stand_in(box, monkeypatch):
    """Put a script on PATH that logs its arguments. No test may reach a real systemd."""
    monkeypatch.setenv("PATH", f"{box.tmp / 'bin'}{os.pathsep}{os.environ['PATH']}")

    def write(name, body=""):
        log = box.write(box.tmp / f"{name}.log")
        box.write(box.tmp / "bin" / name, f"#!/bin/sh\necho \"$*\" >>'{log}'\n{body}\n").chmod(0o755)
        return log

    write("systemctl")
    return write


def pg(box, *arguments, status=0, **options):
    done = box.hookrack("pg", *arguments, **options)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done.stdout + done.stderr


def rows(db):
    return db.sql("SELECT count(*) FROM hookrack_memories")[0][0]


def days(dump_folder, tier):
    return [f"{dump.taken:%m-%d}" for dump in dump_folder.dumps(tier)]


def back_up(dump_folder, *nights):
    dump_folder.make_folders()
    return [dump_folder.back_up(FIRST_NIGHT + timedelta(days=night)) for night in nights][-1][0][0]


def reseal(dump, data):
    """Damage a dump as if before its checksum was taken."""
    dump.write_bytes(data)
    checksum_path(dump).write_text(sha256_of(dump))


def test_backup_check_and_restore(box, db):
    db.sql("INSERT INTO hookrack_vectors SELECT id, 'model', '[0.6,0.8]' FROM hookrack_memories")
    assert "missing" in pg(box, "check", status=1)
    dump = box.home / json.loads(pg(box, "backup", "--json"))["made"][0]
    assert dump.stat().st_mode & 0o077 == 0
    assert box.run(program("sha256sum"), "-c", checksum_path(dump), cwd=dump.parent).returncode == 0
    assert "Compression: gzip" in box.run(TOOLS / "pg_restore", "-l", dump).stdout
    assert json.loads(pg(box, "check", "--deep", "--json"))["ok"]
    assert db.sql("SELECT datname FROM pg_database WHERE datname LIKE 'hookrack_check%'") == []

    db.sql("DELETE FROM hookrack_memories WHERE position > 10")
    assert "--yes" in pg(box, "restore", "latest_daily", status=1, stdin="y\n")
    assert rows(db) == 10
    pg(box, "restore", "latest_daily", "--yes")
    assert db.sql("SELECT count(*) FROM hookrack_vectors WHERE embedding = '[0.6,0.8]'") == [(300,)]
    assert rows(db) == 300 and MemoryStore().add("It still works.")[1]
    pg(box, "restore", open_dump_folder().dumps("before-restore")[0].path, "--yes")
    assert rows(db) == 10


@pytest.mark.parametrize(("typed", "left"), [("y\n", 300), ("\n", 0)])
def test_restore_asks_at_a_terminal(box, db, typed, left):
    back_up(open_dump_folder(), 0)
    db.sql("DELETE FROM hookrack_memories")
    at_terminal = "import pty, sys; pty.spawn(sys.argv[1:])"
    command = [sys.executable, offer.ROOT / "cli" / "main.py", "pg", "restore", "latest_daily"]
    assert "Replace the data" in box.run(sys.executable, "-c", at_terminal, *command, stdin=typed).stdout
    assert rows(db) == left


def test_tiers_over_four_months(calendar):
    dump_folder = calendar()
    for night in range(120):
        back_up(dump_folder, night)
        assert all(
            verdict.ok for verdict in dump_folder.check(FIRST_NIGHT + timedelta(night, hours=1), deep=False)
        )
    assert days(dump_folder, "daily") == ["04-28", "04-29", "04-30", "05-01", "05-02", "05-03", "05-04"]
    assert days(dump_folder, "weekly") == ["04-12", "04-19", "04-26", "05-03"]
    assert days(dump_folder, "monthly") == ["03-01", "04-01", "05-01"]
    assert dump_folder.find("latest_weekly").samefile(dump_folder.dumps("daily")[-2].path)
    assert len(list(dump_folder.folder.glob("*/*"))) == 2 * 14


def test_counts_and_weekday_are_settings(box, calendar):
    box.configure("pg_backup", keep_daily=2, keep_weekly=1, keep_monthly=0, weekday=" WED")
    back_up(dump_folder := calendar(), *range(30))
    assert [days(dump_folder, tier) for tier in dump_folder.keep] == [["02-02", "02-03"], ["01-28"], []]


def test_a_missed_sunday_is_made_up_and_many_runs_evict_no_other_day(box, calendar):
    dump_folder = calendar()
    foreign = box.write(dump_folder.folder / "daily" / "memory-old-20200101T000000.dump")
    back_up(dump_folder, 0, 1, *(8 + hour / 24 for hour in range(10)))
    assert (days(dump_folder, "daily"), days(dump_folder, "weekly")) == (
        ["01-05", "01-06", *["01-13"] * 10],
        ["01-13"],
    )
    assert foreign.exists()


def test_a_stale_or_missing_tier_fails(calendar):
    back_up(dump_folder := calendar(), *range(8))
    assert "stale" in dump_folder.freshness("daily", FIRST_NIGHT + timedelta(9)).detail
    assert "future" in dump_folder.freshness("daily", FIRST_NIGHT).detail
    dump_folder.find("latest_weekly").unlink()
    assert [verdict.ok for verdict in dump_folder.check(FIRST_NIGHT + timedelta(7), False)] == [
        True,
        False,
        True,
    ]


@pytest.mark.parametrize("fault", ["server", "truncated", "typo"])
def test_a_failed_backup_changes_nothing(box, db, stand_in, fault):
    back_up(dump_folder := open_dump_folder(), -400, -399)
    before = sorted(dump_folder.folder.glob("*/*"))
    box.configure("pg_backup", keep_daily=1)
    if fault == "server":
        box.configure("memory", postgres=f"postgresql://postgres@127.0.0.1:{free_port()}/{db.name}")
    elif fault == "truncated":  # and yet it exits 0
        stand_in("pg_dump", f'{TOOLS}/pg_dump "$@" | head -c 12000')
        stand_in("pg_restore", f'exec {TOOLS}/pg_restore "$@"')
        box.configure("pg_backup", tools=str(box.tmp / "bin"))
    else:
        box.configure("pg_backup", keep_weekly="40")
    pg(box, "backup", status=1)
    assert sorted(dump_folder.folder.glob("*/*")) == before


@pytest.mark.parametrize("resealed", [False, True])
def test_flipped_bits_and_truncation_are_caught(db, resealed):
    dump = back_up(dump_folder := open_dump_folder(), 0)
    good, pick = dump.read_bytes(), random.Random(3)
    damaged = [good[: len(good) // 2], good[:-20], b""]
    for _ in range(8):  # without the checksum's help, only the data is protected
        at = pick.randrange(len(good) // 2, len(good) - 1000) if resealed else pick.randrange(len(good))
        damaged.append(good[:at] + bytes([good[at] ^ 1 << pick.randrange(8)]) + good[at + 1 :])
    for data in damaged:
        reseal(dump, data) if resealed else dump.write_bytes(data)
        assert not next(dump_folder.check(FIRST_NIGHT, deep=False)).ok
    reseal(dump, good)
    assert next(dump_folder.check(FIRST_NIGHT, deep=False)).ok


def test_only_a_deep_check_sees_a_bad_schema_and_its_restore_changes_nothing(box, db):
    dump = back_up(dump_folder := open_dump_folder(), 0)
    reseal(dump, dump.read_bytes().replace(b"    source text", b"    sourcf text"))
    assert [next(dump_folder.check(FIRST_NIGHT, deep)).ok for deep in (False, True)] == [True, False]
    db.sql("DELETE FROM hookrack_memories WHERE position > 10")
    assert "rolled back" in pg(box, "restore", dump, "--yes", status=1)
    assert rows(db) == 10


def test_what_the_server_lacks_comes_with_its_remedy(box, db, request):
    back_up(open_dump_folder(), 0)
    box.configure("memory", postgres=db.url(f"{db.new_owner('pw')}:pw"))
    assert "set hooks.pg_backup.user" in pg(box, "check", "--deep", status=1)
    request.getfixturevalue("postgres_server").sql(f"DROP DATABASE {db.name}")
    assert "create an empty one" in pg(box, "restore", "latest_daily", "--yes", status=1)


def test_a_restore_that_is_cut_short_commits_nothing_and_says_so(box, db, stand_in):
    dump = back_up(open_dump_folder(), 0)
    db.sql("DELETE FROM hookrack_memories WHERE position > 10")
    stand_in("psql", f"sed '/^COPY /,$d' | {TOOLS}/psql \"$@\"")
    for tool in ("pg_dump", "pg_restore"):
        (box.tmp / "bin" / tool).symlink_to(TOOLS / tool)
    box.configure("pg_backup", tools=str(box.tmp / "bin"))
    pg(box, "restore", dump, "--yes", status=1)
    assert rows(db) == 10


def test_in_a_container_as_an_ordinary_role_with_a_password(box, request, stand_in):
    db, password = request.getfixturevalue("database"), "it's a/p@ss " + "word"
    db.sql("CREATE EXTENSION vector")
    box.configure("memory", postgres=db.url(f"{db.new_owner(password)}:{quote(password, safe='')}"))
    box.configure("pg_backup", container="memory-db")
    inside = f'PATH={TOOLS} PGHOST=127.0.0.1 PGPORT={db.port} PGPASSWORD="$PGPASSWORD"'
    expected = '[ "$1 $2 $3 $4 $5" = "exec -i -e PGPASSWORD memory-db" ] || exit 125'
    log = stand_in("docker", f'{expected}\nshift 5; cd /; exec env -i {inside} "$@"')
    MemoryStore().add("Kept.")
    pg(box, "backup")
    db.sql("DELETE FROM hookrack_memories")
    pg(box, "restore", "latest_daily", "--yes")
    assert rows(db) == 1
    assert "p@ss" not in log.read_text() and str(box.root) not in log.read_text()


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://me:p%40ss%27@db.example.com:6432/my%20db?sslmode=require",
        "postgres://[::1]:5433,other:5434/db",
        "postgresql:///db?host=%2Fvar%2Frun",
        r"host=h  dbname = 'my db' password='it\'s \\' user=a\ b",
    ],
)
def test_connection_strings_are_read_as_libpq_reads_them(text):
    parts = parse_connection(text)
    assert parts == conninfo_to_dict(text) == conninfo_to_dict(format_connection(parts))


def verify(box, paths):
    command = [program("systemd-analyze"), "--user", "verify", "--recursive-errors=no", *paths]
    done = box.run(*command, env={"XDG_RUNTIME_DIR": str(box.tmp)})
    assert done.returncode == 0, done.stderr


def test_timers_are_written_enabled_and_removed(box, db):
    pg(box, "timers")
    folder = box.home / ".config/systemd/user"
    verify(box, sorted(folder.iterdir()))
    assert "OnCalendar=*-*-* 01:17" in (folder / "hookrack-pg-backup.timer").read_text()
    assert "OnCalendar=Mon 02:43" in (folder / "hookrack-pg-check.timer").read_text()
    assert "--user enable --now hookrack-pg-backup.timer" in (box.tmp / "systemctl.log").read_text()
    assert (box.home / "my backups" / "monthly").is_dir()
    pg(box, "timers", "--remove")
    assert list(folder.iterdir()) == []


def test_awkward_paths_stay_text_in_a_unit(box):
    units = unit_texts(['/a b/"100%h"/$HOME\\python', "x\nBogus=1"], {"CLAUDE_CONFIG_DIR": "/é %i\nBogus=2"})
    verify(box, [box.write(box.tmp / name, text) for name, text in units.items()])
    assert r'"/a b/\"100%%h\"/$$HOME\\python" "x\x0aBogus=1" pg' in units["hookrack-pg-backup.service"]


@pytest.mark.parametrize("fault", ["tools", "password only in the shell"])
def test_a_timer_that_could_only_fail_is_refused(box, db, fault):
    if fault == "tools":
        box.configure("pg_backup", tools=str(box.tmp))
    else:
        box.configure("pg_backup", user=db.new_owner("pw"))
        db.sql(f"GRANT pg_read_all_data TO owner_{db.name}")
        pg(box, "backup", "--dry-run", env={"PGPASSWORD": "pw"})
    assert "pg_dump" in pg(box, "timers", status=1, env={"PGPASSWORD": "pw"})
    assert not (box.home / ".config").exists() and (box.tmp / "systemctl.log").read_text() == ""


def test_install_offers_the_timers_only_for_postgres(box, request, monkeypatch):
    assert "pg timers" not in box.install("memory").stdout
    request.getfixturevalue("db")
    assert "hookrack pg timers" in box.install("memory").stdout
    monkeypatch.setattr("builtins.input", lambda question: "y")
    offer.offer_timers(interactive=True)
    assert "enable --now" in (box.tmp / "systemctl.log").read_text()


def test_with_no_database_set_the_remedy_is_named():
    with pytest.raises(UserError, match=r"Set hooks\.memory\.postgres"):
        open_dump_folder()


def test_a_backup_after_an_accident_warns_and_keeps_the_good_dump_for_good(box, db):
    dump_folder = open_dump_folder()
    good = back_up(dump_folder, 0)
    db.sql("DELETE FROM hookrack_memories")
    assert "fell from 300 to 0" in pg(box, "backup") and good.exists()
    assert read_journal("errors")[-1]["hook"] == "pg backup"
    [kept] = dump_folder.dumps("before-collapse")
    pg(box, "restore", kept.path, "--yes")
    assert rows(db) == 300


def test_no_young_dump_is_pruned(calendar):
    dump_folder = calendar()
    back_up(dump_folder, 0, 0.1, 0.2, 1.9)
    assert days(dump_folder, "daily") == ["01-05"] * 3 + ["01-06"]
    back_up(dump_folder, 3)
    assert days(dump_folder, "daily") == ["01-05", "01-06", "01-08"]


def test_a_setting_that_only_newer_tools_know_does_not_stop_a_restore(box, db, stand_in):
    for name in ("pg_dump", "psql"):
        stand_in(name, f'exec "{TOOLS / name}" "$@"')
    stand_in("pg_restore", f'"{TOOLS}/pg_restore" "$@" | sed "s/transaction_timeout/future_timeout/"')
    box.configure("pg_backup", tools=str(box.tmp / "bin"))
    pg(box, "backup")
    db.sql("DELETE FROM hookrack_memories")
    pg(box, "restore", "latest_daily", "--yes")
    assert rows(db) == 300


@pytest.mark.parametrize("verb", ["backup", "check"])
def test_a_failure_that_nobody_watched_is_logged(box, verb):
    box.configure("memory", postgres=f"host=127.0.0.1 port={free_port()} dbname=memory")
    pg(box, verb, status=1)
    assert [entry["hook"] for entry in read_journal("errors")] == [f"pg {verb}"]


def test_a_missing_database_setting_is_logged_only_where_backups_were_made(box):
    box.configure("pg_backup", folder=str(box.home / "dumps"))
    pg(box, "backup", status=1)
    assert not list(read_journal("errors"))
    (box.home / "dumps" / "daily").mkdir(parents=True)
    pg(box, "backup", status=1)
    assert "No database is set" in read_journal("errors")[0]["message"]


def test_nothing_is_dumped_under_a_mount_point_that_lacks_its_drive(box, calendar, monkeypatch):
    fstab = box.write("fstab", f"UUID=1 {box.home}/drive ext4 noauto 0 0\n")
    monkeypatch.setattr("utils.backup.mounts.FSTAB", str(fstab))
    box.configure("pg_backup", folder=str(box.home / "drive" / "dumps"))
    with pytest.raises(UserError, match="No drive seems to be mounted"), calendar().locked():
        pass
    assert not (box.home / "drive").exists()
