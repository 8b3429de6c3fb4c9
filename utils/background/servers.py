"""Telling a task that never ends by itself, such as a server, a tunnel or a watcher, from a job."""

import re

from utils.background.commands import LaunchedProgram, loops_for_ever, parsed_or_empty
from utils.shell.syntax import Script, walk_pipelines

# As a program, a script's name or a subcommand.
_ENDLESS_WORD = (
    r"(?:[\w-]*[-_.:])?(?:dev|serve|server|runserver|start|preview|tunnel|proxy|listen|daemon|worker|work|up"
    r"|forward|storybook|studio|bootrun|app|api|main|index)(?::\S*|\.(?:py|[mc]?[jt]s|sh|rb|go|jar))?"
    r"|vite|nodemon|air|\w+corn|flask|streamlit|jupyter|puma|sidekiq|ngrok|cloudflared|socat|nginx"
    r"|mongod|postgres|tensorboard|logcat|funnel|infinity"
)
_WATCHES = r"(?:\w+:)?watch(?::\S*)?|--watch(?!\w*=false)\S*|--reload|--hot|--follow"
_AN_ADDRESS = r"--port(?:=\d+)?|(?:localhost|[\d.]*):\d{2,5}"
_JOB_WORDS = frozenset(
    """build test install lint check vet pytest jest vitest nextest xcodebuild mypy ruff eslint sync git
    --detach --abort-on-container-exit""".split()
)
_NO_TASK = ("cd", "echo", "mkdir", "rm", "cp", "cat", "grep", "curl", "wget", "gh")
_SERVER_BANNER = (
    r"(?i)\b(?:listening\b|(?:running|serving|ready|started|available|forwarding)[^\n]{0,50}"
    r"(?:https?://|port\D{1,5}\d|:\d{4})|https?://(?:localhost|127\.0\.0\.1|0\.0\.0\.0):\d+/?\s|watching for"
    r"|waiting for (?:\w+ )?(?:changes|connections)|accept connections|(?:press|use|hit) ctrl.c)"
)
_SERVER_DEPTH_LIMIT = 4


def _follows_or_listens(program: LaunchedProgram) -> bool:
    """The programs for which one short flag decides it."""
    if program.name in ("tail", "journalctl") or "logs" in program.arguments[:2]:
        return program.has_flag("fF", "--follow")
    flags = {"ssh": "NLRD", "nc": "l", "tsc": "w", "kubectl": "w"}
    return program.has_flag(flags.get(program.name, ""))


def _is_endless(program: LaunchedProgram) -> bool:
    if program.name in _NO_TASK:
        return False
    words = [word.rpartition("/")[2].lower() for word in (program.name, *program.arguments)]
    if _follows_or_listens(program) or any(re.fullmatch(_WATCHES, word) for word in words):
        return True
    detaches = "-d" in words and re.search("docker|podman|compose", " ".join(words))
    if detaches or program.name in ("tail", "ssh") or not _JOB_WORDS.isdisjoint(words):
        return False
    # `cargo run` and `make run` start the project itself, while `npm run x` names a script.
    operands = [word for word in words if word[:1] not in ("-", ".", "")]
    runs_the_project = operands[-1].rpartition(":")[2] == "run" if operands else False
    return (
        runs_the_project
        or operands == ["rails", "s"]
        or any(re.fullmatch(f"{_ENDLESS_WORD}|{_AN_ADDRESS}", word) for word in words)
    )


def runs_for_ever(script: Script, depth: int = 0) -> bool:
    for stage in (stage for pipeline, _ in walk_pipelines(script) for stage in pipeline.stages):
        program = LaunchedProgram(stage)
        inline = program.inline_script() if depth < _SERVER_DEPTH_LIMIT else None
        if loops_for_ever(stage) or (runs_for_ever(inline, depth + 1) if inline else _is_endless(program)):
            return True
    return False


def never_ends(command: str, output: str = "") -> bool:
    """By the command's words, or by how its `output` begins. In doubt, yes: nobody is then told to wait."""
    banner = re.search(_SERVER_BANNER, re.sub(r"\x1b\[[\d;]*m", "", output))
    return bool(banner) or runs_for_ever(parsed_or_empty(command))
