"""A whole consultation and a follow-up on a real Ollama. Its small model says nothing about quality."""

import json

import httpx
import pytest

from tests.support.council import council_json, rows
from tests.support.loopback import LoopbackHandler, LoopbackServer
from tests.support.ollama import real_ollama  # noqa: F401

pytestmark = pytest.mark.slow

REPLY_TOKENS = 3


class Relay(LoopbackHandler):
    """Adds a limit to each chat, and changes nothing else. A short reply also keeps the plan to one lane."""

    def do_POST(self):
        body = json.loads(self.body() or "null")
        if self.path == "/api/chat":
            body["options"]["num_predict"] = REPLY_TOKENS
        url = self.server.ollama + self.path
        reply = httpx.request(self.command, url, json=body, timeout=600, trust_env=False)
        self.send(reply.status_code, reply.content, reply.headers["content-type"])

    do_GET = do_POST


@pytest.fixture
def terse_ollama(real_ollama):  # noqa: F811
    # A model with this limit of its own would have to go into the store that other tests share.
    with LoopbackServer(Relay) as relay:
        relay.ollama = real_ollama
        yield relay.url


def test_a_consultation_and_its_follow_up(box, terse_ollama):
    box.write("README.md", "Hats.")
    box.write(box.config / "get-advice-config.json", {"model": "tiny-plain", "context": 2048})

    def run(*arguments):
        done = council_json(box, terse_ollama, *arguments, "--wait", timeout=1500)
        assert done["status"] == "completed", done["summary"]
        return done, rows(done, "model_call")

    first, calls = run("consult", "--message=What is sold?", "--effort=medium")
    roles = {row["role"] for row in calls if row["status"] == "ok" and row["output_tokens"]}
    assert roles == {"planner", "researcher", "critic", "synthesizer"}
    second, later = run("follow-up", "--message=Shoes too?", "--effort=low")
    thread = [*json.loads(calls[-1]["input"]), json.loads(calls[-1]["output"])["message"]]
    assert second["parent"] == first["sid"] and json.loads(later[-1]["input"])[:-1] == thread
    assert later[-1]["prompt_tokens"] > calls[-1]["prompt_tokens"] + calls[-1]["output_tokens"]
