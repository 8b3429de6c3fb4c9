"""Whether each `path:line` in a text exists. Nothing here can tell whether the line supports the claim."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from advisor.project import Project, read_text
from utils.errors import UserError

FLAG = " [unverified]"
LINES = re.compile(r"(?<=[^\s:])`?(?::L?|#L)(\d{1,9}(?:(?:[-–,]|\.\.)L?\d{1,9})*)(?::\d+)?(?!\w|\.\d)`?")
LONGEST_PATH = 300
PATH_START = re.compile(r"(?<![\w/.\\-])(?=\S)")
BARE_PATH = re.compile(r"(?<![\w/.\\@+~-])[\w/.\\@+~-]+\Z")
FILE_LIKE = re.compile(r".*\.[A-Za-z][A-Za-z0-9+]{0,9}|.*/[A-Za-z][\w-]*|(Make|Docker|Gem)file|README")
HOST_LIKE = re.compile(r"(?i)//.*|[^/]*\.(com|org|net|io|dev|ai|co|edu|gov|app|local|internal|test|example)")


@dataclass(frozen=True)
class Citation:
    text: str  # as written
    path: str  # from the project's root, when it was found
    lines: tuple[int, ...]
    problem: str
    end: int


class CitationChecker:
    def __init__(self, project: Project) -> None:
        self.project = project

    @cached_property
    def _by_file_name(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self.project.names:
            names[name.rpartition("/")[2]].append(name)
        return names

    def check(self, text: str) -> list[Citation]:
        return list(self._citations(text))

    def flagged(self, text: str) -> str:
        """`text` with a mark after each citation that does not hold."""
        for citation in reversed(self.check(text)):
            if citation.problem and not text.startswith(FLAG, citation.end):
                text = text[: citation.end] + FLAG + text[citation.end :]
        return text

    def _citations(self, text: str) -> Iterator[Citation]:
        for found in LINES.finditer(text):
            before = text[max(0, found.start() - LONGEST_PATH) : found.start()].rpartition("\n")[2]
            lines = tuple(map(int, re.findall(r"\d+", found[1])))
            # A path may hold spaces and brackets, so the longest ending that names a file wins.
            for start in PATH_START.finditer(before):
                if names := self._files_named(written := before[start.start() :]):
                    problem, name = min((self._problem(name, lines), name) for name in names)
                    break
            else:
                written = name = bare[0] if (bare := BARE_PATH.search(before)) else ""
                if not FILE_LIKE.fullmatch(written) or HOST_LIKE.fullmatch(written):
                    continue
                problem = "there is no such file among those that the council may read"
            yield Citation(f"{written}:{found[1]}", name, lines, problem, found.end())

    def _files_named(self, written: str) -> list[str]:
        """Models often leave out a path's first folders."""
        path = written.replace("\\", "/").removeprefix(f"{self.project.root}/").removeprefix("./")
        names = self._by_file_name.get(path.rpartition("/")[2], [])
        return [path] if path in names else [name for name in names if name.endswith(f"/{path}")]

    def _problem(self, name: str, lines: tuple[int, ...]) -> str:
        try:
            text = read_text(self.project.locate(name))
        except (UserError, OSError) as error:
            return str(error).partition(". ")[0]
        count = text.count("\n") + (text[-1:] not in ("", "\n"))
        return (
            "" if 1 <= min(lines) <= max(lines) <= count else f"{name} has {count} line{'s' * (count != 1)}"
        )
