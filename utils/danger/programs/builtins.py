"""Commands that change the shell's own state, or whose output follows from their arguments."""

import posixpath

from utils.danger.call import Call, handlers_by_name
from utils.danger.marks import UNKNOWN, UNSET, is_known
from utils.shell.words import decode_c_escapes


def _change_folder(call: Call) -> str:
    shell, operands = call.shell, call.options().operands
    if call.program == "popd":
        target = shell.folder_stack.pop() if shell.folder_stack else shell.cwd
    elif operands == ["-"]:
        target = (shell.lookup("OLDPWD") or [UNKNOWN])[0]
    else:
        target = operands[0] if operands else shell.home
    if call.program == "pushd":
        shell.folder_stack.append(shell.cwd)
    shell.variables["OLDPWD"] = [shell.cwd]
    folder = shell.path(target.replace(UNSET, UNKNOWN))
    shell.cwd = folder if folder.count("/") <= 64 and len(folder) <= 4096 else UNKNOWN
    return ""


def _echo(call: Call) -> str:
    words = call.arguments
    flags = words[0] if words and words[0] in ("-n", "-e", "-E", "-ne", "-en") else ""
    text = " ".join(words[bool(flags) :])
    return (decode_c_escapes(text) if "e" in flags else text) + "\n"


def _printf(call: Call) -> str:
    import re

    options = call.options("-v", leading=True)
    template, *values = options.operands or [""]
    literals = re.split(r"%[-+ #0-9.]*[a-zA-Z]", decode_c_escapes(template))
    slots = len(literals) - 1
    pieces = []
    for start in range(0, len(values) or 1, slots) if slots else [0]:
        filled = values[start : start + slots] + [""] * (slots + 1)
        pieces += [literal + value for literal, value in zip(literals, filled, strict=False)]
        call.context.tally.spend(len(template) // 100)
    if options.has("-v"):
        call.shell.variables[options.value("-v")] = ["".join(pieces)]
        return ""
    return "".join(pieces)


def _read_into_variables(call: Call) -> str:
    names = call.options("-d -n -N -p -t -u").operands or ["REPLY"]
    lines = call.stdin.splitlines() or [UNKNOWN]
    for name in names:
        call.shell.variables[name] = [UNKNOWN]
    call.shell.variables[names[-1]] = lines[:1] if call.program == "read" else lines
    return ""


def _set_options(call: Call) -> str:
    options = call.options("-o")
    if options.has("-u") or "nounset" in options.values("-o"):
        call.shell.unset_reads_as = UNKNOWN
    call.shell.exits_on_error |= options.has("-e")
    if options.dashes is not None:
        call.shell.set_arguments(options.operands)
    return ""


def _unset_variables(call: Call) -> str:
    call.shell.variables.update({name: [UNSET] for name in call.options().operands})
    return ""


def _make_temp(call: Call) -> str:
    options = call.options("-p --suffix")
    folder = options.value("-p --tmpdir") or (call.shell.lookup("TMPDIR") or ["/tmp"])[0]
    # What mktemp makes is temp wherever it lies.
    path = f"/tmp/mktemp.{posixpath.basename(folder)}.{call.context.tally.pieces}"
    if options.has("-d --directory"):
        call.context.folders.add(path)
    return path + "\n"


def _path_arithmetic(call: Call) -> str | None:
    operands = call.options("-s").operands
    if not operands or not is_known(operands[0][:1]):
        return None
    path = operands[0].rstrip("/") or "/"
    if call.program == "dirname":
        return (posixpath.dirname(path) or ".") + "\n"
    return (posixpath.basename(path) if call.program == "basename" else call.shell.path(path)) + "\n"


BUILTIN_PROGRAMS = handlers_by_name(
    {
        "cd pushd popd": _change_folder,
        "echo": _echo,
        "printf": _printf,
        "yes": lambda call: "y\n",
        "pwd": lambda call: call.shell.cwd + "\n",
        "whoami": lambda call: posixpath.basename(call.shell.home) + "\n",
        "which": lambda call: "".join(f"{UNKNOWN}/{name}\n" for name in call.options().operands),
        "read mapfile readarray": _read_into_variables,
        "set": _set_options,
        "shift": lambda call: call.shell.set_arguments(call.shell.variables.get("@", [])[1:]),
        "unset": _unset_variables,
        "mktemp": _make_temp,
        "dirname basename realpath readlink": _path_arithmetic,
        ": true false export local declare readonly typeset sleep exit return": lambda call: "",
    }
)
