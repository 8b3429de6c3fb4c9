"""Qwen Code. It has Claude Code's events and answers, with Gemini CLI's tools."""

from utils.clients.adapter import COMMON_EVENTS, Adapter
from utils.jsontypes import JsonObject


class QwenAdapter(Adapter):
    name = "qwen"
    events = COMMON_EVENTS | {
        name: name for name in ("PostToolUse", "Notification", "StopFailure", "SessionEnd")
    }
    tools = "run_shell_command monitor read_file grep_search edit write_file"
    notes_come_late = True

    def recognises(self, raw: JsonObject) -> bool:
        return (
            not raw.keys().isdisjoint(("tool_call_id", "submitted_prompt"))
            or ".qwen" in str(raw.get("transcript_path"))
            or ("timestamp" in raw and "permission_mode" in raw)
            or raw.get("tool_name") in ("run_shell_command", "read_file", "write_file", "grep_search")
        )

    def payload(self, raw: JsonObject) -> JsonObject:
        if raw.get("hook_event_name") != "UserPromptSubmit":
            return raw
        # The event comes again after each tool call, with no prompt.
        prompt = raw.get("submitted_prompt") or raw.get("prompt")
        return raw | ({"prompt": prompt} if prompt else {"parts": []})
