"""An entry starts its hook whatever the machine's Python and uv set-up, and otherwise says what to do."""

import json
import sys

import pytest

from cli.wiring.plugin import plugin_files
from cli.wiring.settings_file import entries_in
from tests.support.events import bash_event, event
from tests.support.installing import (
    Clone,
    decision_of,
    hookrack,
    installed_entries,
    installed_names,
    run_entry,
    wire,
)
from tests.support.parts import ROOT, wait_for
from utils.companion import companion_environment
from utils.programs import remember_program, remembered_program

REFUSED = bash_event("rm -rf ~")  # only ever text for the guard
BROKEN_PYTHONS = {
    "fails": "cat >/dev/null; exit 2",
    "idle": "exit 0",
    "old": f"""exec {sys.executable} -c 'import sys; sys.hexversion = 0x030906F0; sys.argv = sys.argv[3:]
exec(open(sys.argv[0]).read())' "$@" """,
}


def program(box, path, body):
    path = box.write(path, f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def mishaps(box):
    """A project and a shell that are each set up against uv and Python."""
    for name in ("python3", "python3.14", "python"):
        program(box, f".venv/bin/{name}", BROKEN_PYTHONS["fails"])
    box.write(".venv/pyvenv.cfg", "home = /gone")
    box.write(".python-version", "2.1")
    box.write("json.py", "raise SystemExit(2)")
    return {
        **dict.fromkeys(("UV_CONFIG_FILE", "UV_PROJECT", "UV_WORKING_DIR", "UV_CONSTRAINT"), "/gone"),
        **dict.fromkeys(("PYTHONPATH", "PYTHONHOME"), str(box.project)),
        "PATH": str(box.project / ".venv" / "bin"),
        "VIRTUAL_ENV": str(box.project / ".venv"),
        "UV_ENV_FILE": ".env",
        "UV_PYTHON": "2.1",
    }


def run_line(box, entry, given=REFUSED, **env):
    return box.run("/bin/sh", "-c", entry.command, stdin=json.dumps(given.payload), env=env)


def guard_entry(box, form):
    if form != "plugin":
        wire("security_guard", form)
    plugin = entries_in(json.loads(plugin_files()[ROOT / "hooks" / "hooks.json"]))
    entries = plugin if form == "plugin" else installed_entries(box)
    return next(e for e in entries if e.event == "PreToolUse" and "security_guard" in e.names)


@pytest.mark.slow
@pytest.mark.parametrize("form", ["--no-fast", "--fast", "plugin"])
def test_a_hook_without_packages_needs_nothing_from_its_surroundings(box, form):
    entry = guard_entry(box, form)
    program(box, box.home / ".local/bin/python3.11", f'exec {sys.executable} "$@"')
    env = mishaps(box) | {"UV_CACHE_DIR": "/dev/null/cache", "CLAUDE_PLUGIN_ROOT": str(ROOT)}
    for _ in ("by searching", "from memory"):
        done = run_line(box, entry, **env)
        assert (decision_of(done), done.stderr) == ("deny", "")
        assert remembered_program("python")


@pytest.mark.slow
def test_work_that_a_hook_leaves_running_ignores_the_projects_pythonpath(box):
    source = """
import json, sys
if sys.argv[1:]:
    open(sys.argv[1], "w").close()
else:
    from utils.process import spawn_detached
    spawn_detached([sys.executable, __file__, __file__ + ".done"])
"""
    script = box.write(box.tmp / "hook.py", source)
    remember_program("python", sys.executable)
    assert box.run("/bin/sh", ROOT / "cli" / "launch.sh", script, env=mishaps(box)).returncode == 0
    wait_for((box.tmp / "hook.py.done").exists)


@pytest.mark.slow
@pytest.mark.parametrize("body", ["exit 127", BROKEN_PYTHONS["old"]], ids=["broken", "old"])
def test_a_remembered_python_that_stops_working_is_replaced_within_the_call(box, body):
    entry = guard_entry(box, "--no-fast")
    gone_bad = program(box, box.tmp / "python3", body)
    remember_program("python", str(gone_bad))
    assert decision_of(run_entry(box, entry, REFUSED)) == "deny"
    assert remembered_program("python") != str(gone_bad)


@pytest.mark.slow
@pytest.mark.parametrize("kind", BROKEN_PYTHONS)
def test_the_search_passes_over_a_python_that_will_not_do(box, kind):
    program(box, box.home / ".local/share/uv/python/cpython-3/bin/python3.11", BROKEN_PYTHONS[kind])
    assert decision_of(run_entry(box, guard_entry(box, "--no-fast"), REFUSED)) == "deny"


@pytest.mark.slow
def test_a_hook_that_crashes_runs_once(box):
    clone = Clone(box)
    clone.add_hook("crash", "open('runs', 'a').write('x'); raise KeyError")
    clone.install("crash")
    assert run_entry(box, *installed_entries(box), bash_event("ls")).returncode == 1
    assert (box.project / "runs").read_text() == "x"


@pytest.mark.parametrize("lost", ["hooks/stop_guard.py", "cli/launch.sh"])
@pytest.mark.slow
def test_a_failed_launch_blocks_nothing_and_names_the_fix(box, lost):
    clone = Clone(box)
    clone.install("stop_guard")
    (clone.path / lost).unlink()
    entry, *_ = installed_entries(box)
    done = run_line(box, entry, event("Stop"))
    assert done.returncode == 1 and "Run: hookrack doctor" in done.stderr
    assert run_line(box, entry, event("Stop"), COPILOT_CLI="1").returncode == 0


@pytest.mark.slow
def test_a_hook_with_packages_survives_the_same_mishaps(box):
    clone = Clone(box)
    clone.add_hook("needy", "return deny(idna.__name__)", top="import idna", dependencies=["idna>=3,<4"])
    clone.install("needy", env={"UV_ENV_FILE": ".env", "UV_CONFIG_FILE": "/gone"})
    done = run_line(box, *installed_entries(box), **mishaps(box), UV_OFFLINE="1")
    assert (decision_of(done), done.stderr) == ("deny", "")


@pytest.mark.slow
def test_on_windows_without_a_shell_entries_need_none(box, monkeypatch):
    monkeypatch.setattr("cli.wiring.entries.has_shell", lambda: False)
    for mode in ("--fast", "--no-fast"):
        wire("security_guard", mode)
        entry = next(entry for entry in installed_entries(box) if entry.event == "PreToolUse")
        words = entry.exec_words(box.project)
        assert entry.is_fast == (mode == "--fast") and not entry.is_old_form
        assert decision_of(box.run(*words, stdin=json.dumps(REFUSED.payload), env={"PATH": ""})) == "deny"
        assert hookrack("doctor").returncode == 0
    moved = box.run(*(word.replace(str(ROOT / "cli"), "/gone") for word in words))
    assert moved.returncode == 1 and "hookrack doctor" in moved.stderr
    hookrack("uninstall")
    assert installed_names(box) == set()


def test_an_empty_uv_variable_is_dropped_since_uv_refuses_it(monkeypatch):
    monkeypatch.setenv("UV_LINK_MODE", "")
    assert "UV_LINK_MODE" not in companion_environment()


def test_a_cache_that_cannot_be_written_is_replaced(box, monkeypatch):
    monkeypatch.setenv("UV_CACHE_DIR", str(box.tmp / "not" / "yet"))
    assert companion_environment()["UV_CACHE_DIR"] == str(box.tmp / "not" / "yet")
    box.write(box.tmp / "not", "a folder")
    assert companion_environment()["UV_CACHE_DIR"] == str(box.state / "uv-cache")


@pytest.mark.slow
def test_without_uv_only_hooks_with_packages_are_left_out(box):
    no_uv = (
        "import utils.programs as p; p._USUAL_PROGRAM_FOLDERS = (); from cli.main import main; exit(main())"
    )
    names = ("stop_guard", "teammate_guard")
    done = box.run(sys.executable, "-c", no_uv, "install", *names, env={"PATH": "", "PYTHONPATH": str(ROOT)})
    assert done.returncode == 1 and "uv was not found. Get it with" in done.stdout
    assert installed_names(box) == {"stop_guard"} and "Every entry ran" in done.stdout
