"""Running the scripts that do the work that needs packages: the advisor, the PostgreSQL store."""

import json
import os
import sys

from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.programs import find_program, remembered_program
from utils.state import state_path

# Where packages come from and are kept. Other UV_ variables are meant for the user's own projects.
_KEPT_UV_VARIABLES = (
    *("UV_CACHE_DIR", "UV_PYTHON_INSTALL_", "UV_PYTHON_DOWNLOADS", "UV_LINK_MODE", "UV_OFFLINE", "UV_HTTP_"),
    *("UV_INDEX", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "UV_KEYRING_PROVIDER", "UV_INSECURE_HOST"),
    *("UV_NATIVE_TLS", "UV_SYSTEM_CERTS"),
)


class CompanionFailed(UserError):
    """The script was not found, did not start, or printed no JSON object."""


class CompanionTimedOut(CompanionFailed):
    """The script was ended at its deadline."""


def uv_run_command(script: str) -> list[str]:
    """The words that have uv run a script with its packages, or none if there is no uv."""
    uv = find_program("uv")
    return [uv, "run", "--quiet", "--no-project", "--no-config", "--script", script] if uv else []


def _script_command(script: str, needs: str) -> list[str]:
    from importlib.util import find_spec

    if needs and find_spec(needs):
        return [sys.executable, script]
    return uv_run_command(script) or [remembered_program("command-python") or sys.executable, script]


def companion_command(script: str, *, configured: str = "", program: str = "", needs: str = "") -> list[str]:
    """The words that start a companion.

    It is the `configured` path if there is one, else `script` in the hookrack folder, else
    `program` on PATH. When this Python already has the module that the script `needs`, uv is skipped.
    """
    from shutil import which

    if configured:
        path = os.path.expanduser(configured)
        # A relative path would name a file in whichever repository the hook happens to run in.
        if not os.path.isabs(path) or not os.path.isfile(path):
            raise UserError(f"{configured}, set in hookrack.json, must be the full path of a file.")
        return _script_command(path, needs) if path.endswith(".py") else [path]
    shipped = os.path.join(os.path.dirname(os.path.dirname(os.path.realpath(__file__))), script)
    if os.path.isfile(shipped):
        return _script_command(shipped, needs)
    if program and (found := which(program)):
        return [found]
    raise UserError(f"{script} is neither beside this hook nor on PATH. Give its path in hookrack.json.")


def _can_write_in(folder: str) -> bool:
    while not os.path.lexists(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    return os.path.isdir(folder) and os.access(folder, os.W_OK)


def companion_environment() -> dict[str, str]:
    """This environment, less what would bend uv or Python towards the user's project, or stop them."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if name not in ("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV")
        and (not name.startswith("UV_") or (value and name.startswith(_KEPT_UV_VARIABLES)))
    }
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    if not _can_write_in(os.path.abspath(environment.get("UV_CACHE_DIR") or os.path.join(caches, "uv"))):
        environment["UV_CACHE_DIR"] = state_path("uv-cache")
    return environment


def run_companion(
    script: str,
    *arguments: str,
    stdin: str = "",
    timeout: float,
    configured: str = "",
    program: str = "",
    needs: str = "",
) -> JsonObject:
    """Run what `companion_command` finds, and return the JSON object that it prints, whatever its status."""
    import subprocess

    name = program or script
    try:
        done = subprocess.run(
            [*companion_command(script, configured=configured, program=program, needs=needs), *arguments],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=companion_environment(),
            timeout=timeout,
        )
        answer = json.loads(done.stdout)
    except subprocess.TimeoutExpired:
        raise CompanionTimedOut(f"{name} did not answer in {timeout:.3g} s.") from None
    except (UserError, OSError) as error:
        raise CompanionFailed(str(error)) from None
    except json.JSONDecodeError:
        answer = None
    if not isinstance(answer, dict):
        raise CompanionFailed(f"{name} gave no answer: {done.stderr[-500:].strip()}")
    return answer
