"""Which hooks a session here would run, whoever wired them: `install`, a person or the plugin."""

import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cli.support.catalog import is_hook_script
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


@dataclass(frozen=True)
class Wiring:
    """An entry that runs hookrack's hooks."""

    entry: Entry
    scope: Scope
    names: list[str]
    plugin_root: str = ""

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


def shell_line(entry: Entry, scope: Scope) -> str:
    """The entry's command. One in exec form, with `args`, is spelt as a shell would take it."""
    arguments = entry.handler.get("args")
    if not isinstance(arguments, list):
        return entry.command
    words = (entry.command, *map(str, arguments))
    return shlex.join(word.replace("${CLAUDE_PROJECT_DIR}", str(scope.project)) for word in words)


def scripts_of(entry: Entry, scope: Scope) -> list[Path]:
    """The scripts that the entry's first command names by full path."""
    variables = {
        "HOME": str(Path.home()),
        "CLAUDE_CONFIG_DIR": os.environ.get("CLAUDE_CONFIG_DIR", ""),
        "CLAUDE_PROJECT_DIR": str(scope.project),
    }
    pipelines = walk_pipelines(parse_shell(shell_line(entry, scope)), substitutions=False)
    words: list[Word] = next((pipeline.stages[0].words for pipeline, _ in pipelines), [])
    if words and words[0].text in ("[", "test"):  # it checks for itself
        return []
    paths = [Path(_expand(word, variables) or "") for word in words]
    return [path for path in paths if path.is_absolute() and path.suffix in (".py", ".sh", ".js", ".ts")]


def readable_settings(path: Path) -> JsonObject:
    """The client ignores a file that it cannot read. `doctor` says why."""
    try:
        return read_edited_json(path)
    except (UserError, OSError):
        return {}


def wirings_in(scope: Scope) -> Iterator[Wiring]:
    for entry in entries_in(readable_settings(scope.settings_path)):
        scripts = () if entry.names else scripts_of(entry, scope)
        if names := entry.names or [script.stem for script in scripts if is_hook_script(script)]:
            yield Wiring(entry, scope, names)


def _plugin_wirings(scopes: list[Scope]) -> Iterator[Wiring]:
    enabled: JsonObject = {}
    for scope in scopes:
        switches = readable_settings(scope.settings_path).get("enabledPlugins")
        enabled |= switches if isinstance(switches, dict) else {}
    installed = readable_settings(Path(config_dir(), "plugins", "installed_plugins.json")).get("plugins", {})
    for plugin, is_on in enabled.items():
        if is_on and plugin.partition("@")[0] == PLUGIN_NAME and installed.get(plugin):
            root = installed[plugin][0]["installPath"]
            for entry in entries_in(readable_settings(Path(root, "hooks", "hooks.json"))):
                yield Wiring(entry, scopes[0], entry.names, root)


def survey(scopes: list[Scope]) -> list[Wiring]:
    return [*(wiring for scope in scopes for wiring in wirings_in(scope)), *_plugin_wirings(scopes)]
