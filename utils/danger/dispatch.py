"""Finding the handler for a program."""

from utils.danger.call import Call, ProgramHandler
from utils.danger.marks import DOWNLOAD, UNKNOWN, UNSET
from utils.danger.options import after_phrase, matches_glob
from utils.danger.programs.builtins import BUILTIN_PROGRAMS
from utils.danger.programs.clouds import CLOUD_PROGRAMS
from utils.danger.programs.containers import CONTAINER_PROGRAMS
from utils.danger.programs.databases import DATABASE_PROGRAMS, judge_query_arguments
from utils.danger.programs.files import FILE_PROGRAMS
from utils.danger.programs.filters import FILTER_PROGRAMS
from utils.danger.programs.finders import FINDER_PROGRAMS
from utils.danger.programs.git import GIT_PROGRAMS
from utils.danger.programs.interpreters import INTERPRETER_PROGRAMS, run_script_file
from utils.danger.programs.network import NETWORK_PROGRAMS
from utils.danger.programs.permissions import PERMISSION_PROGRAMS
from utils.danger.programs.processes import PROCESS_PROGRAMS
from utils.danger.programs.subcommands import judge_subcommand
from utils.danger.programs.system import SYSTEM_PROGRAMS
from utils.danger.programs.windows import WINDOWS_PROGRAMS
from utils.danger.programs.wrappers import WRAPPER_PROGRAMS
from utils.danger.rules import Finding

# These pass their arguments on, or print them, so a `--help` among them is not theirs.
_PASSING_PROGRAMS = BUILTIN_PROGRAMS | WRAPPER_PROGRAMS | INTERPRETER_PROGRAMS | FILTER_PROGRAMS
_PROGRAM_HANDLERS: dict[str, ProgramHandler] = {
    **_PASSING_PROGRAMS,
    **CLOUD_PROGRAMS,
    **CONTAINER_PROGRAMS,
    **DATABASE_PROGRAMS,
    **FILE_PROGRAMS,
    **FINDER_PROGRAMS,
    **GIT_PROGRAMS,
    **NETWORK_PROGRAMS,
    **PERMISSION_PROGRAMS,
    **PROCESS_PROGRAMS,
    **SYSTEM_PROGRAMS,
    **WINDOWS_PROGRAMS,
}
_REHEARSAL_FLAGS = frozenset(
    "--help -help --version --dry-run --dryrun --dry_run --pretend --preview-only --what-if -WhatIf "
    "--generate-cli-skeleton --dry-run=client --dry-run=server --dry-run=true".split()
)


def _family_name(program: str) -> str:
    """`python` for python3.12, `mkfs` for mkfs.ext4, `prisma` for prisma@latest."""
    if program in _PROGRAM_HANDLERS:
        return program
    if program.startswith(("mkfs.", "newfs_")):
        return "mkfs"
    unversioned = program.rstrip("0123456789.")
    return unversioned if unversioned in INTERPRETER_PROGRAMS else program.partition("@")[0]


def _judge_by_custom_rules(call: Call) -> None:
    for rule in call.inquiry.settings["custom_rules"]:
        program, _, phrase = rule["command"].strip().partition(" ")
        names = program.rpartition("/")[2].lower().split("|")
        if (
            any(matches_glob(call.program, name) for name in names)
            and after_phrase(call.arguments, phrase) is not None
        ):
            loss = rule.get("reason") or f"The user's own rule forbids `{rule['command']}`."
            call.inquiry.add(
                Finding(rule["id"], "custom", loss, rule.get("safer") or "Ask the user.", call.text)
            )


def run_program(call: Call) -> str:
    """Note what the call would lose, and return what it would print."""
    if call.words[0].startswith(DOWNLOAD):
        call.flag("pipe-to-shell")
        return UNKNOWN
    if call.words[0] in (UNKNOWN, UNSET):  # `$SUDO rm ...`, or `$PSQL -c ...`
        if "".join(call.arguments[:1]).startswith("-"):
            judge_query_arguments(call)
        elif call.words[0] == UNSET:
            call.shell.run_words(call.arguments, call.stdin)
        return UNKNOWN
    _judge_by_custom_rules(call)
    call.program = _family_name(call.program)
    if call.program not in _PASSING_PROGRAMS and not _REHEARSAL_FLAGS.isdisjoint(call.arguments):
        return UNKNOWN
    output = judge_subcommand(call)
    if output is None and call.shell.path(call.words[0]) in call.inquiry.files and "/" in call.words[0]:
        output = run_script_file(call)
    elif output is None and (handler := _PROGRAM_HANDLERS.get(call.program)):
        output = handler(call)
    return UNKNOWN + "\n" if output is None else output
