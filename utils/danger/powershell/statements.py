"""Following PowerShell's statements, blocks and pipelines. Any branch may be taken, so all are."""

import re

from utils.danger.call import ShellState
from utils.danger.effects import write_path
from utils.danger.families import FAMILY_OF_PROGRAM
from utils.danger.marks import EVERY_ID, SOME_FILES, UNKNOWN, holds_secret, narrowed
from utils.danger.powershell.members import filtered_secrets
from utils.danger.powershell.values import PsValues
from utils.danger.windows_paths import program_words, windows_argument
from utils.shell.powershell import PsStatement, PsWord, parse_powershell, ps_keyword, ps_text

_PS_ALIASES = {
    alias: name
    for name, aliases in {
        "Remove-Item": "rm ri del erase rd rmdir",
        "Get-ChildItem": "ls dir gci",
        "Get-Item": "gi",
        "Get-Content": "cat type gc",
        "Add-Content": "ac",
        "Clear-Content": "clc",
        "Copy-Item": "cp copy cpi",
        "Move-Item": "mv move mi",
        "New-Item": "ni mkdir md",
        "Set-Location": "cd chdir sl",
        "Push-Location": "pushd",
        "Pop-Location": "popd",
        "Get-Location": "pwd gl",
        "Resolve-Path": "rvpa",
        "Write-Output": "echo write return",
        "Tee-Object": "tee",
        "Select-String": "sls",
        "Select-Object": "select",
        "Sort-Object": "sort",
        "ForEach-Object": "% foreach",
        "Where-Object": "? where",
        "Invoke-Expression": "iex",
        "Invoke-WebRequest": "iwr",
        "Invoke-RestMethod": "irm",
        "Invoke-Command": "icm",
        "Get-Process": "ps gps",
        "Stop-Process": "kill spps",
        "Start-Process": "start saps",
        "Get-WmiObject": "gwmi",
        "Get-CimInstance": "gcim",
    }.items()
    for alias in aliases.split()
}
_COMPARISON = re.compile(r"-[ci]?(eq|ne|like|notlike|match|notmatch|in|notin|contains|notcontains|[gl][te])")


def _items_of(output: str) -> list[str]:
    return [line for line in output.split("\n") if line]


def _flattened(words: list[PsWord]) -> list[PsWord]:
    """The words of a condition, out of their brackets."""
    flat = []
    for word in words:
        is_bracket = len(word) == 1 and word[0].kind in ("block", "group")
        flat += _flattened([w for s in word[0].body for w in s.stages[0]]) if is_bracket else [word]
    return flat


def _parameter_names(declared: list[PsStatement]) -> list[str]:
    words = (word for statement in declared for word in statement.stages[0])
    return [word[-1].text for word in words if word[-1].kind == "variable"]


class PsWalker(PsValues):
    def __init__(self, shell: ShellState) -> None:
        super().__init__(shell)
        self.parameters: dict[str, list[PsStatement]] = {}

    def run_source(self, source: str) -> list[str]:
        self.shell.context.tally.spend(len(source) // 100)
        return self.run(parse_powershell(source, self.shell.context.tally), [])

    def run(self, script: list[PsStatement], items: list[str]) -> list[str]:
        self.shell.context.tally.descend()
        output = []
        for statement in script:
            before = self.shell.cwd
            output += self._statement(statement.stages, items)
            if self.shell.cwd != before:
                words = map(ps_text, statement.stages[0])
                self.shell.note_cd(before, is_checked=statement.leads_on or "stop" in words)
        self.shell.context.tally.depth -= 1
        return output

    def _statement(self, stages: list[list[PsWord]], items: list[str]) -> list[str]:
        first = stages[0]
        operators = (ps_text(word, "operator") for word in first[:4])
        if split := next((at for at, text in enumerate(operators) if text[-1:] == "="), 0):
            values = self._statement([first[split + 1 :], *stages[1:]], items)
            if (target := first[split - 1][-1]).kind == "variable":
                old = self.variables.get(target.text, []) if first[split][0].text == "+=" else []
                self.assign(target.text, old + values)
            return []
        if keyword := ps_keyword(first):
            items, stages = self._keyword(keyword, first[1:]), stages[1:]
        for stage in stages:
            items = self._redirected(stage, items)
        return items

    def _keyword(self, keyword: str, words: list[PsWord]) -> list[str]:
        heads = [piece.body for word in words for piece in word if piece.kind == "group"]
        bodies = [piece.body for word in words for piece in word if piece.kind == "block"]
        head, body = heads[0] if heads else [], bodies[0] if bodies else []
        if keyword in ("function", "filter") and words:
            name = words[0][0].text.lower()
            declared = body[0].stages[0] if body and ps_keyword(body[0].stages[0]) == "param" else []
            self.blocks[name], self.parameters[name] = body, declared[-1][-1].body if declared else head
            return []
        if keyword == "param":
            self.variables = {name: [UNKNOWN] for name in _parameter_names(head)} | self.variables
            return []
        if keyword == "foreach" and head and len(loop := head[0].stages[0]) > 2:
            return self._loop(loop[0][-1].text, self._statement([loop[2:], *head[0].stages[1:]], []), body)
        outer, self.in_condition = self.in_condition, True
        self.run(head, [])
        self.in_condition = outer
        # What a `catch` does to variables is not what usually holds afterwards.
        kept = dict(self.variables) if keyword == "catch" else self.variables
        output = (
            [item for stage in bodies for item in self._cases(stage)]
            if keyword == "switch"
            else self.run(body, [])
        )
        self.variables = kept
        return output

    def _cases(self, cases: list[PsStatement]) -> list[str]:
        pieces = (piece for case in cases for word in case.stages[0] for piece in word)
        return [item for piece in pieces if piece.kind == "block" for item in self.run(piece.body, [])]

    def _loop(self, name: str, items: list[str], body: list[PsStatement]) -> list[str]:
        output = []
        for item in list(dict.fromkeys(self._picked_by_body(body, items) or [UNKNOWN]))[:200]:
            self.assign(name, [item])
            output += self.run(body, [])
        return output

    def _picked_by_body(self, body: list[PsStatement], items: list[str]) -> list[str]:
        """A loop whose body compares each item acts on some of them only."""
        tests = [word for s in body if ps_keyword(s.stages[0]) == "if" for word in s.stages[0][1:2]]
        is_compared = any(_COMPARISON.fullmatch(ps_text(word)) for word in _flattened(tests))
        return self._where(tests, items) if is_compared else items

    def _where(self, condition: list[PsWord], items: list[str]) -> list[str]:
        """Sparing a few is no filter. A test of the name alone is as good as a wildcard."""
        words = _flattened(condition)
        tests = [(at, found[1]) for at, w in enumerate(words) if (found := _COMPARISON.fullmatch(ps_text(w)))]
        text = "".join(item + "\n" for item in items)
        if holds_secret(text):
            at, test = tests[0] if len(tests) == 1 else (0, "")
            pattern = [value for word in words[at + 1 : at + 2] for value in self.word(word)]
            return _items_of("\n".join(filtered_secrets(self.shell, items, test, pattern)))
        subjects = " ".join(word[-1].text.lower() for word in words)
        if all(test.startswith("n") for _, test in tests) and (tests or "psiscontainer" in subjects):
            return items
        at, test = tests[0] if tests else (0, "")
        is_by_name = len(tests) == 1 and words[at - 1][-1].text.lower().lstrip(".") in ("name", "processname")
        if is_by_name and test in ("eq", "like", "match") and words[at + 1 :]:
            name = " ".join(self.word(words[at + 1]))
            if EVERY_ID in text:
                return _items_of(self.shell.run_words(["Get-Process", name]))
            if test != "match":
                text = text.replace("/*\n", f"/{SOME_FILES}/{name}\n")
        return _items_of(narrowed(text))

    def _redirected(self, stage: list[PsWord], items: list[str]) -> list[str]:
        words, targets, rest = [], [], iter(stage)
        for word in rest:
            if ">" not in (operator := ps_text(word, "operator")):
                words.append(word)
            elif "&" not in operator:
                targets.append(
                    (operator, " ".join(self.word(target)) if (target := next(rest, None)) else "")
                )
        output = self._stage(words, items) if words else []
        for operator, path in targets:
            takes_output = operator[0] in ">1*"
            call = self.shell.call([words[0][0].text if words else "", operator, path])
            content = "\n".join(output) if takes_output else UNKNOWN
            write_path(call, windows_argument(self.shell, path), content, replaces=">>" not in operator)
            output = [] if takes_output else output
        return output

    def _stage(self, words: list[PsWord], items: list[str]) -> list[str]:
        first = words[0][0]
        if ps_text(words[0], "operator") == "&" or ps_text(words[0]) == ".":
            if ps_text(words[0]) == ".":  # a script may set any variable
                self.shell.unset_reads_as = UNKNOWN
            return self._command(" ".join(self.word(words[1])), words[2:], items) if words[1:] else []
        if first.kind == "bare" and not re.match(r"[\[!+-]|[\d.]+$(?<!\.)", first.text):
            return self._command(" ".join(self.word(words[0])), words[1:], items)
        return self.expression(words)

    def _function(self, name: str, arguments: list[list[str]], items: list[str]) -> list[str]:
        outer, names = dict(self.variables), _parameter_names(self.parameters.get(name, []))
        self.variables |= {name: [UNKNOWN] for name in names} | {"args": [], "input": items}
        rest = iter(arguments)
        for values in rest:
            if (flag := "".join(values).lower())[:1] == "-":
                self.variables[flag[1:]] = next(rest, ["True"])
                names = [other for other in names if other != flag[1:]]
            elif names:
                self.variables[names.pop(0)] = values
            else:
                self.variables["args"] = self.variables["args"] + values
        output = self.run_block(name, [])
        self.variables = self.variables | outer if name[:1] != "{" else self.variables
        return output

    def _command(self, typed: str, words: list[PsWord], items: list[str]) -> list[str]:
        name = _PS_ALIASES.get(typed.lower(), typed)
        if name.lower() in ("cd..", "cd\\"):  # functions that PowerShell comes with
            return _items_of(self.shell.run_words(["Set-Location", name[2:]]))
        if name.lower() == "where-object":
            return self._where(words, items)
        arguments = self.arguments(words)
        if typed.lower() in self.blocks:
            return self._function(typed.lower(), arguments, items)
        values = [value for argument in arguments for value in argument]
        blocks = [value for value in values if value[:1] == "{" and value in self.blocks]
        if name.lower() == "invoke-expression":
            return self.run_source(
                "\n".join(v for v in values if v.lower() != "-command") or "\n".join(items)
            )
        if name.lower() in ("set-variable", "new-variable"):
            named, *given = [value for value in values if value[:1] != "-"] or [""]
            self.assign(named.lower(), given)
        if name.lower() == "foreach-object" and not blocks:
            return self._member(items, "".join(values[-1:]).lower(), [])
        if blocks and name.lower() not in ("sort-object", "select-object", "group-object"):
            return self._blocks(name.lower(), blocks, values, items)
        if FAMILY_OF_PROGRAM.get(name.lower()) == "cmdlets":  # a list stays one argument, an item a line
            command = [name, *("\n".join(argument) for argument in arguments)]
        else:
            command = program_words(self.shell, [name, *values])
        return _items_of(self.shell.run_words(command, "".join(item + "\n" for item in items)))

    def _blocks(self, name: str, blocks: list[str], values: list[str], items: list[str]) -> list[str]:
        """Whatever is given a script block is likely to run it."""
        shell = self.shell
        if name == "invoke-command" and any(re.match(r"(?i)-(comp|cn|sess|host|vm)", v) for v in values):
            self.shell = shell.elsewhere()
        picked = {block: self._picked_by_body(self.blocks[block], items) for block in blocks}
        output = [item for block in blocks for item in self.for_each(block, picked[block])]
        self.shell = shell
        return output


def run_powershell(shell: ShellState, source: str) -> str:
    """Note what the text would lose, and return what it would print."""
    return "".join(item + "\n" for item in PsWalker(shell).run_source(source))
