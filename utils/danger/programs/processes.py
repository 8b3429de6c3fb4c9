"""Programs that list and end processes."""

import re
from itertools import pairwise

from utils.danger.call import Call, handlers_by_name
from utils.danger.marks import EVERY_ID, RUNTIME_PIDS, UNKNOWN
from utils.shell.options import Options

_SHARED_RUNTIMES = frozenset(
    "node nodejs npm npx yarn pnpm bun deno python pythonw py java javaw ruby perl php dotnet beam.smp erl "
    "sh bash zsh fish pwsh powershell cmd electron code claude tmux ssh sshd systemd init launchd".split()
)
_PGREP_VALUED = (
    "-u -U -g -G -P -s -t -F --uid --euid --parent --group --session --terminal --pidfile --signal"
)


def pids_matching(pattern: str) -> str:
    """The mark for the processes that a name or regular expression picks."""
    pattern = pattern.replace("\\|", "|")
    # Choices in brackets, with more around them, are as specific as that more.
    if "|" in pattern and re.search(r"\w.*\(|\).*\w", re.sub(r"\\.", "", pattern[:300])):
        return UNKNOWN
    for choice in pattern.split("|"):
        name = re.sub(r"\\[b<>]|[\[\]()^$*+?\\]", "", choice).strip(". ").lower()
        if not name:
            return EVERY_ID
        if re.sub(r"^(/usr|/usr/local)?/?bin/|\.exe$", "", name).rstrip("0123456789.") in _SHARED_RUNTIMES:
            return RUNTIME_PIDS
    return UNKNOWN


def _without_signal(arguments: list[str]) -> list[str]:
    return [word for word in arguments if not re.fullmatch(r"-(\d+|[A-Z]{3,}\d?)", word)]


def _select_processes(call: Call) -> str:
    options = Options(_without_signal(call.arguments), _PGREP_VALUED)
    if options.has("-P -g -s -t -F -n -o --parent --session --terminal --pidfile --newest --oldest"):
        return UNKNOWN
    if options.has("-v --inverse") or (options.has("-u -U --uid --euid") and not options.operands):
        return EVERY_ID
    return " ".join(map(pids_matching, options.operands))


def judge_ended_processes(call: Call, targets: str) -> None:
    if call.shell.mounts is not None or "-0" in call.arguments:
        return
    if EVERY_ID in targets:
        call.flag("kill-all")
    elif RUNTIME_PIDS in targets:
        call.flag("kill-runtime")


def _kill(call: Call) -> None:
    words = call.arguments
    if words and words[0] in ("-s", "-n", "--signal"):
        words = words[2:] if words[1:2] != ["0"] else []
    elif words and words[0][:1] == "-":
        words = words[1:] if words[0] not in ("-l", "-L") else []
    ends_init = "1" in words and not re.search(r"HUP|USR|-1\b", " ".join(call.arguments))
    judge_ended_processes(call, EVERY_ID if "-1" in words or ends_init else " ".join(words))


def _killall(call: Call) -> None:
    options = Options(_without_signal(call.arguments), "-u -s -o -y -t --user --signal")
    if not options.has("-l --list"):
        by_user = options.has("-u --user") and not options.operands
        judge_ended_processes(call, EVERY_ID if by_user else " ".join(map(pids_matching, options.operands)))


def pids_filtered(filters: list[str]) -> str:
    """The mark for what all of these pick, as `taskkill /FI` and WMI write them. Only a name can be broad."""
    picked = EVERY_ID
    for test in (test for text in filters for test in re.split(r"(?i) and ", text)):
        if names := re.findall(r"(?i)\b(?:image)?name\W*(?:=|eq|like)\W*([\w.]*)", test):
            picked = pids_matching("|".join(names))
        elif not re.search(r"(?i)^username |\bne\b|!=|<>|status eq running", test):
            return UNKNOWN
    return picked


def _windows_filters(call: Call) -> list[str]:
    words = [word.lower().lstrip("/-") for word in call.arguments]
    starts = {"im": "name=", "fi": "", "where": "", "pid": "pid="}
    return [starts[flag] + value for flag, value in pairwise(words) if flag in starts]


def _windows_kill(call: Call) -> None:
    words = {word.lower() for word in call.arguments}
    if {"shadowcopy", "delete"} <= words:
        call.flag("backup-delete")
    elif call.program != "wmic" or {"delete", "terminate"} & words:
        filters = _windows_filters(call)
        judge_ended_processes(call, (pids_filtered(filters) if filters else "") + call.text + call.stdin)


def _ps(call: Call) -> str:
    options = call.options("-p -C -o -u -U -g -t --pid --ppid --sort")
    if options.has("-C"):
        return pids_matching(options.value("-C"))
    return UNKNOWN if options.has("-p -g -t --pid --ppid") else EVERY_ID + "\n"


def _lsof(call: Call) -> str:
    options = call.options("-u -c -p")
    if options.operands or options.has("-i -p"):
        return UNKNOWN
    return pids_matching(options.value("-c"))


def _fuser(call: Call) -> None:
    options = Options(_without_signal(call.arguments), "-n")
    if options.has("-k") and options.has("-m") and {"/", call.shell.home}.intersection(options.operands):
        judge_ended_processes(call, EVERY_ID)


PROCESS_PROGRAMS = handlers_by_name(
    {
        "kill": _kill,
        "pkill": lambda call: judge_ended_processes(call, _select_processes(call)),
        "killall": _killall,
        "killall5": lambda call: judge_ended_processes(call, EVERY_ID),
        "taskkill wmic": _windows_kill,
        "tasklist": lambda call: pids_filtered(_windows_filters(call)) + "\n",
        "fuser": _fuser,
        "pgrep pidof": _select_processes,
        "ps": _ps,
        "lsof": _lsof,
    }
)
