"""In an export, the logs and the record of runs are left to hookrack, wherever it is there to read them."""

import os
import sys

from utils.paths import config_dir


def _call_hookrack(module: str, name: str, /, *arguments: str, **fields: str) -> bool:
    """False if this machine has no hookrack, or it has moved."""
    helpers = os.path.join(config_dir(), "state", "hookrack", "helpers")
    if not os.path.isdir(helpers):
        return False
    sys.path[:0] = [helpers] * (helpers not in sys.path)
    try:
        function = getattr(__import__(module, fromlist=[name]), name)
    except (ImportError, AttributeError, SystemExit):
        return False
    function(*arguments, **fields)
    return True


def record_run(hook: str) -> None:
    _call_hookrack("utils.last_run", "record_run", hook)


def log_decision(**fields: str) -> None:
    _call_hookrack("utils.journal", "log_decision", **fields)


def log_error(hook: str, message: str, fix: str = "") -> None:
    if not _call_hookrack("utils.journal", "log_error", hook, message, fix):
        print(f"{hook}: {message} {fix}".rstrip(), file=sys.stderr)
