"""`doctor` finds each kind of fault, its fix mends it, and looking changes nothing."""

import json
import os
import shlex
import shutil

import pytest

from tests.support.parts import RACK
from tests.support.rack import RackCopy, installed_entries, read_settings
from utils.journal import log_error

GUARD = "no_tail_head_pipes"


def problems(runner, **options):
    done = runner.hookrack("doctor", "--json", **options)
    report = json.loads(done.stdout)
    assert done.returncode == bool(report["problems"]) != report["ok"]
    assert all(problem["fix"] for problem in report["problems"])
    return report["problems"]


def follow_the_fix(runner, expected):
    [problem] = problems(runner)
    assert expected in problem["message"]
    assert runner.hookrack(*shlex.split(problem["fix"])[1:]).returncode == 0
    assert problems(runner) == []


def wired(command, **more):
    return {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": command, **more}]}]}}


def test_a_healthy_install_has_no_problems_and_is_left_as_it_was(box):
    box.install()
    before = {path: path.stat().st_mtime_ns for path in box.home.rglob("*")}
    assert problems(box) == []
    assert {path: path.stat().st_mtime_ns for path in box.home.rglob("*")} == before


@pytest.mark.parametrize("mode", ["--no-fast", "--fast"])
def test_a_moved_rack(box, mode):
    rack = RackCopy(box)
    rack.install(GUARD, "stop_guard", mode)
    rack.move(box.home / "moved")
    follow_the_fix(rack, f"missing: {box.home}/hookrack/")
    assert {entry.is_fast for entry in installed_entries(box)} >= {mode == "--fast"}


def test_entries_from_an_older_version(box):
    rack = RackCopy(box)
    rack.add_hook("changing", "return None", 'event = "Stop"')
    rack.install("changing")
    rack.add_hook("changing", "return None", 'event = "SubagentStop"')
    follow_the_fix(rack, "not wired to the events")


def test_a_hook_in_two_scopes(box):
    box.install(GUARD)
    assert "Wired twice" in box.install(GUARD, "--scope", "project", "--fast").stdout
    follow_the_fix(box, f"Wired twice (user; project, fast): {GUARD}")


def test_a_hook_wired_by_hand_as_well(box):
    box.install(GUARD)
    settings = read_settings(box)
    by_hand = wired(f"uv run --script {shlex.quote(str(RACK))}/hooks/{GUARD}.py || exit 1")
    settings["hooks"]["PreToolUse"] += by_hand["hooks"]["PreToolUse"]
    box.write(box.config / "settings.json", settings)
    follow_the_fix(box, "Wired twice (user; user, by hand)")
    assert "you wired it by hand" in box.install(GUARD).stdout
    assert read_settings(box) == by_hand


@pytest.mark.parametrize("mode", ["--no-fast", "--fast"])
def test_a_hook_that_no_longer_starts(box, mode):
    rack = RackCopy(box)
    rack.add_hook("fragile", "return None", top="open(os.path.expanduser('~/needed'))")
    needed = box.write(box.home / "needed")
    rack.install("fragile", mode)
    needed.unlink()
    [problem] = problems(rack)
    assert "does not start: FileNotFoundError" in problem["message"]


def test_a_missing_uv(box):
    box.install(GUARD, "stop_guard")
    (box.tmp / "sh").symlink_to(shutil.which("sh"))
    [problem] = problems(box, env={"PATH": str(box.tmp)})
    assert "uv is not on PATH" in problem["message"]


@pytest.mark.parametrize(
    ("file", "content", "expected"),
    [
        ("settings.json", '{\n"hooks": }', "line 2"),
        ("settings.json", {"disableAllHooks": True}, "no hook runs"),
        ("settings.json", wired(None), 'hooks.PreToolUse[0].hooks[0] has no "command"'),
        ("settings.json", wired("true", timeout="5"), '"timeout"'),
        ("settings.json", {"hooks": {"Stop": [{"type": "command", "command": "true"}]}}, 'no "hooks" list'),
        ("settings.json", wired("python3 ~/gone.py"), "home/gone.py"),
        ("settings.json", wired("python3", args=["${CLAUDE_PROJECT_DIR}/gone.py"]), "project/gone.py"),
        ("settings.json", wired(f"python3 '{RACK}/hooks/{GUARD}.py'"), "every tool call is blocked"),
        ("hookrack.json", "{\n\nnope", "line 3"),
        ("hookrack.json", {"security_guard": {}}, '"security_guard" is ignored'),
        ("hookrack.json", {"hooks": {"security_gaurd": {}}}, "Rename it to security_guard"),
        ("hookrack.json", {"hooks": {"security_guard": {"colour": 1}}}, "colour is not a setting"),
    ],
)
def test_a_fault_in_a_file_is_one_finding(box, file, content, expected):
    box.write(box.config / file, content)
    [problem] = problems(box)
    assert expected in problem["message"] + problem["fix"]


def test_other_peoples_commands_are_not_run(box):
    box.write(box.config / "settings.json", wired("touch foreign"))
    box.write(".claude/settings.json", wired(f"touch cloned # hookrack: {GUARD}"))
    assert any("was not tried" in problem["message"] for problem in problems(box))
    assert os.listdir(box.project) == [".claude"]


def test_logged_errors_show_until_they_are_cleared(box):
    log_error("memory_recall", "the first")
    log_error("memory_recall", "the \x1b[2Jsecond")
    done = box.hookrack("doctor")
    assert done.returncode == 1 and "memory_recall logged 2 errors" in done.stdout
    assert "the \\x1b[2Jsecond" in done.stdout
    assert box.hookrack("doctor", "--clear-errors").returncode == 0
