"""Finding the best lessons in transcripts of any size, in bounded memory."""

import os
from collections.abc import Iterable

from utils.learning.classifier import find_lessons
from utils.learning.queue import queue_item
from utils.transcript.reader import may_hold_typed_text, read_forward

TYPE_CHECKING = False
if TYPE_CHECKING:
    from utils.learning.queue import LessonSource, QueueItem


def mine_transcripts(
    paths: Iterable[str], known: set[str], limit: int, source: "LessonSource", session_id: str = ""
) -> "list[QueueItem]":
    """Up to `limit` queue items that are not `known`, best first."""
    best: dict[str, QueueItem] = {}
    for path in paths:
        session = session_id or os.path.basename(path).removesuffix(".jsonl")
        for entry in read_forward(path, keep=may_hold_typed_text):
            if entry.sidechain or not entry.typed:
                continue
            for lesson in find_lessons(entry.typed):
                item = queue_item(lesson, session, source)
                if item["id"] not in known:
                    best.setdefault(item["id"], item | {"said": entry.timestamp})
                if len(best) > limit:
                    del best[min(best, key=lambda key: best[key]["score"])]
    return sorted(best.values(), key=lambda item: -item["score"])
