"""How Windows spells a path, and what its well-known folders are. Loaded only when one turns up."""

import os
import re

from utils.danger.disk import ON_WINDOWS, SHARES, guard_path
from utils.danger.marks import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from utils.danger.call import Call, ShellState

_DRIVE_SPELLINGS = (
    r"(?i)([a-z]):/?|//(?:localhost|127\.0\.0\.1)/([a-z])\$(?:/|$)"
    r"|(?:/cygdrive|/mnt)?/([a-z]):?(?:/|$)"  # Git Bash, Cygwin, WSL and the guard itself
)
_DRIVE_TEMP = r"(?i)/\w:/(?:users/[^/]+/appdata/local/temp|windows/temp|temp|tmp)/."
_PROFILE_CACHE = (
    r"(?i)/appdata/(?:local|roaming)/(?:temp/|(?:[^/]+/){0,3}[^/]*caches?(?:/|$)|pnpm/store|ms-playwright)"
)
_DRIVE_FOLDER_RULES = (
    (r"", "delete-root"),
    (r"/users(?:/[^/]+)?", "delete-home"),
    (r"/(?:windows(?:/system32|/syswow64|/winsxs)?|program files(?: \(x86\))?|programdata)", "system-file"),
)
_DRIVE_CORE_FILE = (
    r"(?i)/\w:/(?:bootmgr|windows/(?:system32/|syswow64/)?"
    r"(?:[^/]+\.(?:dll|exe|sys)|config/[^/]+|drivers/(?:[^/]+\.sys|etc/hosts)))"
)
_CORE_REGISTRY_KEY = (
    r"(?i)hk\w+:?(/environment|/system(/currentcontrolset(/services|/control)?)?"
    r"|/software(/classes|/microsoft(/windows( nt)?(/currentversion)?)?)?)?[/*]*"
)
# What a variable usually holds, for a command that is judged on another system.
_USUAL_VARIABLES = {
    "USERPROFILE": "~",
    "HOME": "~",
    "HOMEPATH": "~",
    "HOMEDRIVE": "",
    "APPDATA": "~/AppData/Roaming",
    "LOCALAPPDATA": "~/AppData/Local",
    "ONEDRIVE": "~/OneDrive",
    "TEMP": "/tmp",
    "TMP": "/tmp",
    "SYSTEMDRIVE": "C:",
    "SYSTEMROOT": "C:/Windows",
    "WINDIR": "C:/Windows",
    "PROGRAMFILES": "C:/Program Files",
    "PROGRAMFILES(X86)": "C:/Program Files (x86)",
    "PROGRAMDATA": "C:/ProgramData",
    "ALLUSERSPROFILE": "C:/ProgramData",
    "PUBLIC": "C:/Users/Public",
}


def from_windows_spelling(text: str) -> str:
    path = text.replace("\\", "/")
    if path.lower().rpartition("/")[2] == "nul":  # in any folder
        return "/dev/null"
    if device := re.fullmatch(r"(?i)//[.?]/(?:physicaldrive(\d+)|[a-z]:)", path):
        return f"/dev/disk{device[1] or ''}"
    path = re.sub(r"(?i)^//[.?]/unc/", "//", path)
    path = re.sub(r"(?i)^//[.?]/+(?=[a-z]:)", "", path)
    if drive := re.match(_DRIVE_SPELLINGS, path):
        letter, rest = drive[drive.lastindex or 0].upper(), path[drive.end() :]
        return f"/{letter}:/{rest}" if rest else f"/{letter}:"
    if re.match(r"//[^/]+/[^/]", path):
        return SHARES + path[1:]
    return path


def windows_argument(shell: "ShellState", text: str) -> str:
    """A path as cmd and PowerShell read it, where a backslash separates folders on any system."""
    if text[:1] == "\\" and text[:2] != "\\\\" and shell.cwd[2:3] == ":":  # from this drive's root
        text = shell.cwd[:3] + text
    path = guard_path(text).replace("\\", "/")
    if path.lower() == "nul":
        return "/dev/null"
    return shell.home + path[1:] if path == "~" or path[:2] == "~/" else path


def program_words(shell: "ShellState", words: list[str]) -> list[str]:
    """A call from cmd or PowerShell, with its plain paths as the handlers for POSIX programs expect them."""
    from utils.danger.families import FAMILY_OF_PROGRAM

    name = re.sub(r"(?i)\.(cmd|ps1)$", "", words[0].replace("\\", "/"))
    words = [windows_argument(shell, word) if word[:2] in ("~", "~/", "~\\") else word for word in words]
    if FAMILY_OF_PROGRAM.get(shell.call([name]).program) in ("windows", "cmdlets"):
        return [name, *words[1:]]
    is_path = re.compile(r"[^\s\\|(\[]+(?:\\[^\\|(\[\n]*)+").fullmatch
    return [name, *(word.replace("\\", "/") if is_path(word) else word for word in words[1:])]


def typed_words(call: "Call") -> list[str]:
    """The words of a Windows command that was typed into bash, with the backslashes that bash would eat."""
    if call.typed is None or len(call.typed) != len(call.words):
        return call.words
    words = []
    for typed, word in zip(call.typed, call.words, strict=True):
        is_plain = "\\" in typed.raw and not re.search(r"""['"$`]|\\ (?![-/])""", typed.raw)
        words += typed.raw.split() if is_plain else [word]
    return words


def windows_variable(name: str, home: str) -> str | None:
    """An environment variable, in any letter case."""
    name = name.upper()
    is_own = ON_WINDOWS and name in os.environ and name != "HOME"
    if name in _USUAL_VARIABLES and not is_own:
        return _USUAL_VARIABLES[name].replace("~", home)
    return os.environ.get(name) or (home.rpartition("/")[2] if name == "USERNAME" else None)


def is_drive_temp(path: str) -> bool:
    return re.match(_DRIVE_TEMP, path) is not None


def is_profile_cache(path: str) -> bool:
    return re.search(_PROFILE_CACHE, path) is not None


def drive_folder_rule(folder: str) -> str | None:
    """The rule against deleting this folder, if it is one that every Windows machine has."""
    inside = folder[3:].lower() if folder[2:3] == ":" else folder
    return next((rule for pattern, rule in _DRIVE_FOLDER_RULES if re.fullmatch(pattern, inside)), None)


def is_core_registry_key(key: str) -> bool:
    return re.fullmatch(_CORE_REGISTRY_KEY, key.replace("\\", "/")) is not None


def judge_stored_variable(call: "Call", name: str, value: str) -> None:
    """A PATH that is stored without the old one in it loses every other program's folder, for good."""
    old = windows_variable("PATH", "") or ""
    if name.upper() == "PATH" and is_known(value) and old not in value and "%path%" not in value.lower():
        call.flag("stored-path")


def is_drive_core_file(path: str) -> bool:
    return re.fullmatch(_DRIVE_CORE_FILE, path) is not None
