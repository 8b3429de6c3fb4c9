"""Backups of conversations that keep failing, or that leave files out."""

import shlex
from collections.abc import Iterator

from cli.catalog import RACK
from cli.doctor.problem import Problem
from utils.backup.destination import backup_is_disabled, configured_destination
from utils.backup.status import LINK_NOT_FOLLOWED, backup_trouble, read_backup_status, set_aside_trouble
from utils.errors import UserError


def check(cwd: str) -> Iterator[Problem]:
    try:
        destination = None if backup_is_disabled() else configured_destination(cwd)
    except UserError as error:
        yield Problem("backup", str(error), "Correct it: until then, nothing is backed up.")
        return
    if destination is None:
        return
    command = shlex.join(["uv", "run", str(RACK / "hooks" / "backup_conversations.py")])
    if trouble := backup_trouble(destination):
        yield Problem("backup", trouble, f"Put that right, then run: {command}")
    set_aside = read_backup_status(destination).get("set_aside", {})
    if left_out := set_aside_trouble(
        {name: why for name, why in set_aside.items() if why != LINK_NOT_FOLLOWED}
    ):
        yield Problem("backup", left_out, f"For the list, run: {command} --status")
