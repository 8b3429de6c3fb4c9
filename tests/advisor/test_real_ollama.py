"""The protocol against a real Ollama. Its small models say nothing about the quality of advice."""

import json

import pytest

from advisor.chat import user_message
from advisor.client import OllamaClient
from advisor.errors import AdvisorError
from advisor.loop import LoopConfig, run_agent_loop
from advisor.project import Project
from advisor.retry import RetryPolicy
from advisor.tools import Toolbox, tool_schema
from tests.support.advisor import advisor_json
from tests.support.ollama import call, real_ollama  # noqa: F401
from utils.advisor_call import complete, embed

WINDOW = 1024
REPEATED = "V" * 40  # the model has no token for two of these
READ = tool_schema("read_file", "", "path", path=("string", ""))
# A model this small calls a tool only after two examples.
EXAMPLES = [
    message
    for name in ("a.txt", "b.txt")
    for message in (
        user_message(f"Read {name}"),
        {"role": "assistant", "content": "", "tool_calls": [call("read_file", path=name)]},
    )
]


@pytest.fixture
def client(box, real_ollama, monkeypatch):  # noqa: F811
    monkeypatch.setenv("OLLAMA_HOST", real_ollama)
    box.write(box.config / "get-advice-config.json", {"context": WINDOW})
    return OllamaClient()


def test_a_real_tool_call_and_its_result(box, client):
    box.write("notes.txt", "The code word is walrus.")
    model, toolbox = client.model("tiny-chat", WINDOW), Toolbox(Project("."), WINDOW, ["read_file"])
    thread = []
    for position, word in ((0, "apple"), (2, "pear")):
        thread += [
            *EXAMPLES[position : position + 2],
            {"role": "tool", "content": f"1: The code word is {word}."},
            {"role": "assistant", "content": f"It says {word}."},
        ]
    result = run_agent_loop(
        [*thread, user_message("Read notes.txt")],
        lambda messages, tools: client.chat(model, messages, tools),
        toolbox.execute,
        LoopConfig([READ], window=WINDOW),
    )
    assert result.tool_runs[0].arguments == {"path": "notes.txt"}
    assert "walrus" in result.answer
    assert client.window_in_use(client.model("tiny-chat", 8192)) == WINDOW


@pytest.mark.parametrize(
    ("tools", "options", "kind", "words"),
    [
        ([], {"schema": {"const": REPEATED}}, "repeating", "one token"),
        ([READ], {"schema": {"const": "<tool_call>" + REPEATED}}, "empty_reply", "inside a tool call"),
        ([READ], {"options": {"num_predict": 7}}, "length", "ran out of room"),
        ([tool_schema("stop", "")], {}, "empty_reply", "garbled a tool call"),
    ],
)
def test_a_200_that_is_a_failure(client, tools, options, kind, words):
    """A schema forces the repeats. The last model copies a call to a tool that is not on offer."""
    thread = [*([] if "schema" in options else EXAMPLES), user_message("Read c.txt")]
    with pytest.raises(AdvisorError, match=words) as raised:
        client.chat(
            client.model("tiny-chat", WINDOW), thread, tools, retries=RetryPolicy(attempts=1), **options
        )
    assert raised.value.kind == kind


def test_an_overflow_and_an_unknown_model_are_refused(client):
    with pytest.raises(AdvisorError) as raised:
        client.chat(client.model("tiny-chat", WINDOW), [user_message("word " * 600)] * 2)
    assert raised.value.kind == "overflow"
    with pytest.raises(AdvisorError, match="ollama pull nonesuch"):
        client.model("nonesuch")


def test_a_model_without_tools_gets_the_carry_over(box, client):
    assert not advisor_json(box, client.address, "set-model", "tiny-plain", str(WINDOW))["tools"]
    box.write(box.state / "advisor" / "conversations" / "s.json", {"version": 1, "session": 1})
    advisor_json(box, client.address, "reset", "s", stdin="The code word is walrus.")
    turn = advisor_json(box, client.address, "turn", "s", stdin="What is the code word?")
    assert "walrus" in turn["reply"]
    assert turn["context_used"] == round((turn["prompt_eval_count"] + turn["eval_count"]) / WINDOW, 3)


def test_complete_picks_the_model_with_tools_and_obeys_a_schema(client):
    schema = {"type": "object", "properties": {"yes": {"type": "boolean"}}, "required": ["yes"]}
    model, reply = complete("Is snow white?", schema=schema, timeout=300)
    assert model == "tiny-chat:latest" and isinstance(json.loads(reply)["yes"], bool)


def test_a_text_too_long_to_embed_whole_is_flagged(client):
    model = client.model("tiny-embed")
    assert [client.embed(model, ["word " * count])[1] for count in (5, 600)] == [False, True]


def test_embeddings_follow_meaning(client):
    model, (dog, puppy, tax, empty) = embed(["a dog", "a puppy", "tax law", ""], timeout=300)
    near, far = (sum(a * b for a, b in zip(dog, other, strict=True)) for other in (puppy, tax))
    assert (model, len(dog), len(empty)) == ("tiny-embed:latest", 384, 384) and near > far


def test_the_servers_own_window_is_learned_and_kept(client):
    client.chat(client.model("tiny-plain", WINDOW), [user_message("Hi")], options={"num_predict": 2})
    model = client.loaded(client.model("tiny-plain"))
    assert model.server_sets_window and model.window not in (WINDOW, client.model("tiny-plain").window)
    client.chat(model, [user_message("Hi")], options={"num_predict": 2})
    assert client.window_in_use(model) == model.window
