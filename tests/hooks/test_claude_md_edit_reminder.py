import pytest

from cli.catalog import load_hook
from tests.support.events import event, tool_event


def reminder(path):
    return load_hook("claude_md_edit_reminder").handle(tool_event("Edit", {"file_path": path}))


def generate(box):
    box.write(box.config / "CLAUDE.template.md", "rules\n")
    load_hook("detect_env").handle(event("SessionStart", source="startup"))


@pytest.mark.parametrize("path", ["~/.claude/CLAUDE.md", "../.claude/CLAUDE.md", "link.md"])
def test_the_generated_file_gets_a_note_by_any_name(box, path):
    generate(box)
    (box.project / "link.md").symlink_to(box.config / "CLAUDE.md")
    assert reminder(path).action == "context" and "CLAUDE.template.md" in reminder(path).text


@pytest.mark.parametrize("path", ["CLAUDE.md", ".claude/CLAUDE.md", "~/.claude/CLAUDE.template.md", ""])
def test_other_files_get_none(box, path):
    generate(box)
    assert reminder(path) is None


def test_a_handwritten_claude_md_gets_none(box):
    box.write(box.config / "CLAUDE.md", "mine\n")
    generate(box)
    assert reminder("~/.claude/CLAUDE.md") is None
