"""How hooks find and run the advisor."""

import os
import sys

import pytest

from tests.support.advisor import ADVISOR
from tests.support.ollama import ScriptedOllama, answer, unused_host
from utils.advisor_call import AdvisorUnavailable, complete, embed
from utils.companion import companion_command
from utils.errors import UserError

SCRIPT = "advisor/claude_advisor.py"


def test_a_companion_is_looked_for_in_config_then_the_clone_then_on_path(box, monkeypatch):
    own = box.write(box.home / "bin" / "helper")
    own.chmod(0o755)
    monkeypatch.setenv("PATH", f"{own.parent}{os.pathsep}{os.environ['PATH']}")
    assert companion_command(SCRIPT, configured="~/bin/helper") == [str(own)]
    assert companion_command(SCRIPT, program="helper", needs="httpx") == [sys.executable, str(ADVISOR)]
    assert companion_command(SCRIPT, needs="not_installed")[-3:] == ["--no-config", "--script", str(ADVISOR)]
    assert companion_command("absent.py", program="helper") == [str(own)]
    with pytest.raises(UserError, match="neither beside this hook nor on PATH"):
        companion_command("absent.py", program="absent")


def test_a_file_in_the_project_is_never_the_companion(box):
    box.write("tool.py")
    with pytest.raises(UserError, match="full path"):
        companion_command(SCRIPT, configured="tool.py")


@pytest.mark.slow
def test_complete_and_embed(box, monkeypatch):
    box.configure("advisor", project=True, script=str(box.write("cloned.py")))
    with ScriptedOllama(["café"]) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        assert complete("--help é", system="-x") == ("scripted", "café")
        model, vectors = embed(["one", "two"])
    assert [message["content"] for message in server.chats[0]["messages"]] == ["-x", "--help é"]
    assert (model, len(vectors)) == ("scripted-embed", 2)


@pytest.mark.slow
def test_each_failure_has_its_kind(box, monkeypatch):
    def kind(host, timeout=30):
        monkeypatch.setenv("OLLAMA_HOST", host)
        with pytest.raises(AdvisorUnavailable) as raised:
            complete("q", timeout=timeout)
        return raised.value.kind

    assert kind(unused_host()) == "no_server"
    with ScriptedOllama([answer("late", delay=30)]) as server:
        assert kind(server.url, timeout=0.3) == "timeout"
    box.configure("advisor", script=str(box.write("broken.py", "raise SystemExit(2)")))
    assert kind(unused_host()) == "no_advisor"
