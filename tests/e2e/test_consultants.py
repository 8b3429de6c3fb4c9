"""The council's five skills, in the real client."""

import json

from tests.e2e.test_advisor import follow_skill
from tests.support.client import run_client
from tests.support.council import ScriptedCouncil


def test_every_skill_runs_as_written_and_keeps_the_question_as_text(box):
    box.write("shop/cart.py", "LIMIT = 12\n")
    box.install("advisor")
    question = """What's the "limit"? $(touch marker) `touch marker` $HOME"""
    skills = {
        "/consultants--config critic add b": [follow_skill(2, ROLE="critic", OPTIONS="--add-model 'b'")],
        f"/consultants {question}": [follow_skill(0, MESSAGE=question), follow_skill(1, SID="")],
        "/consultants--followup More?": [follow_skill(block, SID="", MESSAGE="More?") for block in range(3)],
        "/consultants--show": [follow_skill(2, SID="")],
        "/consultants--list": [follow_skill(0, SID="")],
    }
    script = [turn for turns in skills.values() for turn in (*turns, "done")]
    with ScriptedCouncil() as server:
        session = run_client(box, script, list(skills), env={"OLLAMA_HOST": server.url}, timeout=600)
    config, _, first, status, _, second, shown, listed = (
        result["content"] for result in session.tool_results
    )
    assert json.loads(config)["roles"]["critic"]["extra_models"] == ["b"]
    assert "Twelve, by shop/cart.py:1." in first and json.loads(status)["sid"] in second
    assert "## researcher/r1/2 (scripted)" in shown
    assert [one["question"] for one in json.loads(listed)["consultations"]] == ["More?", question]
    assert not (box.project / "marker").exists()
