"""Showing each past event to the hooks that would have been sent it."""

import os
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from cli.catalog import Hook, load_hook
from cli.replay.history import History, PastEvent
from cli.replay.judges import JUDGES, WATCH_EVERY_CALL
from cli.replay.outcome import settings_in
from cli.replay.report import Report
from cli.replay.security import forget_passes
from cli.replay.sources import project_folder
from cli.wiring.one_process import matches
from utils.config import DECLARED_SETTINGS

_PROGRESS_STEP = 2**20
_REMEMBERED_EVENTS = 500_000


def _is_sent(hook: Hook, event_name: str, tool: str) -> bool:
    triggers = (trigger for trigger in hook.triggers if trigger.event == event_name)
    return any(matches(trigger.matcher or "", tool) for trigger in triggers)


class Replay:
    def __init__(self, hooks: list[Hook], since: float, advance: Callable[[int], None]) -> None:
        self.hooks = hooks
        self.since = since
        self.advance = advance
        self.report = Report(hooks)
        self._audiences: dict[tuple[str, str], list[tuple[str, bool]]] = {}
        self._setting: tuple[str, bool] | None = None
        for hook in hooks:
            load_hook(hook.name)  # which declares its settings

    def run(self, paths: list[Path]) -> Report:
        settings_in.cache_clear()
        forget_passes()
        for _, neighbours in groupby(paths, project_folder):
            seen: set[int] = set()  # a fork lies beside the session whose history it repeats
            for path in neighbours:
                try:
                    seen |= self._replay_file(path, seen)
                except OSError as error:
                    self.report.warn(f"{path} could not be read: {error.strerror}.")
        return self.report

    def _replay_file(self, path: Path, seen: set[int]) -> set[int]:
        history, shown, size, before = History(path), 0, path.stat().st_size, self.report.events
        replayed: set[int] = set()
        for past in history.events():
            if past.entry.offset - shown > _PROGRESS_STEP:
                self.advance(past.entry.offset - shown)
                shown = past.entry.offset
            identity = past.identity
            if (self.since and past.at < self.since) or (past.at and identity in seen):
                continue
            if len(replayed) + len(seen) < _REMEMBERED_EVENTS:
                replayed.add(identity)
            self.report.count(past)
            self._judge(past, history.path)
        self.report.transcripts += self.report.events > before
        self.advance(size - shown)
        return replayed

    def _audience(self, event_name: str, tool: str) -> list[tuple[str, bool]]:
        """The judges that need the event, and whether it counts among those that their hook saw."""
        if (event_name, tool) not in self._audiences:
            hooks = (hook for hook in self.hooks if JUDGES[hook.name][0] == event_name)
            sent = {hook.name: _is_sent(hook, event_name, tool) for hook in hooks}
            self._audiences[event_name, tool] = [
                (name, counts) for name, counts in sent.items() if counts or name in WATCH_EVERY_CALL
            ]
        return self._audiences[event_name, tool]

    def _enter_session(self, project: str, unattended: bool) -> None:
        """Set the variables that the client gives to hooks."""
        os.environ["CLAUDE_PROJECT_DIR"] = project
        os.environ["CLAUDE_CODE_SESSION_ATTENDED"] = "0" if unattended else "1"
        for section in self.report.tallies.keys() & DECLARED_SETTINGS.keys():
            for fault in settings_in(DECLARED_SETTINGS[section], project)[1]:
                self.report.warn(f"Ignored: {fault}")
        self._setting = project, unattended

    def _judge(self, past: PastEvent, transcript: str) -> None:
        setting = past.project, past.unattended
        for name, counts in self._audience(past.event.name, past.event.tool_name):
            tally = self.report.tallies[name]
            tally.events += counts
            try:
                if setting != self._setting:
                    self._enter_session(*setting)
                outcome = JUDGES[name][1](past)
            except Exception as error:  # installed, the hook would have failed on this one event too
                tally.unreadable += counts
                self.report.warn(f"{name} could not read some events ({type(error).__name__}).")
                continue
            if outcome:
                self.report.add(tally, past, outcome, transcript)
