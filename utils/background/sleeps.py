"""How long a command would keep the agent waiting on `sleep`."""

import re

from utils.background.commands import (
    LaunchedProgram,
    can_leave_early,
    loops_for_ever,
    parsed_or_empty,
    program_names_in,
    programs_in,
)
from utils.background.readiness import asks_about_a_job, probes_a_service, starts_a_service
from utils.background.servers import runs_for_ever
from utils.shell.syntax import Command, Script, Word

OPEN_ENDED_WAIT = float("inf")
_DURATION_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_SLEEP_DEPTH_LIMIT = 4
_START_UP_SECONDS = 60  # how long a command may wait for what it has just started
_EARLIER_START_UP_SECONDS = 20  # and for a local service that an earlier command started
_READINESS_PAUSE_SECONDS = 5  # a loop with longer pauses expects a long wait
_RETRY_ROUNDS = 3  # a loop with more rounds expects its first ones to fail


class _SleepEstimate:
    """Follows a script in order, remembering its variables and what a call of each function costs."""

    def __init__(self, depth: int = 0) -> None:
        self._depth = depth
        self._variables: dict[str, str] = {}
        self._functions: dict[str, float] = {}
        self._detached = 0.0  # the longest sleep behind a `&`, which counts once something waits for it
        self.starts_something = False
        self._starts_a_server = False  # and not a job, for which a loop would wait long

    def of_script(self, script: Script) -> float:
        total = 0.0
        for pipeline in script.pipelines:
            seconds = max(map(self._of_command, pipeline.stages), default=0)
            if pipeline.detached and not seconds:
                self.starts_something = True
                self._starts_a_server |= runs_for_ever(Script([pipeline]))
            if not pipeline.detached:
                total += seconds
            elif seconds and {"kill", "pkill", "killall"} & program_names_in(Script([pipeline])):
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
        if sum(bodies) <= _READINESS_PAUSE_SECONDS and self._ends_soon(command):
            return sum(bodies)
        if command.kind in ("while", "until"):  # `while read` paces work on its input; others poll
            return sum(bodies) if "read" in program_names_in(command.bodies[0]) else OPEN_ENDED_WAIT
        if command.kind == "for":
            return captured + sum(bodies) * max(1, self._rounds(command))
        return captured + max(bodies)

    def _ends_soon(self, loop: Command) -> bool:
        """Whether a loop usually ends at once: it only retries, or waits for something on this machine."""
        programs = programs_in(*loop.bodies)
        can_end = can_leave_early(loop) or (loop.kind in ("while", "until") and not loops_for_ever(loop))
        if not can_end or asks_about_a_job(programs):
            return False
        retries = loop.kind == "for" and self._rounds(loop) <= _RETRY_ROUNDS
        return retries or self._starts_a_server or probes_a_service(programs, self._expanded)

    def _of_simple(self, command: Command) -> float:
        for assignment in command.assignments:
            self._variables[assignment.name] = self._expanded(" ".join(v.text for v in assignment.values))
        program = LaunchedProgram(command)
        seconds = self._functions.get(program.name, 0)
        if starts_a_service(program):
            self.starts_something = self._starts_a_server = True
        if program.name == "sleep":
            # One whose length we cannot tell still makes a loop a polling loop.
            seconds = sum(map(self._duration, program.arguments)) or 1e-9
        elif program.name == "wait":
            seconds, self._detached = self._detached, 0
        elif self._depth < _SLEEP_DEPTH_LIMIT and (inline := program.inline_script()):
            inner = _SleepEstimate(self._depth + 1)
            seconds = inner.of_script(inline)
            self.starts_something |= inner.starts_something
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
    """The longest that the command's sleeps can add up to: `OPEN_ENDED_WAIT` for a polling loop.

    Waiting for a server to come up does not count: the agent needs the answer before it can go on.
    """
    script, estimate = parsed_or_empty(command), _SleepEstimate()
    seconds = round(estimate.of_script(script), 3)
    if estimate.starts_something and seconds <= _START_UP_SECONDS:
        return 0
    return (
        0 if seconds <= _EARLIER_START_UP_SECONDS and probes_a_service(programs_in(script), str) else seconds
    )
