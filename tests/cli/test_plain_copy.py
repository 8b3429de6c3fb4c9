"""A hook that was copied with `cp` finds the shared helpers, or says what to do."""

import json
import shutil
import sys

import pytest

from cli.wiring import pointer
from tests.support.events import bash_event
from tests.support.installing import decision_of
from tests.support.parts import ROOT


@pytest.fixture
def run_copy(box):
    """The copy is in a project whose own utils/ lies beside it, above it and on PYTHONPATH."""
    for folder in (".", "hooks"):
        box.write(f"{folder}/utils/__init__.py", "raise SystemExit('the wrong utils')")
    copy = shutil.copy(ROOT / "hooks/security_guard.py", box.project / "hooks")
    payload = json.dumps(bash_event("rm -rf ~").payload)
    return lambda: box.run(sys.executable, copy, stdin=payload, env={"PYTHONPATH": str(box.project)})


@pytest.mark.slow
def test_it_works_once_hookrack_is_installed_for_any_agent(box, run_copy):
    box.install("--for", "codex", "stop_guard")
    assert decision_of(run_copy()) == "deny"


def test_elsewhere_it_says_to_export_in_one_line_and_blocks_nothing(run_copy):
    done = run_copy()
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "hookrack export" in done.stderr


def test_after_a_move_it_says_to_repair(box, run_copy, monkeypatch):
    monkeypatch.setattr(pointer, "ROOT", box.home / "it's gone é")
    pointer.leave_pointer()
    done = run_copy()
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and "install --repair" in done.stderr
