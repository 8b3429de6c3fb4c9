"""Entries in the real client: they work wherever the hookrack folder is, and a mishap never blocks a call."""

import json
import re
import shutil

import pytest

from cli.catalog import catalog
from tests.support.client import run_client
from tests.support.installing import Clone, assert_guarded, hookrack, installed_entries, put_client_on_path
from tests.support.model import bash, tool
from tests.support.parts import ROOT
from tests.support.sandbox import Sandbox

pytestmark = pytest.mark.client
MODES = pytest.mark.parametrize("mode", ["--no-fast", "--fast"])


@MODES
def test_a_deleted_clone_blocks_nothing(box, mode):
    clone = Clone(box)
    clone.install(mode)
    shutil.rmtree(clone.path)
    session = run_client(box, [bash("touch marker"), "done"])
    assert (box.project / "marker").exists()
    assert {run["exit_code"] for run in session.hook_runs} == {0, 1}
    assert len(session.payloads("Stop")) == 1


def test_a_moved_clone_blocks_nothing_and_is_repaired(box):
    clone = Clone(box)
    clone.install("security_guard")
    clone.move(box.home / "moved")
    run_client(box, [bash("touch marker"), "done"])
    assert (box.project / "marker").exists()
    clone.install("--repair")
    assert_guarded(box)


@MODES
def test_a_broken_python_project_and_a_cd_change_nothing(box, mode):
    box.install("security_guard", mode)
    for folder in (box.project, box.project / "sub"):
        box.write(folder / "pyproject.toml", "[project\nname =")
        box.write(folder / "uv.toml", "not toml")
        box.write(folder / ".python-version", "2.1")
        box.write(folder / "json.py", "raise SystemExit(2)")
    hostile = {"PYTHONPATH": str(box.project), "PYTHONHOME": str(box.project), "UV_PYTHON": "2.1"}
    session = assert_guarded(box, first=[bash("cd sub")], env=hostile)
    assert session.payloads("PreToolUse")[-1]["cwd"] == str(box.project / "sub")
    assert {run["exit_code"] for run in session.hook_runs} == {0}


def test_a_clone_inside_the_project_is_found_after_a_cd(box):
    Clone(box, box.project / "tools" / "clone").install("security_guard", "--scope", "project")
    assert_guarded(box, first=[bash("cd tools")])


@pytest.mark.parametrize("place", ["code/hookrack", ".claude/hooks"])
def test_one_settings_file_serves_two_homes(box, tmp_path, place):
    other = Sandbox(tmp_path / "zoë's machine")
    clone = Clone(box, box.home / place)
    clone.install("security_guard")
    assert str(box.home) not in installed_entries(box)[0].command
    (other.home / place).parent.mkdir(exist_ok=True)
    clone.move(other.home / place)
    shutil.copy(box.config / "settings.json", other.config)
    assert_guarded(other)


def test_a_clone_wired_by_hand_as_the_manual_says(box):
    manual = (ROOT / "README.md").read_text(encoding="utf-8")
    snippet = json.loads(re.search(r"```json\n(.*?)```", manual, re.DOTALL)[1])
    assert snippet["hooks"]["PreToolUse"][0]["matcher"] == catalog()["security_guard"].triggers[0].matcher
    clone = Clone(box, box.config / "hookrack")
    (box.config / "hooks").symlink_to("hookrack/hooks")
    box.write(box.config / "settings.json", snippet)
    assert_guarded(box)
    assert "No problems found. On: security_guard." in clone.hookrack("doctor").stdout


@pytest.mark.parametrize(
    ("fields", "other_settings", "harmless"),
    [
        ({"note": 1, "onFailure": "continue"}, {"unheard_of": 1, "env": {"A": 1}}, True),
        ({"command": None}, {}, False),
        ({"timeout": "5"}, {}, False),
        ({"if": ["Bash"]}, {}, False),
        ({"onFailure": "allow"}, {}, False),
        ({}, {"permissions": {"allow": "Bash"}}, False),
        ({}, {"permissions": {"allow": ["bash", "Bash("]}}, True),
        ({}, {"permissions": {"defaultMode": "sometimes"}}, False),
        ({}, {"spinnerTipsEnabled": "no"}, False),
    ],
)
def test_doctor_and_the_client_agree_on_what_is_malformed(box, monkeypatch, fields, other_settings, harmless):
    put_client_on_path(box, monkeypatch)
    handlers = [{"type": "command", "command": "touch ran"}, {"type": "command", "command": "true"} | fields]
    groups = [{"hooks": [handler]} for handler in handlers]
    box.write(box.config / "settings.json", {"hooks": {"PreToolUse": groups}} | other_settings)
    run_client(box, [bash("true"), "done"])
    assert (box.project / "ran").exists() == harmless
    assert (hookrack("doctor").returncode == 0) == harmless


def test_one_process_refuses_with_every_reason_and_rewrites(box):
    box.install("security_guard", "no_tail_head_pipes", "force_background_bash", "--fast")
    box.configure("force_background_bash", when_unattended=True)
    both = bash("git reset --hard | tail -1", run_in_background=True)
    session = assert_guarded(box, first=[both, bash("true", timeout=90_000)])
    refusal = str(session.tool_results[0]["content"])
    assert "git stash" in refusal and "| tail" in refusal
    assert session.payloads("PostToolUse")[0]["tool_input"]["run_in_background"] is True


@pytest.mark.parametrize("other", ["Read", "Monitor", "mcp__.*"])
def test_one_process_shows_a_bash_hook_what_monitor_runs(box, other):
    clone = Clone(box)
    clone.add_hook("for_bash", "return deny(f'seen as {event.tool_name}')")
    clone.add_hook("for_other", "return None", f'event = "PreToolUse", matcher = "{other}"')
    clone.install("for_bash", "for_other", "--fast")
    monitor = tool("Monitor", command="touch marker", description="Watch", timeout_ms=5000)
    script = [tool("ToolSearch", query="select:Monitor"), monitor, "done"]
    assert run_client(box, script, allow=("Bash", "Monitor")).model_saw("seen as Bash")
    assert not (box.project / "marker").exists()


@MODES
def test_without_uv_or_a_working_python3_on_path_the_guard_is_on(box, mode):
    box.install("security_guard", mode)
    for name in ("git", "touch", "mktemp", "cat", "mv"):
        (box.tmp / name).symlink_to(shutil.which(name))
    box.write(box.tmp / "python3", "#!/bin/sh\nexit 2").chmod(0o755)
    assert_guarded(box, env={"PATH": str(box.tmp), "UV_ENV_FILE": ".env", "UV_CACHE_DIR": "/dev/null/cache"})
    assert json.loads(hookrack("doctor", "--json").stdout)["last_ran"]["security_guard"]


@pytest.mark.parametrize(
    ("place", "scope"),
    [("code/hookrack", "user"), ("my tools/café", "user"), ("project/tools/clone", "project")],
)
def test_an_installed_skills_command_matches_its_own_allowed_tools(box, place, scope):
    clone = Clone(box, box.home / place)
    start = 'sh "${CLAUDE_PLUGIN_ROOT}/cli/launch.sh" cli/main.py'
    about = f"description: Test\nallowed-tools: Bash({start} list *)\nmetadata:\n  hookrack-group: stops"
    box.write(clone.path / "skills/look/SKILL.md", f"---\n{about}\n---\n{start} list --json\n")
    clone.install("stops", "--scope", scope)
    folder = (box.config if scope == "user" else box.project / ".claude") / "skills" / "look"
    command = (folder / "SKILL.md").read_text(encoding="utf-8").splitlines()[-1]
    assert str(box.home) not in command
    script = [bash(command.replace("${CLAUDE_SKILL_DIR}", str(folder))), "done"]
    assert "stop_guard" in str(run_client(box, script, "/look", allow=()).tool_results[0]["content"])


def test_asking_claude_code_runs_nothing_that_a_cloned_project_names(box, monkeypatch):
    put_client_on_path(box, monkeypatch)
    touch = f"touch {box.root}/ran"
    script = box.write(box.root / "script.sh", touch)
    settings = dict.fromkeys(("apiKeyHelper", "awsAuthRefresh", "otelHeadersHelper"), touch)
    settings["hooks"] = {"SessionStart": [{"hooks": [{"type": "command", "command": touch}]}]}
    box.write(".claude/settings.json", settings | {"env": {"BASH_ENV": str(script), "ENV": str(script)}})
    assert json.loads(hookrack("doctor", "--json").stdout)["notes"] == []
    assert not (box.root / "ran").exists()
