"""One permission request on the phone: what the person is shown, and waiting for their answer."""

import json
import queue
import secrets
import threading
import time
from contextlib import suppress
from typing import Literal

from utils.away.client_record import client_is_alive, client_process_id, own_client_record
from utils.away.delivery import message_title
from utils.away.durations import format_duration
from utils.away.ntfy import NTFY_TIMEOUT_SECONDS, NtfyServer
from utils.danger.verdict import wipes_machine
from utils.errors import UserError
from utils.paths import session_root
from utils.protocol import Event
from utils.redact import redact

PhoneOutcome = Literal["allow", "deny", "timeout", "elsewhere"]

# Push services cut a message at about 4 KB, buttons included.
SHOWN_BYTES_LIMIT = 2000
SHOWN_LINES_LIMIT = 40
_RECONNECT_SECONDS = 5  # ntfy grants a visitor one request in this time


def _request_text(event: Event) -> str:
    """All of the tool's input but the agent's own description of a command, which may be wrong."""
    fields = dict(event.tool_input)
    command = ""
    if event.tool_name in ("Bash", "PowerShell", "Monitor") and isinstance(fields.get("command"), str):
        command = fields.pop("command")
        fields.pop("description", None)
    rest = (f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items())
    return "\n".join(filter(None, (f"{event.tool_name} in {event.cwd}", *rest, command)))


def describe_request(event: Event, include_content: bool) -> tuple[str, str]:
    """What to show, and why that is not enough for an Allow button. The second is empty if it is."""
    if not include_content:
        return "", "hooks.notify.include_content is false, so the request is not shown"
    whole = _request_text(event)
    redacted = redact(whole[: 10 * SHOWN_BYTES_LIMIT])
    shown = "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in redacted)
    if len(whole) > SHOWN_BYTES_LIMIT or len(shown.encode()) > SHOWN_BYTES_LIMIT:
        return f"{shown[:400]}…", "it is too long to show whole"
    if shown.count("\n") > SHOWN_LINES_LIMIT:
        return f"{shown[:400]}…", "it has too many lines to show whole"
    if wipes_machine(event):
        return shown, "it could wipe the system, your home folder or a disk"
    if redacted != whole:
        return shown, "it holds a secret, which is hidden here"
    return shown, "" if shown == whole else "it holds invisible characters"


class PhoneRequest:
    """Each button has a token of its own, which exists only in this process and in the one message."""

    def __init__(self, event: Event, server: NtfyServer, topic: str, seconds: float) -> None:
        self.event = event
        self.server = server
        self.topic = topic
        self.reply_topic = f"{topic[:58]}-reply"
        self.seconds = seconds
        self.deadline = time.time() + seconds  # not monotonic: that clock stops while a laptop sleeps
        self.title = message_title(session_root(event.cwd))
        self.sequence_id = secrets.token_hex(8)
        self.shown = ""
        self.answers: dict[str, PhoneOutcome] = {}
        self.published = False
        self.listen_problem = ""
        self._dialog_opened = 0.0
        self._news: queue.SimpleQueue[PhoneOutcome | UserError] = queue.SimpleQueue()

    def _button(self, answer: PhoneOutcome, access_token: str) -> dict[str, object]:
        body = secrets.token_urlsafe(24)
        self.answers[body] = answer
        url = f"{self.server.url}/{self.reply_topic}"
        button = {"action": "http", "label": answer.title(), "url": url, "body": body, "clear": True}
        return (
            {**button, "headers": {"Authorization": f"Bearer {access_token}"}} if access_token else {**button}
        )

    def _publish_and_listen(self, text: str, buttons: list[dict[str, object]]) -> None:
        try:
            sent = self.server.publish(
                self.topic,
                title=self.title,
                message=text,
                priority=4,
                actions=buttons,
                sequence_id=self.sequence_id,
            )
        except UserError as error:
            self._news.put(error)
            return
        self.published = True
        while time.time() < self.deadline:
            try:
                self.listen_problem = ""
                for reply in self.server.messages(self.reply_topic, sent.get("time")):
                    if answer := self.answers.get(reply.strip()):
                        self._news.put(answer)
                        return
            except UserError as error:
                self.listen_problem = f"No answer could be read from the reply topic. {error}"
            time.sleep(min(_RECONNECT_SECONDS, self.seconds / 4))

    def _settled_elsewhere(self) -> bool:
        """Claude Code leaves this hook running when the person answers in the terminal, and when it dies."""
        if (pid := client_process_id()) and not client_is_alive(pid):
            return True
        if self.event.agent_id:  # the record does not say whose dialog is open
            return False
        client = own_client_record()
        if client.status == "waiting" and not self._dialog_opened:
            self._dialog_opened = client.since
        if not (self._dialog_opened and client.status):
            return False
        # While away, taking this dialog for the next one would leave it open all night.
        return client.status != "waiting" or (client.since != self._dialog_opened and self.event.can_ask)

    def ask(self, include_content: bool, access_token: str) -> PhoneOutcome:
        """Send the request and wait. The network is left to a thread, so that no server can stretch this."""
        self._settled_elsewhere()
        self.shown, objection = describe_request(self.event, include_content)
        offered: list[PhoneOutcome] = ["deny"] if objection else ["allow", "deny"]
        opening = (
            f"Permission is needed, and cannot be given from here: {objection}."
            if objection
            else f"Allow this? Answer within {format_duration(self.seconds)}."
        )
        work = (f"{opening}\n{self.shown}".strip(), [self._button(each, access_token) for each in offered])
        threading.Thread(target=self._publish_and_listen, args=work, daemon=True).start()
        while time.time() < self.deadline:
            news = None
            with suppress(queue.Empty):
                news = self._news.get(timeout=0.2)
            if isinstance(news, UserError):
                raise news
            if self._settled_elsewhere():
                return "elsewhere"
            if news and time.time() < self.deadline:
                return news
        if self.listen_problem or not self.published:
            raise UserError(self.listen_problem or f"{self.server.url} did not answer in time.")
        return "timeout"

    def close(self, result: str) -> None:
        """Replace the request on the phone, silently, so that no dead buttons stay there."""
        with suppress(UserError):
            self.server.publish(
                self.topic,
                NTFY_TIMEOUT_SECONDS / 5,
                title=self.title,
                message=f"{result}\n{self.shown[:400]}".strip(),
                priority=2,
                sequence_id=self.sequence_id,
            )
