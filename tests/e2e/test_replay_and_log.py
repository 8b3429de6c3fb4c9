"""Replay and the log against the real client. Unstopped, each command only touches the sandbox."""

import json

from tests.support.client import run_client
from tests.support.model import api_error, bash
from tests.support.past import replayed, rules_in

SCRIPT = [
    bash("git status --short"),
    bash("git reset --hard"),
    bash("seq 9 | tail -1", run_in_background=True),
    bash("git checkout -- draft.txt"),
    "Let me check the config:",
    "All is in order.",
]
EXPECTED = [
    ("security_guard", "git-reset-hard"),
    ("no_tail_head_pipes", "truncated-output"),
    ("security_guard", "git-overwrite"),
    ("stop_guard", "stall:colon"),
]


def logged(box, *arguments):
    return json.loads(box.hookrack("log", "--json", *arguments).stdout)


def test_replay_foretells_what_the_installed_hooks_then_log(box):
    box.commit({"draft.txt": "committed"})
    run_client(box, [*SCRIPT, "Noted."])
    foretold = replayed(box)["findings"]
    assert rules_in(foretold) == EXPECTED and not box.state.exists()

    box.install("security_guard", "no_tail_head_pipes", "stop_guard")
    box.write("draft.txt", "uncommitted")
    session = run_client(box, SCRIPT)
    decisions = logged(box, "--session", session.session_id)
    assert [(d["action"], d["rule"], d["subject"]) for d in decisions] == [
        (f["action"], f["rule"], f["subject"]) for f in foretold
    ]
    assert decisions[2]["action"] == "saved" and "undo" in box.hookrack("log").stdout

    again = replayed(box, session.transcript_path)
    sent = sum(len(session.payloads(name)) for name in ("UserPromptSubmit", "PreToolUse", "Stop"))
    assert (again["events"], rules_in(again["findings"])) == (sent, EXPECTED)


def test_a_fork_adds_only_its_own_events(box):
    box.commit({"draft.txt": "committed"})
    first = run_client(box, [bash("git reset --hard"), "Done."])
    fork = run_client(box, ["Still done."], args=("--resume", first.session_id, "--fork-session"))
    assert "git reset --hard" in fork.transcript_path.read_text() and fork.session_id != first.session_id
    report = replayed(box)
    assert (report["events"], rules_in(report["findings"])) == (5, EXPECTED[:1])


def test_a_rewrite_an_opt_out_and_a_resume_are_logged_and_silence_is_not(box):
    box.install("force_background_bash", "iamok_stop_guard")
    box.configure("force_background_bash", when_unattended=True)
    box.configure("iamok_stop_guard", first_delay_seconds=0)
    run_client(box, [bash("true"), "Done."])
    assert not (box.state / "logs").exists()

    kept = bash("true # KEEP_FOREGROUND", timeout=90_000)
    run_client(box, [kept, api_error(500), bash("true", timeout=90_000), "Done.", "Done."], results=2)
    assert [(decision["action"], decision["rule"]) for decision in logged(box)] == [
        ("opt-out", "long-timeout"),
        ("wake", "server_error"),
        ("rewrite", "long-timeout"),
    ]
    sums = {row["hook"]: (row["interventions"], row["opt_outs"]) for row in logged(box, "--stats")["hooks"]}
    assert sums == {"force_background_bash": (1, 1), "iamok_stop_guard": (1, 0)}
