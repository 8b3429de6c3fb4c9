"""What a simple command runs, once the wrappers in front of it are set aside."""

from utils.shell.parser import parse_shell
from utils.shell.syntax import Command, Script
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
        self._redirects = command.redirects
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
        heredocs = [
            redirect.target.text for redirect in self._redirects if redirect.operator.startswith("<<")
        ]
        sources = operands if self.has_flag("c") else [] if operands else heredocs
        return parsed_or_empty(sources[0]) if sources else None
