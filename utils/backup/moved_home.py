"""Restoring under another home folder. Claude Code finds a conversation by its project's full path."""

import json
import os
import re
from itertools import product

from utils.backup.sources import STATE_IN_BACKUP, json_object_in
from utils.backup.store import BACKUP_MANIFEST, BackupStore
from utils.state import safe_file_name

_USUAL_HOME = r"(?:/(?:var/)?home/[^/]+|/Users/[^/]+|/root|[A-Za-z]:\\Users\\[^\\]+)(?=[/\\]|\Z)"
_CWD_FIELD = rb'("cwd": ?)("[^"\\]*+(?:\\.[^"\\]*+)*")'
_SLUG_LIMIT = 200


def project_slug(path: str) -> str:
    """The folder under projects/ that Claude Code gives a working folder. It counts in UTF-16."""
    units = memoryview(path.encode("utf-16-le", "surrogatepass")).cast("H")
    slug = "".join(chr(unit) if unit < 128 and chr(unit).isalnum() else "-" for unit in units)
    if len(slug) <= _SLUG_LIMIT:
        return slug
    checksum, digits = 0, ""
    for unit in units:
        checksum = (checksum * 31 + unit) % 2**32
    checksum = min(checksum, 2**32 - checksum)
    while checksum or not digits:
        checksum, digit = divmod(checksum, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{slug[:_SLUG_LIMIT]}-{digits}"


def _this_home() -> str:
    return os.path.realpath(os.path.expanduser("~"))


def _is_under(path: str, folder: str, separators: str = "/\\") -> bool:
    return path.startswith(folder) and path[len(folder) : len(folder) + 1] in separators


def recorded_homes(store: BackupStore, path: str) -> list[str]:
    store.fetch(BACKUP_MANIFEST, path)
    homes = (json_object_in(path) or {}).get("homes")
    return [home for home in homes if isinstance(home, str) and home] if isinstance(homes, list) else []


def manifest_with_this_home(store: BackupStore, has_one: bool, names: list[str], path: str) -> bool:
    """Write a manifest to `path`, if these files depend on a home folder that the store has not recorded."""
    home = _this_home()
    prefixes = (f"projects/{project_slug(home)}", STATE_IN_BACKUP)
    if home == os.path.dirname(home) or not any(name.startswith(prefixes) for name in names):
        return False
    homes = recorded_homes(store, path) if has_one else []
    with open(path, "w", encoding="utf-8") as file:
        json.dump({"version": 1, "homes": [*homes, home]}, file)
    return home not in homes


def _working_folder(transcript: str, slug: str) -> str:
    with open(transcript, "rb") as file:
        fields = (found[2] for line in file for found in re.finditer(_CWD_FIELD, line))
        return next((cwd for cwd in map(_decoded_path, fields) if project_slug(cwd) == slug), "")


def _decoded_path(field: bytes) -> str:
    try:
        return str(json.loads(field))
    except ValueError:
        return ""


class MovedFolders:
    """Old folders, each with where it is now: every home that made the backup, and what the person named."""

    def __init__(self, homes: list[str], named: dict[str, str]) -> None:
        self.moves = dict.fromkeys(homes, _this_home()) | named
        self.is_guessing = not self.moves  # 0.1.0 recorded no home
        self.folders: dict[str, str] = {}  # each project's old working folder, by its slug

    def learn(self, slug: str, transcript: str) -> None:
        cwd = self.folders[slug] = _working_folder(transcript, slug)
        if self.is_guessing and cwd and not _is_under(cwd, _this_home()) and not os.path.isdir(cwd):
            # The part of the path before what this home has too, or else what looks like a home.
            starts = (found.start() for found in re.finditer("/", cwd) if found.start())
            shared = (cwd[:at] for at in starts if os.path.isdir(_this_home() + cwd[at:]))
            usual = re.match(_USUAL_HOME, cwd)
            if home := usual[0] if usual else next(shared, ""):
                self.moves[home] = _this_home()

    def may_move(self, slug: str) -> bool:
        if self.is_guessing:
            return not _is_under(slug, project_slug(_this_home()), "-")
        return any(slug.startswith(project_slug(old)) for old, new in self.moves.items() if old != new)

    def _nearest_first(self) -> list[tuple[str, str]]:
        return sorted(self.moves.items(), key=lambda move: -len(move[0]))

    def path(self, path: str) -> str:
        for old, new in self._nearest_first():
            if _is_under(path, old):
                rest = path[len(old) :]
                return new + (rest if old.startswith("/") else rest.replace("\\", "/")).replace("/", os.sep)
        return path

    def _slug(self, slug: str) -> str:
        if cwd := self.folders.get(slug):
            return project_slug(self.path(cwd))
        for old, new in self._nearest_first():
            if _is_under(slug, project_slug(old), "-"):
                return project_slug(new) + slug[len(project_slug(old)) :]
        return slug

    def _state_folder(self, name: str) -> str:
        """Its name is a path's end and checksum, so try the paths that it may stand for."""
        paths = [cwd[:at] for cwd in self.folders.values() for at in range(2, len(cwd) + 1)]
        stem = name.rpartition("-")[0]
        for old in self.moves:
            head = re.sub(r"[^\w-]", "-", old, flags=re.ASCII)
            at = next((at for at in range(len(stem), 0, -1) if head.endswith(stem[:at])), 0)
            words = stem[at:].split("-")
            for joints in product("/-. ", repeat=len(words) - 1) if len(words) < 9 else ():
                paths.append(old + "".join(map(str.__add__, words, (*joints, ""))))
        root = next((path for path in paths if safe_file_name(path) == name), None)
        return safe_file_name(self.path(root)) if root else name

    def name(self, name: str) -> str:
        """Where a file of the backup belongs on this machine."""
        parts = name.split("/")
        if all(old == new for old, new in self.moves.items()):
            return name
        if parts[0] == "projects" and len(parts) > 2:
            parts[1] = self._slug(parts[1])
        elif name.startswith(f"{STATE_IN_BACKUP}projects/"):
            parts[3] = self._state_folder(parts[3])
        return "/".join(parts)

    def line(self, line: bytes) -> bytes:
        """A transcript's line with its working folder moved. What was said stays as it was."""

        def moved(found: re.Match[bytes]) -> bytes:
            old = _decoded_path(found[2])
            if (new := self.path(old)) == old:
                return found[0]
            return found[1] + json.dumps(new, ensure_ascii=False).encode(errors="backslashreplace")

        return re.sub(_CWD_FIELD, moved, line)
