"""Processes that outlive the client, and telling whether one is still there."""

import os
import sys

# CREATE_NO_WINDOW and CREATE_NEW_PROCESS_GROUP. Windows has no sessions, and ends a process with its console.
OWN_CONSOLE_FLAGS = 0x08000200 if sys.platform == "win32" else 0


def spawn_detached(command: list[str], cwd: str | None = None) -> int:
    """Start a process in a session of its own with stdio closed, so that it survives the client's exit."""
    import subprocess

    if command[0] == sys.executable and sys.flags.isolated:  # or the project's PYTHONPATH would apply to it
        command = [sys.executable, "-I", *command[1:]]
    null = subprocess.DEVNULL
    return subprocess.Popen(
        command,
        cwd=cwd,
        stdin=null,
        stdout=null,
        stderr=null,
        start_new_session=True,
        creationflags=OWN_CONSOLE_FLAGS,
    ).pid


def process_exists(pid: int) -> bool:
    if sys.platform == "win32":  # signal 0 is Ctrl-C there
        import _winapi

        try:
            process = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
        except OSError as error:
            return isinstance(error, PermissionError)
        try:
            return _winapi.WaitForSingleObject(process, 0) == _winapi.WAIT_TIMEOUT
        finally:
            _winapi.CloseHandle(process)
    try:
        os.kill(pid, 0)
    except PermissionError:
        return True
    except (OSError, OverflowError):
        return False
    return pid > 0
