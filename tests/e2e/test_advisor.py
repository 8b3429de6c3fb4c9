"""The advisor's skills and its hook, in the real client."""

import json
import re

from tests.support.client import run_client
from tests.support.model import bash
from tests.support.ollama import ScriptedOllama, real_ollama  # noqa: F401

LONG_WAIT = 600_000


def follow_skill(block, **words):
    """A model that runs the latest skill's `block`th command as written, with its placeholders filled in."""

    def turn(request):
        parts = (part for m in request["messages"] if isinstance(m["content"], list) for part in m["content"])
        skill = [part["text"] for part in parts if "```sh" in part.get("text", "")][-1]
        command = re.findall(r"```sh\n(.*?)\n```", skill, re.DOTALL)[block]
        return bash(
            re.sub(rf"\b({'|'.join(words)})\b", lambda m: words.get(m[0], ""), command), timeout=LONG_WAIT
        )

    return turn


def answers(session):
    return [json.loads(result["content"]) for result in session.tool_results]


def test_get_advice_with_a_real_ollama_keeps_the_question_as_text(box, real_ollama):  # noqa: F811
    box.write("README.md", "This shop sells hats.")
    box.install("advisor")
    question = """What's sold, "exactly"? $(touch marker) !`touch marker` $HOME"""
    script = [
        follow_skill(1, NAME="tiny-plain", CTX="1024"),
        "set",
        follow_skill(0, SID="s", MESSAGE=question),
    ]
    prompts = ["/get-advice--model tiny-plain 1024", f"/get-advice {question}"]
    session = run_client(box, [*script, "done"], prompts, env={"OLLAMA_HOST": real_ollama}, timeout=600)
    turn = answers(session)[1]
    assert (turn["ok"], turn["model"], turn["context_window"]) == (True, "tiny-plain", 1024)
    assert turn["reply"] and turn["eval_count"] > 0
    saved = json.loads((box.state / "advisor" / "conversations" / "s.json").read_bytes())
    assert saved["messages"][0]["content"] == question
    assert not (box.project / "marker").exists()


def test_the_effort_and_tools_skills(box):
    box.install("advisor")
    script = [follow_skill(1, EFFORT="high"), "set", follow_skill(1, TOOLS="grep,glob"), "set"]
    with ScriptedOllama() as server:
        prompts = ["/get-advice--effort high", "/get-advice--tools grep,glob"]
        effort, tools = answers(run_client(box, script, prompts, env={"OLLAMA_HOST": server.url}))
    assert (effort["max_sessions"], tools["tools"]) == (5, ["grep", "glob"])


def test_a_stuck_agent_is_handed_one_second_opinion(box):
    box.install("advise_when_stuck")

    def wait_for_advice(request):
        return "done" if "Create it first" in json.dumps(request["messages"]) else bash("sleep 0.3")

    with ScriptedOllama(["Create it first."]) as server:
        script = [bash("cat missing.txt")] * 4 + [wait_for_advice] * 200
        session = run_client(box, script, env={"OLLAMA_HOST": server.url})
    assert session.model_saw("second opinion from another model (scripted)")
    (request,) = server.chats
    assert "No such file" in request["messages"][-1]["content"]
