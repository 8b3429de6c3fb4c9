"""The one client that talks to Ollama. It is safe to share between threads."""

import copy
import json
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import httpx

from advisor.address import CLOUD_HOST, is_loopback, server_url, unquoted
from advisor.chat import ChatReply, Message, Model
from advisor.errors import AdvisorError
from advisor.failures import out_of_time, response_failure
from advisor.replies import json_object, read_reply
from advisor.retry import RetryPolicy, with_retries
from advisor.watchdog import Watchdog
from utils.jsontypes import JsonObject

DEFAULT_RETRIES = RetryPolicy()
ASSUMED_WINDOW = 16384  # to plan with, when the server does not tell its own
CONNECT_SECONDS = 4.0
# A local model may take many minutes over a long prompt, but a silent cloud is a lost connection.
CLOUD_SILENCE_SECONDS = 300.0
LOOKUP_SILENCE_SECONDS = 30.0  # listing and describing models loads none


def is_cloud_entry(name: str, entry: JsonObject) -> bool:
    return name.lower().endswith((":cloud", "-cloud")) or bool(entry.get("remote_host"))


def tagged(name: str) -> str:
    return name.lower() if ":" in name.rpartition("/")[2] else f"{name.lower()}:latest"


class OllamaClient:
    def __init__(self, host: str | None = None, retries: RetryPolicy = DEFAULT_RETRIES) -> None:
        try:
            url = httpx.URL(server_url(os.environ.get("OLLAMA_HOST", "") if host is None else host))
        except httpx.InvalidURL as error:
            raise AdvisorError("bad_input", f"OLLAMA_HOST is not an address: {error}.") from None
        key = unquoted(os.environ.get("OLLAMA_API_KEY", ""))
        if not (key.isascii() and key.isprintable()):
            raise AdvisorError("bad_input", "OLLAMA_API_KEY holds characters that no key has. Copy it again.")
        self.address = str(url.copy_with(userinfo=b""))
        self.is_cloud = url.host == CLOUD_HOST or url.host.endswith(f".{CLOUD_HOST}")
        self.retries = retries
        self._has_answered = False
        plain_loopback = is_loopback(url.host) and url.scheme == "http"
        self._http = httpx.Client(
            base_url=url,
            headers={"authorization": f"Bearer {key}"} if key else {},
            # Loopback goes through no proxy, and loading certificates for it would be most of a turn's cost.
            trust_env=not is_loopback(url.host),
            verify=not plain_loopback,
            # A connection for each request, since the watchdog learns of its socket as it connects.
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
        )

    def close(self) -> None:
        self._http.close()

    def with_retry_policy(self, retries: RetryPolicy) -> "OllamaClient":
        other = copy.copy(self)
        other.retries = retries
        return other

    def installed(self) -> list[JsonObject]:
        """The server's models, each with its `name` and `size`."""
        return list(self._fetch("/api/tags").get("models") or ())

    def model(self, name: str, window: int = 0) -> Model:
        """Look a model up. The window is the one asked for, else its Modelfile's, else the server's."""
        cloud = self.is_cloud or is_cloud_entry(name, {})
        shown = self._fetch("/api/show", {"model": name}, cloud)
        cloud = cloud or is_cloud_entry(name, shown)
        facts = shown.get("model_info") or {}
        architecture = facts.get("general.architecture")
        maximum = facts.get(f"{architecture}.context_length", 0)
        own = re.search(r"^num_ctx\s+(\d+)", shown.get("parameters") or "", re.MULTILINE)
        chosen = window or (maximum if cloud else own and int(own[1]))
        window = chosen or ASSUMED_WINDOW
        return Model(
            name,
            min(window, maximum or window),
            cloud,
            tuple(shown.get("capabilities") or ("completion",)),
            server_sets_window=not (chosen or cloud),
            thinks_by_levels=architecture in ("gptoss", "gpt-oss") or "gpt-oss" in name.lower(),
        )

    def loaded(self, model: Model, timeout: float | None = None) -> Model:
        """The model with the window that the server gives it, which only loading it reveals."""
        if not model.server_sets_window:
            return model
        once = RetryPolicy(attempts=1, timeout=self.retries.timeout if timeout is None else timeout)
        try:  # with nothing to embed, this loads any kind of model and computes nothing
            self._fetch("/api/embed", {"model": model.name, "input": []}, retries=once)
        except AdvisorError as error:  # the chat that follows reports any other, and retries
            if error.kind == "timeout":
                raise
        return replace(model, window=self.window_in_use(model) or model.window)

    def window_in_use(self, model: Model) -> int | None:
        """The window that the server has loaded the model with, if it has and says so."""
        try:
            loaded = {} if model.cloud else self._fetch("/api/ps", retries=RetryPolicy(attempts=1, timeout=5))
        except AdvisorError:  # not worth losing an answer for
            return None
        for entry in loaded.get("models") or ():
            if tagged(entry.get("name", "")) == tagged(model.name) and entry.get("context_length"):
                window = int(entry["context_length"])
                return window if model.server_sets_window else min(window, model.window)
        return None

    def embed(self, model: Model, texts: Sequence[str]) -> tuple[list[list[float]], bool]:
        """A vector for each text, and whether one ran past the model's window and was read only that far."""
        body: JsonObject = {"model": model.name, "input": list(texts), "truncate": False}
        try:
            answer = self._fetch("/api/embed", body, model.cloud)
        except AdvisorError as error:
            if error.kind != "overflow":
                raise
            body["truncate"] = True
            answer = self._fetch("/api/embed", body, model.cloud)
        vectors: list[list[float]] = answer.get("embeddings") or []
        if len(vectors) != len(texts):
            raise AdvisorError("empty_reply", f"Ollama gave {len(vectors)} vectors for {len(texts)} texts.")
        return vectors, body["truncate"]

    def chat(
        self,
        model: Model,
        messages: Sequence[Message],
        tools: Sequence[JsonObject] = (),
        *,
        options: JsonObject | None = None,
        schema: JsonObject | None = None,
        think: bool | str | None = None,
        on_text: Callable[[str], None] | None = None,
        retries: RetryPolicy | None = None,
    ) -> ChatReply:
        """One whole reply, or AdvisorError. `on_text` sees text as it comes, failed attempts included."""
        body: JsonObject = {
            "model": model.name,
            "messages": list(messages),
            "stream": True,
            # Without these two, an overflow silently drops the oldest messages.
            "truncate": False,
            "shift": False,
            "options": dict(options or {}),
        }
        if tools and model.has_tools:
            body["tools"] = list(tools)
        if not model.cloud:  # cloud models refuse these, or fail on them
            body["options"] |= {} if model.server_sets_window else {"num_ctx": model.window}
            body |= {key: value for key, value in (("format", schema), ("think", think)) if value is not None}

        def attempt(deadline: float) -> ChatReply:
            with self._request("/api/chat", body, model.cloud, deadline) as response:
                return read_reply(response, model, "tools" in body, on_text)

        return with_retries(attempt, retries or self.retries)

    def _fetch(
        self,
        path: str,
        body: JsonObject | None = None,
        cloud: bool = False,
        retries: RetryPolicy | None = None,
    ) -> JsonObject:
        def attempt(deadline: float) -> JsonObject:
            with self._request(path, body, cloud or self.is_cloud, deadline) as response:
                if (answer := json_object(response.read())) is None:
                    raise AdvisorError("no_server", f"{self.address} is not Ollama. Check OLLAMA_HOST.")
                return answer

        return with_retries(attempt, retries or self.retries)

    @contextmanager
    def _request(
        self, path: str, body: JsonObject | None, cloud: bool, deadline: float
    ) -> Iterator[httpx.Response]:
        left = max(deadline - time.monotonic(), 0.01)
        silence = min(left, CLOUD_SILENCE_SECONDS) if cloud else left
        if path not in ("/api/chat", "/api/embed"):
            silence = min(left, LOOKUP_SILENCE_SECONDS)
        try:
            with (
                Watchdog(deadline, self.retries.is_abandoned) as watchdog,
                self._http.stream(
                    "POST" if body else "GET",
                    path,
                    content=json.dumps(body) if body else None,
                    headers={"content-type": "application/json"},
                    timeout=httpx.Timeout(silence, connect=min(left, CONNECT_SECONDS)),
                    extensions={"trace": watchdog.trace},
                ) as response,
            ):
                self._has_answered = True
                if response.status_code != 200:
                    sent = body or {}
                    raise response_failure(response, sent.get("model", ""), cloud, "tools" in sent)
                yield response
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise AdvisorError(
                "server_lost" if self._has_answered else "no_server",
                f"No Ollama at {self.address}: {error}.",
                "Start it with `ollama serve`, or set OLLAMA_HOST.",
            ) from None
        except httpx.RequestError as error:
            if isinstance(error, httpx.TimeoutException) and silence == left:
                raise out_of_time() from None
            if not (self._has_answered or self.is_cloud):  # a forwarded port with nothing behind it, say
                raise AdvisorError(
                    "server_lost", f"{self.address} does not answer as Ollama ({error}). Check OLLAMA_HOST."
                ) from None
            raise AdvisorError("unavailable", f"The connection to Ollama broke: {error}") from None
