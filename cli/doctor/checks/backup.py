"""Backups of conversations that keep failing, or that leave files out."""

import os
import shlex
from collections.abc import Iterator

from cli.catalog import RACK
from cli.doctor.problem import Problem
from utils.backup.destination import BACKUP_SETTINGS, backup_is_disabled, configured_destination
from utils.backup.purged import PURGED
from utils.backup.sources import LINK_NOT_FOLLOWED
from utils.backup.status import backup_problem, read_backup_status, set_aside_problem
from utils.errors import UserError
from utils.state import state_path


def is_in_use() -> bool:
    return (
        os.path.isdir(state_path("backup"))
        or "CLAUDE_CODE_BACKUP_REPO_NAME" in os.environ
        or _config_is_sound()
    )


def _config_is_sound() -> bool:
    return not BACKUP_SETTINGS.inspect()[1]


def check(cwd: str) -> Iterator[Problem]:
    try:
        destination = None if backup_is_disabled() else configured_destination(cwd)
    except UserError as error:
        if is_in_use():  # or else the config check says it all
            yield Problem("backup", str(error), "Correct it: until then, nothing is backed up.")
        return
    if destination is None:
        return
    command = shlex.join(["uv", "run", str(RACK / "hooks" / "backup_conversations.py")])
    if problem := backup_problem(destination):
        yield Problem("backup", problem, f"Put that right, then run: {command}")
    set_aside = read_backup_status(destination).get("set_aside", {})
    if left_out := set_aside_problem(
        {name: why for name, why in set_aside.items() if why not in (LINK_NOT_FOLLOWED, PURGED)}
    ):
        yield Problem("backup", left_out, f"For the list, run: {command} --status")
