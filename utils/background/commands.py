"""What a simple command runs, once the usual launchers in front of it are set aside."""

from utils.shell.parser import parse_shell
from utils.shell.syntax import Command, Script
from utils.shell.words import ShellLimitError

# Each with its options that take a value.
_TRANSPARENT_LAUNCHERS = {
    "command": (),
    "env": ("-u", "-C"),
    "exec": ("-a",),
    "nice": ("-n",),
    "nohup": (),
    "stdbuf": ("-i", "-o", "-e"),
    "sudo": ("-u", "-g"),
    "time": (),
    "timeout": ("-k", "-s", "--signal", "--kill-after"),
}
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
        self.time_limit = ""
        rest = [word.text for word in reversed(command.words)] if command.kind == "simple" else []
        while rest and (launcher := rest[-1].rpartition("/")[2]) in _TRANSPARENT_LAUNCHERS:
            rest.pop()
            while rest and (rest[-1].startswith("-") or "=" in rest[-1]):
                if rest.pop() in _TRANSPARENT_LAUNCHERS[launcher] and rest:
                    rest.pop()
            if launcher == "timeout" and rest:
                self.time_limit = rest.pop()
        self.name = rest.pop().rpartition("/")[2] if rest else ""
        self.arguments = rest[::-1]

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
