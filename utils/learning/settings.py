"""The settings that the learning hooks and `hookrack learnings` share."""

import os

from utils.config import Setting, Settings


def _inside_the_repository(folder: str) -> str | None:
    leaves = os.path.isabs(folder) or folder.startswith("~") or ".." in folder.split("/")
    return "must be a folder inside the repository, such as docs/learnings" if leaves or not folder else None


LEARNING_SETTINGS = Settings(
    "learnings",
    folder=Setting(
        "brain/learnings", "Where in the repository the dated files go.", check=_inside_the_repository
    ),
    nudge=Setting(False, "Whether session_learning_nudge speaks here. `hookrack learnings enable` sets it."),
    queue_limit=Setting(200, "The most lessons that wait for review. The weakest make way."),
    expire_days=Setting(30, "Days that a lesson waits for review before it is dropped."),
    second_pass=Setting(False, "Have the advisor's model judge each captured lesson.", user_only=True),
    model=Setting("", "The model for the second pass. Empty means the advisor's own.", user_only=True),
)
