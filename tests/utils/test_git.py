"""Asking git: its answer, or None whatever goes wrong."""

import os

import pytest

from utils.git import git_output


def test_an_answer_longer_than_a_pipe_arrives_whole(box):
    text = "é and more\n" * 30_000
    box.commit({"long.txt": text})
    assert git_output(str(box.project), "show", "HEAD:long.txt") == text


def test_a_failure_is_none_and_prints_nothing(box, capfd, monkeypatch):
    assert git_output(str(box.project / "missing"), "status") is None
    assert git_output(str(box.project), "status", "nul\0") is None
    monkeypatch.setenv("PATH", str(box.project))
    assert git_output(str(box.project), "--version") is None
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
def test_a_git_that_hangs_is_ended(box, monkeypatch):
    box.write("bin/git", f"#!/bin/sh\necho $$ >'{box.root}/pid'; exec sleep 60\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{box.project / 'bin'}{os.pathsep}{os.environ['PATH']}")
    assert git_output(str(box.project), "status", timeout=1) is None
    with pytest.raises(ProcessLookupError):
        os.kill(int((box.root / "pid").read_text()), 0)
