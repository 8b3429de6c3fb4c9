"""Where a turn worked, whether it changed files, and whether it is a finished one."""

import os
import re

from utils.jsontypes import JsonObject
from utils.paths import checkout_in_use
from utils.protocol import Event

_OPTION_LINE = r"\s*(?:[-*•]|\(?\w[.)])\s"
_LOOKING_TOOLS = (
    "Read",
    "Grep",
    "Glob",
    "WebFetch",
    "WebSearch",
    "ToolSearch",
    "TodoWrite",
    "AskUserQuestion",
)


def folder_to_check(cwd: str) -> str:
    """The command is this project's, so it never follows the agent into another. A home folder is none."""
    from utils.snapshots.store import SnapshotError, is_too_wide_to_save, snapshot_root

    if not is_too_wide_to_save(own := checkout_in_use(cwd)):
        return own
    try:
        return snapshot_root(cwd)
    except SnapshotError:
        return ""


def _only_looked(event: Event, offset: int) -> bool:
    """Whether no call from `offset` to the turn's last reply could change a file."""
    from utils.snapshots.read_only import is_plainly_read_only
    from utils.transcript.catch_up import once_caught_up
    from utils.transcript.reader import read_backward, read_forward

    def calls_only_look() -> bool:
        return all(
            is_plainly_read_only(str(call.input.get("command")))
            if call.name == "Bash"
            else call.name in _LOOKING_TOOLS
            for entry in read_forward(event.transcript_path, offset)
            for call in entry.calls
        )

    def has_last_reply() -> bool:
        last = next((entry for entry in read_backward(event.transcript_path) if entry.kind == "reply"), None)
        return last is not None and last.offset >= offset and not last.calls

    is_there = os.path.isfile(event.transcript_path)
    return is_there and calls_only_look() and once_caught_up(has_last_reply) and calls_only_look()


def turn_changed_files(event: Event, root: str, tree: str, state: JsonObject) -> bool:
    """With no start to compare with, as when the hook is new to the session, uncommitted changes count.

    What changed while the agent only looked is the person's work or another session's, perhaps half done.
    """
    from utils.git import git_output

    if tree and "start" in state:
        differs = tree != state["start"]
    else:
        differs = not tree or "results" in state or git_output(root, "status", "--porcelain") != ""
    return differs and not _only_looked(event, state.get("offset", 0))


def ends_on_a_question(message: str) -> bool:
    """Its last line is a question, or the options that follow one."""
    for line in reversed(message.splitlines()):
        if line.rstrip(" \t*_)\"'”").endswith(("?", "？", "؟")):
            return True
        if line.strip() and not re.match(_OPTION_LINE, line):
            return False
    return False


def _idle_teammates(transcript_path: str) -> int:
    """How many last said that they are idle, and have been sent nothing since."""
    from utils.teams.messages import delivered_messages, member_name, protocol_type
    from utils.transcript.reader import read_backward

    is_idle: dict[str, bool] = {}
    for entry in read_backward(transcript_path):
        for call in (call for call in entry.calls if call.name == "SendMessage"):
            is_idle.setdefault(member_name(str(call.input.get("to"))), False)
        if "*" in is_idle:
            break
        for sender, body in reversed(delivered_messages(entry.text) if entry.kind == "teammate" else []):
            is_idle.setdefault(sender, protocol_type(body) == "idle_notification")
    return sum(is_idle.values())


def waits_on_background_work(event: Event) -> bool:
    """A server, a watcher or an idle teammate does not count: it would put the check off for good."""
    from utils.background.servers import never_ends

    kinds = [
        task.get("type")
        for task in event.payload.get("background_tasks") or []
        if task.get("status") not in ("completed", "failed", "killed")
        and not (task.get("type") == "shell" and never_ends(task.get("command") or ""))
    ]
    if set(kinds) == {"teammate"}:  # Claude Code lists an idle one as running
        return _idle_teammates(event.transcript_path) < len(kinds)
    return bool(kinds)
