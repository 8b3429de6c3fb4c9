"""`install --for`, and what `uninstall`, `list` and `doctor` make of it. No agent is started."""

import json

import pytest
import tomlkit

from cli.clients.codex_trust import trust_marks
from cli.clients.known import CLIENTS
from cli.doctor.checks.other_clients import check
from cli.wiring.settings_file import SettingsFile
from tests.support.installing import hookrack, wire

DEFAULTS = {"security_guard", "snapshot_work", "stop_guard"}
GROUP = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./mine.sh é"}]}
THEIRS = {
    "codex": {"hooks": {"PreToolUse": [GROUP]}},
    "gemini": {"ui": {"theme": "https://x/*y*/"}, "hooks": {"disabled": ["a"], "BeforeTool": [GROUP]}},
    "qwen": {"model": {"name": "q"}, "hooks": {"PreToolUse": [GROUP]}},
    "cursor": {"version": 1, "hooks": {"preToolUse": [{"command": "./mine.sh", "matcher": "Shell"}]}},
}
COMMENTED = '// "hooks": mine\n{\n\t"a": {"hooks": 1}, /* "x" */\n%s\t"url": "http://x" // last\n}\n'


@pytest.fixture(autouse=True)
def no_trial_runs(monkeypatch):
    for client in CLIENTS.values():
        monkeypatch.delenv(client.home[0] or "unset", raising=False)
    monkeypatch.setattr("cli.clients.installing.prepare_machine", lambda scope: None)
    for module in ("cli.clients.installing", "cli.doctor.checks.other_clients"):
        monkeypatch.setattr(f"{module}.probe", lambda entry, scope: None)


def listed():
    return {row["name"]: row["where"] for row in json.loads(hookrack("list", "--json").stdout) if row["on"]}


def problems():
    return " ".join(problem.message for problem in check(""))


def files_in(box):
    return {path: path.read_bytes() for path in box.home.rglob("*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("client", CLIENTS)
def test_from_a_dry_run_to_uninstall(box, client, scope):
    flags = ("--for", client, "--scope", scope)
    path = CLIENTS[client].path(box.project if scope == "project" else None)
    assert "security_guard" in wire(*flags, "--dry-run").stdout and files_in(box) == {}
    wire(*flags)
    assert path.exists() and listed() == dict.fromkeys(DEFAULTS, [f"{client}, {scope}"])  # noqa: RUF024
    assert not problems() or client == "codex"
    once = files_in(box)
    wire(*flags)
    assert hookrack("uninstall", *flags, "--dry-run").returncode == 0 and files_in(box) == once
    hookrack("uninstall", *flags, "stop_guard")
    assert listed().keys() == DEFAULTS - {"stop_guard"}
    hookrack("uninstall", "--scope", scope)
    assert (listed(), problems(), path.exists()) == ({}, "", path.stem != "hookrack")


@pytest.mark.parametrize("client", THEIRS)
def test_other_entries_stay_even_in_a_file_with_a_bom_and_crlf(box, client):
    text = json.dumps(THEIRS[client], indent=4).replace("\n", "\r\n")
    path = box.write(CLIENTS[client].path(), f"\ufeff{text}")
    wire("--for", client)
    *_, (event, [mine]) = THEIRS[client]["hooks"].items()
    assert json.loads(path.read_bytes())["hooks"][event][0] == mine and b'\r\n    "' in path.read_bytes()
    hookrack("uninstall", "--for", client)
    assert json.loads(path.read_bytes()) == THEIRS[client]


@pytest.mark.slow
@pytest.mark.parametrize("hooks", ["", '\t"hooks": {},\n'])
@pytest.mark.parametrize("client", ["gemini", "qwen"])
def test_comments_are_kept(box, client, hooks):
    path = box.write(CLIENTS[client].path(), COMMENTED % hooks)
    wire("--for", client)
    assert (listed().keys(), problems()) == (DEFAULTS, "")
    hookrack("uninstall")
    emptied = '\t"hooks": {},\n'
    assert path.read_text().replace(emptied, "") == COMMENTED % ""


def test_a_comment_before_a_key_is_no_indentation(box):
    path = box.write(CLIENTS["gemini"].path(), '{\n  /* why */ "a": 1\n}\n')
    wire("--for", "gemini")
    assert path.read_text().startswith('{\n  "hooks": {\n    "')


@pytest.mark.parametrize(
    ("client", "text", "cause"),
    [
        ("gemini", '{"hooks": { // why\n}}', 'comments inside "hooks"'),
        ("qwen", '// mine\n{"a": 1,}', "line 2"),
        ("codex", "// mine\n{}", "not valid JSON"),
        ("codex", '{"hooks": []}', "must be an object"),
        ("cursor", '{"hooks": {"stop": "x"}}', "a list of objects"),
        ("pi", "export default () => {};", "not as hookrack writes it"),
    ],
)
def test_a_file_that_cannot_be_kept_whole_is_left_alone(box, client, text, cause):
    path = box.write(CLIENTS[client].path(), text)
    done = hookrack("install", "--for", client)
    assert (done.returncode, path.read_text()) == (1, text) and cause in done.stderr


def test_each_agents_traps_are_avoided(box):
    def first(client, event):
        wire("--for", client, "security_guard")
        return json.loads(CLIENTS[client].path().read_bytes())["hooks"][event][0]

    assert first("gemini", "BeforeTool")["hooks"][0]["timeout"] == 30_000
    assert "exit 0;" in first("copilot", "PreToolUse")["hooks"][0]["command"]
    wire("--for", "pi", "security_guard")
    assert '"bash|powershell|' in CLIENTS["pi"].path().read_text()
    flat = first("cursor", "preToolUse")
    assert flat["matcher"] == "Shell|Read|Grep|Write|Delete" and "security_guard" in flat["command"]
    assert "trust" in wire("--for", "codex").stdout and not (box.home / ".codex/config.toml").exists()


def test_what_cannot_work_gets_a_plain_answer(box):
    for words, answer in (
        (["force_background_bash"], "does not work in Codex. It works in: Claude Code."),
        (["--scope", "local"], "has no local settings"),
        (["--fast"], "for Claude Code alone"),
    ):
        assert answer in hookrack("install", "--for", "codex", *words).stderr
    assert "nothing to repair" in wire("--for", "codex", "--repair").stdout and files_in(box) == {}
    wire("--for", "codex", "away")
    assert listed().keys() == {"notify"}


def test_doctor_remembers_lost_entries_until_they_are_repaired(box):
    wire("--for", "qwen")
    box.write(CLIENTS["qwen"].path(), {})
    wire("--for", "qwen", "memory_recall", "capture_learning")
    hookrack("uninstall", "--for", "qwen", "capture_learning", "stop_guard")
    assert "lost entries that hookrack installed: security_guard, snapshot_work." in problems()
    wire("--for", "qwen", "--repair")
    assert (problems(), listed().keys()) == ("", {"security_guard", "snapshot_work", "memory_recall"})


def test_doctor_knows_when_codex_would_skip_a_hook(box):
    wire("--for", "codex", "security_guard")
    [(_, key, mark)] = trust_marks(SettingsFile(CLIENTS["codex"].path()))
    for record, is_skipped in (
        ({}, True),
        ({"trusted_hash": mark}, False),
        ({"trusted_hash": "sha256:of-an-earlier-entry"}, True),
        ({"trusted_hash": mark, "enabled": False}, True),
    ):
        box.write(box.home / ".codex/config.toml", tomlkit.dumps({"hooks": {"state": {key: record}}}))
        assert ("Codex skips" in problems()) == is_skipped


def test_doctor_tries_the_server_of_a_notify_that_only_another_agent_runs(monkeypatch):
    monkeypatch.setenv("CLAUDE_NOTIFS_TOPIC", "topic")
    wire("--for", "gemini", "notify")
    assert "notify cannot reach you" in hookrack("doctor").stdout


@pytest.mark.parametrize("client", CLIENTS)
def test_an_export_comes_with_settings_of_the_agents_own_kind(box, client, monkeypatch):
    monkeypatch.setattr("cli.export.command.exported_source", lambda hook, client: "")
    said = hookrack("export", "stop_guard", "--for", client, "-o", "out/").stdout
    bridge = box.project / "out/stop_guard.js"
    path = (
        bridge if bridge.exists() else box.write("printed.json", said[said.index("{") : said.rindex("}") + 1])
    )
    entries = CLIENTS[client].file_kind(path).entries
    assert CLIENTS[client].adapter.events["Stop"] in {entry.event for entry in entries}
    assert all(str(box.project / "out/stop_guard.py") in entry.command for entry in entries)
