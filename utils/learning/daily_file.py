"""The repository's dated learnings files, one Markdown list a day."""

import json
import os
import time

from utils.errors import UserError
from utils.files import flush_to_disk, read_edited_text
from utils.learning.settings import LEARNING_SETTINGS
from utils.paths import is_within, session_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from utils.memory.record import Memory


def todays_learnings_path(cwd: str) -> str:
    root = session_root(cwd)
    path = os.path.join(root, LEARNING_SETTINGS.load(cwd)["folder"], time.strftime("%Y-%m-%d.md"))
    if not is_within(os.path.realpath(path), root):
        raise UserError(
            f"{path} is a link out of the repository. Set hooks.learnings.folder to another place."
        )
    return os.path.normpath(path)


def learnings_text(path: str) -> str:
    return read_edited_text(path) if os.path.exists(path) else ""


def has_learnings_entry(path: str) -> bool:
    """Whether the file holds more than headings."""
    return any(line.strip() and not line.startswith("#") for line in learnings_text(path).splitlines())


def split_learning(item: str) -> tuple[str, str]:
    """An entry's text, and the JSON in the comment that carries its triggers, paths and commands."""
    text, opening, comment = item.rpartition(" <!-- {")
    return (text, "{" + comment.removesuffix("-->")) if opening and item.endswith("-->") else (item, "")


def append_learning(path: str, memory: "Memory") -> None:
    details = json.dumps(memory.changed(pinned=False).details(), ensure_ascii=False).replace(">", "\\u003e")
    heading = f"# Learnings, {os.path.basename(path).removesuffix('.md')}\n\n"
    append_list_item(path, heading, memory.text, "" if details == "{}" else f" <!-- {details} -->")


def append_list_item(path: str, heading: str, text: str, comment: str = "") -> None:
    """Add an item, unless it is there. What a person wrote in the file is left byte for byte."""
    existing = learnings_text(path)
    if f"- {text}" in (split_learning(line.strip())[0] for line in existing.splitlines()):
        return
    opening = ("" if existing.endswith("\n") else "\n") if existing.strip() else heading
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "a+b") as file:
        file.seek(0)
        line_end = "\r\n" if file.readline().endswith(b"\r\n") else "\n"
        file.write(f"{opening}- {text}{comment}\n".replace("\n", line_end).encode())
    flush_to_disk(path)
