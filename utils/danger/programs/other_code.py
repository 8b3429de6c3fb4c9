"""Plain one-liners in JavaScript, Ruby, Perl and PHP: a known function called on a literal."""

import re

from utils.danger.call import Call
from utils.danger.effects import delete_path, read_path, write_path
from utils.danger.marks import UNKNOWN
from utils.danger.programs.sql import judge_library_calls

_CODE_STRING = r"""'(?:[^'\\\n]|\\.)*+'?|"(?:[^"\\\n]|\\.)*+"?|`[^`]*+`?"""
_CODE_HOME = (
    r"""(?:require\(.os.\)|os)\.homedir\(\)|process\.env\.HOME|Dir\.home|ENV\[.HOME.\]|\$ENV\{HOME\}"""
)
_CODE_DATABASES = r"(?i)prisma|mongo|redis|sqlite|mysql|knex|sequelize|.pg.\)"
_CODE_DELETES = (
    "unlinkSync|rmSync|rmdirSync|rm|removeSync|rimrafSync|rm_rf|rm_r|remove_dir|remove_entry|rmtree|"
    "remove_tree"
)
_CODE_RUNS = "execSync|exec|execute|system|shell_exec|passthru|do shell script"
_CODE_WRITES = "writeFileSync|writeFile|file_put_contents"
_CODE_READS = "readFileSync|file_get_contents|readfile|read"
# A string on its own is matched too, so that a call quoted inside one is passed over as data.
_CODE_CALL = (
    rf"{_CODE_STRING}|\b(?:({_CODE_DELETES})|({_CODE_RUNS})|({_CODE_WRITES})|{_CODE_READS})\b"
    rf"\s*+\(?\s*+(?:path\.join\()?(?:({_CODE_HOME}|process\.cwd\(\))\s*+[+.,]?\s*+)?({_CODE_STRING})?"
)


def _judge_whole_code(call: Call, code: str) -> None:
    if re.fullmatch(r"\s*(fork\W* while (fork|1|true)|loop *\{ *fork)\W*", code):
        call.flag("fork-bomb")
    if call.program == "osascript" and re.search(r'"(System Events|Finder)" to (shut down|restart)', code):
        call.flag("shutdown")
    if re.search(_CODE_DATABASES, code) and ":memory:" not in code:
        judge_library_calls(call, code)


def _is_printed(call: Call, code: str, read: re.Match[str]) -> bool:
    if {"-p", "--print"}.intersection(call.arguments):  # `node -p` prints the last value
        return re.fullmatch(r"[^()]*\)(\.toString\(\))?;?", code[read.end() :]) is not None
    before = code[max(0, read.start() - 40) : read.start()]
    return re.search(r"(?:log|puts|print|echo|write)\b[^;\n]*$", before) is not None


def judge_other_code(call: Call, code: str) -> str:
    _judge_whole_code(call, code)
    output = UNKNOWN + "\n"
    for found in re.finditer(_CODE_CALL, code):
        deletes, runs, writes, start, literal = found.groups()
        if found[0][0] == "`" and call.program in ("ruby", "perl", "php"):
            output += call.shell.subshell().run_text(found[0].strip("`"))
        if not start and not literal:
            continue
        value = re.sub(r"[$#]\{[^}]*+\}?", UNKNOWN, (literal or "")[1:-1])
        if start:
            value = f"{call.shell.cwd if 'cwd' in start else call.shell.home}/{value}"
        if deletes:
            delete_path(call, value, recursive=True)
        elif writes:  # of a file named twice, it is an edit
            write_path(call, value, saves=code.count(literal or "") == 1)
        elif runs:
            if runs == "exec" and code[found.start() - 1] == "." and "child_process" not in code:
                continue  # a regular expression's
            output += call.shell.subshell().run_text(value)
        elif _is_printed(call, code, found):
            output += read_path(call, value)
    return output
