"""Bringing a session's status up to date: history is merged in, and the present is looked at afresh."""

import os
import time
from collections.abc import Iterator

from utils.git import git_output
from utils.inflight import live_work
from utils.jsontypes import JsonObject
from utils.paths import session_root, work_tree
from utils.protocol import Event
from utils.snapshots.invocation import undo_program
from utils.snapshots.store import latest_snapshots
from utils.transcript.lines import transcript_end
from utils.transcript.reader import read_forward
from utils.wrapup.history import merge_history, note_commit, status_line

_CHANGES_LISTED = 25
_LIVE_WORK_LISTED = 15
_UNFINISHED_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


def _merge_commits(status: JsonObject, root: str) -> None:
    """The reflog has the commits made in this work tree, quiet ones too, and none that were pulled."""
    options = ("-g", "-n", "200", "--no-show-signature", "--date=unix", "--format=%gd%x00%gs%x00%h%x00%s")
    since = int(status.get("updated") or status.get("started") or time.time())
    for line in reversed((git_output(root, "log", *options) or "").split("\n")[:-1]):
        moment, action, commit, subject = line.split("\0", 3)
        if action.startswith("commit") and int(moment.partition("{")[2].rstrip("}")) >= since:
            note_commit(status, commit, subject)


def _git_state(root: str) -> list[str]:
    if (state := git_output(root, "status", "--porcelain", "--branch")) is None:
        return []
    branch, *changes = state.splitlines()
    head = git_output(root, "log", "-1", "--no-show-signature", "--format=, at %h %s") or ""
    branch = branch.removeprefix("## ").removeprefix("No commits yet on ")
    lines = [status_line(f"Git: on {branch}{head}")]
    git_dir = (git_output(root, "rev-parse", "--absolute-git-dir") or "").strip()
    for marker, operation in _UNFINISHED_OPERATIONS.items():
        if git_dir and os.path.exists(os.path.join(git_dir, marker)):
            lines.append(f"A {operation} is in progress.")
    listed = status_line(", ".join(change.strip() for change in changes[:_CHANGES_LISTED]), 500)
    more = ", …" if len(changes) > _CHANGES_LISTED else ""
    return [*lines, f"Uncommitted ({len(changes)}): {listed}{more}" if changes else "Nothing is uncommitted."]


def _work_line(work: JsonObject) -> str:
    command = (
        f" (`{work['command']}`)" if work.get("command") not in (None, "", work.get("description")) else ""
    )
    # An agent's output file is its whole transcript, which would fill the new context.
    output = (
        f", output in {work['output_file']}"
        if work.get("kind") == "shell" and work.get("output_file")
        else ""
    )
    return status_line(
        f"Running {work.get('kind')} {work['id']}: {work.get('description')}{command}{output}", 600
    )


def _snapshot_lines(root: str) -> Iterator[str]:
    for record in latest_snapshots(root, limit=1):
        taken = time.strftime("%Y-%m-%d %H:%M", time.localtime(record["time"]))
        cause = f" before `{status_line(record['command'], 100)}`" if record["command"] else ""
        yield f"Latest snapshot: {record['id']}, taken {taken}{cause}. `{undo_program()}` lists them all."


def update_status(status: JsonObject, event: Event) -> None:
    """Merge into `status` all that happened since it was last updated."""
    end = transcript_end(event.transcript_path)
    resume_at = merge_history(status, read_forward(event.transcript_path, status.get("read_to", 0), end))
    root = (event.cwd and work_tree(event.cwd)) or session_root(event.cwd)  # the agent may be in a worktree
    _merge_commits(status, root)
    work = live_work(event.session_id, event.transcript_path)[-_LIVE_WORK_LISTED:]
    context = [
        *_git_state(root),
        *_snapshot_lines(root),
        *map(_work_line, work),
        status_line(f"Working directory: {event.cwd or root}"),
    ]
    if focus := event.text("custom_instructions"):
        context.insert(0, f"Asked to keep at this compaction: {status_line(focus, 500)}")
    status |= {
        "read_to": end if resume_at is None else resume_at,
        "root": root,
        "context": context,
        "compactions": status.get("compactions", 0) + 1,
        "updated": int(time.time()),
    }
