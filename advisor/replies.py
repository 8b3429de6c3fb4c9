"""Gathering Ollama's stream into a reply. A 200 may still be a failure, in four ways."""

import json
import time
from collections.abc import Callable, Iterator

import httpx

from advisor.chat import ChatReply, Message, Model
from advisor.errors import RAISE_THE_WINDOW, AdvisorError
from advisor.failures import server_failure
from utils.jsontypes import JsonObject

REPEATS_THAT_END_A_REPLY = 20


def json_object(data: bytes) -> JsonObject | None:
    try:
        value = json.loads(data)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def stream_lines(response: httpx.Response) -> Iterator[bytes]:
    """Split on newlines alone: httpx's own splitter also breaks at characters that JSON may hold raw."""
    pending = b""
    for data in response.iter_bytes():
        *lines, pending = (pending + data).split(b"\n")
        yield from lines
    yield pending


def read_reply(
    response: httpx.Response,
    model: Model,
    may_call: bool,
    on_text: Callable[[str], None] | None,
) -> ChatReply:
    started = time.monotonic()
    texts: list[str] = []
    thoughts: list[str] = []
    tokens: list[str] = []
    calls: list[JsonObject] = []
    for line in filter(bytes.strip, stream_lines(response)):
        if (chunk := json_object(line)) is None:
            raise broke_off()
        if "error" in chunk:
            raise server_failure(500, str(chunk["error"]), model.name, model.cloud, may_call)
        piece = chunk.get("message") or {}
        calls += piece.get("tool_calls") or ()
        thoughts.append(piece.get("thinking") or "")
        if token := piece.get("content") or piece.get("thinking"):
            tokens.append(token.strip())
        if text := piece.get("content"):
            texts.append(text)
            if on_text:
                on_text(text)
        if chunk.get("done"):
            # A model that thinks between its calls needs that thinking back with their results.
            extras = {"thinking": "".join(thoughts), "tool_calls": calls}
            message = {"role": "assistant", "content": "".join(texts)} | {
                k: v for k, v in extras.items() if v
            }
            return finished_reply(message, chunk, model, time.monotonic() - started)
    if tokens[-REPEATS_THAT_END_A_REPLY:] == (tokens[-1:] or [""]) * REPEATS_THAT_END_A_REPLY:
        raise AdvisorError("repeating", f"{model.name} got stuck on one token. Rephrase, or change model.")
    # Ollama holds a call back until it is whole, so repeats inside one show only as an orderly, early end.
    ended_in_order = "transfer-encoding" in response.headers or "content-length" in response.headers
    if may_call and ended_in_order and not model.cloud:
        raise AdvisorError("empty_reply", f"{model.name} got stuck inside a tool call. Try a larger model.")
    raise broke_off()


def broke_off() -> AdvisorError:
    return AdvisorError("unavailable", "Ollama's reply broke off before its end.")


def finished_reply(message: Message, last: JsonObject, model: Model, seconds: float) -> ChatReply:
    cut_short = last.get("done_reason") == "length"
    if not message["content"].strip() and "tool_calls" not in message:
        if cut_short:
            raise AdvisorError(
                "length", f"{model.name} ran out of room before it said anything.", RAISE_THE_WINDOW
            )
        raise AdvisorError(
            "empty_reply", f"{model.name} said nothing, or garbled a tool call. Try a larger model."
        )
    read, written = last.get("prompt_eval_count") or 0, last.get("eval_count") or 0
    return ChatReply(message, model.name, read, written, seconds, cut_short)
