"""The shell that a command would run in, and one call of a program within it."""

import os
import posixpath
from collections.abc import Callable

from utils.danger.context import GuardContext
from utils.danger.disk import DISK, ON_WINDOWS, guard_path, is_windows_path
from utils.danger.marks import UNKNOWN, UNSET, is_known
from utils.danger.rules import AtRisk
from utils.shell.options import Options
from utils.shell.syntax import Script, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Self

REMOTE_HOME = "/home/(user)"


class ShellState:
    """`remote` is another machine or a container. `mounts` marks a throwaway one, and maps into this one."""

    def __init__(self, context: GuardContext) -> None:
        self.context = context
        self.cwd = context.cwd
        self.home = context.home
        self.remote = False
        self.mounts: dict[str, str] | None = None
        self.variables: dict[str, list[str]] = {}
        self.functions: dict[str, Script] = {}
        self.folder_stack: list[str] = []
        self.unset_reads_as = UNSET
        self.exits_on_error = False
        self.may_not_run = False
        self.cwd_if_cd_failed = ""
        self.env_file = ""  # loaded by a wrapper such as `dotenv -e`

    def run_script(self, script: Script, stdin: str = "") -> str:
        raise NotImplementedError

    def run_text(self, source: str, stdin: str = "") -> str:
        raise NotImplementedError

    def run_words(self, words: list[str], stdin: str = "") -> str:
        raise NotImplementedError

    def subshell(self) -> "Self":
        self.context.tally.spend(1 + len(self.variables) // 100)
        child = object.__new__(type(self))
        vars(child).update(vars(self), variables=dict(self.variables), folder_stack=self.folder_stack[-20:])
        return child

    def elsewhere(self, cwd: str = REMOTE_HOME, mounts: dict[str, str] | None = None) -> "ShellState":
        other = type(self)(self.context)
        other.cwd, other.home, other.remote, other.mounts = cwd or UNKNOWN, REMOTE_HOME, True, mounts
        return other

    def lookup(self, name: str) -> list[str] | None:
        """A variable's words, or None if nothing set it."""
        if name in self.variables:
            return self.variables[name]
        if name in ("HOME", "PWD"):
            return [self.home if name == "HOME" else self.cwd]
        if name in ("USER", "LOGNAME"):
            return [posixpath.basename(self.home)]
        if not self.remote and os.environ.get(name):
            return [os.environ[name]]
        if name in ("TMPDIR", "SHELL"):
            return ["/tmp" if name == "TMPDIR" else "/bin/sh"]
        return [UNKNOWN] if name in ("", "0", "$", "!", "?", "#", "-", "RANDOM", "OLDPWD") else None

    def call(self, words: list[str]) -> "Call":
        """For an act that is no program's, such as a redirection or a method."""
        return Call(self, words, "")

    def is_file(self, argument: str) -> bool:
        return not self.remote and DISK.isfile(self.path(argument))

    def note_cd(self, before: str, is_checked: bool) -> None:
        """After a `cd` that may fail unnoticed, the commands that follow may run in the folder before."""
        is_safe = is_checked or self.exits_on_error or self._folder_may_exist()
        self.cwd_if_cd_failed = "" if is_safe else before

    def _folder_may_exist(self) -> bool:
        """It does now, or something else in the command names it and so may have made it."""
        is_unseen = self.remote or not is_known(self.cwd) or (is_windows_path(self.cwd) and not ON_WINDOWS)
        if is_unseen or DISK.isdir(self.cwd):
            return True
        self.context.tally.spend(len(self.context.source) // 2000)
        return self.context.source.count(posixpath.basename(self.cwd)) != 1

    def set_arguments(self, arguments: list[str]) -> None:
        self.variables["@"] = self.variables["*"] = arguments
        for number in range(1, 10):
            self.variables[str(number)] = arguments[number - 1 : number] or [UNKNOWN]

    def path(self, argument: str) -> str:
        """The absolute path, or one that starts with a mark."""
        if ON_WINDOWS or ":" in argument or "\\" in argument:
            argument = guard_path(argument)
        if argument.isascii() and argument.isprintable() and "/" not in argument and argument.strip("."):
            path = f"{self.cwd.rstrip('/')}/{argument}"  # a bare name, as most are
        else:
            path = argument if not is_known(argument[:1]) else posixpath.join(self.cwd, argument)
            path = path.replace("\0", "")
            path = "/" + posixpath.normpath(path).lstrip("/") if path[:1] == "/" else path
        paths = self.context.paths
        return paths.as_stored(path) if paths.ignores_case and not self.remote else path


class Call:
    """A program with its expanded arguments. `typed` is the words as typed, when no wrapper came between."""

    def __init__(
        self, shell: ShellState, words: list[str], stdin: str, typed: list[Word] | None = None
    ) -> None:
        self.shell = shell
        self.context = shell.context
        self.words = words
        self.program = words[0].replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")
        self.arguments = words[1:]
        self.stdin = stdin
        self.typed = typed

    @property
    def text(self) -> str:
        return " ".join(self.words)

    def options(self, valued: str = "", leading: bool = False) -> Options:
        return Options(self.arguments, valued, leading)

    def flag(self, rule: str, target: str = "", at_risk: AtRisk | None = None) -> None:
        self.context.flag(rule, target or self.text, self.text, at_risk)


# A handler notes what the call would lose, and returns what it would print: None if that is unknown.
ProgramHandler = Callable[[Call], str | None]


def handlers_by_name(table: dict[str, ProgramHandler]) -> dict[str, ProgramHandler]:
    """Spread `{"name name": handler}` into one entry per name."""
    return {name: handler for names, handler in table.items() for name in names.split()}
