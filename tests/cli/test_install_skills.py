"""The skills and launchers that come with the groups `advisor` and `memory`."""

import os
import re

import pytest

from cli.wiring.launchers import TAG, launcher_files
from cli.wiring.skills import scripts_of, shipped_skills
from tests.support.installing import Clone, hookrack, wire
from tests.support.parts import ROOT


def skills_of(*groups):
    return {name for name, group in shipped_skills().items() if group in groups}


def listing(folder):
    return set(os.listdir(folder)) if folder.exists() else set()


def test_every_skill_belongs_to_a_group_that_installs_it():
    assert set(shipped_skills()) == {path.parent.name for path in ROOT.glob("skills/*/SKILL.md")}


@pytest.mark.slow
def test_each_group_brings_and_takes_its_own(box):
    skills, launchers = box.config / "skills", box.home / ".local" / "bin"
    clone = Clone(box, box.home / "it's $my café")
    assert "uv tool update-shell" in clone.install("advisor", "memory").stdout
    assert listing(skills) == skills_of("advisor", "memory")
    assert listing(launchers) == {"hookrack", "claude-advisor", "claude-consultants"}
    for command in listing(launchers):
        done = box.run(launchers / command, "--help", env={"UV_OFFLINE": "1", "UV_PYTHON": "2.1"})
        assert f"usage: {command}" in done.stdout
    start = re.search(r"sh ~/.*?\.py", (skills / "get-advice" / "SKILL.md").read_text(encoding="utf-8"))
    assert "usage: claude-advisor" in box.run("sh", "-c", f"{start[0]} --help").stdout

    hookrack("uninstall", "advisor")
    assert (listing(skills), listing(launchers)) == (skills_of("memory"), {"hookrack"})
    hookrack("uninstall")
    assert (listing(skills), listing(launchers)) == (set(), set())


@pytest.mark.parametrize("last", [("install", "advisor"), ("uninstall",)])
def test_what_the_user_wrote_is_never_lost(box, last):
    skills = box.config / "skills"
    own = [box.write(skills / "get-advice" / "SKILL.md", "mine")]
    own.append(box.write(box.home / ".local" / "bin" / "claude-advisor", "mine"))
    assert "is your own" in wire("advisor").stdout
    own.append(box.write(skills / "get-advice--model" / "SKILL.md", "mine"))
    own.append(box.write(skills / "get-advice--tools" / "notes" / "todo.md", "mine"))
    assert "you edited it" in hookrack(*last).stdout
    assert [path.read_text() for path in own] == ["mine"] * 4


@pytest.mark.slow
def test_any_install_brings_skills_and_launchers_up_to_date(box):
    wire("advisor")
    clone = Clone(box)
    (clone.path / "skills" / "get-advice--tools" / "SKILL.md").unlink()
    clone.install("stop_guard")
    assert listing(box.config / "skills") == skills_of("advisor") - {"get-advice--tools"}
    skill = (box.config / "skills/get-advice/SKILL.md").read_text(encoding="utf-8")
    assert "sh ~/hookrack/cli/launch.sh advisor/" in skill
    assert f"{clone.path}/cli/launch.sh" in (box.home / ".local/bin/claude-advisor").read_text(
        encoding="utf-8"
    )
    assert not any(str(box.home).encode() in path.read_bytes() for path in box.config.glob("skills/*/*"))


@pytest.mark.slow
def test_a_skill_comes_and_goes_with_its_hook(box):
    clone = Clone(box)
    about = "---\nmetadata:\n  hookrack-group: stops\n  hookrack-with: stop_guard\n---\n"
    box.write(clone.path / "skills" / "nudge" / "SKILL.md", about)
    clone.install("stop_guard", "force_background_sleep")
    clone.hookrack("uninstall", "force_background_sleep")
    assert listing(box.config / "skills") == {"nudge"}
    clone.hookrack("uninstall", "stop_guard")
    assert listing(box.config / "skills") == set()


def test_windows_gets_a_tagged_pair():
    files = launcher_files("hookrack", "win32")
    assert [path.name for path in files] == ["hookrack", "hookrack.cmd"]
    assert all(TAG.encode() in content[:200] for content in files.values())


@pytest.mark.parametrize("name", shipped_skills())
def test_a_skill_starts_its_commands_through_the_launcher(name):
    text = (ROOT / "skills" / name / "SKILL.md").read_text(encoding="utf-8")
    assert text.count("CLAUDE_PLUGIN_ROOT") == text.count('sh "${CLAUDE_PLUGIN_ROOT}/cli/launch.sh" ')
    assert all(script.is_file() for script in scripts_of({name}))
