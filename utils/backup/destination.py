"""Where backups go, by the person's configuration."""

import os
import re

from utils.config import Setting, Settings, user_config_path
from utils.errors import UserError
from utils.files import read_edited_json
from utils.paths import config_dir

BACKUP_SETTINGS = Settings(
    "backup_conversations",
    to=Setting(
        "",
        "A folder to back up to, in place of a Hugging Face dataset.",
        user_only=True,
        check=lambda path: None if path[:1] in "~$" or os.path.isabs(path) else "must be an absolute path",
    ),
    redact=Setting(True, "Remove secrets from a folder's copies. A dataset's always are.", user_only=True),
    timeout_seconds=Setting(60.0, "How long the Hub may stay silent before a request fails.", user_only=True),
    retry_seconds=Setting(
        5.0, "The first pause after a Hub error. Each of the next three doubles.", user_only=True
    ),
)
NO_BACKUP_TARGET = (
    "Conversations are not backed up, and Claude Code deletes them after 30 days. Set "
    "CLAUDE_CODE_BACKUP_REPO_NAME, or hooks.backup_conversations.to in hookrack.json; "
    "CLAUDE_CODE_BACKUP_DISABLED=1 silences this."
)


class BackupDestination:
    """A `folder`, by its absolute path, or a `dataset`, by its name."""

    def __init__(self, kind: str, name: str) -> None:
        self.kind = kind
        self.name = name

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


def backup_is_disabled() -> bool:
    return "CLAUDE_CODE_BACKUP_DISABLED" in os.environ


def folder_destination(path: str) -> BackupDestination:
    return BackupDestination("folder", os.path.abspath(os.path.expanduser(path)))


def _environment_repo_name() -> object:
    path = os.path.join(config_dir(), "environment.json")
    if os.path.exists(path) or not os.path.isdir(os.path.join(config_dir(), "env-configs")):
        return read_edited_json(path).get("backup_repo_name")
    # On a machine's first start, detect_env is writing that file at this very moment.
    from utils.session.environment import detect_environment

    return detect_environment().values.get("backup_repo_name")


def _configured_folder(cwd: str) -> str:
    written = BACKUP_SETTINGS.load_strict(cwd)["to"]
    projects = read_edited_json(user_config_path()).get("projects", {})
    for project, entry in projects.items():
        match entry:
            case {"hooks": {"backup_conversations": {"to": _}}}:
                raise UserError(
                    f"{user_config_path()} sets backup_conversations.to for {project} alone, but a backup "
                    "holds every project. Move it to hooks.backup_conversations.to."
                )
    for name in re.findall(r"\$\{?(\w+)", written):
        if os.environ.get(name) == "":
            raise UserError(f"hooks.backup_conversations.to depends on ${name}, which is empty.")
    folder: str = os.path.expandvars(os.path.expanduser(written))
    if folder and not os.path.isabs(folder):
        raise UserError(f"hooks.backup_conversations.to must be an absolute path, not {folder}.")
    return folder


def configured_destination(cwd: str = "") -> BackupDestination | None:
    if folder := _configured_folder(cwd):
        return folder_destination(folder)
    name = os.environ.get("CLAUDE_CODE_BACKUP_REPO_NAME", "").strip() or _environment_repo_name()
    if not name:
        return None
    if not isinstance(name, str) or not re.fullmatch(
        r"\w(?:(?!--|\.\.)[\w.-]){0,95}\b", name.strip(), re.ASCII
    ):
        raise UserError(
            "The backup's repo name must be a plain name with no owner, such as claude-laptop. "
            "Check CLAUDE_CODE_BACKUP_REPO_NAME and backup_repo_name."
        )
    return BackupDestination("dataset", name.strip())
