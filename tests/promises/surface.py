"""Print, as a JSON list, all that can be written against the hookrack folder given as the argument."""

import argparse
import ast
import importlib
import inspect
import json
import sys
from pathlib import Path

ROOT = Path(sys.argv[1])
PUBLIC_MODULES = ("utils/*.py", "utils/shell/*.py", "utils/transcript/*.py")
COMMANDS = ("cli.main", "advisor.claude_advisor", "advisor.claude_consultants")
FIXED_PATHS = ("hooks/*.py", "skills/*/SKILL.md", "advisor/claude_*.py", "deprecated/*.py")
FIXED_PATHS += ("cli/main.py", "cli/wiring/fast.py", "cli/stores/postgres_store.py")


def module_at(path):
    return importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))


def commands(parser):
    yield f"command {parser.prog}"
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, verb in action.choices.items():
                yield f"command {parser.prog} {name}"
                yield from commands(verb)
            continue
        for flag in action.option_strings or ["ARGUMENT"]:
            yield f"flag {parser.prog} {flag}"
            yield from (f"choice {parser.prog} {flag} {choice}" for choice in action.choices or ())


def parameters(name, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        where = "keyword" if parameter.kind == parameter.KEYWORD_ONLY else place
        yield f"parameter {name}({where}: {parameter.name})"
        if parameter.default is not parameter.empty:
            yield f"optional {name}({parameter.name})"


def public_names(path):
    """Those that the module defines. A later release may define them elsewhere and import them."""
    module = module_at(path)
    defined = set()
    for node in ast.parse(path.read_bytes()).body:
        targets = getattr(node, "targets", [getattr(node, "target", node)])
        defined |= {getattr(t, "id", getattr(t, "name", "_")) for t in targets}
    for name, value in vars(module).items():
        if name.startswith("_") or name == "TYPE_CHECKING":
            continue
        label = f"{'name' if name in defined else 'imported'} {module.__name__}.{name}"
        yield label
        members = vars(value) if inspect.isclass(value) else {"": value}
        for key, member in members.items():
            if key == "__init__" or not key.startswith("_"):
                yield f"{label}.{key}"
                if inspect.isfunction(member):
                    yield from (f"{label}.{key} {text}" for text in parameters("", member))


def settings():
    for path in sorted(path for top in ("utils", "cli", "hooks") for path in (ROOT / top).rglob("*.py")):
        if b"Settings(" in path.read_bytes():
            module_at(path)
    for section, declared in importlib.import_module("utils.config").DECLARED_SETTINGS.items():
        for key, setting in declared.keys.items():
            yield f"setting hooks.{section}.{key}: {type(setting.default).__name__}"


def surface():
    for pattern in FIXED_PATHS:
        yield from (f"file {path.relative_to(ROOT).as_posix()}" for path in ROOT.glob(pattern))
    for name in COMMANDS:
        yield from commands(importlib.import_module(name).build_parser())
    for pattern in PUBLIC_MODULES:
        for path in ROOT.glob(pattern):
            yield from public_names(path)
    yield from settings()


if __name__ == "__main__":
    sys.path[0] = str(ROOT)
    print(json.dumps(list(surface())))
