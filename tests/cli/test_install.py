"""`install`, `uninstall` and `list`: what they write, and above all what they leave alone."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from cli.support.catalog import catalog
from cli.wiring.entries import entries_for
from cli.wiring.scopes import scope_named
from tests.support.events import bash_event, event
from tests.support.parts import CACHE
from tests.support.rack import (
    RackCopy,
    decision_of,
    installed_entries,
    installed_names,
    read_settings,
    run_entry,
)

GUARD = "no_tail_head_pipes"
REFUSED = {"command": "make | tail -5", "run_in_background": True}
RECOMMENDED = {
    *("security_guard", "no_tail_head_pipes", "no_poll_background", "force_background_sleep"),
    *("stop_guard", "precompact_wrapup", "wrapup_recovery"),
}
FOREIGN = {
    "model": "opus",
    "env": {"GREETING": "héllo \ud83d"},
    "hooks": {
        "PreToolUse": [
            {"matcher": "Bash", "hooks": [{"type": "command", "command": "/opt/hooks/security_guard.py"}]}
        ],
        "Notification": [],
    },
    "permissions": {"allow": ["Bash(ls *)"]},
}


@pytest.fixture
def settings(box):
    return box.config / "settings.json"


def test_with_no_names_it_installs_the_recommended_hooks_and_shows_a_refusal(box):
    said = box.install().stdout
    wired = [(*entry.names, entry.event, entry.handler.get("if", "")) for entry in installed_entries(box)]
    assert sorted(wired) == sorted(
        (name, on.event, rule)
        for name in RECOMMENDED
        for on in catalog()[name].triggers
        for rule in on.conditions or [""]
    )
    assert "`rm -rf ~`, it is refused" in said
    assert all(name in said for name in catalog())
    assert not (box.state / "logs").exists()


def test_every_hook_starts_offline_after_installing_all(box):
    box.install("--all")
    assert installed_names(box) == set(catalog())
    report = json.loads(box.hookrack("doctor", "--json", env={"UV_OFFLINE": "1"}).stdout)
    assert [problem for problem in report["problems"] if problem["check"] == "entries"] == []


def test_the_guard_always_starts_and_hygiene_hooks_may_not():
    entries = entries_for(catalog().values(), scope_named("user").shell_word)
    conditional = {entry.names[0] for entry in entries if "if" in entry.handler}
    assert conditional and "security_guard" not in conditional


def test_foreign_settings_survive_a_round_trip(box, settings):
    original = json.dumps(FOREIGN, indent="\t")
    box.write(settings, original).chmod(0o640)
    box.install(GUARD, "stop_guard")
    assert read_settings(box)["hooks"]["PreToolUse"][0] == FOREIGN["hooks"]["PreToolUse"][0]
    assert [backup.read_text() for backup in box.state.glob("backups/*/*")] == [original]
    box.hookrack("uninstall", "stop_guard")
    assert installed_names(box) == {GUARD}
    box.hookrack("uninstall")
    assert list(read_settings(box).items()) == list(FOREIGN.items())
    assert '\n\t\t"GREETING": "héllo' in settings.read_text(encoding="utf-8")
    assert settings.stat().st_mode & 0o777 == 0o640


def test_a_second_install_keeps_the_users_additions_and_writes_nothing(box, settings):
    box.install(GUARD)
    edited = read_settings(box)
    group = edited["hooks"]["PreToolUse"][0]
    group["hooks"][0]["onFailure"] = "block"
    group["hooks"].append({"type": "command", "command": "true"})
    before = box.write(settings, edited).read_bytes()
    box.install(GUARD)
    assert settings.read_bytes() == before
    box.hookrack("uninstall")
    assert read_settings(box) == {"hooks": {"PreToolUse": [{**group, "hooks": group["hooks"][1:]}]}}


def test_a_symlinked_file_is_written_through(box, settings):
    real = box.write(box.home / "dotfiles" / "claude.json", '\ufeff{\r\n  "model": "opus"\r\n}\r\n')
    settings.symlink_to(real)
    box.install(GUARD)
    assert settings.is_symlink() and os.listdir(real.parent) == [real.name]
    assert read_settings(box, real)["model"] == "opus" and installed_names(box, real) == {GUARD}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n  "model": "opus",\n  oops\n}', "line 3"),
        ("[]", "must hold a JSON object"),
        ('{"hooks": []}', '"hooks" must be an object'),
        ('{"hooks": {"PreToolUse": {}}}', "hooks.PreToolUse must be a list"),
        ('{"limit": 1e999}', "infinite"),
    ],
)
def test_a_file_it_cannot_keep_whole_is_refused(box, settings, content, cause):
    box.write(settings, content)
    done = box.hookrack("install", GUARD)
    assert done.returncode == 1 and cause in done.stderr and "Traceback" not in done.stderr
    assert settings.read_text() == content


@pytest.mark.parametrize("verb", ["install", "uninstall", "export"])
def test_a_misspelt_name_gets_a_suggestion(box, settings, verb):
    done = box.hookrack(verb, "security_gaurd")
    assert done.returncode == 1 and "Did you mean security_guard?" in done.stderr
    assert not settings.exists()


def test_a_dry_run_shows_the_entries_and_writes_nothing(box):
    before = set(box.home.rglob("*"))
    assert "security_guard.py" in box.install("--all", "--dry-run").stdout
    assert set(box.home.rglob("*")) == before
    box.install(GUARD)
    assert GUARD in box.hookrack("uninstall", "--dry-run").stdout
    assert installed_names(box) == {GUARD}


def test_without_uv_nothing_is_written(box, settings):
    done = box.hookrack("install", env={"PATH": str(box.tmp)})
    assert done.returncode == 1 and "uv, which is not on PATH" in done.stderr and not settings.exists()


def test_a_rack_in_uvs_cache_is_refused(box):
    done = RackCopy(box, box.tmp / "cache" / "rack").hookrack(
        "install", env={"UV_CACHE_DIR": f"{box.tmp}/cache"}
    )
    assert done.returncode == 1 and "uv tool install" in done.stderr


@pytest.mark.parametrize(("scope", "file"), [("project", "settings.json"), ("local", "settings.local.json")])
def test_a_project_scope_writes_at_the_top_of_the_work_tree(box, settings, scope, file):
    box.commit({"src/a.py": ""})
    rack = RackCopy(box, box.project / "tools" / "rack")
    rack.install(GUARD, "--scope", scope, cwd=box.project / "src")
    entry, *_ = installed_entries(box, box.project / ".claude" / file)
    assert f'"$CLAUDE_PROJECT_DIR/tools/rack/hooks/{GUARD}.py"' in entry.command
    assert not settings.exists()
    assert f"Still on, from elsewhere: {GUARD} ({scope})" in rack.hookrack("uninstall").stdout
    assert rack.hookrack("doctor").returncode == 0


@pytest.mark.parametrize("mode", ["--no-fast", "--fast"])
def test_an_awkward_path_stays_a_path(box, mode):
    rack = RackCopy(box, box.home / 'it\'s "my" $HOME `touch ran` \\ café #1')
    rack.install(GUARD, mode)
    entry, *_ = installed_entries(box)
    assert decision_of(run_entry(box, entry, bash_event(**REFUSED), env={"LANG": "C"})) == "deny"
    assert rack.hookrack("doctor").returncode == 0
    assert os.listdir(box.project) == []


def test_entries_are_repaired_after_a_move_and_an_upgrade(box):
    rack = RackCopy(box)
    retired = rack.add_hook("retired", "return None")
    rack.add_hook("changing", "return None", 'event = "Stop", async = true')
    rack.install(GUARD, "retired", "changing")
    retired.unlink()
    rack.add_hook("changing", "return None", 'event = "SessionEnd"')
    rack.move(box.home / "moved")
    assert "retired: it is no longer in the rack" in rack.install(GUARD).stdout
    entries = installed_entries(box)
    assert {(e.event, *e.names) for e in entries} == {("PreToolUse", GUARD), ("SessionEnd", "changing")}
    assert all('"$HOME/moved/hooks/' in entry.command for entry in entries)


def test_only_the_hooks_own_exit_2_reaches_the_client(box):
    rack = RackCopy(box)
    script = rack.add_hook("waker", 'return wake("go on")', 'event = "TeammateIdle"')
    rack.install("waker")
    entry, *_ = installed_entries(box)
    woken = run_entry(box, entry, event("TeammateIdle"))
    assert (woken.returncode, woken.stderr) == (2, "go on")
    script.unlink()
    assert run_entry(box, entry, event("TeammateIdle")).returncode == 1


def test_packages_are_fetched_and_compiled_whatever_uv_is_configured_to_do(box):
    rack = RackCopy(box)
    where = "return add_context(idna.__cached__ if compiled else '')"
    top = "import importlib.util\n"
    top += "compiled = os.path.exists(importlib.util.find_spec('idna').cached)\nimport idna"
    rack.add_hook("needy", where, top=top, dependencies=["idna>=3,<4"])
    box.write("uv.toml", "not toml")
    quiet = {"PYTHONDONTWRITEBYTECODE": "1"}
    shutil.rmtree(rack.path / "utils" / "__pycache__", ignore_errors=True)
    rack.install("needy", env=quiet)
    done = run_entry(box, *installed_entries(box), bash_event("ls"), env=quiet | {"UV_OFFLINE": "1"})
    assert str(CACHE / "uv") in done.stdout
    assert list(rack.path.glob("utils/__pycache__/journal.*.pyc"))


def test_a_hook_that_cannot_be_made_ready_fails_the_install(box):
    rack = RackCopy(box)
    rack.add_hook("unmet", "return None", dependencies=["idna<1,>2"])
    done = rack.hookrack("install", "unmet", GUARD, env={"UV_OFFLINE": "1"})
    assert done.returncode == 1 and "could not get what unmet needs" in done.stdout
    assert installed_names(box) == {GUARD}
    rack.add_hook("broken", "return None", top="raise KeyError('at import')")
    done = rack.hookrack("install", "broken")
    assert done.returncode == 1 and "broken does not start: KeyError" in done.stdout


def test_installs_at_the_same_time_lose_nothing(box):
    names = [GUARD, "stop_guard", "force_background_sleep"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(box.install, names))
    assert installed_names(box) == set(names)


def test_list_says_what_is_on_and_where(box):
    box.install("No-Tail-Head-Pipes.py")
    box.install("stop_guard", "--scope", "local", "--fast")
    hooks = json.loads(box.hookrack("list", "--json").stdout)
    assert [hook["name"] for hook in hooks] == list(catalog())
    assert {h["name"]: h["where"] for h in hooks if h["on"]} == {
        GUARD: ["user"],
        "stop_guard": ["local, fast"],
    }
    rows = box.hookrack("list", env={"COLUMNS": "300"}).stdout.splitlines()
    assert any(GUARD in row and "on (user)" in row and catalog()[GUARD].summary in row for row in rows)
