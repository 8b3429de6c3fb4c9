"""Each background, stop and team hook with a 200 MB transcript against a 200 KB one.

    python -m tests.bench.bench_transcript_size [HOOK ...]

Every event makes its hook act, so the path measured is the one that reads the transcript. A session is
either many short turns or one endless turn, in which a search for the last prompt finds nothing.
"""

import json
import os
import shlex
import sys

from tests.bench.measure import compare, report, scratch_box
from tests.support.parts import ROOT
from tests.support.transcripts import append_records, as_lines, assistant, call, record, result, typed, user
from utils.journal import read_journal

SIZES = {"small": 200_000, "large": 200_000_000}
STALL = "Let me check the config:"
FROM_LEAD = '<teammate-message teammate_id="team-lead">\nReview it.\n</teammate-message>'
# A wake-up exits 0 here, which is what `compare` takes for success.
ENVIRONMENT = {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1", "HOOKRACK_WAKE_STATUS": "0"}
QUIET_IN_AN_ENDLESS_TURN = {"teammate_guard", "teammate_idle_nag"}  # what they answer to is out of reach


def tool_step(number):
    """A call and its result, with the client's bookkeeping: it repeats both, and describes the request."""
    output = "def handle(event):\n    return None\n" * 60
    asked = assistant(
        "Reading.", call("Bash", f"toolu_{number}", command="cat hook.py"), stop_reason="tool_use"
    )
    answered = result(f"toolu_{number}", output, {"stdout": output})
    copies = [{"type": "api-request-blob", "message": line["message"]} for line in (asked, answered)]
    return [asked, answered, *copies, {"type": "api-request", "params": "x" * 700}]


def write_transcript(path, size, endless):
    steps = [line for number in range(10) for line in tool_step(number)]
    closing = [assistant(STALL, stop_reason="end_turn")]
    turn = [
        user(FROM_LEAD),
        typed("Spawn a teammate."),
        *steps,
        *closing,
        record("system", subtype="turn_duration"),
    ]
    block = as_lines(*(steps if endless else turn))
    with path.open("wb") as file:
        for _ in range(size // len(block)):
            file.write(block)
        file.write(as_lines(*closing))


def events(box, session):
    output = box.write(box.tmp / session / "tasks" / "b1.output", "building\n")

    def tool(name, event="PreToolUse", /, **tool_input):
        return {"hook_event_name": event, "tool_name": name, "tool_input": tool_input}

    tasks = [{"id": "b1", "type": "shell", "status": "running", "command": "make"}]
    return {
        "force_background_bash": tool("Bash", command="make", timeout=120_000),
        "force_background_sleep": tool("Bash", command="sleep 60"),
        "force_background_task": tool("Agent", prompt="Count.", run_in_background=False),
        "inflight_tracker": {"hook_event_name": "SubagentStop", "agent_id": "a1", "background_tasks": tasks},
        "no_poll_background": tool("Bash", command=f"tail {output}"),
        "stop_guard": {"hook_event_name": "Stop", "last_assistant_message": STALL},
        "iamok_stop_guard": {"hook_event_name": "StopFailure", "error": "server_error"},
        "teammate_guard": tool("Agent", prompt="Review."),
        "pending_message_guard": tool("SendMessage", to="reviewer", message="Any news?"),
        "teammate_idle_nag": {
            "hook_event_name": "TeammateIdle",
            "teammate_name": "reviewer",
            "team_name": "t",
        },
    }


def prepare(box, hook, session, transcript, endless):
    """The hook's input, once whatever must precede it has happened."""
    common = {"session_id": session, "cwd": str(box.project), "transcript_path": str(transcript)}
    if hook == "pending_message_guard":
        response = {"success": True, "routing": {"sender": "reviewer", "target": "@team-lead"}}
        sent = {"hook_event_name": "PostToolUse", "agent_id": "areviewer-1", "tool_response": response}
        box.run_hook(hook, common | events(box, session)[hook] | sent, env=ENVIRONMENT)
    if hook == "teammate_idle_nag" and not endless:
        append_records(transcript, user(FROM_LEAD), assistant("Reviewed.", stop_reason="end_turn"))
    return json.dumps(common | events(box, session)[hook])


def measure_shape(box, endless):
    os.environ["CLAUDE_CONFIG_DIR"] = str(box.config)
    box.configure("iamok_stop_guard", first_delay_seconds=0, max_retries=1000)
    box.configure("teammate_idle_nag", max_nags=1000)
    for size, length in SIZES.items():
        write_transcript(box.root / f"{size}.jsonl", length, endless)
    met = True
    for index, hook in enumerate(sys.argv[1:] or events(box, "names")):
        command = shlex.join(["exec", sys.executable, str(ROOT / "hooks" / f"{hook}.py")]) + " 2>/dev/null"
        inputs = {
            size: prepare(box, hook, f"{index}-{size}", box.root / f"{size}.jsonl", endless) for size in SIZES
        }
        costs = compare(box, {size: (command, stdin) for size, stdin in inputs.items()}, 15, ENVIRONMENT)
        acted = {entry["session_id"] for entry in read_journal("decisions") if entry["hook"] == hook}
        if hook != "inflight_tracker" and not (endless and hook in QUIET_IN_AN_ENDLESS_TURN):
            assert len(acted) == len(SIZES), f"{hook} did not act, so its costly path was not measured"
        met &= report(f"  {hook}: CPU, 200 MB over 200 KB", costs["large"].cpu / costs["small"].cpu, 1.5)
        met &= report(f"  {hook}: peak memory", costs["large"].peak_mb, 60, " MB")
    return met


def main():
    met = True
    for title, endless in (("Short turns", False), ("One endless turn", True)):
        print(title)
        with scratch_box() as box:
            met &= measure_shape(box, endless)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
