"""One memory, in the form that both stores and an export share."""

import time

from utils.errors import UserError
from utils.jsontypes import JsonObject

MEMORY_TEXT_LIMIT = 2000
GLOBAL_SCOPE = ""  # the `project` of a memory that holds everywhere


class Memory:
    def __init__(self, id: str, text: str, project: str, created: str, source: str) -> None:
        self.id = id
        self.text = text
        self.project = project
        self.created = created  # UTC, as 2026-01-31T09:30:00Z
        self.source = source

    def as_json(self) -> JsonObject:
        return dict(vars(self))

    def __repr__(self) -> str:
        return f"Memory({self.id!r}, {self.text!r})"


def is_memory_record(record: object) -> bool:
    """Whether it is what `Memory.as_json` gives."""
    fields = {"id", "text", "project", "created", "source"}
    return isinstance(record, dict) and record.keys() == fields and {*map(type, record.values())} == {str}


def new_memory(text: str, project: str, source: str, created: str = "") -> Memory:
    """Check and tidy a text. Its id follows from its content, so storing it twice, anywhere, keeps one."""
    import hashlib
    import unicodedata

    from utils.spoken_secrets import redact_typed
    from utils.text import printable

    text = unicodedata.normalize("NFC", printable(text).removeprefix("\ufeff")).strip()
    if not text:
        raise UserError("A memory needs some text.")
    if len(text) > MEMORY_TEXT_LIMIT:
        raise UserError(
            f"A memory is limited to {MEMORY_TEXT_LIMIT:,} characters, and this has {len(text):,}. "
            "Store each fact on its own."
        )
    if redact_typed(text) != text:
        raise UserError("That looks like it holds a secret. Say where the secret is kept, not what it is.")
    project = printable(project)
    essence = " ".join(text.casefold().split()).rstrip(".")
    digest = hashlib.sha256(f"{project}\n{essence}".encode()).hexdigest()
    created = created or time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    return Memory(digest[:12], text, project, created, printable(source))
