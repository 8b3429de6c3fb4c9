"""Back up, check and restore the PostgreSQL memory store."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict
from datetime import datetime

from cli.pg.dump_folder import BEFORE_RESTORE, DumpFolder, checksum_path, verify_checksum
from cli.pg.server import NoDatabaseSet, Server
from cli.pg.settings import backup_settings
from cli.pg.timers import TIMERS_ENABLED, enable_timers, remove_units, write_units
from cli.terminal import plain_console, print_json, say
from utils.command import add_verb, confirmed
from utils.errors import UserError
from utils.journal import log_error

EXAMPLE = "hookrack pg backup\nhookrack pg check --deep"

run = None


def open_dump_folder() -> DumpFolder:
    return DumpFolder(Server(backup_settings()))


def working(message: str) -> AbstractContextManager[object]:
    return plain_console(stderr=True).status(message)


@contextmanager
def failure_logged(verb: str) -> Iterator[None]:
    """A timer's run has nobody watching, so `doctor` and `notify` must learn of its failure."""
    try:
        yield
    except (UserError, OSError) as error:
        # With no database and no earlier backups, someone is only trying the command out.
        is_unused = isinstance(error, NoDatabaseSet) and not (backup_settings()["folder"] / "daily").is_dir()
        if not (is_unused or sys.stderr.isatty()):
            log_error(f"pg {verb}", str(error), f"Run: hookrack pg {verb}")
        raise


def try_backup(dump_folder: DumpFolder) -> None:
    with dump_folder.locked():
        tempfile.TemporaryFile(dir=dump_folder.folder / "daily").close()
        dump_folder.server.probe()


def backup(options: argparse.Namespace) -> int:
    if options.dry_run:
        try_backup(dump_folder := open_dump_folder())
        if options.json:
            print_json({"made": [], "pruned": [], "warnings": []})
        else:
            say(f"{dump_folder.server.name} can be dumped into {dump_folder.folder}.")
        return 0
    with failure_logged("backup"), working("Dumping"), (dump_folder := open_dump_folder()).locked():
        made, pruned, warnings = dump_folder.back_up(datetime.now())
    for warning in warnings:
        log_error("pg backup", warning)
    if options.json:
        print_json({"made": list(map(str, made)), "pruned": list(map(str, pruned)), "warnings": warnings})
    else:
        say("\n".join([*(f"Wrote {path}" for path in made), *(f"Pruned {path}" for path in pruned)]))
        for warning in warnings:
            say(f"Warning: {warning}", "yellow")
    return 0


def check(options: argparse.Namespace) -> int:
    with failure_logged("check"), working("Checking"), (dump_folder := open_dump_folder()).locked():
        results = list(dump_folder.check(datetime.now(), options.deep))
    if not sys.stderr.isatty() and (failed := next((result for result in results if not result.ok), None)):
        log_error(
            "pg check", f"The {failed.tier} dump failed its check: {failed.detail}", "Run: hookrack pg check"
        )
    all_ok = all(result.ok for result in results)
    if options.json:
        print_json({"ok": all_ok, "tiers": [asdict(result) for result in results]})
    else:
        for each in results:
            say(f"{'ok' if each.ok else 'FAILED':<7}{each.tier:<9}{each.detail}", None if each.ok else "red")
    return 0 if all_ok else 1


def restore(options: argparse.Namespace) -> int:
    dump_folder = open_dump_folder()
    dump, database = dump_folder.find(options.dump), dump_folder.server.name
    with working("Reading the dump"):
        if checksum_path(dump).exists():
            verify_checksum(dump)
        else:
            say(f"{dump.name} has no SHA-256 beside it. Going by a full read alone.", style="yellow")
        dump_folder.read_through(dump)
    if not options.yes:
        if not sys.stdin.isatty():
            raise UserError(f"This replaces the data in {database}. To confirm with no terminal, add --yes.")
        if not confirmed(f"Replace the data in {database} with {dump}?"):
            say("Nothing was changed.")
            return 1
    with dump_folder.locked():
        try:
            with working("Dumping the current data"):
                previous = dump_folder.take_dump(BEFORE_RESTORE, datetime.now())
        except UserError as error:
            remedy = "If the database is lost or damaged, create an empty one and restore into that."
            raise UserError(
                f"Nothing was changed: the current data could not be dumped. {error}\n{remedy}"
            ) from None
        try:
            with working("Restoring"):
                dump_folder.server.restore(dump)
        except UserError as error:
            raise UserError(f"The restore failed and was rolled back. {error}") from None
    say(f"Restored {database} from {dump}.\nThe data that it replaced is in {previous}.")
    return 0


def timers(options: argparse.Namespace) -> int:
    if options.remove:
        say("\n".join(f"Removed {path}" for path in remove_units()) or "There are no timers to remove.")
        return 0
    with working("Trying the backup as a timer would run it"):
        written = write_units(open_dump_folder())
    say("\n".join(f"Wrote {path}" for path in written))
    if not options.no_enable:
        enable_timers()
        say(TIMERS_ENABLED)
    return 0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    verbs = parser.add_subparsers(title="commands", metavar="COMMAND")

    description = "Dump the database, check the dump, and prune old ones."
    own = add_verb(verbs, "backup", description, "hookrack pg backup", backup)
    own.add_argument("--dry-run", action="store_true", help="only try the folder, the tools and the server")
    own.add_argument("--json", action="store_true", help="print JSON")

    description = "Verify each tier's newest dump. Exits 1 if one is damaged, stale or missing."
    own = add_verb(verbs, "check", description, "hookrack pg check --deep", check)
    own.add_argument("--deep", action="store_true", help="also restore each into a scratch database")
    own.add_argument("--json", action="store_true", help="print JSON")

    description = "Replace the database's data with a dump, all or nothing, after dumping it as it is."
    own = add_verb(verbs, "restore", description, "hookrack pg restore latest_daily", restore)
    own.add_argument("dump", metavar="FILE|latest_daily|latest_weekly|latest_monthly")
    own.add_argument("-y", "--yes", action="store_true", help="do not ask")

    description = "Write and enable systemd timers: a backup daily at 01:17, a check on Monday at 02:43."
    own = add_verb(verbs, "timers", description, "hookrack pg timers", timers)
    choice = own.add_mutually_exclusive_group()
    choice.add_argument("--no-enable", action="store_true", help="only write the units")
    choice.add_argument("--remove", action="store_true", help="disable and delete them; the dumps stay")
