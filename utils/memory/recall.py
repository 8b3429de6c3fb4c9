"""What memory_recall gives at a session's start, with a prompt and at a tool call: each once in a context."""

from collections.abc import Callable

from utils.config import Setting, Settings
from utils.memory.context import (
    CALL_HEADING,
    PROMPT_HEADING,
    context_length,
    memory_line,
    opening_memories,
    opening_text,
    within_budget,
)
from utils.memory.project import project_names
from utils.memory.record import GLOBAL_SCOPE, Memory
from utils.memory.tie_files import memory_file_stamp, saved_stamps, tied_records
from utils.protocol import Event, Reply, add_context, tell_person
from utils.state import StateEdit, read_state, session_state_path
from utils.transcript.machine_text import is_machine_text, without_insertions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from utils.memory.store import MemoryStore

CONTEXT_LIMIT = 9980  # Claude Code hides context past 10,000 characters, and the hook's name comes first
PROMPTS_AFTER_COMPACTION = 3


def _at_most(limit: int) -> Callable[[int], str | None]:
    return lambda value: f"must be at most {limit}: Claude Code hides more" if value > limit else None


RECALL_SETTINGS = Settings(
    "memory_recall",
    max_memories=Setting(5, "The most memories to add to one prompt or tool call."),
    max_characters=Setting(2500, "The most text to add to one prompt or tool call.", check=_at_most(9000)),
    start_characters=Setting(
        CONTEXT_LIMIT,
        "The most text to add at a session's start and after a compaction. 0 adds none.",
        check=_at_most(CONTEXT_LIMIT),
    ),
)


def _latest_prompts(transcript_path: str) -> str:
    from itertools import islice

    from utils.transcript.reader import may_hold_typed_text, read_backward

    typed = (entry.typed for entry in read_backward(transcript_path, keep=may_hold_typed_text))
    return "\n".join(islice(filter(None, typed), PROMPTS_AFTER_COMPACTION))


class SessionRecall:
    """Its state has `given`, the ids in the context, and `at_calls`, those that each agent got at a call."""

    def __init__(self, event: Event) -> None:
        self.event = event
        self.path = session_state_path(event.session_id, "memory_recall.json")
        self.settings = RECALL_SETTINGS.load(event.cwd)
        self.warnings: list[str] = []

    def open_store(self) -> "MemoryStore":
        from utils.memory.store import MemoryStore

        return MemoryStore(self.event.cwd, warnings=self.warnings)

    def with_warnings(self, reply: Reply | None) -> Reply | None:
        """They go to the error log, except the one that the person must hear before their next push."""
        for warning in dict.fromkeys(self.warnings):
            from utils.journal import log_error
            from utils.memory.store import FIRST_SYNC_NOTICE

            if warning == FIRST_SYNC_NOTICE:
                reply = reply or tell_person("")
                reply.notice = warning
            else:
                log_error(
                    "memory_recall", warning, "Run `hookrack memory list` to see whether it is still so."
                )
        return reply

    def at_start(self) -> Reply | None:
        earlier: list[str] = []
        if self.event.text("source") in ("compact", "clear") and read_state(self.path):
            with StateEdit(self.path, timeout=1) as state:
                earlier = state.pop("given", [])
                state.get("at_calls", {}).pop("", None)
        store, count = self.open_store(), self.settings["max_memories"]

        def needed() -> list[Memory]:
            if self.event.text("source") != "compact":
                return []
            return store.recall(_latest_prompts(self.event.transcript_path), count, also=earlier[:count])

        memories = store.memories_in_time()
        given = set(read_state(self.path).get("given", []))  # a resumed session still has them
        chosen, is_whole = opening_memories(memories, self.settings["start_characters"], needed)
        known = {memory.text for memory in memories if memory.id in given}
        if not (chosen := [memory for memory in chosen if memory.text not in known]):
            return None
        texts = {memory.text for memory in chosen}
        ids = [memory.id for memory in memories if memory.text in texts]
        with StateEdit(self.path, timeout=1) as state:
            ids.sort(key=lambda id: earlier.index(id) if id in earlier[:count] else count)
            state["given"] = list(dict.fromkeys(state.get("given", []) + ids))
        return add_context(opening_text(chosen, is_whole), rule="memories-at-start")

    def for_prompt(self) -> Reply | None:
        prompt = self.event.text("prompt")
        if is_machine_text(prompt):
            return None
        found = self.open_store().recall(without_insertions(prompt), self.settings["max_memories"])
        if not found:
            return None
        with StateEdit(self.path, timeout=1) as state:
            given = state.get("given", [])  # the most recently relevant first
            chosen = self._unseen(found, given, PROMPT_HEADING)
            relevant = [memory.id for memory in found if memory in chosen or memory.id in given]
            state["given"] = list(dict.fromkeys(relevant + given))
        return self._reply(PROMPT_HEADING, chosen, "memories-for-prompt")

    def for_call(self, command: str, files: list[str]) -> Reply | None:
        """Given even if the context has it from the start, which may lie hundreds of calls back."""
        if saved_stamps()[0] != memory_file_stamp():
            self.open_store().refresh_ties()
        projects = [*project_names(self.event.cwd), GLOBAL_SCOPE]
        given = read_state(self.path).get("at_calls", {}).get(self.event.agent_id, [])
        ours = [Memory(**record) for record in tied_records() if record["project"] in projects]
        if all(memory.id in given for memory in ours):
            return None
        from utils.memory.ties import touched_memories

        if not (found := touched_memories(ours, self.event.cwd, command, files)):
            return None
        with StateEdit(self.path, timeout=1) as state:  # calls run side by side
            given = state.setdefault("at_calls", {}).setdefault(self.event.agent_id, [])
            chosen = self._unseen(found, given, CALL_HEADING)
            given += [memory.id for memory in chosen]
            if not self.event.agent_id:
                state["given"] = list(dict.fromkeys([m.id for m in chosen] + state.get("given", [])))
        return self._reply(CALL_HEADING, chosen, "memories-for-call")

    def _unseen(self, found: list[Memory], given: list[str], heading: str) -> list[Memory]:
        known = {memory.text for memory in found if memory.id in given}
        room = self.settings["max_characters"] - context_length(heading)
        return within_budget([m for m in found if m.text not in known], self.settings["max_memories"], room)

    def _reply(self, heading: str, chosen: list[Memory], rule: str) -> Reply | None:
        return add_context("\n".join([heading, *map(memory_line, chosen)]), rule=rule) if chosen else None
