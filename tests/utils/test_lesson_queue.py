import time

import pytest

from utils.learning.classifier import Lesson
from utils.learning.queue import LessonQueue, queue_item
from utils.learning.second_pass import advisor_opinion


def add(text, score=40, source="prompt"):
    return LessonQueue("").add([queue_item(Lesson(text, "rule", score), "s", source)])


def waiting():
    return [item["text"] for item in LessonQueue("").items()]


def test_the_weakest_makes_way(box):
    box.configure("learnings", queue_limit=2)
    assert [add("b", 40), add("c", 30), add("a", 50), add("d", 29)] == [1, 1, 1, 0]
    assert waiting() == ["a", "b"]


@pytest.mark.parametrize(
    ("source", "order"), [("prompt", ["Use uv.", "other"]), ("rescue", ["other", "Use uv."])]
)
def test_only_saying_it_again_raises_a_lesson(source, order):
    add("Use uv.", 40)
    add("other", 45)
    assert add("use UV", 40, source) == 0
    assert waiting() == order


@pytest.mark.parametrize("outcome", ["applied", "skipped"])
@pytest.mark.parametrize("source", ["prompt", "rescue", "scan"])
def test_a_reviewed_lesson_never_returns(outcome, source):
    add("a")
    queue = LessonQueue("")
    queue.close([queue.items()[0]["id"]], outcome)
    assert (add("a", source=source), waiting()) == (0, [])


@pytest.fixture
def go_to_day(monkeypatch):
    start = time.time()
    return lambda day: monkeypatch.setattr(time, "time", lambda: start + day * 86400)


def test_an_expired_lesson_returns_only_if_it_is_said_again(go_to_day):
    add("a")
    go_to_day(20)
    add("b")
    go_to_day(31)
    assert waiting() == ["b"]
    assert (add("a", source="rescue"), add("a")) == (0, 1)


def test_a_clock_that_jumps_ahead_expires_nothing(go_to_day):
    add("a", 50)
    go_to_day(4000)
    assert waiting() == ["a"]
    add("b", 45)
    assert waiting() == ["a", "b"]
    go_to_day(1)
    add("c", 40)
    assert waiting() == ["a", "b", "c"]
    go_to_day(40)
    assert waiting() == ["b"]


def test_a_typo_in_the_config_does_not_shrink_the_queue(box, go_to_day):
    box.configure("learnings", expire_days=365)
    add("a", 50)
    go_to_day(40)
    add("b")
    box.write(box.config / "hookrack.json", '{"hooks": {"learnings": {"expire_days": 365,}}}')
    add("c", 35)
    assert waiting() == ["a", "b", "c"]


@pytest.mark.parametrize(("source", "counts"), [("prompt", True), ("rescue", True), ("scan", False)])
def test_what_counts_as_captured_today(source, counts):
    add("a", source=source)
    assert LessonQueue("").captured_today() is counts


@pytest.mark.parametrize(
    ("reply", "opinion"),
    [
        ('{"lesson": true, "rule": "Use uv."}', {"advisor": "lesson", "suggestion": "Use uv."}),
        ('Sure!\n```json\n{"lesson": false, "rule": "x"}\n```', {"advisor": "noise"}),
        ('{"lesson": "yes"}', {"advisor": "unsure"}),
        ('{"lesson": tr', {"advisor": "unsure"}),
        ("[1]", {"advisor": "unsure"}),
    ],
)
def test_advisor_opinion(reply, opinion):
    assert advisor_opinion(reply) == opinion
