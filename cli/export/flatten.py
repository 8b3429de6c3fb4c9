"""Turning a hook and the helpers that it reaches into one script, with their comments and layout kept.

Helpers share the script's namespace, so every `from utils.x import name` just goes, those inside
functions too. A helper's functions, classes and constants are left out if nothing uses them, and
so are its methods.
"""

import ast
import builtins
import re
import symtable
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeGuard

from cli.export.prune import unused_methods, with_values, without_methods
from utils.errors import UserError

FINDS_HELPERS = re.compile(r"sys\.path\.insert\(|_(config|folders|found) = ")


def _is_helper_import(node: ast.AST) -> TypeGuard[ast.ImportFrom]:
    return isinstance(node, ast.ImportFrom) and (node.module or "").startswith("utils.")


def _outside_imports(node: ast.stmt) -> Iterator[tuple[str, str, str]]:
    """For each name that a plain import binds: the name, the module it comes from (if any), and the alias."""
    if isinstance(node, ast.Import | ast.ImportFrom) and not _is_helper_import(node):
        origin = (node.module or "") if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            yield alias.asname or alias.name.partition(".")[0], origin, ast.unparse(alias)


def _global_names(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (symbol.get_name() for symbol in table.get_symbols() if symbol.is_global())
    for child in table.get_children():
        yield from _global_names(child)


@dataclass(frozen=True, eq=False)
class Statement:
    """A top-level statement, with the comments above it."""

    node: ast.stmt
    text: str
    binds: frozenset[str]
    uses: frozenset[str]

    @property
    def is_definition(self) -> bool:
        """Whether it does nothing but give a name a meaning."""
        if isinstance(self.node, ast.FunctionDef | ast.ClassDef):
            return not self.node.decorator_list
        return isinstance(self.node, ast.Assign | ast.AnnAssign | ast.Import) and bool(self.binds)


def _without_helper_imports(node: ast.stmt, lines: list[str], first: int) -> str:
    """The statement's source from line `first`. A block that held nothing else gets a `pass`."""
    kept = dict(enumerate(lines[first : node.end_lineno], first + 1))
    blocks = (block for parent in ast.walk(node) for _, block in ast.iter_fields(parent))
    for block in (block for block in blocks if isinstance(block, list)):
        imports = list(filter(_is_helper_import, block))
        for gone in imports:
            for number in range(gone.lineno, (gone.end_lineno or gone.lineno) + 1):
                del kept[number]
            after = (gone.end_lineno or gone.lineno) + 1
            before = kept[max(number for number in kept if number < after)]
            if kept.get(after) == "" and (not before or before.endswith((":", '"""'))):
                del kept[after]
        if imports and len(imports) == len(block):
            kept[imports[0].lineno] = " " * imports[0].col_offset + "pass"
    return "\n".join(line for _, line in sorted(kept.items()))


def _statement(node: ast.stmt, lines: list[str], first: int) -> Statement:
    text = "" if _is_helper_import(node) else "\n".join(lines[first : node.end_lineno])
    if "from utils." in text:
        text = _without_helper_imports(node, lines, first)
    table = symtable.symtable(text, "statement", "exec")
    binds = {s.get_name() for s in table.get_symbols() if s.is_assigned() or s.is_imported()}
    if not isinstance(node, ast.FunctionDef | ast.ClassDef):
        # From Python 3.12 on, the table lists a comprehension's own variables too.
        targets = (inner.target for inner in ast.walk(node) if isinstance(inner, ast.comprehension))
        binds -= {name.id for target in targets for name in ast.walk(target) if isinstance(name, ast.Name)}
    uses = set(_global_names(table))
    for inner in ast.walk(node):  # a quoted annotation names things too
        for annotation in filter(None, (getattr(inner, "annotation", None), getattr(inner, "returns", None))):
            uses.update(re.findall(r"\w+", ast.unparse(annotation)))
    return Statement(node, text, frozenset(binds), frozenset(uses))


class Module:
    def __init__(self, path: Path, source: str) -> None:
        tree, lines = ast.parse(source), source.split("\n")
        self.path = path
        self.docstring = ast.get_docstring(tree) or ""
        done = (tree.body[0].end_lineno or 0) if self.docstring else 0
        self.head = "\n".join(lines[:done])
        self.statements = []
        for node in tree.body[bool(self.docstring) :]:
            if not FINDS_HELPERS.match(lines[node.lineno - 1]):
                self.statements.append(_statement(node, lines, done))
            done = node.end_lineno or node.lineno
        self.needs_first = [node.module or "" for node in tree.body if _is_helper_import(node)]
        self.helper_of = {
            alias.name: node.module or ""
            for node in ast.walk(tree)
            if _is_helper_import(node)
            for alias in node.names
        }


class Flattener:
    def __init__(
        self, hook: Path, root: Path, load: Callable[[Path], Module], stand_ins: Mapping[str, str]
    ) -> None:
        self.root = root
        self.stand_ins = stand_ins
        self.load = load
        self.hook = load(hook)
        self.helpers: dict[str, Module] = {}
        self.ordered: list[Module] = []  # each after those that it needs as it loads
        self.kept: set[Statement] = set()
        self.pending = [(self.hook, s) for s in self.hook.statements if not any(_outside_imports(s.node))]
        for name in self.hook.needs_first:
            self._helper(name)
        while self.pending:
            self._keep(*self.pending.pop())
        self.ordered.append(self.hook)

    def _helper(self, name: str) -> Module:
        name = self.stand_ins.get(name, name)
        if name not in self.helpers:
            module = self.helpers[name] = self.load(self.root / f"{name.replace('.', '/')}.py")
            for needed in module.needs_first:
                self._helper(needed)
            self.ordered.append(module)
            acting = (
                s for s in module.statements if not s.is_definition and not any(_outside_imports(s.node))
            )
            self.pending += [(module, statement) for statement in acting]
        return self.helpers[name]

    def _keep(self, module: Module, statement: Statement) -> None:
        if statement not in self.kept:
            self.kept.add(statement)
            for name in sorted(statement.uses):
                self._keep_name(module, name)

    def _keep_name(self, module: Module, name: str) -> None:
        self.pending += [(module, statement) for statement in module.statements if name in statement.binds]
        if name in module.helper_of:
            self._keep_name(self._helper(module.helper_of[name]), name)

    def _statements(self, module: Module) -> list[Statement]:
        return [statement for statement in module.statements if statement in self.kept and statement.text]

    def _refuse_clashes(self) -> None:
        meanings: dict[str, dict[str, str]] = defaultdict(dict)
        for module in self.ordered:
            place = module.path.relative_to(self.root).as_posix()
            own = {*module.helper_of, *(name for s in module.statements for name in s.binds)}
            for statement in self._statements(module):
                imports = {
                    name: f"{origin}:{name if not origin else alias}"
                    for node in ast.walk(statement.node)
                    if isinstance(node, ast.stmt)
                    for name, origin, alias in _outside_imports(node)
                }
                for name in statement.binds - {"TYPE_CHECKING"}:
                    meanings[name][imports.get(name, place)] = place
                for name in (statement.uses & vars(builtins).keys()) - own:
                    meanings[name]["builtin"] = f"{place} (as the built-in)"
        if clashes := [f"`{n}` in {' and '.join(m.values())}" for n, m in meanings.items() if len(m) > 1]:
            raise UserError(f"One file cannot hold two meanings of {'; '.join(clashes)}. Rename one.")

    def _imports(self) -> str:
        names = defaultdict(set)
        for module in self.ordered:
            kept = self._statements(module)
            used = {name for s in kept if not any(_outside_imports(s.node)) for name in s.uses}
            for statement in module.statements:
                for name, origin, alias in _outside_imports(statement.node):
                    if name in used or origin == "__future__":
                        names[origin].add(alias)
        plain = [f"import {alias}" for alias in sorted(names.pop("", ()))]
        lines = [f"from {origin} import {', '.join(sorted(names[origin]))}" for origin in sorted(names)]
        return "\n".join(sorted(plain + lines, key=lambda line: "__future__" not in line))

    def source(self) -> str:
        self._refuse_clashes()
        sections = [f"{self.hook.head}\n\n{self._imports()}"]
        seen: set[str] = set()
        for module in self.ordered:
            texts = [s.text for s in self._statements(module) if not any(_outside_imports(s.node))]
            texts = [
                t for t in texts if t.strip() not in seen and t.split() != ["if", "TYPE_CHECKING:", "pass"]
            ]
            seen.update(text.strip() for text in texts if "TYPE_CHECKING" in text)
            if texts:
                about = "".join(f"\n# {line}".rstrip() for line in module.docstring.splitlines())
                title = f"# ---- {module.path.relative_to(self.root).as_posix()} ".ljust(100, "-")
                body = "\n".join(texts).lstrip("\n")
                gap = "\n" * (3 if body.startswith(("def ", "class ", "@")) else 2)
                sections.append(f"{title}{about if module is not self.hook else ''}{gap}{body}")
        return "\n\n\n".join(sections) + "\n"


def flatten(
    hook: Path,
    root: Path,
    values: Mapping[str, str] | None = None,
    stand_ins: Mapping[str, str] | None = None,
) -> str:
    """`values` is new source for top-level names. `stand_ins` names a module to take in place of another."""
    unused: set[str] = set()
    parsed = cache(Module)

    @cache
    def configured(path: Path) -> str:
        return with_values(path.read_text(encoding="utf-8"), values or {})

    def load(path: Path) -> Module:
        return parsed(path, without_methods(configured(path), unused))

    # A method that goes may leave others unused.
    while (idle := unused_methods(source := Flattener(hook, root, load, stand_ins or {}).source())) - unused:
        unused |= idle
    return source
