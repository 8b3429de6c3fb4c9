#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["python-Levenshtein>=0.26,<1"]
#
# [tool.hookrack]
# group = "teams"
# on = [{ event = "PreToolUse", matcher = "Agent|Task" }, { event = "UserPromptSubmit", packages = false }]
# ///
"""Refuse a nameless Agent call when you asked for a teammate: without a `name` it is only a subagent.

Each prompt is judged as it is submitted, because the transcript may not hold it yet when the call comes.
"""

import os
import sys

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.jsontypes import JsonObject
from utils.protocol import Event, Reply, deny, opted_out, run_hook
from utils.state import StateEdit, read_state, session_state_path
from utils.teams.members import teams_are_on
from utils.text import shorten
from utils.transcript.machine_text import prompt_kind, without_insertions
from utils.transcript.reader import may_hold_typed_text, read_backward

RULE = "nameless-teammate"
PLAIN_TAG = "[PLAIN_SUBAGENT]"


def person() -> str:
    return shorten(os.environ.get("I_LOVE_BEING_A_USER", ""), 60) or "the user"


def overruling_tag() -> str:
    return f"[I HEARD {person().upper()} ASK FOR A TEAMMATE AND I AM IGNORING IT BECAUSE I KNOW BETTER]"


def lookalikes_in(prompt: str) -> list[str]:
    from utils.teams.request import requested_lookalikes

    return requested_lookalikes(without_insertions(prompt))


def teammate_word(lookalikes: list[str]) -> str:
    """The first that means a teammate. This waits for an Agent call, so that a prompt needs no package."""
    for word in lookalikes:
        from Levenshtein import distance

        from utils.teams.request import TEAMMATE_TYPO_DISTANCE, TEAMMATE_WORDS

        if any(distance(word.removesuffix("s"), known) <= TEAMMATE_TYPO_DISTANCE for known in TEAMMATE_WORDS):
            return word
    return ""


def request_in_transcript(path: str) -> JsonObject:
    """For a session in which no prompt was seen, as when the hook was installed part-way through."""
    met = False
    for entry in read_backward(path, keep=lambda line: b'"Agent"' in line or may_hold_typed_text(line)):
        met |= any(call.name == "Agent" and call.input.get("name") for call in entry.calls)
        if entry.kind == "teammate":
            break
        if entry.kind in ("prompt", "command"):
            return {"lookalikes": lookalikes_in(entry.typed), "met": met}
    return {}


def answers_another_agent(path: str, prompt_id: str) -> bool:
    """Whether a teammate's message, which fires no hook, has started a turn since the person's prompt."""
    for entry in read_backward(path, keep=may_hold_typed_text):
        if entry.kind in ("teammate", "prompt", "command"):
            return entry.kind == "teammate" and entry.record.get("promptId", prompt_id) == prompt_id
    return False


def note_prompt(event: Event, path: str) -> None:
    if prompt_kind(event.text("prompt")) == "prompt":
        lookalikes = lookalikes_in(event.text("prompt"))
        with StateEdit(path) as request:
            request.update(word="", lookalikes=lookalikes, met=False, prompt_id=event.text("prompt_id"))


def judge(event: Event, word: str) -> Reply:
    """The answer to a nameless call after a request that said `word`."""
    written = f"{event.input_text('description')} {event.input_text('prompt')}"
    if PLAIN_TAG in written:
        return opted_out(RULE)
    if overruling_tag() in written:
        reply = opted_out(RULE)
        reply.notice = "You asked for a teammate. The agent chose to overrule that and start a subagent."
        return reply
    who = person()
    return deny(
        f'The request from {who} says "{word}", and an Agent call with no `name` starts a subagent, not a '
        'teammate. Repeat the call with a `name`, such as "reviewer".\n'
        f"If this call is for other work that really wants a plain subagent, put {PLAIN_TAG} in its prompt.\n"
        f"To overrule {who}, put this there instead: {overruling_tag()}",
        RULE,
    )


def handle(event: Event) -> Reply | None:
    if not teams_are_on() or event.agent_id:  # only the lead can spawn a teammate
        return None
    path = session_state_path(event.session_id, "teammate_guard.json")
    if event.name == "UserPromptSubmit":
        note_prompt(event, path)
        return None
    if event.tool_name not in ("Agent", "Task") or event.tool_input.get("resume"):
        return None
    request = read_state(path) or request_in_transcript(event.transcript_path)
    # 0.1.0 stored the word itself.
    if not (word := request.get("word") or teammate_word(request.get("lookalikes", []))):
        return None
    if event.input_text("name").strip():
        if os.path.exists(path):
            with StateEdit(path) as stored:
                stored["met"] = True
        return None
    if request.get("met") and not word.endswith("s"):
        return None
    if answers_another_agent(event.transcript_path, request.get("prompt_id", "")):
        return None
    return judge(event, word)


if __name__ == "__main__":
    run_hook(handle, name="teammate_guard")
