"""Stalls and requests to wrap up. The endings in turn_endings.txt are model-written and model-labelled."""

import random

import pytest

from tests.support.parts import ROOT
from utils.stops.stall import stall_form
from utils.stops.wrap_up import asks_to_wrap_up


def read_endings():
    sections = {}
    for line in (ROOT / "tests/cases/stops/turn_endings.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("[["):
            rows = sections[line.strip("[]")] = []
        elif line:
            rows.append(line.replace("\\n", "\n"))
    return sections


ENDINGS = read_endings()
REPORT = "The importer now streams its rows, and the suite passes. " * 10 + "\n\n"


def test_stalls_are_caught():
    assert [text for text in ENDINGS["stall"] if not stall_form(text)] == []


@pytest.mark.slow
@pytest.mark.parametrize("waiting", [False, True])
def test_fine_endings_pass(waiting):
    assert [text for text in ENDINGS["fine"] if stall_form(text, waiting)] == []


@pytest.mark.slow
def test_the_targets_hold_with_the_known_mistakes_counted():
    stalls, fine = ENDINGS["stall"] + ENDINGS["stall, missed"], ENDINGS["fine"] + ENDINGS["fine, blocked"]
    assert sum(bool(stall_form(text)) for text in stalls) >= 0.95 * len(stalls)
    assert sum(bool(stall_form(text)) for text in fine) <= 0.01 * len(fine)


@pytest.mark.parametrize(
    "frame", ["It said:\n\n> {}", "It said:\n```\n{}\n```", 'The log ends with "{}"', "{} Shall I go on?"]
)
def test_no_stall_survives_being_quoted_or_followed_by_a_question(frame):
    plain = [text for text in ENDINGS["stall"] if not set(text) & set('\n"`')]
    assert [text for text in plain if stall_form(frame.format(text))] == []


@pytest.mark.slow
def test_line_ends_and_curly_apostrophes_change_nothing():
    for text in ENDINGS["stall"] + ENDINGS["fine"]:
        saved = text.replace("\n", "\r\n").replace("'", "’") + " \r\n"
        assert stall_form(saved) == stall_form(text), text


@pytest.mark.slow
def test_a_report_before_a_fine_ending_does_not_make_it_a_stall():
    assert [text for text in ENDINGS["fine"] if stall_form(REPORT + text)] == []


@pytest.mark.parametrize(
    ("ending", "form"),
    [
        ("Let me check the config.", "let-me"),
        ("I'll add the index now.", "will"),
        ("Adding the index now.", "narration"),
        ("The same for the admin view:", "colon"),
        ("I'll keep going.", "will"),
        ("Moving on to the handlers.", "narration"),
        ("I'll add the index.", ""),
        ("Adding the index.", ""),
    ],
)
def test_after_a_long_report_only_a_plain_commitment_counts(ending, form):
    assert stall_form(ending)
    assert stall_form(2 * REPORT + ending) == form


def test_any_text_gets_a_verdict():
    chance = random.Random(1)
    pieces = (
        " ".join(ENDINGS["stall"][:80]).split() + list("`*_\"'(:,—\n\t>|#\ud800") + ["```", "\n- ", "I'll "]
    )
    forms = {stall_form(" ".join(chance.choices(pieces, k=chance.randrange(12)))) for _ in range(3000)}
    assert {"", "colon"} <= forms <= {"", "colon", "plan", "let-me", "will", "narration", "next-step"}
    assert stall_form("word " * 200_000 + "\nLet me check.") == "let-me"


@pytest.mark.parametrize(
    "prompt",
    [
        *("Let's wrap up.", "wrap it up please", "ok wrapup", "Let’s call it a day", "we're done"),
        *("That's enough for today", "ok that's all, thanks", "good work, let's end here"),
        *("stop", "Commit, then stop.", "Please stop here", "We can continue tomorrow", "I'm off to bed"),
        *("Find a good stopping point", "No more changes, wrap up", "pause for now", "we're done for today"),
    ],
)
def test_a_request_to_wrap_up(prompt):
    assert asks_to_wrap_up(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        *("Stop the server", "Don't wrap up yet", "Don't stop.", "Wrap it in a try block"),
        *("Fix the stop hook", "Fix the wrap-up hook", "Tell me when we're done with the build"),
        *("Run the tests before you wrap up", "Why did you stop?", "Add a pause button", "Rename `wrap up`"),
        *("Wrap this up in a function", "Keep going, do not stop here", "Never stop until it passes"),
        *("I'm going to bed, keep going until it's done", "Work through the night. Good night!"),
    ],
)
def test_no_request_to_wrap_up(prompt):
    assert not asks_to_wrap_up(prompt)
