"""hookrack's own commands that change settings or rules, or throw saved things away."""

import posixpath

from utils.danger.call import Call, handlers_by_name
from utils.danger.disk import DISK
from utils.danger.marks import is_known

_CHANGING_VERBS = ("back", "allow", "install", "uninstall")
# verb: the actions that change nothing
_READING_ACTIONS = {"config": ("get", "list"), "rules": ("list", "show", "test", "try")}


def _shortens_absence(call: Call) -> bool:
    from utils.away.mode import is_away

    return any(word.startswith("--f") for word in call.arguments) and is_away()


def _hookrack(call: Call) -> None:
    verb, action = [*call.options().operands, "", ""][:2]
    # argparse takes any unambiguous start of a flag for the flag.
    flags = [word.partition("=")[0] for word in call.arguments if word[:2] == "--"]
    purges = action == "purge" or any(len(flag) > 2 and "--purge".startswith(flag) for flag in flags)
    only_lists = verb == "allow" and sorted(call.arguments[1:]) in (["--list"], ["--json", "--list"])
    if (
        (verb in _CHANGING_VERBS and not only_lists)
        or (verb in _READING_ACTIONS and action not in ("", *_READING_ACTIONS[verb]))
        or (verb == "away" and _shortens_absence(call))
        or purges
    ):
        call.flag("guard-config", f"what `hookrack {' '.join(call.arguments[:2])}` manages")


def _is_in_hookrack(call: Call, script: str) -> bool:
    """Other projects have a cli/main.py too."""
    path = call.shell.path(script)
    if not is_known(path) or not DISK.exists(path):
        return "hookrack" in path or not is_known(path[:1])
    folder = posixpath.dirname(posixpath.dirname(call.context.paths.real(path)))
    return DISK.exists(posixpath.join(folder, "hooks", "security_guard.py"))


def _main_script(call: Call) -> None:
    if _is_in_hookrack(call, call.words[0]):
        _hookrack(call)


def _launcher(call: Call) -> None:
    if "".join(call.arguments[:1]).endswith("cli/main.py"):
        call.arguments = call.arguments[1:]
        _hookrack(call)


OWN_PROGRAMS = handlers_by_name(
    {
        "hookrack hookrack.cli.main": _hookrack,
        "main.py": _main_script,
        "cli.main": lambda call: _hookrack(call) if _is_in_hookrack(call, "cli/main.py") else None,
        "launch.sh": _launcher,
    }
)
