"""`hookrack replay` on a hook that the user wrote."""

import json
import re
import shutil
import sys

import pytest

from tests.support.parts import ROOT
from tests.support.past import past_session, ran, replayed, rules_in, step
from tests.support.transcripts import assistant, typed

pytestmark = pytest.mark.slow

HOOK = """# /// script
# dependencies = []
#
# [tool.hookrack]
# group = "safety"
# on = [{triggers}]
# ///
import os, subprocess
from utils.protocol import add_context, deny
from utils.state import StateEdit, state_path

def handle(event):
    {body}
"""


def own_hook(box, body, triggers='{ event = "PreToolUse", matcher = "Bash" }'):
    return str(box.write("mine.py", HOOK.format(body=body, triggers=triggers)))


def test_the_manuals_example_is_replayed_from_the_hooks_folder(box):
    clone = box.root / "clone"
    for folder in ("cli", "hooks", "utils"):
        shutil.copytree(ROOT / folder, clone / folder)
    manual = (ROOT / "docs/writing-hooks.md").read_text(encoding="utf-8")
    box.write(clone / "hooks/no_pip.py", re.search(r"```python\n(.*?)```", manual, re.S)[1])
    long = "echo a step\n" * 80 + "pip install flask\n" + "echo a step\n" * 80
    past_session(box, ran("echo pip"), ran(long), ran("pip list # PIP_OK"), step("Read", file_path="pip"))
    for arguments in ([], ["--hooks", "no_pip"]):
        report = json.loads(
            box.run(sys.executable, clone / "cli/main.py", "replay", "--json", *arguments).stdout
        )
        (row,) = (row for row in report["hooks"] if row["hook"] == "no_pip")
        assert (row["events"], row["interventions"], row["opt_outs"]) == (3, 1, 1)
        assert [finding["matched"] for finding in report["findings"]] == ["pip install flask"]


def test_a_script_anywhere_gets_the_events_of_its_header(box):
    triggers = (
        '{ event = "PreToolUse", matcher = "Bash", if = "Bash(make *)" }, { event = "Stop" }, '
        '{ event = "PostToolUse", matcher = "Bash" }, { event = "UserPromptSubmit" }'
    )
    body = 'print("debug"); return add_context(str(event.payload.get("tool_response")), rule=event.name)'
    made = ran("cd src && make all", response={"stdout": "built"})
    past_session(box, typed("Go."), made, ran("ls"), assistant("Done."), timestamp="2026-03-01T10:00:00Z")
    found = replayed(box, "--hooks", own_hook(box, body, triggers))["findings"]
    names = ["UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUse", "Stop"]
    assert rules_in(found) == [("mine", name) for name in names] and "built" in found[2]["reason"]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ('with StateEdit(state_path("n.json")) as state: state["n"] = 1', "keeps state"),
        ('open("marker", "w")', "changes files"),
        (
            'try: subprocess.run(["touch", "marker"])\n    except BaseException: return deny("No.")',
            "runs a program",
        ),
        ("raise SystemExit(2)", "exits instead"),
    ],
)
def test_a_hook_with_effects_is_stopped_and_named(box, body, reason):
    past_session(box, ran("rm -rf ~"))
    script, before = own_hook(box, body), sorted(box.root.rglob("*"))
    report = replayed(box, "--hooks", f"{script},security_guard")
    assert rules_in(report["findings"]) == [("security_guard", "delete-home")]
    assert reason in report["not_replayed"][0]["reason"] and sorted(box.root.rglob("*")) == before


def test_a_script_that_cannot_be_replayed_is_an_error_when_it_is_all_that_was_asked(box):
    past_session(box, ran("ls"))
    for script, message in [
        ("absent.py", "cannot be read as a hook"),
        (own_hook(box, "return ("), "cannot be read as a hook"),
    ]:
        done = box.hookrack("replay", "--hooks", script)
        assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr
    done = box.hookrack("replay", "--hooks", own_hook(box, 'os.mkdir("made")'))
    assert done.returncode == 1 and "mine cannot be replayed. It keeps state" in done.stderr
