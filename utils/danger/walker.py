"""Following a script as bash would, through pipes, loops, functions and `cd`, without running any of it."""

import re
from collections.abc import Iterator
from itertools import pairwise, zip_longest

from utils.danger.call import Call, ShellState
from utils.danger.context import GuardContext
from utils.danger.dispatch import run_program
from utils.danger.effects import judge_history_left_in_temp, judge_output, read_path, write_path
from utils.danger.expand import expand_text, expand_word
from utils.danger.marks import SOME_FILES, UNKNOWN, holds_secret, narrowed
from utils.shell.parser import parse_shell
from utils.shell.syntax import Assignment, Command, Pipeline, Script, Word, walk_pipelines
from utils.shell.words import ShellLimitError

# Once a loop has cost this much, its other items are skipped, so that nested loops stay cheap.
_LOOP_WORK_LIMIT = 20_000
_STILL_SHOWN = ("-", "/dev/stdout", "/dev/stderr", "/dev/tty")
_LEADING_KEYWORDS = r"^\s*(?:(?:if|then|elif|else|while|until|do)\s+)*"


def _is_selective(body: Script) -> bool:
    """Whether a loop's body picks among its items. Sparing a few, or checking that each exists, is not."""
    stages = [stage for pipeline, _ in walk_pipelines(body) for stage in pipeline.stages]
    tests = (s for s in stages if s.kind in ("case", "test") or s.program in ("[", "test", "grep"))
    picks = any({"-e", "!="}.isdisjoint(word.text for word in test.words) for test in tests)
    return picks and all(stage.program != "continue" for stage in stages)


def _reads_lines(loop: Command) -> bool:
    return any(pipeline.stages[0].program == "read" for pipeline in loop.bodies[0].pipelines)


class ShellWalker(ShellState):
    """Every branch is followed, since any may be taken. Each method returns what would be printed."""

    def run_text(self, source: str, stdin: str = "") -> str:
        self.context.tally.spend(len(source) // 100)
        script = parse_shell(source)
        output = self.run_script(script, stdin)
        self.guess_at(script.unparsed)
        return output

    def guess_at(self, unparsed: list[str]) -> None:
        """Judge what is not bash by what is left of it without its quotes, brackets and keywords."""
        if self.context.guessing:
            return
        self.context.guessing = True
        for stretch in unparsed:
            for piece in re.split(r"[;()`{}\n]|&&|\|\|", re.sub(r"""['"]|\$(?=\()""", "", stretch)):
                self.run_text(re.sub(_LEADING_KEYWORDS, "", piece).strip("|& "))
        self.context.guessing = False

    def run_script(self, script: Script, stdin: str = "") -> str:
        self.context.tally.descend()
        output = "".join(self.run_each(script, stdin))
        self.context.tally.depth -= 1
        return output

    def run_each(self, script: Script, stdin: str = "") -> Iterator[str]:
        for pipeline, following in zip_longest(script.pipelines, script.pipelines[1:]):
            # What a fallback or a background job does to the shell is not what usually holds afterwards.
            leads_on = following is not None and following.after != ""
            aside = pipeline.after == "||" or (pipeline.detached and not leads_on)
            shell, before = self.subshell() if aside else self, self.cwd
            shell.may_not_run |= pipeline.after == "||"
            yield shell._run_pipeline(pipeline, stdin)
            if pipeline.stages[0].program == "cd":
                self.note_cd(before, is_checked=leads_on)

    def _run_pipeline(self, pipeline: Pipeline, stdin: str) -> str:
        if len(pipeline.stages) == 1:
            return self._run_command(pipeline.stages[0], stdin)
        for stage in pipeline.stages:
            stdin = self.subshell().run_script(Script([Pipeline([stage], "")]), stdin)
        return stdin

    def run_words(self, words: list[str], stdin: str = "", typed: list[Word] | None = None) -> str:
        if not words:
            return ""
        self.context.tally.spend(len(words) + len(stdin) // 1000)
        # Taken out while it runs, so that recursion ends.
        if body := self.functions.pop(words[0], None):
            outer = self.variables.get("@", [UNKNOWN])
            self.set_arguments(words[1:])
            output = self.run_script(body, stdin)
            self.set_arguments(outer)
            self.functions[words[0]] = body
        else:
            output = run_program(Call(self, words, stdin, typed))
        return output

    def _run_command(self, command: Command, stdin: str) -> str:
        words = [field for word in command.words for field in expand_word(self, word)]
        if not command.redirects:
            return self._run_body(command, words, stdin)
        call = Call(self, (words if command.kind == "simple" else []) or [command.kind], stdin)
        writes = []
        for redirect in command.redirects:
            operator = redirect.operator
            target = expand_text(self, redirect.target, tilde=operator not in ("<<", "<<-"))
            if operator in ("<<", "<<-", "<<<"):
                stdin = target
            elif operator == "<":
                stdin = read_path(call, target)
            elif ">" in operator and not target.isdigit() and target not in _STILL_SHOWN:
                writes.append((redirect, target))
        output = self._run_body(command, words, stdin)
        for redirect, target in writes:
            takes_output = redirect.descriptor in ("", "1")
            replaces = redirect.operator not in (">>", "&>>", "<>")
            write_path(call, target, output if takes_output else UNKNOWN, replaces)
            output = "" if takes_output else output
        return output

    def _run_body(self, command: Command, words: list[str], stdin: str) -> str:
        if command.kind == "test" or (words and words[0] in ("[", "test")):
            self._note_checked_variables(command)
            tests = pairwise(words)
            self.context.tested_paths.update(
                self.path(name) for test, name in tests if test in ("-e", "-f", "-s")
            )
            return ""
        match command.kind:
            case "simple":
                return self._run_simple(command, words, stdin)
            case "subshell":
                return self.subshell().run_script(command.bodies[0], stdin)
            case "function":
                self._define(command)
                return ""
            case "for":
                if not command.name:  # `for ((i = 0; ...))` sets its counters
                    counters = re.findall(r"(\w+) *=", command.words[0].raw)
                    self.variables |= {name: [UNKNOWN] for name in counters}
                return self._run_loop(command, words or self.variables.get("@", []), stdin)
            case "while" if _reads_lines(command):
                return self._run_loop(command, stdin.splitlines(), stdin)
        return "".join([self.run_script(body, stdin) for body in command.bodies])

    def _run_simple(self, command: Command, words: list[str], stdin: str) -> str:
        if not words and command.redirects and not command.assignments:  # `$(<file)`
            return stdin
        if not command.assignments:
            return self.run_words(words, stdin, command.words)
        lasting = not words or words[0] in ("export", "local", "declare", "readonly", "typeset")
        shell = self if lasting else self.subshell()
        for assignment in command.assignments:
            shell._assign(assignment)
        output = shell.run_words(words, stdin, command.words)
        if words[:1] == ["read"]:  # as in `IFS= read -r line`
            self.variables = shell.variables
        return output

    def _assign(self, assignment: Assignment) -> None:
        before = (self.lookup(assignment.name) or []) if assignment.appends else []
        if assignment.is_array:
            values = before + [field for word in assignment.values for field in expand_word(self, word)]
            self.context.tally.spend(len(values) // 10)
        else:
            values = ["".join(before) + expand_text(self, assignment.values[0])]
        self.variables[assignment.name] = values

    def _run_loop(self, loop: Command, items: list[str], stdin: str) -> str:
        if _is_selective(loop.bodies[-1]):
            items = [narrowed(item[:-1] + SOME_FILES if item.endswith("*") else item) for item in items]
        output, limit = [], self.context.tally.pieces + _LOOP_WORK_LIMIT
        for item in dict.fromkeys(items or [UNKNOWN]):
            self.context.tally.spend()
            if loop.name:
                self.variables[loop.name] = [item]
            output += [self.run_script(body, stdin if loop.kind == "for" else item) for body in loop.bodies]
            if self.context.tally.pieces > limit:
                break
        return "".join(output)

    def _note_checked_variables(self, test: Command) -> None:
        """After `[ -n "$dir" ]` or the like, the author has thought about an empty variable."""
        for part in (part for word in test.words for part in word.parts if part.kind == "variable"):
            if self.lookup(part.name) is None:
                self.variables[part.name] = [UNKNOWN]

    def _define(self, function: Command) -> None:
        self.context.tally.spend(len(self.functions) // 100)
        self.functions = self.functions | {function.name: function.bodies[0]}  # a subshell shares the old one
        for pipeline, within in walk_pipelines(function.bodies[0]):
            calls = sum(stage.program == function.name for stage in pipeline.stages)
            if calls > 1 or (calls and pipeline.detached and len(within) <= 1):
                self.context.flag("fork-bomb", "", f"{function.name}()")
                return


def follow_command(context: GuardContext, command: str, powershell: bool) -> None:
    """Add all that a whole command would lose to the context's findings."""
    shell, context.source = ShellWalker(context), command
    try:
        if powershell:
            from utils.danger.powershell.statements import run_powershell

            judge_output(context, run_powershell(shell, command), command)
            return
        script = parse_shell(command)
        for pipeline, output in zip(script.pipelines, shell.run_each(script), strict=True):
            if holds_secret(output):
                judge_output(context, output, " ".join(word.text for word in pipeline.stages[0].words))
        shell.guess_at(script.unparsed)
        judge_history_left_in_temp(shell)
    except ShellLimitError as limit:
        context.flag("too-large", str(limit), "")
    except RecursionError:
        context.flag("too-large", "it is nested too deeply", "")
