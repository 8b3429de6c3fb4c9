"""Turning a word into the arguments that a program would get, as far as they can be known."""

import posixpath

from utils.danger.call import ShellState
from utils.danger.marks import UNKNOWN, UNSET, is_known
from utils.shell.syntax import Word, WordPart

_FIELD_BREAK = "\0"
_QUOTED_EMPTY = "\ufddf"  # keeps "" from vanishing when fields are split
_BRACE_RESULTS_LIMIT = 256


def expand_word(shell: ShellState, word: Word) -> list[str]:
    """The word's fields, after braces, `~`, variables, substitutions and splitting. Globs stay as typed."""
    parts = word.parts
    if len(parts) == 1 and parts[0].kind == "text" and word.raw[0] != "~" and "{" not in word.raw:
        return [parts[0].text]
    pieces = []
    for part in parts:
        values = _part_values(shell, part)
        if part.quoted:
            pieces.append(_FIELD_BREAK.join(values) or _QUOTED_EMPTY)
        elif part.kind == "text":
            pieces.append(part.text)
        else:
            pieces.append(_FIELD_BREAK.join(" ".join(values).split()))
    text = "".join(pieces)
    shell.context.tally.spend(len(text) // 100)
    forms = [text]
    if any(part.kind == "text" and not part.quoted and "{" in part.text for part in parts):
        from utils.braces import brace_forms

        forms = brace_forms(text, _BRACE_RESULTS_LIMIT)
    tilde = word.raw[:1] in ("~", "{")
    fields = (field for form in forms for field in form.split(_FIELD_BREAK))
    return [
        (_with_home(shell, field) if tilde else field).replace(_QUOTED_EMPTY, "") for field in fields if field
    ]


def expand_text(shell: ShellState, word: Word, tilde: bool = True) -> str:
    """The word as one string, as in an assignment, a redirection or a heredoc."""
    text = "".join(" ".join(_part_values(shell, part)) for part in word.parts)
    shell.context.tally.spend(len(text) // 100)
    return _with_home(shell, text) if tilde and word.raw[:1] == "~" else text


def _with_home(shell: ShellState, text: str) -> str:
    if text[:1] != "~":
        return text
    user, slash, rest = text[1:].partition("/")
    if user == "+":
        return shell.cwd + slash + rest
    if user and not user.replace("-", "").isidentifier():
        return text
    home = "/root" if user == "root" else posixpath.join(posixpath.dirname(shell.home), user)
    return (home if user else "".join(shell.lookup("HOME") or ())) + slash + rest


def _part_values(shell: ShellState, part: WordPart) -> list[str]:
    if part.kind == "text":
        return [part.text]
    if script := part.script:
        output = shell.subshell().run_script(script)
        if part.kind == "substitution":
            return [output.rstrip("\n")]
        pipe = f"/dev/fd/{len(shell.context.files) + 63}"
        shell.context.files[pipe] = output
        if part.text[0] == ">":
            shell.context.pipe_readers[pipe] = lambda written: shell.subshell().run_script(script, written)
        return [pipe]
    operand = expand_text(shell, part.operand) if part.operand else ""
    return _variable_values(shell, part, operand) if part.kind == "variable" else [UNKNOWN]


def _variable_values(shell: ShellState, part: WordPart, operand: str) -> list[str]:
    values = shell.lookup(part.name)
    operator = part.operator.lstrip(":")
    if operator in ("-", "="):
        if values in (None, [""]):
            values = [operand or UNSET]
        if operator == "=":
            shell.variables[part.name] = values
    elif operator == "?":
        values = shell.variables[part.name] = [UNKNOWN] if values in (None, [""], [UNSET]) else values
    elif values is None:
        return [shell.unset_reads_as]
    elif operator in ("%", "%%", "#", "##"):
        return [_trimmed(value, operator, operand) for value in values]
    elif operand or operator == "+":
        return [UNKNOWN]
    return values or []


def _trimmed(value: str, operator: str, pattern: str) -> str:
    if (operator, pattern) == ("%", "/*"):
        return value.rpartition("/")[0] if "/" in value else value
    if (operator, pattern) == ("##", "*/"):
        return value.rpartition("/")[2]
    if any(char in pattern for char in "*?[") or not is_known(pattern):
        return UNKNOWN
    return value.removesuffix(pattern) if operator[0] == "%" else value.removeprefix(pattern)
