#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "away"
# slow = true
# on = [{ event = "UserPromptSubmit" }, { event = "Stop", timeout = 3600 }]
# ///
"""When a turn that changed files ends, run the project's check, and send the agent back if it fails.

It does nothing until you name the check: hookrack config set --project verify_before_done.command "..."
"""

import os
import sys

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.jsontypes import JsonObject
from utils.protocol import Event, Reply, block, run_hook
from utils.verify.settings import VERIFY_SETTINGS

SKIP_CHECK_TAG = "[SKIP_CHECK]"
RESULTS_KEPT = 20


def report_mistake(event: Event, problems: list[str]) -> Reply | None:
    """The mistake may be what hides the command, and the person would take the turn for a checked one."""
    from utils.session.once import not_yet_said

    notices = not_yet_said(event, [f"No check is run. {problem}" for problem in problems[:1]])
    return Reply("notice", rule="check-not-run", notice=notices[0]) if notices else None


def check_tree(root: str, tree: str, settings: JsonObject, results: JsonObject) -> tuple[int | None, str]:
    from utils.snapshots.fingerprint import project_fingerprint
    from utils.verify.run import relevant_output, run_project_check

    status, output = run_project_check(settings["command"], root, settings["timeout_seconds"])
    # A check may format files or leave some behind, which is no reason to run it again.
    for judged in filter(None, (tree, project_fingerprint(root, seconds=20))):
        results[f"{root} {judged} {settings['command']}"] = status
    for old in list(results)[:-RESULTS_KEPT]:
        del results[old]
    return status, relevant_output(output) if status != 0 else ""


def judge_turn(event: Event, root: str, tree: str, settings: JsonObject, state: JsonObject) -> Reply | None:
    from utils.redact import redact

    check, results = f"`{redact(settings['command'])}`", state.setdefault("results", {})
    key = f"{root} {tree} {settings['command']}"
    blocks = state.get("blocks", 0) if event.payload.get("stop_hook_active") else 0
    state["blocks"] = blocks
    mended = Reply("notice", rule="check-mended", notice=f"{check} passes now.")
    if results.get(key, 1) == 0:
        return mended if state.pop("failing", False) else None
    if SKIP_CHECK_TAG in event.text("last_assistant_message"):
        result = "which fails" if results.get(key) else "so its changes are unchecked"
        return Reply("opt-out", rule="check-skipped", notice=f"The agent chose to skip {check}, {result}.")
    if key in results:
        notice = f"{check} did not pass on these files, and the agent has stopped."
        return Reply("notice", rule="check-failing", notice=notice)
    status, output = check_tree(root, tree, settings, results)
    if status == 0:
        return mended if state.pop("failing", False) else None
    state["failing"] = True
    if status is None:
        notice = f"{check} timed out after {settings['timeout_seconds']:g} s, so this turn is unchecked."
        return Reply("notice", rule="check-timed-out", notice=notice)
    if blocks >= settings["max_blocks"]:
        notice = f"{check} still fails, and the agent is not sent back again (max_blocks is {blocks})."
        return Reply("notice", rule="check-failing", notice=notice)
    state["blocks"] += 1
    return block(
        f"The project's check, {check}, failed with exit status {status}. Fix the cause, and do not weaken "
        f"the check. If you cannot, or your changes are not the cause, say so and add {SKIP_CHECK_TAG}: "
        f"the user is told. The end of its output:\n\n{output}",
        "check-failed",
    )


def end_turn(event: Event, root: str, settings: JsonObject, state: JsonObject) -> Reply | None:
    from utils.snapshots.fingerprint import project_fingerprint
    from utils.verify.turn import ends_on_a_question, turn_changed_files, waits_on_background_work

    if waits_on_background_work(event) or ends_on_a_question(event.text("last_assistant_message")):
        return None
    tree = project_fingerprint(root, seconds=20)
    changed = turn_changed_files(event, root, tree, state)
    reply = judge_turn(event, root, tree, settings, state) if changed else None
    if not reply or reply.action != "block":
        # Until the next prompt this is the start, in case a job or another hook continues the turn.
        state |= {"start": tree, "finished": True}
    return reply


def handle(event: Event) -> Reply | None:
    settings, problems = VERIFY_SETTINGS.inspect(event.cwd)
    if not settings["command"].strip():
        return report_mistake(event, problems) if problems and event.name == "Stop" else None
    from utils.state import StateEdit, session_state_path
    from utils.verify.turn import folder_to_check

    if event.name not in ("UserPromptSubmit", "Stop") or not (root := folder_to_check(event.cwd)):
        return None
    with StateEdit(session_state_path(event.session_id, "verify_before_done.json")) as state:
        finished = state.pop("finished", False)
        if event.name == "Stop":
            return end_turn(event, root, settings, state)
        if finished or not state.get("start"):  # one that was interrupted or put off keeps its start
            from utils.snapshots.fingerprint import project_fingerprint
            from utils.transcript.lines import transcript_end

            state["start"] = project_fingerprint(root, seconds=3)
            state["offset"] = transcript_end(event.transcript_path)
    return None


if __name__ == "__main__":
    run_hook(handle, name="verify_before_done")
