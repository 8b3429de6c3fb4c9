"""Launchers in ~/.local/bin for a group's commands. A file without our tag is never touched."""

import os
import shlex
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from cli.wiring.change import Change
from cli.wiring.entries import LAUNCH, START
from cli.wiring.scopes import launcher_folder
from utils.files import write_atomically
from utils.programs import lasting_python

TAG = "hookrack launcher: written by `hookrack install`, removed by `hookrack uninstall`"
_BATCH_ENCODING = "oem" if sys.platform == "win32" else "utf-8"  # cmd reads the console's code page
COMMAND_SCRIPTS = {
    "hookrack": "cli/main.py",
    "claude-advisor": "advisor/claude_advisor.py",
    "claude-consultants": "advisor/claude_consultants.py",
}
GROUP_COMMANDS = {"advisor": tuple(COMMAND_SCRIPTS), "memory": ("hookrack",), "away": ("hookrack",)}


def commands_of(groups: set[str]) -> set[str]:
    return {command for group in groups for command in GROUP_COMMANDS.get(group, ())}


def launcher_files(command: str, platform: str = sys.platform) -> dict[Path, bytes]:
    line = f'exec /bin/sh {shlex.quote(LAUNCH.as_posix())} {COMMAND_SCRIPTS[command]} "$@"'
    files = {launcher_folder() / command: f"#!/bin/sh\n# {TAG}\n{line}\n".encode()}
    if platform == "win32":
        start = f'"{lasting_python()}" -I -S "{START}"'.replace("%", "%%")
        batch = f"@rem {TAG}\r\n@{start} {COMMAND_SCRIPTS[command]} %*\r\n"
        files[launcher_folder() / f"{command}.cmd"] = batch.encode(_BATCH_ENCODING, "replace")
    return files


def is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return TAG.encode() in file.read(200)


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content, 0o755)


def launcher_updates(commands: set[str]) -> Iterator[Change]:
    """What puts `commands` in place, and points our other launchers at this hookrack folder."""
    for command in COMMAND_SCRIPTS:
        for path, content in launcher_files(command).items():
            if is_ours(path):
                if path.read_bytes() != content:
                    yield Change("updated", f"launcher {path}", partial(_write, path, content))
            elif command in commands and os.path.lexists(path):
                yield Change("kept", f"{path}: it was there already")
            elif command in commands:
                yield Change("added", f"launcher {path}", partial(_write, path, content))


def launched_script(command: str) -> Path | None:
    """The file that our launcher starts, in whichever copy of hookrack wrote it."""
    path = launcher_folder() / command
    words = shlex.split(path.read_text(encoding="utf-8"), comments=True) if is_ours(path) else []
    return next((Path(word) for word in words if word.endswith((".sh", ".py"))), None)


def launcher_removals(commands: set[str]) -> Iterator[Change]:
    for command in sorted(commands):
        for path in filter(is_ours, launcher_files(command)):
            yield Change("removed", f"launcher {path}", path.unlink)


def path_advice() -> str | None:
    if launcher_folder() in map(Path, os.get_exec_path()):
        return None
    return (
        f"{launcher_folder()} is not on PATH. The skills work anyway; "
        "to type the commands yourself, run `uv tool update-shell`."
    )
