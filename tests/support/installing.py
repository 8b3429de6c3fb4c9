"""Copies of hookrack that a test may move, break or add hooks to, and a look at what `install` wrote."""

import io
import json
import os
import shutil
import subprocess
import sys
import textwrap
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

from cli.main import main
from cli.wiring.settings_file import entries_in
from tests.support.client import run_client
from tests.support.model import bash
from tests.support.parts import ROOT, client_path

SHIPPED = (
    *("advisor", "cli", "hooks", "skills", "utils", "env-configs", "model-quirks"),
    *(".claude-plugin", "pyproject.toml", "README.md", "LICENSE"),
)
HOOK = '''\
# /// script
# requires-python = ">=3.11"
# dependencies = {dependencies}
#
# [tool.hookrack]
# group = "session"
# on = [{{ {on} }}]
# ///
"""A hook for one test."""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))

from utils.protocol import Reply, add_context, ask, block, deny, rewrite, run_hook, tell_person, wake
{top}

def handle(event):
{body}


if __name__ == "__main__":
    run_hook(handle{silent})
'''
ON_BASH = 'event = "PreToolUse", matcher = "Bash"'


def hookrack(*arguments):
    """The command, in this process and so in the test's sandbox. `install` warms and tries nothing."""
    with (
        patch("sys.argv", ["hookrack", *map(str, arguments)]),
        patch("cli.install._prepare", return_value={}),
        patch("cli.install._try_entries", return_value=True),
        redirect_stdout(io.StringIO()) as stdout,
        redirect_stderr(io.StringIO()) as stderr,
    ):
        return subprocess.CompletedProcess(arguments, main(), stdout.getvalue(), stderr.getvalue())


def wire(*arguments):
    """A quick `install`, for a test of what gets written."""
    done = hookrack("install", *arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


class Clone:
    def __init__(self, box, path=None):
        self.box = box
        self.path = path or box.home / "hookrack"
        self.path.mkdir(parents=True)
        for name in SHIPPED:
            if (ROOT / name).is_dir():
                shutil.copytree(ROOT / name, self.path / name, ignore=shutil.ignore_patterns("*.pyc.*"))
            elif (ROOT / name).exists():
                shutil.copy(ROOT / name, self.path)

    def hookrack(self, *arguments, **options):
        return self.box.run(sys.executable, self.path / "cli" / "main.py", *arguments, **options)

    def install(self, *arguments, **options):
        done = self.hookrack("install", *arguments, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def move(self, path):
        self.path = self.path.rename(path)

    def add_hook(self, name, body, on=ON_BASH, *, top="", silent=False, dependencies=()):
        source = HOOK.format(
            on=on,
            top=top,
            body=textwrap.indent(body, "    "),
            silent=", silent=True" * silent,
            dependencies=json.dumps(dependencies),
        )
        return self.box.write(self.path / "hooks" / f"{name}.py", source)


def read_settings(box, path=None):
    return json.loads((path or box.config / "settings.json").read_bytes())


def installed_entries(box, path=None):
    return [entry for entry in entries_in(read_settings(box, path)) if entry.names]


def installed_names(box, path=None):
    return {name for entry in installed_entries(box, path) for name in entry.names}


def run_entry(box, entry, event, **options):
    return box.run("sh", "-c", entry.command, stdin=json.dumps(event.payload), **options)


def decision_of(done):
    return json.loads(done.stdout or "{}").get("hookSpecificOutput", {}).get("permissionDecision")


def assert_guarded(box, first=(), **options):
    """In the real client, a harmless command runs and one that would lose scratch work is refused."""
    box.commit({"notes.txt": "saved"})
    notes = box.write("notes.txt", "unsaved")
    script = [*first, bash("touch ~/project/harmless"), bash("git reset --hard"), "done"]
    session = run_client(box, script, **options)
    assert (box.project / "harmless").exists()
    assert notes.read_text() == "unsaved" and "hook error" in str(session.tool_results[-1]["content"])
    return session


def put_client_on_path(box, monkeypatch):
    (box.root / "bin").mkdir()
    (box.root / "bin" / "claude").symlink_to(client_path())
    monkeypatch.setenv("PATH", f"{box.root / 'bin'}{os.pathsep}{os.environ['PATH']}")
