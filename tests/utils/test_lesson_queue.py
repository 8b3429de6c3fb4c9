import time

import pytest

from utils.learning.classifier import Lesson
from utils.learning.queue import LessonQueue, queue_item
from utils.learning.second_pass import advisor_verdict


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


def test_an_expired_lesson_returns_only_if_it_is_said_again(monkeypatch):
    add("a")
    later = time.time() + 31 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    assert waiting() == []
    assert (add("a", source="rescue"), add("a")) == (0, 1)


@pytest.mark.parametrize(("source", "counts"), [("prompt", True), ("rescue", True), ("scan", False)])
def test_what_counts_as_captured_today(source, counts):
    add("a", source=source)
    assert LessonQueue("").captured_today() is counts


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ('{"lesson": true, "rule": "Use uv."}', {"advisor": "lesson", "suggestion": "Use uv."}),
        ('Sure!\n```json\n{"lesson": false, "rule": "x"}\n```', {"advisor": "noise"}),
        ('{"lesson": "yes"}', {"advisor": "unsure"}),
        ('{"lesson": tr', {"advisor": "unsure"}),
        ("[1]", {"advisor": "unsure"}),
    ],
)
def test_advisor_verdict(reply, verdict):
    assert advisor_verdict(reply) == verdict
