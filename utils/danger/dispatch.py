"""Handing a call to the handler for its program."""

from utils.danger.call import Call, ProgramHandler
from utils.danger.families import FAMILY_OF_PROGRAM, family_handlers
from utils.danger.marks import DOWNLOAD, UNKNOWN, UNSET
from utils.danger.programs.builtins import BUILTIN_PROGRAMS
from utils.danger.programs.subcommands import judge_subcommand
from utils.danger.programs.wrappers import WRAPPER_PROGRAMS

_DRY_RUN_FLAGS = frozenset(
    "--help -help --version --dry-run --dryrun --dry_run --pretend --preview-only --what-if -WhatIf "
    "--generate-cli-skeleton --dry-run=client --dry-run=server --dry-run=true".split()
)
_loaded_families: dict[str, dict[str, ProgramHandler]] = {}


def _handlers_of(family: str) -> dict[str, ProgramHandler]:
    """Even a finished import takes long to repeat, for a command of thousands of calls."""
    if family not in _loaded_families:
        _loaded_families[family] = family_handlers(family)
    return _loaded_families[family]


def _plain_program_name(program: str) -> str:
    """`python` for python3.12, `mkfs` for mkfs.ext4, `prisma` for prisma@latest."""
    if program in FAMILY_OF_PROGRAM:
        return program
    if program.startswith(("mkfs.", "newfs_")):
        return "mkfs"
    unversioned = program.rstrip("0123456789.")
    return unversioned if FAMILY_OF_PROGRAM.get(unversioned) == "interpreters" else program.partition("@")[0]


def _run_unknown_program(call: Call) -> None:
    """As in `$SUDO rm ...` or `$PSQL -c ...`."""
    if not {"-c", "-e"}.isdisjoint(call.arguments):
        from utils.danger.programs.databases import judge_query_arguments

        judge_query_arguments(call)
    elif call.words[0] == UNSET:
        call.shell.run_words(call.arguments, call.stdin)
    elif not call.arguments:  # `eval "$(program)"` may set any variable
        call.shell.unset_reads_as = UNKNOWN


def _is_dry_run(call: Call, family: str) -> bool:
    arguments = call.arguments
    has_subcommands = family in ("clouds", "containers", "databases", "git", "")
    asks_for_help = has_subcommands and (arguments[:1] == ["help"] or arguments[-1:] in (["help"], ["-h"]))
    return asks_for_help or not _DRY_RUN_FLAGS.isdisjoint(arguments)


def _run_known_program(call: Call) -> str | None:
    if "/" in call.words[0] and call.shell.path(call.words[0]) in call.context.files:
        from utils.danger.programs.interpreters import run_script_file

        return run_script_file(call)
    call.program = _plain_program_name(call.program)
    family = FAMILY_OF_PROGRAM.get(call.program, "")
    handler = BUILTIN_PROGRAMS.get(call.program) or WRAPPER_PROGRAMS.get(call.program)
    # Some pass their arguments on, or print them, so a `--help` among those is not theirs.
    passes_on = handler or family in ("interpreters", "filters", "finders") or call.program == "ssh"
    if not passes_on and _is_dry_run(call, family):
        return None
    handler = handler or _handlers_of(family).get(call.program)
    return judge_subcommand(call) or (handler(call) if handler else None)


def run_program(call: Call) -> str:
    """Note what the call would lose, and return what it would print."""
    output = None
    if call.words[0].startswith(DOWNLOAD):
        call.flag("pipe-to-shell")
    elif call.words[0] in (UNKNOWN, UNSET):
        _run_unknown_program(call)
    else:
        if call.context.own_rules:
            call.context.own_rules.check_call(call)
        output = _run_known_program(call)
    return UNKNOWN + "\n" if output is None else output
