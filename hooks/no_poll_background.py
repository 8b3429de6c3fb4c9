#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "background"
# recommended = true
# on = [{ event = "PreToolUse", matcher = "Read|Bash", if = ["Read(//**/*.output)", "Bash(*.output*)"] }]
# ///
"""Refuse to re-read a running task's output in a loop: the agent is notified when the task ends.

A refusal tells the agent to wait, so whenever it is in doubt that the task will end, the read passes.
"""

import os
import sys
import time
from collections.abc import Callable

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.jsontypes import JsonObject
from utils.protocol import Event, Reply, deny, opted_out, run_hook

RULE = "polling"
POLL_TAG = "POLL_OK"
LOOP_SECONDS = 300  # looks further apart than this are no loop
REFUSALS_IN_A_ROW = 3
ONE_READ_BYTES = 25_000


def nothing_new(event: Event, path: str, look: JsonObject, transcript: str) -> bool:
    """Whether nothing has happened since `look` that gives the agent a reason to read `path` again."""
    from utils.background.polling import may_be_orphaned, moved_on_since, task_has_ended, task_never_ends

    new_offset = event.tool_input.get("offset") not in (None, look["page"])
    return not (
        (new_offset and os.path.getsize(path) > ONE_READ_BYTES)
        or may_be_orphaned(path, event.session_id)
        or task_has_ended(path, transcript)
        or moved_on_since(transcript, look["transcript_offset"], look["at"])
        or task_never_ends(path, event.session_id, transcript)
    )


def refusal(event: Event, path: str) -> Reply:
    from shlex import quote

    from utils.background.polling import task_id_of
    from utils.background.rewrite import session_unattended

    advice = "Do other work or end your turn: you will be notified when it finishes."
    if (event.agent_id or session_unattended()) and not os.path.islink(path):  # a link is an agent's output
        wait = f"until grep -qE '^\\[(exited|killed)' {quote(path)}; do sleep 2; done"
        advice = f"Do other work until you are notified, or wait for it with one command: `{wait}`."
    opt_out = "repeat this exact call" if event.tool_name == "Read" else f"add the comment `# {POLL_TAG}`"
    return deny(
        f"Task {task_id_of(path)} is still running, and you have only just read its output. {advice} "
        f"If it is a server that never finishes, or you need the output so far, {opt_out}.",
        RULE,
    )


def insists(event: Event, look: JsonObject) -> bool:
    from utils.shell.tags import has_tag

    if event.tool_name == "Read":
        return bool(look.get("refused_read") == event.tool_input)
    return has_tag(event.input_text("command"), POLL_TAG)


def judge(
    event: Event,
    paths: list[str],
    looks: JsonObject,
    now: JsonObject,
    idle: Callable[[str, JsonObject], bool],
) -> Reply | None:
    """The answer to a look at `paths`. `looks` has the last one at each task, and is brought up to `now`.

    `idle` is given a path and the last look at it, and tells whether nothing has happened since.
    """
    from utils.background.polling import task_id_of

    def is_repeat(path: str) -> bool:
        look = looks.get(task_id_of(path))
        if not look or look["prompt_id"] != now["prompt_id"] or now["at"] - look["at"] > LOOP_SECONDS:
            return False
        return bool(look["refusals"] < REFUSALS_IN_A_ROW and idle(path, look))

    repeats, last = all(map(is_repeat, paths)), looks.get(task_id_of(paths[0]), {})
    if repeats and not insists(event, last):
        last["refusals"] += 1
        last["refused_read"] = event.tool_input if event.tool_name == "Read" else {}
        return refusal(event, paths[0])
    for path in paths:
        looks[task_id_of(path)] = now | {"page": event.tool_input.get("offset"), "refusals": 0}
    return opted_out(RULE) if repeats else None


def handle(event: Event) -> Reply | None:
    if ".output" not in event.input_text("file_path") + event.input_text("command"):
        return None
    from utils.background.polling import outputs_looked_at
    from utils.state import StateEdit, session_state_path
    from utils.transcript.lines import transcript_end
    from utils.transcript.reader import agent_transcript_path

    paths = [os.path.join(event.cwd, path) for path in outputs_looked_at(event.tool_name, event.tool_input)]
    if not (paths := list(filter(os.path.isfile, paths))):
        return None
    transcript = agent_transcript_path(event.transcript_path, event.agent_id)
    now = {
        "at": time.time(),
        "prompt_id": event.text("prompt_id"),
        "transcript_offset": transcript_end(transcript),
    }
    with StateEdit(session_state_path(event.session_id, "no_poll_background.json")) as state:
        looks = state.setdefault("looks", {}).setdefault(event.agent_id or "main", {})
        return judge(event, paths, looks, now, lambda path, look: nothing_new(event, path, look, transcript))


if __name__ == "__main__":
    run_hook(handle, name="no_poll_background")
