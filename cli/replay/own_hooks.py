"""Replaying a hook that the user wrote. Its `handle` is called, and stopped if it tries to change anything.

This guards against accidents, and is no sandbox: the hook is the user's own code.
"""

import io
import os
import runpy
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from fnmatch import fnmatchcase
from functools import cache
from itertools import islice
from typing import Any

from cli.catalog import Hook
from cli.replay.excerpts import COMMAND_PART, TEXT_LENGTH
from cli.replay.history import PastEvent
from cli.replay.outcome import Outcome
from cli.wiring.one_process import matches
from utils.protocol import Event, Reply
from utils.state import state_path

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# By what they mean: the openings of Python's audit events.
_EFFECTS = {
    "runs a program": (
        "subprocess.",
        "os.exec",
        "os.fork",
        "os.posix_spawn",
        "os.spawn",
        "os.system",
        "os.kill",
    ),
    "uses the network": (
        "socket.connect",
        "socket.bind",
        "socket.send",
        "socket.getaddr",
        "socket.gethostby",
    ),
    "keeps state or changes files": (
        *("os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.link", "os.symlink", "os.truncate"),
        *("os.chmod", "os.chown", "os.utime", "shutil.", "sqlite3.connect"),
    ),
}
_PARTS_TRIED = 500
_attempts: list[list[str]] = []  # while a hook runs, one list: what it has tried to do


class NotReplayable(BaseException):
    """Why a hook cannot be replayed after all. No `except Exception` in the hook can swallow it."""


def _stop_effects(name: str, arguments: tuple[Any, ...]) -> None:
    if not _attempts:
        return
    effect = next((effect for effect, openings in _EFFECTS.items() if name.startswith(openings)), "")
    if name == "open" and (arguments[2] & _WRITING or str(arguments[0]).startswith(state_path())):
        effect = "keeps state or changes files"
    if effect:
        _attempts[0].append(effect)
        raise NotReplayable


@cache
def _watch_effects() -> None:
    sys.addaudithook(_stop_effects)


@contextmanager
def _without_effects() -> Iterator[None]:
    _watch_effects()
    setting, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    _attempts.append([])
    try:
        with redirect_stdout(io.StringIO()):  # a stray print would spoil --json
            yield
    except SystemExit as error:
        said = f" It says: {error.code}" if isinstance(error.code, str) else ""
        raise NotReplayable(f"It exits instead of returning a reply.{said}") from error
    finally:
        sys.dont_write_bytecode = setting
        if tried := _attempts.pop():
            raise NotReplayable(f"It {tried[0]}, which a replay never does.")


def _meets(condition: str, event: Event) -> bool:
    """Whether Claude Code would start the hook under this `if` rule, such as `Bash(git *)`."""
    tool, _, pattern = condition.removesuffix(")").partition("(")
    if not matches(tool, event.tool_name):
        return False
    if command := event.input_text("command"):
        texts = [command, *(part.strip() for part in COMMAND_PART.findall(command))]
        return any(fnmatchcase(text, pattern.replace(":*", "*") or "*") for text in texts)
    return fnmatchcase(event.input_text("file_path"), "*" + pattern.removeprefix("./"))


class OwnHookJudge:
    def __init__(self, hook: Hook) -> None:
        self.hook = hook
        try:
            with _without_effects():
                self.handle: Callable[[Event], Reply | None] = runpy.run_path(str(hook.path))["handle"]
        except Exception as error:
            raise NotReplayable(
                f"Its `handle` could not be loaded ({type(error).__name__}: {error})."
            ) from None

    def _is_started(self, event: Event) -> bool:
        return any(
            not trigger.conditions or any(_meets(condition, event) for condition in trigger.conditions)
            for trigger in self.hook.triggers
            if trigger.event == event.name
        )

    def _answer(self, event: Event, **changes: str) -> Reply | None:
        """On a copy, since the other hooks are shown the same event."""
        with _without_effects():
            return self.handle(Event(event.payload | {"tool_input": event.tool_input | changes}))

    def _matched(self, event: Event, reply: Reply) -> str:
        """The part of a long command that gets the same answer on its own."""
        command = event.input_text("command")
        for part in islice(COMMAND_PART.finditer(command), _PARTS_TRIED if len(command) > TEXT_LENGTH else 0):
            again = self._answer(event, command=part[0])
            if again and (again.action, again.rule) == (reply.action, reply.rule):
                return part[0].strip()
        return ""

    def __call__(self, past: PastEvent) -> Outcome | None:
        reply = self._answer(past.event) if self._is_started(past.event) else None
        return Outcome(reply, matched=self._matched(past.event, reply)) if reply else None
