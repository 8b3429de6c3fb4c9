"""Run several hooks on one event in a single process: what the entries of `install --fast` start.

Each argument is NAME=MATCHER. A `?` after the name marks a hook that fails silently.
"""

import json
import os
import re
import sys

sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__)))))

from utils.protocol import PROBE_EVENT, Event, Reply, read_event, record_crash, record_decision

STRONGEST_FIRST = ("deny", "ask", "block", "rewrite")
MATCHED_FIELDS = ("tool_name", "source", "trigger", "reason", "agent_type")


def matches(matcher: str, value: str) -> bool:
    if matcher.replace("|", "").replace("_", "").isalnum():
        names = matcher.split("|")
        return value in names or (value == "Agent" and "Task" in names)
    return matcher in ("", "*") or re.search(matcher, value) is not None


def event_for(matcher: str, event: Event) -> Event | None:
    """A copy of what the client would send an entry with this matcher, or None if it would not start it."""
    payload = event.payload | ({"tool_input": dict(event.tool_input)} if event.tool_name else {})
    value = next((event.text(field) for field in MATCHED_FIELDS if field in payload), None)
    if value is None or matches(matcher, value):
        return Event(payload)
    if (event.name, value) == ("PreToolUse", "Monitor") and matches(matcher, "Bash"):
        as_bash = {
            key: event.tool_input[key] for key in ("command", "description") if key in event.tool_input
        }
        return Event(payload | {"tool_name": "Bash", "tool_input": as_bash}) if "command" in as_bash else None
    return None


def merge(replies: list[Reply], event_name: str) -> dict[str, object]:
    """One answer. The strongest action wins and gives every reason; context and notices always arrive."""

    def texts(*actions: str) -> str:
        return "\n\n".join(r.text for action in actions for r in replies if r.action == action and r.text)

    action = next((a for a in STRONGEST_FIRST if any(reply.action == a for reply in replies)), "context")
    rewrites = [reply.updated_input for reply in replies if reply.action == "rewrite" and action != "deny"]
    notices = "\n".join(reply.notice for reply in replies if reply.notice)
    decision = Reply(action, texts("deny", "ask", "block"), notice=notices).as_json(event_name)
    note = texts("context", "rewrite") if rewrites else texts("context")
    extras = Reply("context", note, updated_input=rewrites[-1] if rewrites else None).as_json(event_name)
    if specific := decision.get("hookSpecificOutput", {}) | extras.get("hookSpecificOutput", {}):
        decision["hookSpecificOutput"] = specific
    return decision


def main(members: list[str]) -> int:
    decisions = []
    failed = False
    stdout, sys.stdout = sys.stdout, sys.stderr  # a stray print would cost every hook its answer
    try:
        event = read_event()
    except Exception as error:
        record_crash("one_process", error)
        if all(member.partition("=")[0].endswith("?") for member in members):
            return 0
        raise
    for member in members:
        marked, _, matcher = member.partition("=")
        name = marked.removesuffix("?")
        try:
            if seen := event_for(matcher, event):
                handle = __import__(f"hooks.{name}", fromlist=["handle"]).handle
                reply = None if event.name == PROBE_EVENT else handle(seen)
                if reply and (reply.action != "rewrite" or seen.tool_name == event.tool_name):
                    decisions.append((name, seen, reply))
        except (Exception, SystemExit) as error:
            if event.name == PROBE_EVENT:
                raise
            record_crash(name, error if isinstance(error, Exception) else RuntimeError(f"exit({error})"))
            if name == marked:
                failed = True
                sys.excepthook(type(error), error, error.__traceback__)
    answer = merge([reply for _, _, reply in decisions], event.name or "PreToolUse")
    if event.name == PROBE_EVENT:
        answer = {"ready": "one_process"}
    if answer:
        print(json.dumps(answer), file=stdout, flush=True)
    for decision in decisions:
        record_decision(*decision)
    return int(failed and not answer)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
