"""Running `claude-consultants` in a sandbox, against a scripted council of the test's own."""

import json
import sqlite3
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

from advisor.council.briefs import ROLE_PROMPTS
from tests.support.ollama import ScriptedOllama, call
from tests.support.parts import ROOT

CONSULTANTS = ROOT / "advisor" / "claude_consultants.py"
SHOP = {
    "README.md": "A shop.\n",
    "shop/cart.py": "LIMIT = 12\n\n\ndef total(items):\n    return sum(items)\n",
}
# A model for each role, with extra ones, so that a request's model says whose it is.
SEATED = """\
max_wait_seconds = 0
[planner]
model = "plan"
[researcher]
model = "dig"
extra_models = ["dig-b"]
[critic]
model = "judge"
extra_models = ["judge-b", "judge-c"]
[synthesizer]
model = "write"
extra_models = ["write-b", "write-c"]
"""
SEND_BACK = "Too thin.\nVERDICT: NEEDS_MORE\n1. Find the callers."


def role_of(request):
    return next(
        role for role, text in ROLE_PROMPTS.items() if request["messages"][0]["content"].startswith(text)
    )


def research(request):
    """Reads one file for each task, then reports."""
    if request["messages"][-1]["role"] == "user" and request.get("tools"):
        return call("read_file", path="shop/cart.py")
    return "The limit is 12 (shop/cart.py:1)."


class ScriptedCouncil(ScriptedOllama):
    """Keywords replace a role's step, or a function from the request to a step."""

    def __init__(self, models=None, **steps):
        self.steps = {
            "planner": "1. Find the limit.\n2. Find the total.",
            "researcher": research,
            "critic": "VERDICT: READY",
            "meta_critic": "VERDICT: READY",
            "synthesizer": "Twelve, by shop/cart.py:1.",
            **steps,
        }
        super().__init__(self._step, models)

    def _step(self, request):
        step = self.steps[role_of(request)]
        return step(request) if callable(step) else step

    def of(self, role):
        return [request for request in self.chats if role_of(request) == role]

    def calls(self):
        return dict(Counter(map(role_of, self.chats)))


def furnish(box, settings=""):
    for name, text in SHOP.items():
        box.write(name, text)
    box.write(box.config / "consultants.toml", settings + "\n" + SEATED)


def run_council(box, host, *arguments, **options):
    done = box.run(sys.executable, CONSULTANTS, *arguments, env={"OLLAMA_HOST": host}, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def council_json(box, host, *arguments, **options):
    done = run_council(box, host, *arguments, "--json", **options)
    answer = json.loads(done.stdout)
    assert done.returncode == (0 if answer["ok"] else 1)
    return answer


def consult(box, server, effort="medium", *more):
    return council_json(
        box, server.url, "consult", "--message", "What is the limit?", "--effort", effort, *more
    )


def rows(answer, kind):
    with closing(sqlite3.connect(Path(answer["folder"], "transcript.db"), timeout=60)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute("SELECT * FROM events WHERE kind = ?", [kind])]
