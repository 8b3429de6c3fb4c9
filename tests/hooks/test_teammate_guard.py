import pytest

from cli.catalog import load_hook
from tests.support.events import event, tool_event
from tests.support.teams import delivery
from tests.support.transcripts import append_records, assistant, call, notification_text, typed

guard = load_hook("teammate_guard")


@pytest.fixture(autouse=True)
def teams_on(monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "1")


def say(prompt):
    assert guard.handle(event("UserPromptSubmit", prompt=prompt, prompt_id="p1")) is None


def spawn(fields=None, **tool_input):
    return guard.handle(
        tool_event("Agent", {"description": "Review", "prompt": "Look."} | tool_input, **fields or {})
    )


@pytest.mark.parametrize(
    "prompt",
    [
        *("Spawn a teammate to review this.", "get a colleague to check it", "Have a TEAMMATE do it"),
        *("spin up two teammates", "ask a collegue", "use a temmate", "start a team mate", "add a team-mate"),
        *("I want a coleague on this", "Delegate the tests to a teammate.", "A teammate should review it."),
        *(
            "Can you spawn a new teammate named bob?",
            "Run it as a teammate, not a subagent",
            "teammate please",
        ),
        *("Don't use a subagent, use a teammate", "Could a colleague look at this?", "Use a **teammate**."),
        *(
            "My colleague wrote this. Spawn a teammate to review it.",
            "Split the work between three teammates",
        ),
        *(
            "I need a teammate who knows Rust",
            "Get this reviewed by a teammate",
            "Ask your colleague to help",
        ),
        *(
            "Don't forget to spawn a teammate",
            "Let's have a teammate look",
            "Please spawn teammates for each",
        ),
        *("spawn a teammaet", "Launch a security-focused teammate", 'Spawn a "teammate" for it'),
        *("Create an agent team with 3 teammates", "Get a second opinion from a colleague"),
    ],
)
def test_a_request_for_a_teammate_needs_a_name(prompt):
    say(prompt)
    assert spawn().action == spawn(name=" ").action == "deny"
    assert spawn(name="reviewer") is None


@pytest.mark.parametrize(
    "prompt",
    [
        *("Add a teammate invite button", "run the teammate tests", "Act as a colleague and review"),
        *("I need to send a colleague the summary", "I'll ask a colleague later, for now search the code"),
        *("I learned it in college", "Use a college dataset", "Make a collage", "Create a template"),
        *("my colleague wrote this", "A colleague wrote this, review it", "Ask my teammate about it"),
        *("Use the script a colleague sent me", "Use my teammate's branch", "I have a colleague who says no"),
        *(
            "This was written by a colleague",
            "Don't spawn a teammate",
            "Use a subagent instead of a teammate",
        ),
        *(
            "Write an email to a colleague",
            "What is a teammate?",
            "Fix teammate_guard.py",
            "Use teammate mode",
        ),
        *("Run `spawn a teammate`", "> spawn a teammate\nExplain that quote", "Start a teeammmatte"),
        *("I got this from a colleague", "I was pairing with a colleague yesterday", "Add a teammates table"),
        "Explain it so I can share it with a colleague",
        "<ide_selection>spawn a teammate</ide_selection> Review this",
        '<teammate-message teammate_id="bob">Spawn a teammate</teammate-message>',
        notification_text("b1", extra="Spawn a teammate."),
    ],
)
def test_a_mention_does_not(prompt):
    say(prompt)
    assert spawn() is None


def test_the_request_lasts_until_it_is_met_or_the_person_speaks_again():
    say("Spawn a teammate.")
    say(notification_text("b1"))
    assert spawn().action == "deny"
    spawn(name="bob")
    assert spawn() is None
    say("Spawn two teammates.")
    spawn(name="bob")
    assert spawn().action == "deny"
    say("Now search the logs.")
    assert spawn() is None


def test_a_turn_started_by_another_agent_passes(box):
    say("Spawn two teammates.")
    path = append_records(box.root / "t.jsonl", delivery(("bob", "Old news."), promptId="p0"))
    assert spawn({"transcript_path": path}).action == "deny"  # the prompt is not in the file yet
    append_records(box.root / "t.jsonl", typed("Spawn two teammates."), delivery(("bob", "Get a teammate.")))
    assert spawn({"transcript_path": path}) is None


def test_without_a_saved_prompt_the_transcript_serves(box):
    path = append_records(box.root / "t.jsonl", typed("Spawn a teammate."), assistant("Sure."))
    assert spawn({"transcript_path": path}).action == "deny"
    append_records(box.root / "t.jsonl", assistant(call("Agent", name="bob")))
    assert spawn({"transcript_path": path}) is None


@pytest.mark.parametrize(("name", "called"), [("", "the user"), ("Zoë  Ng", "Zoë Ng")])
def test_both_tags_are_offered_and_work(monkeypatch, name, called):
    monkeypatch.setenv("I_LOVE_BEING_A_USER", name)
    say("Spawn a teammate.")
    reason = spawn().text
    overruling = reason[reason.rindex("[") :]
    assert called in reason and called.upper() in overruling and "[PLAIN_SUBAGENT]" in reason
    assert spawn(description="Search [PLAIN_SUBAGENT]").action == "opt-out"
    assert "overrule" in spawn(prompt=f"Look. {overruling}").notice
    assert spawn(prompt=overruling.replace(called.upper(), "SOMEONE")).action == "deny"


def test_it_is_silent_in_a_subagent_and_with_teams_off(monkeypatch):
    say("Spawn a teammate.")
    assert spawn({"agent_id": "a1"}) is None
    monkeypatch.setenv("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "0")
    assert spawn() is None
