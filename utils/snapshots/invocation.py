"""The command that restores a snapshot, in words that work as printed."""

import os
import sys
from collections.abc import Sequence


def undo_program() -> str:
    """`hookrack undo`, or the same by its path. An exported hook answers to `undo` itself."""
    from shlex import join
    from shutil import which

    root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
    main = os.path.join(root, "cli", "main.py")
    in_hookrack = os.path.basename(__file__) == "invocation.py" and os.path.isfile(main)
    if which("hookrack"):
        return "hookrack undo"
    # The environment that uv made for this hook may be gone by then. The Python behind it is all it needs.
    words = (os.path.realpath(sys.executable), main if in_hookrack else os.path.abspath(sys.argv[0]), "undo")
    return join(word.replace(os.sep, "/") for word in words)


def restore_command(snapshot_id: str, paths: Sequence[str] = ()) -> str:
    """Absolute `paths` make it work from any folder."""
    from shlex import quote

    return " ".join([undo_program(), snapshot_id, *(quote(p.replace(os.sep, "/")) for p in paths), "--yes"])
