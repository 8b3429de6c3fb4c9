"""The entries that run hooks: one per hook and event, or one per event for `install --fast`."""

import re
import shlex
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cli.catalog import ROOT, Hook, Trigger
from utils.jsontypes import JsonObject
from utils.programs import lasting_python
from utils.protocol import WAKE_STATUS, WAKE_STATUS_VARIABLE

LAUNCH = ROOT / "cli" / "launch.sh"
START = ROOT / "cli" / "wiring" / "start.py"
RUNNER = ROOT / "cli" / "wiring" / "fast.py"
# The comment that ends each of our commands. It outlives a move, and nothing else is ever changed.
MARK = re.compile(r" # hookrack(?P<fast> --fast)?: (?P<names>[\w ]+)$")
PLAIN_MATCHER = re.compile(r"[\w|]+")
FAILURE_MESSAGE = "hookrack: a hook failed. Run: hookrack doctor"
# Copilot CLI reads a project's settings too, and refuses the call on any status but 0.
ON_FAILURE = f'echo "{FAILURE_MESSAGE}" >&2; [ "$COPILOT_CLI" ] || exit 1'
# `python missing.py` exits 2, which blocks the tool. This exits 1, and needs no shell to do so.
RUN_FIRST_ARGUMENT = (
    "import os, sys; del sys.argv[0]; __file__ = sys.argv[0]; "
    f"os.path.isfile(__file__) or sys.exit('{FAILURE_MESSAGE}'); "
    "exec(open(__file__, 'rb').read())"
)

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

    def exec_words(self, project: Path) -> list[str]:
        """What an entry with `args` runs, with no shell. For any other entry, nothing."""
        arguments = self.handler.get("args")
        words = [self.command, *map(str, arguments)] if isinstance(arguments, list) else []
        return [word.replace("${CLAUDE_PROJECT_DIR}", str(project)) for word in words]

    def shell_line(self, project: Path) -> str:
        return shlex.join(self.exec_words(project)) or self.command

    @property
    def _marked_line(self) -> str:
        """The command. One of ours that has no shell is spelt alike: its paths, then the comment."""
        match self.handler.get("args"):
            case ["-I", "-S", "-c", str(code), str(start), str(script), *members]:
                return f'"{start}" "{script}" {shlex.join(map(str, members))} || {code}'
        return self.command

    @property
    def names(self) -> list[str]:
        """The hooks that it runs, if we wrote it. A copy pointed at another script is the user's."""
        if mark := MARK.search(self._marked_line):
            script = f'/wiring/{RUNNER.name}"' if mark["fast"] else f'/hooks/{mark["names"]}.py"'
            return mark["names"].split() if script in self._marked_line else []
        return []

    @property
    def is_fast(self) -> bool:
        return bool(self.names) and " # hookrack --fast: " in self._marked_line

    @property
    def is_old_form(self) -> bool:
        """Whether it is as 0.1.0 wrote it, relying on uv or on one machine's Python."""
        return not any(f'/{path.name}"' in self._marked_line for path in (LAUNCH, START))

    def calls_of(self, name: str) -> set[tuple[str, str]]:
        """Each event that it sends a hook, with the conditions for that, wherever the hookrack folder is."""
        if not self.is_fast:
            options = [self.handler.get(key) for key in ("if", "async", "asyncRewake")]
            return {(self.event, repr((self.matcher, options)))}
        members = self._marked_line.partition(f'/{RUNNER.name}"')[2].partition(" || ")[0].split()
        return {(self.event, member) for member in members if re.match(rf"'?{name}[-?:=]", member)}

    @property
    def purpose(self) -> str:
        """What runs, and when. Two entries with the same purpose are the same entry, old and new."""
        return repr((self.names, self.event, self.matcher, self.handler.get("if")))


def has_shell() -> bool:
    return sys.platform != "win32" or shutil.which("sh") is not None


def launch_line(script: Path, shell_word: ShellWord, arguments: Sequence[str] = ()) -> str:
    """The shell words that start a script with a Python that works. They exit with the script's status."""
    return " ".join(["/bin/sh", shell_word(LAUNCH), shell_word(script), *map(shlex.quote, arguments)])


def waking_line(run: str, on_failure: str) -> str:
    """A command that exits 2 when the hook asks for it, and never because uv or Python did."""
    statuses = f"case $? in 0) ;; {WAKE_STATUS}) exit 2 ;; *) {on_failure} ;; esac"
    return f"{WAKE_STATUS_VARIABLE}={WAKE_STATUS} {run}; {statuses}"


def python_handler(code: str, *arguments: str) -> JsonObject:
    """A handler that needs no shell."""
    return {"type": "command", "command": lasting_python(), "args": ["-I", "-S", "-c", code, *arguments]}


def _launch(
    names: list[str], script: Path, shell_word: ShellWord, arguments: Sequence[str] = (), wakes: bool = False
) -> JsonObject:
    """A handler that cannot block by mistake: Claude Code reads exit status 2 as "block"."""
    mark = f" # hookrack{' --fast' * (script == RUNNER)}: {' '.join(names)}"
    if not has_shell():
        return python_handler(RUN_FIRST_ARGUMENT + mark, START.as_posix(), script.as_posix(), *arguments)
    # Empty variables, so that the names come first: `/hooks` shows only the start of a command.
    labels = "".join(f"{name}= " for name in names)
    run = launch_line(script, shell_word, arguments)
    line = waking_line(run, ON_FAILURE) if wakes else f"{run} || {{ {ON_FAILURE}; }}"
    return {"type": "command", "command": labels + line + mark}


def _given(options: JsonObject) -> JsonObject:
    return {key: value for key, value in options.items() if value}


def own_entries(hook: Hook, trigger: Trigger, shell_word: ShellWord) -> Iterator[Entry]:
    launch = _launch([hook.name], hook.path, shell_word, wakes=trigger.exits_2)
    options = {"timeout": trigger.timeout, "async": trigger.is_async, "asyncRewake": trigger.rewakes}
    for condition in trigger.conditions or ("",):
        yield Entry(trigger.event, trigger.matcher, launch | _given({"if": condition, **options}))


def can_share(hook: Hook, trigger: Trigger) -> bool:
    needs_uv = hook.dependencies and trigger.packages
    return not (trigger.slow or needs_uv or trigger.is_async or trigger.rewakes or trigger.exits_2)


def joint_matcher(matchers: list[str | None]) -> str | None:
    """A matcher for whatever any of `matchers` matches. Plain names match whole, a regex anywhere."""
    given = [matcher for matcher in matchers if matcher and matcher != "*"]
    if len(given) < len(matchers):
        return None
    names = [name for matcher in given if PLAIN_MATCHER.fullmatch(matcher) for name in matcher.split("|")]
    plain = "|".join(dict.fromkeys(names))
    patterns = list(dict.fromkeys(matcher for matcher in given if not PLAIN_MATCHER.fullmatch(matcher)))
    return "|".join([f"^({plain})$", *patterns] if plain else patterns) if patterns else plain


def _member(hook: Hook, trigger: Trigger) -> str:
    """A hook as the runner takes it. For each `if` rule there is a word that the rule cannot do without."""
    patterns = (condition.partition("(")[2] for condition in trigger.conditions)
    words = [max(re.findall(r"[\w.]+", pattern), key=len, default="") for pattern in patterns]
    name = hook.name + "?" * hook.silent + "-" * (not hook.signs)
    return f"{':'.join([name, *dict.fromkeys(words)])}={trigger.matcher or ''}"


def shared_entry(members: list[tuple[Hook, Trigger]], shell_word: ShellWord) -> Entry:
    event = members[0][1].event
    specs = [_member(hook, trigger) for hook, trigger in members]
    launch = _launch(list(dict.fromkeys(hook.name for hook, _ in members)), RUNNER, shell_word, specs)
    timeouts = [trigger.timeout or 0 for _, trigger in members]
    # No timeout means ten minutes, except at the session's end, where it means a second or so.
    timeout = sum(timeouts) if all(timeouts) or event == "SessionEnd" else None
    matcher = joint_matcher([trigger.matcher for _, trigger in members])
    return Entry(event, matcher, launch | _given({"timeout": timeout}))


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
