"""Whether each `path:line` in a text exists. Nothing here can tell whether the line supports the claim."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from advisor.project import Project, read_text
from utils.errors import UserError

FLAG = " [unverified]"
UNSPACED = "\u3040-\u9fff\uac00-\ud7af"  # scripts that put no space beside a path
LINES = re.compile(
    r"(?<=[^\s:])[`*]{0,3}(?::L?|#L|(?P<worded>(?:[:,] ?| \(?)[Ll]ines? ))"
    r"(?P<lines>\d{1,9}(?:(?:[-\u2010-\u2014,]|\.\.)L?\d{1,9})*)(?::\d+)?"
    rf"(?![^\W{UNSPACED}]|\.\d)`?"
)
LONGEST_PATH = 300
PATH_START = re.compile(rf"(?:(?<![\w/.\\-])|(?<=[{UNSPACED}]))(?=\S)")
BARE_PATH = re.compile(r"(?<![\w/.\\@+~-])[\w/.\\@+~-]+\Z")
CODE_OPENING = re.compile(r"(?:[\w)]\[|\{)\Z")  # of a slice or a format, as in rows[self.start:10]
FILE_LIKE = re.compile(r".*\.[A-Za-z][A-Za-z0-9+]{0,9}|.*/[A-Za-z][\w-]*|(Make|Docker|Gem)file|README")
HOST_LIKE = re.compile(
    r"(?i)//.*|[^/]*\.(com|org|net|io|dev|ai|co|edu|gov|app|local|internal|test|example)(/.*)?"
    r"|[^/]+@[^/]+|(node|next|nuxt|vue|react)\.js"  # a login, and products named like files
)
# An image's tag, a model's size and a host's port look like a line number too. So a name that is no file
# counts as a citation only with an extension or a first folder that is usual, or that the project has.
USUAL_EXTENSIONS = (
    "c cc cfg cjs conf cpp cs css dart env ex go h hpp html ini ipynb java js json jsx kt lock lua md mjs "
    "php proto py pyi rb rs rst scala scss sh sql svelte swift tf toml ts tsx txt vue xml yaml yml zig"
).split()
USUAL_FOLDERS = ". .. app bin cmd config docs hooks lib pkg scripts src test tests tools".split()
IMAGE_OPENING = re.compile(r"(?i)\b(?:image:?|pull|docker run)\W{0,3}\Z|(?-i:FROM) \Z")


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
            lines = tuple(map(int, re.findall(r"\d+", found["lines"])))
            # A path may hold spaces and brackets, so the longest ending that names a file wins.
            for start in PATH_START.finditer(before):
                written = before[start.start() :]
                if names := self._files_named(written) or self._files_named(written.replace("\\_", "_")):
                    problem, name = min((self._problem(name, lines), name) for name in names)
                    break
            else:
                written = name = bare[0] if (bare := BARE_PATH.search(before)) else ""
                if not self._may_be_a_file(written) or IMAGE_OPENING.search(before.removesuffix(written)):
                    continue
                # "Cart.total, line 4" is as likely as a file that is not there.
                if found["worded"] or CODE_OPENING.search(before.removesuffix(written)):
                    continue
                problem = "there is no such file among those that the council may read"
            ends_link = before.endswith(f"]({written}") and text.startswith(")", found.end())
            yield Citation(f"{written}:{found['lines']}", name, lines, problem, found.end() + ends_link)

    @cached_property
    def _known_parts(self) -> tuple[set[str], set[str]]:
        names = self.project.names
        extensions = {name.rpartition(".")[2].lower() for name in names if "." in name}
        folders = {folder for name in names for folder in name.split("/")[:-1]}
        return extensions.union(USUAL_EXTENSIONS), folders.union(USUAL_FOLDERS)

    def _may_be_a_file(self, written: str) -> bool:
        if not FILE_LIKE.fullmatch(written) or HOST_LIKE.fullmatch(written):
            return False
        extensions, folders = self._known_parts
        first, *others = written.replace("\\", "/").split("/")
        _, dot, extension = written.rpartition(".")
        if dot and extension.lower() in extensions:
            return True
        return first in ("", *folders) if others else not dot  # which leaves Makefile and the like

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
