"""Reading the dated learnings files that a repository holds, as memories."""

import json
import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from cli.memory.export_file import written_details
from utils.errors import UserError
from utils.files import read_edited_text
from utils.jsontypes import JsonObject
from utils.learning.daily_file import split_learning
from utils.memory.record import Memory, new_memory

LIST_ITEM = re.compile(r" ?(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s+)?(.*)")
DETAIL_LINE = re.compile(r"(?i)\s*(?:[-*+]\s+)?[*_]*(trigger|path|command)s?[*_]*:(?:\*\*|__)?\s+(.*)")


def list_items(text: str) -> Iterator[tuple[int, list[str]]]:
    """The lines of each top-level item of a Markdown list, with the number of the first."""
    item: list[str] = []
    start, is_fenced, after_blank = 0, False, False
    for number, line in enumerate([*text.splitlines(), "#"], 1):
        is_fence = line.lstrip().startswith(("```", "~~~"))
        is_fenced ^= is_fence
        opening = None if is_fenced else LIST_ITEM.fullmatch(line)
        is_outside = line[:1].strip() and (after_blank or is_fence or line.startswith(("#", "---")))
        if item and (opening or is_outside):
            yield start, item
            item = []
        if opening:
            start, item = number, [opening[1]]
        elif item and not is_fence:
            item.append(line)
        after_blank = not line.strip()


def _text_and_details(lines: list[str]) -> tuple[str, JsonObject]:
    """/reflect puts the details in a comment. A person writes `triggers: npm, yarn` on a line below."""
    words, written = lines[0].split(), {}
    for line in lines[1:]:
        if detail := DETAIL_LINE.fullmatch(line):
            written[f"{detail[1].lower()}s"] = detail[2].replace("`", "")
        else:
            words += line.split()
    text, comment = split_learning(" ".join(words))
    return text, written_details(json.loads(comment or "{}") | written | {"pinned": None})


def _created(path: Path) -> str:
    try:
        return f"{date.fromisoformat(path.name[:10])}T00:00:00Z"
    except ValueError:
        return ""


def is_learnings_path(path: str) -> bool:
    return Path(path).is_dir() or path.lower().endswith((".md", ".markdown"))


def read_learnings(place: str, project: str, warnings: list[str]) -> list[Memory]:
    """From a file, or a folder of them. Many people write these, so one bad entry costs only itself."""
    found = Path(place).rglob("*") if Path(place).is_dir() else [Path(place)]
    memories = []
    for path in sorted(path for path in found if not path.is_dir() and is_learnings_path(str(path))):
        if path.stem.lower() == "readme" and path != Path(place):
            continue
        items = list(list_items(read_edited_text(path)))
        if not items:
            warnings.append(f'{path} has no list items. Write each lesson as a line that starts with "- ".')
        for number, item in items:
            try:
                text, details = _text_and_details(item)
                memories.append(new_memory(text, project, "learnings", _created(path), **details))
            except (UserError, ValueError) as error:
                warnings.append(f"{path}, line {number}, was left out: {error}")
    return memories
