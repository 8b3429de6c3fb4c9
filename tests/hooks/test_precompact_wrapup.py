import itertools
import random
import re
from pathlib import Path

import pytest

from hooks.precompact_wrapup import handle
from tests.support.events import bash_event, event
from tests.support.fake_secrets import fake_tokens
from tests.support.parts import ROOT
from tests.support.transcripts import append_records, assistant, call, queued, result, typed, user
from utils.snapshots.store import latest_snapshots
from utils.state import session_state_path
from utils.wrapup.handover import take_handover

CALL_NUMBERS = itertools.count()


def used(name, response=None, content="ok", is_error=False, **tool_input):
    call_id = f"toolu_{next(CALL_NUMBERS)}"
    return assistant(call(name, call_id, **tool_input)), result(call_id, content, response, is_error)


def sections(text):
    parts = re.split(r"(?m)^## (.+)\n", text)[1:]
    return {
        name: re.findall(r"(?m)^- (.*)", body) for name, body in zip(parts[::2], parts[1::2], strict=True)
    }


def wrapup_text():
    return Path(session_state_path("session-1", "wrapup.md")).read_text(encoding="utf-8")


@pytest.fixture
def compact(box):
    def run(*records, **fields):
        path = append_records(box.tmp / "session.jsonl", *records)
        assert handle(event("PreCompact", transcript_path=path, **fields)) is None
        return sections(wrapup_text())

    return run


def test_the_sections_are_the_shipped_templates(compact):
    template = (ROOT / "skills/status-template.md").read_text(encoding="utf-8")
    assert list(compact()) == list(sections(template))


def test_only_the_request_of_this_turn_is_the_goal(compact):
    command = user("<command-name>/compact</command-name><command-args>keep the tab rule</command-args>")
    status = compact(
        typed("hi"),
        typed("Port the importer to Rust."),
        assistant("Ported."),
        typed("Start on the CSV reader."),
        *used("Read", file_path="/a.rs"),
        queued("Handle empty files too."),
        user("Search for every caller.", isSidechain=True),
    )
    current = ["In progress: Handle empty files too.", "In progress: Start on the CSV reader."]
    assert status["Goal"] == [*current, "Earlier, and may be done: Port the importer to Rust."]
    assert sections(take_handover("session-1"))["Goal"] == current
    assert compact(assistant("Both done."), command)["Goal"][0].startswith("Already answered")
    compact(typed("commit"), *used("Bash", command="git status"))
    assert "Goal" not in sections(take_handover("session-1"))


@pytest.mark.parametrize("arguments", ["", "12"])
def test_work_on_a_slash_command_does_not_reopen_an_answered_request(compact, arguments):
    command = user(f"<command-name>/review</command-name><command-args>{arguments}</command-args>")
    compact(typed("Port the importer to Rust."), assistant("Ported."), command, *used("Read", file_path="/a"))
    assert "Port the importer" not in take_handover("session-1")


def test_restraints_outlast_three_compactions_and_end_when_lifted(compact):
    restraints = ["Don't touch legacy/ for this task.", "For now leave the payment tests alone."]
    compact(typed(f"Port the importer. {' '.join(restraints)}"), assistant("Ported."))
    for number in range(3):
        compact(*(typed(f"Skip step{number}x{n}.") for n in range(20)))
        essentials = sections(take_handover("session-1"))
        assert list(essentials)[:2] == ["Critical context", "Constraints"]
        assert essentials["Constraints"][:2] == restraints[::-1]
    compact(typed("You can touch legacy/ now."))
    essentials = take_handover("session-1")
    assert restraints[0] not in essentials and restraints[1] in essentials


def test_each_section_has_its_source(box, compact):
    status = compact(
        typed("Port the importer. We use pnpm here, not npm."),
        *used("Edit", file_path=str(box.project / "src/a.rs")),
        *used("Write", file_path="/denied.rs", is_error=True),
        *used("Read", file_path="/read.rs"),
        *used("TaskCreate", {"task": {"id": "1"}}, subject="Read CSV"),
        *used("TaskCreate", content="Task #2 created successfully: Write docs", subject="Write docs"),
        *used("TaskCreate", {"task": {"id": "3"}}, subject="Write JSON"),
        *used("TaskUpdate", taskId="1", status="completed"),
        *used("TaskUpdate", taskId="3", status="in_progress"),
        *used("Bash", content="[main (root-commit) 1a2b3c4] Add the reader", command="git -C ../x commit"),
        *used("ExitPlanMode", plan="# Rejected", is_error=True),
        *used("ExitPlanMode", {"plan": "# Port\n\n- read\n- write", "filePath": "/p.md"}),
        *used("AskUserQuestion", {"answers": {"Which crate?": "csv"}}),
        *used("Bash", {"backgroundTaskId": "b1"}, command="cargo watch", description="Watch"),
        custom_instructions="the tab rule",
    )
    assert status["Constraints"] == ["We use pnpm here, not npm."]
    assert status["Progress"] == ["Commit 1a2b3c4: Add the reader", "Done: Read CSV"]
    assert status["Key decisions"] == ["Which crate? → csv", "Approved plan (/p.md): Port; read; write"]
    assert status["Next steps"] == ["#3 Write JSON (in progress)", "#2 Write docs"]
    assert status["Critical context"][:2] == [
        "Asked to keep at this compaction: the tab rule",
        "Running shell b1: Watch (`cargo watch`)",
    ]
    assert status["Relevant files"] == ["src/a.rs"]


def test_git_state_and_the_commits_of_this_session(box, compact):
    old = {
        "GIT_COMMITTER_DATE": "2020-01-01T12:00:00",
        "GIT_COMMITTER_NAME": "Dev",
        "EMAIL": "dev@example.com",
    }
    box.git("init", "-qb", "main")
    box.run("git", "commit", "--allow-empty", "-m", "Before", env=old | {"GIT_AUTHOR_NAME": "Dev"})
    opening = typed("Port the importer to Rust.")
    box.commit({"a.txt": "1"}, "Made quietly")
    box.write("a.txt", "2")
    box.write(".git/MERGE_HEAD", box.git("rev-parse", "HEAD~"))
    status = compact(opening)
    head = box.git("rev-parse", "--short=7", "HEAD").strip()
    assert status["Progress"] == [f"Commit {head}: Made quietly"]
    assert status["Critical context"][:3] == [
        f"Git: on main, at {head} Made quietly",
        "A merge is in progress.",
        "Uncommitted (1): M a.txt",
    ]


def test_the_latest_snapshot_is_named(box, compact):
    box.commit({"a.txt": "1"})
    box.write("a.txt", "2")
    assert box.run_hook("snapshot_work", bash_event("git checkout .", cwd=str(box.project))).returncode == 0
    (record,) = latest_snapshots(str(box.project))
    line = compact()["Critical context"][2]
    assert line.startswith(f"Latest snapshot: {record['id']}") and "before `git checkout .`" in line


def test_a_later_compaction_merges_into_the_earlier_status(box, compact):
    todos = [{"content": "Read", "status": "pending"}, {"content": "Write", "status": "pending"}]
    compact(typed("Port the importer. Never push to main."), *used("TodoWrite", todos=todos))
    (box.tmp / "session.jsonl").unlink()  # so that the earlier part can only come from the status
    todos[0]["status"] = "completed"
    status = compact(typed("Now the exporter."), *used("TodoWrite", todos=todos[:1]))
    assert status["Goal"][-1].endswith("Port the importer. Never push to main.")
    assert status["Constraints"] == ["Never push to main."]
    assert (status["Progress"], status["Next steps"]) == (["Done: Read"], ["Nothing recorded."])
    assert compact() == status


def test_a_call_whose_result_was_not_yet_written_is_not_lost(compact):
    edit, answer = used("Edit", file_path="/late.py")
    assert compact(typed("Port the importer."), edit)["Relevant files"] == ["Nothing recorded."]
    assert compact(answer)["Relevant files"] == ["/late.py"]


@pytest.mark.slow
def test_it_stays_bounded(compact):
    long = "word " * 400
    for batch in range(2):
        records = []
        for n in range(80 * batch, 80 * batch + 80):
            records += [typed(f"Never edit module{n} by hand {long[:900]}")]
            records += used("Edit", file_path=f"/{n}/{long}")
            records += used("TaskCreate", {"task": {"id": n + 1}}, subject=f"{n} {long}")
            records += used("Bash", content=f"[main 1a2b3c4] {n} {long}", command="git commit")
            records += used("AskUserQuestion", {"answers": {f"{n} {long}": long}})
        status = compact(*records)
        assert [len(items) for items in status.values()] == [1, 40, 6, 50, 15, 30, 60]
        essentials = take_handover("session-1")
        assert len(essentials) < 9000 and list(sections(essentials)) == list(status)


def test_no_secret_is_written(box, compact):
    secret = fake_tokens(random.Random(1))["github"]
    box.commit({"a": ""}, f"Use {secret}")
    compact(
        typed(f"{'x ' * 590}{secret} is cut in half by the limit"),
        typed(f"Always deploy with {secret}."),
        *used("Edit", file_path=f"/{secret}"),
        *used("TaskCreate", {"task": {"id": "1"}}, subject=secret),
        *used("AskUserQuestion", {"answers": {secret: secret}}),
        *used("ExitPlanMode", plan=secret),
        *used("Bash", {"backgroundTaskId": "b1"}, command=f"deploy {secret}"),
        custom_instructions=secret,
    )
    written = b"".join(path.read_bytes() for path in box.state.rglob("*") if path.is_file())
    assert b"[REDACTED]" in written and secret[:12].encode() not in written


def test_as_a_process_it_prints_nothing_even_without_a_transcript(box):
    done = box.run_hook("precompact_wrapup", event("PreCompact", transcript_path="/no/such/file"))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert sections(wrapup_text())["Goal"] == ["Nothing recorded."]


def test_a_subagents_compaction_is_left_alone(box):
    handle(event("PreCompact", agent_id="a1"))
    assert not box.stored_state()


def test_a_rule_in_any_words_reaches_the_model_but_a_finished_request_does_not(compact):
    rules = [
        "tests/fixtures is sacred",
        "Run the tests before every commit.",
        "Bitte die Migrationen nicht ändern.",
        "it has to work on Python 3.8",
    ]
    compact(typed("Port the importer to Rust."), *map(typed, rules), assistant("Ported."))
    for _ in range(3):
        compact(typed("thanks, now add sorting"), assistant("Added."), typed("no just commit and push"))
    compact(assistant("Pushed."), typed("Why is it slow?"))
    essentials = take_handover("session-1")
    assert sorted(sections(essentials)["Key decisions"]) == sorted(f"The user said: {rule}" for rule in rules)
    assert "Port the importer" not in essentials and "sorting" not in essentials


def test_a_lifting_in_any_words_reaches_the_model(compact):
    lifting = "Turns out we own that folder after all, do what you need."
    compact(typed("Don't touch legacy/."), typed(lifting), assistant("Done."), typed("Now the exporter."))
    assert lifting in take_handover("session-1")
