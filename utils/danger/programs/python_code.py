"""Plain Python given inline: calls whose arguments are literals, or simple paths built from them."""

import ast
import posixpath
import re
import warnings

from utils.danger.call import Call
from utils.danger.effects import delete_path, read_path, send_text, write_path
from utils.danger.marks import DOWNLOAD, SECRET, SOME_FILES, UNKNOWN, holds_secret, is_known
from utils.danger.programs.sql import judge_query

_PYTHON_HINTS = (
    "rmtree",
    "remove",
    "unlink",
    "system",
    "open",
    "subprocess",
    "_text(",
    "exec",
    "fork",
    "drop",
    "delete_",
    "dotenv",
    "flush",
)
# Longer code is read only at the lines that hold a hint.
_WHOLE_PARSE_LIMIT = 100_000
_SCRATCH_DATABASE = (
    r""":memory:|tempfile|(?:connect|engine)\((?:\)|['"](?:['"]|[\w:]*/+tmp/|sqlite://['"]))"""
)
_COMMAND_FUNCTIONS = ("system", "popen", "run", "call", "check_call", "check_output", "Popen", "getoutput")
_SAME_VALUE_FUNCTIONS = (
    "str",
    "Path",
    "glob",
    "load",
    "abspath",
    "realpath",
    "resolve",
    "strip",
    "decode",
    "text",
    "fspath",
)
_TERMINAL = "/dev/stdout"
_MAPPING = "{"  # before a value whose items are only its keys
_LONG_SLICE = 100  # a shorter one is how a secret is masked


def judge_python(call: Call, code: str) -> str:
    reader = _PythonReader(call, in_memory=bool(re.search(_SCRATCH_DATABASE, code)))
    for piece in [code] if len(code) <= _WHOLE_PARSE_LIMIT else map(str.strip, code.splitlines()):
        if holds_secret(call.stdin) or any(hint in piece for hint in _PYTHON_HINTS):
            call.context.tally.spend(20)
            try:
                with warnings.catch_warnings(action="ignore"):
                    tree = ast.parse(piece if is_known(piece) else _with_names_for_marks(piece))
            except (SyntaxError, ValueError, MemoryError):  # Python would not run it either
                continue
            reader.visit(tree)
    return reader.printed + UNKNOWN + "\n"


def _with_names_for_marks(code: str) -> str:
    return "".join(char if is_known(char) or char == DOWNLOAD else "__unknown__" for char in code)


def _if_secret(text: str) -> str:
    return text if holds_secret(text) else UNKNOWN


class _PythonReader(ast.NodeVisitor):
    """Visiting an expression gives its value as text, with marks for what cannot be known."""

    def __init__(self, call: Call, in_memory: bool) -> None:
        self.call = call
        self.in_memory = in_memory
        self.names: dict[str, str] = {}
        self.printed = ""
        self.runners = {"os", "subprocess"}  # the modules whose `run` or `system` starts a command

    def value(self, node: ast.AST) -> str:
        found = self.visit(node)
        return found if isinstance(found, str) and len(found) <= _WHOLE_PARSE_LIMIT else UNKNOWN

    def visit_Constant(self, node: ast.Constant) -> str:
        return str(node.value).replace("__unknown__", UNKNOWN)

    def visit_Name(self, node: ast.Name) -> str:
        if isinstance(node.ctx, ast.Store):
            self.names.pop(node.id, None)
        return self.names.get(node.id, UNKNOWN)

    def visit_alias(self, node: ast.alias) -> None:
        if node.name in self.runners and node.asname:
            self.runners.add(node.asname)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        if node.module in self.runners:
            self.runners.add("")

    def visit_While(self, node: ast.While) -> None:
        statements = [ast.unparse(statement) for statement in node.body if isinstance(statement, ast.Expr)]
        if isinstance(node.test, ast.Constant) and statements == ["os.fork()"]:
            self.call.flag("fork-bomb")
        self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> None:
        self._bind(node.targets[0], node.value)

    def visit_withitem(self, node: ast.withitem) -> None:
        self._bind(node.optional_vars, node.context_expr)

    def _bind(self, target: ast.AST | None, source: ast.AST) -> None:
        value = self.value(source)
        if isinstance(target, ast.Name):
            self.names[target.id] = value

    def _bind_items(self, target: ast.expr, source: ast.expr, tests: list[ast.expr], spares: bool) -> None:
        """With `spares`, the items that pass a test may be the very ones that the loop leaves out."""
        items = self.value(source)
        if holds_secret(items):
            items = UNKNOWN if items.startswith(_MAPPING) else self._lines_picked(items, tests, spares)
            target = target.elts[-1] if isinstance(target, ast.Tuple) and target.elts else target
        elif tests:
            items = items[:-1] + SOME_FILES if items.endswith("*") else items
        if isinstance(target, ast.Name):
            self.names[target.id] = items

    def _lines_picked(self, lines: str, tests: list[ast.expr], spares: bool) -> str:
        """`if "PORT" in line` picks as grep would. A test with no word only skips blanks or comments."""
        text = " ".join(map(ast.unparse, tests))
        words = [word for word in re.findall(r"'([^']*)'", text) if any(map(str.isalnum, word))]
        if words and (spares or re.search(r"\bnot\b|!=", text)):
            return UNKNOWN
        return self.call.shell.run_words(["grep", "-E", "|".join(words)], lines) if words else lines

    def visit_For(self, node: ast.For) -> None:
        branches = [inner for inner in ast.walk(node) if isinstance(inner, ast.If)]
        spares = any(branch.orelse or isinstance(branch.body[-1], ast.Continue) for branch in branches)
        self._bind_items(node.target, node.iter, [branch.test for branch in branches], spares)
        for statement in node.body:
            self.visit(statement)

    def visit_ListComp(self, node: ast.ListComp) -> str:
        for loop in node.generators:
            self._bind_items(loop.target, loop.iter, loop.ifs, spares=False)
        return _if_secret(self.value(node.elt))

    def visit_Starred(self, node: ast.Starred) -> str:
        items = self.value(node.value)
        return UNKNOWN if items.startswith(_MAPPING) else _if_secret(items)

    def visit_List(self, node: ast.List) -> str:
        """A loop over a list is followed for its first item."""
        return [*map(self.value, node.elts), UNKNOWN][0]

    def visit_JoinedStr(self, node: ast.JoinedStr) -> str:
        return "".join(self.value(v.value if isinstance(v, ast.FormattedValue) else v) for v in node.values)

    def visit_BinOp(self, node: ast.BinOp) -> str:
        left, right = self.value(node.left), self.value(node.right)
        if isinstance(node.op, ast.Div):
            return posixpath.join(left, right)
        return left + right if isinstance(node.op, ast.Add) else UNKNOWN

    def visit_Dict(self, node: ast.Dict) -> str:
        self.generic_visit(node)
        return UNKNOWN if node.keys else ""

    def visit_Subscript(self, node: ast.Subscript) -> str:
        whole, end = self.value(node.value), getattr(getattr(node.slice, "upper", None), "value", None)
        if isinstance(end, int) and end >= _LONG_SLICE:
            return _if_secret(whole)
        return self.call.shell.home if self.value(node.slice) == "HOME" else UNKNOWN

    def visit_Attribute(self, node: ast.Attribute) -> str:
        owner = self.value(node.value)
        if node.attr == "parent" and owner[:1] == "/":
            return posixpath.dirname(owner)
        if node.attr == "stdin":
            return self.call.stdin
        if node.attr in ("stdout", "stderr") and getattr(node.value, "id", "") == "sys":
            return _TERMINAL
        return owner if owner.startswith(DOWNLOAD) else UNKNOWN

    def visit_Call(self, node: ast.Call) -> str:
        function = node.func
        name = function.attr if isinstance(function, ast.Attribute) else getattr(function, "id", "")
        owner = self.value(function.value) if isinstance(function, ast.Attribute) else UNKNOWN
        module = getattr(getattr(function, "value", None), "id", "")
        if name in ("execv", "execvp") and module == "os" and node.args:
            return self._run(node.args[-1], moved=False)
        is_runner = module in self.runners or (name == "system" and isinstance(function, ast.Attribute))
        if name in _COMMAND_FUNCTIONS and is_runner and node.args:
            return self._run(node.args[0], moved=any(keyword.arg == "cwd" for keyword in node.keywords))
        values = [
            self.value(argument) for argument in (*node.args, *(keyword.value for keyword in node.keywords))
        ]
        self._act(name, module, owner, values)
        return self._result(name, module, owner, values)

    def _run(self, command: ast.expr, moved: bool) -> str:
        shell = self.call.shell.subshell()
        shell.cwd = UNKNOWN if moved else shell.cwd
        if isinstance(command, ast.List | ast.Tuple):
            self.printed += shell.run_words([self.value(item) for item in command.elts])
        else:
            self.printed += shell.run_text(self.value(command))
        return UNKNOWN

    def _act(self, name: str, module: str, owner: str, values: list[str]) -> None:
        call, first = self.call, values[0] if values else owner
        if name == "rmtree" or name == "unlink" or (name, module) == ("remove", "os"):
            delete_path(call, first, recursive=name == "rmtree")
        elif name in ("write_text", "write_bytes"):
            self._write(owner, "w")
        elif name == "open" and "".join(values[1:2]).strip("bt") in ("w", "w+", "a", "a+", "r+"):
            self._write(first, values[1])
        elif name in ("execute", "executescript") and not self.in_memory:
            judge_query(call, first)
        elif name in ("drop_all", "drop_database", "flushall", "flushdb") and not self.in_memory:
            call.flag("db-reset", f"{name}()")
        elif name == "delete_many" and not any(values):
            call.flag("db-empty", "delete_many({})")
        elif name in ("exec", "eval") and first.startswith(DOWNLOAD):
            call.flag("pipe-to-shell")
        elif name in ("print", "pprint") or (name, owner) == ("write", _TERMINAL):
            self.printed += "".join(values)
        elif name in ("post", "put"):
            send_text(call, SECRET if any(SECRET in v and v.endswith("\n") for v in values) else "")

    def _write(self, path: str, mode: str) -> None:
        """Writing back a file that was read is an edit, as with `sed -i`."""
        is_edit = self.call.shell.path(path) in self.call.context.read_paths
        write_path(self.call, path, replaces=mode[0] == "w", saves=not is_edit)

    def _result(self, name: str, module: str, owner: str, values: list[str]) -> str:
        shell, first = self.call.shell, values[0] if values else owner
        if name == "urlopen" or (name == "get" and module in ("requests", "httpx")):
            return DOWNLOAD
        if name == "home" or (name in ("getenv", "get") and first == "HOME"):
            return shell.home
        if name == "expanduser":
            return shell.home + first[1:] if first[:1] == "~" else first
        if name in ("getcwd", "cwd"):
            return shell.cwd
        if name == "join" and owner == UNKNOWN and values:
            return posixpath.join(*values)
        if name == "glob" and module != "glob":
            return posixpath.join(owner, first)
        return first if name in _SAME_VALUE_FUNCTIONS else self._content(name, owner, values)

    def _content(self, name: str, owner: str, values: list[str]) -> str:
        """The result of a call that reads a file, or passes on what was read."""
        first = values[0] if values else owner
        if name == "dotenv_values":
            return _MAPPING + read_path(self.call, first if values else ".env")
        if name in ("open", "read_text", "read_bytes"):
            return read_path(self.call, owner if name.startswith("read") else first)
        if name in ("read", "readlines"):
            return owner
        if name in ("items", "values", "splitlines", "lstrip", "rstrip"):
            return _if_secret(owner).removeprefix(_MAPPING)
        if name in ("join", "enumerate") and not first.startswith(_MAPPING):
            return _if_secret(first)
        return _if_secret(first) if name in ("repr", "dumps", "dict") else UNKNOWN
