#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "memory"
# slow = true
# on = [
#     { event = "UserPromptSubmit", timeout = 30 },
#     { event = "SessionStart", matcher = "compact", timeout = 30 },
# ]
# ///
"""Put the few saved memories that bear on a prompt in front of the model, and nothing when none does.

Each is given once in a context. A compaction starts a new one, so those that the session last needed
are given again.
"""

import os
import sys

# For a copy that needs no utils/ beside it: hookrack export memory_recall
sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))

from utils.config import Setting, Settings
from utils.memory.record import Memory
from utils.memory.store import MemoryStore
from utils.protocol import Event, Reply, add_context, run_hook
from utils.state import StateEdit, read_state, session_state_path
from utils.transcript.machine_text import is_machine_text, without_insertions

SETTINGS = Settings(
    "memory_recall",
    max_memories=Setting(5, "The most memories to add at once."),
    max_characters=Setting(
        2500,
        "The most text to add at once.",
        check=lambda value: "must be at most 9000: the client hides longer context" if value > 9000 else None,
    ),
)
HEADING = (
    "Saved memories that may bear on this. The user's words now come first, and an old one may be stale."
)
PROMPTS_AFTER_COMPACTION = 3


def memory_line(memory: Memory) -> str:
    scope = "" if memory.project else ", all projects"
    return f"- {' '.join(memory.text.split())} ({memory.created[:10]}{scope}, id {memory.id})"


def within_budget(memories: list[Memory], count: int, characters: int) -> list[Memory]:
    """Whole memories only: half a rule can say the opposite."""
    chosen: dict[str, Memory] = {}  # by text, for one that is saved both here and globally
    room = characters - len(HEADING)
    for memory in memories:
        size = len(memory_line(memory)) + 1
        if len(chosen) < count and size <= room and memory.text not in chosen:
            chosen[memory.text] = memory
            room -= size
    return list(chosen.values())


def latest_prompts(transcript_path: str) -> str:
    from itertools import islice

    from utils.transcript.reader import may_hold_typed_text, read_backward

    typed = (entry.typed for entry in read_backward(transcript_path, keep=may_hold_typed_text))
    return "\n".join(islice(filter(None, typed), PROMPTS_AFTER_COMPACTION))


def handle(event: Event) -> Reply | None:
    path = session_state_path(event.session_id, "memory_recall.json")
    earlier: list[str] = []
    if event.agent_id:
        return None
    if event.name == "SessionStart" and event.text("source") == "compact":
        text = latest_prompts(event.transcript_path)
        if read_state(path):
            with StateEdit(path, timeout=1) as state:
                earlier = state.pop("given", [])
    elif event.name == "UserPromptSubmit" and not is_machine_text(event.text("prompt")):
        text = without_insertions(event.text("prompt"))
    else:
        return None

    settings = SETTINGS.load(event.cwd)
    store = MemoryStore(event.cwd)
    found = store.recall(text, settings["max_memories"], also=earlier[: settings["max_memories"]])
    for warning in store.warnings:
        from utils.journal import log_error

        log_error("memory_recall", warning, "Check hooks.memory in hookrack.json, and the server it names.")
    if not found:
        return None

    with StateEdit(path, timeout=1) as state:
        given = state.get("given", [])  # the most recently relevant first
        known = {memory.text for memory in found if memory.id in given}
        unseen = [memory for memory in found if memory.text not in known]
        chosen = within_budget(unseen, settings["max_memories"], settings["max_characters"])
        relevant = [memory.id for memory in found if memory in chosen or memory.id in given]
        state["given"] = list(dict.fromkeys(relevant + given))
    return add_context("\n".join([HEADING, *map(memory_line, chosen)])) if chosen else None


if __name__ == "__main__":
    run_hook(handle, silent=True)
