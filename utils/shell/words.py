"""Reading one word of bash: its quotes, escapes and expansions."""

import re

from utils.shell.syntax import Script, Word, WordPart

SHELL_DEPTH_LIMIT = 64
SHELL_PIECES_LIMIT = 400_000

_PLAIN_RUN = re.compile(r"""[^ \t\r\n|&;()<>'"\\$`]*""")
_QUOTED_RUN = re.compile(r"""[^"'}\\$`]*""")
SHELL_NAME = re.compile(r"[A-Za-z_]\w*")
_C_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "e": "\x1b", "\\": "\\", "'": "'", '"': '"'}


class ShellSyntaxError(Exception):
    pass


class ShellLimitError(Exception):
    """The command is past a limit of size or depth. The message says which."""


class ScanTally:
    """What a scan gathers and spends, shared with the scans of text inside it."""

    def __init__(self) -> None:
        self.comments: list[str] = []
        self.unparsed: list[str] = []
        self.depth = 0
        self.pieces = 0

    def descend(self) -> None:
        self.depth += 1
        if self.depth > SHELL_DEPTH_LIMIT:
            raise ShellLimitError(f"it is nested more than {SHELL_DEPTH_LIMIT} deep")

    def spend(self, pieces: int = 1) -> None:
        self.pieces += pieces
        if self.pieces > SHELL_PIECES_LIMIT:
            raise ShellLimitError(f"it has more than {SHELL_PIECES_LIMIT:,} words and expansions")


def decode_c_escapes(text: str) -> str:
    """Backslash escapes as `$'...'`, `printf` and `echo -e` read them."""

    def decode(escape: re.Match[str]) -> str:
        code = escape[1]
        if code[0] == "x" and code[1:]:
            return chr(int(code[1:], 16))
        return chr(int(code, 8)) if code[0] in "01234567" else _C_ESCAPES.get(code, escape[0])

    return re.sub(r"(?s)\\(x[0-9a-fA-F]{1,2}|[0-7]{1,3}|.)", decode, text) if "\\" in text else text


class WordReader:
    """The half of the parser that works below the level of commands."""

    def __init__(self, source: str, tally: ScanTally) -> None:
        self.source = source
        self.at = 0
        self.tally = tally

    def read_substitution(self) -> Script:
        """The commands up to a closing parenthesis, which is consumed."""
        raise NotImplementedError

    def read_all(self) -> Script:
        raise NotImplementedError

    def read_word(self) -> Word | None:
        source, start = self.source, self.at
        parts: list[WordPart] = []
        while True:
            self.tally.spend()
            self._take_run(_PLAIN_RUN, parts, quoted=False)
            char = source[self.at : self.at + 1]
            if not char:
                break
            if char in "'\"\\$`":
                self._read_special(char, parts, quoted=False)
            elif char in "<>" and source.startswith("(", self.at + 1):
                parts.append(self._read_script_part("process", quoted=False))
            elif char == "(" and self.at > start and source[self.at - 1] in "?*+@!":  # an extended glob
                end = self.closing_parenthesis(self.at) + 1
                parts.append(WordPart("text", source[self.at : end], False))
                self.at = end
            else:
                break
        return Word(parts, source[start : self.at]) if self.at > start else None

    def read_expanding_text(self, text: str) -> Word:
        """A heredoc's body or an arithmetic expression: quotes are plain, but expansions happen."""
        reader, depth = type(self)(text, self.tally), self.tally.depth
        parts: list[WordPart] = []
        self.tally.descend()
        try:
            reader._read_until("", parts, quoted=True)
        except ShellSyntaxError:  # bash gives up on the text here too, having run what came before
            parts.append(WordPart("text", text[reader.at :], True))
        self.tally.depth = depth
        return Word(parts, text)

    def read_arithmetic(self) -> Word | None:
        """At `((`: the expression, or None if these are two subshells."""
        end = self.closing_parenthesis(self.at + 1)
        if not self.source.startswith("))", end):
            return None
        expression, self.at = self.source[self.at + 2 : end], end + 2
        return self.read_expanding_text(expression)

    def closing_parenthesis(self, opening: int) -> int:
        depth = 0
        for found in re.compile(r"[()]").finditer(self.source, opening):
            self.tally.spend()
            depth += 1 if found[0] == "(" else -1
            if not depth:
                return found.start()
        raise ShellSyntaxError("unclosed (")

    def _take_run(self, run: re.Pattern[str], parts: list[WordPart], quoted: bool) -> None:
        found = run.match(self.source, self.at)
        if found and found.end() > self.at:
            parts.append(WordPart("text", found[0], quoted))
            self.at = found.end()

    def _read_until(self, closer: str, parts: list[WordPart], quoted: bool) -> None:
        """Up to `"`, `}` or, with no closer, the end."""
        literal = {'"': "'}", "}": "'" if quoted else "", "": "\"'}"}[closer]
        while True:
            self._take_run(_QUOTED_RUN, parts, quoted)
            char = self.source[self.at : self.at + 1]
            if char == closer:
                self.at += len(closer)
                return
            if not char:
                raise ShellSyntaxError(f"missing {closer}")
            if char in literal:
                parts.append(WordPart("text", char, quoted))
                self.at += 1
            elif char == "\\" and not closer and self.source.startswith('"', self.at + 1):
                parts.append(WordPart("text", '\\"', True))
                self.at += 2
            else:
                self.tally.spend()
                self._read_special(char, parts, quoted)

    def _read_special(self, char: str, parts: list[WordPart], quoted: bool) -> None:
        source = self.source
        if char == "'":
            end = source.find("'", self.at + 1)
            if end < 0:
                raise ShellSyntaxError("missing '")
            parts.append(WordPart("text", source[self.at + 1 : end], True))
            self.at = end + 1
        elif char == '"':
            self.at += 1
            parts.append(WordPart("text", "", True))  # so that "" is still a word
            self._read_until('"', parts, quoted=True)
        elif char == "\\":
            escaped = source[self.at + 1 : self.at + 2]
            self.at += 1 + len(escaped)
            if escaped != "\n":
                keeps_backslash = not escaped or (quoted and escaped not in '$`"\\')
                parts.append(WordPart("text", "\\" * keeps_backslash + escaped, True))
        elif char == "`":
            parts.append(self._read_backticks(quoted))
        elif part := self._read_dollar(quoted):
            parts.append(part)

    def _read_dollar(self, quoted: bool) -> WordPart | None:
        source, start = self.source, self.at
        char = source[start + 1 : start + 2]
        if char == "(":
            self.at += 1
            if source.startswith("((", self.at) and (expression := self.read_arithmetic()):
                part = WordPart("arithmetic", source[start : self.at], quoted)
                part.operand = expression
                return part
            self.at = start
            return self._read_script_part("substitution", quoted)
        if char == "{":
            return self._read_braced_variable(quoted)
        if char == "'" and not quoted:
            self.at = self._unescaped("'", start + 2) + 1
            return WordPart("text", decode_c_escapes(source[start + 2 : self.at - 1]), True)
        name = self._variable_name(start + 1)
        self.at += 1 + len(name)
        if name:
            return WordPart("variable", "$" + name, quoted, name)
        return None if char == '"' and not quoted else WordPart("text", "$", quoted)

    def _variable_name(self, at: int) -> str:
        if found := SHELL_NAME.match(self.source, at):
            return found[0]
        char = self.source[at : at + 1]
        return char if char in "0123456789@*#?$!-" else ""

    def _read_braced_variable(self, quoted: bool) -> WordPart:
        source, start = self.source, self.at
        name = "" if source.startswith(("$(", "${"), start + 2) else self._variable_name(start + 2)
        part = WordPart("variable", "", quoted, name)
        self.at += 2 + len(name)
        operators = ("[@]", "[*]", ":-", ":=", ":?", ":+", "%%", "##", "-", "=", "?", "+", "%", "#")
        part.operator = next((o for o in operators if source.startswith(o, self.at)), "")
        self.at += len(part.operator)
        operand_start, operand_parts = self.at, list[WordPart]()
        self.tally.descend()
        self._read_until("}", operand_parts, quoted)
        self.tally.depth -= 1
        if operand_parts:
            part.operand = Word(operand_parts, source[operand_start : self.at - 1])
        part.text = source[start : self.at]
        return part

    def _read_script_part(self, kind: str, quoted: bool) -> WordPart:
        start = self.at
        self.at += 2
        script = self.read_substitution()
        part = WordPart(kind, self.source[start : self.at], quoted)
        part.script = script
        return part

    def _read_backticks(self, quoted: bool) -> WordPart:
        end = self._unescaped("`", self.at + 1)
        part = WordPart("substitution", self.source[self.at : end + 1], quoted)
        self.at = end + 1
        inside = re.sub(r'\\([$`\\"])' if quoted else r"\\([$`\\])", r"\1", part.text[1:-1])
        self.tally.descend()
        part.script = type(self)(inside, self.tally).read_all()
        self.tally.depth -= 1
        return part

    def _unescaped(self, closer: str, start: int) -> int:
        for found in re.compile(rf"(?s)\\.|{closer}").finditer(self.source, start):
            if found[0] == closer:
                return found.start()
        raise ShellSyntaxError(f"missing {closer}")
