"""Cutting from a helper's source what one export cannot reach: switched-off branches, and unused methods."""

import ast
import re
from collections.abc import Collection, Iterable, Mapping


def _without(source: str, nodes: Iterable[ast.stmt]) -> str:
    lines = dict(enumerate(source.split("\n"), 1))
    for node in nodes:
        first = min(item.lineno for item in (node, *getattr(node, "decorator_list", ())))
        first -= lines.get(first - 1) == ""
        for number in range(first, (node.end_lineno or first) + 1):
            lines.pop(number, None)
    return "\n".join(lines.values())


def with_options(source: str, options: Mapping[str, object]) -> str:
    """Each option gets its value, and each `if OPTION:` or `if OPTION and ...:` of a false one goes."""
    for name, value in options.items():
        source = re.sub(rf"^{name} = \S+", f"{name} = {value!r}", source, flags=re.MULTILINE)
        if value is False and f"if {name}" in source:
            branches = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.If))
            tested = re.compile(rf"{name}($| and )")
            source = _without(
                source, (b for b in branches if tested.match(ast.unparse(b.test)) and not b.orelse)
            )
    return source


def _methods(source: str) -> dict[str, ast.stmt]:
    """By CLASS.NAME."""
    classes = (node for node in ast.parse(source).body if isinstance(node, ast.ClassDef))
    return {
        f"{c.name}.{item.name}": item for c in classes for item in c.body if isinstance(item, ast.FunctionDef)
    }


def without_methods(source: str, unused: Collection[str]) -> str:
    if not any(f"class {method.partition('.')[0]}" in source for method in unused):
        return source
    return _without(source, (node for method, node in _methods(source).items() if method in unused))


def unused_methods(script: str) -> set[str]:
    """Those that nothing names. A library may call any method of a class that extends one of its own."""
    named = set(re.findall(r"""(?<=[."'])\w+|(?<=    )\w+(?= = )|(?<= = )\w+$""", script, re.MULTILINE))
    ours: set[str] = set()
    unused = set()
    for kind in (node for node in ast.parse(script).body if isinstance(node, ast.ClassDef)):
        if all(ast.unparse(base) in ours for base in kind.bases):
            ours.add(kind.name)
            methods = [item.name for item in kind.body if isinstance(item, ast.FunctionDef)]
            idle = [name for name in methods if name not in named and not name.endswith("__")]
            unused |= {f"{kind.name}.{name}" for name in idle if len(idle) < len(kind.body)}
    return unused
