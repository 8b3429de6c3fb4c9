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

# For a copy that needs no utils/ beside it: hookrack export sync_config
sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))

from utils.config import Setting, Settings
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.paths import config_dir
from utils.protocol import Event, Reply, run_hook, tell_person
from utils.session.generated_paths import generated_state_path
from utils.session.git_sync import RemoteOutOfReach, RepositorySync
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


def sync(state: JsonObject, deadline: float) -> str:
    """What the person has to know, as the rest of a sentence about the folder."""
    trouble = ""
    try:
        RepositorySync(config_dir(), deadline).run()
    except RemoteOutOfReach:
        offline = time.time() - state.setdefault("offline_since", time.time())
        if offline < QUIET_OFFLINE_SECONDS:
            return ""
        return f"has not reached its remote for {offline // 86400:.0f} days. Try `git fetch` there."
    except UserError as error:
        trouble = str(error)
    except FileNotFoundError:
        trouble = "cannot be synced, because git is not on PATH."
    state.pop("offline_since", None)
    return trouble


def regenerate(started: float) -> list[str]:
    """detect_env runs beside this hook. If it got there before the pull, do its work again."""
    if not os.path.exists(generated_state_path()):
        return []
    from utils.session.generated import generate_files

    with StateEdit(generated_state_path()) as state:
        if state.get("ran_at", 0) < started - PARALLEL_START_SECONDS:
            return []
        return [fault for fault in generate_files(state)[1] if fault not in state.get("faults", [])]


def handle(event: Event) -> Reply | None:
    if event.text("source") not in ("startup", "resume"):
        return None
    started, allowed = time.time(), SETTINGS.load(event.cwd)["deadline_seconds"]
    deadline = time.monotonic() + allowed
    try:
        # Sessions that start together wait for the first one's sync, and share its outcome.
        with StateEdit(state_path("sync_config.json"), timeout=allowed + 2) as state:
            if not started <= state.get("finished_at", 0) <= time.time():
                state["trouble"] = sync(state, deadline)
                state["finished_at"] = time.time()
    except TimeoutError:
        return None
    lines = [f"sync_config: {config_dir()} {state['trouble']}"] if state["trouble"] else []
    lines += [f"detect_env: {fault}" for fault in regenerate(started)]
    return tell_person(printable("\n".join(lines))) if lines else None


if __name__ == "__main__":
    run_hook(handle)
