"""The backup as a command. The hook script supplies the two things that need packages."""

import argparse
import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import asdict

from utils.backup.destination import (
    BACKUP_SETTINGS,
    BackupDestination,
    backup_is_disabled,
    configured_destination,
    folder_destination,
)
from utils.backup.mounts import missing_drive, mount_point_of
from utils.backup.purged import PURGED
from utils.backup.restore import restore_backup
from utils.backup.run import BackupProgress, BackupReport, BackupRun
from utils.backup.scrubbing import purge_backup, redact_backup_again
from utils.backup.status import (
    backup_is_due,
    backup_is_running,
    backup_lock,
    backup_state_path,
    read_backup_status,
)
from utils.backup.store import BackupOutage, BackupStore, FolderStore
from utils.command import build_command, run_command
from utils.config import user_config_path
from utils.errors import UserError
from utils.files import read_edited_text
from utils.journal import log_error
from utils.jsontypes import JsonObject
from utils.redact import redact
from utils.state import StateEdit
from utils.text import printable

_BACKUP_EXAMPLE = """\
uv run hooks/backup_conversations.py --to ~/claude-backup
uv run hooks/backup_conversations.py --to ~/claude-backup --restore ~/.claude"""


class BackupIsRunning(UserError):
    """No failure: the other run does the work."""


def _counted_files(count: int) -> str:
    return f"{count} file{'' if count == 1 else 's'}"


def _megabytes(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 1e5 else f"{size / 1e3:.1f} kB"


def _set_aside_lines(set_aside: dict[str, str]) -> list[str]:
    return [f"Set aside: {name} ({reason})" for name, reason in set_aside.items()]


def add_backup_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--to", metavar="DIR", help="use this folder as the backup")
    parser.add_argument("--no-redact", action="store_true", help="keep secrets in the copies (folders only)")
    parser.add_argument("--dry-run", action="store_true", help="say what would be copied, and copy nothing")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--status", action="store_true", help="show how the last backup went")
    mode.add_argument("--restore", metavar="INTO", help="rebuild it all under INTO, overwriting nothing")
    mode.add_argument("--if-due", action="store_true", help="back up only if none succeeded in the last day")
    mode.add_argument(
        "--purge",
        metavar="NAME",
        help="delete a file, a session or a project from the backup, with its versions",
    )
    mode.add_argument(
        "--redact-again", action="store_true", help="run today's redactor over all that is stored"
    )
    parser.add_argument(
        "--remap",
        metavar="OLD=NEW",
        action="append",
        default=[],
        help="with --restore: projects that were under OLD are now under NEW (your home folder needs none)",
    )


def _named_moves(remaps: list[str]) -> dict[str, str]:
    moves = {}
    for remap in remaps:
        old, _, new = remap.partition("=")
        if not (old.rstrip("/\\") and new):
            raise UserError(f"--remap takes two folders, as in /srv/old=~/work, not {remap}.")
        moves[old.rstrip("/\\")] = os.path.realpath(os.path.expanduser(new))
    return moves


@contextmanager
def _only_run() -> Iterator[None]:
    with ExitStack() as held:
        try:
            held.enter_context(backup_lock(timeout=1))
        except TimeoutError:
            raise BackupIsRunning("Another backup is running. See how it goes with --status.") from None
        yield


class BackupCommand:
    def __init__(
        self,
        open_dataset: Callable[[str], BackupStore],
        show_progress: Callable[[str], AbstractContextManager[BackupProgress]],
    ) -> None:
        self.open_dataset = open_dataset
        self.show_progress = show_progress

    def main(self) -> int:
        description = "Back up conversations, memories and queued lessons to a folder or a private dataset."
        parser = build_command("backup_conversations", description, _BACKUP_EXAMPLE)
        add_backup_arguments(parser)
        parser.set_defaults(run=self.run)
        return run_command(parser)

    def run(self, options: argparse.Namespace) -> int:
        self.options = options
        if "" in (options.to, options.restore, options.purge):
            raise UserError("A name is empty. Is a shell variable unset?")
        if options.remap and not options.restore:
            raise UserError("--remap goes with --restore.")
        is_backup = not (options.status or options.restore or options.purge or options.redact_again)
        if is_backup and backup_is_disabled():
            return self.show({"disabled": True}, ["Skipped: CLAUDE_CODE_BACKUP_DISABLED is set."])
        try:
            return self.run_at(folder_destination(options.to) if options.to else configured_destination())
        except Exception as error:
            if options.if_due and not isinstance(error, BackupIsRunning):  # nobody is watching this run
                log_error(
                    "backup_conversations", str(error) or type(error).__name__, "hookrack backup --status"
                )
            raise

    def run_at(self, destination: BackupDestination | None) -> int:
        options = self.options
        if destination is None:
            advice = (
                "There is no backup target. Pass --to DIR, or store one: a folder in the setting "
                "backup_conversations.to, or a dataset in CLAUDE_CODE_BACKUP_REPO_NAME."
            )
            if options.status:
                return self.show({"target": None, "disabled": backup_is_disabled()}, [advice])
            raise UserError(advice)
        if options.no_redact and destination.kind != "folder":
            raise UserError("--no-redact is for folders only. What goes to the Hub is always redacted.")
        self.destination = destination
        if options.status:
            return self.status()
        if options.restore:
            return self.restore(os.path.abspath(os.path.expanduser(options.restore)))
        if options.purge or options.redact_again:
            return self.scrub()
        self.redacted = destination.kind != "folder" or (
            not options.no_redact and BACKUP_SETTINGS.load_strict()["redact"]
        )
        return self.dry_run() if options.dry_run else self.back_up()

    def show(self, facts: JsonObject, lines: list[str]) -> int:
        print(json.dumps(facts, indent=2) if self.options.json else printable("\n".join(lines)))
        return 0

    def open_store(self) -> BackupStore:
        name = self.destination.name
        return FolderStore(name) if self.destination.kind == "folder" else self.open_dataset(name)

    def status(self) -> int:
        status = read_backup_status(self.destination)
        running, last = backup_is_running(), status.get("succeeded_at")
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(last))
        lines = [f"Target: {self.destination}"]
        lines.append(
            f"Last backup: {when}, covering {_counted_files(status['files'])}"
            if last
            else "Last backup: never"
        )
        if running:
            lines.append("A backup is running now.")
        elif status.get("failures"):
            lines.append(
                f"Failed runs since: {status['failures']}. {status.get('error') or 'It was interrupted.'}"
            )
        if backup_is_disabled():
            lines.append("Turned off by CLAUDE_CODE_BACKUP_DISABLED.")
        facts = {
            "target": str(self.destination),
            "running": running,
            "disabled": backup_is_disabled(),
            **status,
        }
        return self.show(facts, lines + _set_aside_lines(status.get("set_aside", {})))

    def restore(self, into: str) -> int:
        store = self.open_store()
        with self.show_progress("Restoring") as progress:
            report = restore_backup(
                store, into, progress, self.options.dry_run, _named_moves(self.options.remap)
            )
        verb = "Would restore" if self.options.dry_run else "Restored"
        lines = [f"{verb} {_counted_files(len(report.restored))} from {store.label} into {into}."]
        lines += (f"What was under {old} now belongs to {new}." for old, new in report.remapped.items())
        if report.already_there:
            lines.append(f"Already there, and left alone: {_counted_files(len(report.already_there))}.")
        if report.versions:
            lines.append(
                f"Other versions stay in the backup, under versions/: {_counted_files(report.versions)}."
            )
        self.show(asdict(report), lines + _set_aside_lines(report.set_aside))
        return 1 if report.set_aside else 0

    def scrub(self) -> int:
        options, store = self.options, self.open_store()
        with _only_run(), self.show_progress("Redacting") as progress:
            if options.purge:
                report = purge_backup(self.destination, store, options.purge, options.dry_run)
                verb = "Would purge" if options.dry_run else "Purged"
            else:
                report = redact_backup_again(self.destination, store, progress, options.dry_run)
                verb = "Would redact" if options.dry_run else "Redacted"
        lines = [*report.changed, f"{verb} {_counted_files(len(report.changed))} in {store.label}."]
        if report.history_problem:
            lines.append(
                f"The dataset's history still holds the old content. {report.history_problem} "
                "--redact-again tries once more to drop it."
            )
        self.show(asdict(report), lines + _set_aside_lines(report.set_aside))
        return 1 if report.history_problem or report.set_aside else 0

    def dry_run(self) -> int:
        store = self.open_store()
        run = BackupRun(self.destination, store, self.redacted)
        files = run.changed_files()
        names, size = [file.name for file in files], sum(file.size for file in files)
        summary = f"Would back up {_counted_files(len(names))} ({_megabytes(size)}) to {store.label}"
        lines = [
            *names,
            f"{summary}; {run.report.unchanged} unchanged.",
            *_set_aside_lines(run.report.set_aside),
        ]
        return self.show(asdict(run.report) | {"would_store": names}, lines)

    def back_up(self) -> int:
        with _only_run():
            if self.options.if_due and not backup_is_due(read_backup_status(self.destination)):
                return self.show({"due": False}, ["No backup is due."])
            label, report = self.recorded_run()
        summary = (
            f"Backed up {_counted_files(len(report.stored))} ({_megabytes(report.stored_bytes)}) to {label}"
        )
        lines = [
            f"{summary}, {'redacted' if self.redacted else 'NOT redacted'}; {report.unchanged} unchanged."
        ]
        if report.versions:
            lines.append(f"Rewritten, with both versions kept: {_counted_files(len(report.versions))}.")
        return self.show(asdict(report), lines + _set_aside_lines(report.set_aside))

    def require_drive(self, status: JsonObject) -> None:
        folder = self.destination.name
        holds_a_backup = any(os.path.isdir(os.path.join(folder, top)) for top in ("projects", "state"))
        if point := missing_drive(folder, holds_a_backup, status.get("mount", ""), bool(status.get("files"))):
            raise BackupOutage(
                f"No drive seems to be mounted at {point}, so nothing was backed up. Mount it. "
                f"If it is an ordinary folder, create {os.path.join(folder, 'projects')}."
            )
        if self.options.to:
            os.makedirs(os.path.dirname(folder), exist_ok=True)

    def refuse_emptied_config(self) -> None:
        """A crash or a careless `>` leaves the file empty, and it may have named a folder."""
        if os.path.exists(path := user_config_path()) and not read_edited_text(path).strip():
            raise UserError(f"{path} is empty, so nothing was uploaded. Restore it, or delete it.")

    def recorded_run(self) -> tuple[str, BackupReport]:
        status_path = backup_state_path(self.destination, "status.json")
        with StateEdit(status_path) as status:  # a failure until it ends well, so that a kill counts as one
            status.update(started_at=time.time(), failures=status.get("failures", 0) + 1, error="")
        try:
            if self.destination.kind == "folder":
                self.require_drive(status)
            elif not status.get("succeeded_at"):
                self.refuse_emptied_config()
            store = self.open_store()
            with self.show_progress("Backing up") as progress:
                report = BackupRun(self.destination, store, self.redacted).back_up(progress)
        except Exception as error:
            with StateEdit(status_path) as status:
                message = redact(str(error) or type(error).__name__)
                status.update(error=message, needs_action=not isinstance(error, BackupOutage))
            raise
        with StateEdit(status_path) as status:
            left_out = {name for name, reason in report.set_aside.items() if reason != PURGED}
            news = left_out - status.get("set_aside", {}).keys()
            if self.destination.kind == "folder":
                status["mount"] = mount_point_of(self.destination.name)
            status.update(
                succeeded_at=time.time(), failures=0, needs_action=False, set_aside=report.set_aside
            )
            status.update(
                files=len(report.stored) + report.unchanged, untold=bool(news or status.get("untold"))
            )
        return store.label, report
