"""Telling a task that never ends by itself, such as a server, a tunnel or a watcher, from a job."""

import re

from utils.background.commands import LaunchedProgram, parsed_or_empty
from utils.shell.syntax import walk_pipelines

# As a program, a script's name or a subcommand.
_ENDLESS_WORD = (
    r"(?:[\w-]*[-_.:])?(?:dev|serve|server|runserver|start|watch|preview|tunnel|proxy|listen|daemon|worker|up"
    r"|forward|storybook|bootrun)(?::\S*|\.(?:py|[mc]?[jt]s|sh|rb|go))?|--watch\w*|--reload|--follow"
    r"|--port(?:=\d+)?|vite|nodemon|air|\w+corn|flask|streamlit|jupyter|puma|ngrok|cloudflared|socat|nginx"
    r"|mongod|postgres"
)
_JOB_WORDS = frozenset(
    "build test install lint check pytest jest gh git -d --detach --abort-on-container-exit".split()
)
_SERVER_BANNER = (
    r"(?i)\b(?:listening (?:on|at)|(?:running|serving|ready|started|available|forwarding|local:)[^\n]{0,50}"
    r"(?:https?://|port \d|:\d{4})|watching for|waiting for (?:file )?changes|(?:press|use|hit) ctrl.c)"
)


def _is_endless(program: LaunchedProgram) -> bool:
    if program.name in ("tail", "journalctl") or "logs" in program.arguments[:2]:
        return program.has_flag("fF", "--follow")
    if program.name == "ssh":
        return program.has_flag("NLRD")
    words = [word.rpartition("/")[2].lower() for word in (program.name, *program.arguments)]
    if program.name in ("cd", "echo", "mkdir") or not (_JOB_WORDS.isdisjoint(words) or "--watch" in words):
        return False
    return program.name != "gh" and any(re.fullmatch(_ENDLESS_WORD, word) for word in words)


def never_ends(command: str, output: str = "") -> bool:
    """By the command's words, or by how its `output` begins. In doubt, yes: nobody is then told to wait."""
    stages = (stage for pipeline, _ in walk_pipelines(parsed_or_empty(command)) for stage in pipeline.stages)
    return bool(re.search(_SERVER_BANNER, output)) or any(map(_is_endless, map(LaunchedProgram, stages)))
