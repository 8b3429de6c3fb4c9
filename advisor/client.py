"""The one client that talks to Ollama. It is safe to share between threads."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import httpx

from advisor.address import CLOUD_HOST, is_loopback, server_url, unquoted
from advisor.chat import ChatReply, Message, Model
from advisor.errors import AdvisorError
from advisor.failures import response_failure, server_failure
from advisor.retry import Patience, with_retries
from utils.jsontypes import JsonObject

DEFAULT_PATIENCE = Patience()
DEFAULT_WINDOW = 16384  # Ollama's own default of 4096 is too small to read code in
CONNECT_SECONDS = 4.0
# A local model may take many minutes over a long prompt, but a silent cloud is a lost connection.
CLOUD_SILENCE_SECONDS = 300.0
REPEATS_THAT_END_A_REPLY = 20


def is_cloud_entry(name: str, entry: JsonObject) -> bool:
    return name.lower().endswith((":cloud", "-cloud")) or bool(entry.get("remote_host"))


def tagged(name: str) -> str:
    return name.lower() if ":" in name.rpartition("/")[2] else f"{name.lower()}:latest"


class OllamaClient:
    def __init__(self, host: str | None = None, patience: Patience = DEFAULT_PATIENCE) -> None:
        try:
            url = httpx.URL(server_url(os.environ.get("OLLAMA_HOST", "") if host is None else host))
        except httpx.InvalidURL as error:
            raise AdvisorError("bad_input", f"OLLAMA_HOST is not an address: {error}.") from None
        key = unquoted(os.environ.get("OLLAMA_API_KEY", ""))
        if not (key.isascii() and key.isprintable()):
            raise AdvisorError("bad_input", "OLLAMA_API_KEY holds characters that no key has. Copy it again.")
        self.address = str(url.copy_with(userinfo=b""))
        self.is_cloud = url.host == CLOUD_HOST or url.host.endswith(f".{CLOUD_HOST}")
        self.patience = patience
        self._has_answered = False
        plain_loopback = is_loopback(url.host) and url.scheme == "http"
        self._http = httpx.Client(
            base_url=url,
            headers={"authorization": f"Bearer {key}"} if key else {},
            # Loopback goes through no proxy, and loading certificates for it would be most of a turn's cost.
            trust_env=not is_loopback(url.host),
            verify=not plain_loopback,
            limits=httpx.Limits(max_connections=None),
        )

    def close(self) -> None:
        self._http.close()

    def installed(self) -> list[JsonObject]:
        """The server's models, each with its `name` and `size`."""
        return list(self._fetch("/api/tags").get("models") or ())

    def model(self, name: str, window: int = 0) -> Model:
        """Look a model up. The window is the one asked for, else its Modelfile's, within its maximum."""
        cloud = self.is_cloud or is_cloud_entry(name, {})
        shown = self._fetch("/api/show", {"model": name}, cloud)
        cloud = cloud or is_cloud_entry(name, shown)
        facts = shown.get("model_info") or {}
        maximum = facts.get(f"{facts.get('general.architecture')}.context_length", 0)
        own = re.search(r"^num_ctx\s+(\d+)", shown.get("parameters") or "", re.MULTILINE)
        window = window or (maximum if cloud else own and int(own[1])) or DEFAULT_WINDOW
        capabilities = tuple(shown.get("capabilities") or ("completion",))
        return Model(name, min(window, maximum or window), cloud, capabilities)

    def window_in_use(self, model: Model) -> int:
        """The window that the server really loaded, which may be smaller than the one asked for."""
        try:
            loaded = {} if model.cloud else self._fetch("/api/ps", patience=Patience(attempts=1, timeout=5))
        except AdvisorError:  # not worth losing an answer for
            return model.window
        for entry in loaded.get("models") or ():
            if tagged(entry.get("name", "")) == tagged(model.name):
                return min(int(entry.get("context_length") or model.window), model.window)
        return model.window

    def embed(self, model: Model, texts: Sequence[str]) -> list[list[float]]:
        """A vector for each text. An embedding model reads only as far as its window."""
        answer = self._fetch("/api/embed", {"model": model.name, "input": list(texts)}, model.cloud)
        vectors: list[list[float]] = answer.get("embeddings") or []
        if len(vectors) != len(texts):
            raise AdvisorError("empty_reply", f"Ollama gave {len(vectors)} vectors for {len(texts)} texts.")
        return vectors

    def chat(
        self,
        model: Model,
        messages: Sequence[Message],
        tools: Sequence[JsonObject] = (),
        *,
        options: JsonObject | None = None,
        schema: JsonObject | None = None,
        think: bool | None = None,
        on_text: Callable[[str], None] | None = None,
        patience: Patience | None = None,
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
            body["options"]["num_ctx"] = model.window
            body |= {key: value for key, value in (("format", schema), ("think", think)) if value is not None}

        def attempt(deadline: float) -> ChatReply:
            with self._request("/api/chat", body, model.cloud, deadline) as response:
                return read_reply(stream_lines(response, deadline), model, on_text)

        return with_retries(attempt, patience or self.patience)

    def _fetch(
        self, path: str, body: JsonObject | None = None, cloud: bool = False, patience: Patience | None = None
    ) -> JsonObject:
        def attempt(deadline: float) -> JsonObject:
            with self._request(path, body, cloud or self.is_cloud, deadline) as response:
                if (answer := json_object(response.read())) is None:
                    raise AdvisorError("no_server", f"{self.address} is not Ollama. Check OLLAMA_HOST.")
                return answer

        return with_retries(attempt, patience or self.patience)

    @contextmanager
    def _request(
        self, path: str, body: JsonObject | None, cloud: bool, deadline: float
    ) -> Iterator[httpx.Response]:
        left = max(deadline - time.monotonic(), 0.01)
        silence = min(left, CLOUD_SILENCE_SECONDS) if cloud else left
        try:
            with self._http.stream(
                "POST" if body else "GET",
                path,
                content=json.dumps(body) if body else None,
                headers={"content-type": "application/json"},
                timeout=httpx.Timeout(silence, connect=min(left, CONNECT_SECONDS)),
            ) as response:
                self._has_answered = True
                if response.status_code != 200:
                    raise response_failure(response, (body or {}).get("model", ""), cloud)
                yield response
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise AdvisorError(
                "server_lost" if self._has_answered else "no_server",
                f"No Ollama at {self.address}: {error}. Start it with `ollama serve`, or set OLLAMA_HOST.",
            ) from None
        except httpx.RequestError as error:
            if isinstance(error, httpx.TimeoutException) and silence == left:
                raise out_of_time() from None
            raise AdvisorError("unavailable", f"The connection to Ollama broke: {error}") from None


def out_of_time() -> AdvisorError:
    return AdvisorError("timeout", "Ollama did not finish in time. Raise --timeout, or use a faster model.")


def json_object(data: bytes) -> JsonObject | None:
    try:
        value = json.loads(data)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def stream_lines(response: httpx.Response, deadline: float) -> Iterator[bytes]:
    """Split on newlines alone: httpx's own splitter also breaks at characters that JSON may hold raw."""
    pending = b""
    for data in response.iter_bytes():
        *lines, pending = (pending + data).split(b"\n")
        yield from lines
        if time.monotonic() > deadline:
            raise out_of_time()
    yield pending


def read_reply(lines: Iterator[bytes], model: Model, on_text: Callable[[str], None] | None) -> ChatReply:
    """Gather a stream into a reply. A 200 may still be a failure, in four ways."""
    started = time.monotonic()
    texts: list[str] = []
    tokens: list[str] = []
    calls: list[JsonObject] = []
    for line in filter(bytes.strip, lines):
        if (chunk := json_object(line)) is None:
            break
        if "error" in chunk:
            raise server_failure(500, str(chunk["error"]), model.name, model.cloud)
        piece = chunk.get("message") or {}
        calls += piece.get("tool_calls") or ()
        if token := piece.get("content") or piece.get("thinking"):
            tokens.append(token.strip())
        if text := piece.get("content"):
            texts.append(text)
            if on_text:
                on_text(text)
        if chunk.get("done"):
            return finished_reply("".join(texts), calls, chunk, model, time.monotonic() - started)
    if tokens[-REPEATS_THAT_END_A_REPLY:] == (tokens[-1:] or [""]) * REPEATS_THAT_END_A_REPLY:
        raise AdvisorError("repeating", f"{model.name} got stuck on one token. Rephrase, or change model.")
    raise AdvisorError("unavailable", "Ollama's reply broke off before its end.")


def finished_reply(
    text: str, calls: list[JsonObject], last: JsonObject, model: Model, seconds: float
) -> ChatReply:
    cut_short = last.get("done_reason") == "length"
    if not text.strip() and not calls:
        if cut_short:
            raise AdvisorError(
                "length",
                f"{model.name} ran out of room before it said anything. Send less, or raise the window: "
                "claude-advisor set-model NAME CTX",
            )
        raise AdvisorError(
            "empty_reply", f"{model.name} said nothing, or garbled a tool call. Try a larger model."
        )
    message: Message = {"role": "assistant", "content": text} | ({"tool_calls": calls} if calls else {})
    counts = (last.get(key) or 0 for key in ("prompt_eval_count", "eval_count"))
    return ChatReply(message, model.name, next(counts), next(counts), seconds, cut_short)
