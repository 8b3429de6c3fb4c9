"""Whether a shell command plainly changes no file. In doubt it is not: that only costs a snapshot."""

from collections.abc import Callable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from utils.shell.syntax import Command, Redirect, Word, WordPart

# No argument makes these write a file or start another program.
_READS_WHATEVER_THE_ARGUMENTS = frozenset(
    "[ basename cat cd cmp column comm cut date df diff dirname du echo egrep false fgrep grep head id jq ls "
    "md5sum nl od pgrep printenv printf ps pwd readlink realpath sha1sum sha256sum shasum sleep stat tac "
    "tail test tr true type uname wc which whoami".split()
)
_GIT_QUERIES = frozenset(
    "blame cat-file check-ignore describe diff for-each-ref grep log ls-files ls-tree merge-base rev-list "
    "rev-parse shortlog show show-ref status".split()
)
_GIT_LISTING_FLAGS = frozenset(("-a", "-r", "-v", "-vv", "--all", "--list", "--show-current"))
_FIND_WRITING_ACTIONS = ("-delete", "-exec", "-ok", "-fprint", "-fls")
_PLAIN_CHARACTERS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 -_./:,@+")


def _has_option(arguments: list[str], letters: str, *names: str) -> bool:
    """Whether any is given: letters may be bundled, and long names cut short."""
    for argument in arguments:
        if argument.startswith("--"):
            given = argument[2:].partition("=")[0]
            if given and any(name.startswith(given) for name in names):
                return True
        elif argument.startswith("-") and not set(letters).isdisjoint(argument):
            return True
    return False


def _git_only_reads(arguments: list[str]) -> bool:
    start = 0
    while arguments[start : start + 1] in (["--no-pager"], ["-C"]):
        start += 2 if arguments[start] == "-C" else 1
    verb, *rest = arguments[start:] or [""]
    if _has_option(rest, "O", "output", "ext-diff", "open-files-in-pager", "textconv", "filters"):
        return False
    if verb in ("branch", "remote", "tag"):
        return _GIT_LISTING_FLAGS.issuperset(rest)
    return verb in _GIT_QUERIES or (verb in ("stash", "worktree") and rest[:1] in (["list"], ["show"]))


def _sed_only_prints(arguments: list[str]) -> bool:
    """`sed -n 10,20p FILE` and no other form: a sed script can write files and run commands."""
    prints_lines = len(arguments) > 1 and arguments[0] == "-n" and not arguments[1].strip("0123456789,;$p")
    return prints_lines and not any(argument.startswith("-") for argument in arguments[2:])


_READS_WITH_THESE_ARGUMENTS: dict[str, Callable[[list[str]], bool]] = {
    "find": lambda arguments: not any(argument.startswith(_FIND_WRITING_ACTIONS) for argument in arguments),
    "git": _git_only_reads,
    "rg": lambda arguments: not _has_option(arguments, "", "pre", "hostname-bin"),
    "sed": _sed_only_prints,
    "sort": lambda arguments: not _has_option(arguments, "o", "output", "compress-program"),
    "tree": lambda arguments: not _has_option(arguments, "oR", "output"),
    "uniq": lambda arguments: all(argument in ("-c", "-d", "-u", "-i") for argument in arguments),
}


def _program_only_reads(words: list[str], all_literal: bool = True) -> bool:
    if words[0] in _READS_WHATEVER_THE_ARGUMENTS:
        return words[0] not in ("printf", "test", "[") or "-v" not in "".join(words)  # -v names a variable
    check = _READS_WITH_THESE_ARGUMENTS.get(words[0])
    return all_literal and check is not None and check(words[1:])


def _cannot_become_an_option(word: "Word") -> bool:
    """Whether the shell leaves it as it is, or can only expand it to paths."""
    if any(part.kind != "text" for part in word.parts):
        return False
    bare = "".join(part.text for part in word.parts if not part.quoted)
    return set(bare).isdisjoint("{*?[(") or (word.text[:1] not in "-{*?[(@+!" and "(" not in bare)


def _may_evaluate(part: "WordPart") -> bool:
    """`${x:=...}`, `${x@P}` and arithmetic can set variables, or run what one holds."""
    name = part.text.strip("${}")
    return part.kind == "arithmetic" or (
        part.kind == "variable" and name[1:] != "" and not name.isidentifier()
    )


def _redirect_only_reads(redirect: "Redirect") -> bool:
    target = redirect.target.text
    if redirect.operator in ("<", "<<", "<<-", "<<<") or target == "/dev/null":
        return True
    return redirect.operator in (">&", "<&") and target in ("0", "1", "2", "-")


def _stage_only_reads(stage: "Command") -> bool:
    if stage.assignments or not all(map(_redirect_only_reads, stage.redirects)):
        return False
    if stage.kind != "simple":
        return stage.kind in ("subshell", "group", "if")
    words = [*stage.words, *(redirect.target for redirect in stage.redirects)]
    if any(_may_evaluate(part) for word in words for part in word.parts):
        return False
    literal = all(map(_cannot_become_an_option, stage.words))
    return bool(stage.words) and _program_only_reads([word.text for word in stage.words], literal)


def is_plainly_read_only(command: str) -> bool:
    words = command.split(maxsplit=1)
    if not words or len(command) > 10_000:
        return not words
    first = words[0].lstrip("(").rstrip(";")
    if first not in _READS_WHATEVER_THE_ARGUMENTS and first not in _READS_WITH_THESE_ARGUMENTS:
        return False
    if _PLAIN_CHARACTERS.issuperset(command):
        return _program_only_reads(command.split())
    from utils.shell.parser import parse_shell
    from utils.shell.syntax import walk_pipelines
    from utils.shell.words import ShellLimitError

    try:
        script = parse_shell(command)
    except ShellLimitError:
        return False
    stages = (stage for pipeline, _ in walk_pipelines(script) for stage in pipeline.stages)
    return not script.unparsed and all(map(_stage_only_reads, stages))
