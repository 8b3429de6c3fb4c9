"""The command that restores a snapshot, in words that work as printed."""

import os
import sys
from collections.abc import Sequence


def path_word(path: str) -> str:
    """A path as one word. On Windows it suits cmd too, and PowerShell, which runs no quoted string."""
    from shlex import quote

    path = path.replace(os.sep, "/")
    if sys.platform == "win32" and quote(path) != path and path[1:3] == ":/" and set("$`").isdisjoint(path):
        return f'{path[:3]}"{path[3:]}"'
    return quote(path)


def undo_program() -> str:
    """`hookrack undo`, or the same by its path. An exported hook answers to `undo` itself."""
    from shutil import which

    root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
    main = os.path.join(root, "cli", "main.py")
    in_hookrack = os.path.basename(__file__) == "invocation.py" and os.path.isfile(main)
    if which("hookrack"):
        return "hookrack undo"
    # The environment that uv made for this hook may be gone by then. The Python behind it is all it needs.
    words = (os.path.realpath(sys.executable), main if in_hookrack else os.path.abspath(sys.argv[0]), "undo")
    return " ".join(map(path_word, words))


def restore_command(snapshot_id: str, paths: Sequence[str] = ()) -> str:
    """Absolute `paths` make it work from any folder."""
    return " ".join([undo_program(), snapshot_id, *map(path_word, paths), "--yes"])
