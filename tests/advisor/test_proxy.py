"""`claude-advisor serve`, through the real `openai` client."""

import json
import subprocess
import sys
import threading

import httpx
import openai
import pytest

from advisor.client import OllamaClient
from advisor.proxy import GroundingProxy
from advisor.retry import RetryPolicy
from tests.support.advisor import ADVISOR
from tests.support.ollama import CHAT_MODEL, ScriptedOllama, answer, call, failure, piece, stream

QUESTION = [{"role": "user", "content": "What is sold?"}]
READ = call("read_file", path="stock.txt")


@pytest.fixture
def server(box):
    box.write("README.md", "A shop.")
    box.write("stock.txt", "hats")
    with ScriptedOllama(models={"big:cloud": CHAT_MODEL, "local": CHAT_MODEL}) as scripted:
        yield scripted


@pytest.fixture
def client(box, server):
    ollama = OllamaClient(server.url, RetryPolicy(attempts=2, max_wait=0))
    with GroundingProxy(0, "dummy-token", str(box.project), ollama) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.02,)).start()
        yield openai.OpenAI(base_url=proxy.url, api_key="dummy-token")
        proxy.shutdown()


@pytest.mark.slow
def test_the_command_prints_where_it_listens_and_a_token_that_works(box, server):
    command = [sys.executable, ADVISOR, "serve", "--port=0"]
    with subprocess.Popen(command, env=box.env(OLLAMA_HOST=server.url), stdout=subprocess.PIPE) as process:
        try:
            ready = json.loads(process.stdout.readline())
            models = openai.OpenAI(base_url=ready["url"], api_key=ready["token"]).models.list()
        finally:
            process.terminate()
    assert ready["url"].startswith("http://127.0.0.1:")
    assert [model.id for model in models] == ["advisor", "local"]


def test_an_answer_is_grounded_and_uses_tools(server, client):
    server.script += [READ, answer("Hats.", reason="length")]
    messages = [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "What is sold?"}]},
    ]
    done = client.chat.completions.create(model="advisor", messages=messages, max_tokens=9, stop="END")
    choice = done.choices[0]
    assert (choice.message.content, choice.finish_reason, done.model) == ("Hats.", "length", "local")
    assert done.usage.total_tokens == 220
    sent = server.chats[-1]
    assert "A shop." in sent["messages"][0]["content"] and "Be brief." in sent["messages"][0]["content"]
    assert sent["messages"][-1]["content"] == "1: hats"
    assert sent["options"] == {"num_predict": 9, "stop": ["END"]}


@pytest.mark.slow
@pytest.mark.parametrize(("text", "pieces"), [("Only red hats.", 3), ('{"sold": "hats"}', 1)])
def test_streaming(server, client, text, pieces):
    server.script += [failure(503), READ, text]
    *words, finish, last = client.chat.completions.create(
        model="local", messages=QUESTION, stream=True, stream_options={"include_usage": True}
    )
    assert "".join(chunk.choices[0].delta.content for chunk in words) == text
    assert (len(words), words[0].choices[0].delta.role) == (pieces, "assistant")
    assert (finish.choices[0].finish_reason, last.usage.completion_tokens) == ("stop", 20)


def test_a_stream_that_breaks_is_an_error_and_not_a_second_beginning(server, client):
    server.script += [stream(piece("Half"), broken=True), "Whole"]
    with pytest.raises(openai.APIError, match="broke off"):
        list(client.chat.completions.create(model="advisor", messages=QUESTION, stream=True))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"model": "missing"}, 404),
        ({"model": "missing", "stream": True}, 404),
        ({"n": 2}, 400),
        ({"temperature": "hot"}, 400),
        ({"messages": []}, 400),
        ({"messages": ["text"]}, 400),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, 400),
        ({}, 502),
    ],
)
def test_failures_have_their_status(server, client, options, status):
    server.script = lambda _: failure(503)
    with pytest.raises(openai.APIStatusError) as raised:
        client.chat.completions.create(**{"model": "advisor", "messages": QUESTION} | options)
    assert raised.value.status_code == status
    assert len(server.chats) == (2 if status == 502 else 0)


def test_a_file_that_cannot_be_read_is_an_error_and_not_a_dropped_connection(box, client):
    (box.config / "get-advice-config.json").mkdir()
    with pytest.raises(openai.InternalServerError, match="get-advice-config"):
        client.models.list()


def test_nothing_is_served_without_the_token(server, client):
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="wrong").chat.completions.create(model="advisor", messages=QUESTION)
    assert httpx.get(f"{client.base_url}models", trust_env=False).status_code == 401
    assert server.requests == []
