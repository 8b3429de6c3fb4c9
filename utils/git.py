"""Asking git a question, with a deadline and without ever prompting."""

import os


def git_output(folder: str, *arguments: str, timeout: float = 5.0) -> str | None:
    """What a read-only git command prints, or None if it fails, is too slow or git is missing."""
    import subprocess

    # A repository's fsmonitor is a program of its choosing, and an index refresh would race the agent's git.
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"]
    try:
        done = subprocess.run(
            [*command, "-C", folder, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return done.stdout if done.returncode == 0 else None
