"""Programs that list files, and `find`, which also acts on them."""

import posixpath

from utils.danger.call import Call, handlers_by_name
from utils.danger.effects import delete_path
from utils.danger.marks import SOME_FILES, UNKNOWN
from utils.danger.programs.find_tests import found_names

_FIND_RUNNERS = ("-exec", "-execdir", "-ok", "-okdir")


def _split_find(arguments: list[str]) -> tuple[list[str], list[str], list[list[str]]]:
    """The starting points, the tests, and the commands to run."""
    roots, tests, commands = list[str](), list[str](), list[list[str]]()
    words = iter(arguments)
    for word in words:
        if word in _FIND_RUNNERS:
            commands.append([])
            for part in words:
                if part in (";", "+"):
                    break
                commands[-1].append(part)
            tests.append(
                "-passes"
                if commands[-1][:1] in (["test"], ["["], ["grep"]) and "-l" not in commands[-1]
                else "-exec"
            )
        elif tests or word in ("(", "!") or (word[:1] == "-" and word not in ("-L", "-H", "-P", "-E", "-x")):
            tests.append(word)
        elif word[:1] != "-":
            roots.append(word)
    return roots or ["."], tests, commands


def _act_on_found(call: Call, paths: list[str], commands: list[list[str]]) -> str:
    if not commands:
        return "".join(path + "\n" for path in paths)
    return "".join(
        call.shell.subshell().run_words([word.replace("{}", path) for word in command])
        for command in commands
        for path in paths or [UNKNOWN]
    )


def _find(call: Call) -> str:
    roots, tests, commands = _split_find(call.arguments)
    names = found_names(tests)
    call.context.tally.spend(10 * len(roots) * len(names) * (1 + len(commands)))
    paths = [posixpath.join(root, name) for root in roots for name in names]
    if "-delete" in tests:
        for path in paths:
            delete_path(call, path, recursive=True)
    return _act_on_found(call, paths, commands)


def _fd(call: Call) -> str:
    words = call.arguments
    split = next(
        (i for i, word in enumerate(words) if word in ("-x", "-X", "--exec", "--exec-batch")), len(words)
    )
    command, call.arguments = words[split + 1 :], words[:split]
    options = call.options("-e -t -E -d --extension --type --exclude --max-depth")
    pattern, *roots = options.operands or [""]
    name = SOME_FILES if pattern.strip(".*") or options.has("-e --extension") else "*"
    commands = [command if "{}" in command else [*command, "{}"]] if command else []
    return _act_on_found(call, [posixpath.join(root, name) for root in roots or ["."]], commands)


def _ls(call: Call) -> str:
    options = call.options("-I --ignore")
    call.context.tested_paths.update(
        map(call.shell.path, options.operands if "||" in call.context.source else ())
    )
    if options.has("-l"):
        return UNKNOWN
    # A folder's entries are printed as bare names, which a later command takes for names where it is.
    listed = (name if options.has("-d") or "*" in name else f"./{SOME_FILES}" for name in options.operands)
    return "".join(name + "\n" for name in listed) if options.operands not in ([], ["."]) else "./*\n"


FINDER_PROGRAMS = handlers_by_name({"find gfind": _find, "fd fdfind": _fd, "ls": _ls})
