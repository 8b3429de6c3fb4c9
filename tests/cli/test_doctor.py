"""`doctor` finds each kind of fault, its fix mends it, and looking changes nothing."""

import json
import os
import shlex
import shutil
import time
from datetime import datetime

import pytest

from cli.wiring.scopes import scope_named
from tests.support.events import bash_event
from tests.support.installing import (
    Clone,
    hookrack,
    installed_entries,
    installed_names,
    read_settings,
    run_entry,
    wire,
)
from tests.support.parts import ROOT
from utils.journal import log_error

pytestmark = pytest.mark.slow

GUARD = "no_tail_head_pipes"


def problems(run=hookrack, **options):
    done = run("doctor", "--json", **options)
    found = json.loads(done.stdout)
    assert done.returncode == bool(found["problems"]) != found["ok"]
    assert all(problem["fix"] for problem in found["problems"])
    return found["problems"]


def report(run=hookrack):
    return json.loads(run("doctor", "--json").stdout)


def notes(check, run=hookrack):
    return [note["message"] for note in report(run)["notes"] if note["check"] == check]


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
def test_a_moved_clone(box, mode):
    clone = Clone(box)
    clone.install(GUARD, "stop_guard", mode)
    clone.move(box.home / "moved")
    assert "Those hooks do nothing" in hookrack("list").stderr
    follow_the_fix(f"missing: {box.home}/hookrack/", clone.hookrack)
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


def test_skills_and_launchers_of_another_copy_are_fine_while_it_is_there(box):
    clone = Clone(box)
    clone.install("memory")
    hookrack("uninstall", *installed_names(box))
    assert problems() == [] == notes("skills")
    skill = clone.path / "skills" / "reflect" / "SKILL.md"
    box.write(skill, skill.read_text(encoding="utf-8") + "A newer line.")
    assert problems() == [] and "skill /reflect." in notes("skills")[0]
    shutil.rmtree(clone.path)
    follow_the_fix(f"launcher {box.home}/.local/bin/hookrack")
    assert installed_names(box) == set()


@pytest.mark.parametrize("mode", ["--no-fast", "--fast"])
@pytest.mark.parametrize("loss", ["file", "hooks", "event"])
def test_entries_that_vanished_are_named_and_put_back(box, mode, loss):
    wire(GUARD, "stop_guard", mode)
    whole, path = read_settings(box), box.config / "settings.json"
    box.write(path, {"hooks": {"PreToolUse": whole["hooks"]["PreToolUse"]}} if loss == "event" else {})
    if loss == "file":
        path.unlink()
    assert "stop_guard" in hookrack("list").stderr
    follow_the_fix("has lost entries")
    assert read_settings(box) == whole


def test_entries_that_were_taken_out_on_purpose_are_not_missed(box):
    wire(GUARD, "stop_guard")
    box.write(box.config / "settings.json", {})
    hookrack("uninstall", "stop_guard")
    wire("force_background_sleep")
    assert f"are off: {GUARD}." in problems()[0]["message"]
    hookrack("uninstall")
    assert problems() == []


@pytest.mark.parametrize("scope", ["user", "project"])
def test_an_entry_of_the_first_release_is_no_problem_and_its_upgrade_is_offered(box, scope):
    run = "PYTHONPATH= PYTHONHOME= UV_PYTHON= uv run --quiet --no-project --no-config --script"
    line = f'{run} "{ROOT}/hooks/stop_guard.py" || exit 1 # hookrack: stop_guard'
    path = box.write(scope_named(scope).settings_path, wired(line, "Stop"))
    assert problems() == [] and "upgrade the entries of 0.1.0" in notes("entries")[-1]
    wire("--repair", "--scope", scope)
    assert not any(entry.is_old_form for entry in installed_entries(box, path)) and notes("entries") == []


@pytest.mark.parametrize("mode", ["--no-fast", "--fast"])
def test_events_that_a_hook_has_gained_are_offered(box, mode):
    clone = Clone(box)
    clone.add_hook("growing", "return None", 'event = "Stop"')
    clone.install("growing", GUARD, mode)
    clone.add_hook("growing", "return None", 'event = "Stop" }, { event = "PreToolUse"')
    assert problems(clone.hookrack) == []
    assert "new entries for growing (PreToolUse)." in notes("entries", clone.hookrack)[0]


@pytest.mark.parametrize("mode", ["--no-fast", "--fast"])
def test_only_a_real_event_counts_as_a_run(box, mode):
    box.install("security_guard", "stop_guard", mode)
    assert set(report()["last_ran"].values()) == {None}
    [guard] = [e for e in installed_entries(box) if e.event == "PreToolUse" and "security_guard" in e.names]
    for _ in range(2):
        started = time.time()
        run_entry(box, guard, bash_event("ls"))
        runs = report()["last_ran"]
        assert datetime.fromisoformat(runs["security_guard"]).timestamp() > started - 2
        os.utime(box.state / "ran" / "security_guard", (1e9, 1e9))
    assert runs["stop_guard"] is None and "2001-09-0" in hookrack("doctor").stdout


@pytest.mark.parametrize("place", [".claude/hooks", "code/hookrack"])
def test_the_fix_for_the_short_path_makes_it_work(box, place):
    clone = Clone(box, box.home / place)
    box.write(box.config / "settings.json", wired("python3 ~/.claude/hooks/stop_guard.py || exit 1", "Stop"))
    [problem] = problems(clone.hookrack)
    assert box.run("sh", "-c", problem["fix"]).returncode == 0
    assert (box.config / "hooks" / "stop_guard.py").is_file() and problems() == []


def test_a_hook_in_two_scopes(box):
    wire(GUARD)
    assert "Wired twice" in wire(GUARD, "--scope", "project", "--fast").stdout
    follow_the_fix(f"Wired twice (user; project, fast): {GUARD}")


def test_a_hook_wired_by_hand_as_well(box):
    wire(GUARD)
    settings = read_settings(box)
    by_hand = wired(f"uv run --script {shlex.quote(str(ROOT))}/hooks/{GUARD}.py || exit 1")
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
    clone = Clone(box)
    clone.add_hook("fragile", "return None", top="open(os.path.expanduser('~/needed'))")
    needed = box.write(box.home / "needed")
    clone.install("fragile", mode)
    needed.unlink()
    [problem] = problems(clone.hookrack)
    assert "does not start: FileNotFoundError" in problem["message"]


def test_a_missing_uv_matters_only_to_an_entry_that_calls_it(box):
    box.write(box.config / "settings.json", wired(f"uv run '{ROOT}/hooks/stop_guard.py' || exit 1", "Stop"))
    wire(GUARD)
    [problem] = problems(box.hookrack, env={"PATH": str(box.tmp)})
    assert "uv is not on PATH, so these cannot start: stop_guard." in problem["message"]


@pytest.mark.parametrize(
    ("file", "content", "expected"),
    [
        ("settings.json", '{\n"hooks": }', "line 2"),
        ("settings.json", {"disableAllHooks": True}, "no hook runs"),
        ("settings.json", {"env": {"CLAUDE_CODE_SIMPLE": "1"}}, "no hook runs"),
        ("settings.json", {"env": {"CLAUDE_CODE_SAFE_MODE": "true"}}, "no hook runs"),
        ("settings.json", wired(None), 'hooks.PreToolUse[0].hooks[0] has no "command"'),
        ("settings.json", wired("true", timeout="5"), '"timeout"'),
        ("settings.json", {"hooks": {"Stop": [{"type": "command", "command": "true"}]}}, 'no "hooks" list'),
        ("settings.json", wired("python3 ~/gone.py"), "home/gone.py"),
        ("settings.json", wired("python3", args=["${CLAUDE_PROJECT_DIR}/gone.py"]), "project/gone.py"),
        ("settings.json", wired(f"python3 '{ROOT}/hooks/{GUARD}.py'"), "every tool call is blocked"),
        ("settings.json", wired(f"python3 '{ROOT}/hooks/stop_guard.py'", "Stop"), "each time it stops"),
        ("settings.json", wired(f"python3 '{ROOT}/hooks/{GUARD}.py' || :", "Stop"), "entry under PreToolUse"),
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
    script = f"'{ROOT}/hooks/{GUARD}.py'"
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


def test_without_claude_code_it_says_what_was_not_checked(box, monkeypatch):
    monkeypatch.setattr("utils.session.settings_check.claude_code_program", lambda: None)
    box.write(box.config / "settings.json", {"spinnerTipsEnabled": "no"})
    assert problems() == [] and "not checked" in notes("settings")[0]


def test_an_exported_variable_that_stops_every_hook(box):
    [problem] = problems(box.hookrack, env={"CLAUDE_CODE_SIMPLE": "1", "CLAUDE_CODE_SAFE_MODE": "0"})
    assert "CLAUDE_CODE_SIMPLE is set" in problem["message"]
