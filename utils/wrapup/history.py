"""Merging what a transcript shows into the status. Each part has a cap: the oldest or weakest goes."""

import re
from collections.abc import Iterable, Iterator

from utils.jsontypes import JsonObject
from utils.spoken_secrets import redact_typed
from utils.text import printable, shorten
from utils.transcript.entries import ToolCall, ToolResult, TranscriptEntry, object_at, text_at
from utils.transcript.machine_text import APPROVED_PLAN_OPENING
from utils.transcript.reader import calls_with_results
from utils.wrapup.asides import aside_weight
from utils.wrapup.restraints import Remark, bearing_on, remarks

STATUS_CAPS = {
    "requests": 5,
    "constraints": 40,
    "asides": 30,
    "progress": 30,
    "decisions": 15,
    "tasks": 50,
    "files": 60,
}
_WEIGHTED_PARTS = ("constraints", "asides")
_SHORTEST_GOAL = 12  # "hi", "yes" and "go ahead" say nothing about the goal
_EDITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")


def status_line(text: str, limit: int = 300) -> str:
    """Redacted first and cut after, so that the cut halves no secret."""
    return printable(shorten(redact_typed(text[: limit + 8000]), limit))


def note_in_status(status: JsonObject, part: str, key: str, value: object) -> None:
    """Make `key` the newest of its part."""
    items = status.setdefault(part, {})
    items.pop(key, None)
    items[key] = value
    if len(items) > STATUS_CAPS[part]:
        del items[min(items, key=items.get) if part in _WEIGHTED_PARTS else next(iter(items))]


def _note_plan(status: JsonObject, plan: str, path: str) -> None:
    outline = "; ".join(filter(None, (line.strip("#-* \t") for line in plan[:9000].splitlines())))
    line = f"Approved plan{f' ({status_line(path)})' if path else ''}: {status_line(outline, 700)}"
    note_in_status(status, "decisions", line, line)


def _loosen(status: JsonObject, remark: Remark, restraints: list[str]) -> bool:
    """Remove those that the remark lifts, and quote it beside those that it may. True if it bore on any."""
    bearings = {
        restraint: bearing_on(remark, restraint, restraint in status.get("just_stated", []))
        for restraint in restraints
    }
    for restraint, bearing in bearings.items():
        if bearing == "lifts":
            status["constraints"].pop(restraint, None)
        elif bearing:
            words = [*status["qualified"].get(restraint, []), status_line(remark.sentence, 200)]
            status["qualified"][restraint] = list(dict.fromkeys(words))[-2:]
    return any(bearings.values())


def _note_restraints(status: JsonObject, prompt: str) -> None:
    """`qualified` has the latest words that may have loosened a restraint, by restraint."""
    restraints, qualified = status.setdefault("constraints", {}), status.setdefault("qualified", {})
    earlier, stated = list(restraints), []
    unused: dict[str, list[str]] = {}  # by sentence, its parts that neither stated nor loosened a restraint
    understood = set()
    for remark in remarks(prompt):
        if remark.firmness:
            stated.append(line := status_line(remark.text, 600))
            note_in_status(status, "constraints", line, remark.firmness)
            qualified.pop(line, None)
        if remark.firmness or _loosen(status, remark, [each for each in earlier if each not in stated]):
            understood.add(remark.sentence)
        else:
            unused.setdefault(remark.sentence, []).append(remark.text)
    for sentence, parts in unused.items():
        # A rule may share its sentence with a restraint that was recognised, or follow a request.
        if sentence not in understood:
            parts = [sentence if aside_weight(sentence, prompt) else sentence.partition(", but ")[2]]
        for words in parts:
            if weight := aside_weight(words, prompt):
                note_in_status(status, "asides", status_line(words), weight)
    status["qualified"] = {key: words for key, words in qualified.items() if key in restraints}
    status["just_stated"] = stated[-STATUS_CAPS["constraints"] :]


def _note_typed(status: JsonObject, entry: TranscriptEntry) -> None:
    if entry.kind == "command" and entry.text.startswith("/compact"):
        return
    if entry.typed.startswith(APPROVED_PLAN_OPENING):
        _note_plan(status, entry.typed.removeprefix(APPROVED_PLAN_OPENING), "")
    else:
        _note_restraints(status, entry.typed)
    request = entry.text or entry.typed
    if status.pop("answered", False):
        status["current"] = []
    if len(entry.typed) >= _SHORTEST_GOAL:
        line = status_line(request, 500)
        note_in_status(status, "requests", line, line)
        status["current"] = [*status.get("current", [])[-2:], line]
        status.setdefault("opening", status_line(request, 1200))


def _note_task(status: JsonObject, key: str, subject: str, state: str) -> None:
    tasks = status.setdefault("tasks", {})
    known = tasks.get(key, {})
    task = {
        "subject": status_line(subject) or known.get("subject", ""),
        "status": state or known.get("status", "pending"),
    }
    if task["status"] in ("completed", "deleted"):
        tasks.pop(key, None)
        if task["status"] == "completed" and task["subject"]:
            note_in_status(status, "progress", f"task {task['subject']}", f"Done: {task['subject']}")
    elif task["subject"] and (known or len(tasks) < STATUS_CAPS["tasks"]):  # the first are the next to do
        tasks[key] = task


def _note_todo_list(status: JsonObject, todos: object) -> None:
    status["tasks"] = {key: task for key, task in status.get("tasks", {}).items() if key.startswith("#")}
    for position, todo in enumerate(todos if isinstance(todos, list) else []):
        if isinstance(todo, dict):
            _note_task(status, f"todo {position}", text_at(todo, "content"), text_at(todo, "status"))


def note_commit(status: JsonObject, commit: str, subject: str) -> None:
    subject = status_line(subject, 200)  # the key, so that an amended commit is listed once
    note_in_status(status, "progress", f"commit {subject}", f"Commit {commit[:7]}: {subject}")


def _note_answers(status: JsonObject, result: ToolResult) -> None:
    answers = object_at(result.response, "answers") or dict(re.findall(r'"([^"]+)"="([^"]*)"', result.text))
    for question, answer in answers.items():
        asked = status_line(question)
        note_in_status(status, "decisions", asked, f"{asked} → {status_line(str(answer))}")


def _note_call(status: JsonObject, call: ToolCall, result: ToolResult) -> None:
    if call.name in _EDITING_TOOLS:
        if path := status_line(text_at(call.input, "file_path") or text_at(call.input, "notebook_path")):
            note_in_status(status, "files", path, path)
    elif call.name == "Bash" and "commit" in text_at(call.input, "command"):
        for commit, subject in re.findall(r"(?m)^\[[^]\n]+ ([0-9a-f]{7,40})\] (.+)", result.text):
            note_commit(status, commit, subject)
    elif call.name == "TodoWrite":
        _note_todo_list(status, call.input.get("todos"))
    elif call.name == "TaskCreate":
        number = object_at(result.response, "task").get("id") or "".join(
            re.findall(r"^Task #(\w+)", result.text)
        )
        _note_task(status, f"#{number}", text_at(call.input, "subject"), "pending")
    elif call.name == "TaskUpdate" and result.response.get("success") is not False:
        key = f"#{call.input.get('taskId')}"
        _note_task(status, key, text_at(call.input, "subject"), text_at(call.input, "status"))
    elif call.name == "AskUserQuestion":
        _note_answers(status, result)
    elif call.name == "ExitPlanMode" and (
        plan := text_at(result.response, "plan") or text_at(call.input, "plan")
    ):
        _note_plan(status, plan, text_at(result.response, "filePath"))


def merge_history(status: JsonObject, entries: Iterable[TranscriptEntry]) -> int | None:
    """Merge the main agent's entries. Returns where the last reply begins if its calls are unanswered."""
    last_reply, last_calls = 0, []

    def noted() -> Iterator[TranscriptEntry]:
        nonlocal last_reply, last_calls
        for entry in entries:
            if entry.sidechain:
                continue
            if not status.get("started"):
                status["started"] = entry.epoch_seconds
            if entry.typed or entry.kind == "command":
                _note_typed(status, entry)
            if entry.kind == "reply":
                last_reply, last_calls = entry.offset, entry.calls
                status["answered"] = not entry.calls
            elif entry.kind == "interrupt":
                status["current"] = []
            yield entry

    resume_at = None
    for call, result in calls_with_results(noted()):
        if result is None and call in last_calls:
            resume_at = last_reply
        elif result and not result.is_error:
            _note_call(status, call, result)
    return resume_at
