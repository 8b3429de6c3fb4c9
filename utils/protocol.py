"""What Claude Code sends a hook, what a hook may answer, and how a hook fails."""

import gc
import json
import os
import sys

from utils.export_options import EXPORTED_FOR, WITH_ADAPTERS, WITH_QUESTIONS
from utils.jsontypes import JsonObject
from utils.last_run import record_run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Literal

    Action = Literal[
        "deny", "ask", "approve", "block", "wake", "rewrite", "mask", "saved", "context", "notice",
        "opt-out",
        "capture",  # only in a replay
    ]  # fmt: skip

# Sent by `install` and `doctor`: the hook proves that it starts, and does nothing.
PROBE_EVENT = "HookrackProbe"
# uv and Python also exit 2 when they fail, so an entry asks for another status and maps that to 2.
WAKE_STATUS_VARIABLE = "HOOKRACK_WAKE_STATUS"
WAKE_STATUS = 75  # neither uv, Python nor a shell exits with it
# Set by an entry for another agent. Without it, the payload shows whose it is.
CLIENT_VARIABLE = "HOOKRACK_CLIENT"
_OTHER_CLIENTS_FIELDS = ("timestamp", "turn_id", "cursor_version", "workspace_roots", "tool_call_id")
_USUAL_EVENTS = ("PreToolUse", "PostToolUse", "UserPromptSubmit", "Stop", "SessionStart", PROBE_EVENT)
SHELL_TOOLS = ("Bash", "Monitor", "PowerShell")  # those whose `command` is run
EVENT_BYTES_LIMIT = 64 * 2**20
NOBODY_TO_ASK = "Nobody can be asked now. Skip this, carry on with the rest, and mention it at the end."


def _string_field(source: JsonObject, key: str) -> str:
    value = source.get(key)
    if value is None:
        return ""
    if not isinstance(value, str):
        raise TypeError(f"{key} should be a string, not {type(value).__name__}")
    return value


class Event:
    """One hook payload. An absent string reads as empty; a value of the wrong type is an error."""

    def __init__(self, payload: JsonObject) -> None:
        if not isinstance(payload, dict) or not isinstance(payload.get("tool_input", {}), dict):
            raise TypeError("a hook's input and its tool_input should be JSON objects")
        self.payload = payload
        self.name = _string_field(payload, "hook_event_name")
        self.session_id = _string_field(payload, "session_id")
        self.agent_id = _string_field(payload, "agent_id")
        self.transcript_path = _string_field(payload, "transcript_path")
        self.cwd = _string_field(payload, "cwd")
        self.tool_name = _string_field(payload, "tool_name")
        self.tool_input: JsonObject = payload.get("tool_input", {})

    @property
    def away(self) -> bool:
        """Whether away mode is on. It says nothing about the past, so a `replayed` event ignores it."""
        from utils.away.mode import is_away

        return not self.payload.get("replayed") and is_away()

    @property
    def can_ask(self) -> bool:
        """Whether a question would reach a person. Another agent's adapter says when it would not."""
        return self.payload.get("can_ask") is not False and not self.away

    def parts(self) -> "list[Event]":
        """What a hook is shown: this event, or the calls that another agent's event stands for."""
        if "client" not in self.payload:
            return [self]
        return [Event(self.payload | part) for part in self.payload["parts"]]

    def text(self, key: str) -> str:
        return _string_field(self.payload, key)

    def input_text(self, key: str) -> str:
        return _string_field(self.tool_input, key)


class Reply:
    """A hook's answer. Build one with the functions below.

    `rule` names the cause in `hookrack log` and `hookrack replay`. `notice` is shown to the person and
    never to the model, and may accompany any action but `wake`.
    """

    def __init__(
        self,
        action: "Action",
        text: str = "",
        rule: str = "",
        notice: str = "",
        updated_input: JsonObject | None = None,
        updated_output: object = None,
    ) -> None:
        self.action = action
        self.text = text
        self.rule = rule
        self.notice = notice
        self.updated_input = updated_input
        self.updated_output = updated_output
        self.overridden = action == "opt-out"  # an opt-out was used, even if a person must still agree
        self.note = ""  # for the model, beside a question that only the person reads
        self.unasked = False  # a refusal that stands for a question which nobody could answer

    def __repr__(self) -> str:
        return f"Reply({', '.join(f'{key}={value!r}' for key, value in vars(self).items() if value)})"

    def as_json(self, event_name: str) -> JsonObject:
        """What Claude Code reads on stdout. It drops an answer with a null in it, so none is sent."""
        answer: JsonObject = {"systemMessage": self.notice} if self.notice else {}
        specific: JsonObject = {}
        if self.action == "approve":
            specific = {"decision": {"behavior": "allow"}}
        elif self.action == "deny" and event_name == "PermissionRequest":
            specific = {"decision": {"behavior": "deny", "message": self.text}}
        elif self.action in ("deny", "ask"):
            specific = {"permissionDecision": self.action, "permissionDecisionReason": self.text}
            specific |= {"additionalContext": self.note} if self.note and self.action == "ask" else {}
        elif self.action == "block":
            answer |= {"decision": "block", "reason": self.text}
        elif self.action in ("context", "rewrite", "mask", "saved") and self.text:
            specific = {"additionalContext": self.text}
        if self.updated_input is not None:
            specific["updatedInput"] = self.updated_input
        if self.updated_output is not None:
            specific["updatedToolOutput"] = self.updated_output
        if specific:
            answer["hookSpecificOutput"] = {"hookEventName": event_name, **specific}
        return answer


def deny(reason: str, rule: str = "") -> Reply:
    """Refuse a tool call. The reason names the better thing to do, and the opt-out."""
    return Reply("deny", reason, rule)


def ask(reason: str, rule: str = "") -> Reply:
    """Have the person decide. With nobody there, Claude Code refuses."""
    return Reply("ask", reason, rule)


def approve(reason: str, rule: str = "") -> Reply:
    """Answer a PermissionRequest with the person's own yes. Never send it on anyone else's word."""
    return Reply("approve", reason, rule)


def saved_first(note: str, rule: str = "") -> Reply:
    """Let a call through because what it destroys is in a snapshot. The note says how to get it back."""
    return Reply("saved", note, rule)


def mask_output(tool_response: object, note: str = "", rule: str = "") -> Reply:
    """Replace a tool's output. Claude Code ignores one that is not in the shape of its `tool_response`."""
    return Reply("mask", note, rule, updated_output=tool_response)


def rewrite(tool_input: JsonObject, note: str = "", rule: str = "") -> Reply:
    """Replace a tool's whole input. No `allow` goes with it: that would skip the permission prompt."""
    return Reply("rewrite", note, rule, updated_input=tool_input)


def block(reason: str, rule: str = "") -> Reply:
    """Keep a stopping agent going."""
    return Reply("block", reason, rule)


def wake(reason: str, rule: str = "") -> Reply:
    """Exit 2 with `reason` on stderr: the only answer that StopFailure and TeammateIdle heed."""
    return Reply("wake", reason, rule)


def add_context(text: str, notice: str = "", rule: str = "") -> Reply:
    """Give the model something to read. With a `rule`, `hookrack log` shows it too."""
    return Reply("context", text, rule, notice)


def tell_person(notice: str) -> Reply:
    return Reply("notice", notice=notice)


def opted_out(rule: str) -> Reply:
    """Let through what `rule` would have stopped. Claude Code hears nothing; `hookrack log` does."""
    return Reply("opt-out", rule=rule)


def _named_client() -> str:
    return os.environ.get(CLIENT_VARIABLE) or EXPORTED_FOR


def _is_usual(payload: JsonObject) -> bool:
    """Whether it is so plainly Claude Code's that the adapters need not be loaded."""
    tool = str(payload.get("tool_name", "Bash"))
    return (
        payload.get("hook_event_name") in _USUAL_EVENTS
        and payload.keys().isdisjoint(_OTHER_CLIENTS_FIELDS)
        and (tool.startswith("mcp__") or (tool[:1].isupper() and tool != "Shell"))
        and not isinstance(payload.get("tool_input"), str)
    )


def read_event() -> Event:
    data = sys.stdin.buffer.read(EVENT_BYTES_LIMIT + 1)
    if len(data) > EVENT_BYTES_LIMIT:
        raise ValueError(f"a hook's input is limited to {EVENT_BYTES_LIMIT >> 20} MB")
    payload = json.loads(data.decode(errors="replace"))
    if WITH_ADAPTERS and isinstance(payload, dict) and (_named_client() or not _is_usual(payload)):
        from utils.clients.translate import adapter_for, neutral_payload

        is_probe = payload.get("hook_event_name") == PROBE_EVENT
        if not is_probe and (adapter := adapter_for(payload, _named_client())):
            payload = neutral_payload(adapter, payload)
    if not WITH_ADAPTERS and isinstance(payload, dict):
        from utils.clients.claude_code import is_claude_codes
        from utils.errors import UserError

        if not is_claude_codes(payload):
            raise UserError("This hook works in Claude Code alone, and did not check another agent's event.")
    return Event(payload)


def settle_reply(hook: str, event: Event, reply: Reply) -> Reply:
    """What holds for every hook: a question that nobody can answer is a refusal, and messages are signed."""
    if WITH_QUESTIONS and reply.action == "ask" and not event.can_ask:
        reply.action, reply.unasked = "deny", True
        reply.text += f"\n{NOBODY_TO_ASK}"
    reply.text, reply.notice = (
        message if not message or message.startswith(hook) else f"{hook}: {message}"
        for message in (reply.text, reply.notice)
    )
    return reply


def send_answer(event: Event, answer: JsonObject) -> None:
    """Print an answer to Claude Code, in the form of whichever agent sent the event."""
    if WITH_ADAPTERS and "client" in event.payload:
        from utils.clients.translate import client_answer

        answer = client_answer(event.payload, answer)
    if answer:
        print(json.dumps(answer), flush=True)


def failure_status(event: Event | None) -> int:
    """1, which is loud and blocks nothing. But Copilot refuses a call whose hook does not exit 0."""
    client = event.text("client") if event else _named_client()
    return int(client != "copilot" and "COPILOT_CLI" not in os.environ)


def send_reply(event: Event, reply: Reply) -> int:
    """Write the answer, and return the exit status that goes with it."""
    if reply.action == "wake":
        sys.stderr.buffer.write(reply.text.encode(errors="replace"))
        return int(os.environ.get(WAKE_STATUS_VARIABLE, 2))
    send_answer(event, reply.as_json(event.name or "PreToolUse"))
    return 0


def record_decision(hook: str, event: Event, reply: Reply) -> None:
    if reply.action in ("context", "notice") and not reply.rule:
        return
    from utils.journal import log_decision

    subjects = map(
        event.tool_input.get, ("command", "file_path", "notebook_path", "path", "description", "to")
    )
    log_decision(
        hook=hook,
        event=event.name,
        client=event.text("client"),
        action=reply.action,
        rule=reply.rule or hook,
        opt_out="used" if reply.overridden else "",
        unasked="yes" if reply.unasked else "",
        session_id=event.session_id,
        cwd=event.cwd,
        tool=event.tool_name,
        tool_use_id=event.text("tool_use_id"),
        subject=next(
            (s for s in subjects if isinstance(s, str)), event.text("last_assistant_message")[-300:]
        ),
        reason=reply.text,
    )


def record_crash(hook: str, error: BaseException) -> None:
    import traceback

    from utils.journal import log_error

    frame = traceback.extract_tb(error.__traceback__)[-1]
    log_error(hook, f"{type(error).__name__}: {error} ({os.path.basename(frame.filename)}:{frame.lineno})")


def run_hook(handle: "Callable[[Event], Reply | None]", *, silent: bool = False, name: str = "") -> None:
    """Answer the event on stdin.

    A crash is logged for `doctor`. Then a guard fails loud, with a traceback and exit 1, which blocks
    nothing; a `silent` hook exits 0 and prints nothing. A `name` begins each message, and stands in the
    log whatever the file is called.
    """
    hook = name or os.path.basename(sys.argv[0]).removesuffix(".py")
    gc.set_threshold(100_000)  # hooks build trees and tables, which frequent collections walk for nothing
    event = None
    try:
        event = read_event()
        if event.name == PROBE_EVENT:
            print(json.dumps({"ready": hook}))
            return
        record_run(hook)
        if decisions := [(part, reply) for part in event.parts() if (reply := handle(part))]:
            part, reply = min(decisions, key=lambda d: (d[1].action != "deny", d[1].action != "ask"))
            status = send_reply(event, settle_reply(name, part, reply))
            record_decision(hook, part, reply)
            sys.exit(status)
        else:
            send_answer(event, {})
    except Exception as error:
        record_crash(hook, error)
        if not silent and failure_status(event):
            raise
    finally:
        gc.freeze()  # spares the collection at exit, a tenth of a quiet hook's time
