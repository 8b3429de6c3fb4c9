"""A project's lessons that wait for review: ranked, capped, expiring, and never offered twice."""

import time
from zlib import crc32

from utils.jsontypes import JsonObject
from utils.learning.classifier import Lesson
from utils.learning.settings import LEARNING_SETTINGS
from utils.state import StateEdit, project_state_path, read_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, TypedDict

    LessonSource = Literal["prompt", "rescue", "scan"]

    class AdvisorOpinion(TypedDict, total=False):
        advisor: Literal["lesson", "noise", "unsure"]
        suggestion: str

    class _OptionalItemFields(AdvisorOpinion, total=False):
        said: str  # if it came from a transcript

    class QueueItem(_OptionalItemFields):
        id: str
        text: str
        context: str
        kind: str
        score: int
        times: int
        session_id: str
        source: LessonSource
        queued: str


_REPEAT_BONUS = 10
_ADVISOR_BONUS = {"lesson": 30, "noise": -30}


def lesson_id(text: str) -> str:
    """The same for the same words, whatever their case and punctuation."""
    words = "".join(c if c.isalnum() else " " for c in text.casefold().replace("'", "")).split()
    return f"{crc32(' '.join(words).encode()):08x}"


def queue_item(lesson: Lesson, session_id: str, source: "LessonSource") -> "QueueItem":
    return {
        "id": lesson_id(lesson.text),
        "text": lesson.text,
        "context": lesson.context,
        "kind": lesson.kind,
        "score": lesson.score,
        "times": 1,
        "session_id": session_id,
        "source": source,
        "queued": _queue_time(time.time()),
    }


def _queue_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(max(0, seconds)))


def lesson_rank(item: "QueueItem") -> int:
    """What had to be said again matters more."""
    score = item["score"] + _REPEAT_BONUS * min(item["times"] - 1, 3)
    return score + _ADVISOR_BONUS.get(item.get("advisor", ""), 0)


class LessonQueue:
    """`items` wait; `closed` maps the id of each that has left to `applied`, `skipped` or `expired`."""

    def __init__(self, cwd: str) -> None:
        self.cwd = cwd
        self.path = project_state_path(cwd, "learnings.json")
        self.settings, self._config_problems = LEARNING_SETTINGS.inspect(cwd)

    def items(self) -> "list[QueueItem]":
        """Those that wait, best first."""
        return self._tidy(read_state(self.path))

    def known_ids(self) -> set[str]:
        data = read_state(self.path)
        return {item["id"] for item in data.get("items", [])} | set(data.get("closed", {}))

    def captured_today(self) -> bool:
        return read_state(self.path).get("captured_on") == time.strftime("%Y-%m-%d")

    def count_to_announce(self, *, is_heard: bool) -> int:
        """How many wait, on the first start of a day after new ones have come. Otherwise 0."""
        data = read_state(self.path)
        today, ids = time.strftime("%Y-%m-%d"), sorted(item["id"] for item in self._tidy(data))
        if data.get("announced_on") == today or set(ids) <= set(data.get("announced", [])):
            return 0
        if is_heard:
            with StateEdit(self.path, timeout=1, durable=True) as data:
                data |= {"announced_on": today, "announced": ids}
        return len(ids)

    def add(self, found: "list[QueueItem]") -> int:
        """Queue the new ones, and return how many have a place."""
        with StateEdit(self.path, timeout=5, durable=True) as data:
            waiting = {item["id"]: item for item in self._tidy(data)}
            added = set()
            for item in found:
                key = item["id"]
                # A prompt is the person saying it now; a transcript only shows that they once did.
                said_now = item["source"] == "prompt"
                if key in waiting and said_now:
                    waiting[key] |= {"times": waiting[key]["times"] + 1, "queued": item["queued"]}
                elif key not in waiting and data["closed"].get(key) in (None, said_now and "expired"):
                    waiting[key] = item
                    added.add(key)
                else:
                    continue
                if item["source"] != "scan":
                    data["captured_on"] = time.strftime("%Y-%m-%d")
            data["items"] = list(waiting.values())
            return sum(item["id"] in added for item in self._tidy(data))

    def close(self, ids: list[str], outcome: 'Literal["applied", "skipped"]') -> None:
        if not ids:
            return
        with StateEdit(self.path, durable=True) as data:
            data["items"] = [item for item in self._tidy(data) if item["id"] not in ids]
            data["closed"] |= dict.fromkeys(ids, outcome)

    def annotate(self, item_id: str, fields: "AdvisorOpinion") -> None:
        with StateEdit(self.path, durable=True) as data:
            for item in data.get("items", []):
                if item["id"] == item_id:
                    item |= fields

    def _tidy(self, data: JsonObject) -> "list[QueueItem]":
        items: list[QueueItem] = data.setdefault("items", [])
        closed = data.setdefault("closed", {})
        items.sort(key=lambda item: (lesson_rank(item), item["queued"]), reverse=True)
        if self._config_problems:  # they may hide a longer wait or a larger queue
            return items
        now = _queue_time(time.time())
        oldest = _queue_time(time.time() - self.settings["expire_days"] * 86400)
        if items and all(item["queued"] < oldest for item in items):
            # The clock has jumped, or the person was away. Either way they have had no chance to review.
            data["renewed"] = now
        if data.get("renewed", "") < oldest:
            closed.update((item["id"], "expired") for item in items if item["queued"] < oldest)
            items = [item for item in items if item["queued"] >= oldest]
        elif data["renewed"] > now:  # the clock is right again
            data["renewed"] = now
        data["items"] = items = items[: self.settings["queue_limit"]]
        return items
