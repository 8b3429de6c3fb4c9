"""Which hooks a session here would run, whoever wired them: `install`, a person or the plugin."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cli.catalog import hook_in
from cli.wiring.entries import Entry
from cli.wiring.plugin import PLUGIN_NAME
from cli.wiring.scopes import Scope
from cli.wiring.settings_file import entries_in
from utils.errors import UserError
from utils.files import read_edited_json
from utils.jsontypes import JsonObject
from utils.paths import config_dir
from utils.shell.parser import parse_shell
from utils.shell.syntax import Word, walk_pipelines
from utils.shell.words import ShellLimitError


@dataclass(frozen=True)
class Wiring:
    """An entry that runs hookrack's hooks."""

    entry: Entry
    scope: Scope
    names: list[str]
    plugin_root: str = ""

    @property
    def line(self) -> str:
        return self.entry.shell_line(self.scope.project)

    @property
    def by_hand(self) -> bool:
        return not self.entry.names

    @property
    def where(self) -> str:
        if self.plugin_root:
            return "plugin"
        return self.scope.name + (", by hand" if self.by_hand else ", fast" if self.entry.is_fast else "")


def _expand(word: Word, variables: dict[str, str]) -> str | None:
    """The word's value, if it takes nothing but these variables to know it."""
    pieces = []
    for part in word.parts:
        piece: str | None = None
        if part.kind == "text":
            piece = part.text
        elif part.kind == "variable" and part.name in variables and part.operator in ("", ":-"):
            piece = variables[part.name] or (_expand(part.operand, variables) if part.operand else "")
        if piece is None:
            return None
        pieces.append(piece)
    return os.path.expanduser("".join(pieces)) if word.raw.startswith("~") else "".join(pieces)


def _scripts_by_command(entry: Entry, scope: Scope) -> Iterator[list[Path]]:
    """For each command in the entry, the scripts that it names. One that only tests for a file names none."""
    variables = {
        "HOME": str(Path.home()),
        "CLAUDE_CONFIG_DIR": os.environ.get("CLAUDE_CONFIG_DIR", ""),
        "CLAUDE_PROJECT_DIR": str(scope.project),
    }
    try:
        parsed = parse_shell(entry.shell_line(scope.project))
    except ShellLimitError:
        return
    for pipeline, _ in walk_pipelines(parsed, substitutions=False):
        for stage in pipeline.stages:
            runs = stage.kind == "simple" and stage.program not in ("[", "test")
            paths = (Path(_expand(word, variables) or "") for word in stage.words if runs)
            yield [path for path in paths if path.suffix in (".py", ".sh", ".js", ".ts")]


def missing_scripts(entry: Entry, scope: Scope) -> list[Path]:
    """Only a full path in the first command is sure to be needed."""
    first = next(_scripts_by_command(entry, scope), [])
    return [script for script in first if script.is_absolute() and not os.path.exists(script)]


def readable_settings(path: Path) -> JsonObject:
    """Claude Code ignores a file that it cannot read. `doctor` says why."""
    try:
        return read_edited_json(path)
    except (UserError, OSError):
        return {}


def wirings_in(scope: Scope) -> Iterator[Wiring]:
    for entry in entries_in(readable_settings(scope.settings_path)):
        scripts = (scope.project / path for paths in _scripts_by_command(entry, scope) for path in paths)
        if names := entry.names or list(dict.fromkeys(filter(None, map(hook_in, scripts)))):
            yield Wiring(entry, scope, names)


def _plugin_wirings(scopes: list[Scope]) -> Iterator[Wiring]:
    enabled: JsonObject = {}
    for scope in scopes:
        switches = readable_settings(scope.settings_path).get("enabledPlugins")
        enabled |= switches if isinstance(switches, dict) else {}
    # Claude Code's own file, in a format that it may change.
    installed = readable_settings(Path(config_dir(), "plugins", "installed_plugins.json")).get("plugins")
    for plugin, copies in installed.items() if isinstance(installed, dict) else ():
        match copies:
            case [{"installPath": str(root)}, *_] if plugin.startswith(f"{PLUGIN_NAME}@") and enabled.get(
                plugin
            ):
                for entry in entries_in(readable_settings(Path(root, "hooks", "hooks.json"))):
                    yield Wiring(entry, scopes[0], entry.names, root)


def survey(scopes: list[Scope]) -> list[Wiring]:
    return [*(wiring for scope in scopes for wiring in wirings_in(scope)), *_plugin_wirings(scopes)]
