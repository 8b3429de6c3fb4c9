"""GitHub Copilot CLI. It also runs the hooks in a project's .claude/settings.json."""

import json
import time

from utils.clients.adapter import COMMON_EVENTS, Adapter
from utils.jsontypes import JsonObject
from utils.transcript.lines import lines_backward

_COPILOT_CAMEL_CASE = {"sessionId": "session_id", "toolName": "tool_name", "toolArgs": "tool_input"}
_COPILOT_LAG_SECONDS = 1.0


def _closing_message(transcript_path: str) -> str | None:
    """None while the transcript ends on a prompt or a tool call, and so has not caught up."""
    for _, line in lines_backward(transcript_path, 2**22):
        if b'.message"' in line and line.rstrip().endswith(b"}"):
            record = json.loads(line)
            if record["type"] in ("assistant.message", "user.message"):
                closes = record["type"] == "assistant.message" and not record["data"].get("toolRequests")
                return str(record["data"].get("content") or "") if closes else None
    return None


def _copilots_last_message(transcript_path: str) -> str:
    """It may be written a moment after the stop. An earlier one, like "Let me look:", would seem a stall."""
    deadline = time.monotonic() + (_COPILOT_LAG_SECONDS if transcript_path else 0)
    while (message := _closing_message(transcript_path)) is None and time.monotonic() < deadline:
        time.sleep(0.02)
    return message or ""


class CopilotAdapter(Adapter):
    name = "copilot"
    events = COMMON_EVENTS | {"SessionEnd": "SessionEnd"}
    tools = "Bash PowerShell Read Grep Edit Write"
    patch_tool = "Edit"

    def recognises(self, raw: JsonObject) -> bool:
        """Asked after the other agents that stamp their payloads."""
        return ("timestamp" in raw and ("session_id" in raw or "sessionId" in raw)) or (
            raw.get("tool_name") == "Edit" and isinstance(raw.get("tool_input"), str)
        )

    def payload(self, raw: JsonObject) -> JsonObject:
        raw = {_COPILOT_CAMEL_CASE.get(key, key): value for key, value in raw.items()}
        if "tool_input" in raw and "toolResult" not in raw:
            raw.setdefault("hook_event_name", "PreToolUse")
        if isinstance(raw.get("tool_input"), str) and raw["tool_input"].startswith('{"'):
            raw["tool_input"] = json.loads(raw["tool_input"])  # as its documentation has `toolArgs`
        if str(raw.get("tool_name")).lower() in ("grep", "rg"):
            raw["tool_input"] = {"output_mode": "files_with_matches"} | raw["tool_input"]
        if raw.get("source") == "new":
            raw["source"] = "startup"
        if raw.get("hook_event_name") == "Stop":
            raw["last_assistant_message"] = _copilots_last_message(raw.get("transcript_path") or "")
        return raw

    def answer(self, payload: JsonObject, answer: JsonObject) -> JsonObject:
        """An entry under `preToolUse` is heard only at the top level, and so is context under any."""
        specific = dict(answer.get("hookSpecificOutput", {}))
        lifted = {key: value for key, value in specific.items() if key != "hookEventName"}
        if specific.pop("additionalContext", ""):
            answer = answer | {"hookSpecificOutput": specific}
        return answer | lifted
