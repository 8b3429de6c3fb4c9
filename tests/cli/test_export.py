"""`export`: each hook becomes one file that stands alone and passes the hook's own tests."""

import ast
import json
import re
import secrets
import sys
import textwrap

import pytest

from cli.catalog import catalog
from cli.export.command import exported_source
from cli.export.flatten import flatten
from cli.wiring.pointer import POINTER
from tests.support.events import bash_event
from tests.support.installing import decision_of, hookrack
from tests.support.parts import ROOT
from utils.errors import UserError
from utils.journal import read_journal

pytestmark = pytest.mark.slow

GENERIC_TYPES = ("dict", "list", "set", "tuple", "Callable", "Iterator")


def without_unevaluated_types(source):
    """An export drops what only a type checker reads, which quoted and local annotations may name."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        for field in ("annotation", "returns"):
            if isinstance(getattr(node, field, None), ast.Constant):
                setattr(node, field, ast.Constant(None))
        if isinstance(node, ast.Subscript) and ast.unparse(node.value) in GENERIC_TYPES:
            for quoted in (inner for inner in ast.walk(node) if isinstance(inner, ast.Constant)):
                quoted.value = None
        if isinstance(node, ast.FunctionDef):
            for local in (inner for inner in ast.walk(node) if isinstance(inner, ast.AnnAssign)):
                local.annotation = ast.Constant(None)
    return ast.unparse(tree)


def test_every_hook_passes_its_own_cases_once_exported(box):
    folder = box.root / "elsewhere" / "hooks"
    for hook in catalog().values():
        source = exported_source(hook)
        assert not re.search(r"^\s*(from|import) utils|sys\.path\.insert", source, re.MULTILINE), hook.name
        box.write(folder / hook.path.name, source)
        box.write(box.root / "linted" / hook.path.name, without_unevaluated_types(source))
    # Cold paths too: no name may be left without its definition, or have two.
    lint = box.run("ruff", "check", "--isolated", "--select", "F821,F811,E9", box.root / "linted")
    assert lint.returncode == 0, lint.stdout

    for companions in ("advisor", "cli"):
        (folder.parent / companions).symlink_to(ROOT / companions)
    tables = "\n".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tests/hooks/test_*.py"))
    assert [name for name in catalog() if name not in tables] == []
    done = box.run(
        *(
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-n0",
            "-p",
            "tests.support.exported",
            "-p",
            "no:cacheprovider",
        ),
        *("--tb=short", "tests/hooks"),
        env={"EXPORTED_HOOKS": str(folder)},
        cwd=ROOT,
        timeout=900,
    )
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr


def test_an_exported_hook_runs_alone_with_uv(box):
    script = box.tmp / "new folder" / "guard.py"
    assert box.hookrack("export", "security_guard", "-o", script).returncode == 0
    assert decision_of(box.run(script, stdin=json.dumps(bash_event("rm -rf ~").payload))) == "deny"
    assert (box.state / "logs" / "decisions.jsonl").exists()


def test_only_an_earlier_export_is_overwritten(box):
    for _ in range(2):
        assert hookrack("export", "stop_guard", "-o", ".").returncode == 0
    hookrack("export", "stop_guard", "-o", "new/")
    assert (box.project / "new/stop_guard.py").read_text(encoding="utf-8") == hookrack(
        "export", "stop_guard"
    ).stdout
    own = box.write("stop_guard.py", "mine")
    assert "is not an exported hook" in hookrack("export", "stop_guard", "-o", own).stderr
    assert own.read_text() == "mine"


def test_a_small_export_logs_in_full_through_hookrack_and_works_without_it(box):
    script, token = box.tmp / "pipes.py", f"ghp_{secrets.token_hex(18)}"
    event = bash_event(f"deploy --token {token} | tail -5")
    event.tool_input["run_in_background"] = True

    def run(stdin):
        return box.run(sys.executable, "-I", "-S", script, stdin=stdin)

    box.write(script, exported_source(catalog()["no_tail_head_pipes"]))
    assert decision_of(run(json.dumps(event.payload))) == "deny"
    assert "no_tail_head_pipes: JSONDecodeError" in run("{").stderr
    assert "no_tail_head_pipes logged an error" in hookrack("doctor").stdout
    assert "JSONDecodeError" not in str(read_journal("errors"))  # no redactor has seen it
    assert (box.state / ".gitignore").read_text() == "*\n"
    hookrack("doctor", "--clear-errors")

    assert hookrack("export", "no_tail_head_pipes").returncode == 0
    assert decision_of(run(json.dumps(event.payload))) == "deny" and run("{").returncode == 1
    [subject] = [line["subject"] for line in read_journal("decisions")]
    assert subject.startswith("deploy --token ") and subject.endswith("| tail -5") and token not in subject
    assert [line["hook"] for line in read_journal("errors")] == ["no_tail_head_pipes"]

    box.write(box.state / "helpers/utils/__init__.py", POINTER.format(folder=str(box.tmp / "moved")))
    done = run(json.dumps(event.payload))
    assert (decision_of(done), done.returncode) == ("deny", 0)
    assert hookrack("export", "no_tail_head_pipes", "-o", script).returncode == 0
    run(json.dumps(event.payload))
    assert len(read_journal("decisions")) == 2


@pytest.mark.parametrize("name", ["no_tail_head_pipes", "stop_guard"])
def test_a_small_export_under_a_new_home_reports_an_event_that_it_cannot_read(box, name):
    script = box.write(box.tmp / f"{name}.py", exported_source(catalog()[name]))
    assert box.run(sys.executable, "-I", "-S", script, stdin='{"tool": "bash", "args": {}}').returncode == 1
    [error] = read_journal("errors")
    assert error["hook"] == name and "agent" in error["message"]


def test_an_export_to_stdout_still_gives_the_agents_warning(box):
    done = hookrack("export", "stop_guard", "--for", "codex")
    assert done.stdout.startswith("#!") and "until you trust it" in done.stderr


def test_an_export_holds_no_other_agent_than_its_own():
    source = exported_source(catalog()["stop_guard"], "gemini")
    assert re.findall(r"^class (\w+)Adapter", source, re.MULTILINE) == ["Gemini"]
    assert "def redact(" not in source


def flattened(box, hook, **helpers):
    for name, source in helpers.items():
        box.write(f"utils/{name}.py", f'"""About {name}."""\n\n{textwrap.dedent(source)}\n')
    return flatten(box.write("hook.py", f'"""A hook."""\n\n{textwrap.dedent(hook)}\n'), box.project)


def test_what_is_reached_is_kept_in_an_order_that_runs(box):
    hook = """
        from utils.a import first

        def cold():
            if True:
                from utils.b import (
                    second,
                )
            return second()

        print(first(), cold())
    """
    a = """
        import os
        import shutil

        TYPE_CHECKING = False
        if TYPE_CHECKING:
            from utils.b import Thing

        TABLE = {}
        TABLE["key"] = os.sep

        # Why it is so.
        def first(thing: "Thing | None" = None):
            from utils.b import second

            return second() + 1

        def unused():
            return shutil.which("x")
    """
    b = """
        from utils.a import TABLE

        SIZE = len(TABLE)

        class Thing: ...

        def second():
            return SIZE
    """
    source = flattened(box, hook, a=a, b=b)
    assert box.run(sys.executable, "-I", "-c", source).stdout == "2 1\n"
    assert "# Why it is so." in source and "# About a." in source and "class Thing" in source
    assert "unused" not in source and "shutil" not in source


def test_a_method_goes_unless_other_code_names_it(box):
    a = """
        class Thing:
            def called(self):
                return getattr(self, "by_name")() + self.alias()

            def by_name(self):
                return len("idle.json")  # not self.idle()

            def _aliased(self):
                return 1

            alias = _aliased

            def idle(self):
                return self.idle() + self.only_for_idle()

            def only_for_idle(self):
                return 0
    """
    source = flattened(box, "from utils.a import Thing\nprint(Thing().called())", a=a)
    assert box.run(sys.executable, "-I", "-c", source).stdout == "10\n"
    assert re.findall(r"def (\w+)", source) == ["called", "by_name", "_aliased"]


@pytest.mark.parametrize(
    ("own", "helper", "name"),
    [
        ("LIMIT = 1", "LIMIT = 2\ndef f(): return LIMIT", "LIMIT"),
        ("def len(): ...", "def f(): return len('')", "len"),
        ("import time\ntime.time()", "from time import time\ndef f(): return time()", "time"),
    ],
)
def test_a_name_with_two_meanings_is_refused(box, own, helper, name):
    with pytest.raises(UserError, match=rf"`{name}` in utils/a\.py.* and hook\.py"):
        flattened(box, f"from utils.a import f\n{own}\nf()", a=helper)
