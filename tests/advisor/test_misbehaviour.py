"""Models and servers that behave as Ollama's documentation and its users report, and faulty settings."""

import json
import os
import random
import socket
import threading
import time

import pytest

from advisor.answering import Advisor, LiveText
from advisor.chat import Model, user_message
from advisor.choice import chat_model
from advisor.client import OllamaClient
from advisor.completion import short_completion
from advisor.conversation import take_turn
from advisor.council.config import load_config
from advisor.errors import AdvisorError
from advisor.failures import server_failure
from advisor.preferences import Preferences, load_preferences
from advisor.project import Project
from advisor.proxy import GroundingProxy
from advisor.retry import RetryPolicy
from advisor.tools import TOOL_NAMES, TOOL_SCHEMAS
from advisor.written_calls import split_written_calls
from tests.support.loopback import LoopbackHandler, LoopbackServer
from tests.support.ollama import CHAT_MODEL, ScriptedOllama, answer, call, failure, piece, stream
from tests.support.parts import wait_for
from utils.advisor_call import AdvisorUnavailable, complete
from utils.errors import UserError

MODEL = Model("scripted", 8192)
HELLO = [user_message("hello")]
QUICK = RetryPolicy(max_wait=0, report=lambda _: None)
AS_JSON = '{"name": "read_file", "arguments": {"path": "a.py"}}'
READABLE_CALLS = [
    "<function=read_file>\n<parameter=path>\na.py\n</parameter>\n</function>\n</tool_call>",
    "<tool_call>\n<function=read_file>\n<parameter=path>a.py</parameter>\n</function>\n</tool_call>",
    '<function_calls>\n<invoke name="read_file">\n<parameter name="path">a.py</parameter>\n</invoke>',
    "<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a.py</arg_value>\n</tool_call>",
    *(f"```json\n{AS_JSON}\n```", f"<tool_call>{AS_JSON}</tool_call>", f"[TOOL_CALLS] [{AS_JSON}]"),
    '<|python_tag|>{"type": "function", "name": "read_file", "parameters": {"path": "a.py"}}',
    '{\n  "arguments": {"path": "a.py"},\n  "name": "read_file"\n}',
    '{"tool_calls": [{"function": {"name": "read_file", "arguments": "{\\"path\\": \\"a.py\\"}"}}]}',
    '[read_file(path="a.py")]',
    *('read_file {"path": "a.py"}', 'read_file({"path": "a.py"})', f"functools[{AS_JSON}]"),
    *('<function=read_file>{"path": "a.py"}</function>', "<read_file>\n<path>a.py</path>\n</read_file>"),
    'Action: read_file\nAction Input: {"path": "a.py"}',
    '```python\nread_file(path="a.py")\n```',
]
RARER_CALLS = [
    f"<think>{'I should read it first. ' * 30}</think>\n{AS_JSON}",
    f"{'I should read it first. ' * 30}\n\n```json\n{AS_JSON}\n```",
    *(f"Let me read it. {AS_JSON}", f"Let me look. <tool_call>{AS_JSON}</tool_call> One moment."),
    *(f"`{AS_JSON}`", AS_JSON.replace('"', "'"), f"[TOOL_REQUEST]{AS_JSON}[END_TOOL_REQUEST]"),
    *(f"<TOOLCALL>[{AS_JSON}]</TOOLCALL>", f'{{"function_call": {AS_JSON}}}'),
    *('{"read_file": {"path": "a.py"}}', '{"tool": "read_file", "path": "a.py"}'),
    *('to=functions.read_file json{"path":"a.py"}', 'functions.read_file({"path":"a.py"})'),
    "<start_function_call>call:read_file{path:<escape>a.py<escape>}<end_function_call>",
    *('read_file[ARGS]{"path":"a.py"}', 'print(default_api.read_file(path="a.py"))'),
    *('<read_file path="a.py"/>', '<tool name="read_file"><path>a.py</path></tool>'),
    *('Tool: read_file\nArguments: {"path":"a.py"}', "```yaml\nname: read_file\nargs:\n  path: a.py\n```"),
]
UNREADABLE_CALLS = [
    "</tool_call>",
    '<｜DSML｜function_calls>\n<｜DSML｜invoke name="read_file">',
    "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file<｜tool▁sep｜>{",
    '<|channel|>commentary to=functions.read_file <|message|>{"path": "a.py"}',
    '```tool_code\nprint(read_file(path="a.py"))\n```',
    '{"name": "read_file", "arguments": {"path": "a.',
]


def advise(server, live=None):
    advisor = Advisor(OllamaClient(server.url, QUICK), MODEL, Project("."), TOOL_NAMES)
    return advisor.answer("Advise.", HELLO, live=live)


@pytest.mark.slow
@pytest.mark.parametrize("lead_in", ["", "Let me look at the file.\n\n"])
@pytest.mark.parametrize("written", READABLE_CALLS)
def test_a_call_written_as_text_is_run_and_never_shown(box, written, lead_in):
    box.write("a.py", "LIMIT = 12\n")
    shown = []
    with ScriptedOllama([lead_in + written, "Twelve."]) as server:
        result = advise(server, LiveText(shown.append, can_restart=False))
    assert result.answer == "Twelve." and "LIMIT = 12" in server.chats[1]["messages"][-1]["content"]
    assert "".join(shown).split() == f"{lead_in} Twelve.".split()


@pytest.mark.parametrize("written", RARER_CALLS, ids=lambda written: written[-40:])
def test_a_call_in_a_rarer_format_is_run_too(box, written):
    box.write("a.py", "LIMIT = 12\n")
    with ScriptedOllama([written, "Twelve."]) as server:
        assert advise(server).answer == "Twelve."
    assert "LIMIT = 12" in server.chats[1]["messages"][-1]["content"]


@pytest.mark.parametrize("written", UNREADABLE_CALLS)
def test_a_call_that_cannot_be_read_gets_a_try_without_tools(box, written):
    with ScriptedOllama(lambda request: written if "tools" in request else "Twelve.") as server:
        assert advise(server).answer == "Twelve."
    with ScriptedOllama(lambda _: written) as server, pytest.raises(AdvisorError, match="no answer"):
        advise(server)


@pytest.mark.parametrize(
    "text",
    [
        "It strips `<tool_call>{` and <function=NAME> is matched by a regex.",
        'Add this to package.json:\n```json\n{"name": "shop", "version": "1.0"}\n```',
        'A call looks like this:\n```json\n{"name": "get_weather", "arguments": {}}\n```',
        f"The parser takes:\n```xml\n<tool_call>{AS_JSON}</tool_call>\n```\nand drops the tags.",
        f"It is sent as:\n{AS_JSON}\nand the loop then runs it.",
        'Call this instead:\n```python\nload(path="a.py")\n```',
        f"The template emits <tool_call>{AS_JSON}</tool_call> for each call.",
        '{"verdict": "ready"}',
        *("`list_files`", "read_file is at a.py:3", 'Use read_file(path="a.py").', "grep pattern: see a.py"),
        'Write:\n```python\ntext = read_file(path="a.py")\n```',
        "Run:\n```sh\ngrep -rn path= src\n```",
        'The log has:\nread_file {"path": "a.py"}\nso the file was read.',
        "Add this:\n<build_step>\n<path>a.py</path>\n</build_step>",
    ],
)
def test_an_answer_that_shows_code_is_an_answer(box, text):
    shown = []
    with ScriptedOllama([text]) as server:
        assert advise(server, LiveText(shown.append, can_restart=False)).answer == "".join(shown) == text


def test_any_text_can_be_split():
    chance, pieces = (
        random.Random(2),
        [*" ".join(READABLE_CALLS + RARER_CALLS[2:] + UNREADABLE_CALLS).split(" "), "\n", "\0", "["],
    )
    schemas = {tool["function"]["name"]: tool["function"]["parameters"] for tool in TOOL_SCHEMAS}
    for _ in range(1000):
        text = "".join(chance.choices(pieces, k=chance.randrange(12)))
        assert text.strip().startswith(split_written_calls(text, schemas)[0])


@pytest.mark.parametrize(
    "broken",
    [
        failure(500, "XML syntax error on line 3: element <parameter> closed by </function>"),
        stream({"error": "error parsing tool call: raw='{', err=unexpected end of JSON input"}),
        failure(500, "invalid character ']' after object key:value pair"),
    ],
)
def test_a_parse_error_that_repeats_gets_a_try_without_tools(box, broken):
    with ScriptedOllama(lambda request: broken if "tools" in request else "Twelve.") as server:
        assert advise(server).answer == "Twelve." and len(server.chats) == 4


def test_thinking_goes_back_with_its_calls(box):
    calling = answer("", [call("list_files")])
    calling.lines[:0] = [piece(thinking="First the "), piece(thinking="files.")]
    with ScriptedOllama([calling, "Done."]) as server:
        advise(server)
    assert server.chats[1]["messages"][-2]["thinking"] == "First the files."


@pytest.mark.parametrize("inline", [False, True])
def test_a_short_completion_survives_a_model_that_thinks_anyway(inline):
    def thinker(request):
        done = request["options"]["num_predict"] > 600
        if inline:
            return "<think>Hm.</think> Yes." if done else answer("<think>Hm", reason="length")
        step = answer("Yes.") if done else answer(reason="length")
        step.lines.insert(0, piece(thinking="Hm."))
        return step

    with ScriptedOllama(thinker) as server:
        client = OllamaClient(server.url)
        assert short_completion(client, client.model("gpt-oss:20b"), HELLO, 50, None).text == "Yes."
    assert [request["think"] for request in server.chats] == ["low", "low"]


@pytest.mark.parametrize(("loaded", "warns"), [(32768, False), (4096, True)])
def test_the_servers_own_window_stands_unless_one_was_chosen(box, loaded, warns):
    with ScriptedOllama(["a", "b"], {"m": CHAT_MODEL | {"loaded": loaded}}) as server:
        client = OllamaClient(server.url)
        assert client.loaded(chat_model(client, Preferences())).window == loaded
        turn = take_turn(client, Preferences(), "s", "hello", None)
        take_turn(client, Preferences(context=2048), "s", "hello", None)
    assert (turn["context_window"], "warning" in turn) == (loaded, warns)
    assert [request["options"].get("num_ctx") for request in server.chats] == [None, 2048]


@pytest.mark.parametrize(
    ("words", "overflow"),
    [
        ('Post "http://127.0.0.1:1/completion": context deadline exceeded', False),
        ("Client.Timeout exceeded or context cancellation while reading body", False),
        ("timeout exceeded while creating context", False),
        ("failed to create context: memory limit exceeded", False),
        ("the input length exceeds the context length", True),
        ("request (9 tokens) exceeds the available context size", True),
        ("prompt too long; exceeded max context length by 4 tokens", True),
        ("context_length_exceeded", True),
    ],
)
def test_only_an_overflow_is_taken_for_one(words, overflow):
    assert (server_failure(500, words, "m", False, True).kind == "overflow") == overflow


@pytest.mark.parametrize(
    "opening", [b"HTTP/1.1 503 Busy\r\n\r\n", b"HTTP/1.1 503 Busy\r\nx: ", b"HTTP/1.1 200 OK\r\n\r\n"]
)
def test_a_trickle_does_not_outlive_the_timeout(opening):
    finished = []

    class Trickle(LoopbackHandler):
        def do_POST(self):
            self.wfile.write(opening)
            for _ in range(400):
                self.wfile.write(b" ")
                time.sleep(0.01)
            finished.append(True)

    with LoopbackServer(Trickle) as server, pytest.raises(AdvisorError) as raised:
        OllamaClient(server.url, RetryPolicy(timeout=0.1)).chat(MODEL, HELLO)
    assert raised.value.kind == "timeout" and not finished


@pytest.mark.slow
@pytest.mark.parametrize("step", [failure(503), answer("late", delay=60)])
def test_the_proxy_stops_when_its_caller_leaves(box, step):
    retries = RetryPolicy(attempts=10**6, max_wait=0.02, report=lambda _: None)
    body = json.dumps({"messages": HELLO}).encode()
    head = "POST /v1/chat/completions HTTP/1.1\r\nauthorization: Bearer t\r\n"
    head += f"content-length: {len(body)}\r\n\r\n"
    with ScriptedOllama(lambda _: step) as server:
        with GroundingProxy(0, "t", str(box.project), OllamaClient(server.url, retries)) as proxy:
            with socket.create_connection(("127.0.0.1", proxy.server_port)) as caller:
                caller.sendall(head.encode() + body)
                handler = threading.Thread(target=proxy.finish_request, args=proxy.get_request(), daemon=True)
                handler.start()
                wait_for(lambda: server.chats)
            handler.join(30)
        assert not handler.is_alive()


def test_faulty_settings_choose_no_model_and_no_program(box):
    box.write(box.config / "get-advice-config.json", '{"model": "local", "tools": "none", "tools": "all"}')
    with pytest.raises(UserError, match="twice"):
        load_preferences()
    for name, load in (("get-advice-config.json", load_preferences), ("consultants.toml", load_config)):
        (box.config / name).unlink(missing_ok=True)
        os.symlink(box.home / "unmounted" / name, box.config / name)
        with pytest.raises(UserError, match="link to a file that is missing"):
            load()
    box.write(box.config / "hookrack.json", '{"hooks": {"advisor": {"script": "/opt/own.py"},}}')
    with pytest.raises(AdvisorUnavailable, match="not valid JSON"):
        complete("private")
