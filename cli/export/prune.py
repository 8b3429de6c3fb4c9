"""Cutting from a helper's source what one export cannot reach: switched-off branches, and unused methods."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping


def _without(source: str, nodes: Iterable[ast.stmt]) -> str:
    lines = dict(enumerate(source.split("\n"), 1))
    for node in nodes:
        first = min(item.lineno for item in (node, *getattr(node, "decorator_list", ())))
        first -= lines.get(first - 1) == ""
        for number in range(first, (node.end_lineno or first) + 1):
            lines.pop(number, None)
    return "\n".join(lines.values())


def with_values(source: str, values: Mapping[str, str]) -> str:
    """Each name gets its value, and each `if NAME:` or `if NAME and ...:` of a false one goes."""
    for name, value in values.items():
        # The old value is one word, or a table that ends at the margin.
        source = re.sub(rf"(?ms)^({name}(?:: [^=\n]+)? = )(?:\{{$.*?^\}}|\S+)", rf"\g<1>{value}", source)
        if value == "False" and f"if {name}" in source:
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


def _mentions(tree: ast.AST) -> Counter[object]:
    """What may name a method: an attribute, a whole string for `getattr`, or an alias in a class."""
    names = Counter[object]()
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=name) | ast.Constant(value=str(name)):
                names[name] += 1
            case ast.ClassDef(body=body):
                aliases = (item for item in body if isinstance(item, ast.Assign))
                names.update(n.id for alias in aliases for n in ast.walk(alias) if isinstance(n, ast.Name))
    return names


def unused_methods(script: str) -> set[str]:
    """Those that nothing else names. A library may call any method of a class that extends one of its own."""
    tree = ast.parse(script)
    named = _mentions(tree)

    def is_idle(method: ast.FunctionDef) -> bool:
        return named[method.name] == _mentions(method)[method.name] and not method.name.endswith("__")

    ours: set[str] = set()
    unused = set()
    for kind in (node for node in tree.body if isinstance(node, ast.ClassDef)):
        if all(ast.unparse(base) in ours for base in kind.bases):
            ours.add(kind.name)
            idle = [item.name for item in kind.body if isinstance(item, ast.FunctionDef) and is_idle(item)]
            unused |= {f"{kind.name}.{name}" for name in idle if len(idle) < len(kind.body)}
    return unused
