"""When each hook last ran on a real event: the time on an empty file, which costs one system call."""

import os

from utils.state import prepare_state_folder, state_path


def start_recording_runs() -> None:
    prepare_state_folder(state_path("ran"))


def record_run(hook: str) -> None:
    """A hook that is tried by hand, on a machine where nothing was installed, leaves no trace."""
    path = state_path("ran", hook)
    try:
        try:
            os.utime(path)
        except FileNotFoundError:
            if "CLAUDE_PID" in os.environ:
                start_recording_runs()
            os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))
    except OSError:  # no reason to lose the hook's answer
        return


def last_run(hook: str) -> float | None:
    try:
        return os.path.getmtime(state_path("ran", hook))
    except OSError:
        return None
