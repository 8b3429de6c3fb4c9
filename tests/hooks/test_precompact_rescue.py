import pytest

from tests.support.events import event
from tests.support.transcripts import append_records, assistant, queued, result, typed, user
from utils.journal import read_journal
from utils.learning.queue import LessonQueue

REJECTION = (
    "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
)


def rescue(box, *records):
    path = append_records(box.tmp / "session.jsonl", *records)
    done = box.run_hook("precompact_rescue", event("PreCompact", transcript_path=path))
    assert (done.returncode, done.stdout, done.stderr, read_journal("errors")) == (0, "", "", [])
    return [item["text"] for item in LessonQueue("").items()]


def test_only_what_the_person_typed_is_rescued(box):
    found = rescue(
        box,
        typed("Never edit typed.py by hand."),
        queued("Never edit midturn.py by hand."),
        result(content=REJECTION + "Never edit rejected.py by hand.", is_error=True),
        b'{"torn": \n',
        assistant("Never edit reply.py by hand."),
        result(content="the user said: Never edit output.py by hand."),
        user("Never edit skill.py by hand.", isMeta=True),
        user("Never edit summary.py by hand.", isCompactSummary=True),
        user("Never edit brief.py by hand.", isSidechain=True),
        queued("Never edit notice.py by hand.", mode="task-notification"),
    )
    assert sorted(text.split()[2] for text in found) == ["midturn.py", "rejected.py", "typed.py"]


def test_twenty_a_run_best_first_and_the_rest_next_time(box):
    strongest = "From now on never add emojis to any commit message."
    found = rescue(box, *(typed(f"Never touch module{n}.") for n in range(29)), typed(strongest))
    assert (len(found), found[0]) == (20, strongest)
    assert len(rescue(box)) == 30


@pytest.mark.slow
def test_nothing_queued_or_reviewed_returns(box):
    prompt = "Looks fine. We use pnpm here, not npm."
    box.run_hook("capture_learning", event("UserPromptSubmit", prompt=prompt))
    assert rescue(box, typed(prompt), typed(prompt)) == ["We use pnpm here, not npm."]
    assert box.hookrack("learnings", "skip", "--all").returncode == 0
    assert rescue(box) == rescue(box) == []


def test_a_missing_transcript_is_no_error(box):
    done = box.run_hook("precompact_rescue", event("PreCompact", transcript_path=str(box.tmp / "none")))
    assert (done.returncode, done.stdout, box.stored_state()) == (0, "", [])
