"""The `<task-notification>` prompts by which Claude Code reports on background work."""

from utils.transcript.machine_text import prompt_kind, tag_content


class TaskNotification:
    def __init__(self, block: str) -> None:
        # A result or an event is the task's own text, and may hold any tag.
        head = block.partition("<result>")[0].partition("<event>")[0]
        self.task_id = tag_content(head, "task-id")
        self.status = tag_content(head, "status")  # empty for a monitor's event
        self.summary = tag_content(head, "summary")
        # An agent that waits on a job of its own reports `completed`, and reports again later.
        self.interim = "background work of its own still running" in tag_content(head, "note")

    @property
    def finished(self) -> bool:
        return self.status not in ("", "running", "pending") and not self.interim


def task_notifications(prompt: str) -> list[TaskNotification]:
    """The reports in a prompt. One that a person merely quotes, or that names no task, is left out."""
    if prompt_kind(prompt) != "notification":
        return []
    reports = map(TaskNotification, prompt.split("<task-notification>")[1:])
    return [report for report in reports if report.task_id]
