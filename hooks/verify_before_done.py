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


def turn_changed_files(root: str, tree: str, state: JsonObject) -> bool:
    """With no start to compare with, as when the hook is new to the session, uncommitted changes count."""
    from utils.git import git_output

    if tree and "start" in state:
        return bool(tree != state["start"])
    return not tree or "results" in state or git_output(root, "status", "--porcelain") != ""


def check_tree(root: str, tree: str, settings: JsonObject, results: JsonObject) -> tuple[int | None, str]:
    from utils.snapshots.fingerprint import project_fingerprint
    from utils.verify.run import relevant_output, run_project_check

    status, output = run_project_check(settings["command"], root, settings["timeout_seconds"])
    # A check may format files or leave some behind, which is no reason to run it again.
    for judged in filter(None, (tree, project_fingerprint(root, seconds=20))):
        results[f"{judged} {settings['command']}"] = status
    for old in list(results)[:-RESULTS_KEPT]:
        del results[old]
    return status, relevant_output(output) if status != 0 else ""


def judge_turn(event: Event, root: str, tree: str, settings: JsonObject, state: JsonObject) -> Reply | None:
    from utils.redact import redact

    check, results = f"`{redact(settings['command'])}`", state.setdefault("results", {})
    key = f"{tree} {settings['command']}"
    blocks = state.get("blocks", 0) if event.payload.get("stop_hook_active") else 0
    state["blocks"] = blocks
    if results.get(key, 1) == 0:
        return None
    if SKIP_CHECK_TAG in event.text("last_assistant_message"):
        result = "which fails" if results.get(key) else "so its changes are unchecked"
        return Reply("opt-out", rule="check-skipped", notice=f"The agent chose to skip {check}, {result}.")
    if key in results:
        notice = f"{check} did not pass on these files, and the agent has stopped."
        return Reply("notice", rule="check-failing", notice=notice)
    status, output = check_tree(root, tree, settings, results)
    if status == 0:
        return Reply("notice", rule="check-mended", notice=f"{check} passes now.") if blocks else None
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
    from utils.verify.turn import ends_on_a_question, waits_on_background_work

    if waits_on_background_work(event) or ends_on_a_question(event.text("last_assistant_message")):
        return None
    tree = project_fingerprint(root, seconds=20)
    reply = judge_turn(event, root, tree, settings, state) if turn_changed_files(root, tree, state) else None
    if not reply or reply.action != "block":
        # Until the next prompt this is the start, in case a job or another hook continues the turn.
        state |= {"start": tree, "finished": True}
    return reply


def handle(event: Event) -> Reply | None:
    settings = VERIFY_SETTINGS.load(event.cwd)
    if not settings["command"].strip() or event.name not in ("UserPromptSubmit", "Stop"):
        return None
    from utils.snapshots.store import SnapshotError, snapshot_root
    from utils.state import StateEdit, safe_file_name, session_state_path

    try:
        root = snapshot_root(event.cwd)
    except SnapshotError:  # a home folder is no project
        return None
    path = session_state_path(event.session_id, f"verify_before_done-{safe_file_name(root)}.json")
    with StateEdit(path) as state:
        finished = state.pop("finished", False)
        if event.name == "Stop":
            return end_turn(event, root, settings, state)
        if finished or not state.get("start"):  # one that was interrupted or put off keeps its start
            from utils.snapshots.fingerprint import project_fingerprint

            state["start"] = project_fingerprint(root, seconds=3)
    return None


if __name__ == "__main__":
    run_hook(handle, name="verify_before_done")
