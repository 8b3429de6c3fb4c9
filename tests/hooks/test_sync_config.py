import os
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cli.catalog import load_hook
from tests.support.events import event
from tests.support.installing import put_client_on_path
from tests.support.loopback import LoopbackHandler, LoopbackServer
from utils.journal import read_journal
from utils.state import StateEdit, read_state, state_path

pytestmark = pytest.mark.slow


class Machines:
    """The config folder is a clone of `other`, which stands for the remote and for another machine."""

    def __init__(self, box):
        self.box, self.other = box, box.root / "other machine"
        box.write(box.home / ".gitconfig", '[protocol "file"]\nallow = always\n[merge]\nautoStash = true\n')
        self.push({"a.md": "one\n", "b.md": "one\n"})
        box.git("clone", "-q", self.other, box.tmp / "clone")
        shutil.copytree(box.tmp / "clone", box.config, dirs_exist_ok=True)  # which may hold state already

    def push(self, files):
        self.box.commit(files, cwd=self.other)

    def git(self, *arguments):
        return self.box.git(*arguments, cwd=self.box.config)

    def read(self, name):
        return (self.box.config / name).read_text()

    def snapshot(self):
        files = {path.name: path.read_text() for path in self.box.config.glob("*.md")}
        return (
            files,
            self.git("rev-parse", "HEAD"),
            self.git("status", "--porcelain"),
            self.git("stash", "list"),
        )


@pytest.fixture
def machines(box):
    return Machines(box)


def start(source="startup"):
    reply = load_hook("sync_config").handle(event("SessionStart", source=source))
    assert reply is None or "\n" not in reply.notice
    return reply.notice if reply else ""


def test_it_fast_forwards_on_startup_and_resume_only(machines):
    for source, expected in [("compact", "one\n"), ("clear", "one\n"), ("startup", None), ("resume", None)]:
        machines.push({"a.md": source})
        assert start(source) == ""
        assert machines.read("a.md") == (expected or source)


def test_local_work_that_is_not_in_the_way_is_no_news(machines, box):
    machines.push({"a.md": "two\n"})
    box.write(box.config / "b.md", "mine\n")
    assert start() == ""
    assert (machines.read("a.md"), machines.read("b.md")) == ("two\n", "mine\n")
    machines.git("commit", "-qam", "Ahead")
    assert start() == ""


def ignore_a_file_that_arrives(machines, box):
    box.write(box.config / ".git/info/exclude", "new.md\n")
    box.write(box.config / "new.md", "mine\n")


def stop_in_a_merge(machines, box):
    machines.git("fetch", "-q")
    machines.git("merge", "-q", "--no-ff", "--no-commit", "origin/main")


@pytest.mark.parametrize(
    ("arrange", "words"),
    [
        (lambda m, box: box.write(box.config / "a.md", "mine\n"), "in the way of an update: a.md."),
        (lambda m, box: box.write(box.config / "new.md", "mine\n"), "in the way of an update: new.md."),
        (ignore_a_file_that_arrives, "in the way of an update: new.md."),
        (lambda m, box: box.commit({"b.md": "mine\n"}, cwd=box.config), "diverged: 1 ahead, 1 behind"),
        (lambda m, box: m.git("switch", "-q", "--detach"), "detached HEAD"),
        (lambda m, box: m.git("switch", "-qc", "topic"), "no upstream"),
        (stop_in_a_merge, "middle of a merge"),
        (lambda m, box: box.write(box.config / ".git/index.lock"), "index.lock"),
        (lambda m, box: shutil.rmtree(m.other), "could not fetch"),
    ],
)
def test_trouble_is_one_line_and_changes_nothing(machines, box, arrange, words):
    machines.push({"a.md": "two\n", "new.md": "theirs\n"})
    arrange(machines, box)
    before = machines.snapshot()
    assert words in start()
    assert machines.snapshot() == before


def test_a_repository_around_the_folder_is_not_touched(box, monkeypatch):
    box.commit({"x": "1"}, cwd=box.home)
    monkeypatch.setenv("GIT_DIR", str(box.home / ".git"))
    assert "is not a git repository" in start()


def test_offline_is_quiet_for_three_days(machines):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        machines.git("remote", "set-url", "origin", f"http://127.0.0.1:{closed.getsockname()[1]}/x")
        assert start() == ""
        with StateEdit(state_path("sync_config.json")) as state:
            state["offline_since"] = time.time() - 4 * 86400
        assert "for 4 days" in start()


def test_a_silent_remote_is_dropped_at_the_deadline(machines, box):
    box.configure("sync_config", deadline_seconds=2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        machines.git("remote", "set-url", "origin", f"http://127.0.0.1:{silent.getsockname()[1]}/x")
        assert start() == ""
        silent.settimeout(30)
        with silent.accept()[0] as connection:
            connection.settimeout(30)
            while connection.recv(4096):  # ends only once git's helper process is gone too
                continue


def test_it_never_asks_for_a_password(machines, box):
    class WantsLogin(LoopbackHandler):
        def do_GET(self):
            self.send(401, "", headers={"WWW-Authenticate": "Basic"})

    prompter = box.write(box.root / "askpass", f"#!/bin/sh\ntouch {box.root}/asked\n")
    prompter.chmod(0o755)
    machines.git("config", "core.askPass", prompter)
    with LoopbackServer(WantsLogin) as server:
        machines.git("remote", "set-url", "origin", f"{server.url}/x")
        assert "could not fetch" in start()
    assert not (box.root / "asked").exists()


def test_ten_sessions_at_once_all_start_with_the_update(machines, box):
    box.configure("sync_config", deadline_seconds=60)
    machines.push({"a.md": "two\n"})

    def session(_):
        done = box.run_hook("sync_config", event("SessionStart", source="startup"))
        return done.returncode, done.stdout + done.stderr, machines.read("a.md")

    with ThreadPoolExecutor(10) as pool:
        assert list(pool.map(session, range(10))) == [(0, "", "two\n")] * 10
    assert machines.git("status", "--porcelain", "-uno") == ""


def test_submodules_follow_unless_they_hold_work(machines, box):
    box.configure("sync_config", deadline_seconds=60)

    def advance(text):
        for name in ("my skills", "tools"):
            box.commit({"f": text}, cwd=box.root / name)
            if not (machines.other / name).exists():
                box.git("submodule", "-q", "add", box.root / name, name, cwd=machines.other)
            box.git("pull", "-q", cwd=machines.other / name)
        box.git("commit", "-qam", text, cwd=machines.other)

    for text in ("one", "two"):
        advance(text)
        assert start() == ""
        assert machines.read("my skills/f") == machines.read("tools/f") == text
    box.commit({"f": "mine"}, cwd=box.config / "my skills")
    assert start() == ""
    advance("three")
    assert "commits in my skills" in start()
    assert (machines.read("my skills/f"), machines.read("tools/f")) == ("mine", "three")


@pytest.mark.parametrize("cut_short", [False, True])
def test_a_submodule_that_cannot_be_cloned_leaves_no_other_empty(machines, box, cut_short):
    box.configure("sync_config", deadline_seconds=60)
    for name in ("café", "tools"):
        box.commit({"f": "one"}, cwd=box.root / name)
        box.git("submodule", "-q", "add", box.root / name, name, cwd=machines.other)
    box.git("commit", "-qam", "Add both", cwd=machines.other)
    box.commit({"f": "not recorded yet"}, cwd=box.root / "café")
    (box.root / "tools").rename(box.root / "away")
    if cut_short:  # what an earlier start leaves when it reaches its deadline
        machines.git("pull", "-q")
        box.run("git", "submodule", "update", "--init", cwd=box.config)
    assert "submodule that could not be updated" in start()
    assert machines.read("café/f") == "one"
    (box.root / "away").rename(box.root / "tools")
    assert start() == ""
    assert machines.read("tools/f") == "one"


@pytest.mark.parametrize("order", [("detect_env", "sync_config"), ("sync_config", "detect_env")])
def test_a_pulled_template_takes_effect_in_either_order(machines, order):
    machines.push({"CLAUDE.template.md": "old\n"})
    start()
    assert not os.path.exists(machines.box.config / "CLAUDE.md")
    machines.push({"CLAUDE.template.md": "new\n"})
    for hook in order:
        load_hook(hook).handle(event("SessionStart", source="startup"))
    assert machines.read("CLAUDE.md") == "new\n"


@pytest.mark.parametrize(
    ("incoming", "cause"),
    [
        ('{"model": "opus",}', "not valid JSON: line 1"),
        ('<<<<<<< HEAD\n{}\n=======\n{"a": 1}\n>>>>>>> main\n', "not valid JSON"),
        ("", "missing or empty"),
        ('{"cleanupPeriodDays": 0}', "cleanupPeriodDays"),
        ('{"permissions": {"defaultMode": "accept-edits"}}', "defaultMode"),
        ('{"sandbox": true}', "sandbox"),
        ('{"statusLine": {"command": "date"}}', "statusLine"),
        ('{"disableAllHooks": true}', "disableAllHooks"),
        ('{"env": {"CLAUDE_CODE_SIMPLE": "1"}}', "CLAUDE_CODE_SIMPLE"),
        ('{"hooks": {}, "model": "opus", "hooks": {}}', '"hooks" twice'),
        ('{"hooks": {"PreToolUse": [{"hooks": [{"type": "command"}]}]}}', 'has no "command"'),
    ],
)
def test_settings_that_would_stop_the_hooks_wait_for_their_fix(machines, incoming, cause):
    machines.push({"settings.json": "{}"})
    assert start() == ""
    before = machines.snapshot()
    machines.push({"settings.json": incoming, "a.md": "two\n"})
    assert cause in start() and cause in start() and machines.snapshot() == before
    assert [error["hook"] for error in read_journal("errors")] == ["sync_config"]
    machines.push({"settings.json": '\ufeff{"model": "opus"}\r\n'})
    assert start() == "" and machines.read("a.md") == "two\n"


@pytest.mark.parametrize("incoming", ['{"model": "opus"}', '{"hooks": {"Stop": []}}'])
def test_settings_that_have_lost_every_entry_wait_too(machines, incoming):
    machines.push({"settings.json": {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": ":"}]}]}}})
    assert start() == ""
    machines.push({"settings.json": incoming})
    assert "no entries" in start() and "command" in machines.read("settings.json")


@pytest.mark.client
def test_claude_code_judges_what_only_it_knows(machines, box, monkeypatch):
    put_client_on_path(box, monkeypatch)
    machines.push({"settings.json": '{"permissions": {"allow": ["bash"]}}'})  # it only skips this rule
    assert start() == ""
    machines.push({"settings.json": '{"spinnerTipsEnabled": "no"}'})
    assert "spinnerTipsEnabled" in start() and "bash" in machines.read("settings.json")


def test_a_slow_remote_is_left_alone_for_longer_each_time(machines, box):
    def pause_after_a_start(elapsed):
        with StateEdit(state_path("sync_config.json")) as state:
            state["slow_at"] = time.time() - elapsed
        assert start() == ""
        return read_state(state_path("sync_config.json")).get("pause")

    box.configure("sync_config", deadline_seconds=0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        machines.git("remote", "set-url", "origin", f"http://127.0.0.1:{silent.getsockname()[1]}/x")
        assert [pause_after_a_start(elapsed) for elapsed in (0, 500, 700, -9999)] == [600, 600, 1200, 2400]
    box.configure("sync_config", deadline_seconds=30)
    machines.git("remote", "set-url", "origin", machines.other)
    assert pause_after_a_start(2500) is None
