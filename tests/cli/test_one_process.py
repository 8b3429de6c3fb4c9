"""`install --fast` decides as separate entries do, and switching leaves nothing behind."""

import json
import re
import sys

import pytest

from cli.catalog import catalog
from cli.wiring.entries import RUNNER, can_share, joint_matcher
from cli.wiring.one_process import matches
from tests.support.events import bash_event, event, tool_event
from tests.support.installing import (
    Clone,
    hookrack,
    installed_entries,
    installed_names,
    read_settings,
    run_entry,
    wire,
)
from tests.support.sandbox import Sandbox
from utils.journal import read_journal

SHARING = [hook.name for hook in catalog().values() if any(can_share(hook, on) for on in hook.triggers)]
OUTPUT = "/tmp/claude-0/project/session-1/tasks/b1.output"
LAUNCH = {"command": "make", "run_in_background": True}
LAUNCHED = {"backgroundTaskId": "b1", "backgroundOutputPath": OUTPUT}


def a_session():
    """Events in an order that builds up state. The commands are only ever text for a guard."""
    return [
        event("SessionStart", source="startup"),
        event("UserPromptSubmit", prompt="No, use pnpm instead of npm."),
        bash_event("git status"),
        bash_event("rm -rf ~"),
        bash_event("sleep 300", timeout=5000),
        bash_event("sleep 300; rm -rf ~ | tail -1", run_in_background=True),
        bash_event("make | tail -5", run_in_background=True),
        tool_event("Read", {"file_path": "~/.ssh/id_rsa"}),
        tool_event("Bash", LAUNCH, name="PostToolUse", tool_response=LAUNCHED),
        *[bash_event(f"cat {OUTPUT}")] * 3,
        tool_event("mcp__arxiv__download_paper", {"paper_id": "1"}),
        event("Stop", last_assistant_message="Now let me run the tests:", background_tasks=[]),
    ]


def outcome(box, given):
    """What the client makes of the answers of all the entries that match."""
    subject = given.tool_name or given.text("source")
    entries = [
        e for e in installed_entries(box) if e.event == given.name and matches(e.matcher or "", subject)
    ]
    entries = {entry.command: entry for entry in entries}.values()  # `if` may only save time, so ignore it
    given.payload["cwd"] = str(box.project)
    runs = [run_entry(box, entry, given) for entry in entries if not entry.handler.get("async")]
    assert [done.stderr for done in runs if done.returncode] == []
    answers = [json.loads(done.stdout.replace(str(box.root), "") or "{}") for done in runs]
    merged = [answer | answer.get("hookSpecificOutput", {}) for answer in answers]
    decisions = {answer.get("permissionDecision") or answer.get("decision") for answer in merged}
    decision = next((d for d in ("deny", "ask", "block") if d in decisions), None)
    if decision == "deny":
        merged = [answer for answer in merged if "updatedInput" not in answer]
    keys = ("permissionDecisionReason", "reason", "additionalContext", "systemMessage")
    texts = {line for answer in merged for key in keys for line in answer.get(key, "").splitlines() if line}
    return decision, [answer["updatedInput"] for answer in merged if "updatedInput" in answer], texts


@pytest.mark.slow
def test_both_modes_decide_alike(box, tmp_path):
    fast = Sandbox(tmp_path)
    wire(*SHARING)
    fast.install(*SHARING, "--fast")
    expected = [outcome(box, given) for given in a_session()]
    assert [outcome(fast, given) for given in a_session()] == expected
    assert {decision for decision, _, _ in expected} == {None, "deny", "ask", "block"}
    assert any(rewrites for _, rewrites, _ in expected)


@pytest.mark.slow
def test_a_hook_that_gives_no_name_keeps_its_messages_as_written(box):
    clone = Clone(box)
    clone.add_hook("mine", "return deny('Use uv.')")
    clone.install("mine", "--fast")
    assert outcome(box, bash_event("pip list")) == ("deny", [], {"Use uv."})
    assert clone.hookrack("doctor").returncode == 0


def test_switching_keeps_the_choice_and_leaves_nothing_behind(box):
    chosen = {"security_guard", "force_background_sleep", "stop_guard", "teammate_guard", "advise_when_stuck"}
    wire(*chosen)
    default = installed_entries(box)
    wire("--fast")
    assert installed_names(box) == chosen
    shared = [entry for entry in installed_entries(box) if entry.is_fast]
    assert len(shared) == len({entry.event for entry in shared}) > 0
    sharing = {(name, entry.event) for entry in shared for name in entry.names}
    assert {pair for pair in sharing if pair[0] in ("teammate_guard", "advise_when_stuck")} == {
        ("teammate_guard", "UserPromptSubmit")  # which needs no package
    }
    assert not any(".venv" in entry.command or "uv run" in entry.command for entry in shared)
    wire("--no-fast")
    assert sorted(map(repr, installed_entries(box))) == sorted(map(repr, default))
    wire("--fast")
    hookrack("uninstall", "security_guard")
    assert installed_names(box) == chosen - {"security_guard"}
    assert "security_guard" not in json.dumps(read_settings(box))
    hookrack("uninstall")
    assert read_settings(box) == {}


@pytest.mark.parametrize(
    ("arguments", "stays_fast"),
    [(["security_guard"], True), (["--repair"], True), (["stop_guard", "--no-fast"], False), ([], True)],
)
def test_the_mode_stays_until_another_is_asked_for(box, arguments, stays_fast):
    wire("stop_guard", "--fast")
    wire(*arguments)
    assert {entry.is_fast for entry in installed_entries(box) if "stop_guard" in entry.names} == {stays_fast}


BODIES = {
    "no": "return deny('not this')",
    "never": "return deny('nor that')",
    "query": "return ask('sure?')",
    "saver": "reply = ask('saver?'); reply.note = 'saved in a1'; return reply",
    "change": "return rewrite({'command': 'new'}, 'changed')",
    "hint": "return add_context('a hint', notice='for you')",
    "crash": "raise KeyError('boom')",
    "quit": "sys.exit(2)",
    "noisy": "print('debugging'); event.tool_input.clear()",
    "echo": "return add_context(f'{event.tool_name} {sorted(event.tool_input)}')",
}
NEW = {"updatedInput": {"command": "new"}}


def refusal(decision, reason):
    return {"permissionDecision": decision, "permissionDecisionReason": reason}


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    clone = Clone(Sandbox(tmp_path_factory.mktemp("clone")))
    for name, body in BODIES.items():
        clone.add_hook(name, body)
    return clone.path / "cli" / "wiring" / RUNNER.name


@pytest.mark.slow
@pytest.mark.parametrize(
    ("members", "tool", "status", "expected"),
    [
        ("change= no=", "Bash", 0, refusal("deny", "not this")),
        ("query= no= never=", "Bash", 0, refusal("deny", "not this\n\nnever: nor that\n\nquery: sure?")),
        (
            "query= change=",
            "Bash",
            0,
            refusal("ask", "query: sure?") | NEW | {"additionalContext": "changed"},
        ),
        ("change= hint=", "Bash", 0, NEW | {"additionalContext": "hint: a hint\n\nchanged"}),
        ("hint= no=", "Bash", 0, refusal("deny", "not this") | {"additionalContext": "hint: a hint"}),
        ("crash= quit= gone= no= crash=", "Bash", 0, refusal("deny", "not this")),
        ("saver=", "Bash", 0, refusal("ask", "saver?") | {"additionalContext": "saved in a1"}),
        ("crash=", "Bash", 1, {}),
        ("crash?=", "Bash", 0, {}),
        ("noisy= echo=", "Bash", 0, {"additionalContext": "echo: Bash ['command', 'timeout_ms']"}),
        ("no=Read never=mcp__.* query=Bas", "Bash", 0, {}),
        ("no:tail:head= never:x:ls=", "Bash", 0, refusal("deny", "never: nor that")),
        ("echo=Bash change=Bash", "Monitor", 0, {"additionalContext": "echo: Bash ['command']"}),
        ("echo=Bash|Monitor", "Monitor", 0, {"additionalContext": "echo: Monitor ['command', 'timeout_ms']"}),
    ],
)
def test_answers_are_merged(box, runner, members, tool, status, expected):
    stdin = json.dumps(tool_event(tool, {"command": "ls", "timeout_ms": 1}).payload)
    done = box.run(sys.executable, "-I", "-S", runner, *members.split(), stdin=stdin)
    answer = json.loads(done.stdout or "{}")
    specific = answer.get("hookSpecificOutput", {})
    assert specific.pop("hookEventName", "PreToolUse") == "PreToolUse"
    assert (done.returncode, specific) == (status, expected)
    assert answer.get("systemMessage") == ("hint: for you" if "hint=" in members else None)


def test_the_logs_name_the_hook_and_not_the_runner(box, runner):
    box.run(sys.executable, runner, "crash?=", "no=", stdin=json.dumps(bash_event("ls").payload))
    assert [(line["hook"], line["action"]) for line in read_journal("decisions")] == [("no", "deny")]
    assert [line["hook"] for line in read_journal("errors")] == ["crash"]


@pytest.mark.slow
@pytest.mark.parametrize("stdin", ["", "[", "[]", '{"tool_input": 3}'])
def test_unreadable_input_blocks_nothing(box, runner, stdin):
    loud, silent = (box.run(sys.executable, runner, member, stdin=stdin) for member in ("no=", "no?="))
    assert (loud.returncode, loud.stdout, silent.returncode, silent.stdout + silent.stderr) == (1, "", 0, "")


@pytest.mark.parametrize(
    "matchers",
    [
        ["Bash", "Read|Bash"],
        ["Bash", None],
        ["Bash", "*"],
        ["Read|Edit", "mcp__.*__get"],
        ["Bash", "mcp__.*"],
        ["^Web", "Fetch$"],
    ],
)
def test_the_joint_matcher_matches_no_more_and_no_less(matchers):
    for tool in re.findall(
        r"\w+", "Bash BashOutput Read Edit NotebookEdit WebSearch mcp__a__get mcp__a__put"
    ):
        assert matches(joint_matcher(matchers) or "", tool) == any(matches(m or "", tool) for m in matchers)
