#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "memory"
# clients = "all"
# recommended = false
# on = [
#     { event = "UserPromptSubmit", timeout = 10 },
#     { event = "SessionStart", matcher = "startup|resume|clear", timeout = 10 },
# ]
# ///
"""Queue the corrections, preferences, rules and project facts in your prompts for review with /reflect.

Nothing reaches the model: a lesson counts only once you have applied it. When new ones wait, you are told
at the start of a session, once a day at most.
"""

import os
import sys

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.learning.classifier import find_lessons
from utils.protocol import Event, Reply, run_hook, tell_person

SECOND_PASS_FLAG = "--second-pass"


def announce_waiting(event: Event) -> Reply | None:
    from utils.learning.queue import LessonQueue

    is_attended = event.can_ask and os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0"
    if not (count := LessonQueue(event.cwd).count_to_announce(is_heard=is_attended)):
        return None
    waiting = "1 lesson is" if count == 1 else f"{count} lessons are"
    return tell_person(f"{waiting} waiting for review. Type /reflect, or run: hookrack learnings list")


def handle(event: Event) -> Reply | None:
    if event.name == "SessionStart":
        return announce_waiting(event)
    if not (lessons := find_lessons(event.text("prompt"))):
        return None
    from utils.learning.queue import LessonQueue, queue_item

    queue = LessonQueue(event.cwd)
    added = queue.add([queue_item(lesson, event.session_id, "prompt") for lesson in lessons])
    if added and queue.settings["second_pass"]:
        from utils.process import spawn_detached

        spawn_detached([sys.executable, os.path.realpath(__file__), SECOND_PASS_FLAG, event.cwd])
    return None


def run_second_pass(cwd: str) -> None:
    """In a process of its own, so that no prompt waits for a model."""
    from utils.errors import UserError
    from utils.journal import log_error
    from utils.learning.queue import LessonQueue
    from utils.learning.second_pass import judge_queue
    from utils.lock import FileLock

    queue = LessonQueue(cwd)
    try:
        with FileLock(queue.path + ".judge.lock", timeout=2):
            list(judge_queue(queue))
    except TimeoutError:  # a pass is under way, and will come to the new items too
        return
    except UserError as error:
        fix = "Try `hookrack learnings judge`, or turn hooks.learnings.second_pass off."
        log_error("capture_learning", f"The second pass failed: {error}", fix)


if __name__ == "__main__":
    if sys.argv[1:2] == [SECOND_PASS_FLAG]:
        run_second_pass(sys.argv[2])
    else:
        run_hook(handle, silent=True, name="capture_learning")
        # All is written. Even after gc.freeze(), a normal exit takes this hook to the edge of its budget.
        sys.stdout.flush()
        os._exit(0)
