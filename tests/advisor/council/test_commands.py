"""Configuration, the reading verbs, mistakes, the doctor's check and the evaluation."""

import json
import os
import pty
import re
import subprocess
import sys
import time

import pytest

from advisor.council.config import load_config, save_effort, save_role
from advisor.council.questions import PROJECT, QUESTIONS
from advisor.council.record import Record, find_record
from advisor.council.tiers import TIERS
from cli.doctor.checks.consultants import check
from tests.support.council import CONSULTANTS, ScriptedCouncil, council_json, furnish, run_council
from tests.support.ollama import CHAT_MODEL, PLAIN_MODEL, call, failure, unused_host
from utils.errors import UserError

COMMENTED = """\
# My council
effort = "low"  # for now

[critic]  # the strict one
model = "old"  # why not
extra_models = [
    "a",  # fast
    "b",  # thorough
]
"""


@pytest.mark.parametrize("spelling", [COMMENTED, "\ufeff" + COMMENTED.replace("\n", "\r\n")])
def test_edits_keep_comments(box, spelling):
    path = box.config / "consultants.toml"
    path.write_bytes(spelling.encode())
    save_effort(TIERS["xhigh"])
    save_role("critic", "new", ["c", "b"], ["A:latest"], False)
    save_role("researcher", None, ["d"], [], False)
    text, config = path.read_text(encoding="utf-8"), load_config()
    assert all(
        f"# {words}" in text for words in ("My council", "for now", "the strict one", "why not", "thorough")
    )
    assert (config.tier.name, config.roles["critic"].model) == ("xhigh", "new")
    assert [config.roles[role].extra_models for role in ("critic", "researcher")] == [("b", "c"), ("d",)]
    saved = path.read_bytes().decode()
    assert saved[0] == spelling[0] and saved.count("\r\n") == saved.count("\n") * ("\r" in spelling)


@pytest.mark.parametrize(
    "text",
    [
        'critic.model = "x"  # mine\nplanner.model = "y"\ncritic.extra_models = ["a"]\n',
        'critic.model = "x"  # mine\nplanner.model = "y"\n',
        'critic = { extra_models = ["a", "b"] }  # mine',
        '[critic]\nextra_models = [\n  # mine\n  "a",  # fast\n  "b"\n]\n',
    ],
)
def test_extras_are_replaced_in_any_layout(box, text):
    path = box.write(box.config / "consultants.toml", text)
    save_role("critic", "new", ["c", "d"], [], True)
    assert load_config().roles["critic"].extra_models == ("c", "d") and "# mine" in path.read_text()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[critic\n", "line 1"),
        ("[critics]\n", "'critics' is not a setting"),
        ('critic = "a"\n', "must be a block"),
        ('[critic]\nextra_models = "a"\n', "must be a list"),
        ("[critic]\nmax_in_flight = 2\n", r"not a setting of \[critic\]"),
        ("max_in_flight = true\n", "whole number"),
        ("deadline_minutes = nan\n", "deadline_minutes"),
        ("version = 2\n", "Upgrade"),
    ],
)
def test_a_bad_file_is_named_and_left_alone(box, text, words):
    path = box.write(box.config / "consultants.toml", text)
    for use in (load_config, lambda: save_role("critic", None, ["a"], [], False)):
        with pytest.raises(UserError, match=f"consultants.toml.*{words}"):
            use()
    assert path.read_text(encoding="utf-8") == text


@pytest.mark.slow
def test_unconfigured_roles_use_the_advisors_model_and_tools(box):
    box.write(box.config / "get-advice-config.json", {"model": "mine", "context": 4096, "tools": "read_file"})
    with ScriptedCouncil() as server:
        change = ["set-role", "Critic", "--model=far:cloud", "--clear-extras", "--add-model=b"]
        shown = council_json(box, server.url, "config", *change)
        assert council_json(box, server.url, "config", "set-effort", "HIGH")["effort"] == "high"
        done = council_json(box, server.url, "consult", "--wait", stdin="Why?")
    assert shown["roles"]["critic"] == {"model": "far:cloud", "extra_models": ["b"], "from_advisor": False}
    assert done["effort"] == "high" and "leave this machine" in done["warnings"][0]
    used = {(request["model"], request["options"].get("num_ctx")) for request in server.chats}
    assert used == {("mine", 4096), ("far:cloud", None)}
    assert len(server.of("researcher")[0]["tools"]) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["consult", "--message", " "], "no message"),
        (["consult", "--message=Why?", "--effort=huge"], "xmax"),
        (["consult", "--message=Why?", "--cwd=nowhere"], "not a folder"),
        (["consult", "--message=Why?"], "ollama serve"),
        (["follow-up", "--message=Why?"], "no consultation yet"),
        (["status", "../.."], "no consultation ../.."),
        (["config", "set-role", "critic", "--remove-model=z"], "not among"),
        (["config", "set-role", "critic", "--add-model=auto"], "must have a name"),
    ],
)
def test_mistakes_are_explained_and_start_nothing(box, arguments, words):
    furnish(box)
    assert words in council_json(box, unused_host(), *arguments)["error"]
    assert not (box.project / ".claude-hooks").exists()


@pytest.mark.slow
def test_reading_a_record_from_a_subfolder(box):
    furnish(box)
    box.git("init", "-q")
    with ScriptedCouncil() as server:
        done = council_json(box, server.url, "consult", "--message=[red]Why\x1b[0m?", "--wait")

    def read(*arguments):
        return run_council(box, server.url, *arguments, cwd=box.project / "shop")

    filters = ["--filter", "role=researcher", "--filter", "kind=tool_call"]
    (row,) = map(json.loads, read("show", done["sid"], "--raw", *filters, "--limit=1").stdout.splitlines())
    assert (row["tool"], row["input"]) == ("read_file", {"path": "shop/cart.py"}) and "LIMIT" in row["output"]
    assert "There are: node_enter" in read("show", "--filter=kind=tool").stderr
    assert "No rows match" in read("show", "--filter=lane=\udce9", f"--limit={10**30}").stdout
    assert read("result").stdout == done["summary"]
    assert re.search(r"researcher +1 +2 +dig +done +2 +1 ", read("status").stdout)
    box.write(".claude-hooks/consultants/torn/metadata.json", "{")
    listed = read("list").stdout.splitlines()
    assert listed[1].split()[:2] == ["torn", "unreadable"]
    assert listed[2].split() == [done["sid"], "completed", "medium", r"[red]Why\x1b[0m?"]


def test_a_record_with_a_link_is_refused(box):
    metadata = {"status": "failed", "question": "Why?", "effort": "low", "created_at": 1.0}
    path = box.write(".claude-hooks/consultants/cloned/metadata.json", metadata)
    path.with_name("summary.md").symlink_to(box.write("notes.txt"))
    with pytest.raises(UserError, match="symbolic link"):
        find_record(".", None).metadata()


@pytest.mark.slow
def test_a_terminal_gets_a_live_table(box):
    furnish(box)
    ours, theirs = pty.openpty()
    with ScriptedCouncil() as server, os.fdopen(ours, "rb", 0) as terminal:
        command = [sys.executable, CONSULTANTS, "consult", "--message=Why?", "--wait"]
        env = box.env(OLLAMA_HOST=server.url, TERM="xterm", COLUMNS="120")
        process = subprocess.Popen(command, stdout=theirs, stderr=theirs, env=env)
        os.close(theirs)
        shown = b""
        while b"at effort medium." not in shown:
            shown += terminal.read(65536)
        assert process.wait() == 0
    assert re.search(rb"(?s)researcher +1 +2 +dig +done.*Twelve, by", shown)


@pytest.mark.slow
def test_doctor(box, monkeypatch):
    assert list(check(".")) == []
    furnish(box)
    models = dict.fromkeys("plan dig judge judge-b write write-b write-c".split(), CHAT_MODEL)
    with ScriptedCouncil(models | {"dig-b": PLAIN_MODEL}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        toolless, absent = check(".")
        assert "dig-b cannot call tools" in toolless.message
        assert "critic's model judge-c" in absent.message and "set-role critic" in absent.fix
        server.models |= {"dig-b": CHAT_MODEL, "judge-c": CHAT_MODEL}
        assert list(check(".")) == []
    furnish(box, 'effort = "huge"')
    (problem,) = check(".")
    assert "consultants.toml: 'huge' is not an effort" in problem.message


def test_the_answer_key_points_at_its_facts():
    for question in QUESTIONS:
        for part in question.parts:
            assert re.search(part.fact, PROJECT[part.path].splitlines()[part.line - 1], re.IGNORECASE)
            assert not re.search(part.fact, question.text + PROJECT["README.md"], re.IGNORECASE)


@pytest.mark.slow
def test_eval_tells_a_good_model_from_a_sloppy_and_a_broken_one(box):
    def step(good, sloppy):
        def reply(request):
            brief = request["messages"][1]["content"]
            question = next(question for question in QUESTIONS if question.text in brief)
            if request["model"] == "broken":
                return failure(400, "out of order")
            if request.get("tools") and len(request["messages"]) == 2:
                return call("read_file", path=question.parts[0].path)
            return (good if request["model"] == "good" else sloppy)(question, brief)

        return reply

    answers = step(
        lambda question, _: " ".join(part.report for part in question.parts),
        lambda question, _: " ".join(f"{part.claim} (made_up.py:1)" for part in question.parts),
    )
    steps = {
        "planner": step(
            lambda q, _: "".join(f"- {part.topic}\n" for part in q.parts),
            lambda q, _: f"1. {q.text}\n2. {q.text}",
        ),
        "critic": step(lambda q, brief: "NOT READY" if q.flawed in brief else "READY", lambda *_: "READY"),
    }
    with ScriptedCouncil(researcher=answers, synthesizer=answers, **steps) as server:
        models = council_json(box, server.url, "eval", "good,sloppy", "broken")["models"]
        partial = run_council(box, server.url, "eval", "good", "--role=critic", "--questions=1").stdout
    grades = ["".join(role["grade"] for role in model["roles"].values()) for model in models]
    assert grades == ["AAAA", "FCFC", "FFFF"]
    assert [model["verdict"] for model in models] == ["ready", "evaluated-only", "evaluated-only"]
    assert (
        models[0]["roles"]["researcher"]["tokens"] == 4 * 2 * 110 and "out of order" in models[2]["errors"][0]
    )
    assert re.search(r"good +A 100% +220 +\d+ +evaluated-only", partial)


@pytest.mark.slow
def test_cleanup_removes_only_what_is_old_and_over(box):
    def saved(status, days):
        record = Record.create(str(box.project))
        record.save({"status": status, "question": "Why?", "effort": "low", "created_at": 1.0})
        os.utime(record.path("metadata.json"), (0, time.time() - days * 86400))
        return record

    old, died, recent, running, newer = map(
        saved, ("completed", "running") * 2 + ("failed",), (40, 40, 1, 40, 40)
    )
    newer.write("metadata.json", '{"version": 2}')
    with running.lock("worker.lock"):
        for arguments, left in ((["--dry-run"], 5), ([], 3)):
            answer = council_json(box, unused_host(), "cleanup", "--days", "30", *arguments)
            assert answer["sids"] == sorted([old.sid, died.sid]) and "newer hookrack" in answer["warnings"][0]
            assert len(os.listdir(os.path.dirname(old.folder))) == left
    assert all(os.path.exists(record.path("metadata.json")) for record in (recent, running, newer))
