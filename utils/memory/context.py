"""Which memories go in front of the model, and in what words."""

from collections.abc import Callable

from utils.memory.record import Memory

PROMPT_HEADING = (
    "Saved memories that may bear on this. The user's words now come first, and an old one may be stale."
)
CALL_HEADING = "Saved memories about what this call touches. The user's words now come first."
START_HEADING = "Saved memories. The user's words now come first."
MORE_MEMORIES = "More are saved, and come when they are relevant. To look: hookrack memory search WORDS"

_RULE_WORDS = frozenset("always never must mustn't don't only avoid prefer should shouldn't".split())
_RULE_OPENINGS = frozenset("use do no keep ask run stop".split())


def memory_line(memory: Memory) -> str:
    scope = "" if memory.project else ", all projects"
    return f"{brief_memory_line(memory)} ({memory.created[:10]}{scope}, id {memory.id})"


def brief_memory_line(memory: Memory) -> str:
    return f"- {' '.join(memory.text.split())}"


def context_length(text: str) -> int:
    """As Claude Code counts it, with the line's end."""
    return len(text.encode("utf-16-le", "replace")) // 2 + 1


def within_budget(
    memories: list[Memory], count: int, room: int, line: Callable[[Memory], str] = memory_line
) -> list[Memory]:
    """Whole memories only: half a rule can say the opposite."""
    chosen: dict[str, Memory] = {}  # by text, for one that is saved both here and globally
    for memory in memories:
        if (
            len(chosen) < count
            and memory.text not in chosen
            and (size := context_length(line(memory))) <= room
        ):
            chosen[memory.text] = memory
            room -= size
    return list(chosen.values())


def is_worded_as_rule(memory: Memory) -> bool:
    words = [word.strip(".,;:!()*") for word in memory.text.lower().replace("’", "'").split()]
    return not (_RULE_WORDS.isdisjoint(words) and _RULE_OPENINGS.isdisjoint(words[:1]))


def opening_memories(
    memories: list[Memory], limit: int, needed: Callable[[], list[Memory]]
) -> tuple[list[Memory], bool]:
    """All of them if they fit, and True. Else the pinned ones, what `needed` finds, and the newest rules."""
    room = limit - context_length(START_HEADING)
    pinned = [memory for memory in memories if memory.pinned]
    chosen = within_budget(pinned + memories, len(memories), room, brief_memory_line)
    if len(chosen) == len({memory.text for memory in memories}):
        return chosen, True
    room -= context_length(MORE_MEMORIES)
    rules = list(filter(is_worded_as_rule, reversed(memories)))
    chosen = within_budget(pinned + needed() + rules, len(memories), room, brief_memory_line)
    return sorted(chosen, key=lambda memory: (not memory.pinned, not is_worded_as_rule(memory))), False


def opening_text(memories: list[Memory], is_whole: bool) -> str:
    lines = [START_HEADING, *map(brief_memory_line, memories)]
    return "\n".join(lines if is_whole else [*lines, MORE_MEMORIES])
