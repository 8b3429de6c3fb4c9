"""What rules would have done in the person's past sessions: a replay of the guard with those rules alone."""

import os
from functools import cache

from rich.progress import BarColumn, DownloadColumn, Progress

from cli.catalog import catalog
from cli.log.decisions import gist_of, to_the_minute
from cli.replay.engine import Replay
from cli.replay.history import PastEvent
from cli.replay.outcome import Outcome
from cli.replay.security import with_past_branch
from cli.replay.sources import find_transcripts
from cli.rules.examples import settings_with_only
from cli.terminal import counted, plain_console, say
from utils.danger.answer import guard_reply
from utils.danger.path_cache import PathCache
from utils.danger.verdict import judge_tool_call
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.paths import is_within, project_root
from utils.rules.loading import CustomRule
from utils.text import shorten

_FIELDS = ("time", "rule", "action", "tool", "subject", "prompt", "project", "transcript", "line")
_SHOWN = 15


class _RuleJudge:
    """With `root`, it sees only the sessions of that project."""

    def __init__(self, rules: list[CustomRule], root: str) -> None:
        self.settings = settings_with_only(rules)
        self.paths = PathCache()
        self.calls = 0
        self.is_covered = cache(lambda folder: not root or is_within(project_root(folder), root))

    def __call__(self, past: PastEvent) -> Outcome | None:
        if not self.is_covered(past.project):
            return None
        self.calls += 1
        context = judge_tool_call(with_past_branch(past), self.settings, False, self.paths)
        reply = guard_reply(past.event, context, dry_run=True)
        return Outcome(reply, matched=context.findings[0].command) if reply else None


def replay_rules(rules: list[CustomRule], given: list[str], since: float, project: bool) -> JsonObject:
    judge = _RuleJudge(rules, project_root(os.getcwd()) if project else "")
    try:
        paths = find_transcripts(given, since)
    except UserError:
        if given:
            raise
        paths = []
    console = plain_console(stderr=True)
    columns = ("Replaying", BarColumn(), DownloadColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=sum(path.stat().st_size for path in paths))
        judges = {"security_guard": ("PreToolUse", judge)}
        replay = Replay([catalog()["security_guard"]], since, lambda size: bar.advance(task, size), judges)
        report = replay.run(paths).as_json()
    return {
        "calls": judge.calls,
        "stopped": sum(tally["interventions"] for tally in report["hooks"]),
        "findings": [
            {field: finding[field] for field in _FIELDS} | {"gist": gist_of(finding)}
            for finding in report["findings"]
        ],
        "warnings": report["warnings"],
    }


def print_history(history: JsonObject, rules: list[CustomRule]) -> None:
    if not history["calls"]:
        say("There are no past tool calls to try it on.")
        return
    calls = counted(history["calls"], "past tool call")
    say(f"It would have stopped {history['stopped']:,} of {calls}.", "bold")
    by_gist: dict[str, list[JsonObject]] = {}
    for finding in reversed(history["findings"]):
        by_gist.setdefault(finding["gist"], []).append(finding)
    for gist, (latest, *others) in list(by_gist.items())[:_SHOWN]:
        project = shorten(os.path.basename(latest["project"]), 40)
        repeats = f"  ({len(others) + 1} times)" * bool(others)
        say(f"  {to_the_minute(latest['time'])}  {project}  {gist}{repeats}")
        if latest["prompt"]:
            say(f"      you had said: {shorten(latest['prompt'], 100)}", "dim")
    if len(by_gist) > _SHOWN:
        say(f"  and {len(by_gist) - _SHOWN:,} more, which --json lists")
    if any(rule.if_files for rule in rules):
        say("`if_files` was judged by the files as they are today.", "dim")
