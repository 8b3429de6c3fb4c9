"""A whole consultation and a follow-up on a real Ollama. Its small model says nothing about quality."""

import json

from tests.support.council import council_json, rows
from tests.support.ollama import real_ollama  # noqa: F401


def test_a_consultation_and_its_follow_up(box, real_ollama):  # noqa: F811
    box.write("README.md", "This shop sells hats.")
    box.write(box.config / "get-advice-config.json", {"model": "tiny-plain", "context": 2048})

    def run(*arguments):
        done = council_json(box, real_ollama, *arguments, "--wait", timeout=1500)
        assert done["status"] == "completed", done["summary"]
        return done, rows(done, "model_call")

    first, calls = run("consult", "--message=What does the shop sell?", "--effort=medium")
    roles = {row["role"] for row in calls if row["status"] == "ok" and row["output_tokens"]}
    assert roles == {"planner", "researcher", "critic", "synthesizer"}
    second, later = run("follow-up", "--message=Does it sell shoes?", "--effort=low")
    thread = [*json.loads(calls[-1]["input"]), json.loads(calls[-1]["output"])["message"]]
    assert second["parent"] == first["sid"] and json.loads(later[-1]["input"])[:-1] == thread
    assert later[-1]["prompt_tokens"] > calls[-1]["prompt_tokens"] + calls[-1]["output_tokens"]
