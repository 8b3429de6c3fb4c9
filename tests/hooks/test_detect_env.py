import json
import random
import shutil
import socket

import pytest

from cli.catalog import load_hook
from tests.support.events import event
from tests.support.installing import wire
from utils.session.template import without_html_comments

VARIABLES = ("I_LOVE_BEING_A_USER", "CLAUDE_NOTIFS_TOPIC", "CLAUDE_HOTLINE_TOPIC")


@pytest.fixture(autouse=True)
def config(box, monkeypatch):
    for name in (*VARIABLES, "CLAUDE_CODE_BACKUP_DISABLED"):
        monkeypatch.setenv(name, "private-value")
    monkeypatch.setattr(socket, "gethostname", lambda: "Login-2.example.org")

    def write(files):
        for name, content in files.items():
            box.write(box.config / name, content)

    return write


def start(source="startup", **fields):
    return load_hook("detect_env").handle(event("SessionStart", source=source, **fields))


def generated(box, name="CLAUDE.md"):
    return (box.config / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("conditions", "matches"),
    [
        ({"hostname": "login-?"}, True),
        ({"hostname": ["other", "*.EXAMPLE.org"]}, True),
        ({"hostname": "login"}, False),
        ({"path": "~/project"}, True),
        ({"path": "~/proj*"}, True),
        ({"path": "~/absent"}, False),
        ({"variable": "LANG"}, True),
        ({"variable": "LANG=C.*"}, True),
        ({"variable": "LANG=fr*"}, False),
        ({"variable": "NO_SUCH_VARIABLE"}, False),
        ({"os": ["Linux", "macOS"]}, True),
        ({"os": "windows", "hostname": "login-2"}, False),
    ],
)
def test_the_first_matching_rule_wins(box, config, conditions, matches):
    rules = {"rules": [{"env": "first", **conditions}, {"env": "second", "hostname": "*"}]}
    config({"env-configs/rules.json": rules, "env-configs/first.json": {}, "env-configs/second.md": ""})
    expected = "first" if matches else "second"
    assert f'"{expected}"' in start().text
    assert json.loads(generated(box, "environment.json"))["environment"] == expected


def test_extends_merges_deeply_and_inherits_notes(box, config):
    config(
        {
            "env-configs/rules.json": {"default": "child"},
            "env-configs/child.json": {"extends": "base", "a": {"b": {"c": 2}}, "list": [2]},
            "env-configs/base.json": {"a": {"b": {"c": 1, "d": 1}}, "list": [1], "e": 1},
            "env-configs/base.md": "From the base.\n",
            "CLAUDE.template.md": "{{ENV_CONFIG}}",
        }
    )
    assert start().notice == ""
    values = {"a": {"b": {"c": 2, "d": 1}}, "list": [2], "e": 1, "version": 1, "environment": "child"}
    assert json.loads(generated(box, "environment.json")) == values
    assert generated(box) == "From the base.\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "words"),
    [
        (
            {"env-configs/default.json": {"extends": "b"}, "env-configs/b.json": {"extends": "default"}},
            "default -> b -> default",
        ),
        ({"env-configs/default.json": {"extends": "../x"}}, "must name an environment"),
        ({"env-configs/rules.json": {"default": "lpatop"}}, "no lpatop.json"),
        ({"env-configs/rules.json": "{,}"}, "line 1, column 2"),
        ({"env-configs/rules.json": {"rule": []}}, '"rule" is not known'),
        ({"env-configs/rules.json": {"rules": [{"env": "a", "host": "x"}]}}, '"host" is not a condition'),
        ({"env-configs/rules.json": {"rules": [{"env": "a", "os": "plan9"}]}}, "linux, macos or windows"),
        ({"CLAUDE.template.md": "{{INCLUDE:absent.md}}"}, "absent.md, which is not a file"),
        ({"CLAUDE.template.md": "{{INCLUDE:a.md}}", "a.md": "{{INCLUDE:a.md}}"}, "cycle"),
        ({"CLAUDE.template.md": "{{INCLUDE:CLAUDE.md}}"}, "cycle"),
        ({"CLAUDE.template.md": "{{INCLUDE:a.md}}" * 1001, "a.md": "x"}, "over the limit"),
    ],
)
def test_a_mistake_is_named_and_the_last_good_file_stays(box, config, files, words):
    config({"CLAUDE.template.md": "good\n"})
    start()
    config({"CLAUDE.template.md": "changed\n", **files})
    assert words in start().notice
    assert generated(box) == "good\n"


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("a\n{{ENV_CONFIG}}\nb", "a\nnotes \\1 café\nb"),
        ("\ufeffa\r\n{{ include: my parts/one.md }}\r\n", "a\none two"),
        ("a <!-- x --> b <!-- y -->\n  <!-- z\n```\n-->\nc", "a  b\nc"),
        ("<!-- {{INCLUDE:absent.md}} -->\na", "a"),
        ("```html\n{{INCLUDE:my parts/two.md}}\n```", "```html\ntwo<!-- kept in code -->\n```"),
        ("- item\n\n    <!-- x -->\n    more", "- item\n\n    more"),
        ("a ` b\n\n<!-- x -->\nc ` d", "a ` b\n\nc ` d"),
        ("`<!-- x -->` ``a ` <!-- y -->`` `{{INCLUDE:path}}`", None),
        ("````\n```\n<!-- x -->\n```\n````\n~~~\n<!-- y -->\n~~~", None),
        ("1. step\n   ```\n\n   <!-- x -->\n   ```", None),
        ("code:\n\n    <!-- x -->", None),
        ("a <!-- never closed {{other}}", None),
        ("No <!-- in JSX.\n\nA rule.\n\n<!-- x\n\ny -->\nb <!-- z\n-->", "No <!-- in JSX.\n\nA rule.\n\nb"),
        ("No <!-- in JSX.\n\na --> b", None),
    ],
)
def test_the_template_is_filled_in(box, config, template, expected):
    config(
        {
            "CLAUDE.template.md": template,
            "env-configs/default.md": "<!-- c -->\nnotes \\1 café\n",
            "my parts/one.md": "one {{INCLUDE:two.md}}\n",
            "my parts/two.md": "two<!-- kept in code -->\n",
        }
    )
    assert start().notice == ""
    assert generated(box) == (expected or template) + "\n"


def test_markdown_without_comments_is_never_changed():
    rng = random.Random(1)
    for _ in range(2000):
        text = "".join(rng.choices(["`", "```", "~~~", "\n", "\n\n", "    ", "- ", "a", "<!--", "\\"], k=14))
        assert without_html_comments(text) == text


def test_nothing_is_written_without_a_change(box, config):
    config({"CLAUDE.template.md": "a\n"})
    files = [box.config / "CLAUDE.md", box.config / "environment.json"]
    start()
    before = [(file.stat().st_ino, file.stat().st_mtime_ns) for file in files]
    start()
    assert [(file.stat().st_ino, file.stat().st_mtime_ns) for file in files] == before


@pytest.mark.parametrize("history", ["never generated", "edited", "edited, state lost"])
def test_a_persons_claude_md_is_never_lost(box, config, history):
    config({"CLAUDE.template.md": "old\n"})
    if history != "never generated":
        start()
    if history.endswith("lost"):
        shutil.rmtree(box.state)
    config({"CLAUDE.md": "mine\n", "CLAUDE.template.md": "new\n"})
    assert "then delete CLAUDE.md" in start().notice
    assert start("compact").notice == "" and generated(box) == "mine\n"
    (box.config / "CLAUDE.md").unlink()
    assert start().notice == "" and generated(box) == "new\n"


def test_a_handwritten_environment_file_is_kept(box, config):
    config({"environment.json": {"backup_repo_name": "mine"}, "CLAUDE.md": "mine"})
    assert start().notice == ""
    config({"env-configs/default.json": {}})
    assert "Move its values" in start().notice
    assert "mine" in generated(box, "environment.json") and generated(box) == "mine"


@pytest.mark.parametrize(
    ("model", "notes"),
    [
        ("demo-4", "four"),
        ("Demo-4-20250514[1m]", "four"),
        ("us.vendor.demo-4-20250514-v1:0", "four"),
        ("arn:aws:bedrock:eu:1:inference-profile/eu.vendor.demo-4-5-20251101-v1:0", "four-five"),
        ("demo-4-5@20251101", "four-five"),
        ("router/vendor/demo-4.5", "four-five"),
        ("demo-4-5-20260101", "dated"),
        ("demo-4-6", None),
        ("demo-45", None),
        ("other-demo-4", None),
        ("../CLAUDE", None),
    ],
)
def test_the_model_gets_its_own_notes(config, model, notes):
    files = {"demo-4.md": "four<!-- x -->", "Demo-4-5.md": "four-five", "demo-4-5-20260101.md": "dated"}
    config({f"model-quirks/{name}": text for name, text in files.items()} | {"CLAUDE.md": "x"})
    assert start(model=model).text.splitlines()[-1] == (notes or 'This machine\'s environment is "default".')


def test_with_no_model_in_the_payload_it_makes_a_marked_guess(box, config, monkeypatch):
    config({f"model-quirks/{name}.md": f"for {name}" for name in ("a", "b", "c")})
    assert "notes" not in start().text
    config({"settings.json": {"model": "a"}})
    assert start().text.endswith("if you are another model):\nfor a")
    monkeypatch.setenv("ANTHROPIC_MODEL", "b")
    assert start().text.endswith("for b")
    reply = {"type": "assistant", "message": {"model": "c", "content": [{"type": "text", "text": "hi"}]}}
    transcript = box.write("t.jsonl", json.dumps(reply) + "\n")
    assert start("resume", transcript_path=str(transcript)).text.endswith("for c")


def test_warnings_come_once_and_can_each_be_silenced(box, monkeypatch):
    for name in (*VARIABLES[:2], "CLAUDE_CODE_BACKUP_DISABLED"):
        monkeypatch.delenv(name)
    assert start().notice == ""
    wire("teammate_guard", "notify", "remote_approval", "backup_conversations", "--fast")
    first = start()
    assert f"Not set: {VARIABLES[0]} (for teammate_guard), {VARIABLES[1]} (for notify)." in first.notice
    assert "not backed up" in first.notice and "\n" not in first.notice
    assert "private-value" not in repr(first)
    assert load_hook("backup_conversations").handle(event("SessionStart", source="startup")) is None
    assert start("compact").notice == start("resume").notice == start("clear", session_id="2").notice == ""
    box.configure("detect_env", silence=[VARIABLES[0]])
    box.configure("backup_conversations", to="~/copy")
    notice = start(session_id="3").notice
    assert f"Not set: {VARIABLES[1]} (for notify)." in notice and "backed up" not in notice
    box.configure("notify", command="notify-send")
    assert start(session_id="4").notice == ""


@pytest.mark.parametrize(
    ("model", "notes"),
    [
        ("demo-large-4-5-20260101", "demo-large-4-5"),
        ("demo-large-4-6[1m]", "demo-large-4-x"),
        ("us.vendor.demo-large-4-20250101-v1:0", "demo-large-4-x"),
        ("demo-large-40", "large"),
        ("demo-3-large-latest", "large"),
        ("demo-larger-4", None),
    ],
)
def test_notes_can_cover_a_family_and_the_closest_wins(config, model, notes):
    config({f"model-quirks/{name}.md": name for name in ("demo-large-4-5", "demo-large-4-x", "large")})
    assert start(model=model).text.splitlines()[3:] == [notes] * bool(notes)


CONFLICT = "<<<<<<< HEAD\nmine\n=======\ntheirs\n>>>>>>> origin/main\n"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"CLAUDE.template.md": ""}, "comes out empty"),
        ({"CLAUDE.template.md": "\0" * 64}, "NUL bytes"),
        ({"CLAUDE.template.md": "\ufeff \r\n<!-- later -->\r\n"}, "comes out empty"),
        ({"CLAUDE.template.md": "{{INCLUDE:a.md}}", "a.md": ""}, "comes out empty"),
        ({"CLAUDE.template.md": CONFLICT.replace("\n", "\r\n")}, "CLAUDE.template.md has git's conflict"),
        ({"CLAUDE.template.md": "x {{INCLUDE:a.md}}", "a.md": CONFLICT}, "a.md has git's conflict"),
        (
            {"CLAUDE.template.md": "{{ENV_CONFIG}}", "env-configs/default.md": CONFLICT},
            "default.md has git's",
        ),
    ],
)
def test_an_empty_or_conflicted_template_replaces_nothing(box, config, files, cause):
    good = f"Title\n=======\n\nA conflict looks like this:\n\n```\n{CONFLICT}```\n"
    config({"CLAUDE.template.md": good})
    assert start().notice == ""
    config(files)
    assert cause in start().notice and generated(box) == good


@pytest.mark.slow
def test_a_real_conflict_inside_a_code_block_is_no_example(box):
    def commit(command):
        box.commit({"CLAUDE.template.md": f"```sh\n{command}\n```\n"}, cwd=box.config)

    commit("make")
    commit("make test")
    start()
    box.write(box.config / "CLAUDE.template.md", "```sh\njust test\n```\n")
    box.git("stash", cwd=box.config)
    box.git("reset", "--hard", "HEAD~", cwd=box.config)
    assert box.run("git", "stash", "pop", cwd=box.config).returncode
    assert "conflict markers" in start().notice and "<<<" not in (box.config / "CLAUDE.md").read_text()
