"""What a model can and cannot see of a project."""

import os
import random

import pytest

from advisor import tools
from advisor.globs import matching_names
from advisor.grounding import grounding
from advisor.project import Project
from advisor.tools import Toolbox
from tests.support.fake_secrets import fake_private_key, fake_tokens
from utils.errors import UserError
from utils.memory.store import MemoryStore

TOKEN = fake_tokens(random.Random(1))["github"]
HIDDEN = "hidden-from-the-model"
FILES = {
    "README.md": "# Shop\nSells hats.\n",
    "src/app.py": "import os\n\ndef total():\n    return 42\n",
    "src/lib/café menu.ts": "\ufeffexport const Total = 1\r\n",
    ".gitignore": "out/\n*.log\n",
    ".env": f"NOTE={HIDDEN}\n",
    ".env.example": "NOTE=\n",
}


@pytest.fixture
def shop(box):
    box.commit(FILES)
    for path in ("out/bundle.js", "debug.log", "deploy/id_rsa", box.home / "project-2" / "outside.txt"):
        box.write(path, HIDDEN)
    box.write("new.py", "untracked = True\n")
    links = {
        "to-outside": "../project-2/outside.txt",
        "to-folder": "../project-2",
        "to-env": ".env",
        "to-log": "debug.log",
        "CLAUDE.md": "../project-2/outside.txt",
        "to-app": "src/app.py",
        "loop": "loop",
        "past-loop": "loop/../to-outside",
        "past-loop-to-env": "loop/../to-env",
    }
    for name, target in links.items():
        (box.project / name).symlink_to(target)
    return box


def use(box, name, /, window=16384, **arguments):
    return Toolbox(Project(str(box.project)), window).execute(name, arguments)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "arguments", "result"),
    [
        ("read_file", {"path": "src/app.py", "start_line": 3}, "3: def total():\n4:     return 42"),
        ("read_file", {"path": "to-app", "end_line": 1}, "1: import os"),
        ("read_file", {"path": "./src/../new.py"}, "1: untracked = True"),
        ("read_file", {"path": "src/lib/café menu.ts"}, "1: export const Total = 1"),
        ("read_file", {"path": ".env.example"}, "1: NOTE="),
        ("read_file", {"path": "new.py", "start_line": 9}, "Error: that range holds no lines. new.py has 1."),
        ("read_file", {"path": "src"}, "Error: src is a folder. Use list_files."),
        ("grep", {"pattern": r"^def \w+", "path": "src"}, "src/app.py:3: def total():"),
        (
            "grep",
            {"pattern": "total = 1$", "glob": "*.ts", "ignore_case": True},
            "src/lib/café menu.ts:1: export const Total = 1",
        ),
        ("grep", {"pattern": HIDDEN}, "No matches."),
        ("glob", {"pattern": "*.py"}, "new.py\nsrc/app.py"),
        ("glob", {"pattern": "lib/*", "path": "src"}, "src/lib/café menu.ts"),
        ("list_files", {"path": "src/"}, "lib/ (1 file)\napp.py"),
        ("list_files", {"path": "deploy"}, "No files."),
    ],
)
def test_results(shop, name, arguments, result):
    assert use(shop, name, **arguments) == result


def test_nothing_outside_ignored_or_secret_is_read_or_listed(shop):
    outside = str(shop.home / "project-2" / "outside.txt")
    paths = [".env", "debug.log", "out/bundle.js", "deploy/id_rsa", ".git/config", "../project-2/outside.txt"]
    paths += [outside, "to-outside", "to-folder/outside.txt", "to-env", "to-log", "loop", "nul\0", "x" * 5000]
    paths += ["past-loop", "past-loop-to-env", "loop/../to-outside", "loop/../to-folder/outside.txt"]
    for path in paths:
        assert use(shop, "read_file", path=path).startswith("Error: "), path
    for path in ("..", "to-folder", "out", ".git"):
        for name, more in (("list_files", {}), ("glob", {"pattern": "*"}), ("grep", {"pattern": "."})):
            assert use(shop, name, path=path, **more).startswith("Error: "), (name, path)
    visible = {*FILES, "new.py", "to-app"} - {".env"}
    assert set(use(shop, "glob", pattern="**").split("\n")) == visible
    told = grounding(Project("."), 16384) + use(shop, "survey_project")
    assert "Sells hats." in told and "src/ (2 files)" in told
    assert not any(word in told for word in (HIDDEN, "debug.log", "id_rsa", "to-outside"))


def test_a_tracked_folder_that_became_a_link_to_the_outside_is_not_searched(box):
    box.commit({"src/a.txt": "inside"})
    (box.project / "src").rename(box.home / "moved")
    (box.project / "src").symlink_to(box.home / "moved")
    assert use(box, "grep", pattern="inside") == "No matches."
    for path in ("src/a.txt", "src/..", "src/.", "src/../moved/a.txt"):
        assert "outside the project" in use(box, "read_file", path=path)


def test_what_is_not_a_text_file_is_refused(box):
    os.mkfifo(box.project / "pipe")
    box.write("image.png", "a\0b")
    box.write("huge.txt", "x" * (5 << 20))
    for path, words in (("pipe", "does not exist"), ("image.png", "not UTF-8 text"), ("huge.txt", "4 MB")):
        assert words in use(box, "read_file", path=path)
    assert use(box, "grep", pattern=".") == "[too large, so not searched: huge.txt]"


def test_grep_marks_where_it_shortens_a_line(box):
    box.write("a.txt", f"{'x' * 500}needle{'y' * 500}")
    assert use(box, "grep", pattern="needle") == f"a.txt:1: …{'x' * 120}needle{'y' * 114}…"


def test_files_that_often_hold_secrets_are_withheld_but_code_about_them_is_not(box):
    withheld = (
        ".dev.vars.production .flaskenv prod.env.local "
        ".envrc .htpasswd .secrets .env~ credentials token.json infra/terraform.tfstate.backup prod.tfvars "
        "config/Secrets.yml .streamlit/secrets.toml k8s/db-secret.yaml secrets.prod.json secrets/db_password"
    ).split()
    shown = (
        "bin/rotate-secrets docs/secrets.md main.tf secrets.example.yml secrets.py secrets/vault.py".split()
    )
    for name in withheld + shown:
        box.write(name, "text")
    assert use(box, "grep", pattern="text").split() == [word for n in shown for word in (f"{n}:1:", "text")]
    assert "is a folder" in use(box, "read_file", path="secrets")


@pytest.mark.parametrize("ignores", [False, True])
def test_asked_from_the_home_folder_it_sees_no_dot_files(box, ignores):
    for name in ("notes.txt", ".bashrc", ".config/tool/login", *[".gitignore"] * ignores):
        box.write(box.home / name, "text")
    assert Toolbox(Project("~"), 4096).execute("grep", {"pattern": "text"}) == "notes.txt:1: text"


def test_secrets_are_redacted_with_lines_in_place_and_cannot_be_probed(box):
    lines = [*fake_private_key(random.Random(1)), TOKEN, "last"]
    body = "".join(lines[1:3])
    box.write("README.md", "\n".join(lines))
    assert use(box, "read_file", path="README.md", start_line=3, end_line=3) == "3: [REDACTED]"
    assert use(box, "grep", pattern="last") == "README.md:11: last"
    assert use(box, "grep", pattern=f"{TOKEN[:12]}|{body[70:80]}".replace("+", ".")) == "No matches."
    told = grounding(Project("."), 16384)
    assert "last" in told and TOKEN not in told and body[:64] not in told


def test_a_backtracking_regex_is_stopped(box, monkeypatch):
    monkeypatch.setattr(tools, "GREP_SECONDS", 0.3)
    box.write("a.txt", "a" * 80 + "!")
    assert use(box, "grep", pattern="(a+)+$").startswith("[stopped after")


def test_a_broken_regex_is_explained(box):
    assert "not a regular expression: missing )" in use(box, "grep", pattern="(")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "arguments", "hint"),
    [
        ("read_file", {"path": "long.txt"}, "continue with start_line="),
        ("grep", {"pattern": "word"}, "there is more"),
        ("glob", {"pattern": "*.py"}, "more: narrow"),
        ("list_files", {"path": "many"}, " more"),
        ("survey_project", {}, " more"),
    ],
)
def test_output_scales_with_the_window_and_says_when_there_is_more(box, name, arguments, hint):
    box.write("long.txt", "word\n" * 5000)
    for number in range(400):
        box.write(f"many/module_number_{number}.py")
    small, large = (use(box, name, window, **arguments) for window in (2048, 8192))
    assert len(small) <= 768 < len(large) <= 3072
    assert hint in small and hint in large


@pytest.mark.parametrize(
    ("pattern", "matched"),
    [
        ("*.py", ["a.py", "x/b.py", "x/y/c.py"]),
        ("./*.py", ["a.py"]),
        ("x/*.py", ["x/b.py"]),
        ("x/**/*.py", ["x/b.py", "x/y/c.py"]),
        ("**/y/*.{py,ts}", ["x/y/c.py", "x/y/d.ts"]),
        ("[ab].p?", ["a.py", "x/b.py"]),
        ("*a" * 40 + "b", []),
        ("**/" * 100 + "z", []),
    ],
)
def test_globs(pattern, matched):
    assert matching_names(["a.py", "x/b.py", "x/y/c.py", "x/y/d.ts", "a" * 200], pattern) == matched


def test_submodules_and_nested_repositories_keep_their_own_ignores(box):
    box.commit({"lib.py": "", ".gitignore": "*.log"}, cwd=box.home / "lib")
    box.commit({"app.py": ""})
    box.git("-c", "protocol.file.allow=always", "submodule", "add", "../lib", "vendor/my lib")
    box.commit({"tool.py": ""}, cwd=box.project / "nested")
    box.write("vendor/my lib/run.log")
    assert use(box, "glob", pattern="*.{py,log}") == "app.py\nnested/tool.py\nvendor/my lib/lib.py"


def test_outside_a_repository_a_gitignore_still_counts(box):
    for name in ("app.py", "notes.py", "node_modules/x.py", "build/y.py"):
        box.write(name)
    assert use(box, "glob", pattern="*.py") == "app.py\nnotes.py"
    box.write(".gitignore", "notes.py\nnode_modules\n")
    assert use(box, "glob", pattern="*.py") == "app.py\nbuild/y.py"


def test_when_git_cannot_tell_nothing_is_shown(box):
    box.write(".git", "gitdir: gone")
    with pytest.raises(UserError, match="git cannot say"):
        grounding(Project("."), 4096)


def test_the_project_is_the_work_tree_unless_that_is_the_home_folder(box):
    box.commit({".profile": ""}, cwd=box.home)
    box.write("src/a.py")
    assert Project(".").root == str(box.project)
    box.commit({"b.py": ""})
    assert Project("src").root == str(box.project)


@pytest.mark.parametrize("window", [1024, 8192, 10**6])
def test_grounding_keeps_to_its_share_and_no_anchor_crowds_out_another(box, window):
    box.write("Claude.md", "Rule.\n" * 20000)
    box.write("package.json", '{"name": "hats"}')
    told = grounding(Project("."), window)
    assert len(told) <= min(window * 0.6, 30000) + 20
    assert "Rule." in told and "the file goes on" in told
    assert '"hats"' in told


def test_memories_are_recalled(box):
    MemoryStore(str(box.project)).add("Install packages with pnpm.")
    assert use(box, "recall_memory", query="pnpm") == "- Install packages with pnpm."


def test_a_tool_that_is_off_does_not_run(box):
    assert "switched off" in Toolbox(Project("."), 4096, ["grep"]).execute("list_files", {})
