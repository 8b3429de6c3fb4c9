#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "session"
# recommended = false
# slow = true
# on = [{ event = "SessionStart", matcher = "startup|resume", timeout = 90 }]
# ///
"""Fast-forward the `~/.claude` git repository and its submodules, so that your machines converge."""

import os
import sys
import time

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.config import Setting, Settings
from utils.errors import UserError
from utils.journal import log_error
from utils.jsontypes import JsonObject
from utils.paths import config_dir
from utils.protocol import Event, Reply, run_hook, tell_person
from utils.session.generated_paths import generated_state_path
from utils.session.git_sync import RemoteTooSlow, RemoteUnreachable, RepositorySync
from utils.state import StateEdit, state_path
from utils.text import printable

SETTINGS = Settings(
    "sync_config",
    deadline_seconds=Setting(
        8.0,
        "How long a starting session waits for the remote.",
        user_only=True,
        check=lambda seconds: None if 0 < seconds <= 60 else "must be over 0 and at most 60",
    ),
)
QUIET_OFFLINE_SECONDS = 3 * 24 * 3600
PARALLEL_START_SECONDS = 60
# How long a remote is left alone after it used up the deadline. The pause doubles each time.
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 10 * 60, 6 * 3600


def sync(state: JsonObject, deadline: float) -> str:
    """What the person has to know, as the rest of a sentence about the folder."""
    now, problem = time.time(), ""
    if 0 <= now - state.get("slow_at", 0) < state.get("pause", 0):
        return offline_problem(state)
    try:
        RepositorySync(config_dir(), deadline).run()
    except RemoteUnreachable as error:
        if isinstance(error, RemoteTooSlow):
            pause = min(2 * state.get("pause", 0) or FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS)
            state.update(slow_at=now, pause=pause)
        return offline_problem(state)
    except UserError as error:
        problem = str(error)
    except FileNotFoundError:
        problem = "cannot be synced, because git is not on PATH."
    for key in ("offline_since", "slow_at", "pause"):
        state.pop(key, None)
    return problem


def offline_problem(state: JsonObject) -> str:
    offline = time.time() - state.setdefault("offline_since", time.time())
    if offline < QUIET_OFFLINE_SECONDS:
        return ""
    return f"has not reached its remote for {offline // 86400:.0f} days. Try `git fetch` there."


def regenerate(started: float) -> list[str]:
    """detect_env runs beside this hook. If it got there before the pull, do its work again."""
    if not os.path.exists(generated_state_path()):
        return []
    from utils.session.generated import generate_files

    with StateEdit(generated_state_path()) as state:
        if state.get("ran_at", 0) < started - PARALLEL_START_SECONDS:
            return []
        return [problem for problem in generate_files(state)[1] if problem not in state.get("faults", [])]


def handle(event: Event) -> Reply | None:
    if event.text("source") not in ("startup", "resume"):
        return None
    started, allowed = time.time(), SETTINGS.load(event.cwd)["deadline_seconds"]
    deadline = time.monotonic() + allowed
    try:
        # Sessions that start together wait for the first one's sync, and share its outcome.
        with StateEdit(state_path("sync_config.json"), timeout=allowed + 2) as state:
            if not started <= state.get("finished_at", 0) <= time.time():
                problem = sync(state, deadline)
                if problem and problem != state.get("trouble"):
                    log_error("sync_config", f"{config_dir()} {problem}", "Do as the message says.")
                state.update(trouble=problem, finished_at=time.time())
    except TimeoutError:
        return None
    lines = [f"sync_config: {config_dir()} {state['trouble']}"] if state["trouble"] else []
    lines += [f"detect_env: {problem}" for problem in regenerate(started)]
    return tell_person(printable("\n".join(lines))) if lines else None


if __name__ == "__main__":
    run_hook(handle, name="sync_config")
