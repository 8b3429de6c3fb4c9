"""The wrap-up crosses a compaction in the real client."""

import json
import re

from tests.support.client import Terminal, run_client
from tests.support.model import bash, reply, tool
from utils.journal import read_journal

OPENING = "Port the importer to Rust. Never touch the vendor folder."
MARK = "Wrap-up of this session"


def after_compaction(session):
    compacted_at = session.lane("compact")[-1]["_at"]
    return [json.dumps(request["messages"]) for request in session.lane() if request["_at"] > compacted_at]


def test_the_essentials_reach_the_first_request_after_an_automatic_compaction(box):
    box.install("precompact_wrapup", "wrapup_recovery")
    box.commit({"README": ""})
    script = [
        tool("ToolSearch", query="select:TaskCreate"),
        tool("TaskCreate", subject="Port the CSV reader", description="All of it"),
        tool("Write", file_path=str(box.project / "reader.rs"), content="// soon"),
        bash("while [ ! -e finished ]; do sleep 0.2; done", description="Wait", run_in_background=True),
        bash("sleep 0.5"),
        reply(bash("true"), input_tokens=990_000),
        bash("touch finished; sleep 1"),
        "done",
        "done again",
    ]
    env = {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}
    session = run_client(box, script, [OPENING, "anything else?"], allow=("Bash", "Write"), env=env)

    assert [payload["trigger"] for payload in session.payloads("PreCompact")] == ["auto"]
    first, *_, last = after_compaction(session)
    wrapup = first[first.index(MARK) :]
    assert f"In progress: {OPENING}" in wrapup
    assert r"## Constraints\n- Never touch the vendor folder." in wrapup
    assert r"## Next steps\n- #1 Port the CSV reader" in wrapup
    assert re.search(r"Running shell \w+: Wait", wrapup) and "Git: on main" in wrapup
    assert r"## Relevant files\n- reader.rs" in wrapup
    assert str(next(box.state.glob("sessions/*/wrapup.md"))) in wrapup
    assert (last.count(MARK), read_journal("errors")) == (1, [])


def test_restraints_cross_three_compactions_until_one_is_lifted(box):
    box.install("precompact_wrapup", "wrapup_recovery")
    prompts = ["Port the importer. Don't touch legacy/ for this task, and don't deploy tonight."]
    for request in ("Now write the exporter.", "Document both of them.", "You can touch legacy/ now."):
        prompts += ["/compact", request]
    session = run_client(box, ["done"] * 5, [*prompts, "/compact", "go on"])
    third, fourth = (json.dumps(request["messages"]).rpartition(MARK)[2] for request in session.lane()[-2:])
    assert "- Don't touch legacy/ for this task" in third and "- don't deploy tonight." in third
    assert "Port the importer" not in third
    assert "Don't touch legacy/" not in fourth and "- don't deploy tonight." in fourth


def test_without_session_start_it_comes_with_the_next_prompt(box):
    box.install("precompact_wrapup", "wrapup_recovery")
    settings = json.loads((box.config / "settings.json").read_bytes())
    del settings["hooks"]["SessionStart"]
    box.write(box.config / "settings.json", settings)
    session = run_client(box, ["a", "b", "c"], [OPENING, "/compact", "go on", "and again"])
    assert [request.count(MARK) for request in after_compaction(session)] == [1, 1]
    assert MARK not in json.dumps(session.lane("compact"))


def test_an_answered_question_and_an_approved_plan_are_key_decisions(box):
    box.install("precompact_wrapup")
    options = [{"label": name, "description": name} for name in ("Postgres", "SQLite")]
    question = {"question": "Which database?", "header": "DB", "multiSelect": False, "options": options}

    def write_plan(request):
        path = re.search(rf"{re.escape(str(box.config))}/plans/[\w-]+\.md", json.dumps(request))[0]
        return tool("Write", file_path=path, content="# Move the store\n\n1. Copy the rows")

    script = [
        tool("ToolSearch", query="select:AskUserQuestion,ExitPlanMode"),
        tool("AskUserQuestion", questions=[question]),
        write_plan,
        tool("ExitPlanMode"),
        "done",
    ]
    with Terminal(box, script, args=("--permission-mode", "plan")) as terminal:
        terminal.type("plan the move")
        terminal.press("Enter", r"1\. Postgres")
        terminal.press("Enter", r"❯ (1\. )?Yes")
        terminal.wait("Stop")
        terminal.type("/compact")
        terminal.wait("PostCompact")
    wrapup = next(box.state.glob("sessions/*/wrapup.md")).read_text(encoding="utf-8")
    assert "- Which database? → Postgres" in wrapup
    assert re.search(r"- Approved plan \(.*\.md\): Move the store; 1\. Copy the rows", wrapup)
