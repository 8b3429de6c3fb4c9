"""`doctor` finds each kind of fault, its fix mends it, and looking changes nothing."""

import json
import os
import shlex
import shutil

import pytest

from tests.support.parts import RACK
from tests.support.rack import RackCopy, hookrack, installed_entries, installed_names, read_settings, wire
from utils.journal import log_error

GUARD = "no_tail_head_pipes"


def problems(run=hookrack, **options):
    done = run("doctor", "--json", **options)
    report = json.loads(done.stdout)
    assert done.returncode == bool(report["problems"]) != report["ok"]
    assert all(problem["fix"] for problem in report["problems"])
    return report["problems"]


def follow_the_fix(expected, run=hookrack):
    [problem] = problems(run)
    assert expected in problem["message"]
    assert run(*shlex.split(problem["fix"])[1:]).returncode == 0
    assert problems(run) == []


def wired(command, event="PreToolUse", **more):
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": command, **more}]}]}}


def test_a_healthy_install_has_no_problems_and_is_left_as_it_was(box):
    box.install()
    before = {path: path.stat().st_mtime_ns for path in box.home.rglob("*")}
    assert problems(box.hookrack) == []
    assert {path: path.stat().st_mtime_ns for path in box.home.rglob("*")} == before


@pytest.mark.parametrize("mode", ["--no-fast", "--fast"])
def test_a_moved_rack(box, mode):
    rack = RackCopy(box)
    rack.install(GUARD, "stop_guard", mode)
    rack.move(box.home / "moved")
    assert "Those hooks do nothing" in hookrack("list").stderr
    follow_the_fix(f"missing: {box.home}/hookrack/", rack.hookrack)
    assert {entry.is_fast for entry in installed_entries(box)} >= {mode == "--fast"}


@pytest.mark.parametrize(
    ("mode", "old", "new"),
    [
        ("--no-fast", '"Stop"', '"SubagentStop"'),
        ("--fast", "no_tail_head_pipes:tail:head", "no_tail_head_pipes:tail"),
    ],
)
def test_entries_from_an_older_version(box, mode, old, new):
    wire(GUARD, "stop_guard", mode)
    settings = box.config / "settings.json"
    box.write(settings, settings.read_text().replace(old, new))
    follow_the_fix("not wired to the events")


def test_skills_and_launchers_from_another_place(box):
    rack = RackCopy(box)
    rack.install("memory")
    hookrack("uninstall", *installed_names(box))
    follow_the_fix(f"skill /reflect, launcher {box.home}/.local/bin/hookrack")
    assert installed_names(box) == set()


def test_a_hook_in_two_scopes(box):
    wire(GUARD)
    assert "Wired twice" in wire(GUARD, "--scope", "project", "--fast").stdout
    follow_the_fix(f"Wired twice (user; project, fast): {GUARD}")


def test_a_hook_wired_by_hand_as_well(box):
    wire(GUARD)
    settings = read_settings(box)
    by_hand = wired(f"uv run --script {shlex.quote(str(RACK))}/hooks/{GUARD}.py || exit 1")
    settings["hooks"]["PreToolUse"] += by_hand["hooks"]["PreToolUse"]
    box.write(box.config / "settings.json", settings)
    follow_the_fix("Wired twice (user; user, by hand)")
    assert "you wired it by hand" in wire(GUARD).stdout
    assert read_settings(box) == by_hand


@pytest.mark.parametrize(
    "command", ["uv run .claude/guard.py", 'cd / && uv run "$HOME"/project/.claude/guard.py']
)
def test_an_exported_hook_is_known_under_any_name(box, command):
    hookrack("export", "stop_guard", "-o", ".claude/guard.py")
    box.write(".claude/settings.json", wired(f"{command} || exit 1", "Stop"))
    wire("stop_guard")
    follow_the_fix("Wired twice (user; project, by hand): stop_guard")


@pytest.mark.parametrize("mode", ["--no-fast", "--fast"])
def test_a_hook_that_no_longer_starts(box, mode):
    rack = RackCopy(box)
    rack.add_hook("fragile", "return None", top="open(os.path.expanduser('~/needed'))")
    needed = box.write(box.home / "needed")
    rack.install("fragile", mode)
    needed.unlink()
    [problem] = problems(rack.hookrack)
    assert "does not start: FileNotFoundError" in problem["message"]


def test_a_missing_uv(box):
    wire(GUARD, "stop_guard")
    (box.tmp / "sh").symlink_to(shutil.which("sh"))
    [problem] = problems(box.hookrack, env={"PATH": str(box.tmp)})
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
        ("settings.json", wired(f"python3 '{RACK}/hooks/stop_guard.py'", "Stop"), "each time it stops"),
        ("settings.json", wired(f"python3 '{RACK}/hooks/{GUARD}.py' || :", "Stop"), "entry under PreToolUse"),
        ("settings.json", '{"env": {}, "env": {}}', '"env" more than once'),
        ("hookrack.json", '{"hooks": {}, "hooks": {}}', '"hooks" more than once'),
        ("hookrack.json", {"hooks": {"teammate_guard": {"a": 1}}}, "nothing reads hooks.teammate_guard"),
        ("hookrack.json", "{\n\nnope", "line 3"),
        ("hookrack.json", {"security_guard": {}}, '"security_guard" is ignored'),
        ("hookrack.json", {"hooks": {"security_gaurd": {}}}, "Rename it to security_guard"),
        ("hookrack.json", {"hooks": {"security_guard": {"colour": 1}}}, "colour is not a setting"),
    ],
)
def test_a_fault_in_a_file_is_one_finding(box, file, content, expected):
    box.write(box.config / file, content)
    [problem] = problems()
    assert expected in problem["message"] + problem["fix"]


def test_other_peoples_commands_are_not_run(box):
    script = f"'{RACK}/hooks/{GUARD}.py'"
    box.write(box.config / "settings.json", wired(f"touch foreign; python3 {script} || exit 1"))
    box.write(".claude/settings.json", wired(f'touch cloned # "/hooks/{GUARD}.py" # hookrack: {GUARD}'))
    assert any("was not tried" in problem["message"] for problem in problems())
    assert os.listdir(box.project) == [".claude"]


def test_logged_errors_show_until_they_are_cleared(box):
    log_error("memory_recall", "the first")
    log_error("memory_recall", "the \x1b[2Jsecond")
    done = hookrack("doctor")
    assert done.returncode == 1 and "memory_recall logged 2 errors" in done.stdout
    assert "the \\x1b[2Jsecond" in done.stdout
    assert hookrack("doctor", "--clear-errors").returncode == 0
