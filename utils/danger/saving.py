"""Putting what a command would lose into a snapshot, and saying how to get it back."""

import os

from utils.danger.context import GuardContext
from utils.danger.disk import native_path
from utils.danger.rules import AtRisk
from utils.paths import is_within
from utils.protocol import Event
from utils.snapshots.invocation import restore_command
from utils.snapshots.store import LEFT_OUT_REASONS, SnapshotError
from utils.snapshots.take import Snapshot, take_snapshot, would_leave_out

TYPE_CHECKING = False
if TYPE_CHECKING:
    from utils.snapshots.store import LeftOutReason

_RESTORED_PATHS_LIMIT = 6


def _require_held(root: str, files: list[str], left_out: "dict[str, LeftOutReason]") -> None:
    for path, reason in left_out.items():
        # Inside a folder that goes whole, a checkout was judged apart and an ignored folder can be remade.
        if reason not in ("ignored", "git", "special") or any(is_within(file, path) for file in files):
            raise SnapshotError(f"{os.path.relpath(path, root)} is {LEFT_OUT_REASONS[reason]}")


def _stash_restores(snapshot: Snapshot, risk: AtRisk) -> list[str]:
    if not risk.stashes:
        return []
    saved = snapshot.stash_ids(native_path(risk.root))
    ids = [saved[index] for index in risk.stashes if index < len(saved)] if saved is not None else [""]
    if not all(ids):
        raise SnapshotError("the stash could not be saved whole")
    return [restore_command(snapshot_id) for snapshot_id in ids]


def _save_checkout(event: Event, root: str, risks: list[AtRisk]) -> list[str]:
    files = [native_path(file) for risk in risks for file in risk.files]
    label = event.input_text("command") or f"{event.tool_name} {event.input_text('file_path')}"
    snapshot = take_snapshot(root, label, event.session_id, first=files[:1000], root=root)
    _require_held(root, files, snapshot.left_out(files))
    restored = (native_path(path) for risk in risks for path in risk.restored)
    paths = list(dict.fromkeys(filter(os.path.lexists, restored)))
    paths = [os.path.commonpath(paths)] if paths[_RESTORED_PATHS_LIMIT:] else paths
    restores = [restore_command(snapshot.id, paths)] if paths else []
    return restores + [line for risk in risks for line in _stash_restores(snapshot, risk)]


def save_work(event: Event, context: GuardContext, risks: list[AtRisk], dry_run: bool) -> list[str]:
    """The commands that bring it all back. SnapshotError says why some of it cannot be saved."""
    restores = []
    for root in dict.fromkeys(native_path(risk.root) for risk in risks):
        here = [risk for risk in risks if native_path(risk.root) == root]
        if not dry_run:
            restores += _save_checkout(event, root, here)
        elif context.asks_git:
            files = [native_path(file) for risk in here for file in risk.files]
            _require_held(root, files, would_leave_out(root, files, root=root))
    if unsavable := next((risk.unsavable for risk in risks if risk.unsavable), ""):
        raise SnapshotError(unsavable)
    return list(dict.fromkeys(restores))
