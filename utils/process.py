"""Processes that outlive the client, and telling whether one is still there."""

import os
import sys


def spawn_detached(command: list[str], cwd: str | None = None) -> int:
    """Start a process in a session of its own with stdio closed, so that it survives the client's exit."""
    import subprocess

    null = subprocess.DEVNULL
    return subprocess.Popen(
        command, cwd=cwd, stdin=null, stdout=null, stderr=null, start_new_session=True
    ).pid


def process_exists(pid: int) -> bool:
    if sys.platform == "win32":  # signal 0 is Ctrl-C there, so assume the best
        return True
    try:
        os.kill(pid, 0)
    except PermissionError:
        return True
    except (OSError, OverflowError):
        return False
    return pid > 0
