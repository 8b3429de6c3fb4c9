"""Codex. It reads Claude Code's answers, but runs a command that a hook wanted to ask about."""

from utils.clients.adapter import COMMON_EVENTS, Adapter
from utils.jsontypes import JsonObject


class CodexAdapter(Adapter):
    name = "codex"
    events = COMMON_EVENTS | {"Notification": "PermissionRequest", "SessionEnd": "SessionEnd"}
    tools = "Bash apply_patch"
    can_ask = False
    windows_shell = "PowerShell"

    def recognises(self, raw: JsonObject) -> bool:
        return "turn_id" in raw or raw.get("tool_name") == "apply_patch"
