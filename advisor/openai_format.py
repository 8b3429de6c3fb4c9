"""OpenAI's chat completions, translated to and from the loop's messages."""

import json
import os
import time

from advisor.chat import Message
from advisor.errors import AdvisorError
from advisor.loop import LoopResult
from utils.jsontypes import JsonObject

ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant", "tool": "user"}
# OpenAI's name, then Ollama's, and the types that it takes.
OPTIONS: dict[str, tuple[str, tuple[type, ...]]] = {
    "temperature": ("temperature", (int, float)),
    "top_p": ("top_p", (int, float)),
    "seed": ("seed", (int,)),
    "stop": ("stop", (str, list)),
    "max_tokens": ("num_predict", (int,)),
    "max_completion_tokens": ("num_predict", (int,)),
}
# What a client may ask for only in these, its neutral values.
UNSUPPORTED: dict[str, tuple[object, ...]] = {
    "n": (1,),
    "tool_choice": ("auto", "none"),
    "response_format": ({"type": "text"},),
}


def refusal(message: str) -> AdvisorError:
    return AdvisorError("bad_input", message)


def content_text(content: object) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list) and all(
        isinstance(p, dict) and isinstance(p.get("text"), str) for p in content
    ):
        return "\n".join(part["text"] for part in content)
    raise refusal("A message's content must be text.")


class CompletionRequest:
    def __init__(self, data: bytes) -> None:
        try:
            body = json.loads(data)
        except (ValueError, RecursionError):
            raise refusal("The body is not JSON.") from None
        if not isinstance(body, dict) or not isinstance(body.get("messages"), list):
            raise refusal("The body must be an object with a list of messages.")
        for key, neutral in UNSUPPORTED.items():
            if body.get(key) not in (None, *neutral):
                raise refusal(f"This server does not support that {key}.")
        if not all(isinstance(m, dict) and str(m.get("role")) in ROLES for m in body["messages"]):
            raise refusal(f"Each message needs one of these roles: {', '.join(ROLES)}.")
        given = [
            {"role": ROLES[m["role"]], "content": content_text(m.get("content"))} for m in body["messages"]
        ]
        self.instructions: list[str] = [m["content"] for m in given if m["role"] == "system"]
        self.messages: list[Message] = [m for m in given if m["role"] != "system" and m["content"]]
        if not self.messages:
            raise refusal("There is no message to answer.")
        self.model = str(body.get("model") or "")
        self.stream = body.get("stream") is True
        wishes = body.get("stream_options")
        self.wants_usage = isinstance(wishes, dict) and wishes.get("include_usage") is True
        self.options: JsonObject = {}
        for key, (name, kinds) in OPTIONS.items():
            if (value := body.get(key)) is not None:
                if type(value) not in kinds:
                    raise refusal(f"{key} has the wrong type.")
                self.options[name] = [value] if isinstance(value, str) else value


class Completion:
    """The objects that make up one answer, whole or streamed."""

    def __init__(self, model: str) -> None:
        self.head = {"id": f"chatcmpl-{os.urandom(12).hex()}", "created": int(time.time()), "model": model}

    def whole(self, result: LoopResult) -> JsonObject:
        message = {"role": "assistant", "content": result.answer}
        choice = {"index": 0, "message": message, "finish_reason": finish_reason(result)}
        return {**self.head, "object": "chat.completion", "choices": [choice], "usage": usage(result)}

    def chunk(self, delta: JsonObject, finish: str | None = None) -> JsonObject:
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return {**self.head, "object": "chat.completion.chunk", "choices": [choice]}

    def last_chunks(self, result: LoopResult, with_usage: bool) -> list[JsonObject]:
        last = self.chunk({}, finish_reason(result))
        return [last, {**last, "choices": [], "usage": usage(result)}] if with_usage else [last]


def finish_reason(result: LoopResult) -> str:
    return "length" if result.replies[-1].cut_short else "stop"


def usage(result: LoopResult) -> JsonObject:
    prompt = sum(reply.prompt_eval_count for reply in result.replies)
    completion = sum(reply.eval_count for reply in result.replies)
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}
