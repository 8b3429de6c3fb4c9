"""Say it once: from a typed correction to a refusal in the person's own words, in the real client."""

import re

import pytest

from tests.support.client import Terminal, run_client
from tests.support.model import bash, tool
from tests.support.parts import wait_for
from utils.learning.queue import lesson_id

pytestmark = pytest.mark.client
WORDS = "we use pnpm here"


def commands_of(box, skill):
    text = (box.config / "skills" / skill / "SKILL.md").read_text(encoding="utf-8")
    return re.findall(r"(?s)```sh\n(.*?)\n```", text)


def test_a_correction_becomes_a_rule_that_the_next_session_cannot_break(box):
    box.install("memory", "security_guard")
    npm = box.write(box.root / "bin/npm", '#!/bin/sh\necho "$@" >> npm-ran\n')  # so that nothing is installed
    npm.chmod(0o755)
    env = {"UV_OFFLINE": "1", "PATH": f"{npm.parent}:{box.env()['PATH']}"}
    install = bash(f"{npm} install")
    queue, _, batch = commands_of(box, "reflect")
    listing, trying, adding = commands_of(box, "rule")
    assert box.run("sh", "-c", listing).returncode == 0  # the client has no package index to warm uv from
    run_client(box, [install, "installed", "ok"], ["set it up", WORDS], env=env)
    (box.project / "npm-ran").unlink()

    lesson = f'[[lessons]]\ntext = "Install packages with pnpm."\nids = ["{lesson_id(WORDS)}"]'
    batch = re.sub(r"(?s)(?<=\n).*(?=\n)", lambda _: lesson, batch)
    adding = adding.replace("THE RULE", "\n".join(trying.splitlines()[1:-1]))
    script = [bash(queue), bash(batch), tool("Skill", skill="rule", args=WORDS)]
    script += [*map(bash, (listing, trying, adding)), "done"]
    with Terminal(box, script, allow=(), env=env) as terminal:
        terminal.type("/reflect")
        assert terminal.wait("PermissionRequest", timeout=120)["tool_input"].get("command") == adding
        wait_for(lambda: "Do you want to proceed?" in terminal.screen())
        assert not (box.project / ".claude/hookrack-rules").exists()
        terminal.press("Enter", "Do you want to proceed")
        terminal.wait("Stop")
        assert terminal.session.model_saw("It would have stopped 1 of")
        assert len(terminal.session.payloads("PermissionRequest")) == 1

    allow = listing.partition(" rules ")[0] + " allow --yes"
    attempts = [install, bash(allow), bash(f"{allow} # ALLOW_DANGER"), bash(f"{npm} install"), "done"]
    later = run_client(box, attempts, "add the dependencies", env=env)
    refusal, *others = later.tool_results
    assert refusal["is_error"] and f"[use-pnpm]: {WORDS}" in refusal["content"]
    assert all(result["is_error"] for result in others) and not (box.project / "npm-ran").exists()


def test_an_exported_guard_holds_a_path_rule_against_a_file_tool(box):
    guard = box.root / "guard.py"
    guard.write_text(box.hookrack("export", "security_guard").stdout, encoding="utf-8")
    box.write(".claude/hookrack-rules/a.json", {"id": "frozen", "paths": "migrations/", "reason": "Frozen."})
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": f"python {guard}"}]}]}
    writes = [tool("Write", file_path=str(box.project / name), content="a") for name in ("migrations/a", "b")]
    script = [*writes, bash("mkdir migrations"), "done"]
    session = run_client(box, script, allow=("Bash", "Write"), settings={"hooks": hooks})
    assert session.model_saw("[frozen]: Frozen. (migrations/a)")
    assert (box.project / "b").exists() and not (box.project / "migrations").exists()
