"""cmd, its own commands, and the programs that come with Windows."""

import re
from collections.abc import Iterator

from utils.danger.call import Call, ShellState, handlers_by_name
from utils.danger.effects import delete_path, flag_path, read_path, write_path
from utils.danger.marks import SOME_FILES, UNKNOWN, UNSET
from utils.danger.places import is_system_root, without_wildcards
from utils.danger.windows_paths import (
    is_core_registry_key,
    judge_stored_variable,
    program_words,
    typed_words,
    windows_argument,
    windows_variable,
)

# Git Bash needs the slash doubled. `/C:/x` is a path in the guard's spelling.
_CMD_SWITCHES = re.compile(r"(?i)(?://?-?[a-z?](?::-?[a-z]+)?)+")
_CMD_TOKEN = re.compile(r'\d?>&\d|\d?>>?|&&?|\|\|?|[()<\n]|(?:"[^"\n]*"?|\^.|[^\s"&|()<>])+')
_CMD_CONDITION = re.compile(
    r"(?i)(?:/i )?(?:not )?(?:(?:exist|defined|errorlevel) \S+|\S+ (?:==|[a-z]{3}) \S+|\S+)"
)
_POWERSHELL_VALUED = ("ex", "ep", "w", "o", "inp", "conf", "v", "settings")


def cmd_words(text: str) -> list[str]:
    return [word.replace('"', "") for word in re.findall(r'(?:"[^"]*"?|[^\s"])+', text)]


def _switches_and_paths(call: Call) -> tuple[set[str], list[str]]:
    words = typed_words(call)[1:]
    switches = "".join(word.lower() for word in words if _CMD_SWITCHES.fullmatch(word))
    paths = [word for word in words if word and not _CMD_SWITCHES.fullmatch(word)]
    return set(switches.split("/")), [windows_argument(call.shell, path) for path in paths]


def _cmd_delete(call: Call) -> str:
    """Without `/s`, `rmdir` takes only an empty folder, here as on POSIX. `del` of a folder empties it."""
    switches, paths = _switches_and_paths(call)
    for path in paths if "?" not in switches else ():
        folder, _, name = path.rpartition("/")
        if call.program in ("rd", "rmdir"):
            if "s" in switches:
                delete_path(call, path, recursive=True)
        elif "s" in switches and "*" in name and name.strip("*."):
            delete_path(call, f"{folder or '.'}/{SOME_FILES}/{name}", recursive=False)
        else:
            delete_path(call, path, recursive="s" in switches)
    return ""


def _format_drive(call: Call) -> None:
    for drive in (word for word in call.arguments if re.fullmatch(r"(?i)[a-z]:[\\/]?", word)):
        call.flag("disk-write", drive)


def _diskpart(call: Call) -> None:
    script = call.stdin + "".join(read_path(call, path) for path in _switches_and_paths(call)[1])
    if re.search(r"(?im)^\s*(clean|format|delete (partition|volume|disk))\b", script):
        call.flag("disk-write")


def _robocopy(call: Call) -> None:
    words = typed_words(call)[1:]
    switches = {"/" + word.lower().lstrip("/") for word in words[2:]}
    if len(words) > 2 and "/l" not in switches and switches & {"/mir", "/purge"}:
        delete_path(call, windows_argument(call.shell, words[1]).rstrip("/") + "/*", recursive=True)


def _change_access(call: Call) -> None:
    switches, paths = _switches_and_paths(call)
    changes = call.program == "takeown" or re.search(r"(?i)/(grant|deny|reset|setowner|remove)", call.text)
    folder = without_wildcards(call.shell.path(paths[0])) if paths else ""
    if changes and switches & {"t", "r"} and (is_system_root(folder) or folder == call.shell.home):
        flag_path(call, "permissions-recursive", folder)


def _registry(call: Call) -> None:
    action, key = [*typed_words(call)[1:], "", ""][:2]
    if action.lower() == "delete" and is_core_registry_key(key) and not re.search(r"(?i) /+v", call.text):
        call.flag("system-file", key)


def _setx(call: Call) -> None:
    name, *value = [word for word in typed_words(call)[1:] if not _CMD_SWITCHES.fullmatch(word)] or [""]
    judge_stored_variable(call, name, " ".join(value))


def _findstr(call: Call) -> str:
    """As `grep`. A space separates patterns, except in a `/c:` phrase."""
    words = typed_words(call)[1:]
    phrases = [found[1] for word in words if (found := re.match(r"(?i)/+c:(.+)", word))]
    switches = {word.lower().lstrip("/") for word in words if re.fullmatch(r"(?i)/+[a-z]", word)}
    operands = [word for word in words if not re.match(r"(?i)/+([a-z]$|c:)", word)]
    if not phrases and operands:
        phrases = operands.pop(0).split()
    flags = [flag for switch, flag in {"i": "-i", "v": "-v", "m": "-l"}.items() if switch in switches]
    patterns = [word for phrase in phrases for word in ("-e", "^" * ("b" in switches) + phrase)]
    paths = [windows_argument(call.shell, name) for name in operands]
    return call.shell.run_words(["grep", *flags, *patterns, "--", *paths], call.stdin)


def _python_launcher(call: Call) -> str:
    chooses_version = re.match(r"-(\d|V:)", "".join(call.arguments[:1])) is not None
    return call.shell.run_words(["python", *call.arguments[chooses_version:]], call.stdin)


def _respelt_path(call: Call) -> str | None:
    options = call.options("-t --type")
    is_plain = len(options.operands) == 1 and not options.has("-p --path")
    return windows_argument(call.shell, options.operands[0]) + "\n" if is_plain else None


def _wsl(call: Call) -> str | None:
    options = call.options("-d -u --distribution --user --cd", leading=True)
    return call.shell.subshell().run_words(options.operands, call.stdin) if options.operands else None


class _CmdLine:
    """Follows a line of cmd. Its brackets only group, so they are read as ends of commands."""

    def __init__(self, shell: ShellState) -> None:
        self.shell = shell
        self.loop_items: dict[str, list[str]] = {}

    def _variable(self, found: re.Match[str]) -> str:
        name, shell = found[1].upper(), self.shell
        if name in shell.variables or name == "CD":
            return " ".join(shell.variables.get(name, [shell.cwd]))
        value = windows_variable(name, shell.home)
        return UNSET if value is None else value

    def _expanded(self, token: str) -> list[str]:
        text = re.sub(r"%([A-Za-z_][\w()]+)%", self._variable, token)
        self.shell.context.tally.spend(1 + len(text) // 100)
        loop = re.search(r"%%?(?:~[a-z]*?)?([A-Za-z])\b", text)
        items = self.loop_items.get(loop[1]) if loop else None
        forms = [text.replace(loop[0], item) for item in items] if loop and items else [text]
        return [re.sub(r"\^(.)", r"\1", word) for form in forms for word in cmd_words(form)]

    def _command(self, tokens: list[str], stdin: str) -> str:
        while tokens and (first := tokens[0].lower().lstrip("@")) in ("if", "else", "do", "call", "start"):
            shape = " ".join(re.sub(r"\s", "_", token) for token in tokens[1:7])
            condition = _CMD_CONDITION.match(shape) if first == "if" else None
            tokens = tokens[1 + (len(condition[0].split()) if condition else 0) :]
            self.shell.context.tally.spend(1 + len(tokens) // 100)
        words = [word for token in tokens for word in self._expanded(token)]
        if not words:
            return ""
        name, *switches = re.split(r"(?=/[a-z](?:/|$))", words[0].lstrip("@").lower())
        call = self.shell.call([name or UNKNOWN, *switches, *words[1:]])
        paths = _switches_and_paths(call)[1]
        match name:
            case "rem" | "::":
                return ""
            case "set":
                variable, _, value = " ".join(words[1:]).partition("=")
                self.shell.variables[variable.upper()] = [value]
                return ""
            case "cd" | "chdir" | "pushd":
                return self.shell.run_words(["cd", " ".join(paths) or "."])
            case "type" | "copy" | "move":
                return self.shell.run_words([{"type": "cat", "copy": "cp", "move": "mv"}[name], *paths])
            case "dir":
                return UNKNOWN
        return self.shell.run_words(program_words(self.shell, call.words), stdin)

    def _start_loop(self, head: list[str], tokens: Iterator[str]) -> None:
        """`for [/d] [/r FOLDER] %x in (ITEMS)`. With `/f`, the items are a command's output."""
        inside = [word for token in iter(lambda: next(tokens, ")"), ")") for word in self._expanded(token)]
        switches = [word.lower() for word in head]
        if "/r" in switches:
            folder = head[-3] if head[-3][:1] != "/" else "."
            inside = [f"{folder}/{SOME_FILES}/{name}" if name != "*" else f"{folder}/*" for name in inside]
        self.loop_items[head[-2][-1]] = [UNKNOWN] if "/f" in switches else inside[:200]

    def run(self, line: str) -> str:
        tokens, output, piped = iter([*_CMD_TOKEN.findall(line), "\n"]), "", ""
        command, writes = list[str](), list[tuple[str, str]]()
        for token in tokens:
            if token == "(" and len(command) > 2 and command[-1].lower() == "in":
                self._start_loop(command, tokens)
                command = []
            elif re.fullmatch(r"\d?>>?|<", token):
                writes.append((token, "".join(self._expanded(next(tokens, "")))))
            elif token[0] not in "&|()\n":
                command += [] if ">&" in token else [token]
            else:
                printed = self._redirected(command, writes, piped)
                piped, output = (printed, output) if token == "|" else ("", output + printed)
                command, writes = [], []
        return output

    def _redirected(self, command: list[str], redirects: list[tuple[str, str]], stdin: str) -> str:
        call = self.shell.call(command or ["cmd"])
        paths = [(operator, windows_argument(self.shell, target)) for operator, target in redirects]
        output = self._command(command, "".join(read_path(call, p) for o, p in paths if o == "<") or stdin)
        for operator, path in paths:
            if operator != "<":
                write_path(call, path, output, replaces=">>" not in operator)
                output = output if operator[0] == "2" else ""
        return output


def _cmd(call: Call) -> str:
    words = typed_words(call)
    start = next((at for at, word in enumerate(words) if re.fullmatch(r"(?i)(/+[a-z])*/+[ck]", word)), None)
    rest = words[start + 1 :] if start else [call.stdin]
    # The first word may be a whole line, and the others were quoted if they hold a space.
    line = " ".join(rest[:1] + [f'"{word}"' if " " in word else word for word in rest[1:]])
    is_wrapped = re.fullmatch(r'(?s)"[^"]* /.*"|"".*"', line)
    call.context.tally.descend()
    output = _CmdLine(call.shell.subshell()).run(line[1:-1] if is_wrapped else line)
    call.context.tally.depth -= 1
    return output


def _decoded_command(text: str) -> str:
    from base64 import b64decode

    try:
        return b64decode(text).decode("utf-16-le")
    except ValueError:
        return UNKNOWN


def _powershell_source(call: Call) -> str:
    words = iter(typed_words(call)[1:])
    for word in words:
        flag = word[1:].lower() if re.fullmatch(r"[-/]\w+", word) else None
        if flag is None or "command".startswith(flag):
            source = " ".join([word, *words] if flag is None else words)
            return call.stdin if source == "-" else source
        if "file".startswith(flag):
            return read_path(call, windows_argument(call.shell, next(words, "-")))
        if "encodedcommand".startswith(flag) or flag == "ec":
            return _decoded_command(next(words, ""))
        if flag.startswith(_POWERSHELL_VALUED):
            next(words, "")
    return call.stdin


def _powershell(call: Call) -> str:
    from utils.danger.powershell.statements import run_powershell

    # Bash empties the `$env` of "$env:TEMP". It is judged as it was meant.
    return run_powershell(call.shell.subshell(), _powershell_source(call).replace(UNSET + ":", "$env:"))


WINDOWS_PROGRAMS = handlers_by_name(
    {
        "rd rmdir del erase": _cmd_delete,
        "format format.com": _format_drive,
        "diskpart": _diskpart,
        "robocopy": _robocopy,
        "icacls takeown": _change_access,
        "reg": _registry,
        "setx": _setx,
        "findstr": _findstr,
        "py": _python_launcher,
        "cygpath wslpath": _respelt_path,
        "wsl": _wsl,
        "cmd": _cmd,
        "powershell pwsh": _powershell,
    }
)
