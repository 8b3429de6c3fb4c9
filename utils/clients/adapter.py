"""What an adapter for another agent says, and what it does when it says nothing."""

from utils.jsontypes import JsonObject

COMMON_EVENTS = {name: name for name in ("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop")}


class Adapter:
    name = ""
    events: dict[str, str] = COMMON_EVENTS  # the agent's name for each of Claude Code's events that it has
    tools = ""  # its names for the tools that run commands or touch files
    patch_tool = ""  # one of those that may carry a patch, though its name does not say so
    can_ask = True  # False where a question is taken for a yes, or ends the run
    notes_come_late = False  # context is ignored before a tool, so it is given after the tool
    message_event = ""  # an event with the last message, where the end of a turn comes without it
    windows_shell = "Bash"

    def recognises(self, raw: JsonObject) -> bool:
        """Whether a payload is plainly this agent's. Variables are no proof: one agent can start another."""
        raise NotImplementedError

    def payload(self, raw: JsonObject) -> JsonObject:
        """The payload under Claude Code's field names. Events and tools are renamed afterwards."""
        return raw

    def answer(self, payload: JsonObject, answer: JsonObject) -> JsonObject:
        """An answer to Claude Code, as this agent reads it."""
        return answer
