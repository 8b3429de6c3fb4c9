"""Parsing bash into the tree of `syntax`, in linear time. A line that is not bash is set aside."""

import re

from utils.shell.syntax import Assignment, Command, Pipeline, Redirect, Script, Word, WordPart
from utils.shell.words import SHELL_NAME, ScanTally, ShellLimitError, ShellSyntaxError, WordReader

SHELL_LENGTH_LIMIT = 4 * 2**20
# Each failure may have searched to the end, so after this many the rest is set aside whole.
_SYNTAX_ERROR_LIMIT = 16

_WORD_ENDS = " \t\r\n;&|()<>"
_PLAIN_WORDS = re.compile(r"""[^\t\r\n|&;()<>'"\\$`#]*""")
_COMPOUND_OPENERS = frozenset(("{", "if", "while", "until", "for", "select", "case", "function", "[["))
_REDIRECT_OPERATORS = ("<<<", "<<-", "&>>", "<<", ">>", "<&", ">&", "<>", ">|", "&>", "<", ">")
_LIST_CLOSERS = frozenset(("then", "elif", "else", "fi", "do", "done", "esac", "}"))
_DECLARING_BUILTINS = frozenset(("export", "local", "declare", "readonly", "typeset"))


def parse_shell(source: str) -> Script:
    """Raises ShellLimitError past the limits of size and depth, and nothing else."""
    if len(source) > SHELL_LENGTH_LIMIT:
        raise ShellLimitError(f"it is longer than {SHELL_LENGTH_LIMIT >> 20} MB")
    tally = ScanTally()
    script = _ShellParser(source, tally).read_all()
    script.comments, script.unparsed = tally.comments, tally.unparsed
    return script


class _ShellParser(WordReader):
    def __init__(self, source: str, tally: ScanTally) -> None:
        super().__init__(source, tally)
        self._heredocs: list[Redirect] = []  # opened on this line; their bodies follow it
        self._in_substitution = False
        self._pipeline_start = 0  # of the outermost one being read
        self._keyword_at, self._keyword_there = -1, ""  # the start of a command is asked about thrice

    def read_all(self) -> Script:
        pipelines: list[Pipeline] = []
        depth = self.tally.depth
        while self.at < len(self.source):
            try:
                self._read_list(pipelines, outermost=True)
                if self.at < len(self.source):
                    self._pipeline_start = self.at
                    raise ShellSyntaxError("nothing to close")
            except ShellSyntaxError:
                self.tally.depth, self._in_substitution = depth, False
                self._set_line_aside()
        return Script(pipelines)

    def _set_line_aside(self) -> None:
        end = self.source.find("\n", self._pipeline_start)
        if end < 0 or len(self.tally.unparsed) >= _SYNTAX_ERROR_LIMIT:
            end = len(self.source)
        self.tally.unparsed.append(self.source[self._pipeline_start : end])
        self.at = end

    def read_substitution(self) -> Script:
        outer = self._heredocs, self._in_substitution
        self._heredocs, self._in_substitution = [], True
        script = self._read_body(")")
        self._heredocs, self._in_substitution = outer[0] + self._heredocs, outer[1]
        return script

    def _skip_blanks(self, newlines: bool = False) -> str:
        """Pass over blanks and comments, and return the next character."""
        source = self.source
        while True:
            char = source[self.at : self.at + 1]
            if char in (" ", "\t", "\r"):
                self.at += 1
            elif char == "\\" and source.startswith("\n", self.at + 1):
                self.at += 2
            elif char == "#":
                end = self._line_end(self.at)
                self.tally.comments.append(source[self.at + 1 : end])
                self.at = end
            elif char == "\n" and newlines:
                self.at += 1
                self._read_heredoc_bodies()
            else:
                return char

    def _line_end(self, start: int) -> int:
        end = self.source.find("\n", start)
        return len(self.source) if end < 0 else end

    def _keyword(self) -> str:
        """The next word, if it is short and plain enough to be a reserved one."""
        if self._keyword_at != self.at:
            word = self.source[self.at : self.at + 9].partition(" ")[0]
            if not word.isalnum():
                word = next((word[:length] for length, char in enumerate(word) if char in _WORD_ENDS), word)
            self._keyword_at, self._keyword_there = self.at, word
        return self._keyword_there

    def _accept(self, token: str) -> bool:
        self._skip_blanks()
        found = self.source.startswith(token, self.at) if token[0] in _WORD_ENDS else self._keyword() == token
        self.at += len(token) * found
        return found

    def _expect(self, token: str) -> None:
        self._skip_blanks(newlines=True)
        if not self._accept(token):
            raise ShellSyntaxError(f"missing {token}")

    def _expect_word(self) -> Word:
        self._skip_blanks()
        if word := self.read_word():
            return word
        raise ShellSyntaxError("missing a word")

    def _read_body(self, closer: str = "") -> Script:
        pipelines: list[Pipeline] = []
        self.tally.descend()
        self._read_list(pipelines)
        self.tally.depth -= 1
        if closer:
            self._expect(closer)
        return Script(pipelines)

    def _read_list(self, pipelines: list[Pipeline], outermost: bool = False) -> None:
        after, first = "", len(pipelines)
        while char := self._skip_blanks(newlines=True):
            if char in ");" or self._keyword() in _LIST_CLOSERS:
                return
            if outermost:
                self._pipeline_start = self.at
            if not after:
                first = len(pipelines)
            pipelines.append(Pipeline(self._read_stages(), after))
            char = self._skip_blanks()
            pair = self.source[self.at : self.at + 2]
            after = pair if pair in ("&&", "||") else ""
            if after:
                self.at += 2
            elif char == "&":
                self.at += 1
                for pipeline in pipelines[first:]:
                    pipeline.detached = True
            elif char == ";" and pair not in (";;", ";&"):
                self.at += 1

    def _read_stages(self) -> list[Command]:
        while (keyword := self._keyword()) in ("!", "time") and self.source[self.at : self.at + 2] != "!(":
            self.at += len(keyword)
            if keyword == "time":
                self._accept("-p")
            self._skip_blanks()
        stages = [self._read_command()]
        while self._skip_blanks() == "|" and not self.source.startswith("||", self.at):
            self.at += 2 if self.source.startswith("|&", self.at) else 1
            self._skip_blanks(newlines=True)
            stages.append(self._read_command())
        return stages

    def _read_command(self) -> Command:
        command = self._read_compound()
        if command is None:
            return self._read_simple()
        while self._skip_blanks() and self._read_redirect(command):
            continue
        return command

    def _read_simple(self) -> Command:
        command, start = Command("simple"), self.at
        self._read_plain_words(command)
        while char := self._skip_blanks():
            if char in ";|\n)" or self.source.startswith("&&", self.at):
                self.tally.spend()
                break
            if char in "<>&0123456789" and self._read_redirect(command):
                continue
            assigns = not command.words or command.words[0].raw in _DECLARING_BUILTINS
            if assigns and self._read_assignment(command):
                continue
            word = self.read_word()
            if word is None:
                break
            command.words.append(word)
        if char == "(" and len(command.words) == 1 and self._accept("(") and self._accept(")"):
            return self._read_function(command.words[0].text)
        if char == "(" or self.at == start:
            raise ShellSyntaxError(f"unexpected {char}")
        return command

    def _read_plain_words(self, command: Command) -> None:
        """Most commands begin with words that hold nothing special, or are all such. Take those at once."""
        run = _PLAIN_WORDS.match(self.source, self.at)
        text = run[0] if run else ""
        if self.source[self.at + len(text) : self.at + len(text) + 1] not in ";&|)\n":
            text = text.rpartition(" ")[0]  # the last word goes on
        words = [*filter(None, text.split(" "))]
        if words and "=" not in words[0] and "[" not in words[0] and words[0] not in _DECLARING_BUILTINS:
            self.tally.spend(len(words))
            command.words = [Word([WordPart("text", word, False)], word) for word in words]
            self.at += len(text)

    def _read_assignment(self, command: Command) -> bool:
        name = SHELL_NAME.match(self.source, self.at)
        if name is None:
            return False
        end = name.end()
        if self.source.startswith("[", end):  # one element of an array
            end = max(end, self.source.find("]", end, end + 80) + 1)
        appends = self.source.startswith("+=", end)
        if not appends and not self.source.startswith("=", end):
            return False
        self.at = end + 1 + appends
        is_array = self.source.startswith("(", self.at)
        values = []
        if is_array:
            self.at += 1
            while self._skip_blanks(newlines=True) != ")":
                values.append(self._expect_word())
            self.at += 1
        else:
            values.append(self.read_word() or Word([], ""))
        command.assignments.append(Assignment(name[0], values, appends, is_array or end > name.end()))
        return True

    def _read_redirect(self, command: Command) -> bool:
        ahead = self.source[self.at : self.at + 8]
        rest = ahead.lstrip("0123456789")
        operator = next((o for o in _REDIRECT_OPERATORS if rest.startswith(o)), None)
        descriptor = ahead[: len(ahead) - len(rest)]
        if operator is None or rest.startswith(("<(", ">(")) or (descriptor and operator[0] == "&"):
            return False
        self.at += len(descriptor) + len(operator)
        command.redirects.append(Redirect(descriptor, operator, self._expect_word()))
        if operator in ("<<", "<<-"):
            self._heredocs.append(command.redirects[-1])
        return True

    def _read_heredoc_bodies(self) -> None:
        heredocs, self._heredocs = self._heredocs, []
        for heredoc in heredocs:
            body = self._read_up_to_line(heredoc.target.text, strips_tabs=heredoc.operator == "<<-")
            if any(part.quoted for part in heredoc.target.parts):
                heredoc.target = Word([WordPart("text", body, True)], body)
            else:
                heredoc.target = self.read_expanding_text(body)

    def _read_up_to_line(self, delimiter: str, strips_tabs: bool) -> str:
        start = self.at
        while self.at < len(self.source):
            line_start, end = self.at, self._line_end(self.at)
            line = self.source[line_start:end].removesuffix("\r")
            line = line.lstrip("\t") if strips_tabs else line
            self.at = min(end + 1, len(self.source))
            if self._in_substitution and line.startswith(delimiter + ")"):
                self.at = self.source.index(delimiter, line_start) + len(delimiter)
            elif line != delimiter:
                continue
            break
        else:
            line_start = self.at
        body = self.source[start:line_start]
        return re.sub(r"(?m)^\t+", "", body) if strips_tabs else body

    def _read_compound(self) -> Command | None:
        if self._skip_blanks() == "(":
            if self.source.startswith("((", self.at) and (expression := self.read_arithmetic()):
                return self._compound("test", words=[expression])
            self.at += 1
            return self._compound("subshell", self._read_body(")"))
        if (keyword := self._keyword()) not in _COMPOUND_OPENERS:
            return None
        self.at += len(keyword)
        match keyword:
            case "{":
                return self._compound("group", self._read_body("}"))
            case "if":
                return self._read_if()
            case "while" | "until":
                return self._compound(keyword, self._read_body("do"), self._read_body("done"))
            case "for" | "select":
                return self._read_for()
            case "case":
                return self._read_case()
            case "[[":
                return self._read_test()
        name = self._expect_word().text
        if self._accept("()"):
            self._skip_blanks()
        return self._read_function(name)

    def _compound(
        self, kind: str, *bodies: Script, name: str = "", words: list[Word] | None = None
    ) -> Command:
        self.tally.spend()
        command = Command(kind)
        command.bodies, command.name, command.words = list(bodies), name, words or []
        return command

    def _read_function(self, name: str) -> Command:
        self._skip_blanks(newlines=True)
        self.tally.descend()
        body = Script([Pipeline([self._read_command()], "")])
        self.tally.depth -= 1
        return self._compound("function", body, name=name)

    def _read_if(self) -> Command:
        bodies = [self._read_body("then"), self._read_body()]
        while self._accept("elif"):
            bodies += [self._read_body("then"), self._read_body()]
        if self._accept("else"):
            bodies.append(self._read_body())
        self._expect("fi")
        return self._compound("if", *bodies)

    def _read_for(self) -> Command:
        name, words = "", []
        self._skip_blanks()
        if self.source.startswith("((", self.at) and (expression := self.read_arithmetic()):
            words.append(expression)
        else:
            name = self._expect_word().text
            self._skip_blanks(newlines=True)
            if self._accept("in"):
                while self._skip_blanks() and (word := self.read_word()):
                    words.append(word)
        self._accept(";")
        self._skip_blanks(newlines=True)
        braces = self._accept("{")
        if not braces:
            self._expect("do")
        return self._compound("for", self._read_body("}" if braces else "done"), name=name, words=words)

    def _read_case(self) -> Command:
        words, bodies = [self._expect_word()], []
        self._expect("in")
        self._skip_blanks(newlines=True)
        while not self._accept("esac"):
            self._accept("(")
            words.append(self._expect_word())
            while self._accept("|"):
                words.append(self._expect_word())
            self._expect(")")
            bodies.append(self._read_body())
            any(map(self._accept, (";;&", ";;", ";&")))
            self._skip_blanks(newlines=True)
        return self._compound("case", *bodies, words=words)

    def _read_test(self) -> Command:
        words = []
        while not self._accept("]]"):
            if not self._skip_blanks(newlines=True):
                raise ShellSyntaxError("missing ]]")
            if self._keyword() == "]]":
                continue
            if word := self.read_word():
                words.append(word)
            else:  # an operator, or part of a pattern
                self.at += 1
        return self._compound("test", words=words)
