"""Following a script as bash would, through pipes, loops, functions and `cd`, without running any of it."""

import re
from collections.abc import Iterator

from utils.danger.call import Call, ShellState
from utils.danger.dispatch import run_program
from utils.danger.effects import read_path, write_path
from utils.danger.expand import expand_text, expand_word
from utils.danger.marks import SOME_FILES, UNKNOWN
from utils.shell.parser import parse_shell
from utils.shell.syntax import Assignment, Command, Pipeline, Script, Word, walk_pipelines

# Once this much work is done a loop is followed for its first item only, so that nested loops stay cheap.
_LOOP_WORK_LIMIT = 20_000


def _is_selective(body: Script) -> bool:
    """Whether a loop's body tests each item before it acts, which makes the loop a filter."""
    first = body.pipelines[0].stages[0] if body.pipelines else None
    return first is not None and (
        first.kind in ("if", "case", "test") or first.program in ("[", "test", "grep")
    )


class ShellWalker(ShellState):
    """Every branch is followed, since any may be taken. Each method returns what would be printed."""

    def run_text(self, source: str, stdin: str = "") -> str:
        self.inquiry.tally.spend(len(source) // 100)
        script = parse_shell(source)
        output = self.run_script(script, stdin)
        self.guess_at(script.unparsed)
        return output

    def guess_at(self, unparsed: list[str]) -> None:
        """Judge what is not bash by what is left of it without its quotes, brackets and keywords."""
        if self.inquiry.guessing:
            return
        self.inquiry.guessing = True
        for stretch in unparsed:
            for piece in re.split(r"[;()`{}\n]|&&|\|\|", re.sub(r"""['"]|\$(?=\()""", "", stretch)):
                self.run_text(
                    re.sub(r"^\s*(?:(?:if|then|elif|else|while|until|do)\s+)*", "", piece).strip("|& ")
                )
        self.inquiry.guessing = False

    def run_script(self, script: Script, stdin: str = "") -> str:
        self.inquiry.tally.descend()
        output = "".join([self.run_pipeline(pipeline, stdin) for pipeline in script.pipelines])
        self.inquiry.tally.depth -= 1
        return output

    def run_pipeline(self, pipeline: Pipeline, stdin: str = "") -> str:
        if len(pipeline.stages) == 1:
            return self._run_command(pipeline.stages[0], stdin)
        for stage in pipeline.stages:
            stdin = self.subshell().run_script(Script([Pipeline([stage], "")]), stdin)
        return stdin

    def run_words(self, words: list[str], stdin: str = "", typed: list[Word] | None = None) -> str:
        if not words:
            return ""
        self.inquiry.tally.spend(len(words) + len(stdin) // 1000)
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
            elif ">" in operator and not (
                target.isdigit() or target in ("-", "/dev/stdout", "/dev/stderr", "/dev/tty")
            ):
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
                if _is_selective(command.bodies[0]):
                    words = [word[:-1] + SOME_FILES if word.endswith("*") else word for word in words]
                return "".join(self._run_round(command, item, stdin) for item in self._rounds(words))
            case "while" if (
                command.bodies[0].pipelines and command.bodies[0].pipelines[0].stages[0].program == "read"
            ):
                return "".join(
                    self._run_round(command, "", line) for line in self._rounds(stdin.splitlines())
                )
        return "".join([self.run_script(body, stdin) for body in command.bodies])

    def _run_simple(self, command: Command, words: list[str], stdin: str) -> str:
        if not words and command.redirects and not command.assignments:  # `$(<file)`
            return stdin
        lasting = not words or words[0] in ("export", "local", "declare", "readonly", "typeset")
        shell = self if lasting or not command.assignments else self.subshell()
        assert isinstance(shell, ShellWalker)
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
            self.inquiry.tally.spend(len(values) // 10)
        else:
            values = ["".join(before) + expand_text(self, assignment.values[0])]
        self.variables[assignment.name] = values

    def _rounds(self, items: list[str]) -> Iterator[str]:
        for item in dict.fromkeys(items or [UNKNOWN]):
            yield item
            if self.inquiry.tally.pieces > _LOOP_WORK_LIMIT:
                return

    def _run_round(self, loop: Command, item: str, stdin: str) -> str:
        if loop.name:
            self.variables[loop.name] = [item]
        return "".join([self.run_script(body, stdin) for body in loop.bodies])

    def _note_checked_variables(self, test: Command) -> None:
        """After `[ -n "$dir" ]` or the like, the author has thought about an empty variable."""
        for part in (part for word in test.words for part in word.parts if part.kind == "variable"):
            if self.lookup(part.name) is None:
                self.variables[part.name] = [UNKNOWN]

    def _define(self, function: Command) -> None:
        self.functions[function.name] = function.bodies[0]
        for pipeline, within in walk_pipelines(function.bodies[0]):
            calls = sum(stage.program == function.name for stage in pipeline.stages)
            if calls > 1 or (calls and pipeline.detached and len(within) <= 1):
                self.inquiry.flag("fork-bomb", "", f"{function.name}()")
                return
