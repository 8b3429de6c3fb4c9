"""Cutting from a helper's source what one export cannot reach: switched-off branches, and unused methods."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping


def _option_tested(test: ast.expr) -> str:
    while isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        test = test.values[0]
    return test.id if isinstance(test, ast.Name) else ""


def _dead_statements(tree: ast.Module, off: Collection[str], methods: Collection[str]) -> Iterator[ast.stmt]:
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and _option_tested(node.test) in off and not node.orelse:
            yield node
        elif isinstance(node, ast.ClassDef):
            yield from (item for item in node.body if f"{node.name}.{getattr(item, 'name', '')}" in methods)


def pruned(source: str, options: Mapping[str, object], unused: Collection[str]) -> str:
    """`options` get their values, and the methods in `unused`, each as CLASS.NAME, go."""
    for name, value in options.items():
        source = re.sub(rf"^{name} = \S+", f"{name} = {value!r}", source, flags=re.MULTILINE)
    lines = dict(enumerate(source.split("\n"), 1))
    off = [name for name, value in options.items() if value is False]
    for node in _dead_statements(ast.parse(source), off, unused):
        first = min(item.lineno for item in (node, *getattr(node, "decorator_list", ())))
        first -= lines.get(first - 1) == ""
        for number in range(first, (node.end_lineno or first) + 1):
            lines.pop(number, None)
    return "\n".join(lines.values())


def unused_methods(script: str) -> set[str]:
    """Those that nothing names. A library may call any method of a class that extends one of its own."""
    tree = ast.parse(script)
    named = Counter(getattr(node, "attr", None) or getattr(node, "id", None) for node in ast.walk(tree))
    named.update(str(node.value) for node in ast.walk(tree) if isinstance(node, ast.Constant))
    ours: set[str] = set()
    unused = set()
    for kind in (node for node in tree.body if isinstance(node, ast.ClassDef)):
        if all(ast.unparse(base) in ours for base in kind.bases):
            ours.add(kind.name)
            methods = [item.name for item in kind.body if isinstance(item, ast.FunctionDef)]
            idle = [name for name in methods if not named[name] and not name.endswith("__")]
            unused |= {f"{kind.name}.{name}" for name in idle if len(idle) < len(kind.body)}
    return unused
