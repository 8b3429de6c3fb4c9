"""One short answer with no tools, from a model that may think however it is asked not to."""

import re
import time
from dataclasses import replace

from advisor.chat import ChatReply, Message, Model, without_thinking
from advisor.client import OllamaClient
from advisor.errors import AdvisorError
from utils.jsontypes import JsonObject

THINKING_TOKENS = 8192  # thinking counts against the reply's limit
UNFINISHED_THOUGHT = re.compile(r"(?i)\s*<think(?:ing)?>")


def short_completion(
    client: OllamaClient, model: Model, messages: list[Message], max_tokens: int, schema: JsonObject | None
) -> ChatReply:
    """Thinking is left out of the reply. If it used up `max_tokens`, the model is asked again with more."""
    deadline = time.monotonic() + client.retries.timeout

    def ask(tokens: int) -> ChatReply:
        reply = client.chat(
            model,
            messages,
            options={"num_predict": tokens, "temperature": 0},
            schema=schema,
            think="low" if model.thinks_by_levels else False,
            retries=replace(client.retries, timeout=deadline - time.monotonic()),
        )
        text = without_thinking(reply.text)
        thought = reply.thinking or text != reply.text.strip()
        if UNFINISHED_THOUGHT.match(text) or (reply.cut_short and thought and tokens == max_tokens):
            raise AdvisorError("length", f"{model.name} did not get past thinking.", "Choose another model.")
        return replace(reply, message={"role": "assistant", "content": text})

    try:
        return ask(max_tokens)
    except AdvisorError as error:
        if error.kind != "length":
            raise
    return ask(max_tokens + THINKING_TOKENS)
