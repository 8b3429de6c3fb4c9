"""The other agents: where each keeps its hooks, and what its user must be told."""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path

from cli.catalog import Hook
from cli.clients.commented_json import CommentedFile
from cli.clients.hook_files import Bridge, CursorFile, OpenCodeBridge, PiBridge, VersionedFile
from cli.wiring.settings_file import SettingsFile
from utils.clients.adapter import Adapter
from utils.clients.bridged import OpenCodeAdapter, PiAdapter
from utils.clients.codex import CodexAdapter
from utils.clients.copilot import CopilotAdapter
from utils.clients.cursor import CursorAdapter
from utils.clients.gemini import GeminiAdapter
from utils.clients.qwen import QwenAdapter
from utils.errors import UserError


@dataclass(frozen=True)
class Client:
    adapter: Adapter
    title: str
    home: tuple[str, str]  # a variable that moves its folder, and what the variable stands in for
    user_file: str  # below that
    project_file: str
    file_kind: type[SettingsFile] = SettingsFile
    ticks_per_second: int = 1  # the unit of `timeout`
    failure_status: int = 1  # the loudest exit status that refuses nothing
    advice: str = ""
    project_advice: str = "It runs a project's hooks only once you trust the project."

    @property
    def name(self) -> str:
        return self.adapter.name

    @property
    def is_bridged(self) -> bool:
        """Whether our own JavaScript starts its hooks, so that they need no shell."""
        return issubclass(self.file_kind, Bridge)

    def path(self, project: Path | None = None) -> Path:
        if project:
            return project / self.project_file
        variable, default = self.home
        return Path(os.environ.get(variable) or default, self.user_file).expanduser().absolute()

    def runs(self, hook: Hook) -> bool:
        return self.name in hook.clients

    def require(self, hook: Hook) -> None:
        if not self.runs(hook):
            places = ", ".join(["Claude Code", *(c.title for c in CLIENTS.values() if c.runs(hook))])
            raise UserError(f"{hook.name} does not work in {self.title}. It works in: {places}.")


CLIENTS = {
    client.name: client
    for client in (
        Client(
            CodexAdapter(),
            "Codex",
            ("CODEX_HOME", "~/.codex"),
            "hooks.json",
            ".codex/hooks.json",
            advice="Codex skips a new or changed hook until you trust it, and `codex exec` does so without a "
            "word. Start `codex` in a terminal now, and trust the hooks when it asks.",
        ),
        Client(
            GeminiAdapter(),
            "Gemini CLI",
            ("GEMINI_CLI_HOME", "~"),
            ".gemini/settings.json",
            ".gemini/settings.json",
            CommentedFile,
            ticks_per_second=1000,
            advice="Gemini CLI runs hooks only in a folder that you trust.",
            project_advice="",
        ),
        Client(
            CopilotAdapter(),
            "Copilot CLI",
            ("COPILOT_HOME", "~/.copilot"),
            "hooks/hookrack.json",
            ".github/hooks/hookrack.json",
            VersionedFile,
            failure_status=0,
        ),
        Client(
            QwenAdapter(),
            "Qwen Code",
            ("QWEN_HOME", "~/.qwen"),
            "settings.json",
            ".qwen/settings.json",
            CommentedFile,
            project_advice="",
        ),
        Client(
            OpenCodeAdapter(),
            "OpenCode",
            ("XDG_CONFIG_HOME", "~/.config"),
            "opencode/plugins/hookrack.js",
            ".opencode/plugins/hookrack.js",
            OpenCodeBridge,
            project_advice="",
        ),
        Client(
            PiAdapter(),
            "pi",
            ("PI_CODING_AGENT_DIR", "~/.pi/agent"),
            "extensions/hookrack.js",
            ".pi/extensions/hookrack.js",
            PiBridge,
        ),
        Client(
            CursorAdapter(),
            "Cursor",
            ("", "~/.cursor"),
            "hooks.json",
            ".cursor/hooks.json",
            CursorFile,
            advice="Cursor is untested: these entries follow its documentation. `hookrack doctor` shows "
            "whether they have run.",
        ),
    )
}


def add_client_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--for",
        dest="client",
        type=str.lower,
        choices=list(CLIENTS),
        metavar="CLIENT",
        help=f"another agent than Claude Code: {', '.join(CLIENTS)}",
    )
