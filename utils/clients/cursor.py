"""Cursor, by its documentation: it cannot run in the tests. It may also run Claude Code's settings."""

from utils.clients.adapter import Adapter
from utils.clients.carried import carried_text, carry_text
from utils.jsontypes import JsonObject


class CursorAdapter(Adapter):
    name = "cursor"
    events = {  # noqa: RUF012
        "SessionStart": "sessionStart",
        "SessionEnd": "sessionEnd",
        "UserPromptSubmit": "beforeSubmitPrompt",
        "PreToolUse": "preToolUse",
        "PostToolUse": "postToolUse",
        "Stop": "stop",
    }
    tools = "Shell Read Grep Write Delete"
    can_ask = False
    notes_come_late = True
    message_event = "afterAgentResponse"
    windows_shell = "PowerShell"

    def recognises(self, raw: JsonObject) -> bool:
        return (
            not raw.keys().isdisjoint(("cursor_version", "workspace_roots"))
            or raw.get("tool_name") == "Shell"
        )

    def payload(self, raw: JsonObject) -> JsonObject:
        session, event = raw.get("conversation_id") or raw.get("session_id") or "", raw.get("hook_event_name")
        roots = raw.get("workspace_roots") or [""]
        raw = raw | {"session_id": session, "cwd": raw.get("cwd") or roots[0]}
        if event == "beforeShellExecution":
            call = {"tool_name": "Shell", "tool_input": {"command": raw.get("command")}}
            return raw | call | {"hook_event_name": "preToolUse"}
        if event == "beforeReadFile":
            call = {"tool_name": "Read", "tool_input": {"file_path": raw.get("file_path")}}
            return raw | call | {"hook_event_name": "preToolUse"}
        if event == self.message_event:
            carry_text(session, "last_message", raw.get("text") or "")
        if event in ("stop", "Stop"):
            raw["last_assistant_message"] = carried_text(session, "last_message")
            raw["stop_hook_active"] = bool(raw.get("loop_count"))
            if raw.get("status", "completed") != "completed":
                raw["parts"] = []
        return {"source": "startup"} | raw

    def answer(self, payload: JsonObject, answer: JsonObject) -> JsonObject:
        specific = answer.get("hookSpecificOutput", {})
        if reason := specific.get("permissionDecisionReason"):
            return {"permission": "deny", "user_message": reason, "agent_message": reason, **answer}
        if "reason" in answer:
            return {"followup_message": answer["reason"]}
        note = specific.get("additionalContext") if payload["hook_event_name"] != "UserPromptSubmit" else ""
        return {"additional_context": note} if note else {}
