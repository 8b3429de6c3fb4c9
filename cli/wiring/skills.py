"""Copying a group's skills to where the client reads them. A skill that is not ours, or was edited, stays."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cli.catalog import RACK
from cli.wiring.change import Change
from cli.wiring.scopes import Scope, escape_in_quotes
from utils.files import write_atomically
from utils.state import read_state

RECEIPT = ".hookrack.json"  # in each installed skill: its group, and the checksum of each file we wrote
GROUP_LINE = re.compile(r"^\s+hookrack-group: *[\"']?(\w+)", re.MULTILINE)
RACK_VARIABLE = "${CLAUDE_PLUGIN_ROOT}"


def _checksum(content: bytes) -> str:
    # git may change line ends on the way to a colleague, which is no edit.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


@dataclass(frozen=True)
class InstalledSkill:
    folder: Path
    group: str
    checksums: dict[str, str]

    def _present(self) -> dict[str, str]:
        """Only what lies in the folder counts: a receipt in a cloned project may name any path."""
        found = {name: _checksum(path.read_bytes()) for name, path in _files_in(self.folder).items()}
        return {name: checksum for name, checksum in found.items() if name in self.checksums}

    @property
    def is_edited(self) -> bool:
        return any(checksum != self.checksums[name] for name, checksum in self._present().items())

    def holds(self, files: dict[str, bytes]) -> bool:
        return self._present() == {name: _checksum(content) for name, content in files.items()}

    def remove(self) -> None:
        for name in (*self._present(), RECEIPT):
            (self.folder / name).unlink()
        for folder in (*sorted(self.folder.rglob("*"), reverse=True), self.folder, self.folder.parent):
            if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
                folder.rmdir()


def _files_in(folder: Path) -> dict[str, Path]:
    paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path for path in paths}


def rack_skills() -> dict[str, str]:
    """The group of each skill in this rack."""
    found = {
        path.parent.name: GROUP_LINE.search(path.read_text(encoding="utf-8"))
        for path in sorted(RACK.glob("skills/*/SKILL.md"))
    }
    return {name: line[1] for name, line in found.items() if line}


def installed_skills(scope: Scope) -> dict[str, InstalledSkill]:
    receipts = {
        path.parent: read_state(str(path)) for path in sorted(scope.folder.glob(f"skills/*/{RECEIPT}"))
    }
    return {
        folder.name: InstalledSkill(folder, str(receipt.get("group")), receipt["files"])
        for folder, receipt in receipts.items()
        if isinstance(receipt.get("files"), dict)
    }


def _rendered(name: str) -> dict[str, bytes]:
    """A skill's files, with the rack's path in place of the variable that only a plugin gets."""
    rack = escape_in_quotes(RACK.as_posix())
    return {
        file: path.read_bytes().replace(RACK_VARIABLE.encode(), rack.encode())
        for file, path in _files_in(RACK / "skills" / name).items()
    }


def _write(folder: Path, group: str, files: dict[str, bytes], old: InstalledSkill | None) -> None:
    if old:
        old.remove()
    folder.mkdir(parents=True, exist_ok=True)
    # The receipt comes first, so that what an interrupted install leaves is known to be ours.
    receipt = {"version": 1, "group": group, "files": {name: _checksum(data) for name, data in files.items()}}
    for name, content in {RECEIPT: json.dumps(receipt, indent=2).encode(), **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, content, 0o644)


def skill_removals(scope: Scope, names: set[str]) -> Iterator[Change]:
    for name, skill in installed_skills(scope).items():
        if name in names and skill.is_edited:
            yield Change("kept", f"skill /{name}: you edited it. To be rid of it, delete {skill.folder}")
        elif name in names:
            yield Change("removed", f"skill /{name}", skill.remove)


def skill_updates(scope: Scope, groups: set[str]) -> Iterator[Change]:
    """What gives the scope today's skills of `groups`, and brings those that it has up to date."""
    installed, available = installed_skills(scope), rack_skills()
    yield from skill_removals(scope, set(installed) - set(available))
    for name, group in available.items():
        folder, old = scope.folder / "skills" / name, installed.get(name)
        if group not in groups and not old:
            continue
        files = _rendered(name)
        others = set(_files_in(folder)) - set(old.checksums if old else ())
        if others & set(files) or folder.is_file() or (folder.is_symlink() and not old):
            yield Change("kept", f"skill /{name}: {folder} is your own")
        elif old and old.is_edited:
            yield Change("kept", f"skill /{name}: you edited it. For a fresh copy, delete {folder}")
        elif not old or not old.holds(files):
            yield Change(
                "updated" if old else "added", f"skill /{name}", partial(_write, folder, group, files, old)
            )
