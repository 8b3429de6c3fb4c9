"""The repository's dated learnings files, one Markdown list a day."""

import os
import time

from utils.errors import UserError
from utils.files import read_edited_text
from utils.learning.settings import LEARNING_SETTINGS
from utils.paths import is_within, session_root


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


def append_learning(path: str, text: str) -> None:
    """Add a list item, unless it is there. What a person wrote in the file is left byte for byte."""
    existing = learnings_text(path)
    if f"- {text}" in map(str.strip, existing.splitlines()):
        return
    if existing.strip():
        opening = "" if existing.endswith("\n") else "\n"
    else:
        opening = f"# Learnings, {os.path.basename(path).removesuffix('.md')}\n\n"
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "a+b") as file:
        file.seek(0)
        line_end = "\r\n" if file.readline().endswith(b"\r\n") else "\n"
        file.write(f"{opening}- {text}\n".replace("\n", line_end).encode())
