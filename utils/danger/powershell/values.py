"""What PowerShell's variables, words and expressions hold, as far as it can be known. Each is a list."""

import re

from utils.danger.call import ShellState
from utils.danger.marks import UNKNOWN, UNSET, holds_secret, narrowed
from utils.danger.powershell.members import filtered_secrets, member_value, static_value
from utils.danger.windows_paths import windows_variable
from utils.shell.powershell import PsPiece, PsStatement, PsWord, ps_text

# Assigning to one of these fails, and the script goes on with the old value.
_READ_ONLY_VARIABLES = ("home", "pid", "host", "pshome", "true", "false", "null", "error")
_FILLED_VARIABLES = frozenset(
    "_ args input matches pid host pshome error lastexitcode ? myinvocation".split()
)
_PS_CAST = re.compile(r"\[[\w.]+(?:\[\])?\](?!::)")
_PS_MEMBER = re.compile(r"\.(\w+)")


def _variable_key(name: str) -> str:
    scope, _, rest = name.partition(":")
    name = rest if scope in ("script", "global", "local", "private", "using") and rest else name
    return "_" if name == "psitem" else name


class PsValues:
    def __init__(self, shell: ShellState) -> None:
        self.shell = shell
        self.variables: dict[str, list[str]] = {"true": ["True"], "false": ["False"], "null": []}
        self.blocks: dict[str, list[PsStatement]] = {}  # functions by name, and script blocks by a stand-in
        self.in_condition = False

    def run(self, script: list[PsStatement], items: list[str]) -> list[str]:
        raise NotImplementedError

    def assign(self, name: str, values: list[str]) -> None:
        name = _variable_key(name)
        if name not in _READ_ONLY_VARIABLES:
            self.variables[name] = values
        if name.startswith("env:"):
            self.shell.variables[name[4:].upper()] = values
        self.shell.exits_on_error |= name == "erroractionpreference" and "".join(values).lower() == "stop"

    def variable(self, name: str) -> list[str]:
        name, shell = _variable_key(name), self.shell
        if name in self.variables:
            return self.variables[name]
        given = {"home": shell.home, "pwd": shell.cwd, "profile": f"{shell.home}/Documents/profile.ps1"}
        if value := given.get(name):
            return [value]
        if name.startswith("env:") and (value := windows_variable(name[4:], shell.home)) is not None:
            return [value]
        if self.in_condition:  # the author has thought about an empty variable
            self.variables[name] = [UNKNOWN]
        return [UNKNOWN if name in _FILLED_VARIABLES or self.in_condition else shell.unset_reads_as]

    def _table(self, entries: list[PsStatement]) -> list[str]:
        """As the parameters that `@table` would give a command."""
        flags = []
        for key, *rest in (entry.stages[0] for entry in entries):
            flags.append(f"-{key[0].text}:" + "\n".join(self.expression(rest[1:])))
        return flags

    def _piece(self, piece: PsPiece) -> list[str]:
        match piece.kind:
            case "variable":
                return self.variable(piece.text)
            case "group":
                return self.run(piece.body, [])
            case "table":
                return self._table(piece.body)
            case "block":
                self.blocks[name := f"{{{UNKNOWN}{id(piece)}}}"] = piece.body
                return [name]
        return [piece.text]

    def for_each(self, block: str, items: list[str]) -> list[str]:
        output, outer = [], self.variables.get("_", [UNKNOWN])
        for item in list(dict.fromkeys(items or [UNKNOWN]))[:200]:
            self.variables["_"] = [item]
            output += self.run_block(block, [])
        self.variables["_"] = outer
        return output

    def run_block(self, name: str, items: list[str]) -> list[str]:
        """It is taken out while it runs, so that recursion ends."""
        if (body := self.blocks.pop(name, None)) is None:
            return []
        output = self.run(body, items)
        self.blocks[name] = body
        return output

    def _member(self, values: list[str], name: str, arguments: list[str]) -> list[str]:
        if name == "where":
            return [narrowed(value + "\n")[:-1] for value in values]
        if name == "split" and holds_secret("".join(values)):
            return filtered_secrets(self.shell, values, name, arguments)
        if name == "foreach":
            return self.for_each("".join(arguments[:1]), values)
        return [member_value(self.shell, value, name, arguments) for value in values or [UNKNOWN]]

    def _after_members(self, values: list[str], text: str, rest: list[PsPiece]) -> list[str]:
        """Apply bare text such as `.Parent.FullName\\x` to a value. Arguments come from `rest`."""
        while member := _PS_MEMBER.match(text):
            text = text[member.end() :]
            has_arguments = not text and rest and rest[-1].kind in ("group", "block")
            values = self._member(values, member[1].lower(), self._piece(rest.pop()) if has_arguments else [])
        if text[:1] == "[":  # one of the items
            rest.clear()
            if text == "[0]" and values[1:]:
                return values[:1]
            return [narrowed(value + "\n")[:-1] for value in values]
        return [" ".join(values) + text] if text else values

    def word(self, word: PsWord) -> list[str]:
        rest = word[::-1]
        first = rest.pop()
        if first.kind == "bare" and rest and _PS_CAST.fullmatch(first.text):
            values = self.word(word[1:])
            return [UNKNOWN] if first.text.lower() in ("[bool]", "[boolean]") else values
        if first.kind == "bare" and "]::" in first.text:
            arguments = self._piece(rest.pop()) if rest and rest[-1].kind == "group" else []
            values = [static_value(self.shell, first.text, arguments)]
        else:
            values = self._piece(first)
        is_text = first.kind == "bare" and "]::" not in first.text
        while rest:
            piece = rest.pop()
            if piece.kind == "bare" and not is_text:
                values = self._after_members(values, piece.text, rest)
            else:
                values = [(" ".join(values) if values else UNSET) + " ".join(self._piece(piece))]
            self.shell.context.tally.spend(sum(map(len, values)) // 100)
        self.shell.context.tally.spend(1 + len(values) // 10)
        return values

    def arguments(self, words: list[PsWord]) -> list[list[str]]:
        """Each argument's values. Commas join several words into one argument."""
        arguments: list[list[str]] = []
        is_listed = False
        for word in words:
            if ps_text(word, "operator"):
                is_listed = word[0].text == "," and bool(arguments)
            elif re.fullmatch(r"@\w+", text := ps_text(word)):
                arguments += [[value] for value in self.variable(text[1:])]
            elif is_listed:
                arguments[-1], is_listed = arguments[-1] + self.word(word), False
            elif text != "--%":
                arguments.append(self.word(word))
        return arguments

    def expression(self, words: list[PsWord]) -> list[str]:
        """`+` and `-f` are worked out. Any other operator gives something unknown."""
        result, *rest = self.arguments(words) or [[]]
        for operator, operand in zip(rest[::2], rest[1::2], strict=False):
            text = " ".join(result)
            self.shell.context.tally.spend(len(text) * (1 + len(operand)) // 100)
            if operator == ["+"]:
                result = result + operand if len(result) != 1 else [text + " ".join(operand)]
            elif operator == ["-f"]:
                for number, value in enumerate(operand):
                    self.shell.context.tally.spend(text.count("{") * len(value) // 100)
                    text = text.replace(f"{{{number}}}", value)
                result = [text]
            elif holds_secret(text):
                result = filtered_secrets(self.shell, result, "".join(operator).lower().lstrip("-"), operand)
            else:
                result = [UNKNOWN]
        return result
