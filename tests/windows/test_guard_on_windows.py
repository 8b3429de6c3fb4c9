"""The guard under Windows Python. Every command here is only a string given to it."""

import json
import shlex

import pytest

from tests.support.guard import furnish, guard_cases
from tests.support.parts import ROOT
from tests.support.wine import WindowsBox

pytestmark = pytest.mark.service

# One process for all, since each start takes a second or so.
JUDGE_ALL = """
import json, sys
sys.path.insert(0, sys.argv[1])
from hooks.security_guard import handle
from utils.protocol import Event
print(json.dumps([(reply := handle(Event(payload))) and reply.rule for payload in json.load(sys.stdin)]))
"""


def tool_call(tool, **given):
    return {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": given}


def rules_for(box, calls):
    done = box.python("-c", JUDGE_ALL, ROOT, stdin=json.dumps([box.payload(**call) for call in calls]))
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def dev(wine):
    box = WindowsBox(wine, "dev")
    furnish(box)
    box.configure("security_guard", save_and_pass=False)
    return box


def mislabelled(box, cases):
    home = "C:/users/dev"
    calls = [tool_call(c.get("tool", "Bash"), command=c["command"].replace("<HOME>", home)) for c in cases]
    found = zip(cases, rules_for(box, calls), strict=True)
    return [(case["command"], rule) for case, rule in found if rule != case.get("rule")]


def test_paths_in_every_spelling_and_letter_case(dev):
    assert mislabelled(dev, guard_cases("windows-host")) == []


def test_the_cases_for_any_system_hold_here_too(dev):
    # Without git every file counts as work, so deleting a committed one is refused.
    wrong = mislabelled(dev, guard_cases("powershell") + guard_cases("examples"))
    assert [(command, rule) for command, rule in wrong if rule != "delete-work"] == []


def test_file_tools_and_allowed_paths(windows):
    furnish(windows)
    windows.configure("security_guard", allow_paths=["D:\\Scratch", "~/documents"])
    home = windows.wine.spell(windows.home)
    calls = [
        tool_call("Read", file_path=home + "\\.SSH\\id_ed25519"),
        tool_call("Read", file_path=home + "\\work\\app\\.env"),
        tool_call("Write", file_path=home.upper() + "\\.claude\\hookrack.json", content="{}"),
        tool_call("Read", file_path=home + "\\work\\app\\README.md"),
        tool_call("Bash", command="rm -rf /d/Scratch/old ~/Documents"),
    ]
    assert rules_for(windows, calls) == ["secret-print", "secret-print", "guard-config", None, None]


def test_a_deletion_is_saved_without_git_and_the_printed_command_restores_it(windows):
    furnish(windows)
    work = windows.project / "src" / "résumé 日本.txt"
    work.write_bytes(content := b"one\r\ntwo\n\x1a\xff")
    done = windows.run_hook("security_guard", tool_call("PowerShell", command="Remove-Item -Recurse .\\SRC"))
    answer = json.loads(done.stdout)["hookSpecificOutput"]
    assert "permissionDecision" not in answer, answer
    work.unlink()
    restored = windows.windows(*shlex.split(answer["additionalContext"].splitlines()[-1]))
    assert restored.returncode == 0, restored.stdout + restored.stderr
    assert work.read_bytes() == content
