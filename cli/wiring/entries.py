"""The entries that run hooks: one per hook and event, or one per event for `install --fast`."""

import re
import shlex
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from cli.catalog import RACK, Hook, Trigger
from utils.jsontypes import JsonObject
from utils.protocol import WAKE_STATUS_VARIABLE

CLEAN_ENVIRONMENT = "PYTHONPATH= PYTHONHOME= UV_PYTHON="
UV_RUN = f"{CLEAN_ENVIRONMENT} uv run --quiet --no-project --no-config --script"
WAKE_STATUS = 75  # neither uv, Python nor a shell exits with it
RUNNER = RACK / "cli" / "wiring" / "fast.py"
# The comment that ends each of our commands. It outlives a move, and nothing else is ever changed.
MARK = re.compile(r" # hookrack(?P<fast> --fast)?: (?P<names>[\w ]+)$")
PLAIN_MATCHER = re.compile(r"[\w|]+")

ShellWord = Callable[[Path], str]


@dataclass(frozen=True)
class Entry:
    event: str
    matcher: str | None
    handler: JsonObject  # the item in a group's `hooks` list

    @property
    def command(self) -> str:
        command = self.handler.get("command")
        return command if isinstance(command, str) else ""

    @property
    def names(self) -> list[str]:
        """The hooks that it runs, if we wrote it. A copy pointed at another script is the user's."""
        if mark := MARK.search(self.command):
            script = f'/wiring/{RUNNER.name}"' if mark["fast"] else f'/hooks/{mark["names"]}.py"'
            return mark["names"].split() if script in self.command else []
        return []

    @property
    def is_fast(self) -> bool:
        return bool(self.names) and " # hookrack --fast: " in self.command

    @property
    def purpose(self) -> str:
        """What runs, and when. Two entries with the same purpose are the same entry, old and new."""
        return repr((self.names, self.event, self.matcher, self.handler.get("if")))


def _handler(command: str, options: JsonObject) -> JsonObject:
    return {"type": "command", "command": command} | {key: value for key, value in options.items() if value}


def own_entries(hook: Hook, trigger: Trigger, shell_word: ShellWord) -> Iterator[Entry]:
    """uv and Python exit 2 when they fail, which the client reads as "block". This line never does so."""
    run = f"{UV_RUN} {shell_word(hook.path)}"
    if trigger.exits_2:
        statuses = f"case $? in 0) ;; {WAKE_STATUS}) exit 2 ;; *) exit 1 ;; esac"
        line = f"{WAKE_STATUS_VARIABLE}={WAKE_STATUS} {run}; {statuses}"
    else:
        line = f"{run} || exit 1"
    options = {"timeout": trigger.timeout, "async": trigger.is_async, "asyncRewake": trigger.rewakes}
    for condition in trigger.conditions or ("",):
        handler = _handler(f"{line} # hookrack: {hook.name}", {"if": condition, **options})
        yield Entry(trigger.event, trigger.matcher, handler)


def can_share(hook: Hook, trigger: Trigger) -> bool:
    return not (hook.slow or hook.dependencies or trigger.is_async or trigger.rewakes or trigger.exits_2)


def joint_matcher(matchers: list[str | None]) -> str | None:
    """A matcher for whatever any of `matchers` matches. Plain names match whole, a regex anywhere."""
    given = [matcher for matcher in matchers if matcher and matcher != "*"]
    if len(given) < len(matchers):
        return None
    names = [name for matcher in given if PLAIN_MATCHER.fullmatch(matcher) for name in matcher.split("|")]
    plain = "|".join(dict.fromkeys(names))
    patterns = list(dict.fromkeys(matcher for matcher in given if not PLAIN_MATCHER.fullmatch(matcher)))
    return "|".join([f"^({plain})$", *patterns] if plain else patterns) if patterns else plain


def lasting_python() -> Path:
    """This Python outside any virtual environment, by a name that outlives upgrades if it has one."""
    real = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
    minor = f"3.{sys.version_info.minor}"
    folders = ("/usr/bin", "/usr/local/bin", "/opt/homebrew/bin")
    aliases = [Path(folder, name) for name in ("python3", f"python{minor}") for folder in folders]
    aliases.append(Path(re.sub(rf"(cpython-{minor})\.\d+", r"\1", str(real))))  # uv's link to its newest
    return next((alias for alias in aliases if alias.resolve() == real), real)


def _member(hook: Hook, trigger: Trigger) -> str:
    """A hook as the runner takes it. For each `if` rule there is a word that the rule cannot do without."""
    patterns = (condition.partition("(")[2] for condition in trigger.conditions)
    words = [max(re.findall(r"[\w.]+", pattern), key=len, default="") for pattern in patterns]
    return f"{':'.join([hook.name + '?' * hook.silent, *dict.fromkeys(words)])}={trigger.matcher or ''}"


def shared_entry(members: list[tuple[Hook, Trigger]], shell_word: ShellWord) -> Entry:
    event = members[0][1].event
    specs = (_member(hook, trigger) for hook, trigger in members)
    run = f"{shell_word(lasting_python())} -I -S {shell_word(RUNNER)} {shlex.join(specs)}"
    command = f"{run} || exit 1 # hookrack --fast: {' '.join(hook.name for hook, _ in members)}"
    timeouts = [trigger.timeout or 0 for _, trigger in members]
    # No timeout means ten minutes, except at the session's end, where it means a second or so.
    timeout = sum(timeouts) if all(timeouts) or event == "SessionEnd" else None
    matcher = joint_matcher([trigger.matcher for _, trigger in members])
    return Entry(event, matcher, _handler(command, {"timeout": timeout}))


def entries_for(hooks: Iterable[Hook], shell_word: ShellWord, *, fast: bool = False) -> list[Entry]:
    entries: list[Entry] = []
    sharing = defaultdict(list)
    for hook in hooks:
        for trigger in hook.triggers:
            if fast and can_share(hook, trigger):
                sharing[trigger.event].append((hook, trigger))
            else:
                entries += own_entries(hook, trigger, shell_word)
    return [shared_entry(members, shell_word) for members in sharing.values()] + entries
