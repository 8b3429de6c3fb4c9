"""Matching a rule's `command`: variables, a program, subcommands in order, and flags with their values."""

from utils.danger.call import Call
from utils.rules.spellings import with_either_dashes
from utils.shell.options import after_phrase, matches_glob

# These take no value in any common program, so the word after one is an operand.
_VALUELESS_FLAGS = frozenset("-f --force -r -R -rf -fr -y --yes -a -A --all -g --global -D --hard".split())

# These run each target that they are given, in any order, as in `mvn clean deploy`.
_TASK_RUNNERS = frozenset("make gmake mvn mvnw gradle gradlew rake sbt task".split())


def _without_quotes(text: str) -> str:
    """Quotes group words as in the shell. A space between them becomes `?`, so that it stays in its term."""
    if "'" not in text and '"' not in text:
        return text
    import re

    return re.sub(r"""(?<![^\s=|])(["'])(.+?)\1(?![^\s|])""", lambda found: found[2].replace(" ", "?"), text)


def _fits_choices(word: str, choices: str) -> bool:
    return any(matches_glob(word, choice) for choice in choices.split("|"))


class CommandPattern:
    """As in `AWS_PROFILE=prod* aws s3 rm --region eu-* !--dryrun`. A final `$` allows no further operand."""

    def __init__(self, text: str) -> None:
        terms = _without_quotes(text).split()
        self.variables: dict[str, str] = {}
        while terms[1:] and "=" in terms[0]:
            name, _, value = terms.pop(0).partition("=")
            self.variables[name] = value
        self.programs = [name.rpartition("/")[2].lower() for name in terms.pop(0).split("|")]
        self.is_closed = terms[-1:] == ["$"]
        self.terms = terms[: -1 if self.is_closed else None]

    def names_program(self, program: str) -> bool:
        return any(matches_glob(program, name.removesuffix(".exe")) for name in self.programs)

    def matches(self, call: Call, flags: list[str]) -> bool:
        """`flags` is the arguments without those known to be only text, such as a commit message."""
        for name, wanted in self.variables.items():
            if not _fits_choices(" ".join(call.shell.lookup(name) or ()), wanted):
                return False
        words: list[str] = []
        terms = list(map(with_either_dashes, self.terms))
        while terms:
            term = terms.pop(0)
            if term[0] not in "-!":
                words.append(term)
            elif term[0] == "-" and "=" not in term and terms and terms[0][0] not in "-!":
                # `--context prod` is a flag and its value, but `--force origin` is a flag and an operand.
                if _has_value(call.arguments, term, terms[0]):
                    terms.pop(0)
                elif not _is_given(flags, term) or self._has_other_value(call.arguments, term, terms[0]):
                    return False
            elif _is_given(call.arguments if "=" in term else flags, term.lstrip("!")) == (term[0] == "!"):
                return False
        if call.program in _TASK_RUNNERS and not self.is_closed:
            return all(any(_fits_choices(given, word) for given in call.arguments) for word in words)
        rest = after_phrase(call.arguments, " ".join(words))
        if rest is None and call.program == "ssh":  # a host is the same whoever logs in
            rest = after_phrase([word.rpartition("@")[2] for word in call.arguments], " ".join(words))
        return rest is not None and not (self.is_closed and any(word[:1] != "-" for word in rest))

    def _has_other_value(self, arguments: list[str], flag: str, wanted: str) -> bool:
        """As in `--context staging -n prod`, where `prod` is there but is not this flag's."""
        if not _VALUELESS_FLAGS.isdisjoint(flag.split("|")):
            return False
        own = "|".join(term for term in self.terms if term[0] not in "-!")
        if all(_fits_choices(value, own) for value in _flag_values(arguments, flag)):
            return False
        # In `push origin --tags main`, `origin` is plainly an operand, whatever follows the flag.
        for previous, word in zip(["", *arguments], arguments, strict=False):
            if _fits_choices(word.partition("=")[0], flag):
                break
            if previous[:1] != "-" and _fits_choices(word, wanted):
                return False
        return True


def _flag_values(arguments: list[str], flag: str) -> list[str]:
    """From `--name value`, `--name=value`, `-n value`, `-n=value`, `-nvalue` and `-itn value`."""
    letters = {choice[1] for choice in flag.split("|") if len(choice) == 2}
    values = []
    for word, following in zip(arguments, [*arguments[1:], "-"], strict=False):
        if word[:1] != "-":
            continue
        name, equals, value = word.partition("=")
        ends_cluster = word[1:].isalpha() and word[-1] in letters and (len(word) <= 4 or word[-1].isupper())
        if _fits_choices(name, flag) or ends_cluster:
            values += [value] if equals else [following] * (following[:1] != "-")
        elif word[1:2] in letters:
            values.append(word[2:])
    return values


def _has_value(arguments: list[str], flag: str, wanted: str) -> bool:
    return any(_fits_choices(value, wanted) for value in _flag_values(arguments, flag))


def _is_given(arguments: list[str], choices: str) -> bool:
    """One of `-f|--force`, or of `--env=prod|live|-e=prod`."""
    flag = ""
    for choice in choices.split("|"):
        if flag and choice[:1] != "-":
            choice = f"{flag}={choice}"
        name, equals, value = choice.partition("=")
        flag = name if equals else ""
        if after_phrase(arguments, f"!{choice}") is None or (equals and _has_value(arguments, name, value)):
            return True
    return False
