import time

import pytest

from hooks.session_learning_nudge import handle
from tests.support.events import event

TODAY = time.strftime("%Y-%m-%d.md")


@pytest.fixture(autouse=True)
def repo(box):
    box.git("init", "-qb", "main")
    box.git("config", "user.name", "Dev")
    box.git("config", "user.email", "Dev@example.com")
    box.configure("learnings", project=True, nudge=True)


def commit(box, subject="Add the parser", *options):
    box.git("commit", "-q", "--allow-empty", "-m", subject, *options)


def test_it_blocks_once_a_session(box):
    commit(box)
    reply = handle(event("Stop"))
    assert reply.action == "block" and f"brain/learnings/{TODAY}" in reply.text
    assert handle(event("Stop")) is None
    assert handle(event("Stop", session_id="another"))


@pytest.mark.parametrize(
    ("arguments", "nudges"),
    [
        (["Wipe the cache on logout"], True),
        (["Add a WIP limit to the board"], True),
        (["wip"], False),
        (["WIP: parser"], False),
        (["chore(api): wip"], False),
        (["Parser [wip]"], False),
        (["fixup! Add the parser"], False),
        (["Add it", "--author=Other <other.dev@example.com>"], False),
        (["Rebased today", "--date=2020-01-01T12:00:00"], False),
    ],
)
def test_which_commits_are_real(box, arguments, nudges):
    commit(box, *arguments)
    assert bool(handle(event("Stop"))) is nudges


def test_a_repository_with_no_commit():
    assert handle(event("Stop")) is None


def test_a_continued_stop_does_not_spend_the_nudge(box):
    commit(box)
    assert handle(event("Stop", stop_hook_active=True)) is None
    assert handle(event("Stop"))


def test_a_repository_that_has_not_opted_in(box):
    commit(box)
    (box.project / ".claude/hookrack.json").unlink()
    assert handle(event("Stop")) is None


@pytest.mark.parametrize(("content", "nudges"), [("- Use uv.\n", False), ("\ufeff# Today\r\n\r\n", True)])
def test_an_entry_in_todays_file(box, content, nudges):
    commit(box)
    box.configure("learnings", project=True, folder="my notes")
    box.write(f"my notes/{TODAY}", content)
    assert bool(handle(event("Stop"))) is nudges


@pytest.mark.slow
def test_a_capture_today_even_if_skipped(box):
    commit(box)
    box.run_hook("capture_learning", event("UserPromptSubmit", prompt="Never push to main."))
    box.hookrack("learnings", "skip", "--all")
    assert handle(event("Stop")) is None


def test_it_is_silent_if_the_marker_cannot_be_written(box):
    commit(box)
    box.write(box.state / "sessions", "a file in the folder's place")
    done = box.run_hook("session_learning_nudge", event("Stop"))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
