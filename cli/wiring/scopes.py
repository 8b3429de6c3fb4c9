"""Claude Code's three settings files, and paths that mean the same thing on another machine."""

import argparse
import os
import re
from dataclasses import dataclass
from pathlib import Path

from utils.errors import UserError
from utils.paths import config_dir, session_folder, session_root
from utils.state import state_path

SCOPE_NAMES = ("user", "project", "local")
CONFIG_VARIABLE = "${CLAUDE_CONFIG_DIR:-$HOME/.claude}"


def escape_in_quotes(text: str) -> str:
    """`text` as it must be written between a shell's double quotes."""
    return re.sub(r'[\\"$`]', r"\\\g<0>", text)


def launcher_folder() -> Path:
    return Path.home() / ".local" / "bin"


@dataclass(frozen=True)
class Scope:
    name: str
    project: Path

    @property
    def folder(self) -> Path:
        return Path(config_dir()) if self.name == "user" else self.project / ".claude"

    @property
    def settings_path(self) -> Path:
        return self.folder / ("settings.local.json" if self.name == "local" else "settings.json")

    @property
    def written_places(self) -> list[Path]:
        """Where `install` and `uninstall` may create something."""
        return [self.settings_path, self.folder / "skills", Path(state_path()), launcher_folder()]

    @property
    def flag(self) -> str:
        """What to add to a suggested command."""
        return "" if self.name == "user" else f" --scope {self.name}"

    @property
    def repair_command(self) -> str:
        return f"hookrack install --repair{self.flag}"

    def shell_word(self, path: Path) -> str:
        """`path`, quoted, starting from a variable if it lies in the project, config folder or home."""
        anchors = {CONFIG_VARIABLE: Path(config_dir()), "$HOME": Path.home()}
        if self.name != "user":
            anchors = {"$CLAUDE_PROJECT_DIR": self.project, **anchors}
        for variable, folder in anchors.items():
            if path.is_relative_to(folder.resolve()):
                return f'"{variable}/{escape_in_quotes(path.relative_to(folder.resolve()).as_posix())}"'
        return f'"{escape_in_quotes(path.as_posix())}"'

    def skill_word(self, path: Path) -> str:
        """The same for a skill. Claude Code matches no `allowed-tools` rule to a command with a $VARIABLE."""
        if self.name != "user" and path.is_relative_to(project := self.project.resolve()):
            return (
                f'"${{CLAUDE_SKILL_DIR}}/../../../{escape_in_quotes(path.relative_to(project).as_posix())}"'
            )
        if path.is_relative_to(home := Path.home().resolve()):
            inside = path.relative_to(home).as_posix()
            return f"~/{inside}" if re.fullmatch(r"[\w./-]+", inside) else f'~/"{escape_in_quotes(inside)}"'
        return f'"{escape_in_quotes(path.as_posix())}"'


def project_folder(cwd: str) -> Path:
    """Where Claude Code is started: here if it has been before, or else at the top of the work tree."""
    here, root = Path(session_folder(cwd)).resolve(), Path(session_root(cwd))
    return here if (here / ".claude").is_dir() or root == Path.home().resolve() else root


def visible_scopes(cwd: str = "") -> list[Scope]:
    """The scopes that a session here reads. In the home folder, the project's file is the user's."""
    user, *others = (Scope(name, project_folder(cwd)) for name in SCOPE_NAMES)
    own = os.path.realpath(user.settings_path)
    return [user, *(scope for scope in others if os.path.realpath(scope.settings_path) != own)]


def scope_named(name: str) -> Scope:
    for scope in visible_scopes():
        if scope.name == name:
            return scope
    raise UserError(f"Here, the {name} settings are your user settings. Run this in a project's folder.")


def add_scope_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scope",
        choices=SCOPE_NAMES,
        default="user",
        help="user: every project (the default); project: this one, for everyone; local: this one, for you",
    )
