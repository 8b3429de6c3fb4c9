"""Why deprecated/precompact_inline_wrapup.py is retired. If this fails, a client has begun to accept it."""

import json
import shlex
import sys

from tests.support.client import run_client
from tests.support.model import bash, reply
from tests.support.parts import ROOT

GOAL = "Port the importer to Rust."


def last_request(box, script, prompts):
    answer = box.tmp / "answer.json"
    hook = shlex.join([sys.executable, str(ROOT / "deprecated/precompact_inline_wrapup.py")])
    entry = {"type": "command", "command": f"{hook} | tee {shlex.quote(str(answer))}"}
    session = run_client(box, script, prompts, settings={"hooks": {"PreCompact": [{"hooks": [entry]}]}})
    assert GOAL in json.loads(answer.read_bytes())["hookSpecificOutput"]["additionalContext"]
    assert session.payloads("PostCompact")
    return json.dumps(session.lane()[-1]["messages"])


def test_its_context_is_lost_in_an_automatic_compaction(box):
    script = [bash("true"), bash("sleep 0.5"), reply(bash("true"), input_tokens=990_000), "done"]
    assert "## Goal" not in last_request(box, script, [GOAL])


def test_a_manual_compaction_reports_its_answer_as_invalid(box):
    assert "Hook JSON output validation failed" in last_request(box, ["a", "b"], [GOAL, "/compact", "go on"])
