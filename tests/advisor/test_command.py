"""`claude-advisor`, against a scripted server."""

import io
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from advisor.claude_advisor import build_parser, main
from advisor.conversation import conversation, reset_conversation
from advisor.errors import AdvisorError
from advisor.loop import ANSWER_NOW
from advisor.preferences import Preferences, load_preferences, save_preferences
from tests.support.advisor import advisor_json, run_advisor
from tests.support.ollama import (
    CHAT_MODEL,
    PLAIN_MODEL,
    ScriptedOllama,
    answer,
    call,
    failure,
    piece,
    stream,
    unused_host,
)
from utils.errors import UserError

OVERFLOW = failure(400, "the input length exceeds the context length")


@pytest.fixture
def server():
    with ScriptedOllama() as scripted:
        yield scripted


@pytest.fixture
def advisor(server, monkeypatch, capsys):
    """Run a command in this process, and give its JSON."""
    monkeypatch.setenv("OLLAMA_HOST", server.url)

    def run(*arguments, stdin=""):
        monkeypatch.setattr("sys.argv", ["claude-advisor", *map(str, arguments)])
        monkeypatch.setattr("sys.stdin", io.StringIO(stdin))
        status, answer = main(), json.loads(capsys.readouterr().out)
        assert status == (0 if answer["ok"] else 1)
        return answer

    return run


def contents(request):
    return [message["content"] for message in request["messages"]]


@pytest.mark.slow
def test_a_conversation_reads_the_project_and_remembers(box, server, advisor):
    box.write(box.home / "my shop" / "README.md", "Sells hats.")
    server.script += [
        call("read_file", path="README.md"),
        answer("Hats.", prompt_tokens=4000, tokens=96),
        "Yes.",
    ]
    first = advisor("turn", "s", "--message", "What is sold?", "--cwd", box.home / "my shop")
    assert first == {
        "ok": True,
        "sid": "s",
        "project": str(box.home / "my shop"),
        "reply": "Hats.",
        "model": "scripted",
        "auto_selected": True,
        "cloud": False,
        "prompt_eval_count": 4000,
        "eval_count": 96,
        "context_window": 16384,
        "context_used": 0.25,
        "reset_recommended": False,
        "cut_short": False,
        "tool_calls": [{"name": "read_file", "arguments": {"path": "README.md"}}],
        "turn": 1,
        "session": 1,
        "max_sessions": 3,
    }
    second = advisor_json(box, server.url, "turn", "s", stdin='Sure? "$(date)" é\n')
    assert (second["turn"], second["project"]) == (2, first["project"])
    system, *thread = contents(server.chats[-1])
    assert "Sells hats." in system
    assert thread == ["What is sold?", "", "1: Sells hats.", "Hats.", 'Sure? "$(date)" é']


@pytest.mark.parametrize(("tokens", "recommended"), [(849, False), (850, True), (1001, True)])
def test_fullness_is_of_the_window_really_loaded(server, advisor, tokens, recommended):
    server.models = {"m": CHAT_MODEL | {"loaded": 1000}}
    server.script.append(answer("hi", prompt_tokens=tokens - 10, tokens=10))
    turn = advisor("turn", "s", "--message", "q")
    assert (turn["context_window"], turn["reset_recommended"]) == (1000, recommended)
    assert turn["context_used"] == min(tokens, 1000) / 1000


@pytest.mark.slow
def test_a_failed_turn_leaves_the_conversation_as_it_was(box, server, advisor):
    server.script += ["one", call("list_files"), failure(503), failure(503), OVERFLOW]
    advisor("turn", "s", "--message", "q")
    saved = box.state / "advisor" / "conversations" / "s.json"
    before = saved.read_bytes()
    assert advisor("turn", "s", "--attempts=2", "--max-wait=0", stdin="q")["kind"] == "unavailable"
    full = advisor("turn", "s", stdin="q")
    assert full["reset_recommended"] and "`reset`" in full["error"]
    assert saved.read_bytes() == before


def test_a_reset_is_not_recommended_when_there_is_nothing_to_forget(server, advisor):
    server.script.append(OVERFLOW)
    full = advisor("turn", "s", stdin="q")
    assert full["kind"] == "overflow" and "reset" not in json.dumps(full)


def test_a_forced_answer_does_not_forbid_tools_in_later_turns(server, advisor):
    server.script += [*[call("list_files")] * 6, "one", "two"]
    advisor("turn", "s", stdin="q")
    assert contents(server.chats[-1])[-1] == ANSWER_NOW
    assert advisor("turn", "s", stdin="q")["turn"] == 2
    assert ANSWER_NOW not in contents(server.chats[-1])


def test_a_damaged_conversation_is_reported_and_kept(box, server, advisor):
    folder = box.write(box.state / "advisor" / "conversations" / "s.json", '{"messages": [').parent
    assert "damaged" in advisor("turn", "s", stdin="q")["error"] and not server.chats
    assert [path.read_text() for path in folder.glob("s.json.corrupt-*")] == ['{"messages": [']
    server.script.append("a")
    assert advisor("turn", "s", stdin="q")["turn"] == 1


def test_a_turn_says_that_it_waits_for_another(capsys):
    with conversation("s"), pytest.raises(AdvisorError) as raised, conversation("s", timeout=0):
        pass
    assert raised.value.kind == "busy" and "Waiting for the turn" in capsys.readouterr().err


@pytest.mark.slow
def test_turns_at_the_same_time_both_count(box, server):
    server.script = lambda _: answer("a", delay=0.2)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda text: advisor_json(box, server.url, "turn", "../s", stdin=text), ["one", "two"]))
    assert {"one", "two"} < set(contents(server.chats[-1]))


@pytest.mark.slow
def test_a_reset_keeps_only_the_carry_over(box, server, advisor):
    server.script += ["old answer", "a", "b"]
    advisor("turn", "s", stdin="old question")
    box.write("README.md", "Written since.")
    assert advisor("reset", "s", "--carryover", "We chose an LRU.")["session"] == 2
    for _ in range(2):
        assert advisor("turn", "s", stdin="next")["session"] == 2
        system, *thread = contents(server.chats[-1])
        assert system.count("We chose an LRU.") == 1 and "Written since." in system
        assert "old question" not in thread


def test_a_carry_over_that_could_never_fit_costs_neither_the_conversation_nor_a_session(server, advisor):
    server.script += ["a", "b"]
    advisor("turn", "s", stdin="q")
    assert "Shorten it" in advisor("reset", "s", stdin="word " * 20_000)["error"]
    after = advisor("turn", "s", stdin="q")
    assert (after["session"], after["turn"]) == (1, 2)


@pytest.mark.parametrize(("effort", "sessions"), [("low", 1), ("medium", 3), ("high", 5), ("max", 25)])
def test_effort_limits_the_sessions(box, effort, sessions):
    box.write(box.state / "advisor" / "conversations" / "s.json", {"version": 1, "session": 1})
    for _ in range(sessions - 1):
        reset_conversation(Preferences(effort=effort), "s", "notes")
    with pytest.raises(AdvisorError) as raised:
        reset_conversation(Preferences(effort=effort), "s", "notes")
    assert raised.value.kind == "effort_spent"


def test_cleanup_removes_only_old_conversations(box, advisor):
    folder = box.state / "advisor" / "conversations"
    box.write(folder / "new.json", {"version": 1})
    box.write(folder / "failed.json.lock")
    os.utime(box.write(folder / "old.json", {"version": 1}), (0, 0))
    os.utime(box.write(folder / "old.json.corrupt-1"), (0, 0))
    assert advisor("cleanup")["removed"] == 2
    assert [path.name for path in folder.iterdir() if not path.name.startswith("new")] == []
    assert (folder / "new.json").exists()


@pytest.mark.slow
def test_settings_persist_and_reach_the_request(box, server, advisor):
    assert "leave this machine" in advisor("set-model", "big:cloud")["warning"]
    assert "32768 tokens at most" in advisor("set-model", "chosen", "999k")["warning"]
    assert advisor("set-model", "chosen", "")["window_assumed"]
    assert advisor("set-model", "chosen", "8k")["context_window"] == 8192
    assert advisor("set-effort", "HIGH") == {"ok": True, "effort": "high", "max_sessions": 5}
    assert advisor("set-tools", "grep, read_file")["tools"] == ["read_file", "grep"]
    assert json.loads((box.config / "get-advice-config.json").read_bytes()) == {
        "version": 1,
        "model": "chosen",
        "context": 8192,
        "effort": "high",
        "tools": ["read_file", "grep"],
    }
    server.script += ["a", "b"]
    assert not advisor("turn", "s", stdin="q")["auto_selected"]
    sent = server.chats[0]
    assert (sent["model"], sent["options"]["num_ctx"], len(sent["tools"])) == ("chosen", 8192, 2)
    advisor("set-tools", "none")
    advisor("turn", "s", stdin="q")
    assert "tools" not in server.chats[1]
    assert advisor("set-model", "auto")["model"] == "scripted"


@pytest.mark.slow
def test_a_model_can_be_set_while_the_server_is_away(box):
    changed = advisor_json(box, unused_host(), "set-model", "later:cloud")
    assert (changed["ok"], changed["model"]) == (True, "later:cloud")
    assert "ollama serve" in changed["warning"] and "leave this machine" in changed["warning"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("{", "not valid JSON"),
        ('{"effort": 3}', "not an effort"),
        ('{"Tools": "none"}', "not a setting"),
        ('{"context": "big"}', "not a context size"),
        ('{"model": 3}', "not a model's name"),
        ('{"version": 2}', "Upgrade"),
    ],
)
def test_a_faulty_config_is_named_and_left_alone(box, content, words):
    path = box.write(box.config / "get-advice-config.json", content)
    for action in (load_preferences, lambda: save_preferences(tools="all")):
        with pytest.raises(UserError, match=f"get-advice-config.json.*{words}"):
            action()
    assert path.read_text() == content


def test_a_config_as_people_save_it(box):
    text = '\ufeff{\r\n"effort": " High", "context": "32K", "tools": [], "model": null}\r\n'
    box.write(box.config / "get-advice-config.json", text)
    assert load_preferences() == Preferences(context=32768, effort="high", tools=())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["turn", "s"], "no message"),
        (["turn", "", "--message=q"], "SID is empty"),
        (["turn", "s", "--message=q", "--cwd=missing"], "not a folder"),
        (["reset", "s", "--carryover=x"], "no conversation"),
        (["set-tools", "grep,shell"], "'shell' is not a tool"),
        (["set-model", "m", "12"], "not a context size"),
        (["complete", "q", "--schema=[]"], "JSON object"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(box, advisor, arguments, words):
    refused = advisor(*arguments)
    assert refused["kind"] == "bad_input" and words in refused["error"]
    assert not list(box.config.rglob("*.json"))


def test_a_model_without_tools_answers_from_the_grounding(box, server, advisor):
    box.write("README.md", "Sells hats.")
    server.models = {"plain": PLAIN_MODEL}
    server.script.append("Hats.")
    assert advisor("turn", "s", stdin="q")["reply"] == "Hats."
    assert "Sells hats." in contents(server.chats[0])[0]


@pytest.mark.slow
def test_ask_prints_the_answer_alone_and_safely(box, server):
    server.script += [call("list_files"), stream(piece("<tool_call>"), broken=True), "It is \x1b[2Jfine."]
    done = run_advisor(box, server.url, "ask", "--max-wait=0", "is", "it?")
    assert (done.returncode, done.stdout) == (0, "It is \\x1b[2Jfine.\n")
    assert all(words in done.stderr for words in ("scripted (picked", "list_files", "Attempt 1 of 15"))


@pytest.mark.slow
@pytest.mark.parametrize(("dash", "sent"), [(["-"], "Review\n\nthe diff"), ([], "Review")])
def test_ask_sends_what_is_piped_to_it_or_says_that_it_does_not(box, server, dash, sent):
    server.script.append("Fine.")
    done = run_advisor(box, server.url, "ask", "Review", *dash, stdin="the diff")
    assert (contents(server.chats[0])[-1], "Stdin is not read" in done.stderr) == (sent, not dash)


def test_complete_sends_no_project_and_refuses_broken_json(server, advisor):
    server.script += [" hi ", answer('{"a": ', reason="length")]
    assert advisor("complete", "--system=Be brief.", stdin="q")["reply"] == "hi"
    assert contents(server.chats[0]) == ["Be brief.", "q"] and "tools" not in server.chats[0]
    assert advisor("complete", "q", '--schema={"type": "object"}')["kind"] == "length"


def test_every_command_has_help_with_an_example(capsys):
    parser = build_parser()
    for name in parser._subparsers._group_actions[0].choices:
        with pytest.raises(SystemExit):
            parser.parse_args([name, "--help"])
        assert f"example:\n  claude-advisor {name}" in capsys.readouterr().out
