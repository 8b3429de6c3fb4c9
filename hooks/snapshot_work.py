#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "safety"
# recommended = true
# clients = "all"
# on = [{ event = "PreToolUse", matcher = "Bash|Monitor|PowerShell" }, { event = "SessionStart" }]
# ///
"""Save the project before each shell command that may change it, so that `hookrack undo` can bring it back.

Snapshots go to a private store under state. Nothing is written to the project or its .git.
"""

import os
import sys

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.protocol import SHELL_TOOLS, Event, Reply, add_context, record_crash, run_hook, tell_person
from utils.snapshots.read_only import is_plainly_read_only

SECONDS_FOR_OTHER_CHECKOUTS = 0.5


def catch_up_in_background(root: str, session_id: str) -> None:
    from utils.process import spawn_detached

    command = [sys.executable, os.path.realpath(__file__), "catch-up", root, session_id]
    spawn_detached(command, cwd=os.path.abspath(os.sep))  # on Windows, a folder in use cannot be deleted


def report_failure(event: Event, problem: str) -> Reply | None:
    """Nobody should rely on an undo that is not there, so the person hears of it, once a session."""
    from utils.journal import log_error
    from utils.state import StateEdit, session_state_path

    try:
        with StateEdit(session_state_path(event.session_id, "snapshot_work.json"), timeout=0.2) as state:
            if state.get("failed"):
                return None
            state["failed"] = True
    except OSError:  # a full disk, which is worth repeating
        pass
    log_error("snapshot_work", f"No snapshot: {problem}", "Free some disk space, or make state writable.")
    return tell_person(f"The project could not be saved, so this command cannot be undone: {problem}")


def note_missed_snapshot(event: Event, root: str) -> None:
    """The snapshot that is under way holds nearly the same files, so only `hookrack undo` mentions it."""
    from contextlib import suppress

    from utils.snapshots.store import SnapshotError, SnapshotStore, snapshot_root

    with suppress(SnapshotError, OSError):  # a folder that is never saved, or a store being purged
        SnapshotStore.of(snapshot_root(event.cwd, root)).note_missed(event.input_text("command"))


def save_before_command(event: Event) -> Reply | None:
    command = event.input_text("command")
    if not command or (event.tool_name != "PowerShell" and is_plainly_read_only(command)):
        return None
    from utils.snapshots.other_checkouts import other_checkouts
    from utils.snapshots.store import SnapshotError
    from utils.snapshots.take import SNAPSHOT_SECONDS, Snapshot, take_snapshot

    failures: list[str] = []

    def save(root: str = "", seconds: float = SNAPSHOT_SECONDS) -> Snapshot | None:
        try:
            snapshot = take_snapshot(event.cwd, command, event.session_id, root=root, seconds=seconds)
        except SnapshotError as error:
            if error.__cause__:
                failures.append(str(error))
            else:
                note_missed_snapshot(event, root)
            return None
        if snapshot.unfinished:
            catch_up_in_background(snapshot.root, event.session_id)
        return snapshot

    others = other_checkouts(command, event.cwd, save())
    for checkout in others:
        save(checkout, seconds=SECONDS_FOR_OTHER_CHECKOUTS / len(others))
    return report_failure(event, failures[0]) if failures else None


def start_session(event: Event) -> Reply | None:
    from utils.snapshots.invocation import undo_program
    from utils.snapshots.store import SnapshotError, snapshot_root

    try:
        catch_up_in_background(snapshot_root(event.cwd), event.session_id)
    except SnapshotError:
        return None
    return add_context(
        "The project's files are saved before each shell command, so lost work can be recovered: "
        f"`{undo_program()}` lists the snapshots, and adding `ID [PATH ...] --yes` restores one."
    )


def handle(event: Event) -> Reply | None:
    if event.payload.get("replayed"):  # a trial run: no command follows
        return None
    if event.name == "SessionStart":
        return start_session(event)
    return save_before_command(event) if event.tool_name in SHELL_TOOLS else None


if __name__ == "__main__":
    if sys.argv[1:2] == ["undo"]:
        from utils.snapshots.restore_prompt import restore_main

        sys.exit(restore_main())
    elif sys.argv[1:2] == ["catch-up"]:
        from utils.snapshots.catch_up import catch_up_snapshots

        try:
            catch_up_snapshots(*sys.argv[2:])
        except Exception as error:
            record_crash("snapshot_work", error)
    else:
        run_hook(handle, silent=True, name="snapshot_work")
