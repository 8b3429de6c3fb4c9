"""Finding the `| tail` or `| head` that cuts down what a command prints."""

from utils.background.commands import LaunchedProgram, parsed_or_empty
from utils.shell.syntax import Command, Pipeline, Script

TRUNCATE_TAG = "TRUNCATE_OK"
_TEXT_FILTERS = "awk cat column cut egrep grep head jq nl rg sed sort tail tee tr uniq".split()
_INLINE_DEPTH_LIMIT = 4


def _shown_branches(command: Command) -> list[Script]:
    """The bodies of a compound command, without the conditions: those only decide what runs."""
    if command.kind == "if":
        return command.bodies[1::2] + (command.bodies[-1:] if len(command.bodies) % 2 else [])
    return command.bodies[1:] if command.kind in ("while", "until") else command.bodies


def _pipeline_truncator(pipeline: Pipeline) -> str | None:
    """Looks from the end, and only through filters: `ls | head -3 | xargs rm` picks data and shows none."""
    last = pipeline.stages[-1]
    saved = any(r.operator in (">", ">>") and r.descriptor in ("", "1") for r in last.redirects)
    for stage in reversed(pipeline.stages[1:]):
        program = LaunchedProgram(stage)
        if program.name not in _TEXT_FILTERS or ("grep" in program.name and program.has_flag("q", "--quiet")):
            return None
        if program.name == "head" and not saved:  # `yes | head -n 1000 > file` makes a file
            return "head"
        if program.name == "tail" and not any("+" in word for word in program.arguments):  # +2 skips a header
            return "tail"
    return None


def _script_truncator(script: Script, depth: int) -> str | None:
    for pipeline in script.pipelines:
        if pipeline.stages and (found := _pipeline_truncator(pipeline)):
            return found
        for stage in pipeline.stages:
            inline = LaunchedProgram(stage).inline_script() if depth < _INLINE_DEPTH_LIMIT else None
            for inner in [inline] if inline else _shown_branches(stage):
                if found := _script_truncator(inner, depth + bool(inline)):
                    return found
    return None


def truncating_program(command: str) -> str | None:
    """`tail` or `head` if the command's output is piped through it. What `$( )` captures is not output."""
    if "tail" not in command and "head" not in command:
        return None
    return _script_truncator(parsed_or_empty(command), 0)
