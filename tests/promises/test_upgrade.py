"""Both promises at once: a home that a release was used in works on, with no repair, after `git pull`."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.promises.release import RELEASES, ReleasedClone, json_fields
from tests.support.client import run_client
from tests.support.council import ScriptedCouncil, furnish
from tests.support.model import bash
from tests.support.ollama import ScriptedOllama
from tests.support.transcripts import append_records, assistant, call, result, typed

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("release", RELEASES)]

LESSON = "From now on, always use pnpm in this repository, never npm."
MEMORY = "The staging database is reached through the bastion tunnel."
HOOKRACK, BACKUP = "cli/main.py", "hooks/backup_conversations.py"
ADVISOR, CONSULTANTS = "advisor/claude_advisor.py", "advisor/claude_consultants.py"
READING_COMMANDS = (
    "list; doctor; explain --rules; explain dropdb; log; log --stats; replay; learnings list --related; "
    "memory list; memory search bastion; memory add Indent-with-tabs"
)


def payload(box, event, **fields):
    return json.dumps({"hook_event_name": event, "session_id": "s1", "cwd": str(box.project), **fields})


def hookrack_json(clone, line):
    return json.loads(clone.run(HOOKRACK, *line.split(), "--json"))


@pytest.mark.client
@pytest.mark.parametrize("style", ["--no-fast", "--fast"])
def test_released_entries_and_skills_run_the_new_code(box, release, style):
    clone = ReleasedClone(box, release)
    box.commit({"notes.txt": "committed"})
    box.write("notes.txt", "uncommitted")
    clone.run(HOOKRACK, "install", style)
    clone.run(HOOKRACK, "install", style, "memory")
    clone.run(HOOKRACK, "memory", "add", MEMORY)
    box.configure(
        "security_guard", custom_rules=[{"id": "no-mkdir", "command": "mkdir", "reason": "Not here."}]
    )
    settings = (box.config / "settings.json").read_bytes()
    skill = (box.config / "skills/reflect/SKILL.md").read_text(encoding="utf-8")

    clone.upgrade()
    script = [bash("git reset --hard"), bash("mkdir made"), "Let me check the config:", "Done."]
    session = run_client(box, script, f"How is the staging database reached, by the bastion tunnel? {LESSON}")
    assert [run for run in session.hook_runs if run["exit_code"]] == []
    assert (box.project / "notes.txt").read_text() == "uncommitted" and not (box.project / "made").exists()
    assert session.model_saw(MEMORY) and session.model_saw("Not here.")
    assert len(session.payloads("Stop")) == 2
    assert "pnpm" in box.run("sh", "-c", re.search(r"^.* learnings list .*$", skill, re.MULTILINE)[0]).stdout
    assert (box.config / "settings.json").read_bytes() == settings
    assert hookrack_json(clone, "doctor")["problems"] == []

    clone.run(HOOKRACK, "uninstall")
    assert "hookrack" not in (box.config / "settings.json").read_text(encoding="utf-8")


def test_released_state_opens_whole_and_json_keeps_its_fields(box, release):
    clone = ReleasedClone(box, release)
    box.commit({"notes.txt": "committed"})
    box.configure("backup_conversations", to=str(box.root / "backup"))
    talk = [typed("Tidy up."), assistant(call("Bash", command="dropdb shop")), result(), assistant("Done.")]
    transcript = Path(append_records(box.config / "projects/project/s1.jsonl", *talk))
    clone.run(HOOKRACK, "install", "security_guard")
    clone.run(HOOKRACK, "memory", "add", MEMORY)
    clone.run(HOOKRACK, "memory", "export", box.root / "memories.json")
    clone.run("hooks/capture_learning.py", stdin=payload(box, "UserPromptSubmit", prompt=LESSON))
    refused = payload(box, "PreToolUse", tool_name="Bash", tool_input={"command": "dropdb shop"})
    clone.run("hooks/security_guard.py", stdin=refused)

    def answers():
        found = {line: hookrack_json(clone, line) for line in READING_COMMANDS.split("; ")}
        return found | {
            flag: json.loads(clone.run(BACKUP, "--json", *flag.split())) for flag in ("", "--status")
        }

    before = answers()
    clone.upgrade()
    clone.run(BACKUP, "--restore", box.root / "restored")
    assert (box.root / "restored/projects/project/s1.jsonl").read_bytes() == transcript.read_bytes()
    append_records(transcript, typed("Thanks."))
    after = answers()
    for line, old in before.items():
        assert sorted(json_fields(old) - json_fields(after[line])) == [], line
    for line, text in {
        "log": "dropdb shop",
        "learnings list --related": "pnpm",
        "memory search bastion": MEMORY,
    }.items():
        assert text in json.dumps(before[line]) and text in json.dumps(after[line]), line

    [memory] = [found for found in after["memory list"] if found["text"] == MEMORY]
    clone.run(HOOKRACK, "memory", "forget", memory["id"])
    assert MEMORY not in clone.run(HOOKRACK, "memory", "list", "--json")
    clone.run(HOOKRACK, "memory", "import", box.root / "memories.json")
    assert MEMORY in clone.run(HOOKRACK, "memory", "list", "--json")
    assert list(box.state.rglob("*.corrupt-*")) == []


def test_a_released_conversation_with_the_advisor_goes_on(box, release):
    clone = ReleasedClone(box, release)
    with ScriptedOllama(["Use a queue.", "A bounded one."]) as server:

        def advisor(*arguments):
            return json.loads(clone.run(ADVISOR, *arguments, env={"OLLAMA_HOST": server.url}))

        def answers(message):
            turn = advisor("turn", "design", "--message", message)
            return {"turn": turn} | {verb: advisor(verb) for verb in ("get-model", "get-effort", "get-tools")}

        advisor("set-model", "scripted")
        before = answers("Which structure?")
        clone.upgrade()
        after = answers("Which kind?")
    assert sorted(json_fields(before) - json_fields(after)) == []
    assert after["turn"]["reply"] == "A bounded one."
    assert all(said in json.dumps(server.chats[-1]) for said in ("Which structure?", "Use a queue."))


def test_a_released_consultation_opens_and_takes_a_follow_up(box, release):
    clone = ReleasedClone(box, release)
    furnish(box)
    with ScriptedCouncil() as server:

        def council(*arguments):
            return json.loads(clone.run(CONSULTANTS, *arguments, "--json", env={"OLLAMA_HOST": server.url}))

        def answers():
            with closing(sqlite3.connect(Path(first["folder"], "transcript.db"))) as database:
                events = database.execute("SELECT count(*) FROM events").fetchone()
            shown = {verb: council(verb, first["sid"]) for verb in ("status", "result", "show")}
            return events, shown | {"list": council("list"), "config": council("config", "show")}

        first = council("consult", "--message", "What is the limit?", "--effort", "low", "--wait")
        events, before = answers()
        clone.upgrade()
        assert answers()[0] == events and sorted(json_fields(before) - json_fields(answers()[1])) == []
        assert "Twelve" in json.dumps(council("result", first["sid"]))
        assert council("follow-up", first["sid"], "--message", "Why?", "--wait")["ok"]
        assert "What is the limit?" in json.dumps(server.chats[-1])
