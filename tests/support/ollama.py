"""Ollama for tests: the real one with small models, and a scripted one that injects faults.

    with ScriptedOllama([call("read_file", path="a.py"), failure(503), "the answer"]) as server:
        box.run(..., env={"OLLAMA_HOST": server.url})
    server.chats  # the body of every /api/chat request

A step is text, `call(...)`, a list of calls, `answer(...)`, `failure(...)`, `stream(...)`, or a function
from the request to a step. Give one function in place of the list to answer every request.

For the real server, `from tests.support.ollama import real_ollama  # noqa: F401`. The fixture is its URL.
Its models are tiny-chat (with tools), tiny-plain (without) and tiny-embed. They reply in 64 tokens at most.
"""

import json
import os
import re
import socket
import subprocess
import time
import zlib
from dataclasses import dataclass, field

import pytest

from tests.support.loopback import LoopbackHandler, LoopbackServer
from tests.support.parts import CACHE, missing, wait_for

CHAT_MODEL = {"capabilities": ["completion", "tools"], "context_length": 32768}
PLAIN_MODEL = {"capabilities": ["completion"], "context_length": 32768}
EMBED_MODEL = {"capabilities": ["embedding"], "context_length": 512}


@dataclass
class Step:
    lines: list = field(default_factory=list)
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0.0
    broken: bool = False


def call(name, /, **arguments):
    return {"function": {"name": name, "arguments": arguments}}


def piece(text="", **more):
    return {"message": {"role": "assistant", "content": text, **more}, "done": False}


def answer(text="", calls=(), *, prompt_tokens=100, tokens=10, reason="stop", delay=0.0):
    lines = [piece(word) for word in re.findall(r"\s*\S+|\s+", text)]
    lines += [piece(tool_calls=[one]) for one in calls]
    last = {"done": True, "done_reason": reason, "prompt_eval_count": prompt_tokens, "eval_count": tokens}
    return Step([*lines, piece() | last], delay=delay)


def failure(status, message="scripted failure", *, retry_after=None, delay=0.0):
    headers = {} if retry_after is None else {"retry-after": retry_after}
    return Step([{"error": message}], status, headers, delay)


def stream(*lines, broken=False):
    """A 200 with just these lines. A `broken` one drops the connection after them."""
    return Step(list(lines), broken=broken)


class ScriptedOllama(LoopbackServer):
    """`models` maps names to the facts above, plus `loaded`: the window that /api/ps reports.

    Without it, the server lists `scripted` and `scripted-embed`, and takes any other name for a chat model.
    """

    def __init__(self, script=(), models=None):
        self.script = script if callable(script) else list(script)
        self.models = {"scripted": CHAT_MODEL, "scripted-embed": EMBED_MODEL} if models is None else models
        self.other_models = CHAT_MODEL if models is None else None
        self.chats = []
        self.requests = []  # (path, headers) of every request
        super().__init__(OllamaHandler)

    def next_step(self, body):
        with self.lock:
            self.chats.append(body)
            step = self.script
            if not callable(step):
                step = self.script.pop(0) if self.script else failure(400, "script exhausted")
        step = step(body) if callable(step) else step
        if isinstance(step, Step):
            return step
        return (
            answer(step) if isinstance(step, str) else answer("", step if isinstance(step, list) else [step])
        )


class OllamaHandler(LoopbackHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        models = self.server.models.items()
        if self.path.endswith("/api/tags"):
            self.send(200, {"models": [{"name": n, "remote_host": f.get("remote_host")} for n, f in models]})
        elif self.path.endswith("/api/ps"):
            loaded = [{"name": n, "context_length": f["loaded"]} for n, f in models if "loaded" in f]
            self.send(200, {"models": loaded})
        else:
            self.send(404, "404 page not found", "text/plain")

    def do_POST(self):
        self.server.requests.append((self.path, self.headers))
        body = json.loads(self.body())
        facts = self.server.models.get(body["model"], self.server.other_models)
        if facts is None:
            self.send(404, {"error": f"model '{body['model']}' not found"})
        elif self.path.endswith("/api/show"):
            info = {"general.architecture": "llama", "llama.context_length": facts["context_length"]}
            self.send(200, {**facts, "model_info": info})
        elif self.path.endswith("/api/embed"):
            self.send(200, {"embeddings": [word_vector(text) for text in body["input"]]})
        elif body.get("tools") and "tools" not in facts["capabilities"]:
            self.send(400, {"error": f"{body['model']} does not support tools"})
        else:
            self.play(self.server.next_step(body))

    def play(self, step):
        time.sleep(step.delay)
        data = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in step.lines).encode()
        promised = {"content-length": len(data) + 100} if step.broken else {}
        self.send(step.status, data, "application/x-ndjson", step.headers | promised)


def word_vector(text):
    """Unit length, and close for texts that share words."""
    vector = [0.0] * 64
    for word in re.findall(r"\w+", text.lower()) or [""]:
        vector[zlib.crc32(word.encode()) % len(vector)] += 1
    length = sum(value * value for value in vector) ** 0.5
    return [value / length for value in vector]


def unused_host():
    """A loopback address at which nothing listens."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture(scope="module")
def real_ollama(tmp_path_factory):
    installed = CACHE / "ollama"
    if not (installed / "ready").exists():
        missing("Ollama is not installed: run .ci/install-ollama")
    home, host = tmp_path_factory.mktemp("ollama"), unused_host()
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "OLLAMA_HOST": host,
        "OLLAMA_MODELS": str(installed / "models"),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_NOPRUNE": "1",  # several servers share the models
    }
    log_path = home / "server.log"
    with log_path.open("wb") as log:
        server = subprocess.Popen([installed / "env/bin/ollama", "serve"], env=env, stdout=log, stderr=log)
    try:
        wait_for(lambda: server.poll() is not None or b"Listening on" in log_path.read_bytes())
        assert server.poll() is None, log_path.read_text(encoding="utf-8")
        yield f"http://{host}"
    finally:
        server.terminate()
        server.wait()
