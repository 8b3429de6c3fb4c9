"""Run several hooks on one event in a single process, and merge their answers.

Each argument is NAME[?][-][:WORD...]=MATCHER. `?` marks a hook that fails silently, and `-` one whose
messages do not begin with its name. With words, the hook is only loaded when the tool's input holds one.
"""

import json
import re
import sys

from utils.last_run import record_run
from utils.protocol import (
    PROBE_EVENT,
    Event,
    Reply,
    failure_status,
    read_event,
    record_crash,
    record_decision,
    send_answer,
    settle_reply,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from utils.protocol import Action

    Handler = Callable[[Event], Reply | None]

STRONGEST_FIRST: "tuple[Action, ...]" = ("deny", "ask", "approve", "block", "rewrite", "context")
MATCHED_FIELDS = ("tool_name", "source", "trigger", "reason", "agent_type")


def matches(matcher: str, value: str) -> bool:
    if matcher.replace("|", "").replace("_", "").isalnum():
        names = matcher.split("|")
        return value in names or (value == "Agent" and "Task" in names)
    if matcher.endswith(".*") and matcher[:-2].isidentifier():  # `mcp__.*`, without compiling it
        return matcher[:-2] in value
    return matcher in ("", "*") or re.search(matcher, value) is not None


class Member:
    def __init__(self, argument: str) -> None:
        head, _, self.matcher = argument.partition("=")
        name, *self.words = head.split(":")
        self.name = name.rstrip("?-")
        self.silent = "?" in name
        self.signature = "" if "-" in name else self.name

    def load(self) -> "Handler":
        """The hook's `handle`. The catalog's loader would cost more than all the hooks together."""
        handle: Handler = __import__(f"hooks.{self.name}", fromlist=["handle"]).handle
        return handle

    def view_of(self, event: Event) -> Event | None:
        """A copy of what Claude Code would send the hook's own entry, or None if it would not start it."""
        texts = [text for text in event.tool_input.values() if isinstance(text, str)]
        if self.words and not any(word in text for word in self.words for text in texts):
            return None
        payload = event.payload | ({"tool_input": dict(event.tool_input)} if event.tool_name else {})
        value = next((event.text(field) for field in MATCHED_FIELDS if field in payload), None)
        if value is None or matches(self.matcher, value):
            return Event(payload)
        if (event.name, value) == ("PreToolUse", "Monitor") and matches(self.matcher, "Bash"):
            as_bash = {
                key: text for key, text in event.tool_input.items() if key in ("command", "description")
            }
            return Event(payload | {"tool_name": "Bash", "tool_input": as_bash})
        return None

    def decisions_on(self, event: Event) -> list[tuple[Event, Reply]]:
        """Each reply, with what the hook saw. Another agent's patch is one event for each file."""
        decisions = []
        for part in event.parts():
            if seen := self.view_of(part):
                record_run(self.name)
                reply = self.load()(seen)
                # Claude Code ignores a rewrite of a Monitor command that was shown as Bash.
                if reply and (reply.action != "rewrite" or seen.tool_name == part.tool_name):
                    decisions.append((seen, settle_reply(self.signature, seen, reply)))
        return decisions


def merge(replies: list[Reply], event_name: str) -> dict[str, object]:
    """One answer. The strongest action wins and gives every reason; context and notices always arrive."""

    def texts(*actions: str) -> str:
        return "\n\n".join(r.text for action in actions for r in replies if r.action == action and r.text)

    action = next(a for a in STRONGEST_FIRST if a == "context" or any(r.action == a for r in replies))
    rewrites = [reply.updated_input for reply in replies if reply.action == "rewrite" and action != "deny"]
    notices = "\n".join(reply.notice for reply in replies if reply.notice)
    decision = Reply(action, texts("deny", "ask", "block"), notice=notices).as_json(event_name)
    # A refused call destroys and changes nothing, so the notes on that would mislead.
    note = texts("context") if action == "deny" else texts("context", "rewrite", "saved", "mask")
    if action == "ask":  # its reason goes only to the person
        note = "\n\n".join(filter(None, (note, *(reply.note for reply in replies))))
    output = next((reply.updated_output for reply in replies if reply.action == "mask"), None)
    extras = Reply("context", note, "", "", rewrites[-1] if rewrites else None, output).as_json(event_name)
    if specific := decision.get("hookSpecificOutput", {}) | extras.get("hookSpecificOutput", {}):
        decision["hookSpecificOutput"] = specific
    return decision


def run_together(arguments: list[str]) -> int:
    members = [Member(argument) for argument in arguments]
    try:
        event = read_event()
    except Exception as error:
        record_crash("one_process", error)
        if all(member.silent for member in members) or not failure_status(None):
            return 0
        raise
    if event.name == PROBE_EVENT:
        print(json.dumps({"ready": [member.load().__module__ for member in members]}))
        return 0

    decisions = []
    failed = False
    stdout, sys.stdout = sys.stdout, sys.stderr  # a stray print would cost every hook its answer
    for member in members:
        try:
            decisions += [(member.name, *decision) for decision in member.decisions_on(event)]
        except (Exception, SystemExit) as error:
            record_crash(member.name, error)
            if not member.silent:
                failed = True
                sys.excepthook(type(error), error, error.__traceback__)
    sys.stdout = stdout
    answer = merge([reply for _, _, reply in decisions], event.name or "PreToolUse")
    send_answer(event, answer)
    for decision in decisions:
        record_decision(*decision)
    return failure_status(event) if failed and not answer else 0
