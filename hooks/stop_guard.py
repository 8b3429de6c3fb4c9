#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "stops"
# recommended = true
# clients = "all"
# on = [{ event = "Stop" }]
# ///
"""Send the agent back to work when it says "Let me check the config:" and then ends its turn.

An opt-in prose check also answers excuses, such as disowning a failure or asking leave to continue.
"""

import os
import sys

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.config import Setting, Settings
from utils.jsontypes import JsonObject
from utils.protocol import Event, Reply, block, opted_out, run_hook, tell_person
from utils.state import session_state_path
from utils.stops.budget import refill_budget, spend_continuation
from utils.stops.excuses import excuse_rules_problem, find_excuse
from utils.stops.stall import stall_form
from utils.text import shorten

OPT_OUT = "[STOPPING_HERE]"
SETTINGS = Settings(
    "stop_guard",
    stall_check_enabled=Setting(True, "Block a turn that ends on a commitment to act now."),
    prose_check_enabled=Setting(False, "Block a turn whose last message matches a prose rule."),
    prose_rules=Setting(
        {},
        'Prose rules by name: `{"pattern": ..., "correction": ...}` adds or changes one, `false` drops it.',
        check=excuse_rules_problem,
    ),
    max_blocks=Setting(3, "How many times one turn may be sent back."),
)


def judge(message: str, settings: JsonObject, waiting: bool = False) -> Reply | None:
    """The verdict on a turn's last words alone. `waiting` is whether something will wake the agent."""
    words = message.replace(OPT_OUT, "").strip()
    if settings["stall_check_enabled"] and (form := stall_form(words, waiting)):
        rule = f"stall:{form}"
        reason = (
            f'You ended your turn on "{shorten(words[-160:].splitlines()[-1], 160)}" but called no tool, so '
            "nothing is happening. Do it now, or ask the specific question that holds you up."
        )
    elif settings["prose_check_enabled"] and (excuse := find_excuse(words, settings["prose_rules"])):
        name, matched, correction = excuse
        rule, reason = f"prose:{name}", f'You wrote "{shorten(matched, 160)}". {correction}'
    else:
        return None
    if OPT_OUT in message:
        return opted_out(rule)
    return block(f"{reason} If stopping is right, say why in a line and add {OPT_OUT}.", rule)


def is_waiting(event: Event) -> bool:
    """Whether the agent may be waiting for live work or, in plan mode, for leave to begin."""
    tasks = event.payload.get("background_tasks") or []
    running = any(task.get("status") not in ("completed", "failed", "killed") for task in tasks)
    return running or bool(event.payload.get("session_crons")) or event.text("permission_mode") == "plan"


def transcript_excuses_it(path: str, message: str) -> bool:
    """Whether the last message did call a tool, or the person's latest words asked to wrap up."""
    from utils.stops.wrap_up import asks_to_wrap_up
    from utils.transcript.catch_up import once_caught_up
    from utils.transcript.reader import may_hold_typed_text, read_backward

    def final_reply_calls() -> list[bool]:
        # Past a turn's end lies the turn before, whose last words may be the same.
        latest = next((e for e in read_backward(path) if e.kind in ("reply", "prompt", "turn_end")), None)
        return [bool(latest.calls)] if latest and latest.text.strip().endswith(message.strip()) else []

    if once_caught_up(final_reply_calls) and any(final_reply_calls()):
        return True
    for entry in read_backward(path, keep=may_hold_typed_text):
        if entry.kind == "command" or entry.typed:
            return asks_to_wrap_up(entry.text if entry.kind == "command" else entry.typed)
    return False


def is_first_stop(event: Event) -> bool:
    """Only Claude Code can be believed: other agents clear `stop_hook_active` at each tool call."""
    is_claude_code = not event.text("client") and bool(event.transcript_path)
    return is_claude_code and not event.payload.get("stop_hook_active")


def handle(event: Event) -> Reply | None:
    message = event.text("last_assistant_message")
    settings = SETTINGS.load(event.cwd)
    reply = judge(message, settings, is_waiting(event))
    budget = session_state_path(event.session_id, "stop_guard.json")
    if reply is None or reply.action != "block":
        refill_budget(budget)  # where turns have no id, a good ending is what separates them
        return reply
    if event.transcript_path and transcript_excuses_it(event.transcript_path, message):
        return None
    turn = event.text("prompt_id") or event.text("turn_id")
    if spend_continuation(budget, turn, settings["max_blocks"], afresh=is_first_stop(event)):
        return reply
    return tell_person("stop_guard has used up its blocks for this turn. The work may be unfinished.")


if __name__ == "__main__":
    run_hook(handle, name="stop_guard")
