"""The status template's seven sections, as the whole wrap-up and as the essentials for the model."""

import time
from itertools import chain, zip_longest

from utils.jsontypes import JsonObject
from utils.text import shorten

# Each heading, with the characters that it may take in the essentials. Claude Code passes on 10,000 in all.
# What a summary cannot know comes first.
STATUS_SECTIONS = {
    "Critical context": 2000,
    "Constraints": 3400,
    "Goal": 500,
    "Next steps": 500,
    "Key decisions": 1400,
    "Progress": 200,
    "Relevant files": 200,
}


def _current_requests(status: JsonObject) -> list[str]:
    label = "Already answered" if status.get("answered") else "In progress"
    return [f"{label}: {text}" for text in reversed(status.get("current", []))]


def _past_requests(status: JsonObject) -> list[str]:
    opening, current = status.get("opening", ""), status.get("current", [])
    past = [text for text in reversed(status.get("requests", {})) if text[:499] != opening[:499]]
    past += [opening] if opening and not any(text[:499] == opening[:499] for text in current) else []
    return [f"Earlier, and may be done: {text}" for text in past if text not in current]


def _restraint_lines(status: JsonObject) -> list[str]:
    """The firm ones first, and of those the latest."""
    restraints, qualified = status.get("constraints", {}), status.get("qualified", {})
    return [
        f"{text} (The user said later: {' … '.join(qualified[text])})" if text in qualified else text
        for text in sorted(restraints, key=restraints.get)[::-1]
    ]


def _aside_lines(status: JsonObject) -> list[str]:
    asides, current = status.get("asides", {}), " ".join(status.get("current", []))
    return [f"The user said: {text}" for text in sorted(asides, key=asides.get)[::-1] if text not in current]


def _taking_turns(*lists: list[str]) -> list[str]:
    """So that a budget cuts each list alike."""
    return list(filter(None, chain.from_iterable(zip_longest(*lists))))


def _section_items(status: JsonObject) -> dict[str, list[str]]:
    """Within a section, what matters most comes first."""

    def latest_first(part: str) -> list[str]:
        return list(reversed(status.get(part, {}).values()))

    tasks = sorted(status.get("tasks", {}).items(), key=lambda task: task[1]["status"] != "in_progress")
    steps = [
        f"{key + ' ' if key.startswith('#') else ''}{task['subject']}"
        + (" (in progress)" if task["status"] == "in_progress" else "")
        for key, task in tasks
    ]
    items = (
        status["context"],
        _restraint_lines(status),
        _current_requests(status),
        steps,
        _taking_turns(latest_first("decisions"), _aside_lines(status)),
        latest_first("progress"),
        [path.removeprefix(status["root"] + "/") for path in latest_first("files")],
    )
    return dict(zip(STATUS_SECTIONS, items, strict=True))


def _status_section(heading: str, items: list[str]) -> str:
    return f"## {heading}\n" + "\n".join(f"- {item}" for item in items or ["Nothing recorded."])


def _status_time(status: JsonObject) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(status["updated"]))


def render_wrapup(status: JsonObject) -> str:
    title = f"# Status\n\nUpdated {_status_time(status)}, before compaction {status['compactions']}."
    sections = _section_items(status)
    sections["Goal"] += _past_requests(status)
    return "\n\n".join([title, *(_status_section(*section) for section in sections.items())]) + "\n"


def _within_budget(items: list[str], budget: int) -> list[str]:
    kept: list[str] = []
    room = budget
    for item in items:
        line = shorten(item, budget * 2 // 5 if len(items) > 1 else budget)  # leaves room for the next
        if (room := room - len(line) - 3) < -3:
            return [*kept, f"({len(items) - len(kept)} more in the file)"]
        kept.append(line)
    return kept


def render_essentials(status: JsonObject, path: str) -> str:
    opening = (
        f"Wrap-up of this session, recorded at {_status_time(status)} before its context was compacted. "
        "It is a record, not a new request. The constraints are the user's own words: keep to them until "
        "the user lifts them. What else the user said is no request, but may state a rule or lift one. "
        f"The whole wrap-up is in {path}"
    )
    sections = (
        _status_section(heading, _within_budget(items, STATUS_SECTIONS[heading]))
        for heading, items in _section_items(status).items()
        if items
    )
    return "\n\n".join([opening, *sections])
