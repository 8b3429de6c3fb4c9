"""The status template's seven sections, as the whole wrap-up and as the essentials for the model."""

import time

from utils.jsontypes import JsonObject
from utils.text import shorten

# Each heading, with the characters that it may take in the essentials. The client passes on 10,000 in all.
STATUS_SECTIONS = {
    "Goal": 1500,
    "Constraints": 1300,
    "Progress": 500,
    "Key decisions": 800,
    "Next steps": 700,
    "Critical context": 1200,
    "Relevant files": 500,
}


def _section_items(status: JsonObject) -> dict[str, list[str]]:
    """Within a section, what matters most comes first."""

    def latest_first(part: str) -> list[str]:
        return list(reversed(status.get(part, {}).values()))

    goal = [f"Opening request: {status['opening']}"] if status.get("opening") else []
    goal += [
        f"{'Earlier' if n else 'Latest request'}: {text}" for n, text in enumerate(latest_first("requests"))
    ]
    constraints = status.get("constraints", {})
    tasks = sorted(status.get("tasks", {}).items(), key=lambda task: task[1]["status"] != "in_progress")
    steps = [
        f"{key + ' ' if key.startswith('#') else ''}{task['subject']}"
        + (" (in progress)" if task["status"] == "in_progress" else "")
        for key, task in tasks
    ]
    items = (
        goal,
        sorted(constraints, key=constraints.get)[::-1],
        latest_first("progress"),
        latest_first("decisions"),
        steps,
        status["context"],
        [path.removeprefix(status["root"] + "/") for path in latest_first("files")],
    )
    return dict(zip(STATUS_SECTIONS, items, strict=True))


def _status_section(heading: str, items: list[str]) -> str:
    return f"## {heading}\n" + "\n".join(f"- {item}" for item in items or ["Nothing recorded."])


def _status_time(status: JsonObject) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(status["updated"]))


def render_wrapup(status: JsonObject) -> str:
    title = f"# Status\n\nUpdated {_status_time(status)}, before compaction {status['compactions']}."
    return (
        "\n\n".join([title, *(_status_section(*section) for section in _section_items(status).items())])
        + "\n"
    )


def _within_budget(items: list[str], budget: int) -> list[str]:
    kept: list[str] = []
    room = budget
    for item in items:
        line = shorten(
            item, budget * 2 // 5 if len(items) > 1 else budget
        )  # one long item leaves room for more
        if (room := room - len(line) - 3) < -3:
            return [*kept, f"({len(items) - len(kept)} more in the file)"]
        kept.append(line)
    return kept


def render_essentials(status: JsonObject, path: str) -> str:
    opening = (
        f"Wrap-up of this session, recorded at {_status_time(status)} before its context was compacted. "
        "It is a record, not a new request: earlier requests may be done, and newer messages win over it. "
        f"The whole wrap-up is in {path}"
    )
    sections = (
        _status_section(heading, _within_budget(items, STATUS_SECTIONS[heading]))
        for heading, items in _section_items(status).items()
        if items
    )
    return "\n\n".join([opening, *sections])
