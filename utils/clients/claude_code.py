"""Telling Claude Code's payloads from any other's."""

from utils.jsontypes import JsonObject


def is_claude_codes(raw: JsonObject) -> bool:
    """Claude Code gains events and tools, so this asks how they are spelt, not whether they are known."""
    event, tool = raw.get("hook_event_name"), raw.get("tool_name")
    if isinstance(tool, str):
        named = tool.startswith("mcp__") or (tool[:1].isupper() and "_" not in tool)
        return named and (event is None or "transcript_path" in raw or "Tool" in str(event))
    if event is None:
        return not raw.keys().isdisjoint(("prompt", "last_assistant_message", "transcript_path", "source"))
    return str(event)[:1].isupper() and raw.keys().isdisjoint(("tool", "command", "args", "arguments"))
