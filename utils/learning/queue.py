"""A project's lessons that wait for review: ranked, capped, expiring, and never offered twice."""

import time
from zlib import crc32

from utils.jsontypes import JsonObject
from utils.learning.classifier import Lesson
from utils.learning.settings import LEARNING_SETTINGS
from utils.state import StateEdit, project_state_path, read_state

_REPEAT_BONUS = 10
_ADVISOR_BONUS = {"lesson": 30, "noise": -30}


def lesson_id(text: str) -> str:
    """The same for the same words, whatever their case and punctuation."""
    words = "".join(c if c.isalnum() else " " for c in text.casefold().replace("'", "")).split()
    return f"{crc32(' '.join(words).encode()):08x}"


def queue_item(lesson: Lesson, session_id: str, source: str) -> JsonObject:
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


def lesson_rank(item: JsonObject) -> int:
    """What had to be said again matters more."""
    score: int = item["score"] + _REPEAT_BONUS * min(item["times"] - 1, 3)
    return score + _ADVISOR_BONUS.get(item.get("advisor", ""), 0)


class LessonQueue:
    """`items` wait; `closed` maps the id of each that has left to `applied`, `skipped` or `expired`."""

    def __init__(self, cwd: str) -> None:
        self.path = project_state_path(cwd, "learnings.json")
        self.settings = LEARNING_SETTINGS.load(cwd)

    def items(self) -> list[JsonObject]:
        """Those that wait, best first."""
        return self._tidy(read_state(self.path))

    def known_ids(self) -> set[str]:
        data = read_state(self.path)
        return {item["id"] for item in data.get("items", [])} | set(data.get("closed", {}))

    def captured_today(self) -> bool:
        return read_state(self.path).get("captured_on") == time.strftime("%Y-%m-%d")

    def add(self, found: list[JsonObject]) -> int:
        """Queue the new ones, and return how many have a place."""
        with StateEdit(self.path, timeout=5) as data:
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

    def close(self, ids: list[str], outcome: str) -> None:
        with StateEdit(self.path) as data:
            data["items"] = [item for item in self._tidy(data) if item["id"] not in ids]
            data["closed"] |= dict.fromkeys(ids, outcome)

    def annotate(self, item_id: str, fields: JsonObject) -> None:
        with StateEdit(self.path) as data:
            for item in data.get("items", []):
                if item["id"] == item_id:
                    item |= fields

    def _tidy(self, data: JsonObject) -> list[JsonObject]:
        oldest = _queue_time(time.time() - self.settings["expire_days"] * 86400)
        items = data.get("items", [])
        data.setdefault("closed", {}).update((i["id"], "expired") for i in items if i["queued"] < oldest)
        fresh = [item for item in items if item["queued"] >= oldest]
        fresh.sort(key=lambda item: (lesson_rank(item), item["queued"]), reverse=True)
        data["items"] = fresh = fresh[: self.settings["queue_limit"]]
        return fresh
