"""What a chat is made of, whatever carries it. Messages are plain JSON in Ollama's shape."""

import json
import re
from dataclasses import dataclass

from utils.jsontypes import JsonObject

Message = JsonObject
# On the low side for prose and about right for code, so that estimates err towards fitting.
CHARACTERS_PER_TOKEN = 3
# Some templates open the tag themselves. A quoted tag is one that the text is talking about.
THINKING = re.compile(r"(?is)\A(?:\s*<think(?:ing)?>.*?|(?:(?!<think).)*?(?<![`'\" (]))</think(?:ing)?>")


@dataclass(frozen=True)
class Model:
    name: str
    window: int  # tokens: what a local model is loaded with, or a cloud model's maximum
    cloud: bool = False
    capabilities: tuple[str, ...] = ("completion", "tools")
    server_sets_window: bool = False  # nobody chose one, so `window` is a guess until the model is loaded
    thinks_by_levels: bool = False  # it ignores `think: false`, and takes "low"

    @property
    def has_tools(self) -> bool:
        return "tools" in self.capabilities


@dataclass(frozen=True)
class ChatReply:
    """One finished model call. `ChatReply(**asdict(reply))` survives a trip through JSON."""

    message: Message
    model: str = ""
    prompt_eval_count: int = 0
    eval_count: int = 0
    seconds: float = 0.0
    cut_short: bool = False  # the window or the reply limit ran out in mid-text

    @property
    def text(self) -> str:
        return str(self.message.get("content", ""))

    @property
    def thinking(self) -> str:
        return str(self.message.get("thinking", ""))

    @property
    def tool_calls(self) -> list[JsonObject]:
        return list(self.message.get("tool_calls", ()))


def system_message(text: str) -> Message:
    return {"role": "system", "content": text}


def user_message(text: str) -> Message:
    return {"role": "user", "content": text}


def without_thinking(text: str) -> str:
    return THINKING.sub("", text).strip() or text


def estimate_tokens(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace")) // CHARACTERS_PER_TOKEN


def clip(text: str, limit: int, note: str = "cut here to fit the context window") -> str:
    """About `limit` characters, ending on a whole line if it can, and saying so when some are left out."""
    if len(text) <= limit:
        return text
    kept = text[: max(0, limit - len(note) - 3)]
    whole_lines = kept.rpartition("\n")[0]
    return f"{whole_lines if len(whole_lines) > len(kept) // 2 else kept}\n[{note}]"
