from concurrent.futures import ThreadPoolExecutor

import pytest

from hooks.wrapup_recovery import handle
from tests.support.events import event
from utils.wrapup.handover import leave_handover

RESTART = {"name": "SessionStart", "source": "compact"}
PROMPT = {"name": "UserPromptSubmit", "prompt": "go on"}


def delivered(name, **fields):
    reply = handle(event(name, **fields))
    return reply and reply.text


@pytest.fixture(autouse=True)
def compacted():
    leave_handover("session-1", "essentials")


@pytest.mark.parametrize("first", [RESTART, PROMPT])
def test_once_for_each_compaction(first):
    assert [delivered(**first), delivered(**RESTART), delivered(**PROMPT)] == ["essentials", None, None]
    leave_handover("session-1", "newer")
    assert delivered(**first) == "newer"


@pytest.mark.parametrize(
    "other",
    [PROMPT | {"session_id": "another"}, RESTART | {"agent_id": "a1"}, RESTART | {"source": "startup"}],
)
def test_nobody_else_takes_it(other):
    assert [delivered(**other), delivered(**PROMPT)] == [None, "essentials"]


def test_of_several_processes_one_delivers(box):
    with ThreadPoolExecutor(6) as pool:
        runs = pool.map(lambda _: box.run_hook("wrapup_recovery", event("UserPromptSubmit")), range(6))
    assert sum("essentials" in done.stdout for done in runs) == 1
