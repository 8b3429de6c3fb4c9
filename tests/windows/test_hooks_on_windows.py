"""Install, the hooks and the commands under Windows Python, where there is no sh and no git."""

import json
import queue
import re

import pytest

from cli.catalog import catalog
from cli.clients.hook_files import PiBridge
from tests.support.loopback import LoopbackHandler, LoopbackServer
from tests.support.parts import ROOT, wait_for
from tests.support.transcripts import append_records, assistant, typed

pytestmark = pytest.mark.service

# Not all of this fits in the code page, which is cp1252 here.
LESSON = "From now on, always use pnpm in the café-日本 workspace, never npm."


def succeeded(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def send(box, name, env=None, **fields):
    """Start the installed entries for an event as Claude Code would, and join what they print."""
    transcript = box.config / "projects" / "project" / "wine.jsonl"
    if not transcript.exists():
        append_records(transcript, typed(LESSON), assistant("Noted."))
    payload = box.payload(hook_event_name=name, transcript_path=box.wine.spell(transcript), **fields)
    subject = fields.get("tool_name") or fields.get("source") or fields.get("notification_type") or ""
    groups = json.loads((box.config / "settings.json").read_bytes())["hooks"][name]
    entries = [
        e for g in groups if re.search(g.get("matcher", ""), subject) or not subject for e in g["hooks"]
    ]
    stdin = json.dumps(payload, ensure_ascii=False)
    outputs = [succeeded(box.windows(e["command"], *e["args"], stdin=stdin, env=env)) for e in entries]
    return "".join(json.dumps(json.loads(output), ensure_ascii=False) for output in outputs if output)


def errors(box):
    log = box.state / "logs" / "errors.jsonl"
    return log.read_text(encoding="utf-8") if log.exists() else ""


def bash(command):
    return {"tool_name": "Bash", "tool_use_id": "toolu_1", "tool_input": {"command": command}}


def test_install_doctor_and_uninstall(windows):
    settings = windows.write(windows.config / "settings.json", '\ufeff{\r\n  "model": "opus"\r\n}\r\n')
    assert "[delete-home]" in succeeded(windows.hookrack("install", "security_guard"))
    assert "[delete-history]" in send(windows, "PreToolUse", **bash("rm -rf .git"))
    succeeded(windows.hookrack("doctor"))
    entry = json.loads(settings.read_bytes())["hooks"]["PreToolUse"][0]["hooks"][0]
    moved = [word.replace("/cli/", "/gone/") for word in entry["args"]]
    assert windows.windows(entry["command"], *moved).returncode == 1  # 2 would block every tool
    succeeded(windows.hookrack("uninstall", "security_guard"))
    assert json.loads(settings.read_bytes()) == {"model": "opus"}


def test_a_session_with_every_hook_that_needs_nothing_else(windows):
    names = [name for name, hook in catalog().items() if not hook.dependencies and hook.group != "advisor"]
    names = [name for name in names if name not in ("sync_config", "notify")]  # they need git and a topic
    succeeded(windows.hookrack("install", "--fast", *names))
    succeeded(windows.hookrack("memory", "add", "Deploy the façade-日本 service with make ship."))
    windows.configure("verify_before_done", command="echo 3 tests failed&& exit 1")
    notes = windows.write("docs/Résumé 日本.txt")
    notes.write_bytes(content := b"one\r\ntwo\n\x1a")

    assert "façade-日本" in send(windows, "SessionStart", source="startup", model="a-model")
    send(windows, "UserPromptSubmit", prompt=LESSON)
    assert "café-日本" in str(json.loads(succeeded(windows.hookrack("learnings", "list", "--json"))))

    assert '"deny"' not in send(windows, "PreToolUse", **bash("python tidy.py"))
    notes.unlink()
    send(windows, "PostToolUse", **bash("python tidy.py"), tool_response={"stdout": "tidied"})
    assert "3 tests failed" in send(windows, "Stop", last_assistant_message="Done. All tests pass.")
    newest = re.search(r'"id": "(\w+)"', succeeded(windows.hookrack("undo", "--json")))[1]
    succeeded(windows.hookrack("undo", newest, "docs\\Résumé 日本.txt", "--yes"))
    assert notes.read_bytes() == content

    send(windows, "PreCompact", trigger="auto")
    assert "café-日本" in send(windows, "SessionStart", source="compact")
    assert errors(windows) == ""


def test_a_notification_is_delivered_after_its_hook_has_ended(windows):
    bodies = queue.Queue()

    class Receiver(LoopbackHandler):
        def do_POST(self):
            bodies.put(self.body())
            self.send(200, {})

    dialog = {
        "hook_event_name": "Notification",
        "notification_type": "permission_prompt",
        "message": "Allow?",
    }
    with LoopbackServer(Receiver) as server:
        env = {"HOOKRACK_NTFY_SERVER": server.url, "CLAUDE_NOTIFS_TOPIC": "a-long-enough-topic-0123456789"}
        succeeded(windows.run_hook("notify", dialog, env=env))
        assert bodies.get(timeout=120)


def test_a_backup_to_a_folder_comes_back_whole(windows):
    transcript = windows.config / "projects" / "C--users-zoë" / "wine.jsonl"
    append_records(transcript, typed(LESSON))
    succeeded(windows.hookrack("backup", "--to", "~\\copies"))
    append_records(transcript, assistant("Noted."))
    succeeded(windows.hookrack("backup", "--to", "~\\copies"))
    succeeded(windows.hookrack("backup", "--to", "~\\copies", "--restore", windows.home / "back"))
    assert (
        windows.home / "back" / transcript.relative_to(windows.config)
    ).read_bytes() == transcript.read_bytes()


def exported_entry(box, *options):
    said = succeeded(box.hookrack("export", "security_guard", "-o", box.home / "guard.py", *options))
    return json.loads(said[said.index("{") : said.rindex("}") + 1])["hooks"]["PreToolUse"][0]["hooks"][0]


def emptying_home(box, tool="PowerShell"):
    call = {"tool_name": tool, "tool_input": {"command": "rm -r -f ~"}}
    return json.dumps(box.payload(hook_event_name="PreToolUse", **call))


def test_an_exported_guard_starts_with_no_shell(windows):
    entry = exported_entry(windows)
    words = entry["command"], *entry["args"]
    assert "[delete-home]" in succeeded(windows.windows(*words, stdin=emptying_home(windows)))
    (windows.home / "guard.py").unlink()
    assert windows.windows(*words).returncode == 1


def test_another_agent_gets_a_line_that_cmd_runs_and_no_install(windows):
    assert "hookrack export" in windows.hookrack("install", "--for", "copilot").stderr
    line = exported_entry(windows, "--for", "copilot")["command"]
    through_cmd = "-c", "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1], shell=True))", line
    assert "[delete-home]" in succeeded(windows.python(*through_cmd, stdin=emptying_home(windows)))
    (windows.home / "guard.py").unlink()
    succeeded(windows.python(*through_cmd))  # Copilot refuses the call on any other status


def test_an_agent_with_a_bridge_gets_entries_that_need_no_shell(windows):
    succeeded(windows.hookrack("install", "--for", "pi", "security_guard"))
    succeeded(windows.hookrack("doctor"))
    bridge = PiBridge(windows.home / ".pi/agent/extensions/hookrack.js")
    [entry] = bridge.entries
    stdin, env = emptying_home(windows, "bash"), entry.handler["env"]
    assert "[delete-home]" in succeeded(windows.windows(*entry.exec_words(ROOT), stdin=stdin, env=env))
    succeeded(windows.hookrack("uninstall", "--for", "pi"))
    assert not bridge.path.exists()


SHARE_STATE = """
import os, subprocess, sys, threading
sys.path.insert(0, sys.argv[1])
from utils.process import process_exists, spawn_detached
from utils.state import StateEdit, read_state, state_path

path = state_path("count.json")
if sys.argv[2:]:
    for _ in range(10):
        with StateEdit(path, timeout=100) as state:
            state["count"] = state.get("count", 0) + 1
    sys.exit()
with StateEdit(path) as state:
    state["count"] = 0
reader = open(path)  # Windows cannot rename over a file that is open
threading.Timer(0.3, reader.close).start()
with StateEdit(path) as state:
    state["count"] = 100
ended = subprocess.Popen([sys.executable, "-c", ""])
ended.wait()
print(process_exists(os.getpid()), process_exists(ended.pid), process_exists(2**30))
for _ in range(3):
    spawn_detached([sys.executable, sys.argv[0], sys.argv[1], "count"])
"""


def test_locks_process_checks_and_detached_starts(windows):
    assert succeeded(windows.python(windows.write("share.py", SHARE_STATE), ROOT)).split() == [
        "True",
        "False",
        "False",
    ]
    wait_for(lambda: json.loads((windows.state / "count.json").read_bytes())["count"] == 130)
