"""Who may import what, and the conventions that let a hook be exported as one file."""

import ast
import re
import sys
import tomllib
from collections import defaultdict

import pytest

from cli.catalog import HEADER
from tests.support.parts import ROOT

SOURCES = sorted(
    path
    for layer in ("utils", "hooks", "advisor", "cli", "deprecated")
    for path in (ROOT / layer).rglob("*.py")
)
IMPORT_NAMES = {
    "python-levenshtein": {"Levenshtein"},
    "huggingface-hub": {"huggingface_hub", "httpx2"},  # httpx2 is the source of its network errors
}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


def relative(path):
    return path.relative_to(ROOT).as_posix()


def import_names(requirements):
    names = (re.match(r"[\w-]+", requirement)[0].lower() for requirement in requirements)
    return {module for name in names for module in IMPORT_NAMES.get(name, {name.replace("-", "_")})}


def declared_packages(path):
    header = HEADER.search(path.read_text(encoding="utf-8"))
    lines = header[1].splitlines() if header else []
    return import_names(tomllib.loads("\n".join(line[2:] for line in lines)).get("dependencies", []))


def allowed_imports(path):
    layer = path.relative_to(ROOT).parts[0]
    if layer == "utils":
        return {"utils"}
    if layer == "advisor":
        return {"utils", "advisor"}.union(*map(declared_packages, (ROOT / "advisor").glob("*.py")))
    if layer == "cli":
        return {"utils", "cli"} | import_names(PROJECT["project"]["dependencies"]) | declared_packages(path)
    return {"utils"} | declared_packages(path)


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from ((alias.name, node) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield "." * node.level + (node.module or ""), node


def defined_names(path):
    for node in ast.parse(path.read_bytes()).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for name in ast.walk(node.targets[0] if isinstance(node, ast.Assign) else node.target):
                if isinstance(name, ast.Name) and name.id != "TYPE_CHECKING":
                    yield name.id


@pytest.mark.parametrize("path", SOURCES, ids=relative)
def test_imports_stay_in_their_layer(path):
    used = {module.partition(".")[0] for module, _ in imports(path)}
    assert used - sys.stdlib_module_names - allowed_imports(path) == set()


@pytest.mark.parametrize(
    "path", [p for p in SOURCES if relative(p).startswith(("utils", "hooks"))], ids=relative
)
def test_helpers_are_imported_by_plain_name(path):
    for module, node in imports(path):
        if module.partition(".")[0] == "utils":
            assert isinstance(node, ast.ImportFrom), f"write `from {module} import name`"
            assert not any(alias.asname or alias.name == "*" for alias in node.names), ast.unparse(node)
            assert (ROOT / f"{module.replace('.', '/')}.py").exists(), (
                f"{module} must be a module, not a package"
            )


@pytest.mark.slow
def test_top_level_names_in_utils_do_not_clash():
    homes = defaultdict(set)
    for path in (ROOT / "utils").rglob("*.py"):
        for name in defined_names(path):
            homes[name].add(relative(path))
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
