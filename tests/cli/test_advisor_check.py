"""What `hookrack doctor` says about Ollama."""

import pytest

from cli.doctor.checks.advisor import check
from tests.support.ollama import CHAT_MODEL, ScriptedOllama, unused_host

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("config", "problems"),
    [
        ({"model": "here"}, []),
        ({"model": "gone"}, ["ollama pull gone"]),
        ({"model": "gone", "embed_model": "lost"}, ["ollama pull gone", "ollama pull lost"]),
        ({"effort": "huge"}, ["low, medium"]),
    ],
)
def test_each_configured_model_is_checked(box, monkeypatch, config, problems):
    box.write(box.config / "get-advice-config.json", config)
    with ScriptedOllama(models={"here": CHAT_MODEL}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        found = list(check(str(box.project)))
    assert all(words in problem.fix for words, problem in zip(problems, found, strict=True))
    assert not box.state.exists()


def test_a_missing_server_matters_only_once_the_advisor_is_in_use(box, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", unused_host())
    assert list(check(str(box.project))) == []
    box.install("advise_when_stuck")
    (problem,) = check(str(box.project))
    assert "No Ollama at" in problem.message and "ollama serve" in problem.fix
