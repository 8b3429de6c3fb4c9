"""Gemini CLI. With no terminal a question ends its run, and a payload does not say whether there is one."""

from utils.clients.adapter import Adapter
from utils.jsontypes import JsonObject

_GEMINI_EVENTS = {
    "UserPromptSubmit": "BeforeAgent",
    "PreToolUse": "BeforeTool",
    "PostToolUse": "AfterTool",
    "Stop": "AfterAgent",
}


class GeminiAdapter(Adapter):
    name = "gemini"
    events = _GEMINI_EVENTS | {name: name for name in ("SessionStart", "SessionEnd", "Notification")}
    tools = "run_shell_command read_file read_many_files grep_search replace write_file"
    can_ask = False
    notes_come_late = True
    windows_shell = "PowerShell"

    def recognises(self, raw: JsonObject) -> bool:
        event = raw.get("hook_event_name")
        return event in (*_GEMINI_EVENTS.values(), "PreCompress") or (
            "timestamp" in raw and ".gemini" in str(raw.get("transcript_path"))
        )

    def payload(self, raw: JsonObject) -> JsonObject:
        return raw | {
            "prompt": (raw.get("prompt") or "").rpartition("</hook_context>")[2].strip(),
            "last_assistant_message": raw.get("prompt_response"),
        }

    def answer(self, payload: JsonObject, answer: JsonObject) -> JsonObject:
        specific = answer.pop("hookSpecificOutput", {})
        if "permissionDecision" in specific:
            return answer | {"decision": "deny", "reason": specific["permissionDecisionReason"]}
        if specific:
            answer["hookSpecificOutput"] = specific | {
                "hookEventName": self.events[specific["hookEventName"]]
            }
        return answer
