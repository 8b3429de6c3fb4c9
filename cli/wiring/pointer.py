"""The pointer by which a plain copy of a hook finds utils/: a package that says where its modules are."""

import os
from runpy import run_path

from cli.catalog import ROOT
from utils.files import write_atomically
from utils.state import prepare_state_folder, state_path

POINTER = """\
# Written by `hookrack install`, for plain copies of hooks.
import os

__path__ = [{folder!a}]
if not os.path.isdir(__path__[0]):
    raise SystemExit("hookrack has moved. Run `hookrack install --repair`, or use `hookrack export`.")
"""


def pointer_works() -> bool:
    try:
        run_path(state_path("helpers", "utils", "__init__.py"))
    except (OSError, SyntaxError, SystemExit):
        return False
    return True


def leave_pointer() -> None:
    package = state_path("helpers", "utils")
    prepare_state_folder(package)
    write_atomically(os.path.join(package, "__init__.py"), POINTER.format(folder=str(ROOT / "utils")))
    write_atomically(os.path.join(package, "hookrack_version.py"), "")  # what a hook looks for
