import pytest

from hooks.deny_download_arxiv import handle
from tests.support.events import tool_event


def action(tool="mcp__arxiv__download_paper", paper="1706.03762", **fields):
    reply = handle(tool_event(tool, {"paper_id": paper}, **fields))
    return reply and reply.action


@pytest.mark.parametrize(
    ("tool", "expected"),
    [
        ("mcp__arxiv__download_paper", "deny"),
        ("mcp__arxiv-mcp-server__download_paper", "deny"),
        ("mcp__ArXiv__download_paper", "deny"),
        ("mcp__paper-search__download_arxiv", "deny"),
        ("mcp__arxiv__search_papers", None),
        ("mcp__drive__download_file", None),
    ],
)
def test_only_the_download_is_refused(tool, expected):
    assert action(tool) == expected


def test_each_refusal_allows_one_identical_retry():
    assert [action(), action(paper="other"), action(session_id="other")] == ["deny"] * 3
    assert [action(), action()] == ["opt-out", "deny"]


def test_the_tool_and_the_skill_are_settings(box):
    box.configure("deny_download_arxiv", tools=["mcp__web__fetch"], skill="read-page")
    assert action() is None
    assert "`read-page` skill" in handle(tool_event("mcp__web__fetch", {})).text
