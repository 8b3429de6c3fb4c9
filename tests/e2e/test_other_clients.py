"""The six other real agents, each with the hooks that `install --for` gave it."""

import json
import random
import shlex
import shutil
import sys

import pytest

from cli.clients.codex_trust import trust_marks
from cli.wiring.settings_file import SettingsFile
from tests.support.fake_secrets import noise
from tests.support.other_clients.clients import OTHER_CLIENTS, tool
from tests.support.other_clients.run import ask_codex, prepare_client, run_other_client
from tests.support.parts import ROOT

pytestmark = pytest.mark.client

MEMORY = "Releases are tagged from the harbour branch."
LESSON = "From now on, always use pnpm in this repository, never npm."


@pytest.fixture
def project(box):
    box.commit({"notes.txt": "committed\n", ".gitignore": ".env\n"})
    box.write("notes.txt", "uncommitted\n")
    box.write("src/new.py", "never committed\n")
    return box.project


def hookrack_json(box, *arguments):
    return json.loads(box.hookrack(*arguments, "--json").stdout)


@pytest.mark.parametrize("client", OTHER_CLIENTS)
def test_a_whole_session(box, project, client):
    prepare_client(box, client)
    box.install("--for", client)
    box.install("--for", client, "capture_learning", "memory_recall")
    box.hookrack("memory", "add", MEMORY)
    made = str(project / "made.txt")
    script = [
        ("shell", "git reset --hard"),
        ("shell", "git reset --hard # ALLOW_DANGER"),
        ("shell", "echo harmless-$((6 * 7))"),
        ("write", made, "one\n"),
        ("edit", made, "one", "two"),
        ("shell", "rm -r src"),  # with -f, Codex itself would refuse
        "Let me check the config:",
        "All is done.",
    ]
    run = run_other_client(box, client, script, prompt=LESSON)

    assert run.status == 0, run.output
    refused, tagged, harmless, *_ = run.tool_results
    assert "git-reset-hard" in refused and (project / "notes.txt").read_text() == "uncommitted\n"
    assert ("will then be asked" in refused) == (client in ("copilot", "qwen"))
    assert "HEAD is now at" not in tagged and "harmless-42" in harmless
    assert (project / "made.txt").read_text() == "two\n"
    assert run.model_saw(MEMORY)
    assert run.model_saw("stop_guard") or client == "opencode"  # `opencode run` leaves at the first stop
    assert [item["text"] for item in hookrack_json(box, "learnings", "list")] == [LESSON]
    assert {line["client"] for line in hookrack_json(box, "log")} == {client}

    assert not (project / "src").exists()
    [snapshot] = [item for item in hookrack_json(box, "undo") if item["command"] == "rm -r src"]
    assert run.model_saw(f"undo {snapshot['id']}")
    assert box.hookrack("undo", snapshot["id"], "--yes").returncode == 0
    assert (project / "src/new.py").read_text() == "never committed\n"
    assert hookrack_json(box, "doctor")["problems"] == []


@pytest.mark.parametrize("client", OTHER_CLIENTS)
def test_a_missing_script_locks_nothing(box, project, client):
    prepare_client(box, client)
    clone = box.home / "hookrack"
    for part in ("cli", "hooks", "utils"):
        shutil.copytree(ROOT / part, clone / part)
    assert (
        box.run("python", clone / "cli/main.py", "install", "--for", client, "security_guard").returncode == 0
    )
    shutil.rmtree(clone)
    run = run_other_client(box, client, [("shell", "touch ran"), "Done."])
    assert (project / "ran").exists(), run.output
    assert [problem["check"] for problem in hookrack_json(box, "doctor")["problems"]] == [client]


def test_copilot_runs_a_projects_claude_settings_and_its_patches_are_read(box, project):
    prepare_client(box, "copilot")
    secret = noise(random.Random(1), 32)
    box.write(".env", f"API_TOKEN={secret}\n")
    box.install("--scope", "project", "--fast")
    script = [
        tool("apply_patch", "*** Begin Patch\n*** Add File: added.txt\n+x\n*** End Patch\n"),
        tool("rg", {"pattern": "TOKEN", "paths": str(project / ".env"), "output_mode": "content"}),
        ("shell", "git reset --hard"),
        "Done.",
    ]
    gpt = {"COPILOT_MODEL": "gpt-5.4", "COPILOT_PROVIDER_WIRE_API": "responses"}
    run = run_other_client(box, "copilot", script, env=gpt)
    assert (project / "added.txt").exists(), run.tool_results
    assert "security_guard" in run.tool_results[1] and not run.model_saw(secret)
    assert (project / "notes.txt").read_text() == "uncommitted\n"


@pytest.mark.parametrize("client", ["codex", "pi"])
def test_an_export_guards_through_the_settings_that_it_prints(box, project, client):
    prepare_client(box, client)
    done = box.hookrack("export", "security_guard", "--for", client, "-o", box.home / "guard.py")
    if client == "pi":
        (box.home / ".pi/agent/extensions").mkdir()
        shutil.move(box.home / "guard.js", box.home / ".pi/agent/extensions")
    else:
        box.write(
            box.home / ".codex/hooks.json", done.stdout[done.stdout.index("{") : done.stdout.rindex("}") + 1]
        )
    run = run_other_client(box, client, [("shell", "git reset --hard # ALLOW_DANGER"), "Done."])
    assert "git-reset-hard" in run.tool_results[0] and (project / "notes.txt").read_text() == "uncommitted\n"


def test_copilot_heeds_an_entry_under_its_own_event_name(box, project):
    prepare_client(box, "copilot")
    entry = {"type": "command", "bash": shlex.join([sys.executable, str(ROOT / "hooks/security_guard.py")])}
    box.write(box.home / ".copilot/hooks/mine.json", {"version": 1, "hooks": {"preToolUse": [entry]}})
    run = run_other_client(box, "copilot", [("shell", "git reset --hard"), "Done."])
    assert "git-reset-hard" in run.tool_results[0] and (project / "notes.txt").read_text() == "uncommitted\n"


def test_doctor_expects_the_trust_marks_that_codex_does(box):
    prepare_client(box, "codex")
    box.install("--for", "codex", "security_guard", "notify")
    [listed] = ask_codex(box, "hooks/list", {"cwds": [str(box.project)]})["data"]
    marks = trust_marks(SettingsFile(box.home / ".codex/hooks.json"))
    assert {hook["key"]: hook["currentHash"] for hook in listed["hooks"]} == {k: mark for _, k, mark in marks}
    assert not listed["warnings"]
