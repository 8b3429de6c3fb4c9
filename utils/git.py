"""Asking git a question, with a deadline and without ever prompting."""

import os
import sys
import time


def _run_with_input(
    command: list[str], environment: dict[str, str], timeout: float, stdin: bytes
) -> bytes | None:
    import subprocess

    try:
        done = subprocess.run(command, input=stdin, capture_output=True, env=environment, timeout=timeout)
    except subprocess.TimeoutExpired:
        raise TimeoutError("git did not answer in time") from None
    return done.stdout if done.returncode == 0 else None


def run_git(
    arguments: list[str], environment: dict[str, str], timeout: float, stdin: bytes = b""
) -> bytes | None:
    """What git prints, or None if it fails. Raises TimeoutError, or another OSError if it cannot start."""
    # A repository's fsmonitor is a program of its choosing, and an index refresh would race the agent's git.
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    if sys.platform == "win32" or stdin:
        return _run_with_input(command, environment, timeout, stdin)
    # A tool call is waiting, and importing `subprocess` would take longer than git does.
    from select import select

    deadline, pieces = time.monotonic() + timeout, list[bytes]()
    reading, writing = os.pipe()
    with open(reading, "rb", buffering=0) as output:
        silenced = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 2)]
        try:
            streams = [(os.POSIX_SPAWN_DUP2, writing, 1), *silenced]
            child = os.posix_spawnp(command[0], command, environment, file_actions=streams)
        finally:
            os.close(writing)
        while (left := deadline - time.monotonic()) > 0 and select([output], [], [], left)[0]:
            if not (piece := output.read(2**16)):
                return None if os.waitpid(child, 0)[1] else b"".join(pieces)
            pieces.append(piece)
    os.kill(child, 9)
    os.waitpid(child, 0)
    raise TimeoutError("git did not answer in time")


def git_output(folder: str, *arguments: str, timeout: float = 5.0) -> str | None:
    """What a read-only git command prints, or None if it fails, is too slow or git is missing."""
    environment = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
    try:
        printed = run_git(["-c", "core.quotePath=false", "-C", folder, *arguments], environment, timeout)
    except (OSError, ValueError):
        return None
    if printed is None:
        return None
    return printed.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
