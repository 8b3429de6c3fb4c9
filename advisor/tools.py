"""The six read-only tools that a model may call. A `Toolbox` is safe to share between threads."""

import os
from collections import Counter
from collections.abc import Sequence

from advisor.chat import CHARACTERS_PER_TOKEN, clip
from advisor.globs import matching_names
from advisor.grounding import folder_entries, structure_map
from advisor.project import Project
from utils.errors import UserError
from utils.jsontypes import JsonObject

RESULT_SHARE = 0.125  # of the window, for one result
RESULT_LIMITS = (400, 40_000)  # characters
GREP_SECONDS = 10.0


def tool_schema(name: str, purpose: str, required: str = "", /, **arguments: tuple[str, str]) -> JsonObject:
    properties = {key: {"type": kind, "description": text} for key, (kind, text) in arguments.items()}
    parameters = {"type": "object", "properties": properties, "required": required.split()}
    return {"type": "function", "function": {"name": name, "description": purpose, "parameters": parameters}}


TOOL_SCHEMAS = (
    tool_schema(
        "read_file",
        "Read a project file, with line numbers.",
        "path",
        path=("string", "Relative to the project root."),
        start_line=("integer", "First line, from 1."),
        end_line=("integer", "Last line."),
    ),
    tool_schema(
        "grep",
        "Find lines that match a regular expression.",
        "pattern",
        pattern=("string", "Python syntax."),
        path=("string", "Only this file or folder."),
        glob=("string", "Only such files, as in *.py."),
        ignore_case=("boolean", "Default false."),
    ),
    tool_schema(
        "glob",
        "Find files by name.",
        "pattern",
        pattern=("string", "As in src/**/*.py."),
        path=("string", "Only this folder."),
    ),
    tool_schema("list_files", "List one folder.", path=("string", "Default: the project root.")),
    tool_schema("survey_project", "Get an overview of the project's folders and kinds of file."),
    tool_schema(
        "recall_memory",
        "Search saved notes on this project and the user's preferences.",
        "query",
        query=("string", "A few keywords."),
    ),
)
TOOL_NAMES = tuple(schema["function"]["name"] for schema in TOOL_SCHEMAS)


class Toolbox:
    """Give the loop `schemas` to offer, and `execute` as its executor."""

    def __init__(self, project: Project, window: int, names: Sequence[str] = TOOL_NAMES) -> None:
        self.project = project
        self.names = names
        self.schemas = [schema for schema in TOOL_SCHEMAS if schema["function"]["name"] in names]
        smallest, largest = RESULT_LIMITS
        self.limit = max(smallest, min(int(window * RESULT_SHARE) * CHARACTERS_PER_TOKEN, largest))

    def execute(self, name: str, arguments: JsonObject) -> str:
        """The result, or what was wrong with the call. The loop has checked it against its schema."""
        try:
            if name not in self.names:
                raise UserError(f"the tool {name} is switched off")
            result: str = getattr(self, name)(**arguments)
        except (UserError, OSError) as error:
            result = f"Error: {str(error).rstrip('.')}."
        if name not in ("read_file", "grep"):  # those redact whole files, before they pick lines
            result = self.project.without_secrets(result)
        return clip(result, self.limit, "there is more: narrow the request")

    def read_file(self, path: str, start_line: int = 1, end_line: int = 0) -> str:
        if not (text := self.project.read(path)):
            return f"{path} is empty."
        lines = text.removesuffix("\n").split("\n")
        first, last = max(start_line, 1), min(end_line, len(lines)) if end_line > 0 else len(lines)
        if first > last:
            raise UserError(f"that range holds no lines. {path} has {len(lines)}")
        shown: list[str] = []
        room = self.limit - 80
        for number in range(first, last + 1):
            line = clip(f"{number}: {lines[number - 1]}", self.limit // 2, "the line goes on")
            if (room := room - len(line) - 1) < 0:
                shown.append(f"[{len(lines)} lines in all: continue with start_line={number}]")
                break
            shown.append(line)
        return "\n".join(shown)

    def grep(self, pattern: str, path: str = "", glob: str = "", ignore_case: bool = False) -> str:
        from advisor.searcher import search

        names = self._select(path, glob)
        found, finished = search(self.project, names, pattern, ignore_case, self.limit, GREP_SECONDS)
        if not finished:
            return f"[stopped after {GREP_SECONDS:g} s: simplify the pattern, or give a path]\n{found}"
        return found or "No matches."

    def glob(self, pattern: str, path: str = "") -> str:
        names = self._select(path, pattern)
        shown, room = [], self.limit - 80
        for position, name in enumerate(names):
            if room < len(name):
                shown.append(f"[{len(names) - position} more: narrow the pattern]")
                break
            if self.project.is_shown(name):
                shown.append(name)
                room -= len(name) + 1
        return "\n".join(shown) or "No matches."

    def list_files(self, path: str = "") -> str:
        place = self.project.relative(path)
        if self.project.names_under(path) == [place]:
            raise UserError(f"{path} is a file. Use read_file")
        prefix = f"{place}/" if place else ""
        return "\n".join(folder_entries(self.project, prefix, self.limit - 100)) or "No files."

    def survey_project(self) -> str:
        kinds = Counter(os.path.splitext(name)[1] or "other" for name in self.project.names)
        tally = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common(8))
        heading = f"{len(self.project.names)} files: {tally}"
        return f"{heading}\n{structure_map(self.project, self.limit - len(heading) - 1)}"

    def recall_memory(self, query: str) -> str:
        from utils.memory.store import MemoryStore

        memories = MemoryStore(self.project.root).search(query)
        return "\n".join(f"- {memory.text}" for memory in memories) or "No saved notes match."

    def _select(self, path: str, glob: str) -> list[str]:
        names = self.project.names_under(path)
        if not glob:
            return names
        glob = glob.removeprefix(f"{self.project.root}/")
        place = self.project.relative(path)
        # Models write a glob from the root or from `path`, so take either.
        if place and "/" in glob and not glob.startswith(f"{place}/"):
            glob = f"{place}/{glob}"
        return matching_names(names, glob)
