"""`install`, `uninstall` and `list`: what they write, and above all what they leave alone."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from cli.catalog import catalog, read_hook
from cli.wiring.entries import entries_for
from cli.wiring.scopes import scope_named
from tests.support.events import bash_event, event
from tests.support.installing import (
    Clone,
    decision_of,
    hookrack,
    installed_entries,
    installed_names,
    read_settings,
    run_entry,
    wire,
)
from tests.support.parts import CACHE
from tests.support.sandbox import CLOSED_PORT

GUARD = "no_tail_head_pipes"
REFUSED = {"command": "make | tail -5", "run_in_background": True}
RECOMMENDED = {hook.name for hook in catalog().values() if hook.recommended}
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


@pytest.mark.slow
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


@pytest.mark.slow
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
    wire(GUARD, "stop_guard")
    assert read_settings(box)["hooks"]["PreToolUse"][0] == FOREIGN["hooks"]["PreToolUse"][0]
    assert [backup.read_text() for backup in box.state.glob("backups/*/*")] == [original]
    hookrack("uninstall", "stop_guard")
    assert installed_names(box) == {GUARD}
    hookrack("uninstall")
    assert list(read_settings(box).items()) == list(FOREIGN.items())
    assert '\n\t\t"GREETING": "héllo' in settings.read_text(encoding="utf-8")
    assert settings.stat().st_mode & 0o777 == 0o640


def test_a_second_install_keeps_the_users_additions_and_writes_nothing(box, settings):
    wire(GUARD)
    edited = read_settings(box)
    group = edited["hooks"]["PreToolUse"][0]
    group["hooks"][0] |= {"onFailure": "block", "timeout": 9}
    group["hooks"].append({"type": "command", "command": "true"})
    before = box.write(settings, edited).read_bytes()
    wire(GUARD)
    assert settings.read_bytes() == before
    hookrack("uninstall")
    assert read_settings(box) == {"hooks": {"PreToolUse": [{**group, "hooks": group["hooks"][-1:]}]}}


def test_a_symlinked_file_is_written_through(box, settings):
    real = box.write(box.home / "dotfiles" / "claude.json", '\ufeff{\r\n  "model": "opus"\r\n}\r\n')
    settings.symlink_to(real)
    wire(GUARD)
    assert settings.is_symlink() and os.listdir(real.parent) == [real.name]
    assert read_settings(box, real)["model"] == "opus" and installed_names(box, real) == {GUARD}
    assert real.read_bytes().count(b"\r\n") == real.read_bytes().count(b"\n")


def test_a_hooks_if_rules_share_one_group(box):
    wire(GUARD, "no_poll_background")
    groups = read_settings(box)["hooks"]["PreToolUse"]
    assert [[handler["if"] for handler in group["hooks"]] for group in groups] == [
        list(catalog()[name].triggers[0].conditions) for name in ("no_poll_background", GUARD)
    ]


def test_a_raised_timeout_stays_and_a_key_that_cannot_is_named(box, settings):
    wire("precompact_wrapup")
    edited = read_settings(box)
    edited["hooks"]["PreCompact"][0]["hooks"][0] |= {"timeout": 9000, "statusMessage": "Wrapping up"}
    box.write(settings, edited)
    wire("--repair")
    assert read_settings(box) == edited
    assert 'dropped your "statusMessage" on precompact_wrapup' in wire("precompact_rescue", "--fast").stdout


def test_our_entry_copied_for_another_script_is_the_users(box, settings):
    wire("stop_guard")
    [ours] = read_settings(box)["hooks"]["Stop"]
    copy = json.loads(json.dumps(ours).replace("/hooks/stop_guard.py", "/mine/chime.py"))
    box.write(settings, {"hooks": {"Stop": [ours, copy]}})
    wire("stop_guard")
    hookrack("uninstall")
    assert read_settings(box) == {"hooks": {"Stop": [copy]}}


def test_a_read_only_file_is_left_alone(box, settings):
    box.write(settings, "{}").chmod(0o444)
    done = hookrack("install", GUARD)
    assert done.returncode == 1 and "is read-only" in done.stderr and settings.read_text() == "{}"


def test_a_file_that_cannot_be_written_is_named(box):
    box.write(".claude", "a file, not a folder")
    done = hookrack("install", GUARD, "--scope", "local")
    assert done.returncode == 1 and "settings.local.json cannot be written" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "echo 'open",
        "$(" * 500,
        "sh /a\0b.sh",
        "sh /" + "x" * 5000 + ".sh",
        "sh /\ud83d.sh",
        "~nobody/a.py",
        3,
    ],
    ids=range(7),
)
def test_no_foreign_command_upsets_it(box, settings, command):
    foreign = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}, None], "Odd": 1}}
    box.write(settings, foreign)
    box.write(box.config / "plugins" / "installed_plugins.json", {"plugins": {"hookrack@hookrack": {}}})
    wire(GUARD)
    assert "The check failed" not in hookrack("doctor").stdout
    assert hookrack("list").returncode == hookrack("uninstall").returncode == 0
    assert read_settings(box) == foreign


@pytest.mark.slow
def test_other_scripts_among_the_hooks_are_not_hooks(box):
    clone = Clone(box)
    box.write(clone.path / "hooks" / "mine.py", "print('no header')")
    shutil.copy(clone.path / "hooks" / "stop_guard.py", clone.path / "hooks" / "stop_guard copy.py")
    assert [hook["name"] for hook in json.loads(clone.hookrack("list", "--json").stdout)] == list(catalog())
    clone.add_hook("draft", "return None", 'matcher = "Bash"')
    assert "draft.py cannot be read as a hook: its header lacks 'event'" in clone.hookrack("list").stderr


def test_a_shared_file_that_names_a_clone_outside_the_project_gets_a_warning():
    assert "Whoever shares this file needs hookrack at" in wire(GUARD, "--scope", "project").stdout
    assert "Whoever" not in wire(GUARD, "--scope", "local").stdout


def test_adding_a_hook_does_not_list_those_that_stay_as_they_were():
    wire("stop_guard", "snapshot_work")
    shown = wire(GUARD, "stop_guard").stdout
    assert f"added   {GUARD}" in shown and "on      stop_guard" in shown and "snapshot_work" not in shown


def test_a_hook_that_could_not_reach_the_phone_is_named(box, settings):
    box.write(settings, {"env": {"CLAUDE_NOTIFS_TOPIC": "a-topic"}})
    shown = wire("away").stdout
    assert "remote_approval cannot reach you until CLAUDE_HOTLINE_TOPIC" in shown
    assert "notify cannot" not in shown


def test_what_keeps_hooks_from_running_is_said_last(box, settings):
    box.write(settings, {"disableAllHooks": True})
    assert "so no hook runs" in wire().stdout.splitlines()[-2]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n  "model": "opus",\n  oops\n}', "line 3"),
        ("[]", "must hold a JSON object"),
        ('{"hooks": []}', '"hooks" must be an object'),
        ('{"hooks": {"PreToolUse": {}}}', "hooks.PreToolUse must be a list"),
        ('{"limit": 1e999}', "infinite"),
        ('{"hooks": {"Stop": []}, "model": "opus", "hooks": {}}', '"hooks" more than once'),
    ],
)
def test_a_file_it_cannot_keep_whole_is_refused(box, settings, content, cause):
    box.write(settings, content)
    done = hookrack("install", GUARD)
    assert done.returncode == 1 and cause in done.stderr and "Traceback" not in done.stderr
    assert settings.read_text() == content


@pytest.mark.parametrize("verb", ["install", "uninstall", "export"])
def test_a_misspelt_name_gets_a_suggestion(box, settings, verb):
    done = hookrack(verb, "security_gaurd")
    assert done.returncode == 1 and "Did you mean security_guard?" in done.stderr
    assert not settings.exists()


@pytest.mark.slow
def test_a_dry_run_shows_the_entries_and_writes_nothing(box):
    before = set(box.home.rglob("*"))
    assert "security_guard.py" in wire("--all", "--dry-run").stdout
    assert set(box.home.rglob("*")) == before
    wire(GUARD)
    assert GUARD in hookrack("uninstall", "--dry-run").stdout
    assert installed_names(box) == {GUARD}


@pytest.mark.slow
def test_a_bare_install_keeps_what_is_on_and_demonstrates_once(box):
    wire(GUARD, "--fast")
    assert "it is refused" in box.install().stdout
    again = box.install().stdout
    assert "it is refused" not in again and "There is more" not in again
    assert installed_names(box) == RECOMMENDED | {GUARD}
    assert all(entry.is_fast for entry in installed_entries(box) if GUARD in entry.names)


@pytest.mark.parametrize("mode", ["--no-fast", "--fast"])
def test_each_entry_starts_with_its_hooks_name(box, mode):
    wire("--all", mode)
    assert all(entry.command.startswith(entry.names[0]) for entry in installed_entries(box))


@pytest.mark.parametrize(
    ("call", "silent"),
    [
        ("run_hook(\n        handle,\n        name='x',\n        silent=True,\n    )", True),
        ("run_hook(handle)  # not run_hook(handle, silent=True)", False),
        ("run_hook(handle, silent=False)", False),
    ],
)
def test_the_catalog_reads_silence_from_the_call_itself(box, call, silent):
    source = catalog()["stop_guard"].path.read_text(encoding="utf-8").rpartition("run_hook(")[0]
    assert read_hook(box.write("hook.py", f"{source}{call}\n")).silent is silent


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can take a file from its owner")
def test_root_leaves_everything_to_the_user(box, settings):
    box.write(settings, FOREIGN)
    for path in (box.home, *box.home.rglob("*")):
        os.chown(path, 1234, 1234)
    wire("advisor", GUARD)
    hookrack("uninstall", GUARD)
    hookrack("init")
    (box.config / "hookrack.json").unlink(missing_ok=True)
    assert hookrack("config", "set", "backup_conversations.to", "~/copy").returncode == 0
    assert {(path.stat().st_uid, path.stat().st_gid) for path in box.home.rglob("*")} == {(1234, 1234)}


@pytest.mark.slow
@pytest.mark.parametrize("cache", ["uv-cache", ".claude/plugins/cache"])
def test_a_clone_in_a_cache_is_refused(box, cache):
    clone = Clone(box, box.home / cache / "clone")
    done = clone.hookrack("install", env={"UV_CACHE_DIR": f"{box.home}/uv-cache"})
    assert done.returncode == 1 and "uv tool install" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(("scope", "file"), [("project", "settings.json"), ("local", "settings.local.json")])
def test_a_project_scope_writes_at_the_top_of_the_work_tree(box, settings, scope, file):
    box.commit({"src/a.py": ""})
    clone = Clone(box, box.project / "tools" / "clone")
    clone.install(GUARD, "--scope", scope, cwd=box.project / "src")
    entry, *_ = installed_entries(box, box.project / ".claude" / file)
    assert f'"$CLAUDE_PROJECT_DIR/tools/clone/hooks/{GUARD}.py"' in entry.command
    assert not settings.exists()
    assert f"Still on, from elsewhere: {GUARD} ({scope})" in hookrack("uninstall").stdout
    assert clone.hookrack("doctor").returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["--no-fast", "--fast"])
def test_an_awkward_path_stays_a_path(box, mode):
    clone = Clone(box, box.home / 'it\'s "my" $HOME `touch ran` \\ café #1')
    clone.install(GUARD, mode)
    entry, *_ = installed_entries(box)
    assert decision_of(run_entry(box, entry, bash_event(**REFUSED), env={"LANG": "C"})) == "deny"
    assert clone.hookrack("doctor").returncode == 0
    assert os.listdir(box.project) == []


@pytest.mark.slow
def test_entries_are_repaired_after_a_move_and_an_upgrade(box):
    clone = Clone(box)
    retired = clone.add_hook("retired", "return None")
    clone.add_hook("changing", "return None", 'event = "Stop", async = true')
    clone.install(GUARD, "retired", "changing")
    retired.unlink()
    clone.add_hook("changing", "return None", 'event = "SessionEnd"')
    clone.move(box.home / "moved")
    assert "retired: hookrack no longer has it" in clone.install("--repair").stdout
    entries = installed_entries(box)
    assert {(e.event, *e.names) for e in entries} == {("PreToolUse", GUARD), ("SessionEnd", "changing")}
    assert all('"$HOME/moved/hooks/' in entry.command for entry in entries)


@pytest.mark.slow
def test_only_the_hooks_own_exit_2_reaches_the_client(box):
    clone = Clone(box)
    script = clone.add_hook("waker", 'return wake("go on")', 'event = "TeammateIdle"')
    clone.install("waker")
    entry, *_ = installed_entries(box)
    woken = run_entry(box, entry, event("TeammateIdle"))
    assert (woken.returncode, woken.stderr) == (2, "go on")
    script.unlink()
    assert run_entry(box, entry, event("TeammateIdle")).returncode == 1


@pytest.mark.slow
def test_packages_are_fetched_and_compiled_whatever_uv_is_configured_to_do(box):
    clone = Clone(box)
    where = "return add_context(idna.__cached__ if compiled else '')"
    top = "import importlib.util\n"
    top += "compiled = os.path.exists(importlib.util.find_spec('idna').cached)\nimport idna"
    clone.add_hook("needy", where, top=top, dependencies=["idna>=3,<4"])
    box.write("uv.toml", "not toml")
    quiet = {"PYTHONDONTWRITEBYTECODE": "1"}
    shutil.rmtree(clone.path / "utils" / "__pycache__", ignore_errors=True)
    clone.install("needy", env=quiet | {"UV_FROZEN": "1"})
    done = run_entry(box, *installed_entries(box), bash_event("ls"), env=quiet | {"UV_OFFLINE": "1"})
    assert str(CACHE / "uv") in done.stdout
    assert list(clone.path.glob("utils/__pycache__/journal.*.pyc"))
    closed = f"http://127.0.0.1:{CLOSED_PORT.getsockname()[1]}"
    no_network = {"HTTP_PROXY": closed, "HTTPS_PROXY": closed, "NO_PROXY": "", "no_proxy": ""}
    clone.install("--repair", env=no_network)


@pytest.mark.slow
def test_a_hook_that_cannot_be_made_ready_fails_the_install(box):
    clone = Clone(box)
    clone.add_hook("unmet", "return None", dependencies=["idna<1,>2"])
    done = clone.hookrack("install", "unmet", GUARD, env={"UV_OFFLINE": "1"})
    assert done.returncode == 1 and "could not get what unmet needs" in done.stdout
    assert installed_names(box) == {GUARD}
    clone.add_hook("broken", "return None", top="raise KeyError('at import')")
    box.configure("stop_guard")  # checking it imports every hook
    done = clone.hookrack("install", "broken")
    assert (done.returncode, done.stderr) == (1, "") and "broken does not start: KeyError" in done.stdout


@pytest.mark.slow
def test_installs_at_the_same_time_lose_nothing(box):
    names = [GUARD, "stop_guard", "force_background_sleep"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(box.install, names))
    assert installed_names(box) == set(names)


def test_list_says_what_is_on_and_where(box):
    wire("No-Tail-Head-Pipes.py")
    wire("stop_guard", "--scope", "local", "--fast")
    hooks = json.loads(hookrack("list", "--json").stdout)
    assert [hook["name"] for hook in hooks] == list(catalog())
    assert {h["name"]: h["where"] for h in hooks if h["on"]} == {
        GUARD: ["user"],
        "stop_guard": ["local, fast"],
    }
    rows = box.hookrack("list", env={"COLUMNS": "300"}).stdout.splitlines()
    assert any(GUARD in row and "on (user)" in row and catalog()[GUARD].summary in row for row in rows)


@pytest.mark.parametrize(
    ("file", "content", "expected"),
    [
        ("hookrack.json", '{"hooks": {},}', "every setting in it is ignored"),
        ("hookrack.json", '{"hooks": {"stop_guard": {"max_blocks": "2"}}}', "max_blocks must be a number"),
        ("settings.json", '{"disableAllHooks": true}', "no hook runs"),
    ],
)
def test_list_and_install_say_what_is_being_ignored(box, file, content, expected):
    box.write(box.config / file, content)
    assert expected in wire(GUARD).stdout
    done = hookrack("list", "--json")
    assert done.returncode == 0 and json.loads(done.stdout) and expected in done.stderr


def test_verify_before_done_comes_with_a_suggested_check(box):
    box.write("package.json", {"scripts": {"test": "vitest"}})
    assert "npm test" in wire("verify_before_done").stdout
