"""In an export, the logs and the record of runs are left to hookrack, wherever it is there to read them."""

import json
import os
import sys
import time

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
    if _call_hookrack("utils.journal", "log_error", hook, message, fix):
        return
    print(f"{hook}: {message} {fix}".rstrip(), file=sys.stderr)
    # For a later `doctor`. With no redactor, only hookrack's own sentences are safe to keep.
    kept = message if message.startswith("UserError: ") else "It failed, and told only the agent why."
    fix = "Run `hookrack install` or `hookrack export` here, so that it logs in full."
    line = json.dumps({"version": 1, "at": time.time(), "hook": hook, "message": kept, "fix": fix})
    state = os.path.join(config_dir(), "state", "hookrack")
    path = os.path.join(state, "logs", "errors.jsonl")
    try:
        for folder in (state, os.path.dirname(path)):
            os.makedirs(folder, mode=0o700, exist_ok=True)
        with open(os.path.join(state, ".gitignore"), "wb") as ignore:  # ~/.claude may be a repository
            ignore.write(b"*\n")
        with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as file:
            if file.tell() < 2**16:  # nothing here trims the log
                file.write(b"\n" + line.encode())
    except OSError:
        return
