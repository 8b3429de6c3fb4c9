"""How long a command would keep the agent waiting on `sleep`."""

import re

from utils.background.commands import LaunchedProgram, parsed_or_empty
from utils.shell.syntax import Command, Script, Word, walk_pipelines

OPEN_ENDED_WAIT = float("inf")
_DURATION_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_SLEEP_DEPTH_LIMIT = 4


def _programs_in(script: Script) -> set[str]:
    return {stage.program for pipeline, _ in walk_pipelines(script) for stage in pipeline.stages}


class _SleepEstimate:
    """Follows a script in order, remembering its variables and what a call of each function costs."""

    def __init__(self, depth: int = 0) -> None:
        self._depth = depth
        self._variables: dict[str, str] = {}
        self._functions: dict[str, float] = {}
        self._detached = 0.0  # the longest sleep behind a `&`, which counts once something waits for it

    def of_script(self, script: Script) -> float:
        total = 0.0
        for pipeline in script.pipelines:
            seconds = max(map(self._of_command, pipeline.stages), default=0)
            if not pipeline.detached:
                total += seconds
            elif seconds and {"kill", "pkill", "killall"} & _programs_in(Script([pipeline])):
                total += seconds  # `(sleep 300; kill $pid) &` is a watchdog over what runs meanwhile
            else:
                self._detached = max(self._detached, seconds)
        return total

    def _of_command(self, command: Command) -> float:
        captured = sum(map(self.of_script, command.substitutions()))
        if command.kind == "simple":
            return captured + self._of_simple(command)
        bodies = [self.of_script(body) for body in command.bodies]
        if not any(bodies):
            return captured
        if command.kind == "function":
            self._functions[command.name] = sum(bodies)
            return 0
        if command.kind in ("while", "until"):  # `while read` paces work on its input; others poll
            return sum(bodies) if "read" in _programs_in(command.bodies[0]) else OPEN_ENDED_WAIT
        if command.kind == "for":
            return captured + sum(bodies) * max(1, self._rounds(command))
        return captured + max(bodies)

    def _of_simple(self, command: Command) -> float:
        for assignment in command.assignments:
            self._variables[assignment.name] = self._expanded(" ".join(v.text for v in assignment.values))
        program = LaunchedProgram(command)
        seconds = self._functions.get(program.name, 0)
        if program.name == "sleep":
            # One whose length we cannot tell still makes a loop a polling loop.
            seconds = sum(map(self._duration, program.arguments)) or 1e-9
        elif program.name == "wait":
            seconds, self._detached = self._detached, 0
        elif self._depth < _SLEEP_DEPTH_LIMIT and (inline := program.inline_script()):
            seconds = _SleepEstimate(self._depth + 1).of_script(inline)
        return min(seconds, self._duration(program.time_limit) or OPEN_ENDED_WAIT)

    def _expanded(self, text: str) -> str:
        """With known variables, and the defaults of unknown ones, filled in. Only short values matter."""

        def value(found: re.Match[str]) -> str:
            return self._variables.get(found[1] or found[2], found[3] or "?")

        return re.sub(r"\$(?:(\w+)|\{(\w+)(?::?-([\w.]+))?\})", value, text[:200])[:200]

    def _duration(self, text: str) -> float:
        text = self._expanded(text)
        if text in ("inf", "infinity"):
            return OPEN_ENDED_WAIT
        if product := re.fullmatch(r"\$\(\( *(\d{1,9}) *\* *(\d{1,9}) *\)\)", text):
            return int(product[1]) * int(product[2])
        found = re.fullmatch(r"(\d+\.?\d*|\.\d+)([smhd]?)", text)
        return float(found[1]) * _DURATION_UNITS[found[2]] if found else 0

    def _rounds(self, loop: Command) -> float:
        if loop.name:
            return sum(map(self._word_count, loop.words))
        header = self._expanded(" ".join(word.text for word in loop.words))
        bounds = re.search(r"= *(\d+) *; *\w+ *[<>]=? *(\w+)", header)
        last = self._variables.get(bounds[2], bounds[2]) if bounds else ""
        return abs(float(last) - float(bounds[1])) if bounds and last.isdecimal() else OPEN_ENDED_WAIT

    def _word_count(self, word: Word) -> float:
        text = self._expanded(word.text)
        if found := re.fullmatch(r"\{(\d+)\.\.(\d+)\}", text):
            return abs(float(found[2]) - float(found[1])) + 1
        if found := re.fullmatch(r"(?:\$\(|`)seq (?:(\d+) )?(?:([1-9]\d*) )?(\d+)[)`]", text):
            return (float(found[3]) - float(found[1] or 1)) // float(found[2] or 1) + 1
        return OPEN_ENDED_WAIT if text.startswith(("$(seq ", "`seq ")) else 1


def foreground_wait_seconds(command: str) -> float:
    """The longest that the command's sleeps can add up to: `OPEN_ENDED_WAIT` for a polling loop."""
    return round(_SleepEstimate().of_script(parsed_or_empty(command)), 3)
