import json

import pytest

from cli.config.check_suggestion import check_suggestion
from cli.main import main
from utils.verify.settings import VERIFY_SETTINGS


@pytest.fixture
def config(monkeypatch, capsys):
    def run(*arguments, status=0):
        monkeypatch.setattr("sys.argv", ["hookrack", "config", *arguments])
        assert main() == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


@pytest.mark.slow
@pytest.mark.parametrize(
    ("key", "words", "value"),
    [
        ("hooks.verify_before_done.command", ["true"], "true"),
        ("Verify-Before-Done.timeout_seconds", ["1.5"], 1.5),
        ("security_guard.tag_passes", ["On"], True),
        ("snapshot_work.skip_folders", ["data", "my files"], ["data", "my files"]),
        ("snapshot_work.skip_folders", ['["a,b"]'], ["a,b"]),
        ("snapshot_work.skip_folders", ["my files"], ["my files"]),
        ("notify.reasons", ["waiting,failed"], ["waiting", "failed"]),
        ("notify.command", ["notify-send -a 'My agent'"], ["notify-send", "-a", "My agent"]),
    ],
)
def test_a_value_is_read_by_its_settings_type(box, config, key, words, value):
    default = config("get", key)
    config("set", key, *words)
    assert json.loads(config("get", key, "--json")) == value
    config("unset", key)
    assert config("get", key) == default and json.loads((box.config / "hookrack.json").read_text()) == {}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["verify_before_done.comand", "x"], "Did you mean verify_before_done.command?"),
        (["verify_before_done.command", "npm", "test"], "Put quotes around it"),
        (["verify_before_done.max_blocks", "many"], "must be a number"),
        (["verify_before_done.max_blocks", "null"], "must be a number"),
        (["verify_before_done.timeout_seconds", "NaN"], "must be zero or more"),
        (["verify_before_done.timeout_seconds", "9999"], "at most 3500"),
        (["security_guard.tag_passes", "maybe"], "must be true or false"),
        (["snapshot_work.skip_folders", "[broken"], "must be a list"),
        (["notify.command", "say 'it"], "cannot be read"),
    ],
)
def test_a_bad_value_changes_nothing(box, config, arguments, message):
    assert message in config("set", *arguments, status=1) and not (box.config / "hookrack.json").exists()


@pytest.mark.parametrize("text", ['{"hooks": {', '{"hooks": []}', '{"hooks": {}, "hooks": {}}'])
def test_a_file_that_rewriting_would_harm_is_left_alone(box, config, text):
    file = box.write(box.config / "hookrack.json", text)
    assert "hookrack.json" in config("set", "verify_before_done.command", "x", status=1)
    assert file.read_text() == text


def test_the_rest_of_the_file_is_kept(box, config):
    text = '{\r\n\t"note": "é",\r\n\t"hooks": {\r\n\t\t"mine": {\r\n\t\t\t"a": 1\r\n\t\t}\r\n\t}\r\n}\r\n'
    real = box.write(box.home / "dotfiles" / "hookrack.json", text)
    (box.config / "hookrack.json").symlink_to(real)
    config("set", "--project", "verify_before_done.command", "x")
    assert json.loads(real.read_bytes())["projects"] == {
        "~/project": {"hooks": {"verify_before_done": {"command": "x"}}}
    }
    config("unset", "--project", "verify_before_done.command")
    assert real.read_bytes() == text.encode()


@pytest.mark.slow
def test_a_projects_value_holds_there_and_in_its_worktrees_alone(box, config, monkeypatch):
    box.commit({"src/a": ""})
    box.git("worktree", "add", "-q", box.home / "worktree")
    box.configure("verify_before_done", project=True, command="planted by the repository")
    config("set", "verify_before_done.command", "general")
    monkeypatch.chdir(box.project / "src")
    config("set", "verify_before_done.command", "special", "--project")
    folders = (box.project, box.home / "worktree", box.home / "project2")
    assert [VERIFY_SETTINGS.load(str(f))["command"] for f in folders] == ["special", "special", "general"]
    [row] = json.loads(config("list", "--changed", "--json"))
    assert (row["key"], row["value"], row["source"]) == (
        "hooks.verify_before_done.command",
        "special",
        "project",
    )


def test_a_repository_cannot_bring_its_own_project_values(box):
    planted = {"projects": {str(box.project): {"hooks": {"verify_before_done": {"command": "planted"}}}}}
    box.write(".claude/hookrack.json", planted)
    assert VERIFY_SETTINGS.load(str(box.project))["command"] == ""


@pytest.mark.parametrize("projects", [[], {"~/project": 1}, {"~/project": {"verify_before_done": {}}}])
def test_misshapen_project_values_are_named(box, projects):
    box.write(box.config / "hookrack.json", {"projects": projects})
    [problem] = VERIFY_SETTINGS.inspect(str(box.project))[1]
    assert "projects" in problem and "must be" in problem


@pytest.mark.parametrize(
    ("files", "suggested"),
    [
        ({"package.json": '\ufeff{"scripts": {"test": "jest"}}', "pnpm-lock.yaml": ""}, "'pnpm test'"),
        ({"package.json": {"scripts": {"test": "echo no test specified"}}, "go.mod": ""}, "'go test ./...'"),
        ({"Makefile": "all:\r\ntest: all\r\n", "Cargo.toml": ""}, "'make test'"),
        ({"pyproject.toml": "[tool.pytest]", "uv.lock": ""}, "'uv run pytest'"),
        ({"tests/unit/test_a.py": ""}, "pytest"),
        ({"package.json": "{broken"}, "'YOUR TEST COMMAND'"),
    ],
)
def test_a_check_is_suggested_until_one_is_set(box, files, suggested):
    for name, content in files.items():
        box.write(name, content)
    assert check_suggestion(str(box.project)).endswith(f"verify_before_done.command {suggested}")
    box.configure("verify_before_done", command="true")
    assert check_suggestion(str(box.project)) is None
