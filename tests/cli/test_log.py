"""`hookrack log` on decisions recorded as hooks record them."""

import ast
import json
import random
import shlex
import time

import pytest

from cli.log.wording import ACTION_NAMES
from tests.support.fake_secrets import fake_tokens
from tests.support.parts import ROOT
from utils.journal import journal_paths
from utils.protocol import (
    Event,
    add_context,
    approve,
    ask,
    block,
    deny,
    mask_output,
    opted_out,
    record_decision,
    rewrite,
    saved_first,
    wake,
)

pytestmark = pytest.mark.slow


def decide(hook, reply, command="make", session="abc-1"):
    payload = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
    record_decision(hook, Event(payload | {"session_id": session, "cwd": "/srv/shop"}), reply)


def logged(box, *arguments):
    done = box.hookrack("log", "--json", *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def write_older_file(box, *lines):
    box.write(
        journal_paths("decisions")[0], "\n".join(x if isinstance(x, str) else json.dumps(x) for x in lines)
    )


def test_an_empty_log_says_so_and_creates_nothing(box):
    assert "No hook has stepped in yet" in box.hookrack("log", "--stats").stdout
    assert logged(box) == [] and logged(box, "--stats")["decisions"] == 0
    assert not box.state.exists()


def test_every_kind_of_decision_is_shown_with_its_rule(box):
    replies = {
        "refusal [a]": deny("Do this instead.", "a"),
        "question [b]": ask("Sure?", "b"),
        "rewrite [c]": rewrite({}, "Moved.", "c"),
        "block [d]": block("Go on.", "d"),
        "resume [e]": wake("Go on.", "e"),
        "opt-out [f]": opted_out("f"),
        "approval [g]": approve("From your phone.", "g"),
        "masked output [h]": mask_output({}, "Masked.", "h"),
    }
    for reply in replies.values():
        decide("some_hook", reply)
    lines = box.hookrack("log").stdout.splitlines()
    assert [line.split("  ")[1:] for line in lines[::2]] == [["some_hook", kind, "shop"] for kind in replies]
    assert set(lines[1::2]) == {"    make"}
    assert "> Do this instead." in box.hookrack("log", "--full").stdout


def test_saved_work_and_recalled_memories_are_shown_with_what_the_agent_was_told(box):
    decide("security_guard", saved_first("`hookrack undo` brings it back.", "git-clean"), "git clean -fd")
    memories = "\n".join(f"- Memory {number}." for number in range(7))
    decide("memory_recall", add_context(f"From earlier sessions:\n{memories}", rule="recall"), "")
    shown = box.hookrack("log").stdout
    assert "saved first, then allowed [git-clean]" in shown and "> `hookrack undo` brings" in shown
    assert "note for the agent [recall]" in shown and "    - Memory 4.\n    and 2 more" in shown
    assert "Saved first  Notes for the agent" in box.hookrack("log", "--stats").stdout


def test_every_action_has_words():
    source = ast.parse((ROOT / "utils/protocol.py").read_text(encoding="utf-8"))
    declared = next(
        n for n in ast.walk(source) if isinstance(n, ast.Assign) and ast.unparse(n)[:7] == "Action "
    )
    assert set(ast.literal_eval(declared.value.slice)) == set(ACTION_NAMES)


@pytest.mark.parametrize(
    ("arguments", "rules"),
    [
        ([], "old abc"),
        (["--since", "1h"], " abc"),
        (["--hooks", "Stop-Guard"], " c"),
        (["--hooks", "safety,retired"], "old ab"),
        (["--session", "xy"], " b"),
        (["--rule", "A"], " a"),
        (["-n", "2"], " bc"),
    ],
)
def test_filters(box, arguments, rules):
    write_older_file(box, {"at": time.time() - 7200, "hook": "retired", "action": "deny", "rule": "old"})
    decide("security_guard", deny("No.", "a"))
    decide("security_guard", deny("No.", "b"), session="xyz-2")
    decide("stop_guard", block("Go on.", "c"))
    assert "".join(decision["rule"] for decision in logged(box, *arguments)) == rules.replace(" ", "")


def test_a_long_log_shows_its_end(box):
    for number in range(32):
        decide("some_hook", deny("No."), f"step-{number}.")
    shown = box.hookrack("log").stdout
    assert "step-1." not in shown and "step-2." in shown and "latest 30 of 32" in shown
    assert "step-0." in box.hookrack("log", "-n", "0").stdout and len(logged(box)) == 32


def test_stats_sum_by_local_day_and_hook(box):
    midnight = 1_600_041_600  # 2020-09-14 in UTC
    hours = [("a", -10), ("a", -1), ("b", 1), ("a", 2)]
    write_older_file(box, *({"at": midnight + h * 3600, "hook": hook, "action": "deny"} for hook, h in hours))
    stats = json.loads(box.hookrack("log", "--stats", "--json", env={"TZ": "JST-9"}).stdout)
    assert [(row["day"], row["hook"], row["interventions"]) for row in stats["days"]] == [
        ("2020-09-13", "a", 1),
        ("2020-09-14", "a", 2),
        ("2020-09-14", "b", 1),
    ]
    assert [(row["hook"], row["actions"]) for row in stats["hooks"]] == [
        ("a", {"deny": 3}),
        ("b", {"deny": 1}),
    ]


def test_stats_point_at_rules_that_are_overridden_often(box):
    for rule, refusals, opt_outs in [("git-clean", 4, 3), ("db-drop", 10, 3), ("crontab", 2, 2)]:
        tagged = ask("For the user to decide.", rule)
        tagged.overridden = True
        for reply in [deny("No.", rule)] * refusals + [tagged] * opt_outs:
            decide("security_guard", reply)
    (often,) = logged(box, "--stats")["often_overridden"]
    assert (often["rule"], often["interventions"], often["opt_outs"]) == ("git-clean", 4, 3)
    shown = box.hookrack("log", "--stats").stdout
    assert "[git-clean]: 3 opt-outs to 4 interventions" in shown
    assert '{"hooks": {"security_guard": {"disabled_rules": ["git-clean"]}}}' in shown
    look = shlex.split(shown.partition("look: hookrack log")[2].splitlines()[0])
    assert [decision["rule"] for decision in logged(box, *look)] == ["git-clean"] * 7
    assert "question after an opt-out" in box.hookrack("log").stdout


@pytest.mark.parametrize("arguments", [[], ["--full"], ["--stats"], ["--json"]])
def test_damage_secrets_and_escape_sequences_do_no_harm(box, arguments):
    odd = [
        {"at": at, "hook": 5, "subject": [], "rule": "\x1b[2J"} for at in ("now", None, 1e99, 10**400, 1.5)
    ]
    write_older_file(box, '{"at": 1, "ho', "[]", *odd)
    token = fake_tokens(random.Random(3))["openai"]
    decide("some_hook", deny(f"Not {token}", "[/bold]"), f"curl -H 'Authorization: Bearer {token}' \x1b[2J")
    done = box.hookrack("log", *arguments)
    assert done.returncode == 0 and "[/bold]" in done.stdout, done.stderr
    assert token[3:13] not in done.stdout and "\x1b" not in done.stdout


def test_a_mistyped_hook_is_named(box):
    done = box.hookrack("log", "--hooks", "stop_gaurd")
    assert done.returncode == 1 and "Did you mean stop_guard?" in done.stderr


def test_a_hook_that_ran_twice_on_one_call_is_shown_once(box):
    for call_id in ("toolu_1", "toolu_1", "toolu_2"):
        record_decision("no_tail_head_pipes", Event({"tool_use_id": call_id}), deny("No."))
    assert len(logged(box)) == 2
