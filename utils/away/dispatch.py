"""Handing a message to `notify` in a process of its own, from a hook, a detached job or a systemd timer."""

import json
import os
import sys
import time

from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.paths import config_dir, session_root
from utils.process import OWN_CONSOLE_FLAGS
from utils.state import read_state, state_path

DELIVER_FLAG = "--deliver"
# Lines of the error log that the person hears of, by how their source begins: the reason and the headline.
REPORTED_FAILURES = {
    "iamok_stop_guard": ("gave_up", "Gave up after an API error"),
    "backup": ("failed", "The backup failed"),
    "sync_config": ("failed", "The settings sync failed"),
    "pg": ("failed", "A database backup or check failed"),
}
_UNWIRED_NOTIFY_SECONDS = 7 * 86400


def notify_state_path() -> str:
    return state_path("notify.json")


def dispatch_message(script: str, message: JsonObject, *, wait: bool = False) -> None:
    """Have the notify `script` deliver `message`. Unless told to `wait`, this returns at once."""
    import subprocess

    null = subprocess.DEVNULL
    sender = subprocess.Popen(
        [sys.executable, "-I", "-S", script, DELIVER_FLAG],
        stdin=subprocess.PIPE,
        stdout=null,
        stderr=null,
        start_new_session=True,
        creationflags=OWN_CONSOLE_FLAGS,
    )
    assert sender.stdin is not None
    with sender.stdin:
        sender.stdin.write(json.dumps(message).encode())
    if wait:
        sender.wait()


def settings_that_run_notify(project: str = "") -> str:
    """The first of the user's and the project's settings files that has an entry for notify, if any."""
    import re

    folders = [config_dir(), *([os.path.join(project, ".claude")] if project else [])]
    for path in (os.path.join(f, name) for f in folders for name in ("settings.json", "settings.local.json")):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                if re.search(rb"# hookrack[^:\n]*:[\w ]* notify\b", file.read()):
                    return path
    return ""


def _notify_script() -> str:
    """Where notify is, if the person uses it. A topic in the environment is not consent to send anything."""
    last_run = read_state(notify_state_path()).get("last_run", {})
    # An entry written by hand, or in another agent's settings, is known only by having run lately.
    ran_lately = time.time() - last_run.get("at", 0) < _UNWIRED_NOTIFY_SECONDS
    if not (settings_that_run_notify(last_run.get("project", "")) or (ran_lately and not last_run["entry"])):
        return ""
    folder = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
    scripts = (last_run.get("script", ""), os.path.join(folder, "hooks", "notify.py"))
    return next(filter(os.path.isfile, scripts), "")


def notify_of_failure(source: str, text: str, fix: str) -> None:
    """Pass a line of the error log on, if it is of a kind that the person wants to hear of.

    A line with no `fix` is a warning or a crash, and must not claim that the job failed or gave up.
    """
    kind = next((kind for start, kind in REPORTED_FAILURES.items() if source.startswith(start)), None)
    try:
        if kind and (script := _notify_script()):
            reason, headline = kind if fix else ("failed", f"A warning from {source}")
            message = {"reason": reason, "headline": headline, "text": text[:4000], "project": ""}
            if reason == "gave_up":  # the others concern the machine, not a project
                message.update(
                    project=session_root(""), session_id=os.environ.get("CLAUDE_CODE_SESSION_ID", "")
                )
            # systemd ends whatever a timer's job leaves behind, and no agent waits for such a job.
            dispatch_message(script, message, wait=source.startswith("pg"))
    except (OSError, UserError):  # the error log has the failure all the same
        return
