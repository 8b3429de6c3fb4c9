"""Properties and methods, of values and of .NET types. A file or folder object is known by its path."""

import posixpath
import re

from utils.danger.call import ShellState
from utils.danger.effects import delete_path, read_path, write_path
from utils.danger.marks import DOWNLOAD, UNKNOWN, holds_secret, is_known, narrowed
from utils.danger.windows_paths import judge_stored_variable, windows_argument, windows_variable

RESTORE_POINTS = "(restore points)"  # stands for the objects that WMI lists
_SAME_VALUE = frozenset(
    "fullname path pspath providerpath literalpath tostring trim trimend tolower toupper content "
    "rawcontent id processid processname invoke".split()
)
_SPECIAL_FOLDERS = {
    "userprofile": "USERPROFILE",
    "applicationdata": "APPDATA",
    "localapplicationdata": "LOCALAPPDATA",
    "windows": "WINDIR",
    "programfiles": "PROGRAMFILES",
}


def parent_folder(shell: ShellState, path: str) -> str:
    return posixpath.dirname(shell.path(windows_argument(shell, path))) if is_known(path[:1]) else UNKNOWN


def filtered_secrets(shell: ShellState, values: list[str], operator: str, operands: list[str]) -> list[str]:
    """What `-replace`, `-split` or `-match` leaves of a credential file's lines."""
    text, (pattern, *others) = "".join(value + "\n" for value in values), operands or [""]
    filters = {
        "replace": [["sed", "-E", f"s/{pattern}/{''.join(others)}/"]],
        "split": [["cut", "-d", pattern, "-f", fields] for fields in ("1", "2-")],
        "match": [["grep", "-iE", "-e", pattern]],
        "notmatch": [["grep", "-viE", "-e", pattern]],
    }
    outputs = [shell.run_words(words, text) for words in filters.get(operator, ())] or [narrowed(text)]
    return [output.rstrip("\n") for output in outputs]


def member_value(shell: ShellState, value: str, name: str, arguments: list[str]) -> str:
    """`$value.name`, or `$value.name(arguments)`."""
    if name in _SAME_VALUE:
        return value
    if name in ("parent", "directory", "directoryname"):
        return parent_folder(shell, value)
    if name == "name":
        return value.replace("\\", "/").rpartition("/")[2]
    if name in ("downloadstring", "downloaddata"):
        return DOWNLOAD
    if name == "delete" and RESTORE_POINTS in value:
        shell.call(["Delete()", value]).flag("backup-delete")
    elif name == "delete":
        call = shell.call(["Delete()", value])
        delete_path(call, windows_argument(shell, value), recursive="True" in arguments)
    elif name in ("kill", "terminate"):
        shell.run_words(["Stop-Process"], value)
    return narrowed(value) if holds_secret(value) and name not in ("length", "count") else UNKNOWN


def _special_folder(shell: ShellState, name: str) -> str:
    name = name.rpartition(":")[2].lower()
    if name in ("desktop", "mydocuments", "mypictures", "mymusic", "myvideos"):
        return f"{shell.home}/{name.removeprefix('my').title()}"
    return windows_variable(_SPECIAL_FOLDERS.get(name, ""), shell.home) or UNKNOWN


def static_value(shell: ShellState, member: str, arguments: list[str]) -> str:
    """`[Type]::Member(arguments)`."""
    kind, _, name = member.lower().strip("[").partition("]::")
    first, *others = arguments or [""]
    call, path = shell.call([member, *arguments]), windows_argument(shell, first)
    match kind.rpartition(".")[2], name:
        case ("directory" | "file", "delete") | ("filesystem", "deletedirectory" | "deletefile"):
            if "recyclebin" not in "".join(others).lower():
                delete_path(call, path, recursive="True" in others or name == "deletedirectory")
            return ""
        case "file", "readalltext" | "readalllines" | "readallbytes":
            return read_path(call, path)
        case "file", "writealltext" | "writealllines" | "writeallbytes" | "appendalltext":
            write_path(call, path, "".join(others[:1]), replaces=name != "appendalltext")
            return ""
        case "path", "gettemppath" | "gettempfilename":
            return "/tmp/" + UNKNOWN * (name == "gettempfilename")
        case ("path", "combine" | "join" | "getfullpath") | ("scriptblock", "create") | ("convert", _):
            return "/".join(arguments)
        case "environment", "getfolderpath":
            return _special_folder(shell, first)
        case "environment", "setenvironmentvariable" if re.search(r"(?i)user|machine", "".join(others[1:])):
            judge_stored_variable(call, first, others[0])
        case "environment", "getenvironmentvariable":
            return windows_variable(first, shell.home) or UNKNOWN
    return member if re.search("specialfolder|recycle|variabletarget", kind) else UNKNOWN
