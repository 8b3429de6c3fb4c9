"""Outside the checkout: `uv tool install` from a wheel and from a git URL, and the plugin."""

import json
import shutil

import pytest

from cli.catalog import catalog
from cli.wiring.skills import shipped_skills
from tests.support.client import client_command, run_client
from tests.support.installing import Clone, assert_guarded


def succeeded(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def as_wheel(box, clone):
    succeeded(box.run("uv", "build", "--wheel", "--out-dir", box.tmp, clone.path))
    return next(box.tmp.glob("*.whl"))


def as_git_url(box, clone):
    box.commit({".gitignore": "__pycache__/"}, cwd=clone.path)
    box.git("add", ".", cwd=clone.path)
    box.git("commit", "-qm", "Add the clone", cwd=clone.path)
    return f"git+{clone.path.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_an_installed_tool_needs_no_checkout(box, package):
    clone = Clone(box)
    succeeded(box.run("uv", "tool", "install", package(box, clone)))
    shutil.rmtree(clone.path)
    command = box.home / ".local" / "bin" / "hookrack"

    assert [hook["name"] for hook in json.loads(succeeded(box.run(command, "list", "--json")))] == [
        *catalog()
    ]
    succeeded(box.run(command, "install"))
    assert '\\"$HOME/.local/share/uv/tools/hookrack/' in (box.config / "settings.json").read_text()
    assert_guarded(box)
    if package is as_git_url:  # uv builds the same wheel from it
        return
    succeeded(box.run(command, "install", "--fast"))
    succeeded(box.run(command, "doctor"))
    assert "def run_hook(" in succeeded(box.run(command, "export", "security_guard"))
    succeeded(box.run(command, "replay", box.write("empty.jsonl"), "--html", "page.html"))  # needs its files
    succeeded(box.run(command, "install", "advisor"))
    assert (box.config / "skills" / "get-advice" / "SKILL.md").exists()
    succeeded(box.run(command, "uninstall"))
    assert command.is_symlink()  # uv's own, which is not ours to remove


def test_the_plugin_brings_working_hooks_and_skills(box):
    clone = Clone(box)
    for target in (clone.path, clone.path / ".claude-plugin" / "plugin.json"):
        assert "Validation passed\n" in succeeded(client_command(box, "plugin", "validate", target))
    succeeded(client_command(box, "plugin", "marketplace", "add", clone.path))
    succeeded(client_command(box, "plugin", "install", "hookrack@hookrack"))

    started = next(message for message in assert_guarded(box).stream if message.get("subtype") == "init")
    assert {f"hookrack:{name}" for name in shipped_skills()} <= set(started["slash_commands"])
    session = run_client(box, ["done"], "/hookrack:get-advice--model")
    assert session.model_saw(" advisor/claude_advisor.py") and not session.model_saw("CLAUDE_PLUGIN_ROOT")

    succeeded(clone.hookrack("doctor"))
    clone.install("security_guard")
    assert "Wired twice (user; plugin): security_guard" in clone.hookrack("doctor").stdout
