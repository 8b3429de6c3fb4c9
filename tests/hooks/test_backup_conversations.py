import json
import os
import pty
import random
import shutil
import subprocess
import sys
import threading
import time

import huggingface_hub.constants
import pytest

from cli.catalog import load_hook
from cli.doctor.checks.backup import check
from tests.support.events import event
from tests.support.fake_secrets import fake_private_key, fake_tokens
from tests.support.hub import StandInHub
from tests.support.parts import ROOT, wait_for
from utils.backup.command import BackupCommand
from utils.backup.destination import configured_destination
from utils.backup.moved_home import project_slug
from utils.backup.status import backup_is_running, backup_lock, backup_state_path, read_backup_status
from utils.backup.store import BACKUP_CHUNK_BYTES
from utils.journal import read_journal
from utils.learning.queue import LessonQueue
from utils.memory.local import LocalMemories
from utils.memory.record import Memory
from utils.state import StateEdit, read_state, safe_file_name

SCRIPT = ROOT / "hooks" / "backup_conversations.py"
SECRET = fake_tokens(random.Random(1))["github"]
CHAT, NOTES = "projects/-my café/chat.jsonl", "projects/-my café/memory/MEMORY.md"
HOOK = load_hook("backup_conversations")


def lines(*texts):
    return "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts).encode()


def tree(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


class Backups:
    """The command, run in this process so that the library is imported once."""

    def __init__(self, box, monkeypatch, capsys):
        self.box, self.monkeypatch, self.capsys = box, monkeypatch, capsys
        self.hub, self.folder = None, box.home / "my backup"

    def local(self, name, content):
        path = self.box.config / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def run(self, *arguments, status=0):
        self.monkeypatch.setattr(sys, "argv", [str(SCRIPT), *map(str, arguments)])
        code = BackupCommand(HOOK.open_dataset, HOOK.progress_bar).main()
        output = "".join(self.capsys.readouterr())
        assert code == status, output
        return output

    @property
    def stored(self):
        return dict(self.hub.repos.get("dev/laptop", {})) if self.hub else tree(self.folder)


@pytest.fixture
def backups(box, monkeypatch, capsys):
    return Backups(box, monkeypatch, capsys)


@pytest.fixture
def folder(backups, box):
    box.configure("backup_conversations", to="~/my backup")
    return backups


@pytest.fixture
def dataset(backups, box, monkeypatch):
    with StandInHub() as backups.hub:
        for name, value in (backups.hub.env(box) | {"CLAUDE_CODE_BACKUP_REPO_NAME": "laptop"}).items():
            monkeypatch.setenv(name, value)
        for name, value in {  # the library read its environment when it was imported
            "ENDPOINT": backups.hub.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": backups.hub.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_TOKEN_PATH": str(box.root / "hf" / "token"),
            "HF_HUB_DISABLE_XET": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }.items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        assert huggingface_hub.HfApi().endpoint == backups.hub.url
        box.configure("backup_conversations", retry_seconds=0)
        yield backups


@pytest.fixture(params=["folder", "dataset"])
def either(request):
    return request.getfixturevalue(request.param)


def start(session="one", source="startup"):
    reply = HOOK.handle(event("SessionStart", session_id=session, source=source))
    return reply.notice if reply else ""


@pytest.mark.slow
def test_everything_is_copied_redacted_and_restored(either, box):
    image, key = b"\x89PNG\0 " + SECRET.encode(), "\n".join(fake_private_key(random.Random(2))).encode()
    files = {
        CHAT: (lines("hi", f"a\n{SECRET}"), lines("hi", "a\n[REDACTED]")),
        "projects/p/s/subagents/agent-1.jsonl": (lines("é" * 30_000),) * 2,
        "projects/p/s/tool-results/1.txt": (b"\xff\0" + SECRET.encode() + b"\r\n", b"\xff\0[REDACTED]\r\n"),
        "projects/p/s/tool-results/2.png": (image, image),
        "projects/p/empty.jsonl": (b"", b""),
        NOTES: (key, b"[REDACTED]"),
    }
    for name, (content, _) in files.items():
        either.local(name, content)
    before = tree(box.config / "projects")
    assert "Backed up 6 files" in either.run()
    assert either.stored == {name: copy for name, (_, copy) in files.items()}
    assert tree(box.config / "projects") == before

    into = box.home / "restored"
    box.write(into / NOTES, "mine")
    assert "Restored 5 files" in either.run("--restore", into)
    assert tree(into) == either.stored | {NOTES: b"mine"}


@pytest.mark.slow
@pytest.mark.parametrize("padding", [0, 30_000], ids=["small", "large"])
def test_a_transcript_that_grew_is_stored_again(either, padding):
    either.local(CHAT, lines("x" * padding, SECRET) + b'{"text": "tor')
    either.run()
    either.local(CHAT, lines("x" * padding, SECRET, "torn", "more"))
    either.run()
    assert either.stored == {CHAT: lines("x" * padding, "[REDACTED]", "torn", "more")}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "second"),
    [
        (CHAT, lines("one")),
        (CHAT, lines("owt", "two")),
        (CHAT, lines("a", "longer", "one")),
        (NOTES, b"short"),
    ],
)
def test_a_rewrite_destroys_nothing_even_with_no_state(either, box, name, second):
    first = lines("one", "two")
    either.local(name, first)
    either.run()
    either.local(name, second)
    for _ in range(2):
        next(box.state.rglob("ledger.json")).unlink()
        either.run()
        assert sorted(either.stored.values()) == sorted([first, second])
        assert either.stored[name] == second


@pytest.mark.slow
def test_a_deleted_transcript_stays_and_an_unchanged_one_is_not_opened(either, monkeypatch):
    either.local(CHAT, lines("kept"))
    gone = either.local("projects/p/old.jsonl", lines("old"))
    either.run()
    gone.unlink()
    monkeypatch.setattr("utils.backup.run.BackupRun._stage", lambda *_: pytest.fail("it was opened"))
    assert "0 files" in either.run()
    assert len(either.stored) == 2


def test_a_copy_lost_at_the_target_is_made_again(folder):
    folder.local(CHAT, lines("hi"))
    folder.run()
    (folder.folder / CHAT).unlink()
    folder.run()
    assert folder.stored == {CHAT: lines("hi")}


def test_a_project_moved_behind_a_link_at_the_target_is_kept_and_restored(folder, box):
    folder.local(CHAT, lines("one", "two"))
    folder.run()
    project = (folder.folder / CHAT).parent
    project.symlink_to(project.rename(box.root / "other disk"))
    folder.local(CHAT, lines("one"))
    folder.run()
    folder.run("--restore", box.home / "into")
    assert tree(box.home / "into") == {CHAT: lines("one")} and lines("one", "two") in folder.stored.values()


def test_a_longer_copy_that_was_not_listed_is_kept(folder, monkeypatch):
    folder.local(CHAT, lines("one", "two"))
    folder.run()
    monkeypatch.setattr("utils.backup.store.FolderStore.sizes", lambda _: {})
    folder.local(CHAT, lines("one"))
    folder.run()
    assert sorted(folder.stored.values()) == [lines("one"), lines("one", "two")]


def test_a_folder_that_cannot_be_entered_is_set_aside(folder, monkeypatch):
    folder.local(CHAT, lines("hi"))
    folder.local("projects/closed/a.jsonl", lines("hi"))
    monkeypatch.setattr(os, "access", lambda path, _: not str(path).endswith("closed"))  # root enters any
    assert "Set aside: projects/closed (it cannot be read)" in folder.run()
    assert list(folder.stored) == [CHAT]


def test_a_dry_run_creates_nothing(either):
    either.local(CHAT, lines("hi"))
    assert json.loads(either.run("--dry-run", "--json"))["would_store"] == [CHAT]
    assert not either.folder.exists() and not (either.hub and either.hub.repos)
    assert "never" in either.run("--status")


def test_a_key_across_two_chunks_is_redacted(folder):
    key = "\n".join(fake_private_key(random.Random(3))).encode()
    folder.local(NOTES, b"x" * (BACKUP_CHUNK_BYTES - 10) + b"\n" + key[: key.rindex(b"\n")])
    folder.run()
    assert folder.stored[NOTES].lstrip(b"x") == b"\n[REDACTED]"


def test_only_a_folder_may_keep_secrets(dataset):
    dataset.local(CHAT, lines(SECRET))
    assert "folders only" in dataset.run("--no-redact", status=1)
    dataset.run("--no-redact", "--to", dataset.folder)
    assert tree(dataset.folder) == {CHAT: lines(SECRET)} and not dataset.hub.calls
    dataset.box.configure("backup_conversations", redact=False)
    dataset.run()
    assert dataset.stored == {CHAT: lines("[REDACTED]")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no backup target"),
        (["--to", "~/.claude"], "overlaps"),
        (["--to", "~/.claude/projects/copy"], "overlaps"),
        (["--to", ""], "empty"),
        (["--to", "~/nothing", "--restore", "~/into"], "no backup in"),
    ],
)
def test_mistakes_are_named(backups, arguments, message):
    backups.local(CHAT, lines("hi"))
    assert message in backups.run(*arguments, status=1)


def test_a_link_is_reported_once_and_not_followed(folder, box):
    link = folder.local(CHAT, lines("hi")).with_name("link")
    link.symlink_to(box.write("outside.txt", "private"))
    assert "links are not followed" in folder.run()
    assert list(folder.stored) == [CHAT] and not list(check(""))
    assert "link" in start("one") and start("two") == ""


def test_a_public_repo_is_refused_and_reported_at_once(dataset):
    dataset.local(CHAT, lines("hi"))
    dataset.hub.repos["dev/laptop"] = {}
    dataset.hub.public.add("dev/laptop")
    assert "is public" in dataset.run(status=1)
    assert "preupload" not in dataset.hub.calls
    assert "is public" in start() and "is public" in next(check("")).message


def test_commits_are_batched_and_whoami_is_asked_once(dataset):
    for number in range(80):
        dataset.local(f"projects/p/{number}.jsonl", lines(str(number)))
    dataset.run()
    dataset.run()
    assert [len(commit) for commit in dataset.hub.commits] == [75, 5]
    assert dataset.hub.calls.count("whoami") == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("route", "faults"), [("whoami", [429]), ("commit", [429, 503]), ("create", [500]), ("lfs_put", [400])]
)
def test_a_passing_error_is_retried(dataset, route, faults):
    dataset.hub.large_bytes = 5
    dataset.local(CHAT, lines("hi"))
    dataset.hub.faults[route] = list(faults)
    dataset.run()
    assert dataset.stored == {CHAT: lines("hi")}


def test_a_long_rate_limit_is_left_to_the_next_run(dataset):
    dataset.hub.faults["whoami"] = [(429, {"RateLimit": '"api";r=0;t=3000'})]
    assert "429" in dataset.run(status=1) and dataset.hub.calls == ["whoami"]


def test_status_with_no_target_says_so(backups):
    assert json.loads(backups.run("--status", "--json"))["target"] is None


@pytest.mark.slow
def test_a_silent_hub_times_out(dataset, box):
    box.configure("backup_conversations", timeout_seconds=0.3)
    release = threading.Event()
    dataset.hub.faults["whoami"] = [lambda: release.wait(60) and None] * 5
    assert "timed out" in dataset.run(status=1)
    release.set()


@pytest.mark.slow
def test_an_outage_is_reported_when_it_repeats_and_the_next_run_resumes(dataset):
    for number in range(80):
        dataset.local(f"projects/p/{number}.jsonl", lines(str(number)))
    dataset.hub.faults["commit"] = [None, (429, {"Retry-After": 3600}), *[503] * 10]
    for failures in (1, 2, 3):
        assert "out of reach" in dataset.run(status=1)
        assert ("3 times in a row" in start(f"s{failures}")) == bool(list(check(""))) == (failures == 3)
    assert "Backed up 5 files" in dataset.run()
    assert len(dataset.stored) == 80 and start("later") == "" and not list(check(""))


@pytest.mark.slow
@pytest.mark.parametrize("names_files", [True, False])
def test_only_the_file_that_the_scanner_rejects_is_set_aside(dataset, names_files):
    dataset.hub.scanner_rejects, dataset.hub.scanner_names_files = b"unusual", names_files
    for number in range(5):
        dataset.local(f"projects/p/{number}.jsonl", lines("unusual" if number == 3 else "plain"))
    assert "Set aside: projects/p/3.jsonl" in dataset.run()
    assert len(dataset.stored) == 4
    commits = dataset.hub.calls.count("commit")
    assert "Set aside" in dataset.run() and dataset.hub.calls.count("commit") == commits
    assert "3.jsonl" in start() and "3.jsonl" in next(check("")).message


@pytest.mark.parametrize(("token", "message"), [("", "no Hugging Face token"), ("wrong", "401")])
def test_a_bad_token_is_named(dataset, monkeypatch, token, message):
    monkeypatch.setenv("HF_TOKEN", token)
    assert message in dataset.run(status=1)


def test_a_stored_name_cannot_lead_out_of_the_folder(dataset, box):
    dataset.hub.repos["dev/laptop"] = {"projects/../../escaped": b"x", "README.md": b"x", CHAT: b"{}\n"}
    dataset.run("--restore", box.home / "into")
    assert tree(box.home / "into") == {CHAT: b"{}\n"} and not (box.home / "escaped").exists()


@pytest.mark.slow
def test_a_killed_run_is_resumed_by_the_next_session(dataset, box):
    for number in range(80):
        dataset.local(f"projects/p/{number}.jsonl", lines("x" * number * 300))
    with subprocess.Popen([sys.executable, SCRIPT], stdin=subprocess.DEVNULL) as process:
        dataset.hub.faults["commit"] = [None, lambda: process.kill() or 500]
    assert len(dataset.stored) == 75
    done = box.run_hook("backup_conversations", event("SessionStart", source="startup"), env=dict(os.environ))
    assert (done.returncode, done.stdout) == (0, "")
    wait_for(lambda: read_backup_status(configured_destination()).get("succeeded_at"))
    assert [len(commit) for commit in dataset.hub.commits] == [75, 5]


@pytest.mark.slow
def test_the_hook_starts_one_backup_a_day(folder, monkeypatch):
    started = []
    monkeypatch.setattr(HOOK, "spawn_detached", lambda command, cwd: started.append(command[-1]))
    with backup_lock():
        start()
        assert backup_is_running() and "Another backup" in folder.run(status=1)
    assert started == []
    start()
    folder.run(*started)
    start()
    assert started == ["--if-due"] and "No backup is due" in folder.run("--if-due")
    with StateEdit(backup_state_path(configured_destination(), "status.json")) as status:
        status["succeeded_at"] = time.time() - 25 * 3600
    start()
    assert len(started) == 2


def test_no_target_is_warned_about_once():
    assert "not backed up" in start()
    assert start(source="resume") == start("other", source="compact") == ""


@pytest.mark.parametrize("value", ["1", "0", ""])
def test_the_switch_turns_off_backup_and_warning(backups, monkeypatch, value):
    monkeypatch.setenv("CLAUDE_CODE_BACKUP_DISABLED", value)
    assert start() == "" and "Skipped" in backups.run("--to", backups.folder)
    assert not backups.folder.exists()


def test_where_the_target_comes_from(box, monkeypatch):
    box.configure("backup_conversations", project=True, to="/elsewhere")
    assert configured_destination() is None
    box.write(box.config / "env-configs/default.json", {"backup_repo_name": "first-start"})
    assert str(configured_destination()) == "dataset first-start"
    box.write(box.config / "environment.json", {"backup_repo_name": "from-file"})
    assert str(configured_destination()) == "dataset from-file"
    monkeypatch.setenv("CLAUDE_CODE_BACKUP_REPO_NAME", "someone/else")
    assert "no owner" in start() and "no owner" in next(check("")).message
    box.configure("backup_conversations", to="$HOME/copy")
    assert str(configured_destination()) == f"folder {box.home}/copy"


@pytest.mark.slow
def test_by_hand_it_shows_progress_and_never_waits_on_stdin(folder):
    folder.local(CHAT, lines("hi"))
    screen, terminal = pty.openpty()
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": folder.box.env(TERM="xterm")}
    with subprocess.Popen([sys.executable, SCRIPT], stderr=terminal, **options) as process:
        assert process.wait(60) == 0 and b"Backed up 1 file" in process.stdout.read()
    assert b"Backing up" in os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)


def test_an_empty_call_from_the_client_starts_no_backup_in_the_foreground(folder):
    folder.local(CHAT, lines("hi"))
    as_a_hook = {"CLAUDE_PROJECT_DIR": str(folder.box.project), "CLAUDE_ENV_FILE": os.devnull}
    done = folder.box.run(sys.executable, SCRIPT, env=as_a_hook)
    assert (done.returncode, done.stdout) == (1, "")


def test_a_broken_config_never_sends_a_folders_backup_to_the_hub(dataset, box):
    dataset.local(CHAT, lines("hi"))
    box.write(box.config / "hookrack.json", '{"hooks": {"backup_conversations": {"to": "~/my backup"},}}')
    assert "line 1" in dataset.run("--if-due", status=1) and "line 1" in start()
    assert dataset.hub.calls == [] and "line 1" in read_journal("errors")[0]["message"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ({"hooks": {"backup_conversations": {"to": "$DRIVE"}}}, "$DRIVE, which is empty"),
        ({"hooks": {"conversation_backup": {"to": "~/copy"}}}, "is ignored"),
        ({"projects": {"~/shop": {"hooks": {"backup_conversations": {"to": "~/copy"}}}}}, "every project"),
    ],
)
def test_a_folder_that_got_lost_in_the_config_is_not_replaced_by_the_hub(dataset, box, content, cause):
    dataset.local(CHAT, lines("hi"))
    dataset.monkeypatch.setenv("DRIVE", "")
    box.write(box.config / "hookrack.json", content)
    assert cause in dataset.run(status=1) and dataset.hub.calls == []


@pytest.mark.slow
def test_a_file_that_shrank_and_grows_again_is_kept_once(either):
    for texts in ("abc", "a", "ax", "axy", "abc", "ab", "z"):
        either.local(CHAT, lines(*texts))
        either.run()
        assert either.stored[CHAT] == lines(*texts)
    assert sorted(either.stored.values()) == [lines(*"abc"), lines(*"axy"), lines("z")]


def test_a_redacted_run_replaces_a_raw_copy(folder):
    for _ in range(2):
        folder.local(CHAT, lines("DB_PASSWORD=tenletters"))  # as long as its mark
        folder.run("--no-redact")
        assert b"tenletters" in folder.stored[CHAT]
        folder.run()
        assert set(folder.stored.values()) == {lines("DB_PASSWORD=[REDACTED]")}


def test_a_value_that_is_recognised_later_leaves_no_earlier_copy(either):
    either.local(CHAT, lines("try hunter22"))
    either.run()
    either.local(CHAT, lines("try hunter22", "DB_PASSWORD=hunter22"))
    either.run()
    assert either.stored == {CHAT: lines("try [REDACTED]", "DB_PASSWORD=[REDACTED]")}


def test_what_another_machine_stored_later_keeps_the_name(folder):
    for name, content in ((CHAT, lines("a")), (NOTES, b"old")):
        folder.local(name, content)
    folder.run()
    (folder.folder / CHAT).write_bytes(lines("a", "b"))
    (folder.folder / NOTES).write_bytes(b"newer")
    folder.run()
    assert (folder.stored[CHAT], folder.stored[NOTES]) == (lines("a", "b"), b"newer")
    assert b"old" in folder.stored.values()


@pytest.mark.slow
def test_a_purged_session_stays_out_until_it_is_rewritten(either):
    either.local(NOTES, b"stays")
    either.local(CHAT.replace(".jsonl", "/tool-results/1.txt"), b"private").parent.mkdir(exist_ok=True)
    for text in ("private", "also private"):
        either.local(CHAT, lines(text))
        either.run()
    assert "Would purge 3 files" in either.run("--purge", "chat", "--dry-run")
    assert "Purged 3 files" in either.run("--purge", "chat")
    assert not either.hub or "squash" in either.hub.calls
    path = either.local(CHAT, lines("also private", "more"))
    either.run()
    assert either.stored == {NOTES: b"stays"} and start() == "" and not list(check(""))
    assert "holds nothing called" in either.run("--purge", path, status=1)
    either.local(CHAT, lines("clean"))
    either.run()
    assert "Purged 1 file" in either.run("--purge", path)


@pytest.mark.slow
def test_what_an_older_redactor_stored_is_redacted_again(either, box):
    old = {
        CHAT: lines("redis-cli -a hunter22"),
        "versions/-my café/chat.0123456789ab.jsonl": lines("hunter22"),
    }
    if either.hub:
        either.hub.repos["dev/laptop"] = dict(old)
    for name, content in old.items():
        box.write(either.folder / name, content.decode())
    assert "Would redact 2 files" in either.run("--redact-again", "--dry-run") and either.stored == old
    either.run("--redact-again")
    assert set(either.stored.values()) == {lines("redis-cli -a [REDACTED]"), lines("[REDACTED]")}
    assert "Redacted 0 files" in either.run("--redact-again")


@pytest.mark.slow
def test_odd_files_are_stored_and_restored_like_any_other(either, box):
    becomes_folder, becomes_file = either.local("projects/p/a", b"1"), either.local("projects/p/b/c", b"2")
    either.run()
    becomes_folder.unlink()
    becomes_file.unlink()
    becomes_file.parent.rmdir()
    for name in ("a/x", "a/y", "b", "caf\udce9 100%.txt", ".cache/x", ".gitattributes", "z.jsonl"):
        either.local(f"projects/p/{name}", b"new")
    assert "Backed up 7 files" in either.run() and "7 unchanged" in either.run()
    either.run("--restore", box.home / "into")
    assert tree(box.home / "into/projects") == tree(box.config / "projects")
    assert {b"1", b"2"} < set(either.stored.values())


def test_a_name_that_the_drive_refuses_stops_no_other_file(folder):
    long = f"projects/p/{'n' * 250}.txt"  # too long once it is a version
    folder.local(long, b"one")
    folder.run()
    folder.local(long, b"two")
    folder.local(CHAT, lines("hi"))
    assert "the backup's drive refused it" in folder.run() and CHAT in folder.stored


@pytest.mark.parametrize("known_limit", [20, 10_000])
@pytest.mark.slow
def test_a_project_past_the_hubs_limit_for_a_folder(dataset, box, monkeypatch, known_limit):
    monkeypatch.setattr("utils.backup.hub.HUB_FOLDER_ENTRIES", known_limit)
    dataset.hub.folder_limit = 20
    for number in range(30):
        dataset.local(f"projects/p/{number}.jsonl", lines(str(number)))
    assert "Backed up 30 files" in dataset.run() and "30 unchanged" in dataset.run()
    dataset.run("--restore", box.home / "into")
    assert tree(box.home / "into/projects") == tree(box.config / "projects")


@pytest.mark.parametrize("inside", ["", "claude", "backups/claude"])
def test_a_drive_that_is_gone_is_no_success(backups, box, inside):
    backups.local(CHAT, lines("hi"))
    drive = box.home / "drive"
    backups.run("--to", drive / inside)
    drive.rename(box.home / "unplugged")
    drive.mkdir()
    assert f"mounted at {drive}" in backups.run("--to", drive / inside, status=1) and not list(
        drive.iterdir()
    )
    (drive / inside / "projects").mkdir(parents=True)
    assert "Backed up 1 file" in backups.run("--to", drive / inside)


def test_a_mount_point_in_fstab_must_be_mounted_from_the_first_run(folder, box, monkeypatch):
    fstab = box.write("fstab", f"# drives\nUUID=1 {box.home}/my\\040backup ext4 noauto 0 0\n")
    monkeypatch.setattr("utils.backup.mounts.FSTAB", str(fstab))
    assert "No drive seems to be mounted" in folder.run(status=1) and not folder.folder.exists()


@pytest.mark.slow
@pytest.mark.parametrize("has_transcript", [True, False])
def test_a_restore_under_another_home_moves_conversations_memories_and_lessons(
    either, box, monkeypatch, has_transcript
):
    def layout(home):
        root = str(home / "work" / "my-app")
        return (
            root,
            f"projects/{project_slug(root)}/s.jsonl",
            f"state/hookrack/projects/{safe_file_name(root)}",
        )

    root, chat, queue = layout(box.home)
    if has_transcript:
        either.local(chat, json.dumps({"cwd": root, "text": root}).encode())
    memories = "state/hookrack/memory/memories.json"
    box.write(box.config / memories, {"version": 1, "memories": [{"id": "1", "project": root}]})
    box.write(box.config / queue / "learnings.json", {"version": 1, "items": [{"id": "2"}]})
    box.write(box.state / "snapshots" / "work", "stays out")
    either.run()
    assert b"stays out" not in either.stored.values()

    home = box.root / "new home"
    monkeypatch.setenv("HOME", str(home))
    into, (new_root, chat, queue) = home / ".claude", layout(home)
    box.write(into / memories, {"version": 1, "memories": [{"id": "3", "project": ""}]})
    either.run("--restore", into, *([] if either.hub else ["--to", either.folder]))
    assert not has_transcript or json.loads((into / chat).read_bytes()) == {"cwd": new_root, "text": root}
    assert [memory["project"] for memory in read_state(str(into / memories))["memories"]] == ["", new_root]
    assert read_state(str(into / queue / "learnings.json"))["items"] == [{"id": "2"}]


@pytest.mark.parametrize(("old", "flags"), [("/Users/ann.lee", []), ("/srv/old", ["--remap", "/srv/old=~"])])
def test_a_backup_that_recorded_no_home_is_remapped_too(folder, box, old, flags):
    box.write(folder.folder / "projects" / project_slug(f"{old}/app") / "s.jsonl", {"cwd": f"{old}/app"})
    folder.run("--restore", box.config, *flags)
    assert list(tree(box.config / "projects")) == [f"{project_slug(f'{box.home}/app')}/s.jsonl"]


def test_a_damaged_memory_file_never_replaces_the_good_copy_and_is_mended_from_it(folder, box):
    path = box.write(box.state / "memory" / "memories.json", {"version": 1, "memories": []})
    folder.run()
    path.write_text("")
    assert "it is damaged" in folder.run()
    assert box.hookrack("backup", "--restore", box.config).returncode == 0
    assert read_state(str(path)) == {"memories": []}


def remember(*texts):
    LocalMemories().add(
        [Memory(id=text, text=text, project="", created="", source="manual") for text in texts]
    )


def remembered():
    return sorted(memory.text for memory in LocalMemories().memories())


@pytest.mark.parametrize("accident", [os.unlink, lambda path: os.truncate(path, 0)], ids=["lost", "empty"])
def test_a_restore_keeps_the_newer_memories_that_only_the_index_holds(folder, box, accident):
    remember("backed up")
    folder.run()
    remember("newer")
    accident(LocalMemories().path)
    folder.run("--restore", box.config)
    assert remembered() == ["backed up", "newer"]


@pytest.mark.slow
def test_a_new_machine_that_backs_up_before_it_is_restored_hides_nothing(either, box):
    def add_lessons(*ids):
        fields = {"score": 1, "times": 1, "source": "prompt", "queued": "2999-01-01T00:00:00Z"}
        queue.add([{"id": id, **fields} for id in ids])

    queue = LessonQueue(str(box.project))
    remember("kept", "forgotten")
    add_lessons("waiting", "skipped")
    either.run()
    assert box.hookrack("memory", "forget", "forgotten").returncode == 0
    queue.close(["skipped"], "skipped")
    either.run()

    shutil.rmtree(box.state)
    remember("new")
    add_lessons("new")
    either.run()
    either.run("--restore", box.config)
    assert remembered() == ["kept", "new"]
    assert sorted(item["id"] for item in queue.items()) == ["new", "waiting"]


def test_a_transcript_that_was_cut_back_is_restored_as_it_was_last(folder, box):
    records = [b'{"timestamp": "2026-01-0%dT10:00:00Z"}\n' % day for day in (1, 2)]
    for content in (b"".join(records), records[0]):
        folder.local(CHAT, content)
        folder.run()
    folder.run("--restore", box.root / "restored")
    assert tree(box.root / "restored") == {CHAT: records[0]}
