"""Backups of conversations that keep failing, or that leave files out."""

import os
from collections.abc import Iterator

from cli.doctor.problem import Problem
from utils.backup.destination import backup_is_disabled, configured_destination
from utils.backup.purged import PURGED
from utils.backup.sources import LINK_NOT_FOLLOWED
from utils.backup.status import backup_problem, read_backup_status, set_aside_problem
from utils.config import user_config_path
from utils.errors import UserError
from utils.state import state_path


def is_in_use() -> bool:
    return os.path.isdir(state_path("backup")) or "CLAUDE_CODE_BACKUP_REPO_NAME" in os.environ


def check(cwd: str) -> Iterator[Problem]:
    try:
        destination = None if backup_is_disabled() else configured_destination(cwd)
    except UserError as error:
        if is_in_use() or user_config_path() not in str(error):  # or else the config check says it all
            yield Problem("backup", f"Nothing is backed up. {error}", "Then run: hookrack backup")
        return
    if destination is None:
        return
    if problem := backup_problem(destination):
        yield Problem("backup", problem, "Put that right, then run: hookrack backup")
    set_aside = read_backup_status(destination).get("set_aside", {})
    if left_out := set_aside_problem(
        {name: why for name, why in set_aside.items() if why not in (LINK_NOT_FOLLOWED, PURGED)}
    ):
        yield Problem("backup", left_out, "For the list, run: hookrack backup --status")
