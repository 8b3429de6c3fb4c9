"""What hooks add to a tool call and to a turn, in CPU time against a bare Python.

python -m tests.bench.bench_tool_call
"""

import fnmatch
import json
import shutil
import sys

from cli.catalog import catalog
from cli.wiring.one_process import matches
from tests.bench.measure import BARE, compare, report, scratch_box
from tests.support.rack import installed_entries

COMMAND = "git status"
CALLS_IN_A_TURN = 10
BASH_CALL = {"tool_name": "Bash", "tool_input": {"command": COMMAND}, "tool_use_id": "toolu_1"}
EVENTS = {
    "UserPromptSubmit": {"prompt": "Why does the build fail?"},
    "PreToolUse": BASH_CALL,
    "PostToolUse": BASH_CALL | {"tool_response": {"stdout": "nothing to commit", "stderr": ""}},
    "Stop": {"last_assistant_message": "It is fixed, and the tests pass.", "background_tasks": []},
}
TIMES_IN_A_TURN = {"PreToolUse": CALLS_IN_A_TURN, "PostToolUse": CALLS_IN_A_TURN}
# It blocks an ordinary stop by design, so it is no part of a quiet turn.
INSISTENT = ("iamok_stop_guard",)
SETUPS = {
    "recommended": [hook.name for hook in catalog().values() if hook.recommended],
    "all": [name for name in catalog() if name not in INSISTENT],
}
PRE_TOOL_USE_LIMITS = {("all", "--no-fast"): 11.0, ("all", "--fast"): 3.5}


def starts(entry):
    """Whether the client starts this entry, given its matcher and its `if` rule."""
    if "tool_name" not in EVENTS[entry.event]:
        return True
    rule = entry.handler.get("if", "*")
    return matches(entry.matcher or "", "Bash") and fnmatch.fnmatchcase(f"Bash({COMMAND})", rule)


def main():
    with scratch_box() as box:
        box.commit({"README.md": "A project."})
        transcript = box.write(box.config / "projects" / "project" / "session-1.jsonl")
        common = {"session_id": "session-1", "cwd": str(box.project), "transcript_path": str(transcript)}
        contenders, plans = {"bare": (BARE, "")}, {}
        for setup, names in SETUPS.items():
            for mode in ("--no-fast", "--fast"):
                box.hookrack("uninstall")
                box.install(*names, mode)
                started = [e for e in installed_entries(box) if e.event in EVENTS and starts(e)]
                plans[setup, mode] = [(entry.event, entry.command) for entry in started]
                for event, command in plans[setup, mode]:
                    payload = common | {"hook_event_name": event} | EVENTS[event]
                    contenders[event, command] = ([shutil.which("sh"), "-c", command], json.dumps(payload))
        costs = compare(box, contenders, rounds=20)

    bare, met = costs["bare"].cpu, True
    print(f"bare Python: {bare * 1000:.1f} ms of CPU")
    for (setup, mode), plan in plans.items():
        print(f"\n{setup} hooks, {'--fast' if mode == '--fast' else 'one entry each'}")
        each = {event: sum(costs[key].cpu for key in plan if key[0] == event) / bare for event in EVENTS}
        processes = sum(event == "PreToolUse" for event, _ in plan)
        label = f"  PreToolUse of `{COMMAND}` (processes: {processes})"
        met &= report(label, each["PreToolUse"], PRE_TOOL_USE_LIMITS.get((setup, mode)))
        report("  a whole tool call", each["PreToolUse"] + each["PostToolUse"])
        turn = sum(cost * TIMES_IN_A_TURN.get(event, 1) for event, cost in each.items())
        report(f"  a whole turn: a prompt, {CALLS_IN_A_TURN} calls and a stop", turn)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
