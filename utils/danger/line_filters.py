"""What `grep`, `head`, `tail`, `sed`, `awk` and `cut` would make of known lines. None means unknown."""

import re
import warnings

from utils.danger.call import Call
from utils.danger.marks import is_known
from utils.danger.secret_lines import FileLine, filter_file_lines
from utils.shell.options import Options

_POSIX_CLASSES = {
    "space": r"\s", "blank": r" \t", "alpha": "A-Za-z", "upper": "A-Z", "lower": "a-z", "digit": "0-9",
    "alnum": "A-Za-z0-9", "xdigit": "0-9A-Fa-f", "print": " -~", "graph": "!-~",
}  # fmt: skip
_SED_ADDRESS = r"\d{1,9}|\$|/(?:[^/\\]|\\.)*/I?"
_SED_COMMAND = (
    rf"\s*(?:(?P<first>{_SED_ADDRESS})(?:,(?P<last>\d{{1,9}}|\$))?)?\s*(?P<negated>!?)\s*"
    r"(?:(?P<verb>[pd])|s(?P<d>[^\w\s\\])(?P<old>(?:\\.|(?!(?P=d))[^\\])*)(?P=d)"
    r"(?P<new>(?:\\.|(?!(?P=d))[^\\])*)(?P=d)(?P<flags>[gpiI]*))\s*(?:;|\n|$)"
)
_AWK_PROGRAM = (
    r"""\s*(?:(?P<negated>!?)/(?P<line>(?:[^/\\]|\\.)*)/|\$1\s*(?:==\s*"(?P<name>[^"]*)"|~\s*/(?P<like>[^/]*)/))"""
    r"\s*(?:\{[^{}]*\}\s*)?"
)
_AWK_LINE_TEST = r"\s*NR\s*([<>]=?|==)\s*(\d{1,9})\s*"


def _compiled(pattern: str, extended: bool, ignore_case: bool = False) -> re.Pattern[str] | None:
    """A POSIX regular expression as Python's."""
    if not is_known(pattern) or len(pattern) > 2000:
        return None
    pattern = re.sub(r"\[:(\w+):\]", lambda found: _POSIX_CLASSES.get(found[1], r"\s\S"), pattern)
    if not extended:  # there, these are operators only with a backslash
        pattern = re.sub(r"\\?[|(){}+?]|\\.", _swapped_escape, pattern)
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(re.sub(r"\\[<>]", r"\\b", pattern), re.IGNORECASE if ignore_case else 0)
    except (re.error, OverflowError):
        return None


def _swapped_escape(found: re.Match[str]) -> str:
    text = found[0]
    return text if text[-1] not in "|(){}+?" else text[1:] or "\\" + text


def _count(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def _bare_count(arguments: list[str]) -> str:
    """The 5 of `head -5`."""
    return next((word[1:] for word in arguments if word[:1] == "-" and word[1:].isdecimal()), "")


def grep_lines(
    lines: list[FileLine], call: Call, options: Options, patterns: list[str]
) -> list[FileLine] | None:
    if options.has("-f --file -z -U --multiline --passthru --null-data") or not patterns:
        return None
    choices = [choice for pattern in patterns for choice in pattern.split("\n")]
    extended = call.program not in ("grep", "zgrep") or options.has("-E -P --extended-regexp --perl-regexp")
    if call.program == "fgrep" or options.has("-F --fixed-strings"):
        choices, extended = list(map(re.escape, choices)), True
    ignore_case = options.has("-i -S --ignore-case --smart-case") or call.program == "ag"
    compiled = [_compiled(choice, extended, ignore_case) for choice in choices]
    around = r"^(?:{})$" if options.has("-x --line-regexp") else "{}"
    around = r"(?<!\w)(?:{})(?!\w)" if options.has("-w --word-regexp") else around
    joined = "|".join(regex.pattern for regex in compiled if regex)
    if None in compiled or not (regex := _compiled(around.format(joined), True, ignore_case)):
        return None
    inverted = options.has("-v --invert-match")
    hits = [n for n, line in enumerate(lines) if bool(regex.search(line.text)) != inverted]
    hits = hits[: _count(options.value("-m --max-count")) or None]
    if options.has("-o --only-matching"):
        return [
            lines[n].rewritten("".join(found[0] for found in regex.finditer(lines[n].text))) for n in hits
        ]
    both = _count(options.value("-C --context") or _bare_count(call.arguments))
    before = _count(options.value("-B --before-context")) or both
    after = _count(options.value("-A --after-context")) or both
    shown = {n for hit in hits for n in range(max(0, hit - before), min(len(lines), hit + after + 1))}
    return [lines[n] for n in sorted(shown)]


def _end_lines(lines: list[FileLine], call: Call, options: Options) -> list[FileLine] | None:
    """For `head` and `tail`."""
    given = options.value("-n --lines") or _bare_count(call.arguments) or "10"
    if options.has("-c --bytes") or not (count := _count(given.lstrip("+-"))):
        return None
    if call.program == "head":
        return lines[:-count] if given[0] == "-" else lines[:count]
    return lines[count - 1 :] if given[0] == "+" else lines[-count:]


def _cut_lines(lines: list[FileLine], options: Options) -> list[FileLine] | None:
    """Only the start of each line, as in `cut -c1-20`."""
    found = re.fullmatch(r"1?-(\d{1,9})", options.value("-c -b"))
    return [line.rewritten(line.text[: int(found[1])]) for line in lines] if found else None


def _awk_numbered_lines(lines: list[FileLine], program: str) -> list[FileLine] | None:
    """`NR==2`, `NR>=2 && NR<=4` or the range `NR==2,NR==4`."""
    condition = re.sub(r"\{[^{}]*\}\s*$", "", program)
    if (span := re.fullmatch(f"{_AWK_LINE_TEST},{_AWK_LINE_TEST}", condition)) and span[1] == span[3] == "==":
        first, last = int(span[2]), int(span[4])
        return lines[max(first - 1, 0) : last if last >= first else None]
    numbers = list(range(1, len(lines) + 1))
    for part in condition.split("&&"):
        if not (test := re.fullmatch(_AWK_LINE_TEST, part)):
            return None
        limit = int(test[2])
        numbers = [n for n in numbers if ("<" if n < limit else ">" if n > limit else "=") in test[1]]
    return [lines[n - 1] for n in numbers]


def _awk_lines(lines: list[FileLine], program: str, separator: str) -> list[FileLine] | None:
    """The lines that a lone condition picks, whatever is then printed of them."""
    if "getline" in program or len(program) > 2000:
        return None
    if not (found := re.fullmatch(_AWK_PROGRAM, program)):
        return _awk_numbered_lines(lines, program)
    if found["name"] is not None:
        return [line for line in lines if line.text.startswith(found["name"] + separator)]
    if not (regex := _compiled(found["line"] or found["like"] or "", extended=True)):
        return None
    texts = (line.text.partition(separator or " ")[0] if found["like"] else line.text for line in lines)
    picks = (bool(regex.search(text)) != bool(found["negated"]) for text in texts)
    return [line for line, is_picked in zip(lines, picks, strict=True) if is_picked]


class _SedCommand:
    """One `p`, `d` or `s`, with its address. Raises ValueError for a pattern that cannot be followed."""

    def __init__(self, found: re.Match[str], extended: bool) -> None:
        self.found = found
        self.flags = found["flags"] or ""
        first = found["first"] or ""
        address = first.rstrip("I")[1:-1] if first[:1] == "/" else ""
        self.address = self._regex(address, extended, first.endswith("I"))
        self.old = self._regex(found["old"] or "", extended, "i" in self.flags.lower())
        if (first[:1] == "/" and found["last"]) or found["old"] == "":
            raise ValueError("it depends on earlier lines")

    @staticmethod
    def _regex(pattern: str, extended: bool, ignore_case: bool) -> re.Pattern[str]:
        if not (regex := _compiled(pattern, extended, ignore_case)):
            raise ValueError(pattern)
        return regex

    def applies(self, line: FileLine, number: int, total: int) -> bool:
        first = self.found["first"] or "/"
        if first[0] == "/":
            is_addressed = bool(self.address.search(line.text))
        else:
            start, end = (total if n == "$" else int(n) for n in (first, self.found["last"] or first))
            is_addressed = start <= number <= max(start, end)
        return is_addressed != bool(self.found["negated"])

    def substituted(self, line: FileLine) -> FileLine:
        def replacement(match: re.Match[str]) -> str:
            def piece(part: re.Match[str]) -> str:
                group = 0 if part[0] == "&" else int(part[0][1]) if part[0][1] in "0123456789" else None
                return part[0][1] if group is None else match[min(group, self.old.groups)] or ""

            return re.sub(r"&|\\.", piece, self.found["new"])

        return line.rewritten(self.old.sub(replacement, line.text, count=0 if "g" in self.flags else 1))


def _sed_line(
    commands: list[_SedCommand], line: FileLine, number: int, total: int, quiet: bool
) -> list[FileLine]:
    shown: list[FileLine] = []
    for command in commands:
        if not command.applies(line, number, total):
            continue
        if command.found["verb"] == "d":
            return shown
        if command.found["verb"] == "p":
            shown.append(line)
        elif command.old.search(line.text):
            line = command.substituted(line)
            shown += [line] if "p" in command.flags else []
    return shown if quiet else [*shown, line]


def _sed_lines(lines: list[FileLine], script: str, options: Options) -> list[FileLine] | None:
    commands, position = [], 0
    while script[position:].strip():
        if len(script) > 2000 or not (found := re.compile(_SED_COMMAND).match(script, position)):
            return None
        try:
            commands.append(_SedCommand(found, options.has("-E -r --regexp-extended")))
        except ValueError:
            return None
        position = found.end()
    quiet = options.has("-n --quiet --silent")
    shown = [
        out for n, line in enumerate(lines, 1) for out in _sed_line(commands, line, n, len(lines), quiet)
    ]
    return shown if commands else None


def filtered_text(call: Call, text: str, options: Options, given: list[str]) -> str | None:
    """What the call prints of a file's stand-ins. `given` is its patterns, script or program."""

    def apply(lines: list[FileLine]) -> list[FileLine] | None:
        match call.program:
            case "head" | "tail":
                return _end_lines(lines, call, options)
            case "sed" | "gsed":
                return _sed_lines(lines, given[0], options)
            case "awk" | "gawk" | "mawk":
                return _awk_lines(lines, given[0], options.value("-F"))
            case "cut":
                return _cut_lines(lines, options)
        return grep_lines(lines, call, options, given)

    return filter_file_lines(call.context, text, apply)
