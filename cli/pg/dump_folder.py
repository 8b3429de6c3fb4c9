"""The backup folder: dumps in tiers, each with its checksum beside it."""

import hashlib
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

from cli.pg.server import Server
from cli.pg.settings import weekday_number
from utils.backup.mounts import missing_drive
from utils.errors import UserError
from utils.files import flush_to_disk, write_atomically
from utils.lock import FileLock
from utils.state import safe_file_name

TIER_DAYS = {"daily": 1, "weekly": 7, "monthly": 31}
BEFORE_RESTORE = "before-restore"
BEFORE_COLLAPSE = "before-collapse"
TOO_YOUNG_TO_PRUNE = timedelta(days=2)
STALE_GRACE = timedelta(hours=12)
LOCK_SECONDS = 1800


@dataclass(frozen=True, order=True)
class Dump:
    taken: datetime  # local time, from the name: copying a folder changes its files' dates
    path: Path


@dataclass(frozen=True)
class TierCheck:
    tier: str
    ok: bool
    detail: str
    file: str = ""


def checksum_path(dump: Path) -> Path:
    return dump.with_name(dump.name + ".sha256")


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def verify_checksum(dump: Path) -> None:
    if not checksum_path(dump).exists():
        raise UserError(f"{checksum_path(dump).name} is missing.")
    recorded = checksum_path(dump).read_text(encoding="utf-8-sig", errors="replace")
    if recorded.lower().split()[:1] != [sha256_of(dump)]:
        raise UserError(f"{dump.name} does not match its SHA-256: it is damaged.")


class DumpFolder:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.folder: Path = server.settings["folder"]
        self.prefix = safe_file_name(server.name)
        self.keep: dict[str, int] = {tier: server.settings[f"keep_{tier}"] for tier in TIER_DAYS}

    def make_folders(self) -> None:
        if point := missing_drive(str(self.folder), (self.folder / "daily").is_dir()):
            raise UserError(
                f"No drive seems to be mounted at {point}. Mount it. "
                f"If it is an ordinary folder, create {self.folder / 'daily'}."
            )
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for tier in TIER_DAYS:
            (self.folder / tier).mkdir(mode=0o700, exist_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One command at a time: a check must not meet a dump that is half promoted."""
        self.make_folders()
        with FileLock(str(self.folder / ".lock"), LOCK_SECONDS):
            yield

    def dumps(self, tier: str) -> list[Dump]:
        """This database's dumps, oldest first. Any other file is none of our business."""
        found = []
        for path in (self.folder / tier).glob("*.dump"):
            if named := re.fullmatch(rf"{re.escape(self.prefix)}-(\d{{8}}T\d{{6}})\.dump", path.name):
                with suppress(ValueError):
                    found.append(Dump(datetime.fromisoformat(named[1]), path))
        return sorted(found)

    def take_dump(self, tier: str, now: datetime) -> Path:
        """Dump, read it all back, and only then give it its name."""
        (self.folder / tier).mkdir(mode=0o700, exist_ok=True)
        while (path := self.folder / tier / f"{self.prefix}-{now:%Y%m%dT%H%M%S}.dump").exists():
            now += timedelta(seconds=1)
        draft = self.folder / tier / ".partial"
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
                self.server.dump(file)
                os.fsync(file.fileno())
            self.read_through(draft)
            write_atomically(checksum_path(path), f"{sha256_of(draft)}  {path.name}\n", durable=True)
            draft.rename(path)
            flush_to_disk(path.parent)  # before an older dump is pruned in its favour
        finally:
            draft.unlink(missing_ok=True)
        return path

    def read_through(self, dump: Path) -> None:
        self.server.read(dump, "--list")
        self.server.read(dump, "--file=-")

    def back_up(self, now: datetime) -> tuple[list[Path], list[Path], list[str]]:
        """The files made, the files pruned, and warnings. Nothing is pruned unless the dump is good."""
        earlier = self.dumps("daily")
        made = [self.take_dump("daily", now)]
        if earlier and (warning := self._keep_if_collapsed(earlier[-1].path, made[0])):
            return made, [], [warning]
        for tier in ("weekly", "monthly"):
            if self.keep[tier] and (self._due(tier, now) == now.date() or self._is_owed(tier, now)):
                made.append(self._promote(made[0], tier))
        return (
            made,
            [path for tier in TIER_DAYS if self.keep[tier] for path in self._prune(tier, made, now)],
            [],
        )

    def _keep_if_collapsed(self, previous: Path, newest: Path) -> str:
        """If most memories are gone, put the dump that has them where nothing is pruned, and say so."""
        try:
            before = self.server.count_memories(previous)
        except UserError:  # a damaged dump is for `check` to report
            return ""
        if (after := self.server.count_memories(newest)) * 2 >= before:
            return ""
        (self.folder / BEFORE_COLLAPSE).mkdir(mode=0o700, exist_ok=True)
        kept = self._promote(previous, BEFORE_COLLAPSE)
        return (
            f"The rows of memories fell from {before:,} to {after:,}, so nothing was pruned. "
            f"If that was an accident: hookrack pg restore {shlex.quote(str(kept))}"
        )

    def _due(self, tier: str, now: datetime) -> date:
        """The latest day on which the tier was to get a dump."""
        if tier == "monthly":
            return now.date().replace(day=1)
        weekday = weekday_number(self.server.settings["weekday"]) or 0
        return now.date() - timedelta(days=(now.weekday() - weekday) % 7)

    def _is_owed(self, tier: str, now: datetime) -> bool:
        """Whether backups ran before and after the tier's day and left it nothing, as when a laptop slept."""
        due = self._due(tier, now)
        days = [dump.taken.date() for each in TIER_DAYS for dump in self.dumps(each)]
        has_one = any(dump.taken.date() >= due for dump in self.dumps(tier))
        return bool(days) and min(days) <= due <= max(days) and not has_one

    def _promote(self, dump: Path, tier: str) -> Path:
        for source in filter(Path.exists, (checksum_path(dump), dump)):
            target = self.folder / tier / source.name
            target.unlink(missing_ok=True)
            try:
                os.link(source, target)
            except OSError:  # a file system without hard links
                shutil.copy2(source, target)
                flush_to_disk(target)
        return target

    def _prune(self, tier: str, made: list[Path], now: datetime) -> list[Path]:
        """Keep the last dump of each of the latest days, so that many runs in one day evict no other.

        Keep every young one too: the last of today's may be from just after an accident.
        """
        dumps = self.dumps(tier)
        last_of_day = list({dump.taken.date(): dump.path for dump in dumps}.values())
        kept = {*last_of_day[-self.keep[tier] :], *made}
        pruned = [d.path for d in dumps if d.path not in kept and now - d.taken >= TOO_YOUNG_TO_PRUNE]
        for path in pruned:
            path.unlink()
            checksum_path(path).unlink(missing_ok=True)
        return pruned

    def freshness(self, tier: str, now: datetime) -> TierCheck:
        """Whether the tier has the dump that it should, going by names alone."""
        dumps = self.dumps(tier)
        if not dumps:
            if tier == "daily" or self._is_owed(tier, now):
                return TierCheck(tier, False, f"missing: there is no dump in {self.folder / tier}")
            return TierCheck(tier, True, "none is due yet")
        age, file = now - dumps[-1].taken, str(dumps[-1].path)
        if age > timedelta(days=TIER_DAYS[tier]) + STALE_GRACE:
            return TierCheck(
                tier, False, f"stale: the newest dump is from {dumps[-1].taken:%Y-%m-%d %H:%M}", file
            )
        if age < -timedelta(days=1):  # it would stay the newest, and hide that backups have stopped
            return TierCheck(tier, False, f"dated in the future: {dumps[-1].path.name}", file)
        return TierCheck(tier, True, dumps[-1].path.name, file)

    def check(self, now: datetime, deep: bool) -> Iterator[TierCheck]:
        for tier in filter(self.keep.get, TIER_DAYS):
            result = self.freshness(tier, now)
            if result.file:
                try:
                    verify_checksum(Path(result.file))
                    self.read_through(Path(result.file))
                    if deep:
                        self.server.restore_to_scratch(Path(result.file))
                except (UserError, OSError) as error:
                    detail = str(error) if result.ok else f"{result.detail}, and {error}"
                    result = TierCheck(tier, False, detail, result.file)
            yield result

    def find(self, name: str) -> Path:
        """A file, or `latest_TIER`."""
        tier = name.removeprefix("latest_")
        if name.startswith("latest_") and tier in TIER_DAYS:
            if not (dumps := self.dumps(tier)):
                raise UserError(f"There is no dump in {self.folder / tier}.")
            return dumps[-1].path
        if not Path(name).is_file():
            raise UserError(f"{name} is not a file, latest_daily, latest_weekly or latest_monthly.")
        return Path(name)
