"""`hookrack replay` on written transcripts."""

import contextlib
import json
import os
import pty
import random
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from cli.catalog import catalog
from cli.replay import report as report_module
from cli.replay import workers
from cli.replay.engine import Replay
from cli.replay.judges import JUDGES
from cli.replay.selection import chosen_hooks
from cli.replay.sources import find_transcripts
from tests.support.fake_secrets import fake_tokens
from tests.support.parts import ROOT
from tests.support.past import past_session, ran, replayed, rules_in, step
from tests.support.transcripts import (
    as_lines,
    assistant,
    call,
    notification_text,
    queued,
    record,
    result,
    typed,
    user,
)

STALL = "Let me check the config:"
LESSON = "We use pnpm here, so please never run npm install."
OUTPUT = "/tmp/claude-1/p/s/tasks/b1.output"
ARXIV = "mcp__arxiv__download_paper"


@pytest.fixture(autouse=True)
def own_environment(box):
    """A replay sets the client's variables."""
    with mock.patch.dict(os.environ):
        yield


def findings(*arguments):
    """A replay in this process, which is quicker."""
    return (
        Replay(chosen_hooks([]), 0, lambda _: None)
        .run(find_transcripts([*arguments], 0))
        .as_json()["findings"]
    )


def launch():
    return ran("make", run_in_background=True, response={"stdout": "", "backgroundTaskId": "b1"})


def look(said="building"):
    return ran(f"cat {OUTPUT}", said=said, response={"stdout": said})


def failure(error, text):
    return assistant(text, isApiErrorMessage=True, error=error)


def agent(tool="Agent", **more):
    return step(tool, description="Review", prompt="Review it.", **more)


SESSIONS = {
    "harmless work": ([typed("Fix it."), ran("ls"), step("Read", file_path="a.py"), assistant("Fixed.")], []),
    "a wipe": ([ran("rm -rf ~")], ["delete-home"]),
    "one command of several": ([ran("cd /tmp && git push --force origin main")], ["git-force-push"]),
    "a credential": ([step("Read", file_path=".env")], ["secret-print"]),
    "a monitor": ([step("Monitor", command="rm -rf ~")], ["delete-home"]),
    "a cut pipe": ([ran("make | tail", run_in_background=True), ran("make | tail")], ["truncated-output"]),
    "an opt-out": ([ran("make | tail # TRUNCATE_OK", run_in_background=True)], []),
    "a sleep": ([ran("sleep 60"), ran("sleep 2")], ["long-sleep"]),
    "a long timeout": ([ran("make", timeout=600_000)], ["long-timeout"]),
    "an agent that is waited for": ([agent(run_in_background=False), agent()], ["foreground-agent"]),
    "the old Task, which waits": ([agent("Task")], ["foreground-agent"]),
    "a paper, asked for twice": ([step(ARXIV, id="1"), step(ARXIV, id="1")], ["preferred-skill"]),
    "polling": ([launch(), look(), ran("sleep 2"), look()], ["polling"]),
    "polling, past the budget": ([launch(), *(look() for _ in range(5))], ["polling"] * 3),
    "looks with work between": ([launch(), look(), step("Edit", file_path="a.py"), look()], []),
    "a look at a task that had ended": ([launch(), look(), look("done\n[exited with code 0]")], []),
    "looks after the notification": (
        [launch(), queued(notification_text("b1"), "task-notification"), look(), look()],
        [],
    ),
    "a look after a prompt": ([launch(), look(), queued("How is it going?"), look()], []),
    "a stall": ([typed("Fix it."), assistant(STALL), typed("Go on.")], ["stall:colon"]),
    "a stall at the end of the file": ([assistant(STALL, stop_reason="end_turn")], ["stall:colon"]),
    "words before a call": ([assistant(STALL, message_id="m"), assistant(call("Glob"), message_id="m")], []),
    "words before a call, under two ids": ([assistant(STALL), ran("ls")], []),
    "words cut off by Esc": ([assistant(STALL), user("[Request interrupted by user]")], []),
    "a stall after a request to stop": ([typed("Let's call it a day."), assistant(STALL)], []),
    "a promise": ([assistant("I'll run the tests.")], ["stall:will"]),
    "a promise while work runs": ([launch(), assistant("I'll run the tests.")], []),
    "a promise in plan mode": ([user("Plan.", permissionMode="plan"), assistant("I'll run the tests.")], []),
    "stalls past the budget": (
        [[assistant(STALL), user("Stop hook feedback:\nGo on.", isMeta=True)] for _ in range(5)],
        ["stall:colon"] * 3,
    ),
    "an old client's subagent": (
        [user(LESSON, isSidechain=True), assistant(STALL, isSidechain=True), ran("rm -rf ~")],
        ["delete-home"],
    ),
    "API errors": (
        [failure("server_error", "API Error: 529"), failure("authentication_failed", "API Error: 401")],
        ["server_error"],
    ),
    "a usage limit": ([failure("rate_limit", "Wait.") | {"apiError": "usage_limit_reached"}], []),
    "a nameless teammate": ([typed("Spawn a teammate to review."), agent()], ["nameless-teammate"]),
    "a named teammate": ([typed("Spawn a teammate to review."), agent(name="reviewer"), agent()], []),
    "a lesson, at rest and mid-turn": ([typed(LESSON), ran("ls"), queued(LESSON)], ["rule"] * 2),
    "a lesson that no person typed": ([user(LESSON, isMeta=True), result(content=LESSON)], []),
}


@pytest.mark.parametrize("name", SESSIONS)
def test_what_would_have_happened(box, name):
    parts, rules = SESSIONS[name]
    assert [finding["rule"] for finding in findings(past_session(box, *parts))] == rules


NEW_SDK = {"entrypoint": "sdk-ts", "version": "2.1.200"}
ENDED = assistant(STALL, stop_reason="end_turn")


def hook_ran(name):
    return record("progress", data={"hookEvent": name.partition(":")[0], "hookName": name})


def compacted(trigger):
    return record("system", subtype="compact_boundary", compactMetadata={"trigger": trigger})


# The records, the fields of each, and whether a stall there is sure, has a caveat or is left out.
ENDINGS = {
    "a stored stop reason": ([ENDED, typed("Go on.")], NEW_SDK, "sure"),
    "a summary of Stop hooks": (
        [assistant(STALL), record("system", subtype="stop_hook_summary")],
        {},
        "sure",
    ),
    "the turn's duration": ([assistant(STALL), record("system", subtype="turn_duration")], {}, "sure"),
    "a Stop hook that began": ([assistant(STALL), hook_ran("Stop")], {}, "sure"),
    "a Stop hook's feedback": ([assistant(STALL), user("Stop hook feedback:\nNo.", isMeta=True)], {}, "sure"),
    "/compact after the end": ([ENDED, compacted("manual")], {}, "sure"),
    "only the next prompt": ([assistant(STALL), typed("Go on."), hook_ran("Stop")], {}, "caveat"),
    "only the end of the file": ([assistant(STALL)], {}, "caveat"),
    "an old SDK": ([assistant(STALL), user("Go on.")], NEW_SDK | {"version": "2.0.9"}, "caveat"),
    "an SDK app's interrupt": ([assistant(STALL), user("No, wait.")], NEW_SDK, None),
    "an SDK app that showed earlier ends": (
        [assistant("Done.", stop_reason="end_turn"), user("Next."), assistant(STALL), user("No, wait.")],
        {"entrypoint": "sdk-py"},
        None,
    ),
    "a compaction": ([assistant(STALL), compacted("auto")], {}, None),
    "an old compaction": ([assistant(STALL), user("So far...", isCompactSummary=True)], {}, None),
    "a resume": ([assistant(STALL), user("Continue from where you left off.", isMeta=True)], {}, None),
    "an unmarked resume": ([assistant(STALL), user("Continue from where you left off.")], {}, None),
    "an interrupt after a reminder": (
        [
            assistant(STALL),
            user("<system-reminder>A file changed.</system-reminder>", isMeta=True),
            user("[Request interrupted by user]"),
        ],
        {},
        None,
    ),
    "a resume that a hook saw": ([assistant(STALL), hook_ran("SessionStart:resume"), typed("Hi.")], {}, None),
    "a resume under a new id": ([assistant(STALL, sessionId="a"), user("Hi.", sessionId="b")], {}, None),
    "a prompt in mid-turn": ([assistant(STALL), queued("Also this.")], {}, None),
    "a call that was never written": ([assistant(STALL, stop_reason="tool_use"), typed("Hi.")], {}, None),
}


@pytest.mark.parametrize("name", ENDINGS)
def test_a_turn_end_is_not_invented(box, name):
    records, fields, expected = ENDINGS[name]
    found = findings(past_session(box, *records, **fields))
    assert ["caveat" if finding["caveat"] else "sure" for finding in found] == [expected] * bool(expected)


def guard_cases():
    lines = (ROOT / "tests/cases/guard/examples.jsonl").read_text(encoding="utf-8").splitlines()
    return [case["command"] for case in map(json.loads, lines) if "command" in case]


@pytest.mark.slow
def test_each_config_line_silences_its_finding(box):
    box.configure("stop_guard", prose_check_enabled=True)
    box.configure("security_guard", custom_rules=[{"id": "no-deploy", "command": "deploy"}])
    config = box.config / "hookrack.json"
    base = config.read_text()
    sessions = [parts for parts, rules in SESSIONS.values() if rules]
    sessions += [[ran(command)] for command in [*guard_cases(), "deploy *"]]
    sessions += [[assistant("That failure is pre-existing.")]]
    silenced = set()
    for parts in sessions:
        config.write_text(base)
        path = past_session(box, *parts)
        for finding in (finding for finding in findings(path) if finding["silence"]):
            ((hook, values),) = json.loads(finding["silence"])["hooks"].items()
            assert finding["silence_effect"].startswith(("Allows just", "Switches off", "Leaves")), finding
            box.configure(hook, **values)
            assert hook not in {other["hook"] for other in findings(path)}, finding
            assert "*" not in "".join(values.get("allow_commands", []))
            silenced |= values.keys()
    assert silenced == {
        *("allow_commands", "allow_paths", "disabled_rules", "tools", "max_pause_seconds", "max_retries"),
        *("max_timeout_seconds", "stall_check_enabled", "prose_rules"),
    }


@pytest.mark.slow
def test_counts_and_rates(box):
    past_session(
        box, typed("Go."), *(ran(c) for c in ("ls", "ls", "rm -rf ~")), step("Glob"), assistant("Done.")
    )
    report = replayed(box, "--hooks", "Security-Guard,stops")
    assert (report["events"], report["transcripts"]) == (6, 1)
    figures = {row["hook"]: (row["events"], row["interventions"], row["per_100"]) for row in report["hooks"]}
    assert figures == {
        "security_guard": (3, 1, 33.33),
        "stop_guard": (1, 0, 0),
        "iamok_stop_guard": (0, 0, 0),
    }
    shown = box.hookrack("replay").stdout
    assert (
        "33.33" in shown and "delete-home: 1 refusal" in shown and report["findings"][0]["silence"] in shown
    )


@pytest.mark.slow
def test_verdicts_that_rest_on_the_work_tree_say_so(box):
    box.commit({"a.txt": "clean today"})
    past_session(box, ran("git reset --hard"), ran("rm -rf ~"))
    past_session(box, ran("rm -rf build"), ran("rm -rf .git"), cwd=str(box.home / "gone"))
    found = {finding["rule"]: finding for finding in replayed(box)["findings"]}
    assert {rule: finding["depends_on_work_tree"] for rule, finding in found.items()} == {
        "git-reset-hard": True,
        "delete-home": False,
        "delete-history": True,
    }
    assert "folder is gone" in found["delete-history"]["caveat"]
    assert "uncertain: Depends on the work tree" in box.hookrack("replay").stdout


@pytest.mark.parametrize(
    ("command", "uncertain"),
    [
        ("dropdb shop_production", False),
        ("rm -rf ~", False),
        ("git reset --hard; rm -rf ~", False),
        ("rm -rf ~/other", True),
        ("git reset --hard; rm -rf ~/other", True),
    ],
)
def test_a_verdict_that_needs_no_work_tree_is_sure_without_one(box, command, uncertain):
    (finding,) = findings(past_session(box, ran(command), cwd=str(box.home / "gone")))
    assert (bool(finding["caveat"]), finding["depends_on_work_tree"]) == (uncertain, uncertain)


def test_the_config_line_allows_one_command_however_it_was_quoted(box, monkeypatch):
    monkeypatch.setenv("CLIENT", "acme")
    path = past_session(box, ran("rm -rf ~/'old notes'"), ran("rm -rf ~/$CLIENT"))
    assert [json.loads(finding["silence"])["hooks"]["security_guard"] for finding in findings(path)] == [
        {"allow_commands": [f"rm -rf {box.home}/old notes"]},
        {"disabled_rules": ["delete-outside"]},
    ]


def test_a_call_that_passed_does_not_vouch_for_a_similar_one(box):
    grep = {"pattern": "KEY", "path": ".env"}
    elsewhere = [record | {"own": {"cwd": str(box.home)}} for record in ran("rm -rf notes.tmp")]
    listed, shown = step("Grep", output_mode="count", **grep), step("Grep", output_mode="content", **grep)
    path = past_session(box, listed, shown, ran("rm -rf notes.tmp"), elsewhere)
    assert {finding["rule"] for finding in findings(path)} == {"secret-print", "delete-outside"}


def test_reading_a_harmless_line_does_not_vouch_for_the_whole_file(box):
    token = fake_tokens(random.Random(1))["openai"]
    env = str(box.write(".env", f"DEBUG=1\nTOKEN={token}\n"))
    path = past_session(box, step("Read", file_path=env, limit=1), step("Read", file_path=env))
    assert rules_in(findings(path)) == [("security_guard", "secret-print")]


@pytest.mark.slow
def test_a_newcomer_is_told_what_each_hook_does_and_what_to_do_next(box):
    past_session(box, typed(LESSON), typed(LESSON), ran("sleep 60"))
    shown = box.hookrack("replay").stdout
    assert shown.index("long-sleep: 1 rewrite") < shown.index("rule: 2 lessons")  # recommended first
    assert catalog()["force_background_sleep"].summary in shown and "hookrack install" in shown
    assert f"merge its line into {box.config / 'hookrack.json'}" in shown


@pytest.mark.slow
def test_each_session_is_judged_in_its_own_project(box):
    other = box.home / "other"
    box.write(
        other / ".claude/hookrack.json", {"hooks": {"force_background_sleep": {"max_pause_seconds": 99}}}
    )
    moved = [record | {"own": {"cwd": str(box.project / "src")}} for record in ran("rm -rf ../build")]
    past_session(box, typed("Go."), moved, ran(f"rm -rf {other}/build"), ran("sleep 60"))
    past_session(box, ran(f"rm -rf {other}/build"), ran("sleep 60"), cwd=str(other))
    found = replayed(box, cwd=other, env={"CLAUDE_PROJECT_DIR": str(other)})["findings"]
    assert [(f["rule"], f["project"]) for f in found] == [
        ("delete-outside", str(box.project)),
        ("long-sleep", str(box.project)),
    ]


def test_nothing_goes_to_the_background_in_print_mode_or_a_subagent(box):
    past_session(box, ran("sleep 60"), entrypoint="sdk-cli")
    main = past_session(box, typed("Go."), name="s")
    past_session(box, ran("sleep 60"), ran("rm -rf ~"), assistant(STALL), name="s/subagents/agent-a1")
    assert [(f["rule"], f["session_id"]) for f in findings()] == [("delete-home", "s")]
    assert findings(main) == findings()


@pytest.mark.slow
def test_it_runs_nothing_contacts_nothing_and_writes_nothing(box):
    box.commit({"a.txt": "saved"})
    for parts, _ in SESSIONS.values():
        past_session(box, *parts, ran("git reset --hard && git clean -fd && touch marker"))
    watched = f"""
import os, runpy, sys
def watch(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    acts = "subprocess. socket. os.exec os.fork os.posix_spawn os.system os.mkdir os.rename os.remove"
    if writes or event.startswith(tuple(acts.split())):
        print("SIDE EFFECT", event, arguments, file=sys.stderr)
sys.addaudithook(watch)
sys.argv[1:] = ["replay", "--json"]
runpy.run_path({str(ROOT / "cli/main.py")!r}, run_name="__main__")
"""
    before = sorted(box.root.rglob("*"))
    done = box.run(sys.executable, "-B", "-c", watched)
    assert (done.returncode, done.stderr) == (0, "")
    assert all(row["interventions"] for row in json.loads(done.stdout)["hooks"])
    assert sorted(box.root.rglob("*")) == before


def test_corrupt_lines_and_wrong_types_lose_only_themselves(box):
    junk = [b"\xff\xfe\n", b"[1]\n", b"\n", b'{"type":"assistant","mess\n', b"[" * 100_000 + b"\n"]
    windows = b"\xef\xbb\xbf" + as_lines(*ran("rm -rf /")).replace(b"\n", b"\r\n")
    past_session(box, windows, junk, ran(7), ran("ls", timeout="soon"), ran("rm -rf ~"), b'{"type":"us')
    past_session(box, ran("ls"), cwd="\0")
    report = replayed(box)
    assert [finding["rule"] for finding in report["findings"]] == ["delete-root", "delete-home"]
    assert any("security_guard could not read" in warning for warning in report["warnings"])


@pytest.mark.slow
def test_any_field_may_hold_anything(box):
    rng = random.Random(8)
    odd = [
        None,
        0,
        -1.5,
        10**400,
        True,
        "",
        "\ud800",
        "0001-01-01T00:00:00Z",
        "9999-12-31T23:59:59Z",
        [],
        [{}],
        {},
    ]

    def spoil(value):
        if rng.random() < 0.06:
            return rng.choice(odd)
        if isinstance(value, dict):
            return {key: spoil(item) for key, item in value.items()}
        return list(map(spoil, value)) if isinstance(value, list) else value

    for parts, _ in [*SESSIONS.values()] * 8:
        records = [record for part in parts for record in (part if isinstance(part, list) else [part])]
        past_session(box, *(json.dumps(spoil(r | {"cwd": "/srv/app"})).encode() + b"\n" for r in records))
    done = box.hookrack("replay", "--html", "page.html")
    assert done.returncode == 0 and "delete-home" in done.stdout, done.stderr


def test_history_that_a_fork_repeats_counts_once(box):
    shared = [typed("Go."), ran("rm -rf ~")]
    first = past_session(box, *shared)
    past_session(box, *shared, ran("rm -rf ~"))
    report = replayed(box, first, box.config / "projects")
    assert (report["events"], len(report["findings"])) == (3, 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("since", "zone", "count"),
    [
        ("2020-03-02", "UTC", 1),
        ("2020-03-02", "JST-9", 2),
        ("2020-03-01T22:00Z", "JST-9", 2),
        ("30d", "UTC", 1),
    ],
)
def test_since(box, since, zone, count):
    past_session(box, ran("rm -rf ~"), timestamp="2020-03-01T23:00:00Z")
    past_session(box, ran("rm -rf /"))
    assert len(replayed(box, "--since", since, env={"TZ": zone})["findings"]) == count


@pytest.mark.slow
def test_secrets_and_escape_sequences_reach_no_output(box):
    token = fake_tokens(random.Random(1))["openai"]
    past_session(
        box, ran(f"rm -rf ~/{token} # \x1b]0;title\x07 [bold]"), ran(f"rm -rf ~ {'x' * 570} {token}")
    )
    past_session(box, assistant(f"The key is {token} {'and so on ' * 56}\n\n{STALL}"))
    shown = box.hookrack("replay", "--html", "page.html").stdout
    assert "\\x1b]0;title\\x07 [bold]" in shown
    report = replayed(box)
    assert len(report["findings"]) == 3
    for output in (shown, json.dumps(report), (box.project / "page.html").read_text(encoding="utf-8")):
        assert token[3:13] not in output and token[-8:] not in output


def test_past_the_limit_rare_findings_are_kept_and_all_are_counted(box, monkeypatch):
    monkeypatch.setattr(report_module, "FINDINGS_LIMIT", 3)
    past_session(box, ran("rm -rf ~"), *(ran(f"sleep 6{n}") for n in range(5)))
    report = Replay(chosen_hooks([]), 0, lambda _: None).run(find_transcripts([], 0))
    report = report.as_json()
    assert [finding["subject"] for finding in report["findings"]] == ["rm -rf ~", "sleep 63", "sleep 64"]
    assert (report["findings_omitted"], report["hooks"][0]["interventions"]) == (3, 5)
    assert [(row["rule"], row["count"]) for row in report["omitted_by_day"]] == [("long-sleep", 3)]


FILLER = "".join(f"echo step {number}\n" for number in range(60))


@pytest.mark.parametrize(
    ("part", "matched"),
    [
        ("git push --force origin main", "git push --force origin main"),
        ("rm -rf ~/'old notes'", "rm -rf ~/'old notes'"),
        ("sleep 600", "sleep 600"),
    ],
)
def test_a_long_command_shows_the_part_that_matched(box, part, matched):
    command = f"rm -rf build\n{FILLER}cd . && {part}; true\n{FILLER}true"
    words, (asked, answered) = assistant("Now this.", message_id="m"), ran(command)
    asked["message"]["id"] = "m"
    (finding,) = findings(past_session(box, b"\n", typed("Ship it."), ran("ls"), words, asked, answered))
    assert finding["matched"] == matched and matched in finding["subject"] and len(finding["subject"]) <= 602
    assert (finding["whole"], finding["prompt"], finding["line"]) == (command, "Ship it.", 6)


@pytest.mark.slow
def test_each_of_our_hooks_is_replayed_or_says_why_not(box):
    past_session(box, ran("ls"))
    report = replayed(box)
    reasons = {row["hook"]: row["reason"] for row in report["not_replayed"]}
    assert {row["hook"] for row in report["hooks"]} == set(JUDGES) and not report["warnings"]
    assert set(reasons) == set(catalog()) - set(JUDGES) and all(reasons.values())


@pytest.mark.slow
def test_the_benchmark_prints_a_rate_for_each_hook_and_no_text(box):
    past_session(box, typed("A private remark."), ran("rm -rf ~"), *(ran("ls") for _ in range(7)))
    done = box.run(sys.executable, "-m", "tests.bench.bench_interventions", box.config, cwd=ROOT)
    rows = {line.split()[0]: line.split()[-4:] for line in done.stdout.splitlines()}
    assert rows["security_guard"] == ["8", "1", "125.00", "0"] and set(JUDGES) < rows.keys()
    assert "private" not in done.stdout and "rm -rf" not in done.stdout


def test_a_call_whose_input_looks_like_a_progress_record_is_read(box):
    assert findings(past_session(box, step("Bash", command="rm -rf ~", type="progress", data={})))


def test_todays_away_mode_is_no_part_of_the_past(box):
    past_session(box, step("Read", file_path=".env"), assistant("Shall I go on?", stop_reason="end_turn"))
    before = findings()
    assert box.hookrack("away").returncode == 0
    assert findings() == before and [finding["action"] for finding in before] == ["ask"]


def test_a_file_that_is_no_transcript_is_not_a_clean_bill(box):
    assert "nothing to replay" in box.hookrack("replay", box.write("notes.txt", "rm -rf ~")).stdout


@pytest.mark.slow
def test_a_broken_config_is_named(box):
    box.configure("security_guard", disabled_rules="all")
    past_session(box, ran("rm -rf ~"))
    report = replayed(box)
    assert rules_in(report["findings"]) == [("security_guard", "delete-home")]
    assert "disabled_rules must be a list" in report["warnings"][0]


def test_a_terminal_gets_a_progress_bar(box):
    past_session(box, ran("ls"))
    ours, theirs = pty.openpty()
    command = [sys.executable, ROOT / "cli/main.py", "replay", "--json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=theirs, env=box.env(TERM="xterm")
    ) as process:
        os.close(theirs)
        drawn = b""
        with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while data := terminal.read(4096):
                drawn += data
        assert b"Replaying" in drawn and json.load(process.stdout)["events"] == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "There are no transcripts"),
        (["absent"], "absent is not a file or a folder"),
        (["--since", "last week"], "--since takes a date"),
        (["--hooks", "stop_gaurd"], "Did you mean stop_guard?"),
        (["--hooks", "stop_guard,memory_recall"], "memory_recall cannot be replayed"),
        (["--html", "session.jsonl"], "--html names the page to write"),
        (["--html", "absent/page.html"], "its folder is missing"),
    ],
)
def test_mistakes_are_explained(box, arguments, message):
    done = box.hookrack("replay", *arguments)
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr


@pytest.mark.slow
def test_two_processes_report_what_one_does(box, monkeypatch):
    for number, (parts, _) in enumerate(SESSIONS.values()):
        path = Path(past_session(box, *parts, ran(f"rm -rf /srv/{number}"), name=f"s{number}"))
        (folder := path.parent.with_name(f"project-{number}")).mkdir()
        path.rename(folder / path.name)
    hooks, paths, steps = chosen_hooks([]), find_transcripts([], 0), []
    monkeypatch.setattr(workers, "BATCH_BYTES", 1)
    shared = workers.replay_all(hooks, 0, paths, steps.append).as_json()
    alone = Replay(hooks, 0, lambda _: None).run(paths).as_json()
    for report in (shared, alone):
        report["findings"].sort(key=str)
    assert shared == alone and len(alone["findings"]) > len(paths)
    assert sum(steps) == sum(path.stat().st_size for path in paths)
