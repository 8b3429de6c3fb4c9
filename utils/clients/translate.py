"""The way in and the way out for another agent: its payload becomes Claude Code's, and the answer its own."""

import os
import sys

from utils.clients.adapter import Adapter
from utils.clients.bridged import OpenCodeAdapter, PiAdapter
from utils.clients.carried import hold_note, take_notes
from utils.clients.claude_code import is_claude_codes
from utils.clients.codex import CodexAdapter
from utils.clients.copilot import CopilotAdapter
from utils.clients.cursor import CursorAdapter
from utils.clients.gemini import GeminiAdapter
from utils.clients.qwen import QwenAdapter
from utils.clients.tool_calls import NEUTRAL_TOOLS, neutral_calls
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.paths import config_dir, is_within

# In the order in which they are tried on a payload that names no agent: the least telling signs come last.
ADAPTERS: dict[str, Adapter] = {
    kind.name: kind()
    for kind in (
        CursorAdapter,
        CodexAdapter,
        GeminiAdapter,
        QwenAdapter,
        CopilotAdapter,
        OpenCodeAdapter,
        PiAdapter,
    )
}
_EXPORT_HINT = (
    f"Name the agent with `hookrack install --for CLIENT` or `export --for`: {', '.join(ADAPTERS)}."
)


def adapter_for(raw: JsonObject, named: str) -> Adapter | None:
    """None stands for Claude Code. A payload that is nobody's is an error, so that `doctor` shows it."""
    if named and named not in ADAPTERS:
        raise UserError(f"There is no adapter for {named!r}. {_EXPORT_HINT}")
    if not named and is_within(str(raw.get("transcript_path")), config_dir()) and is_claude_codes(raw):
        return None
    if adapter := ADAPTERS.get(named) or next((a for a in ADAPTERS.values() if a.recognises(raw)), None):
        return adapter
    if is_claude_codes(raw):
        return None
    if str(raw.get("tool_name")).lower() in NEUTRAL_TOOLS and raw.get("hook_event_name") == "PreToolUse":
        return ADAPTERS["opencode"]  # someone's own bridge: Claude Code's answers, and no questions
    about = ", ".join(str(raw[key])[:40] for key in ("hook_event_name", "tool_name") if key in raw)
    about = about or f"with the fields {', '.join(list(raw)[:8]) or 'none'}"
    raise UserError(
        f"This event ({about}) is from no agent that hookrack knows, and was not checked. {_EXPORT_HINT}"
    )


def _dialog_subject(payload: JsonObject) -> str:
    """With no transcript to look in, only the event says what a permission dialog is about."""
    about = payload.get("tool_input") or payload.get("details")
    return str((isinstance(about, dict) and about.get("command")) or payload.get("message") or "")


def _announces_a_call(event: str, payload: JsonObject) -> bool:
    is_early = event.lower().startswith(("pre", "before"))
    return is_early and not payload.keys().isdisjoint(("tool_name", "command", "file_path"))


def neutral_payload(adapter: Adapter, raw: JsonObject) -> JsonObject:
    """Claude Code's payload, with `client`, `can_ask`, and in `parts` what differs for each call."""
    payload = adapter.payload(raw)
    own_name = payload.get("hook_event_name") or payload.get("hookName")
    if not own_name:
        raise UserError(
            f"This is no event of {adapter.name}, and was not checked: it has no hook_event_name."
        )
    event = next((event for event, own in adapter.events.items() if own == own_name), own_name)
    if event not in adapter.events and _announces_a_call(str(event), payload):
        raise UserError(
            f"{event} is no event of {adapter.name} that hookrack knows, so its call was not checked."
        )
    cwd = payload.get("cwd") or os.getcwd()
    os.environ.setdefault("CLAUDE_PROJECT_DIR", cwd)  # a call's own folder must not move the project
    parts: list[JsonObject] = [{}] if event in adapter.events and event != "PostToolUse" else []
    if event == "PreToolUse":
        shell = adapter.windows_shell if sys.platform == "win32" else "Bash"
        parts = neutral_calls(payload.get("tool_name") or "", payload.get("tool_input"), cwd, shell)
    elif event == "Notification" and "permission" in f"{own_name}{payload.get('notification_type')}".lower():
        parts = [{"notification_type": "permission_prompt", "message": _dialog_subject(payload)}]
    neutral: JsonObject = {"hook_event_name": event, "cwd": cwd, "client": adapter.name, "tool_input": {}}
    # Our readers know only Claude Code's transcripts.
    return {"parts": parts, "can_ask": adapter.can_ask} | payload | neutral | {"transcript_path": ""}


def client_answer(payload: JsonObject, answer: JsonObject) -> JsonObject:
    """What to print for a `neutral_payload`, given the answer that Claude Code would have had."""
    adapter, event = ADAPTERS[payload["client"]], payload["hook_event_name"]
    specific = dict(answer.get("hookSpecificOutput", {}))
    if specific.pop("updatedInput", None):  # it names Claude Code's arguments, and so does its note
        specific.pop("additionalContext", None)
    if adapter.notes_come_late:
        session = payload.get("session_id") or ""
        if event == "PreToolUse" and "additionalContext" in specific:
            hold_note(session, specific.pop("additionalContext"))
        elif event == "PostToolUse" and (notes := take_notes(session)):
            specific = {"hookEventName": event, "additionalContext": notes}
    answer = {key: value for key, value in answer.items() if key != "hookSpecificOutput"}
    return adapter.answer(payload, answer | ({"hookSpecificOutput": specific} if len(specific) > 1 else {}))
