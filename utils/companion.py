"""Finding the scripts that hooks run for work that needs packages: the advisor, the PostgreSQL store."""

import os
import sys

from utils.errors import UserError


def _script_command(script: str, needs: str) -> list[str]:
    from importlib.util import find_spec
    from shutil import which

    if (needs and find_spec(needs)) or not (uv := which("uv")):
        return [sys.executable, script]
    return [uv, "run", "--quiet", "--no-project", "--no-config", "--script", script]


def companion_command(script: str, *, configured: str = "", program: str = "", needs: str = "") -> list[str]:
    """The words that start a companion.

    It is the `configured` path if there is one, else `script` in the rack that holds this file, else
    `program` on PATH. When this Python already has the module that the script `needs`, uv is skipped.
    """
    from shutil import which

    if configured:
        path = os.path.expanduser(configured)
        # A relative path would name a file in whichever repository the hook happens to run in.
        if not os.path.isabs(path) or not os.path.isfile(path):
            raise UserError(f"{configured}, set in hookrack.json, must be the full path of a file.")
        return _script_command(path, needs) if path.endswith(".py") else [path]
    in_rack = os.path.join(os.path.dirname(os.path.dirname(os.path.realpath(__file__))), script)
    if os.path.isfile(in_rack):
        return _script_command(in_rack, needs)
    if program and (found := which(program)):
        return [found]
    raise UserError(f"{script} is neither beside this hook nor on PATH. Give its path in hookrack.json.")


def companion_environment() -> dict[str, str]:
    """This environment, less what would bend the companion's Python towards the user's project."""
    return {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTHONHOME", "UV_PYTHON")}
