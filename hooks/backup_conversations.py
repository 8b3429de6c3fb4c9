#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["huggingface-hub>=2.8,<3", "rich>=13.7,<16"]
#
# [tool.hookrack]
# group = "session"
# recommended = false
# on = [{ event = "SessionStart", timeout = 30 }]
# ///
"""Back up conversations and memories daily, redacted, to a folder or a private Hugging Face dataset.

Claude Code deletes transcripts after 30 days. Run this script by hand to back up now, or to restore.
"""

import os
import select
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.backup.destination import (
    BACKUP_SETTINGS,
    NO_BACKUP_TARGET,
    backup_is_disabled,
    configured_destination,
)
from utils.backup.status import (
    backup_is_due,
    backup_is_running,
    backup_problem,
    backup_state_path,
    read_backup_status,
    set_aside_problem,
)
from utils.backup.store import BackupStore
from utils.errors import UserError
from utils.process import spawn_detached
from utils.protocol import Event, Reply, run_hook, tell_person
from utils.session.once import not_yet_said
from utils.state import StateEdit
from utils.text import printable


def start_backup_if_due(event: Event) -> list[str]:
    """Start one, and return what the person should hear about earlier ones."""
    destination = configured_destination(event.cwd)
    if destination is None:
        return [NO_BACKUP_TARGET]
    status = read_backup_status(destination)
    news = [backup_problem(destination)]
    if status.get("untold") and event.text("source") == "startup":
        with StateEdit(backup_state_path(destination, "status.json")) as saved:
            saved["untold"] = False
        news.append(set_aside_problem(status["set_aside"]))
    if backup_is_due(status) and not backup_is_running():
        # Detached, because an async hook dies with the client.
        spawn_detached([sys.executable, os.path.realpath(__file__), "--if-due"], cwd=os.path.expanduser("~"))
    return list(filter(None, news))


def handle(event: Event) -> Reply | None:
    if backup_is_disabled():
        return None
    try:
        news = start_backup_if_due(event)
    except UserError as error:
        news = [f"Nothing is backed up. {error}"]
    lines = [f"backup_conversations: {line}" for line in not_yet_said(event, news)]
    return tell_person(printable("\n".join(lines))) if lines else None


def open_dataset(name: str) -> BackupStore:
    # Xet has no fallback and ignores the timeout below. The library reads these as it is imported.
    os.environ.update(HF_HUB_DISABLE_XET="1", HF_HUB_DISABLE_PROGRESS_BARS="1", HF_HUB_DISABLE_TELEMETRY="1")
    import httpx2
    import huggingface_hub.errors

    from utils.backup.hub import HubStore

    if huggingface_hub.is_offline_mode():
        raise UserError("HF_HUB_OFFLINE is set, so the Hub is not contacted.")
    settings = BACKUP_SETTINGS.load_strict()

    def impose_timeout(request: httpx2.Request) -> None:
        """The library has no timeout by default, and some of its calls ask for none outright."""
        request.extensions["timeout"] = httpx2.Timeout(settings["timeout_seconds"]).as_dict()

    huggingface_hub.set_client_factory(
        lambda: httpx2.Client(event_hooks={"request": [impose_timeout]}, follow_redirects=True)
    )
    return HubStore(huggingface_hub, httpx2.HTTPError, name, settings["retry_seconds"])


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    columns = (*Progress.get_default_columns(), DownloadColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def event_is_waiting() -> bool:
    """The client has written its event by the time Python is up. An idle pipe means a run by hand."""
    if sys.argv[1:] or sys.stdin is None or sys.stdin.isatty():
        return False
    # The client gives these variables to its hooks, and not to the commands that it runs for the agent.
    if "CLAUDE_PROJECT_DIR" in os.environ and "CLAUDE_ENV_FILE" in os.environ:
        return True
    if sys.platform != "win32" and not select.select([sys.stdin], [], [], 0.2)[0]:
        return False
    return bool(sys.stdin.buffer.peek(1))  # type: ignore[attr-defined, union-attr, unused-ignore]


if __name__ == "__main__":
    if event_is_waiting():
        run_hook(handle, name="backup_conversations")
    else:
        from utils.backup.command import BackupCommand

        sys.exit(BackupCommand(open_dataset, progress_bar).main())
