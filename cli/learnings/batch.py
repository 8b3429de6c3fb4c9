"""Applying what the person decided about a batch of lessons. All of it is checked before any is done.

Every step can be repeated, and the queue is closed last, so running a batch again mends a failure half-way.
"""

import os
import tomllib
from dataclasses import dataclass, field
from typing import Literal

from cli.learnings.distilling import refuse_bare_failure, related_memories
from cli.learnings.instructions import add_instruction, instruction_path
from cli.learnings.review import PromptReview
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.learning.daily_file import append_learning, learnings_text, todays_learnings_path
from utils.learning.queue import LessonQueue
from utils.learning.settings import LEARNING_SETTINGS
from utils.memory.record import GLOBAL_SCOPE, MEMORY_DETAILS, Memory, new_memory
from utils.memory.store import MemoryStore, forgotten_ids

BATCH_BYTES = 2**20
BATCH_FIELDS: dict[str, type] = {"lessons": list, "skip": list, "forget": list, "reviewed": str}
LESSON_FIELDS: dict[str, type] = {
    "text": str,
    "home": str,
    "global": bool,
    "ids": list,
    "replaces": list,
    "triggers": list,
    "paths": list,
    "commands": list,
    "pinned": bool,
}
KIND_NAMES = {list: "a list", str: "a string", bool: "true or false"}


@dataclass
class PlannedLesson:
    memory: Memory
    home: Literal["memory", "instruction"]
    file: str | None
    ids: list[str] = field(default_factory=list)
    replaces: list[str] = field(default_factory=list)


def checked_fields(value: object, fields: dict[str, type]) -> JsonObject:
    if not isinstance(value, dict):
        raise UserError("It must be a [[lessons]] table.")
    for key, given in value.items():
        if key not in fields:
            raise UserError(f'"{key}" is not a field (there are: {", ".join(fields)}).')
        if not isinstance(given, fields[key]):
            raise UserError(f'"{key}" must be {KIND_NAMES[fields[key]]}.')
        if key != "lessons" and isinstance(given, list) and not all(isinstance(item, str) for item in given):
            raise UserError(f'"{key}" must be a list of strings.')
    return value


def parse_batch(data: bytes) -> JsonObject:
    """It is TOML because Claude Code asks about any heredoc with `{"` in it, whatever a skill allows."""
    if len(data) > BATCH_BYTES:
        raise UserError(f"A batch is limited to {BATCH_BYTES >> 20} MB.")
    try:
        return checked_fields(tomllib.loads(data.decode("utf-8-sig")), BATCH_FIELDS)
    except (ValueError, RecursionError) as error:
        raise UserError(f"The batch is not valid TOML: {error}.") from None
    except UserError as error:
        raise UserError(f"The batch: {error}") from None


def plan_lesson(given: object, store: MemoryStore) -> PlannedLesson:
    lesson = checked_fields(given, LESSON_FIELDS)
    text, home, is_global = " ".join(lesson.get("text", "").split()), lesson.get("home"), lesson.get("global")
    refuse_bare_failure(text)
    details = {key: lesson[key] for key in MEMORY_DETAILS if key in lesson}
    memory = new_memory(text, GLOBAL_SCOPE if is_global else store.projects[0], "reflect", "", **details)
    if home == "instruction":
        file: str | None = instruction_path(os.getcwd(), bool(is_global), memory.paths)
    elif home in ("memory", None):
        store.require_certain_store()
        LEARNING_SETTINGS.load_strict(os.getcwd())
        file = None if is_global else todays_learnings_path(os.getcwd())
    else:
        raise UserError('"home" must be "memory" or "instruction". For an enforced rule, use /rule.')
    if file:
        learnings_text(file)  # one that cannot be read stops this before anything is stored
    return PlannedLesson(memory, home or "memory", file, lesson.get("ids", []), lesson.get("replaces", []))


def record_lesson(lesson: PlannedLesson, store: MemoryStore) -> JsonObject:
    memory = lesson.memory
    if lesson.home == "instruction" and lesson.file:
        add_instruction(lesson.file, memory.text, memory.paths)
        return {"text": memory.text, "memory_id": None, "file": lesson.file}
    stored, _ = store.add(memory.text, source="reflect", is_global=not memory.project, **memory.details())
    if lesson.file:
        append_learning(lesson.file, memory)
    return {"text": stored.text, "memory_id": stored.id, "file": lesson.file}


class Batch:
    def __init__(self, batch: JsonObject, store: MemoryStore) -> None:
        self.store = store
        self.queue = LessonQueue(os.getcwd())
        self.review = PromptReview(os.getcwd())
        self.lessons = []
        for number, lesson in enumerate(batch.get("lessons", []), 1):
            try:
                self.lessons.append(plan_lesson(lesson, store))
            except UserError as error:
                raise UserError(f"Lesson {number}: {error}") from None
        self.skip: list[str] = batch.get("skip", [])
        self.applied = [id for lesson in self.lessons for id in lesson.ids]
        if unknown := set(self.skip + self.applied) - self.queue.known_ids():
            raise UserError(f"No waiting lesson has the id {min(unknown)}. See: hookrack learnings list")
        outdated = {*batch.get("forget", []), *(id for lesson in self.lessons for id in lesson.replaces)}
        outdated -= forgotten_ids()
        self.outdated = store.find(sorted(outdated)) if outdated else []
        self.reviewed = self.review.ids_through(batch["reviewed"]) if batch.get("reviewed") else []

    def preview(self) -> JsonObject:
        """With the stored memories that each lesson may repeat or contradict."""
        texts = [" ".join([lesson.memory.text, *lesson.memory.triggers]) for lesson in self.lessons]
        lessons = [
            {"text": lesson.memory.text, "home": lesson.home, "file": lesson.file, "related": related}
            for lesson, related in zip(self.lessons, related_memories(texts, self.store), strict=True)
        ]
        return self._outcome(lessons, self.outdated)

    def apply(self) -> JsonObject:
        lessons = [{"home": lesson.home} | record_lesson(lesson, self.store) for lesson in self.lessons]
        # A lesson may come out as the very memory that it was to replace.
        kept = {lesson["memory_id"] for lesson in lessons}
        outdated = [memory.id for memory in self.outdated if memory.id not in kept]
        forgotten = self.store.forget(outdated) if outdated else []
        self.queue.close(self.skip, "skipped")
        self.queue.close(self.applied, "applied")
        self.review.mark_reviewed(self.reviewed)
        return self._outcome(lessons, forgotten)

    def _outcome(self, lessons: list[JsonObject], forgotten: list[Memory]) -> JsonObject:
        return {
            "lessons": lessons,
            "forgotten": [{"id": memory.id, "text": memory.text} for memory in forgotten],
            "skipped": self.skip,
            "reviewed": len(self.reviewed),
            "waiting": len(self.queue.items()),
        }
