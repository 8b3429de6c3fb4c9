"""Finding Python and uv when PATH cannot be trusted. `install` remembers where they are on this machine."""

import os
import sys

from utils.files import write_atomically
from utils.state import prepare_state_folder, state_path

GET_UV = "Get it with `pip install uv` or `brew install uv`, then run: hookrack install --repair"
_USUAL_PROGRAM_FOLDERS = ("/usr/bin", "/usr/local/bin", "/opt/homebrew/bin", "~/.local/bin", "~/.cargo/bin")


def remembered_program(name: str) -> str | None:
    try:
        with open(state_path("programs", name), "rb") as file:
            path = os.fsdecode(file.readline().rstrip(b"\r\n"))
    except OSError:
        return None
    return path if os.path.isabs(path) and os.access(path, os.X_OK) else None


def remember_program(name: str, path: str) -> None:
    """One line of text, since cli/launch.sh reads it. If it cannot be written, the next start searches."""
    try:
        if remembered_program(name) != path:
            prepare_state_folder(state_path("programs"))
            write_atomically(state_path("programs", name), os.fsencode(path) + b"\n")
    except OSError:
        return


def find_program(name: str) -> str | None:
    """A program on PATH, or where `install` last saw it, or in one of the usual folders."""
    from shutil import which

    usual = os.pathsep.join(map(os.path.expanduser, _USUAL_PROGRAM_FOLDERS))
    found = which(name) or remembered_program(name) or which(name, path=usual)
    return os.path.abspath(found) if found else None


def lasting_python() -> str:
    """This Python outside any virtual environment, by a name that outlives upgrades if it has one."""
    import re

    real = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
    minor = f"3.{sys.version_info.minor}"
    names = ("python3", f"python{minor}")
    aliases = [f"{folder}/{name}" for name in names for folder in _USUAL_PROGRAM_FOLDERS[:3]]
    aliases.append(re.sub(rf"(cpython-{minor})\.\d+", r"\1", real))  # uv's link to its newest
    return next((alias for alias in aliases if os.path.realpath(alias) == real), real).replace(os.sep, "/")
