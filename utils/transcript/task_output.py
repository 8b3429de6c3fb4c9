"""What a background task's output file says about the task. Notifications get lost; the file does not."""

import os

_CLOSING_LINES = (b"[exited with code ", b"[killed]")


def task_output_closed(path: str) -> bool:
    """Whether Claude Code has written a command's closing line."""
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.path.getsize(path) - 512))
            last_line = file.read().rstrip().rpartition(b"\n")[2]
    except (OSError, ValueError):
        return False
    return last_line.startswith(_CLOSING_LINES)
