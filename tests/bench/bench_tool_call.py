"""What hooks add to a whole turn in a project of 1,000 files, in CPU time against a bare Python.

python -m tests.bench.bench_tool_call [ROUNDS]

The turn is a prompt, five reading and five writing calls, and a stop. Each entry that Claude Code would
start is run through a shell. No call is carried out, but a file changes before each writing call.
"""

import fnmatch
import json
import re
import shutil
import sys

from cli.catalog import catalog
from cli.wiring.one_process import matches
from tests.bench.bench_snapshots import EDIT, add_files, first_snapshot
from tests.bench.measure import BARE, compare, report, scratch_box
from tests.support.installing import installed_entries

FILE = "pkg0/module0/file1.py"
READING = [
    ("Bash", {"command": "git status"}),
    ("Bash", {"command": 'grep -rn "function_1(" pkg0 | head -20'}),
    ("Read", {"file_path": FILE}),
    ("Bash", {"command": "cat pkg0/module0/file2.py"}),
    ("Bash", {"command": "git diff --stat"}),
]
WRITING = [
    ("Edit", {"file_path": FILE, "old_string": "value + 1", "new_string": "value + 2"}),
    ("Bash", {"command": f"sed -i 's/value + 2/value + 3/' {FILE}"}),
    ("Bash", {"command": "npm run build"}),
    ("Bash", {"command": "python -m pytest -q 2>&1 | tail -20"}),
    ("Bash", {"command": 'git add -A && git commit -m "Fix the sum"'}),
]
SETUPS = {"recommended": [hook.name for hook in catalog().values() if hook.recommended], "all": [*catalog()]}
LIMITS = {("recommended", "--fast"): 50, ("recommended", "--no-fast"): 110, ("all", "--fast"): 85}


def turn(box):
    """Each event, as `(label, payload, whether a file has just changed)`."""
    yield "the prompt", {"hook_event_name": "UserPromptSubmit", "prompt": "Why does the build fail?"}, False
    for number, (tool, given) in enumerate(READING + WRITING):
        label = given.get("command", tool)
        given = given | ({"file_path": str(box.project / FILE)} if "file_path" in given else {})
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": f"toolu_{number}"}
        yield label, call | {"hook_event_name": "PreToolUse"}, number >= len(READING)
        output = {"stdout": "pkg0/module0/file1.py:1:def function_1(value):\n" * 20, "stderr": ""}
        yield label, call | {"hook_event_name": "PostToolUse", "tool_response": output}, False
    ending = {"last_assistant_message": "It is fixed, and the tests pass.", "background_tasks": []}
    yield "the stop", ending | {"hook_event_name": "Stop"}, False


def starts(entry, payload):
    """Whether Claude Code starts this entry, given its matcher and its `if` rule."""
    if entry.event != payload["hook_event_name"] or not (tool := payload.get("tool_name")):
        return entry.event == payload["hook_event_name"]
    subject = payload["tool_input"].get("command") or payload["tool_input"]["file_path"]
    parts = (f"{tool}({part})" for part in re.split(r" (?:&&|\|) ", subject))
    rule = entry.handler.get("if", "*")
    return matches(entry.matcher or "", tool) and any(fnmatch.fnmatchcase(part, rule) for part in parts)


def processes_of_turn(box):
    """`{(label, event, entry): (command, stdin)}` for what is installed now."""
    transcript = box.write(box.config / "projects" / "project" / "session-1.jsonl")
    common = {"session_id": "session-1", "cwd": str(box.project), "transcript_path": str(transcript)}
    return {
        (label, entry.event, entry.command): (
            [shutil.which("sh"), "-c", EDIT * is_changed + entry.command],
            json.dumps(common | payload),
        )
        for label, payload, is_changed in turn(box)
        for entry in installed_entries(box)
        if starts(entry, payload)
    }


def main(rounds=10):
    with scratch_box() as box:
        box.commit({".gitignore": "node_modules/\nbuild/\n*.log\n.env\n"})
        add_files(box, range(1000))
        first_snapshot(box)
        contenders, plans = {}, {}
        for setup, mode in LIMITS:
            box.hookrack("uninstall")
            box.install(*SETUPS[setup], mode)
            plans[setup, mode] = processes_of_turn(box)
            contenders |= {("bare", setup, mode): (BARE, "")} | plans[setup, mode]
        costs = compare(box, contenders, int(rounds))

    bare, met = sum(costs["bare", *key].cpu for key in plans) / len(plans), True
    report("bare Python, CPU", bare * 1000, unit=" ms")
    for (setup, mode), plan in plans.items():
        print(f"\n{setup} hooks, {mode}: {len(plan)} processes")
        for label in dict.fromkeys(key[0] for key in plan):
            report(f"  {label}", sum(costs[key].cpu for key in plan if key[0] == label) / bare)
        met &= report("  the whole turn", sum(costs[key].cpu for key in plan) / bare, LIMITS[setup, mode])
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
