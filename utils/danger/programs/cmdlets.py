"""PowerShell's own commands. Most are judged as the POSIX program that does the same."""

import posixpath
import re

from utils.danger.call import Call, ProgramHandler, handlers_by_name
from utils.danger.effects import delete_path, flag_path, read_path, send_text, write_path
from utils.danger.marks import DOWNLOAD, EVERY_ID, SECRET, SOME_FILES, UNKNOWN, holds_secret, narrowed
from utils.danger.powershell.members import RESTORE_POINTS, member_value, parent_folder
from utils.danger.windows_paths import is_core_registry_key, program_words, typed_words, windows_argument

# In the order in which a shortened name is tried.
_PS_SWITCHES = (
    "recurse force whatif confirm verbose debug file directory hidden passthru raw append noclobber "
    "nonewline wait nonewwindow usebasicparsing parent leaf resolve quiet simplematch notmatch "
    "casesensitive allmatches list unique descending container readonly system followsymlink"
).split()
_PS_VALUED = (
    "path literalpath filter include exclude destination value name itemtype filepath childpath pattern "
    "uri outfile infile body method argumentlist query id expandproperty inputobject workingdirectory"
).split()
_PS_PATH_NAMES = {
    "literalpath": "path",
    "lp": "path",
    "pspath": "path",
    "filepath": "path",
    "processname": "name",
}
# Drives that hold no files: variables, the registry, certificates.
_PS_PROVIDER = re.compile(r"(?i)[a-z]{2,}:")


class _Parameters:
    """Arguments by their parameter's full name. `positions` names those that may be given without one."""

    def __init__(self, call: Call, positions: str = "path", switches: str = "") -> None:
        self.call = call
        self.given: dict[str, list[str]] = {}
        self.operands: list[list[str]] = []
        known = [*switches.split(), *positions.split(), *_PS_SWITCHES, *_PS_VALUED]
        # PowerShell takes the dashes of pasted prose for hyphens.
        words = (re.sub("^[\u2013\u2014]", "-", word) for word in typed_words(call)[1:])
        for word in words:
            typed, colon, value = word[1:].partition(":")
            if word[:1] != "-" or not typed[:1].isalpha():
                self.operands += [word.split("\n")] if not re.fullmatch(r"(?i)(/[sqf])+|--.*", word) else []
                self.given |= (
                    {"recurse": []} if re.fullmatch(r"(?i)(/[qf])*/s(/[qf])*|--recursive", word) else {}
                )
                continue
            typed = "recurse" if typed.lower() in ("rf", "fr") else typed.lower()
            name = typed if typed in known else next((n for n in known if n.startswith(typed)), typed)
            if name not in _PS_SWITCHES and name not in switches.split():
                self.given[_PS_PATH_NAMES.get(name, name)] = (value or next(words, "")).split("\n")
            elif not colon or value.lower().lstrip("$") != "false":
                self.given[name] = []
        for name in positions.split():
            if name not in self.given and self.operands:
                self.given[name] = self.operands.pop(0)

    def has(self, name: str) -> bool:
        return name in self.given

    def values(self, name: str) -> list[str]:
        return self.given.get(name, [])

    def text(self, name: str) -> str:
        return "\n".join(self.values(name))

    def paths(self, name: str = "path", piped: bool = True) -> list[str]:
        """With `piped`, those that come down the pipeline stand in when none is given."""
        names = self.given.get(name, self.call.stdin.splitlines() if piped else [])
        names = [re.sub(r"(?i)^[\w.\\]*filesystem::", "", name) for name in names]
        return [windows_argument(self.call.shell, n) for n in names if n and not _PS_PROVIDER.match(n)]

    def filtered(self, path: str) -> list[str]:
        """What `-Filter` and `-Include` pick below the path, or among what its wildcard picks."""
        folder = path.removesuffix("*").removesuffix("/") or "." if path != "/" else ""
        depth = f"/{SOME_FILES}" if self.has("recurse") else ""
        names = self.values("filter") or self.values("include")
        return [f"{folder}/*" if name in ("*", "*.*") else f"{folder}{depth}/{name}" for name in names]


def _lines(items: list[str]) -> str:
    return "".join(item + "\n" for item in items)


def _remove_item(call: Call) -> str:
    given = _Parameters(call)
    if given.has("whatif"):
        return ""
    if given.has("recurse") and ":" in given.text("path") and is_core_registry_key(given.text("path")):
        call.flag("system-file", given.text("path"))
    more = [windows_argument(call.shell, name) for names in given.operands for name in names]
    for path in given.paths() + more:
        for picked in given.filtered(path) or [path]:
            delete_path(call, picked, given.has("recurse"))
    return ""


def _child_items(call: Call) -> str:
    given = _Parameters(call, "path filter", switches="name")
    if _PS_PROVIDER.match(given.text("path")):
        return UNKNOWN
    found = []
    for path in given.paths() or ["."]:
        folder, name = posixpath.split(path)
        if "*" in name.strip(".") and name not in ("*", "*.*") and not given.filtered(path):
            found.append(f"{folder or '.'}/{SOME_FILES}/{name}" if given.has("recurse") else path)
        elif given.filtered(path) or name in ("*", "*.*") or call.shell.is_file(path):
            found += given.filtered(path) or [path]
        else:
            found.append(path.rstrip("/") + "/*")
    return _lines([call.shell.path(path) for path in found])


def _get_content(call: Call) -> str:
    given = _Parameters(call)
    text = "".join(read_path(call, path) for path in given.paths())
    count = given.text("totalcount") or given.text("head") or given.text("first")
    return call.shell.run_words(["head", "-n", count], text) if count else text


def _write_content(call: Call) -> str:
    given = _Parameters(call, "path value")
    content = given.text("value") or given.text("inputobject") or call.stdin
    replaces = call.program != "add-content" and not given.has("append")
    for path in given.paths(piped=call.program == "clear-content"):
        if not given.has("whatif") and not given.has("noclobber"):
            # `(Get-Content a) -replace ... | Set-Content a` edits the file, as `sed -i` would.
            is_edit = call.shell.path(path) in call.context.read_paths
            write_path(call, path, content, replaces, saves=not is_edit)
    return content if call.program == "tee-object" else ""


def _new_item(call: Call) -> str:
    given = _Parameters(call)
    name = given.text("name")
    paths = [posixpath.join(path, name) if name else path for path in given.paths() or ["."]]
    if not (given.text("itemtype") or given.text("type")).lower().startswith("f") and not given.has("value"):
        call.context.folders.update(map(call.shell.path, paths))
    elif given.has("force") and not given.has("whatif"):
        for path in paths:
            write_path(call, path, given.text("value"))
    return _lines([call.shell.path(path) for path in paths])


def _copy_or_move_item(call: Call) -> str:
    given = _Parameters(call, "path destination")
    if given.has("whatif"):
        return ""
    program = ["cp"] if call.program == "copy-item" else ["mv"] if given.has("force") else ["mv", "-n"]
    sources = [picked for path in given.paths() for picked in given.filtered(path) or [path]]
    return call.shell.run_words([*program, "--", *sources, *(given.paths("destination", False) or ["."])])


def _change_location(call: Call) -> str:
    program = {"set-location": "cd", "push-location": "pushd", "pop-location": "popd"}[call.program]
    given = _Parameters(call)
    return call.shell.run_words([program, *(given.paths() or [UNKNOWN] * given.has("path"))])


def _join_path(call: Call) -> str:
    given = _Parameters(call, "path childpath")
    rest = [given.text("childpath"), *(name for names in given.operands for name in names)]
    return _lines(["/".join([path.rstrip("/"), *rest]) for path in given.paths() or [UNKNOWN]])


def _split_path(call: Call) -> str:
    given = _Parameters(call)
    paths = given.paths()
    return _lines(
        [posixpath.basename(p) if given.has("leaf") else parent_folder(call.shell, p) for p in paths]
    )


def _test_path(call: Call) -> None:
    call.context.tested_paths.update(map(call.shell.path, _Parameters(call).paths()))


def _select_string(call: Call) -> str:
    given = _Parameters(call, "pattern path")
    if given.has("quiet"):
        return UNKNOWN
    flags = ["-iE", *(["-v"] if given.has("notmatch") else [])]
    patterns = [word for pattern in given.values("pattern") for word in ("-e", pattern)]
    return call.shell.run_words(["grep", *flags, *patterns, "--", *given.paths(piped=False)], call.stdin)


def _select_object(call: Call) -> str:
    given = _Parameters(call, "property")
    if name := given.text("expandproperty").lower():
        return _lines([member_value(call.shell, item, name, []) for item in call.stdin.splitlines()])
    if given.has("first") and holds_secret(call.stdin):
        return call.shell.run_words(["head", "-n", given.text("first")], call.stdin)
    return (
        narrowed(call.stdin) if given.has("first") or given.has("last") or given.has("skip") else call.stdin
    )


def _web_request(call: Call) -> str:
    from utils.danger.programs.network import judge_http_request

    given = _Parameters(call, "uri")
    body = given.text("body") + call.stdin
    send_text(call, "".join(read_path(call, path) for path in given.paths("infile", False)))
    send_text(call, body if SECRET in body else "")  # one value taken from a file is that credential in use
    judge_http_request(call, given.text("method"), given.values("uri"))
    for path in given.paths("outfile", False):
        write_path(call, path)
    return "" if given.has("outfile") else DOWNLOAD + "\n"


def _invoke_expression(call: Call) -> str:
    from utils.danger.powershell.statements import run_powershell

    return run_powershell(call.shell, call.stdin or " ".join(call.arguments))


def _start_process(call: Call) -> str:
    from utils.danger.programs.windows import cmd_words

    given, shell = _Parameters(call, "path argumentlist"), call.shell.subshell()
    for folder in given.paths("workingdirectory", False):
        shell.cwd = shell.path(folder)
    words = [given.text("path") or UNKNOWN, *cmd_words(" ".join(given.values("argumentlist")))]
    shell.run_words(program_words(shell, words))
    return ""


def _processes(call: Call) -> str:
    from utils.danger.programs.processes import judge_ended_processes, pids_matching

    given = _Parameters(call, "name" if call.program == "get-process" else "id")
    named = _lines([pids_matching(name) for name in given.values("name")])
    if call.program == "get-process":
        return named or (UNKNOWN if given.has("id") else EVERY_ID) + "\n"
    if not given.has("whatif"):
        judge_ended_processes(call, named + given.text("id") + given.text("inputobject") + call.stdin)
    return ""


def _invoke_sql(call: Call) -> None:
    from utils.danger.programs.sql import judge_query

    judge_query(call, _Parameters(call, "query").text("query"))


def _instances(call: Call) -> str | None:
    from utils.danger.programs.processes import pids_filtered

    if re.search(r"(?i)\bwin32_process\b", call.text):
        given = _Parameters(call)
        return pids_filtered(given.values("filter") or re.split(r"(?i) where ", given.text("query"))[1:])
    return RESTORE_POINTS if "shadowcopy" in call.text.lower() else None


def _remove_instance(call: Call) -> None:
    if RESTORE_POINTS in call.stdin or "shadowcopy" in call.text.lower():
        call.flag("backup-delete")
    call.shell.run_words(["Stop-Process"], call.stdin)


def _invoke_method(call: Call) -> None:
    if re.search(r"(?i) terminate\b", call.text):
        call.shell.run_words(["Stop-Process"], call.stdin)


def _always(rule: str) -> ProgramHandler:
    return lambda call: None if _Parameters(call).has("whatif") else flag_path(call, rule, call.text)


CMDLET_PROGRAMS = handlers_by_name(
    {
        "remove-item ri": _remove_item,
        "get-childitem": _child_items,
        "get-item resolve-path convert-path": lambda call: _lines(
            [call.shell.path(path) for path in _Parameters(call).paths()] or [UNKNOWN]
        ),
        "get-content": _get_content,
        "set-content add-content clear-content out-file tee-object": _write_content,
        "new-item": _new_item,
        "new-temporaryfile": lambda call: call.shell.run_words(["mktemp"]),
        "copy-item move-item": _copy_or_move_item,
        "set-location push-location pop-location": _change_location,
        "get-location": lambda call: call.shell.cwd + "\n",
        "join-path": _join_path,
        "split-path": _split_path,
        "test-path": _test_path,
        "select-string": _select_string,
        "select-object": _select_object,
        "write-output write-host": lambda call: _lines(call.arguments) + call.stdin,
        "sort-object out-string out-host format-list format-table convertto-json convertfrom-json "
        "convertfrom-stringdata": lambda call: call.stdin,
        "out-null": lambda call: "",
        "invoke-webrequest invoke-restmethod iwr irm": _web_request,
        "invoke-expression iex": _invoke_expression,
        "start-process": _start_process,
        "get-process stop-process": _processes,
        "invoke-sqlcmd": _invoke_sql,
        "get-wmiobject get-ciminstance": _instances,
        "invoke-cimmethod invoke-wmimethod": _invoke_method,
        "remove-wmiobject remove-ciminstance": _remove_instance,
        "format-volume clear-disk initialize-disk remove-partition": _always("disk-write"),
        "stop-computer restart-computer": _always("shutdown"),
        "disable-computerrestore remove-wbbackupset": _always("backup-delete"),
        "remove-azresourcegroup remove-azvm remove-azsqldatabase remove-azsqlserver remove-azakscluster "
        "remove-ec2instance remove-rdsdbinstance remove-cfnstack remove-vm": _always("infra-destroy"),
        "remove-azstorageaccount remove-azstoragecontainer remove-s3bucket": _always("bucket-delete"),
    }
)
