"""Delivering one of notify's messages: waiting until it is true, folding repeats, and sending it."""

import json
import os
import re
import socket
import subprocess
import time
from zlib import crc32

from utils.away.activity import session_activity
from utils.away.client_record import client_is_alive, own_client_record
from utils.away.dispatch import notify_state_path
from utils.away.excerpts import safe_excerpt
from utils.away.ntfy import NtfyServer, checked_topic
from utils.away.settings import NOTIFY_SETTINGS, NOTIFY_TOPIC_VARIABLE
from utils.errors import UserError
from utils.files import read_edited_json
from utils.journal import log_error
from utils.jsontypes import JsonObject
from utils.paths import config_dir
from utils.state import StateEdit, read_state, session_state_path

_MESSAGE_LENGTH = 240
_NOTIFIER_SECONDS = 20
_FAILURE_FOLD_SECONDS = 12 * 3600  # a failed backup is tried again every hour
_OTHER_STOP_HOOKS_SECONDS = 3600
_RETRY_HOOK_START_SECONDS = 5


def message_title(project: str) -> str:
    machine = socket.gethostname().partition(".")[0]
    return safe_excerpt(" · ".join(filter(None, (machine, os.path.basename(project)))), 100)


def configured_topic(variable: str) -> str:
    """A terminal or a timer lacks what Claude Code takes from settings.json, so look there too."""
    if topic := os.environ.get(variable):
        return topic
    variables = read_edited_json(os.path.join(config_dir(), "settings.json")).get("env")
    return str(variables.get(variable, "")) if isinstance(variables, dict) else ""


def notify_destination(settings: JsonObject) -> tuple[NtfyServer, str]:
    """The server and the topic. Failing all else, they are those that the hook last saw in a session."""
    last_run = read_state(notify_state_path()).get("last_run", {})
    topic = configured_topic(NOTIFY_TOPIC_VARIABLE) or last_run.get("topic", "")
    return NtfyServer(settings, last_run.get("server", "")), checked_topic(topic, NOTIFY_TOPIC_VARIABLE)


def _run_notifier(command: list[str], title: str, body: str) -> None:
    try:
        done = subprocess.run(
            [os.path.expanduser(command[0]), *command[1:], title, body],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            cwd=config_dir(),  # so that a relative name never means a file of the project
            timeout=_NOTIFIER_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise UserError(f"hooks.notify.command did not finish in {_NOTIFIER_SECONDS} s.") from None
    except (OSError, ValueError) as error:
        why = f"hooks.notify.command could not start {command[0]!r}: {getattr(error, 'strerror', error)}."
        form = f" Give each word as an item: {json.dumps(command[0].split() + command[1:])}"
        raise UserError(why + form * (" " in command[0])) from None
    if done.returncode:
        said = safe_excerpt(done.stderr.decode(errors="replace"), 200)
        raise UserError(f"hooks.notify.command exited with status {done.returncode}. {said}".strip())


def send_notification(settings: JsonObject, title: str, body: str, *, urgent: bool = False) -> str:
    """Send it now, and return where it went."""
    if command := settings["command"]:
        _run_notifier(command, title, body)
        return str(command[0])
    server, topic = notify_destination(settings)
    server.publish(topic, title=title, message=body, priority=4 if urgent else 3)
    return f"your topic on {server.url}"


def _turn_really_ended(session_id: str, stopped_at: float) -> bool:
    """Another Stop hook may send the agent back. Claude Code stays busy until they have all let it stop."""
    deadline = time.monotonic() + _OTHER_STOP_HOOKS_SECONDS
    while read_state(session_state_path(session_id, "notify.json")).get("stopped_at") == stopped_at:
        if session_activity(session_id)["state"] in ("working", "retrying") or time.monotonic() > deadline:
            break
        client = own_client_record()
        # An agent that was started from Claude Code sees that one's record.
        is_busy = client.status == "busy" and client.session_id in ("", session_id)
        if not is_busy or not client_is_alive(client.pid, client.process_start):
            return True
        time.sleep(0.5)
    return False


def _nobody_retries(session_id: str, failed_at: float) -> bool:
    """iamok_stop_guard starts beside notify. If it is there, it reports the error when it gives up."""
    time.sleep(_RETRY_HOOK_START_SECONDS)
    path = session_state_path(session_id, "iamok_stop_guard.json")
    return not os.path.exists(path) or os.path.getmtime(path) < failed_at - _RETRY_HOOK_START_SECONDS


def _claim_message(key: str, seconds: float) -> int | None:
    """How many like it were held back since the last one, or None if this one is to be held back too."""
    with StateEdit(notify_state_path()) as state:
        now = time.time()
        sent = state["sent"] = {k: v for k, v in state.get("sent", {}).items() if now < v["until"] + 86400}
        before = sent.get(key, {"until": 0, "folded": 0})
        if now < before["until"]:
            before["folded"] += 1
            return None
        sent[key] = {"until": now + seconds, "folded": 0}
    return int(before["folded"])


def _fold_rule(message: JsonObject, settings: JsonObject) -> tuple[str, float]:
    """What makes two messages the same, and for how long."""
    if message["reason"] in ("finished", "idle") and message.get("turn"):
        return f"ended {message['turn']}", _FAILURE_FOLD_SECONDS
    if message["reason"] == "failed":  # counts and times differ from one attempt to the next
        return re.sub(r"\d+", "", message["headline"] + message["text"]), _FAILURE_FOLD_SECONDS
    if message["reason"] == "gave_up" and message.get("session_id"):  # several hooks may see the one error
        return f"gave up {message['session_id']}", settings["fold_seconds"]
    parts = (message.get(key) for key in ("session_id", "turn", "headline", "text"))
    return " ".join(map(str, parts)), settings["fold_seconds"]


def _send_claimed(settings: JsonObject, title: str, body: str, key: str, *, urgent: bool) -> None:
    try:
        send_notification(settings, title, body, urgent=urgent)
    except UserError:
        with StateEdit(notify_state_path()) as state:  # it never arrived, so the next is no repeat
            state.get("sent", {}).pop(key, None)
        raise


def deliver_message(message: JsonObject) -> None:
    """`message` has a `reason`, a `headline` in our own words, the session's `text`, and a `project`."""
    session_id = message.get("session_id", "")
    if "stopped_at" in message and not _turn_really_ended(session_id, message["stopped_at"]):
        return
    if "failed_at" in message and not _nobody_retries(session_id, message["failed_at"]):
        return
    try:
        settings = NOTIFY_SETTINGS.load_strict(message["project"])
        if message["reason"] not in settings["reasons"]:
            return
        similarity, seconds = _fold_rule(message, settings)
        key = f"{crc32(similarity.encode(errors='replace')):08x}"
        if (folded := _claim_message(key, seconds)) is None:
            return
        headline = message["headline"] + (f" ({folded + 1} times since the last message)" if folded else "")
        text = safe_excerpt(message["text"], _MESSAGE_LENGTH) if settings["include_content"] else ""
        urgent = message["reason"] in ("waiting", "gave_up")
        _send_claimed(
            settings, message_title(message["project"]), f"{headline}\n{text}".strip(), key, urgent=urgent
        )
    except UserError as error:
        log_error("notify", f"A message was not delivered. {error}", "Try `hookrack notify --test`.")
