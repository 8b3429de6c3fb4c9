"""Reading a program's arguments: clustered and long flags, their values, `--`, and subcommand phrases."""


class Options:
    """`valued` lists the flags that take a value. With `leading`, the first operand ends the flags."""

    def __init__(self, arguments: list[str], valued: str = "", leading: bool = False) -> None:
        self.flags: dict[str, list[str]] = {}
        self.operands: list[str] = []
        self.dashes: int | None = None  # how many operands came before `--`
        takes_value = valued.split()
        rest = iter(arguments)
        for word in rest:
            if word == "--":
                self.dashes = len(self.operands)
                self.operands += rest
            elif word[:1] != "-" or word == "-":
                self.operands += [word, *rest] if leading else [word]
            elif word[1] == "-" or word in takes_value:
                name, equals, value = word.partition("=")
                if value != "false":
                    self._add(name, next(rest, "") if name in takes_value and not equals else value)
            else:
                for end, letter in enumerate(word[1:64], 2):
                    if "-" + letter in takes_value:
                        self._add("-" + letter, word[end:] or next(rest, ""))
                        break
                    self._add("-" + letter, "")

    def _add(self, name: str, value: str) -> None:
        self.flags.setdefault(name, []).append(value)

    def has(self, names: str) -> bool:
        return not self.flags.keys().isdisjoint(names.split())

    def values(self, names: str) -> list[str]:
        return [value for name in names.split() for value in self.flags.get(name, ())]

    def value(self, names: str) -> str:
        return "".join(self.values(names)[-1:])


def matches_glob(text: str, pattern: str) -> bool:
    if "*" not in pattern and "?" not in pattern and "[" not in pattern:
        return text == pattern
    from fnmatch import fnmatchcase

    return fnmatchcase(text, pattern)


def _is_one_of(word: str, choices: str) -> bool:
    return any(matches_glob(word, choice) for choice in choices.split("|"))


def _has_flag(arguments: list[str], choices: str) -> bool:
    letters = {choice[1] for choice in choices.split("|") if len(choice) == 2}
    for word in arguments:
        name, _, value = word.partition("=")
        if value != "false" and (_is_one_of(name, choices) or _is_one_of(word, choices)):
            return True
        if word[:1] == "-" and word[1:].isalnum() and len(word) <= 4 and letters.intersection(word):
            return True
    return False


def after_phrase(arguments: list[str], phrase: str) -> list[str] | None:
    """The arguments after a subcommand phrase such as `compose down -v|--volumes !-n`, if it is there.

    Its words must come first and in order, with only flags and their values between them. Its flags may
    be anywhere, and a `!` flag must be absent. `|` separates choices, and `*` is a wildcard.
    """
    terms = phrase.split()
    position = 0
    for term in (term for term in terms if term[0] not in "-!"):
        while position < len(arguments) and (
            arguments[position][:1] == "-" or not _is_one_of(arguments[position], term)
        ):
            previous = arguments[position - 1] if position else ""
            if arguments[position][:1] != "-" and (previous[:1] != "-" or "=" in previous):
                return None
            position += 1
        if position == len(arguments):
            return None
        position += 1
    flags = (term for term in terms if term[0] in "-!")
    if all(_has_flag(arguments, term.lstrip("!")) != (term[0] == "!") for term in flags):
        return arguments[position:]
    return None
