"""The other real agents in a sandbox: `run_other_client(box, "codex", [("shell", "ls"), "done"])`.

A turn is final text, `tool(...)`, or a tuple: ("shell", command), ("read", path), ("write", path, text) or
("edit", path, old, new). Scripted calls really run, so keep them inside the sandbox. Linux only.
"""

import json
import os
import subprocess
import sys
from dataclasses import dataclass, field

from tests.support.other_clients import inside
from tests.support.other_clients.clients import INSTALLED, OTHER_CLIENTS
from tests.support.parts import missing, program


@dataclass
class Run:
    status: int
    output: str
    requests: list = field(repr=False)

    @property
    def tool_results(self):
        results = dict(pair for request in self.requests for pair in inside.tool_results(request["body"]))
        return [value if isinstance(value, str) else json.dumps(value) for value in results.values()]

    def model_saw(self, text):
        return any(json.dumps(text)[1:-1] in json.dumps(request["body"]) for request in self.requests)


def prepare_client(box, name):
    """Write the client's own settings, as its user would have them before installing a hook."""
    if not (INSTALLED / "ready").exists():
        missing("the other agent clients are not installed: run .ci/install-clients")
    for path, content in OTHER_CLIENTS[name].files.items():
        box.write(box.home / path, content)


def _program_of(client):
    return str(min(INSTALLED.glob(f"node_modules/{client.program}")))


def _variables(box, client, more=None):
    variables = box.env(SHELL="/bin/bash", **client.env | (more or {}))
    return variables | {"PATH": str(INSTALLED / "node" / "bin") + os.pathsep + variables["PATH"]}


def _isolated():
    isolate = [program("unshare"), "--net", "--pid", "--kill-child", "--mount-proc"]
    return isolate + (["--map-root-user"] if os.getuid() else [])


def ask_codex(box, method, parameters):
    """One request to Codex's app server, which needs no model."""
    codex = OTHER_CLIENTS["codex"]
    command = [*_isolated(), "timeout", "120", _program_of(codex), "app-server"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    requests = [("initialize", {"clientInfo": {"name": "test", "version": "1"}}), (method, parameters)]
    with subprocess.Popen(command, cwd=box.project, env=_variables(box, codex), **pipes) as server:
        for number, (name, given) in enumerate(requests):
            print(json.dumps({"id": number, "method": name, "params": given}), file=server.stdin, flush=True)
            answer = next(line for line in map(json.loads, server.stdout) if line.get("id") == number)
        server.stdin.close()
        server.wait()
    return answer["result"]


def run_other_client(box, name, script, prompt="Go.", env=None):
    client = OTHER_CLIENTS[name]
    turns = [client.call(turn[0], turn[1:], {}) if isinstance(turn, tuple) else turn for turn in script]
    job = {
        "argv": [_program_of(client), *client.arguments, prompt],
        "script": [{"text": turn} if isinstance(turn, str) else turn for turn in turns],
    }
    job_file = box.write(box.root / "job.json", job)
    command = [*_isolated(), sys.executable, "-I", inside.__file__, job_file]
    subprocess.run(command, cwd=box.project, env=_variables(box, client, env), check=True, timeout=300)
    return Run(**json.loads(job_file.read_bytes()))
