"""OpenCode and pi, which load JavaScript. Their bridges, in cli/clients/, speak Claude Code's protocol."""

from utils.clients.adapter import COMMON_EVENTS, Adapter
from utils.jsontypes import JsonObject


def _before_tool(name: object, arguments: object) -> JsonObject:
    return {"hook_event_name": "PreToolUse", "tool_name": name, "tool_input": arguments}


class OpenCodeAdapter(Adapter):
    name = "opencode"
    events = COMMON_EVENTS | {"Notification": "Notification"}
    tools = "bash read grep edit write apply_patch"
    can_ask = False

    def recognises(self, raw: JsonObject) -> bool:
        """The two arguments of `tool.execute.before`, from someone's own plugin."""
        return isinstance(raw.get("output"), dict) and "args" in raw["output"] and "input" in raw

    def payload(self, raw: JsonObject) -> JsonObject:
        prompt = raw.get("prompt")
        if isinstance(prompt, str) and prompt[:1] == prompt[-1:] == '"':  # as `opencode run` quotes it
            return raw | {"prompt": prompt[1:-1].replace('\\"', '"')}
        if not self.recognises(raw):
            return raw
        session = {"session_id": raw["input"].get("sessionID")}
        return raw | session | _before_tool(raw["input"].get("tool"), raw["output"]["args"])


class PiAdapter(Adapter):
    name = "pi"
    tools = "bash powershell read grep edit write"

    def recognises(self, raw: JsonObject) -> bool:
        """The `tool_call` event as it is, from someone's own extension."""
        return raw.get("type") == "tool_call"

    def payload(self, raw: JsonObject) -> JsonObject:
        if self.recognises(raw):
            raw = raw | _before_tool(raw.get("toolName"), raw.get("input"))
        given = raw.get("tool_input")
        if isinstance(given, dict) and isinstance(given.get("path"), str):  # pi reads @name as name
            return raw | {"tool_input": given | {"path": given["path"].removeprefix("@")}}
        return raw
