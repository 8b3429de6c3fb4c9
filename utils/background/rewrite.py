"""The one rewrite that sends a call to the background. Hooks that share it cannot disagree."""

import os

from utils.jsontypes import JsonObject
from utils.protocol import Event, Reply, opted_out, rewrite
from utils.shell.tags import has_tag

FOREGROUND_TAG = "KEEP_FOREGROUND"


def background_allowed(event: Event) -> bool:
    """Not where Claude Code has it switched off, nor inside an agent, which may never be woken."""
    switched_off = os.environ.get("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "").lower()
    return not event.agent_id and switched_off not in ("1", "true", "yes", "on")


def session_unattended() -> bool:
    return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0"


def _backgrounded(tool_input: JsonObject) -> JsonObject:
    """Without `timeout`, which in the background is a deadline that kills the command."""
    return {key: value for key, value in tool_input.items() if key != "timeout"} | {"run_in_background": True}


def send_to_background(event: Event, why: str, rule: str, when_unattended: bool) -> Reply | None:
    """Rewrite a Bash call, unless its result would be lost that way."""
    from utils.background.pipes import TRUNCATE_TAG, truncating_program
    from utils.background.servers import never_ends

    command = event.input_text("command")
    if not background_allowed(event) or (session_unattended() and not when_unattended):
        return None
    if truncating_program(command) and not has_tag(command, TRUNCATE_TAG):
        return None  # no_tail_head_pipes cannot see a rewrite, so this would slip past it
    if has_tag(command, FOREGROUND_TAG):
        return opted_out(rule)
    advice = "carry on with other work or end your turn, and you will be notified when it finishes"
    if never_ends(command):
        advice = "you will be notified if it finishes, but a server never does, so do not wait for one"
    note = (
        f"This command was started in the background because {why}. Do not run it again: {advice}. "
        f"To keep a command in the foreground, add the comment `# {FOREGROUND_TAG}`."
    )
    return rewrite(_backgrounded(event.tool_input), note, rule)
