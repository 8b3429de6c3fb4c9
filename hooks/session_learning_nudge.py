#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "memory"
# recommended = false
# on = [{ event = "Stop", timeout = 20 }]
# ///
"""Once a session, ask for a learnings entry when today has your commits and no lesson to show for them.

It speaks only in a repository that has opted in: `hookrack learnings enable`.
"""

import os
import re
import sys
import time

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.git import git_output
from utils.learning.daily_file import has_learnings_entry, todays_learnings_path
from utils.learning.settings import LEARNING_SETTINGS
from utils.paths import session_root
from utils.protocol import Event, Reply, block, run_hook
from utils.state import StateEdit, read_state, session_state_path

UNFINISHED_COMMIT = r"(?i)^\W*(\w+(\(.*\))?: *)?wip\b|[\[(]wip[])]|^(fixup|squash|amend)!"
NUDGE = (
    "Today has {commits} in this repository and no learnings entry. If this session taught something that "
    "will still matter next week (a correction, a convention, a trap), add it as a short list item to "
    '{path}. For a failure, write what failed, under what conditions and when, never "X doesn\'t work". '
    "If there is nothing worth keeping, say so in one line and stop: do not invent a lesson. "
    "This is asked once a session. The user can turn it off with `hookrack learnings disable`."
)


def real_commits_today(root: str) -> int:
    """This user's, on any local branch. The author's date decides, since a rebase renews the other."""
    email = (git_output(root, "var", "GIT_AUTHOR_IDENT") or "").partition("<")[2].partition(">")[0]
    midnight = time.mktime((*time.localtime()[:3], 0, 0, 0, 0, 0, -1))
    options = ("--no-merges", "--no-show-signature", f"--since={midnight:.0f}", "--format=%at%x00%ae%x00%s")
    log = git_output(root, "log", *options, "--branches", "HEAD", "--") or ""
    commits = (line.split("\0", 2) for line in log.split("\n") if line)
    return sum(
        int(at) >= midnight and author.lower() == email.lower() and not re.search(UNFINISHED_COMMIT, subject)
        for at, author, subject in commits
    )


def handle(event: Event) -> Reply | None:
    if event.payload.get("stop_hook_active") or not LEARNING_SETTINGS.load(event.cwd)["nudge"]:
        return None
    marker = session_state_path(event.session_id, "learning-nudge.json")
    path = todays_learnings_path(event.cwd)
    if read_state(marker) or has_learnings_entry(path):
        return None
    from utils.learning.queue import LessonQueue

    if LessonQueue(event.cwd).captured_today() or not (count := real_commits_today(session_root(event.cwd))):
        return None
    # The marker comes first: if it cannot be written, silence is better than asking at every stop.
    with StateEdit(marker) as state:
        if state:
            return None
        state["nudged"] = True
    commits = "a commit" if count == 1 else f"{count} commits"
    return block(NUDGE.format(commits=commits, path=path), rule="no-learnings-today")


if __name__ == "__main__":
    run_hook(handle, silent=True, name="session_learning_nudge")
