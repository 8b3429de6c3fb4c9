"""What a simple command runs, once the wrappers in front of it are set aside."""

from utils.shell.parser import parse_shell
from utils.shell.syntax import Command, Script, walk_pipelines
from utils.shell.words import ShellLimitError
from utils.shell.wrappers import without_wrappers

_INLINE_SHELLS = ("bash", "sh", "zsh", "dash")


def parsed_or_empty(source: str) -> Script:
    """Hygiene is not worth an error: a command past the parser's limits reads as one that does nothing."""
    try:
        return parse_shell(source)
    except ShellLimitError:
        return Script([])


class LaunchedProgram:
    """`time_limit` is the duration given to a `timeout` in front of it, as typed."""

    def __init__(self, command: Command) -> None:
        self.redirects = command.redirects
        typed = [word.text for word in command.words] if command.kind == "simple" else []
        words, self.time_limit = without_wrappers(typed)
        self.name = words[0].rpartition("/")[2] if words else ""
        self.arguments = words[1:]

    def has_flag(self, letters: str, *long_flags: str) -> bool:
        """Whether any of these short flags, alone or in a cluster, or any of these long ones is given."""
        return any(
            word.partition("=")[0] in long_flags
            or (word[:1] == "-" and word[:2] != "--" and not set(letters).isdisjoint(word))
            for word in self.arguments
        )

    def inline_script(self) -> Script | None:
        """The script of `bash -c '...'` or `bash <<EOF`."""
        if self.name not in _INLINE_SHELLS:
            return None
        operands = [word for word in self.arguments if not word.startswith("-") and word != "pipefail"]
        heredocs = [redirect.target.text for redirect in self.redirects if redirect.operator.startswith("<<")]
        sources = operands if self.has_flag("c") else [] if operands else heredocs
        return parsed_or_empty(sources[0]) if sources else None


def programs_in(*scripts: Script) -> list[LaunchedProgram]:
    pipelines = (pipeline for script in scripts for pipeline, _ in walk_pipelines(script))
    return [LaunchedProgram(stage) for pipeline in pipelines for stage in pipeline.stages]


def program_names_in(*scripts: Script) -> set[str]:
    return {program.name for program in programs_in(*scripts)}


def can_leave_early(loop: Command) -> bool:
    return not program_names_in(*loop.bodies).isdisjoint(("break", "exit", "return"))


def loops_for_ever(command: Command) -> bool:
    always = command.kind == "while" and program_names_in(command.bodies[0]) <= {"true", ":", "sleep"}
    return always and not can_leave_early(command)
