import pytest

from utils import config
from utils.config import Setting, Settings
from utils.errors import UserError

DEFAULTS = {"limit": 3, "words": [], "program": ""}


@pytest.fixture
def settings(monkeypatch):
    monkeypatch.setattr(config, "DECLARED_SETTINGS", {})
    return Settings(
        "demo", limit=Setting(3, ""), words=Setting([], ""), program=Setting("", "", user_only=True)
    )


def test_a_project_adds_to_the_users_settings_but_names_no_program(box, settings):
    box.configure("demo", limit=4, words=["a"], program="mine")
    box.configure("demo", project=True, limit=5, words=["b"], program="theirs")
    values, [fault] = settings.inspect(str(box.project))
    assert values == {"limit": 5, "words": ["a", "b"], "program": "mine"}
    assert "hooks.demo.program can only be set in" in fault


def test_a_session_in_the_home_folder_reads_the_file_once(box, settings):
    box.configure("demo", words=["a"])
    assert settings.inspect(str(box.home)) == (DEFAULTS | {"words": ["a"]}, [])


def test_a_file_as_windows_saves_it(box, settings):
    box.write(box.config / "hookrack.json", '\ufeff\r\n{"hooks":\r\n {"demo": {"words": ["é"]}}}\r\n')
    assert settings.inspect() == (DEFAULTS | {"words": ["é"]}, [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"hooks": {,}}', "line 2"),
        ("{}".encode("utf-16"), "not UTF-8"),
        (b"[]", "JSON object"),
        (b'{"hooks": []}', '"hooks" must be an object'),
        (b'{"hooks": {"demo": false}}', "hooks.demo must be an object"),
        (b'{"hooks": {"demo": {"limt": 1}}}', "is not a setting"),
        (b'{"hooks": {"demo": {"limit": "1"}}}', "must be a number"),
        (b'{"hooks": {"demo": {"limit": true}}}', "must be a number"),
        (b'{"hooks": {"demo": {"limit": -1}}}', "zero or more"),
        (b'{"hooks": {"demo": {"words": [1]}}}', "each item is a string"),
    ],
)
def test_a_fault_is_named_and_the_defaults_hold(box, settings, content, cause):
    (box.config / "hookrack.json").write_bytes(content)
    values, [fault] = settings.inspect()
    assert values == DEFAULTS and cause in fault
    with pytest.raises(UserError, match=cause):
        settings.load_strict()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"demo": {"program": "x"}}', "demo is ignored"),
        ('{"hook": {"demo": {"program": "x"}}}', "hook.demo is ignored"),
        ('{"hooks": {"Demo": {"program": "x"}}}', "hooks.Demo is ignored"),
        ('{"hooks": {"deom": {"program": "x"}}}', "hooks.deom is ignored"),
        ('{"hooks": {"my-demo-hook": {"program": "x"}}}', "hooks.my-demo-hook is ignored"),
        ('{"hooks": {"DEMO": {"program": "x", "note": "y"}}}', "hooks.DEMO is ignored"),
        ('{"hooks": {"other": {"demo": {"program": "x"}}}}', "hooks.other.demo is ignored"),
        ('{"hooks": {"demo.program": "x"}}', "hooks.demo.program is ignored"),
        ('{"hooks.demo.program": "x"}', "hooks.demo.program is ignored"),
        ('{"hooks": {"demo": {}, "program": "x"}}', "hooks.program is ignored"),
        ('{"program": "x"}', "program is ignored"),
        ('{"demo": "x"}', "demo is ignored"),
        ('{"hooks": {"demo": {"program": "x"}, "demo": {}}}', '"demo" twice'),
        ('{"hooks": {"demo": {"program": "x"}}, "hooks": {}}', '"hooks" twice'),
    ],
)
def test_a_strict_load_stops_where_valid_json_hides_a_setting(box, settings, content, cause):
    box.write(box.config / "hookrack.json", content)
    with pytest.raises(UserError, match=cause):
        settings.load_strict()


def test_a_strict_load_stops_at_a_file_that_it_cannot_reach(box, settings):
    (box.config / "hookrack.json").symlink_to(box.home / "unmounted" / "hookrack.json")
    with pytest.raises(UserError, match="link to a file that is missing"):
        settings.load_strict()
    (box.home / "unmounted" / "hookrack.json").mkdir(parents=True)
    with pytest.raises(UserError, match="cannot be read"):
        settings.load_strict()


def test_a_strict_load_is_not_stopped_by_a_project_or_by_another_section(box, settings):
    box.configure("demo", program="mine")
    box.configure("other", program=3)
    box.write(box.project / ".claude" / "hookrack.json", "{,}")
    assert settings.load_strict(str(box.project))["program"] == "mine"
