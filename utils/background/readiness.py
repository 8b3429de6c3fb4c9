"""Telling a wait for something to come up, which the agent needs now, from a wait for a job to end."""

import re
from collections.abc import Callable

from utils.background.commands import LaunchedProgram

_START_WORDS = frozenset("start restart kickstart up".split())
_DETACHERS = ("tmux", "screen", "setsid", "open", "xdg-open")
_ASKS_ELSEWHERE = ("gh", "glab", "kubectl", "ssh", "aws", "gcloud", "az")
_ASKS_ABOUT_A_JOB = ("kill", "pgrep", "ps", "jobs")
_READINESS_SIGN = (
    r"^(?:pg_isready|psql|redis-cli|mysql(?:admin)?|mongosh|lsof|ss|netstat|nc|info|-S)$|^:\d+|^/dev/tcp/"
    r"|\.(?:sock|pid)$|(?i:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|\b(?:ready|listening|healthy|started"
    r"|running on|local:)(?!\w)|^(?!https:).*/health)"
)


def starts_a_service(program: LaunchedProgram) -> bool:
    """As `docker compose up -d`, `make restart`, `./start.sh` and `tmux new -d` do."""
    if program.name in ("echo", "printf", "grep", *_ASKS_ELSEWHERE):
        return False
    if program.name in ("docker", "podman") and "run" in program.arguments:
        return program.has_flag("d", "--detach")
    if program.name == "tmux" and "capture-pane" in program.arguments:
        return False
    words = (*re.split(r"[-_.]", program.name), *program.arguments)
    return program.name in _DETACHERS or not _START_WORDS.isdisjoint(words)


def asks_about_a_job(programs: list[LaunchedProgram]) -> bool:
    """Whether they ask a remote service, or whether a process still runs."""
    return any(program.name in _ASKS_ELSEWHERE + _ASKS_ABOUT_A_JOB for program in programs)


def _words_asked(program: LaunchedProgram) -> list[str]:
    arguments = [] if program.name in ("echo", "printf") else program.arguments
    return [program.name, *arguments, *(redirect.target.text for redirect in program.redirects)]


def probes_a_service(programs: list[LaunchedProgram], expand: Callable[[str], str]) -> bool:
    """Whether they ask if something on this machine is up. `expand` fills in a word's variables."""
    return any(
        re.search(_READINESS_SIGN, expand(word)) for program in programs for word in _words_asked(program)
    )
