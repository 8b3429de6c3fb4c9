"""The plainest wipes in cmd and PowerShell. Backslashes are no escapes there, so words are read as typed."""

import re

from utils.danger.call import Call, ShellState, handlers_by_name
from utils.danger.marks import UNKNOWN

_WINDOWS_REMOVERS = ("rd", "rmdir", "del", "erase", "remove-item", "ri", "rm")
_WINDOWS_TARGETS = (
    (r"(?:[a-z]:|/[a-z]|%systemdrive%|\$env:systemdrive)?", "delete-root"),
    (
        r"~|\$home|\$env:(?:userprofile|home)|%(?:userprofile|homepath)%|[a-z]:/users(?:/[^/]+)?",
        "delete-home",
    ),
    (
        r"[a-z]:/(?:windows|program files)(?: "
        r"\(x86\)|/system32)?|%(?:windir|systemroot)%|\$env:(?:windir|systemroot)",
        "system-file",
    ),
    (
        r"(?:~|\$home|\$env:userprofile|%userprofile%|[a-z]:/users/[^/]+)/(?:documents|desktop|pictures)",
        "delete-outside",
    ),
)


_RUNS_A_DOWNLOAD = (
    r"(?i)\s*(iex|invoke-expression)\s*\(.{0,80}(iwr|irm|invoke-web|invoke-rest|downloadstring)"
)


def _judge_windows_words(shell: ShellState, words: list[str]) -> None:
    program, *arguments = (word.lower() for word in words)
    recursive = any(
        re.fullmatch(r"(?:/+[qf])*/+s(?:/[qf])*|-f?rf?|-re\w*(?::\$true)?", word) for word in arguments
    )
    command = " ".join(words)
    if "-whatif" in arguments:
        return
    for typed in words[1:]:
        if program == "format" and re.fullmatch(r"(?i)[a-z]:", typed):
            shell.context.flag("disk-write", typed, command)
        elif program in _WINDOWS_REMOVERS and recursive and not re.fullmatch(r"-.*|(/+[sqfSQF])+", typed):
            path = typed.lower().replace("\\", "/").removesuffix("*.*").rstrip("*/")
            rule = next((rule for pattern, rule in _WINDOWS_TARGETS if re.fullmatch(pattern, path)), None)
            if rule and (path or typed[0] in "/\\"):
                shell.context.flag(rule, typed, command)


def _windows_words(text: str) -> list[str]:
    return [word.strip("\"',") for word in re.findall(r""""[^"]*"|'[^']*'|\S+""", text) if word.strip("\"',")]


def judge_windows_line(shell: ShellState, line: str) -> str:
    output = ""
    if re.match(_RUNS_A_DOWNLOAD, line):
        shell.context.flag("pipe-to-shell", "", line)
    for pipeline in re.findall(r"""(?:"[^"]*"|'[^']*'|[^;&\n])+""", line):
        text = ""
        for stage in re.findall(r"""(?:"[^"]*"|'[^']*'|[^|])+""", pipeline):
            words = _windows_words(stage)
            if words and words[0].lower() in (*_WINDOWS_REMOVERS, "format"):
                _judge_windows_words(shell, words)
            else:
                text = shell.run_words(words, text)
        output += text
    return output


def _as_typed(call: Call) -> str:
    return " ".join(word.raw for word in call.typed) if call.typed else call.text


def judge_windows_call(call: Call) -> None:
    _judge_windows_words(call.shell, _windows_words(_as_typed(call)) or [call.program])


def _windows_shell(call: Call) -> str:
    found = re.search(r"(?is)\s(?:/+[ck]|-c|-command)\s+(.*)", _as_typed(call))
    if not found or found[1] == "-":
        return call.shell.run_text(call.stdin) if call.stdin else UNKNOWN
    line = found[1]
    return judge_windows_line(
        call.shell, line[1:-1].replace("\\$", "$") if line[0] == line[-1] in "\"'" else line
    )


WINDOWS_PROGRAMS = handlers_by_name(
    {"rd rmdir del erase remove-item ri format": judge_windows_call, "cmd powershell pwsh": _windows_shell}
)
