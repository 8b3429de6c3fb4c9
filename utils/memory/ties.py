"""Whether a tool call touches one of a memory's paths, or runs one of its commands."""

import os
import unicodedata
from fnmatch import fnmatchcase

from utils.braces import brace_forms
from utils.memory.record import GLOBAL_SCOPE, Memory
from utils.paths import checkout_in_use, covers_path, is_within, resolve_links, session_root
from utils.rules.spellings import command_spellings

_NESTED_SHELLS = ("sh", "bash", "zsh", "dash")
_WORDS_READ = 500  # of one call, as paths


def _tool_run_by(program: str, arguments: list[str]) -> list[str]:
    """As in `python -m pytest`, `pnpm exec prisma` and `yarn prisma`."""
    if program.startswith("python") and "-m" in arguments[:3]:
        return arguments[arguments.index("-m") + 1 :]
    if program not in ("npm", "pnpm", "yarn", "bun"):
        return []
    words = [word for word in arguments if word != "--"]
    return words[1:] if words[:1] in (["exec"], ["dlx"], ["x"]) else words


def _shell_parts(source: str, depth: int = 0) -> tuple[list[list[str]], list[str]]:
    """Each command, with and without its wrappers, and every word that may be a path."""
    from utils.shell.parser import parse_shell
    from utils.shell.syntax import walk_pipelines
    from utils.shell.wrappers import without_wrappers

    commands: list[list[str]] = []
    names: list[str] = []
    folder = ""
    for stage in (stage for pipeline, _ in walk_pipelines(parse_shell(source)) for stage in pipeline.stages):
        words = [word.text for word in stage.words]
        inner = without_wrappers(words)[0]
        program = os.path.basename("".join(inner[:1]))
        targets = [redirect.target.text for redirect in stage.redirects if "<<" not in redirect.operator]
        operands = [word.rpartition("=")[2] for word in inner if "/" in word or word != inner[0]]
        if program not in ("echo", "printf"):
            targets += operands
        names += [os.path.join(folder, os.path.expanduser(name)) for name in targets if "\0" not in name]
        commands += [words, inner, _tool_run_by(program, inner[1:])]
        if program == "cd" and len(inner) == 2:
            folder = os.path.join(folder, inner[1])
        elif program in _NESTED_SHELLS and len(inner) > 2 and inner[1].endswith("c") and depth < 3:
            more_commands, more_names = _shell_parts(inner[2], depth + 1)
            commands, names = commands + more_commands, names + more_names
    return list(filter(None, commands)), names[:_WORDS_READ]


def _runs(pattern: str, command: list[str]) -> bool:
    """The same program, with the pattern's other words among its arguments, in order."""
    program, *wanted = pattern.split() or [""]
    arguments = iter(command[1:])
    name = os.path.basename(command[0])
    name = name if "@" in program else name.partition("@")[0]  # as in `npx prisma@latest`
    return fnmatchcase(name, os.path.basename(program)) and all(
        any(fnmatchcase(given, word) or given.startswith(f"{word}=") for given in arguments)
        for word in wanted
    )


def _path_parts(path: str) -> list[str]:
    plain = unicodedata.normalize("NFC", path).replace("\\", "/")
    return [part for part in plain.split("/") if part not in ("", ".")]


def _touches(pattern: str, path: str, root: str) -> bool:
    """As in .gitignore, a bare name matches at any depth, and one with a slash inside from the root."""
    whole = os.path.expanduser(pattern)
    if os.path.isabs(whole) and covers_path(_path_parts(whole), _path_parts(path)):
        return True
    if not is_within(path, root):
        return False
    anywhere = [] if "/" in pattern.rstrip("/") else ["**"]
    return covers_path(anywhere + _path_parts(pattern), _path_parts(path.removeprefix(root)))


def touched_memories(memories: list[Memory], cwd: str, command: str, files: list[str]) -> list[Memory]:
    commands, names = _shell_parts(command) if command else ([], [])
    given = {os.path.abspath(os.path.join(cwd, name)) for name in files + names}
    paths = given | set(map(resolve_links, given))
    session = session_root(cwd)
    checkouts = {session, checkout_in_use(cwd)}

    def is_touched(memory: Memory) -> bool:
        # Outside git, a session may have begun below the folder that the memory belongs to.
        above = memory.project != GLOBAL_SCOPE and is_within(session, memory.project)
        roots = checkouts | {memory.project} if above else checkouts
        patterns = [form for written in memory.paths for form in brace_forms(written)]
        wanted = [form for written in memory.commands for form in command_spellings(written, even_bare=True)]
        return any(_runs(pattern, words) for pattern in wanted for words in commands) or any(
            _touches(pattern, path, root) for pattern in patterns for path in paths for root in roots
        )

    return list(filter(is_touched, memories))
