"""The manual says what the code does."""

import json
import re

import pytest

from cli.catalog import catalog
from tests.support.events import bash_event
from tests.support.manual import PAGES, code_blocks, text_of
from tests.support.parts import ROOT
from tools.generate_docs import generated_files
from utils.config import DECLARED_SETTINGS


def test_generated_files_are_current():
    stale = [path.name for path, text in generated_files().items() if text_of(path) != text]
    assert stale == [], "run: uv run python -m tools.generate_docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], (
                path,
                anchor,
            )


def test_the_readme_links_every_page():
    assert [
        page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in text_of("README.md")
    ] == []


def test_every_example_of_settings_is_valid(box):
    generated_files()  # declares every section
    examples = [
        json.loads(block) for page in PAGES for block in code_blocks(page, "json") if '"hooks"' in block
    ]
    examples = [example for example in examples if "PreToolUse" not in example["hooks"]]
    assert len(examples) > 5
    for example in examples:
        box.write(box.config / "hookrack.json", example)
        assert [
            fault for section in example["hooks"] for fault in DECLARED_SETTINGS[section].inspect()[1]
        ] == []


@pytest.mark.slow
def test_the_readmes_refusal_is_the_real_one(box):
    answer = json.loads(box.run_hook("security_guard", bash_event("git push --force")).stdout)
    assert (
        answer["hookSpecificOutput"]["permissionDecisionReason"]
        == code_blocks("README.md", "text")[0].strip()
    )


def test_the_readme_counts_the_hooks_rightly():
    hooks = catalog().values()
    assert sum(hook.recommended for hook in hooks) == 8 and "eight recommended" in text_of("README.md")
    assert sum(bool(hook.clients) for hook in hooks) == 6 and "Six also work" in text_of("README.md")


@pytest.mark.slow
def test_the_example_hook_works(box):
    (box.root / "utils").symlink_to(ROOT / "utils")
    script = box.write(box.root / "hooks" / "no_pip.py", code_blocks("docs/writing-hooks.md", "python")[0])
    commands = ("cd a && pip install b", "echo pip", "pip list # PIP_OK")
    answers = [
        box.run("python", script, stdin=json.dumps(bash_event(command).payload)).stdout
        for command in commands
    ]
    assert ["deny" in answer for answer in answers] == [True, False, False]


@pytest.mark.slow
@pytest.mark.parametrize("name", catalog())
def test_every_hook_has_a_test_in_the_real_client(name):
    assert any(f'"{name}"' in text_of(path) for path in ROOT.glob("tests/e2e/test_*.py"))
