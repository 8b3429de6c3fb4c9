"""Copying skills to where Claude Code reads them. A skill that is not ours, or was edited, stays."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cli.catalog import ROOT
from cli.wiring.change import Change
from cli.wiring.scopes import Scope
from utils.files import write_atomically
from utils.state import read_state

RECEIPT = ".hookrack.json"  # in each installed skill: its group, its source, and a checksum for each file
GROUP_LINE = re.compile(r"^\s+hookrack-group: *[\"']?(\w+)", re.MULTILINE)
HOOK_LINE = re.compile(r"^\s+hookrack-with: *[\"']?(\w+)", re.MULTILINE)
PLUGIN_PATH = re.compile(rb'"\$\{CLAUDE_PLUGIN_ROOT\}/([\w./-]+)"')
STARTED_SCRIPT = re.compile(r'/launch\.sh" ([\w/]+\.py)')


def _checksum(content: bytes) -> str:
    # git may change line ends on the way to a colleague, which is no edit.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


@dataclass(frozen=True)
class InstalledSkill:
    folder: Path
    group: str
    checksums: dict[str, str]
    source: str  # the hookrack folder that it runs, from the skill's own folder or `~`; 0.1.0 recorded none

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


def _skill_texts() -> dict[str, str]:
    paths = sorted(ROOT.glob("skills/*/SKILL.md"))
    return {path.parent.name: path.read_text(encoding="utf-8") for path in paths}


def shipped_skills() -> dict[str, str]:
    """The group of each skill that hookrack has."""
    return {name: line[1] for name, text in _skill_texts().items() if (line := GROUP_LINE.search(text))}


def skills_of(groups: set[str], hooks: set[str]) -> set[str]:
    """The skills of these groups, and those that come with one of these hooks."""
    with_hook = {name for name, text in _skill_texts().items() if hooks.intersection(HOOK_LINE.findall(text))}
    return with_hook | {name for name, group in shipped_skills().items() if group in groups}


def scripts_of(skills: set[str]) -> set[Path]:
    texts = (text for name, text in _skill_texts().items() if name in skills)
    return {ROOT / script for text in texts for script in STARTED_SCRIPT.findall(text)}


def installed_skills(scope: Scope) -> dict[str, InstalledSkill]:
    receipts = {
        path.parent: read_state(str(path)) for path in sorted(scope.folder.glob(f"skills/*/{RECEIPT}"))
    }
    return {
        folder.name: InstalledSkill(
            folder, str(receipt.get("group")), receipt["files"], str(receipt.get("source", ""))
        )
        for folder, receipt in receipts.items()
        if isinstance(receipt.get("files"), dict)
    }


def _rendered(name: str, scope: Scope, source: Path = ROOT) -> dict[str, bytes]:
    """A skill's files, with real paths in place of the variable that only a plugin gets."""

    def word(found: re.Match[bytes]) -> bytes:
        return scope.skill_word(source / found[1].decode()).encode()

    files = _files_in(source / "skills" / name)
    return {file: PLUGIN_PATH.sub(word, path.read_bytes()) for file, path in files.items()}


def _source(scope: Scope) -> str:
    """This hookrack folder for a receipt, which is synced between machines along with its skill."""
    anchors = {"../../..": scope.project} if scope.name != "user" else {}
    for start, folder in (anchors | {"~": Path.home()}).items():
        if ROOT.is_relative_to(folder.resolve()):
            return f"{start}/{ROOT.relative_to(folder.resolve()).as_posix()}"
    return ROOT.as_posix()


def source_folder(skill: InstalledSkill) -> Path | None:
    """The copy of hookrack that a skill runs, if it is still there. 0.1.0 wrote it only in the commands."""
    text = (skill.folder / "SKILL.md").read_text(encoding="utf-8", errors="replace")
    old = re.search(r'--script "(.+?)/(?:cli|advisor)/\w+\.py"', text)
    source = skill.source or (re.sub(r"\\(.)", r"\1", old[1]) if old else str(ROOT))
    folder = (skill.folder / os.path.expanduser(source)).resolve()
    return folder if (folder / "cli" / "main.py").is_file() else None


def matches_source(name: str, skill: InstalledSkill, scope: Scope, source: Path) -> bool:
    return skill.holds(_rendered(name, scope, source))


def _write(folder: Path, about: dict[str, str], files: dict[str, bytes], old: InstalledSkill | None) -> None:
    if old:
        old.remove()
    folder.mkdir(parents=True, exist_ok=True)
    # The receipt comes first, so that what an interrupted install leaves is known to be ours.
    receipt = {"version": 1, **about, "files": {name: _checksum(data) for name, data in files.items()}}
    for name, content in {RECEIPT: json.dumps(receipt, indent=2).encode(), **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, content, 0o644)


def skill_removals(scope: Scope, names: set[str]) -> Iterator[Change]:
    for name, skill in installed_skills(scope).items():
        if name in names and skill.is_edited:
            yield Change("kept", f"skill /{name}: you edited it. To be rid of it, delete {skill.folder}")
        elif name in names:
            yield Change("removed", f"skill /{name}", skill.remove)


def skill_updates(scope: Scope, wanted: set[str]) -> Iterator[Change]:
    """What gives the scope the `wanted` skills, and brings those that it has up to date."""
    installed, available = installed_skills(scope), shipped_skills()
    yield from skill_removals(scope, set(installed) - set(available))
    for name, group in available.items():
        folder, old = scope.folder / "skills" / name, installed.get(name)
        if name not in wanted and not old:
            continue
        files, about = _rendered(name, scope), {"group": group, "source": _source(scope)}
        others = set(_files_in(folder)) - set(old.checksums if old else ())
        if others & set(files) or folder.is_file() or (folder.is_symlink() and not old):
            yield Change("kept", f"skill /{name}: {folder} is your own")
        elif old and old.is_edited:
            yield Change("kept", f"skill /{name}: you edited it. For a fresh copy, delete {folder}")
        elif not old or not old.holds(files):
            yield Change(
                "updated" if old else "added", f"skill /{name}", partial(_write, folder, about, files, old)
            )
