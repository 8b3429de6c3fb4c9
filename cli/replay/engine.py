"""Showing each past event to the hooks that would have been sent it."""

import os
from collections.abc import Callable, Mapping
from itertools import groupby
from pathlib import Path

from cli.catalog import Hook, load_hook
from cli.replay.history import RESULT_EVENTS, History, PastEvent
from cli.replay.judges import JUDGES, WATCH_EVERY_CALL, Judge
from cli.replay.outcome import settings_in
from cli.replay.own_hooks import NotReplayable, OwnHookJudge
from cli.replay.report import HookTally, Report
from cli.replay.security import forget_passes
from cli.replay.selection import why_not_replayed
from cli.replay.sources import project_folder
from cli.wiring.one_process import matches
from utils.config import DECLARED_SETTINGS

_PROGRESS_STEP = 2**20
_REMEMBERED_EVENTS = 500_000

# A hook's tally, its judge, and whether the event counts among those that the hook saw.
Listener = tuple[HookTally, Judge, bool]


def _is_sent(hook: Hook, event_name: str, tool: str) -> bool:
    triggers = (trigger for trigger in hook.triggers if trigger.event == event_name)
    return any(not tool or matches(trigger.matcher or "", tool) for trigger in triggers)


class Replay:
    def __init__(
        self,
        hooks: list[Hook],
        since: float,
        advance: Callable[[int], None],
        judges: Mapping[str, tuple[str, Judge]] = JUDGES,
    ) -> None:
        self.since = since
        self.advance = advance
        self.report = Report(hooks)
        self._judges: dict[str, tuple[set[str], Judge]] = {}  # by hook, with the events that it decides on
        self._listeners: dict[tuple[str, str], list[Listener]] = {}
        self._setting: tuple[str, bool] | None = None
        for hook in hooks:
            self._add_hook(hook, judges)

    def _add_hook(self, hook: Hook, judges: Mapping[str, tuple[str, Judge]]) -> None:
        if reason := why_not_replayed(hook):
            self.report.not_replayed[hook.name] = reason
        elif hook.name in judges:
            load_hook(hook.name)  # which declares its settings
            event_name, judge = judges[hook.name]
            self._judges[hook.name] = {event_name}, judge
        else:
            try:
                self._judges[hook.name] = {trigger.event for trigger in hook.triggers}, OwnHookJudge(hook)
            except NotReplayable as error:
                self._leave_out(hook.name, str(error))

    def _leave_out(self, name: str, reason: str) -> None:
        self._judges.pop(name, None)
        self._listeners.clear()
        self.report.not_replayed[name] = reason
        self.report.warn(f"{name} cannot be replayed. {reason}")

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
        with_results = any(events.intersection(RESULT_EVENTS) for events, _ in self._judges.values())
        history, shown, size, before = History(path, with_results), 0, path.stat().st_size, self.report.events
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
            self._judge(past, history)
        self.report.transcripts += self.report.events > before
        self.advance(size - shown)
        return replayed

    def _listeners_to(self, event_name: str, tool: str) -> list[Listener]:
        if (event_name, tool) not in self._listeners:
            listeners = self._listeners[event_name, tool] = []
            for name, (events, judge) in self._judges.items():
                tally = self.report.tallies[name]
                sent = _is_sent(tally.hook, event_name, tool)
                if event_name in events and (sent or name in WATCH_EVERY_CALL):
                    listeners.append((tally, judge, sent))
        return self._listeners[event_name, tool]

    def _enter_session(self, project: str, unattended: bool) -> None:
        """Set the variables that Claude Code gives to hooks."""
        os.environ["CLAUDE_PROJECT_DIR"] = project
        os.environ["CLAUDE_CODE_SESSION_ATTENDED"] = "0" if unattended else "1"
        for section in self._judges.keys() & DECLARED_SETTINGS.keys():
            for problem in settings_in(DECLARED_SETTINGS[section], project)[1]:
                self.report.warn(f"Ignored: {problem}")
        self._setting = project, unattended

    def _judge(self, past: PastEvent, history: History) -> None:
        setting = past.project, past.unattended
        for tally, judge, counts in self._listeners_to(past.event.name, past.event.tool_name):
            tally.events += counts
            try:
                if setting != self._setting:
                    self._enter_session(*setting)
                if outcome := judge(past):
                    self.report.add(tally, past, outcome, history)
            except NotReplayable as error:
                self._leave_out(tally.hook.name, str(error))
            except Exception as error:  # installed, the hook would have failed on this one event too
                tally.unreadable += counts
                self.report.warn(f"{tally.hook.name} could not read some events ({type(error).__name__}).")
