"""The client against a scripted server: what it sends, and what it does about each fault."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from email.utils import formatdate
from socketserver import BaseRequestHandler
from types import SimpleNamespace

import pytest

from advisor import retry
from advisor.chat import Model, user_message
from advisor.choice import chat_model, embedding_model
from advisor.client import OllamaClient
from advisor.errors import AdvisorError
from advisor.preferences import Preferences
from advisor.retry import RetryPolicy
from advisor.tools import TOOL_SCHEMAS
from tests.support.loopback import LoopbackServer
from tests.support.ollama import (
    CHAT_MODEL,
    EMBED_MODEL,
    PLAIN_MODEL,
    ScriptedOllama,
    answer,
    call,
    failure,
    piece,
    stream,
    unused_host,
)

LOCAL = Model("scripted", 4096)
CLOUD = Model("big:cloud", 200_000, cloud=True)
HELLO = [user_message("hello")]


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The waits between attempts, which move the retry clock on and take no time."""
    waited = []
    clock = SimpleNamespace(sleep=waited.append, monotonic=lambda: time.monotonic() + sum(waited))
    monkeypatch.setattr(retry, "time", clock)
    return waited


def chat(server, model=LOCAL, **options):
    return OllamaClient(server.url).chat(model, HELLO, **options)


def test_a_local_request_can_lose_no_context():
    with ScriptedOllama([answer("Hi\u2028 there", prompt_tokens=7, tokens=2)]) as server:
        reply = chat(server, schema={"type": "object"}, think=False)
    assert (reply.text, reply.prompt_eval_count, reply.eval_count) == ("Hi\u2028 there", 7, 2)
    sent = server.chats[0]
    assert (sent["truncate"], sent["shift"], sent["options"]) == (False, False, {"num_ctx": 4096})
    assert (sent["format"], sent["think"]) == ({"type": "object"}, False)


def test_a_cloud_request_leaves_out_what_cloud_models_fail_on():
    with ScriptedOllama(["hi"]) as server:
        chat(server, CLOUD, schema={"type": "object"}, think=False)
    assert server.chats[0]["options"] == {}
    assert not {"format", "think"} & server.chats[0].keys()


def test_calls_are_gathered_from_every_line():
    calls = [call("grep", pattern="a"), call("glob", pattern="b")]
    with ScriptedOllama([calls]) as server:
        assert chat(server).tool_calls == calls


def test_the_key_and_a_path_prefix_are_sent_and_loopback_skips_the_proxy(monkeypatch):
    with ScriptedOllama(["hi"]) as server:
        monkeypatch.setenv("OLLAMA_HOST", f" '{server.url.removeprefix('http://')}/llm/' ")
        monkeypatch.setenv("OLLAMA_API_KEY", "dummy\n")
        monkeypatch.setenv("HTTP_PROXY", f"http://{unused_host()}")
        OllamaClient().chat(LOCAL, HELLO)
    path, headers = server.requests[0]
    assert (path, headers["authorization"]) == ("/llm/api/chat", "Bearer dummy")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("step", "model", "kind", "attempts", "words"),
    [
        *((failure(status), LOCAL, "unavailable", 15, "scripted") for status in (408, 429, 502, 503, 504)),
        (failure(500), CLOUD, "unavailable", 15, "scripted failure"),
        (stream(piece("half"), broken=True), LOCAL, "unavailable", 15, "broke"),
        (stream(piece("half")), LOCAL, "unavailable", 15, "broke off"),
        (stream(), LOCAL, "unavailable", 15, "broke off"),
        (failure(500, "cannot load"), LOCAL, "runner_failed", 3, "cannot load"),
        (stream(piece("half"), {"error": "runner died"}), LOCAL, "runner_failed", 3, "runner died"),
        (stream(*[piece(" a")] * 30), LOCAL, "repeating", 3, "one token"),
        (answer("", reason="length"), LOCAL, "length", 1, "ran out of room"),
        (answer(""), LOCAL, "empty_reply", 3, "said nothing"),
        (failure(404, "model 'x' not found"), LOCAL, "unknown_model", 1, "ollama pull scripted"),
        (failure(429, "weekly usage limit reached"), CLOUD, "quota", 1, "weekly usage limit"),
        (failure(500, "invalid JSON schema in format"), LOCAL, "bad_request", 1, "Correct the schema"),
        (failure(400, "invalid options"), LOCAL, "bad_request", 1, "invalid options"),
        (failure(400, "the input length exceeds the context length"), LOCAL, "overflow", 1, "set-model"),
        (failure(401, "unauthorized"), CLOUD, "unauthorized", 1, "ollama signin"),
        (failure(403, "cloud is disabled"), CLOUD, "unauthorized", 1, "OLLAMA_NO_CLOUD"),
        (failure(503, retry_after=3600), CLOUD, "unavailable", 1, "scripted failure"),
    ],
)
def test_each_fault_gets_the_tries_it_deserves(step, model, kind, attempts, words):
    with ScriptedOllama(lambda _: step) as server, pytest.raises(AdvisorError, match=words) as raised:
        chat(server, model)
    assert (raised.value.kind, len(server.chats)) == (kind, attempts)


@pytest.mark.parametrize(
    ("step", "model", "kind", "attempts"),
    [
        (stream(), LOCAL, "empty_reply", 3),
        (stream(), CLOUD, "unavailable", 15),
        (stream(piece("half"), broken=True), LOCAL, "unavailable", 15),
    ],
)
def test_a_model_stuck_inside_a_call_is_not_taken_for_an_outage(step, model, kind, attempts):
    with ScriptedOllama(lambda _: step) as server, pytest.raises(AdvisorError) as raised:
        chat(server, model, tools=TOOL_SCHEMAS)
    assert (raised.value.kind, len(server.chats)) == (kind, attempts)


def test_a_port_that_hangs_up_is_given_up_quickly(waits):
    with LoopbackServer(BaseRequestHandler) as server, pytest.raises(AdvisorError, match="OLLAMA_HOST"):
        OllamaClient(server.url).installed()
    assert len(waits) == 2 and sum(waits) < 2


def test_a_port_that_stays_silent_is_reported_long_before_the_deadline(monkeypatch, capsys):
    monkeypatch.setattr("advisor.client.LOOKUP_SILENCE_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(AdvisorError, match="timed out"):
        OllamaClient(f"127.0.0.1:{mute.getsockname()[1]}").installed()
    assert "Attempt 1 of 3" in capsys.readouterr().err


def test_the_default_back_off_is_jittered_and_fills_about_a_quarter_hour(waits, capsys):
    with ScriptedOllama([failure(503)] * 14 + ["at last"]) as server:
        assert chat(server).text == "at last"
    assert waits[0] <= 2 and max(waits) <= 90 and 600 < sum(waits) < 900
    assert len(set(waits)) == len(waits)
    assert "Attempt 14 of 15" in capsys.readouterr().err


def test_text_of_a_failed_attempt_is_not_in_the_reply():
    with ScriptedOllama([stream(piece("half"), broken=True), "whole"]) as server:
        assert chat(server).text == "whole"


def test_retry_after_is_obeyed_as_seconds_or_as_a_date(waits):
    later = formatdate(time.time() + 80, usegmt=True)
    script = [failure(429, retry_after=header) for header in (40, later, "soon")]
    with ScriptedOllama([*script, "hi"]) as server:
        chat(server)
    assert waits[0] == 40 and 20 < waits[1] <= 80 and waits[2] <= 8


def test_patience_is_adjustable_per_call(waits):
    with ScriptedOllama(lambda _: failure(503)) as server, pytest.raises(AdvisorError):
        chat(server, retries=RetryPolicy(timeout=200, max_wait=60))
    assert sum(waits) < 200 and max(waits) <= 60 and len(server.chats) < 15


def test_a_silent_server_meets_the_deadline():
    with ScriptedOllama([answer("late", delay=30)]) as server, pytest.raises(AdvisorError) as raised:
        chat(server, retries=RetryPolicy(timeout=0.2))
    assert raised.value.kind == "timeout"


def test_no_server_fails_at_once_but_one_that_restarts_gets_a_moment(waits):
    with pytest.raises(AdvisorError, match="ollama serve") as raised:
        OllamaClient(unused_host()).installed()
    assert (raised.value.kind, waits) == ("no_server", [])
    with ScriptedOllama() as server:
        client = OllamaClient(server.url)
        client.installed()
    with pytest.raises(AdvisorError) as raised:
        client.installed()
    assert (raised.value.kind, len(waits)) == ("server_lost", 2)


def test_threads_share_one_client():
    with ScriptedOllama(lambda body: body["messages"][0]["content"]) as server, ThreadPoolExecutor(8) as pool:
        client = OllamaClient(server.url)
        texts = [f"text {number}" for number in range(24)]
        assert [r.text for r in pool.map(lambda t: client.chat(LOCAL, [user_message(t)]), texts)] == texts


@pytest.mark.parametrize(
    ("name", "facts", "asked", "window", "cloud"),
    [
        ("m", {}, 0, 16384, False),
        ("m", {}, 999_999, 32768, False),
        ("m", {"context_length": 8192}, 0, 8192, False),
        ("m", {"parameters": "stop x\nnum_ctx    20000"}, 0, 20000, False),
        ("m:cloud", {}, 0, 32768, True),
        ("m:20b-cloud", {}, 0, 32768, True),
        ("alias", {"remote_host": "https://ollama.com:443"}, 0, 32768, True),
    ],
)
def test_the_window_and_whether_a_model_is_local(name, facts, asked, window, cloud):
    with ScriptedOllama(models={name: CHAT_MODEL | facts}) as server:
        model = OllamaClient(server.url).model(name, asked)
    assert (model.window, model.cloud) == (window, cloud)


def test_the_window_in_use_is_the_loaded_one():
    with ScriptedOllama(models={"m:latest": CHAT_MODEL | {"loaded": 2048}}) as server:
        assert OllamaClient(server.url).window_in_use(replace(LOCAL, name="m")) == 2048


def test_a_model_is_picked_from_local_chat_models_with_tools_first():
    models = {
        "big:cloud": CHAT_MODEL,
        "alias": CHAT_MODEL | {"remote_host": "https://ollama.com"},
        "vectors": EMBED_MODEL,
        "plain": PLAIN_MODEL,
        "able": CHAT_MODEL,
    }
    with ScriptedOllama(models=models) as server:
        client = OllamaClient(server.url)
        assert embedding_model(client, Preferences()).name == "vectors"
        with pytest.raises(AdvisorError, match="not an embedding model"):
            embedding_model(client, Preferences(embed_model="plain"))
        for expected in ("able", "plain"):
            assert chat_model(client, Preferences()).name == expected
            del models[expected]
        with pytest.raises(AdvisorError, match="no local chat model"):
            chat_model(client, Preferences())
        assert chat_model(client, Preferences(model="big:cloud")).cloud
