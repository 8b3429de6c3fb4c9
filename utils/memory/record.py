"""One memory, in the form that both stores and an export share."""

import time

from utils.errors import UserError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict, TypeGuard

    class MemoryDetails(TypedDict, total=False):
        """Stored only where they are set."""

        triggers: list[str]  # searched, but not shown to the model
        paths: list[str]
        commands: list[str]
        pinned: bool

    class MemoryRecord(MemoryDetails):
        id: str
        text: str
        project: str
        created: str
        source: str


MEMORY_TEXT_LIMIT = 2000
MEMORY_LIST_LIMIT = 50
MEMORY_LIST_ITEM_LIMIT = 200
GLOBAL_SCOPE = ""  # the `project` of a memory that holds everywhere
MEMORY_FIELDS = ("id", "text", "project", "created", "source")
MEMORY_LISTS = ("triggers", "paths", "commands")
MEMORY_DETAILS = (*MEMORY_LISTS, "pinned")


class Memory:
    def __init__(
        self,
        id: str,
        text: str,
        project: str,
        created: str,
        source: str,
        triggers: list[str] | None = None,
        paths: list[str] | None = None,
        commands: list[str] | None = None,
        pinned: bool = False,
    ) -> None:
        self.id = id
        self.text = text
        self.project = project
        self.created = created  # UTC, as 2026-01-31T09:30:00Z
        self.source = source
        self.triggers = triggers or []
        self.paths = paths or []
        self.commands = commands or []
        self.pinned = pinned

    def details(self) -> "MemoryDetails":
        return {key: value for key in MEMORY_DETAILS if (value := getattr(self, key))}  # type: ignore[return-value]

    def as_json(self) -> "MemoryRecord":
        return {
            "id": self.id,
            "text": self.text,
            "project": self.project,
            "created": self.created,
            "source": self.source,
            **self.details(),
        }

    def changed(self, **fields: object) -> "Memory":
        copy = Memory(**vars(self))
        vars(copy).update(fields)
        return copy

    def content(self) -> str:
        """The same for two memories that say the same thing in one project."""
        return f"{self.project}\n{' '.join(self.text.casefold().split()).rstrip('.')}"

    def __repr__(self) -> str:
        return f"Memory({self.id!r}, {self.text!r})"


def _detail_problem(key: str, value: object) -> str | None:
    if key == "pinned":
        return None if isinstance(value, bool) else '"pinned" must be true or false.'
    if key not in MEMORY_LISTS:
        return f'"{key}" is not a field.'
    is_list = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return None if is_list else f'"{key}" must be a list of strings.'


def is_memory_record(record: object) -> "TypeGuard[MemoryRecord]":
    """Whether it is what `Memory.as_json` gives."""
    return (
        isinstance(record, dict)
        and {*map(type, map(record.get, MEMORY_FIELDS))} == {str}
        and not any(_detail_problem(key, record[key]) for key in record.keys() - MEMORY_FIELDS)
    )


def _checked_text(text: str) -> str:
    import unicodedata

    from utils.spoken_secrets import redact_typed
    from utils.text import printable

    text = unicodedata.normalize("NFC", printable(text).removeprefix("\ufeff")).strip()
    if len(text) > MEMORY_TEXT_LIMIT:
        raise UserError(
            f"A memory is limited to {MEMORY_TEXT_LIMIT:,} characters, and this has {len(text):,}. "
            "Store each fact on its own."
        )
    if redact_typed(text) != text:
        raise UserError("That looks like it holds a secret. Say where the secret is kept, not what it is.")
    return text


def _checked_list(key: str, items: list[str]) -> list[str]:
    if len(items) > MEMORY_LIST_LIMIT or any(len(item) > MEMORY_LIST_ITEM_LIMIT for item in items):
        limits = f"{MEMORY_LIST_LIMIT} {key} of {MEMORY_LIST_ITEM_LIMIT} characters each"
        raise UserError(f"A memory is limited to {limits}.")
    return list(dict.fromkeys(filter(None, map(_checked_text, items))))


def revised_memory(memory: Memory, text: str | None = None, **details: object) -> Memory:
    """A copy with these fields, checked and tidied. It keeps its id."""
    if text is not None and not (text := _checked_text(text)):
        raise UserError("A memory needs some text.")
    for key, value in details.items():
        if problem := _detail_problem(key, value):
            raise UserError(problem)
        details[key] = _checked_list(key, value) if isinstance(value, list) else value
    return memory.changed(text=text or memory.text, **details)


def _memory_id(content: str) -> str:
    import hashlib

    return hashlib.sha256(content.encode(errors="backslashreplace")).hexdigest()[:12]


def new_memory(text: str, project: str, source: str, created: str = "", **details: object) -> Memory:
    """Its id follows from its first text, so storing it twice, anywhere, keeps one."""
    from utils.text import printable

    created = created or time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    memory = revised_memory(Memory("", "", printable(project), created, printable(source)), text, **details)
    memory.id = _memory_id(memory.content())
    return memory


def merge_additions(stored: list[Memory], wanted: list[Memory]) -> tuple[list[Memory], list[str]]:
    """What to store for each of `wanted`, and the ids of those that are new.

    One that is there already gains the triggers, paths, commands and pin that it lacks.
    """
    by_content = {memory.content(): memory for memory in stored}
    taken = {memory.id for memory in stored}
    merged, fresh = [], []
    for memory in wanted:
        if known := by_content.get(memory.content()):
            lists = {key: [*{}.fromkeys(getattr(known, key) + getattr(memory, key))] for key in MEMORY_LISTS}
            memory = known.changed(pinned=known.pinned or memory.pinned, **lists)
        else:
            while memory.id in taken:  # by a memory that began with this text, and was edited
                memory = memory.changed(id=_memory_id(memory.id))
            taken.add(memory.id)
            fresh.append(memory.id)
        by_content[memory.content()] = memory
        merged.append(memory)
    return merged, fresh
