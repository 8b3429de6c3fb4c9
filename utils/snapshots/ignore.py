"""What a project's .gitignore files ignore. It works outside git too, and reads them only when asked."""

import os

from utils.paths import segments_match

# Rebuilt by a package manager or a tool, and often ignored only in someone's global git config.
REBUILT_FOLDERS = (
    "node_modules bower_components .pnpm-store .next .nuxt .svelte-kit .turbo .parcel-cache .gradle "
    ".terraform .venv venv __pycache__ .tox .nox .mypy_cache .pytest_cache .ruff_cache .direnv"
).split()


def _name_matches(name: str, pattern: str) -> bool:
    ending = pattern.removeprefix("*")
    if not any(character in ending for character in "*?[\\"):  # most patterns: spare them a regex
        return name == pattern if ending == pattern else name.endswith(ending)
    import re
    from fnmatch import fnmatchcase

    unescaped = re.sub(
        r"\\(.)", lambda m: f"[{m[1]}]" if m[1] in "*?[" else m[1], pattern.replace("[^", "[!")
    )
    return fnmatchcase(name, unescaped)


def _ignore_line_matches(line: str, names: list[str], is_folder: bool) -> bool:
    if line.endswith("/") and not is_folder:
        return False
    line = line.removesuffix("/")
    if "/" in line:
        pattern = line.removeprefix("/").split("/")
        if pattern[-1] == "**":  # what is inside the folder, and not the folder itself
            pattern.append("*")
        return segments_match(pattern, names, _name_matches)
    return _name_matches(names[-1], line)


def _fixed_ends(line: str) -> tuple[str, str]:
    name = line.removeprefix("!").removesuffix("/").rpartition("/")[2]
    pieces = name.translate(dict.fromkeys(b"?[]\\", "*")).split("*")
    return pieces[0], pieces[-1]


def _read_ignore_file(path: str) -> list[str]:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return []
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        lines = (line if line.endswith("\\ ") else line.rstrip(" ") for line in file.read(2**20).split("\n"))
    return [line for line in lines if line and not line.startswith("#")]


class IgnoreRules:
    """The patterns that apply below `prefix`, from `file` or given as `lines`, over those of `outer`.

    `stamp` changes whenever any of them may have.
    """

    def __init__(
        self,
        outer: "IgnoreRules | None",
        prefix: str,
        stamp: int,
        file: str = "",
        lines: list[str] | None = None,
    ) -> None:
        self.outer = outer
        self.prefix = prefix
        self.stamp: int = hash((outer.stamp if outer else 0, stamp))
        self._file = file
        self._lines = lines
        self._prepared: list[tuple[str, str, str]] | None = None

    def ignores(self, path: str, is_folder: bool) -> bool:
        names = path[len(self.prefix) :].split("/")
        name = names[-1]
        for start, end, line in self._patterns():
            possible = name.endswith(end) and name.startswith(start)
            if possible and _ignore_line_matches(line.removeprefix("!"), names, is_folder):
                return not line.startswith("!")
        return self.outer is not None and self.outer.ignores(path, is_folder)

    def _patterns(self) -> list[tuple[str, str, str]]:
        """The last line first, as it wins, each with what a name must start and end with to match it."""
        if self._prepared is None:
            lines = self._lines or _read_ignore_file(self._file)
            self._prepared = [(*_fixed_ends(line), line) for line in reversed(lines)]
        return self._prepared
