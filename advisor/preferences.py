"""The user's choices, in ~/.claude/get-advice-config.json."""

import json
import os
from dataclasses import dataclass

from advisor.tools import TOOL_NAMES
from utils.errors import UserError
from utils.files import read_edited_json, write_atomically
from utils.jsontypes import JsonObject
from utils.lock import FileLock
from utils.paths import config_dir
from utils.state import prepare_state_folder, state_path

# How many sessions one conversation may use. Each `reset` starts the next.
EFFORT_SESSIONS = {"low": 1, "medium": 3, "high": 5, "max": 25}
WINDOW_LIMITS = (256, 2**24)


@dataclass(frozen=True)
class Preferences:
    model: str = ""  # empty: a local one is picked
    context: int = 0  # tokens; 0: the default
    effort: str = "medium"
    tools: tuple[str, ...] = TOOL_NAMES
    embed_model: str = ""


def preferences_path() -> str:
    return os.path.join(config_dir(), "get-advice-config.json")


def parse_model(value: object) -> str:
    if not isinstance(value, str) or len(value.split()) > 1 or not value.strip().isprintable():
        raise UserError(f"{value!r} is not a model's name, such as qwen3:8b.")
    return value.strip()


def parse_context(value: object) -> int:
    text = str(value).strip().lower()
    digits = text.removesuffix("k")
    tokens = int(digits) * (1 if digits == text else 1024) if digits.isdecimal() and len(digits) < 10 else -1
    if tokens != 0 and not WINDOW_LIMITS[0] <= tokens <= WINDOW_LIMITS[1]:
        raise UserError(f"{value!r} is not a context size. Give 256 tokens or more, as in 32768 or 32k.")
    return tokens


def parse_effort(value: object) -> str:
    if (effort := str(value).strip().lower()) not in EFFORT_SESSIONS:
        raise UserError(f"{value!r} is not an effort. There are: {', '.join(EFFORT_SESSIONS)}.")
    return effort


def parse_tools(value: object) -> tuple[str, ...]:
    text = ",".join(map(str, value or ["none"])) if isinstance(value, list) else str(value)
    names = text.lower().replace(",", " ").split()
    if names in (["all"], ["none"]):
        return TOOL_NAMES if names == ["all"] else ()
    if unknown := [name for name in names or [""] if name not in TOOL_NAMES]:
        raise UserError(f"{unknown[0]!r} is not a tool. Give all, none, or some of: {', '.join(TOOL_NAMES)}.")
    return tuple(name for name in TOOL_NAMES if name in names)


def refuse_dead_link(path: str) -> None:
    """It is not an absent file: the defaults would choose another model, and offer every tool."""
    if os.path.islink(path) and not os.path.exists(path):
        raise UserError(f"{path} is a link to a file that is missing. Restore that file, or delete the link.")


def stored_preferences() -> JsonObject:
    refuse_dead_link(preferences_path())
    return read_edited_json(preferences_path(), unique_keys=tuple(vars(Preferences())))


def load_preferences() -> Preferences:
    return parse_preferences(stored_preferences())


def parse_preferences(content: JsonObject) -> Preferences:
    stored = {key: value for key, value in content.items() if value is not None}
    try:
        if str(stored.get("version", 1)) != "1":
            raise UserError("its version is not 1. Upgrade hookrack to read it.")
        # A misspelt "tools" would otherwise leave every tool on.
        if unknown := sorted(stored.keys() - {"version", *vars(Preferences())}):
            raise UserError(f"{unknown[0]!r} is not a setting. There are: {', '.join(vars(Preferences()))}.")
        return Preferences(
            parse_model(stored.get("model", "")),
            parse_context(stored.get("context", 0)),
            parse_effort(stored.get("effort", Preferences.effort)),
            parse_tools(stored.get("tools", "all")),
            parse_model(stored.get("embed_model", "")),
        )
    except UserError as error:
        raise UserError(f"{preferences_path()}: {error}") from None


def save_preferences(**changes: object) -> None:
    path = preferences_path()
    prepare_state_folder(state_path("advisor"))
    with FileLock(state_path("advisor", "config.lock")):
        stored = {"version": 1, **stored_preferences(), **changes}
        parse_preferences(stored)  # a command that fails must have changed nothing
        write_atomically(path, json.dumps(stored, indent=2) + "\n")
