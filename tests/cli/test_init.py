import json

import pytest

from cli.catalog import load_hook
from tests.support.events import event
from tests.support.parts import ROOT

pytestmark = pytest.mark.slow


def start():
    return load_hook("detect_env").handle(event("SessionStart", source="startup", model="example-model-1"))


def files(box):
    return {path: path.read_bytes() for path in box.config.rglob("*") if path.is_file()}


def test_an_existing_claude_md_becomes_the_template(box, monkeypatch):
    monkeypatch.setenv("CI", "true")
    box.write(box.config / "CLAUDE.md", "\ufeff# Mine\r\n<!-- why -->\r\n")
    assert "from your CLAUDE.md" in box.hookrack("init").stdout
    assert (box.config / "CLAUDE.template.md").read_text().startswith("# Mine\n<!-- why -->\n")
    assert "Run the tests" in start().text
    assert (box.config / "CLAUDE.md").read_text() == "# Mine\n\n" + (ROOT / "env-configs/ci.md").read_text()


@pytest.mark.parametrize("name", ["default", "container", "ci", "remote"])
def test_every_example_works(box, name):
    box.write(box.config / "env-configs/ci.md", "mine")
    box.hookrack("init")
    box.write(box.config / "env-configs/rules.json", {"default": name})
    assert "not updated" not in start().notice
    assert json.loads((box.config / "environment.json").read_bytes())["machine"].keys() == {
        "disposable",
        "shared",
    }
    assert (box.config / "env-configs/ci.md").read_text() == "mine"


def test_a_dry_run_and_a_second_run_change_nothing(box):
    box.commit({"CLAUDE.md": "mine"}, cwd=box.config)
    for arguments in (["--dry-run"], []):
        before = files(box)
        assert box.hookrack("init", *arguments).returncode == 0
        assert files(box) == before
        box.hookrack("init")


def test_git_ignores_the_generated_files(box):
    box.commit({"CLAUDE.md": "mine", ".gitignore": "projects"}, cwd=box.config)
    assert "rm --cached CLAUDE.md" in box.hookrack("init").stdout
    names = ["projects", "CLAUDE.md", "environment.json"]
    assert box.git("check-ignore", "--no-index", *names, "skills/CLAUDE.md", cwd=box.config).split() == names


@pytest.mark.parametrize("repository_first", [True, False])
def test_conversations_and_credentials_stay_out_of_the_repository(box, repository_first):
    if repository_first:
        box.commit({"history.jsonl": "{}"}, cwd=box.config)
    assert ("rm --cached history.jsonl" in box.hookrack("init").stdout) == repository_first
    for name in ("projects/app/1.jsonl", "history.jsonl", ".credentials.json", "skills/projects/SKILL.md"):
        box.write(box.config / name, "{}")
    box.git("init", "-q", cwd=box.config)
    untracked = box.git("ls-files", "--others", "--exclude-standard", cwd=box.config).split()
    assert [name for name in untracked if "json" in name and not name.startswith("env-configs/")] == []
    assert "skills/projects/SKILL.md" in untracked
