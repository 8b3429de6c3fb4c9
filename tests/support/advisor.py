"""Running `claude-advisor` in a sandbox, always against a server of the test's own."""

import json
import sys

from tests.support.parts import ROOT

ADVISOR = ROOT / "advisor" / "claude_advisor.py"


def run_advisor(box, host, *arguments, stdin="", env=None):
    return box.run(sys.executable, ADVISOR, *arguments, stdin=stdin, env={"OLLAMA_HOST": host, **(env or {})})


def advisor_json(box, host, *arguments, **options):
    done = run_advisor(box, host, *arguments, **options)
    assert "Traceback" not in done.stderr, done.stderr
    answer = json.loads(done.stdout)
    assert done.returncode == (0 if answer["ok"] else 1)
    return answer
