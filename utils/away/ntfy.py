"""Publishing to an ntfy server, and listening to one of its topics."""

import json
import os
import re
import urllib.error
import urllib.request
from collections.abc import Iterator
from http.client import HTTPException

from utils.away.settings import HOTLINE_TOPIC_VARIABLE, NTFY_SERVER_VARIABLE, PUBLIC_NTFY_SERVER
from utils.errors import UserError
from utils.files import read_edited_text
from utils.jsontypes import JsonObject

NTFY_TIMEOUT_SECONDS = 10
_SILENT_STREAM_SECONDS = 100  # the server sends a keep-alive every 45 s
_NTFY_LINE_LIMIT = 2**16


class _RefuseRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the token elsewhere, and turn a POST into a GET that seems to succeed."""

    def redirect_request(self, *arguments: object, **options: object) -> None:
        return None


def checked_topic(topic: str, variable: str) -> str:
    if not (topic := topic.strip()):
        raise UserError(f'{variable} is not set. Put your ntfy topic under "env" in settings.json.')
    if not re.fullmatch(r"[\w-]{1,64}", topic, re.ASCII):
        raise UserError(f"{variable} must be a topic's bare name: up to 64 letters, digits, - and _.")
    return topic


def is_guessable_topic(topic: str) -> bool:
    """Whether too little is left of it without its words, and without runs such as `1234` and `aaaa`."""

    def unless_word(letters: re.Match[str]) -> str:
        run = letters[0].lower()
        is_word = sum(map(run.count, "aeiouy")) >= len(run) / 4 and run.strip("abcdef")
        return "" if is_word else letters[0]

    letter_runs = r"[A-Z]?[a-z]{4,}|[A-Z]{5,}|\b[A-Za-z]{2,3}\b"
    rest = re.sub(letter_runs, unless_word, topic.replace("_", "-")).replace("-", "")
    surprises = [
        now for before, now in zip(f" {rest}", rest, strict=False) if abs(ord(now) - ord(before)) > 1
    ]
    return len(topic) < 16 or len(surprises) < 10 or len(set(surprises)) < 6


class NtfyServer:
    """The server that notify's settings name. Every failure is a UserError that says what to do."""

    def __init__(self, settings: JsonObject, fallback_url: str = "") -> None:
        url = settings["server"] or os.environ.get(NTFY_SERVER_VARIABLE) or fallback_url or PUBLIC_NTFY_SERVER
        self.url: str = url.strip().rstrip("/")
        if not re.fullmatch(r"https?://[^\s@?#]+", self.url, re.IGNORECASE):
            raise UserError("hooks.notify.server must be a plain address, such as https://ntfy.example.com.")
        token, token_file = settings["token"], os.path.expanduser(settings["token_file"])
        if token_file and not (os.path.isabs(token_file) and os.path.isfile(token_file)):
            raise UserError(f"hooks.notify.token_file must be the full path of a file: {token_file}")
        self.token: str = (read_edited_text(token_file) if token_file else token).strip()
        if not re.fullmatch(r"[!-~]*", self.token):
            raise UserError("The ntfy token must be one word, such as `ntfy token add` prints.")

    def _lines(self, path: str, body: bytes | None, timeout: float) -> Iterator[JsonObject]:
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        try:
            request = urllib.request.Request(f"{self.url}/{path}", body, headers)
            with urllib.request.build_opener(_RefuseRedirects).open(request, timeout=timeout) as response:
                while line := response.readline(_NTFY_LINE_LIMIT):
                    yield dict(json.loads(line))
        except urllib.error.HTTPError as error:
            hint = "token and its access to the topic" if error.code in (401, 403) else "server"
            error.close()
            raise UserError(
                f"{self.url} answered {error.code} {error.reason}. Check hooks.notify.{hint}."
            ) from None
        except (OSError, HTTPException) as error:
            raise UserError(f"{self.url} could not be reached: {getattr(error, 'reason', error)}.") from None
        except (ValueError, TypeError):
            raise self._not_ntfy() from None

    def _not_ntfy(self) -> UserError:
        return UserError(f"{self.url} did not answer as an ntfy server does. Check hooks.notify.server.")

    def check_health(self) -> None:
        if not next(self._lines("v1/health", None, 3), {}).get("healthy"):
            raise self._not_ntfy()

    def publish(self, topic: str, timeout: float = NTFY_TIMEOUT_SECONDS, **fields: object) -> JsonObject:
        """Send a message as JSON, which carries any text, and return it as the server stored it."""
        body = json.dumps({"topic": topic, **fields}, ensure_ascii=False).encode(errors="replace")
        return next(self._lines("", body, timeout), {})

    def messages(self, topic: str, since: object) -> Iterator[str]:
        """The text of each message from the server's time `since` on, until the connection ends."""
        start = since - 1 if isinstance(since, int) else "all"
        for line in self._lines(f"{topic}/json?since={start}", None, _SILENT_STREAM_SECONDS):
            if line.get("event") == "message":
                yield str(line.get("message"))


def checked_hotline_topic(topic: str, server: NtfyServer) -> str:
    """Whoever can read this topic can approve, so without a token its name is the only protection."""
    topic = checked_topic(topic, HOTLINE_TOPIC_VARIABLE)
    if not server.token and is_guessable_topic(topic):
        raise UserError(
            f"{HOTLINE_TOPIC_VARIABLE} could be guessed, and whoever can read that topic can approve. "
            "Use a random name, such as `openssl rand -hex 16` prints, or a server with hooks.notify.token."
        )
    return topic
