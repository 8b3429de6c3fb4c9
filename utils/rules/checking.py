"""Holding what a tool call would run, change and read against the user's own rules."""

import posixpath
from collections.abc import Iterator

from utils.danger.call import Call
from utils.danger.disk import DISK
from utils.danger.marks import is_known, without_marks
from utils.danger.rules import Finding
from utils.rules.commands import CommandPattern
from utils.rules.deadline import RuleDeadline
from utils.rules.loading import CustomRule
from utils.rules.spellings import command_spellings
from utils.shell.options import matches_glob

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from utils.rules.git_calls import GitCall
    from utils.rules.path_patterns import PathPatterns

# Changes that lose nothing, so that the built-in rules do not follow them. program: flags with a value
_CHANGES_OPERANDS = {
    "touch": "-d -r -t --date --reference",
    "mkdir": "-m --mode",
    **dict.fromkeys(
        "rmdir chmod chown patch trash trash-put gzip gunzip dos2unix ed ex vi vim nvim nano".split(), "-i"
    ),
}
_COPYING_PROGRAMS = ("cp", "mv", "ln", "install", "rsync")
_UNPACKING_FLAGS = {"tar": "-C --directory", "unzip": "-d"}
_REWRITING_WORDS = frozenset(("--write", "--fix", "--in-place", "--inplace", "inplace"))
# Formatters, and the words of which one makes them rewrite their operands. Some need none.
_FORMATTERS = {
    **dict.fromkeys(("black", "isort", "rustfmt"), ()),
    **dict.fromkeys(("gofmt", "gofumpt", "goimports", "shfmt", "prettier"), ("-w",)),
    **dict.fromkeys(("clang-format", "autopep8", "yapf", "yq", "pg_format"), ("-i",)),
    **dict.fromkeys(("ruff", "sqlfluff", "terraform", "deno", "dart"), ("format", "fmt", "fix")),
    "rubocop": ("-a", "-A"),
}
_CHECKING_FLAGS = frozenset(("--check", "--check-only", "-check", "--diff", "--dry-run"))


def _formats_in_place(call: Call) -> bool:
    words = _FORMATTERS.get(call.program)
    if words is None or not _CHECKING_FLAGS.isdisjoint(call.arguments):
        return False
    return not words or any(word in call.arguments for word in words)


def _paths_changed_by(call: Call) -> list[tuple[str, bool]]:
    """Each with whether all that it holds is changed too."""
    if call.program in _CHANGES_OPERANDS:
        return [(name, False) for name in call.options(_CHANGES_OPERANDS[call.program]).operands]
    if call.program in _COPYING_PROGRAMS:
        options = call.options("-e --exclude" if call.program == "rsync" else "-t -m --target-directory")
        *sources, target = options.operands + options.values("--target-directory") or [""]
        if call.program != "rsync" and options.has("-t"):
            sources, target = options.operands, options.value("-t")
        if not sources or options.has("--dry-run"):
            return []
        return [(target, False), *((source, True) for source in sources if call.program == "mv")]
    if flags := _UNPACKING_FLAGS.get(call.program):
        mode = "".join(call.arguments[:1])
        unpacks = (
            call.program == "unzip" or "--extract" in call.arguments or ("x" in mode and mode[:2] != "--")
        )
        return [(call.options(flags).value(flags) or ".", False)] if unpacks else []
    if _formats_in_place(call) or not _REWRITING_WORDS.isdisjoint(call.arguments):
        return [(name, False) for name in call.options().operands if DISK.lexists(call.shell.path(name))]
    return []


def _paths_in_patch(call: Call) -> list[tuple[str, bool]]:
    """Where the patch is written in the command itself."""
    applies = call.program == "patch" or (call.program == "git" and "apply" in call.arguments)
    if not applies or not {"--check", "--dry-run", "--stat"}.isdisjoint(call.arguments):
        return []
    names = (line[4:].partition("\t")[0] for line in call.stdin.splitlines() if line[:4] in ("--- ", "+++ "))
    return [(name[2:] if name[:2] in ("a/", "b/") else name, False) for name in names]


def _files_are_as_wanted(call: Call, wanted: list[str]) -> bool:
    """The nearest folder that has any of the files decides, up to the project's root."""
    given = call.options("--prefix --cwd --dir -C").value("--prefix --cwd --dir -C")
    folder = call.shell.path(given or ".")
    if call.shell.remote or not is_known(folder):
        return False
    root = call.context.root_holding(folder) or folder
    while True:
        found = [
            any(DISK.exists(posixpath.join(folder, name)) for name in term.lstrip("!").split("|"))
            for term in wanted
        ]
        if any(found) or len(folder) <= len(root):
            return found == [term[0] != "!" for term in wanted]
        folder = posixpath.dirname(folder)


class RuleChecker:
    """One for each tool call. `branches` gives a work tree's branch where it is not the one on disk."""

    def __init__(self, rules: list[CustomRule], branches: dict[str, str]) -> None:
        self._branches = branches
        self._start_with(rules)

    def _start_with(self, rules: list[CustomRule]) -> None:
        self._rules = rules
        self._deadline = RuleDeadline()
        self._path_rules = [rule for rule in rules if not rule.commands]
        self._needs_git = any(rule.branches for rule in rules) or bool(self._path_rules)
        self._by_program: dict[str, list[tuple[CustomRule, CommandPattern]]] = {}
        self._patterns: dict[CustomRule, PathPatterns] = {}
        self._checked: set[tuple[str, str, bool]] = set()

    def check_call(self, call: Call) -> None:
        try:
            self._check_call(call)
        except TimeoutError as error:
            self._drop_slow_rules(call, error)
            self.check_call(call)

    def _drop_slow_rules(self, call: Call, error: TimeoutError) -> None:
        """The person is asked. A repository's rules go first, so that they cannot crowd out the user's."""
        call.flag("too-large", str(error))
        kept = [rule for rule in self._rules if not rule.folder]
        self._start_with(kept if kept != self._rules else [])

    def _patterns_for(self, call: Call) -> Iterator[tuple[CustomRule, CommandPattern]]:
        for rule in self._rules:
            self._deadline.check()
            for pattern in (
                CommandPattern(form) for text in rule.commands for form in command_spellings(text)
            ):
                if any(map(pattern.names_program, {call.program, call.program.partition("@")[0]})):
                    yield rule, pattern

    def _check_call(self, call: Call) -> None:
        if call.program not in self._by_program:
            self._by_program[call.program] = list(self._patterns_for(call))
        candidates, git = self._by_program[call.program], None
        if call.program == "git" and (candidates or self._needs_git):
            git = self._git_call(call)
        for rule, pattern in candidates:
            self._deadline.check()
            if pattern.matches(call, git.flags if git else call.arguments):
                self._check_conditions(rule, call)
        if self._path_rules:
            changed = [(path, True) for path in git.changed_paths] if git else _paths_changed_by(call)
            for path, with_contents in changed + _paths_in_patch(call):
                self.check_path(call, path, "write", with_contents)
        if git:
            git.note_switch()

    def check_path(
        self, call: Call, argument: str, access: "Literal['read', 'write']", with_contents: bool = False
    ) -> None:
        rules = [rule for rule in self._path_rules if rule.access in (access, "any")]
        if (
            not rules
            or not argument
            or (key := (call.shell.path(argument), access, with_contents)) in self._checked
        ):
            return
        self._checked.add(key)
        try:
            for rule in rules:
                path = self._covered_path(rule, call, argument, with_contents)
                if path and (not rule.if_files or _files_are_as_wanted(call, rule.if_files)):
                    _report_broken_rule(rule, call, path)
        except TimeoutError as error:
            self._drop_slow_rules(call, error)
            self.check_path(call, argument, access, with_contents)

    def _git_call(self, call: Call) -> "GitCall":
        from utils.rules.git_calls import GitCall

        return GitCall(call, self._branches)

    def _check_conditions(self, rule: CustomRule, call: Call) -> None:
        if rule.if_files and not _files_are_as_wanted(call, rule.if_files):
            return
        if rule.branches:
            from utils.rules.git_calls import EVERY_BRANCH

            names = self._git_call(call).branches_acted_on()
            is_listed = any(matches_glob(name, branch) for name in names if name for branch in rule.branches)
            if not is_listed and EVERY_BRANCH not in names:
                return
        if not rule.paths:
            _report_broken_rule(rule, call, "")
            return
        arguments = (word.partition("=")[2] if word[:1] == "-" else word for word in call.arguments)
        covered = (self._covered_path(rule, call, word, False) for word in arguments if word)
        if path := next(filter(None, covered), None):
            _report_broken_rule(rule, call, path)

    def _covered_path(self, rule: CustomRule, call: Call, argument: str, with_contents: bool) -> str | None:
        path = call.shell.path(argument)
        if call.shell.remote or path[:1] != "/":
            return None
        if rule not in self._patterns:
            from utils.rules.path_patterns import PathPatterns

            self._patterns[rule] = PathPatterns(rule, call, self._deadline)
        covered = self._patterns[rule].first_covered(call, path, with_contents)
        return None if covered is None or call.context.allows_path(covered) else covered


def _report_broken_rule(rule: CustomRule, call: Call, path: str) -> None:
    shown = without_marks(path.removeprefix(call.context.cwd + "/"))[:200]
    loss = f"{rule.reason} ({shown})" if path else rule.reason
    safer = rule.entry.get("safer") or ("Ask the user." if rule.action == "deny" else "")
    finding = Finding(rule.id, "custom", loss, safer, call.text)
    finding.target, finding.only_asks = without_marks(path), rule.action == "ask"
    call.context.add(finding)
