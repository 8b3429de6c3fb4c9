"""Reading PowerShell into statements, pipelines and words. What is left open is closed by the text's end."""

import re

from utils.shell.words import ScanTally

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    PsKind = Literal["bare", "quoted", "variable", "group", "block", "table", "operator"]

PS_KEYWORDS = frozenset(
    "if elseif else while do until for foreach switch try catch finally trap begin process end "
    "function filter param".split()
)
_PS_SPACE = re.compile(r"(?:[^\S\n]|\ufeff|`\r?\n)*")
_PS_COMMENT = re.compile(r"(?s)<#.*?(?:#>|\Z)|#[^\n]*")
_PS_PIPE = re.compile(r"(?:\r?\n[ \t]*)?\|(?!\|)")
_PS_BARE = re.compile(r"""[^\s|&;,(){}'"`$=]+""")
_PS_VARIABLE = re.compile(r"\$(?:\{([^}\n]{0,200})\}|(\w+(?::\w+)?|[?$^]))")
_PS_REDIRECT = re.compile(r"[1-6*]?>(?:>|&\d)?")
_PS_ASSIGNMENT = re.compile(r"(?:[-+*/]|\?\?)?=")
_PS_SINGLE_QUOTED = re.compile(r"'([^']*(?:''[^']*)*)'?")
_PS_STRING_RUN = re.compile(r'[^"`$]*')
_PS_HERE_STRING = re.compile(r"""(?s)@(['"])[ \t]*\r?(?=\n)(.*?)(?:\r?\n\1@|\Z)""")
_PS_BRACKETS: "dict[str, tuple[PsKind, str]]" = {
    **dict.fromkeys(("(", "$(", "@("), ("group", ")")),
    "{": ("block", "}"),
    "@{": ("table", "}"),
}


class PsPiece:
    """A part of a word. Brackets have a `body`, and a variable's `text` is its name in lower case."""

    def __init__(self, kind: "PsKind", text: str = "", body: "list[PsStatement] | None" = None) -> None:
        self.kind = kind
        self.text = text
        self.body = body or []


PsWord = list[PsPiece]


class PsStatement:
    """A pipeline. `leads_on` means that `&&` or `||` follows."""

    def __init__(self) -> None:
        self.stages: list[list[PsWord]] = [[]]
        self.leads_on = False


def ps_text(word: PsWord, kind: "PsKind" = "bare") -> str:
    """The word in lower case, if it is one piece of that kind."""
    return word[0].text.lower() if len(word) == 1 and word[0].kind == kind else ""


def ps_keyword(stage: list[PsWord]) -> str:
    first = stage[0][0] if stage else PsPiece("quoted")
    return first.text.lower() if first.kind == "bare" and first.text.lower() in PS_KEYWORDS else ""


class _PsReader:
    def __init__(self, source: str, tally: ScanTally) -> None:
        self.source = source
        self.at = 0
        self.tally = tally

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.source, self.at):
            self.at = found.end()
        return found

    def script(self, closer: str = "", is_table: bool = False) -> list[PsStatement]:
        self.tally.descend()
        statements = []
        while self.at < len(self.source) and self.source[self.at] != closer:
            start, statement = self.at, self._statement(is_table)
            statements += [statement] if statement.stages[0] else []
            statement.leads_on = self.source.startswith(("&&", "||"), self.at)
            ender = self.source[self.at : self.at + 1]
            if ender != closer and (ender in ";\n&|" or self.at == start):
                self.at += 1 + statement.leads_on
        self.at += 1
        self.tally.depth -= 1
        return statements

    def _statement(self, is_table: bool) -> PsStatement:
        statement = PsStatement()
        while True:
            self.tally.spend()
            self.take(_PS_SPACE)
            stage, char = statement.stages[-1], self.source[self.at : self.at + 1]
            if comment := self.take(_PS_COMMENT):
                self.tally.comments.append(comment[0])
            elif self.take(_PS_PIPE):
                statement.stages += [[]] if stage else []
            elif char == "\n" and self._goes_on(statement):
                self.at += 1
            elif operator := self._operator(stage, is_table):
                stage.append([PsPiece("operator", operator)])
            elif char in ";\n&|)}":
                return statement
            else:
                stage.append(self._word(is_first=not stage, is_table=is_table))
                ends = "group" if ps_keyword(stage) == "param" else "block"
                if len(statement.stages) == 1 and ps_keyword(stage) and stage[-1][-1].kind == ends:
                    return statement

    def _goes_on(self, statement: PsStatement) -> bool:
        """Whether the statement needs the next line."""
        stage = statement.stages[-1]
        if not stage:
            return len(statement.stages) > 1
        awaits_block = len(statement.stages) == 1 and ps_keyword(stage) != ""
        return awaits_block or ps_text(stage[-1], "operator")[-1:] in (",", "=") or ps_text(stage[-1]) == "+"

    def _operator(self, stage: list[PsWord], is_table: bool) -> str:
        char = self.source[self.at : self.at + 1]
        starts_command = not stage or ps_text(stage[-1], "operator") == "="
        if char == "," or (char == "&" and starts_command and not self.source.startswith("&&", self.at)):
            self.at += 1
            return char
        may_assign = len(stage) == 1 and (is_table or _is_assignable(stage[0]))
        follows_variable = len(stage) > 1 and stage[-1][-1].kind == "variable" and stage[0][0].text[:1] == "["
        found = self.take(_PS_REDIRECT) or ((may_assign or follows_variable) and self.take(_PS_ASSIGNMENT))
        return found[0] if found else ""

    def _ends_word(self, word: PsWord, may_assign: bool) -> bool:
        char, following = self.source[self.at : self.at + 1], self.source[self.at + 1 : self.at + 2]
        if char in "|&;,)}" or char.isspace() or (char == "`" and following in "\r\n"):
            return True
        if not word:
            return False
        if word[-1].kind == "block" or (may_assign and _PS_ASSIGNMENT.match(self.source, self.at)):
            return True
        if word[0].kind == word[-1].kind == "quoted" and char.isalnum():  # `"a"b` is two arguments
            return True
        # `ForEach-Object{...}` and `if(...)` need no space, but `.Where{...}` is one word.
        is_name = len(word) == 1 and word[0].kind == "bare" and word[0].text[0] != "["
        return (char == "{" or (char == "(" and is_name)) and word[-1].text[:1] != "."

    def _word(self, is_first: bool, is_table: bool) -> PsWord:
        word: PsWord = []
        while not self._ends_word(word, is_first and bool(word) and (is_table or _is_assignable(word))):
            self.tally.spend()
            word += self._pieces()
        if not word:  # a backtick at the very end
            self.at += 1
        return word or [PsPiece("quoted")]

    def _pieces(self) -> PsWord:
        char = self.source[self.at]
        if here := self.take(_PS_HERE_STRING):
            text = here[2][1:]
            return [PsPiece("quoted", text)] if here[1] == "'" else _PsReader(text, self.tally).string("")
        if piece := self._expansion(("(", "$(", "@(", "{", "@{")):
            return [piece]
        if quoted := self.take(_PS_SINGLE_QUOTED):
            return [PsPiece("quoted", quoted[1].replace("''", "'"))]
        if bare := self.take(_PS_BARE):
            return [PsPiece("bare", bare[0])]
        self.at += 1
        if char == '"':
            return self.string('"')
        return [PsPiece("quoted", self._escaped()) if char == "`" else PsPiece("bare", char)]

    def _expansion(self, openers: tuple[str, ...]) -> PsPiece | None:
        for opener in openers:
            if self.source.startswith(opener, self.at):
                self.at += len(opener)
                kind, closer = _PS_BRACKETS[opener]
                return PsPiece(kind, opener, self.script(closer, is_table=kind == "table"))
        variable = self.take(_PS_VARIABLE)
        return PsPiece("variable", (variable[1] or variable[2] or "").lower()) if variable else None

    def _escaped(self) -> str:
        char = self.source[self.at : self.at + 1]
        self.at += 1
        return {"n": "\n", "t": "\t", "r": "", "0": ""}.get(char, char)

    def string(self, closer: str) -> PsWord:
        """Text in which variables and `$(...)` count. It begins and ends with a quoted piece."""
        pieces = []
        while True:
            self.tally.spend()
            run = self.take(_PS_STRING_RUN)
            pieces.append(PsPiece("quoted", run[0] if run else ""))
            if piece := self._expansion(("$(",)):
                pieces.append(piece)
                continue
            char = self.source[self.at : self.at + 1]
            self.at += 1
            if char == closer == '"' and self.source[self.at : self.at + 1] == '"':
                self.at += 1
            elif char in ("", closer):
                return pieces
            pieces.append(PsPiece("quoted", self._escaped() if char == "`" else char))


def _is_assignable(word: PsWord) -> bool:
    """A variable, perhaps with a type before it or a member after it."""
    return word[0].kind == "variable" or (word[0].text[:1] == "[" and word[-1].kind == "variable")


def parse_powershell(source: str, tally: ScanTally) -> list[PsStatement]:
    """Comments go to `tally.comments`. Raises ShellLimitError past the limits of size and depth."""
    return _PsReader(source, tally).script()
