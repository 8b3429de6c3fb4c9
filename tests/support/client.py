"""The real Claude Code client in a sandbox: `run_client` for print mode, `Terminal` for its TUI.

    box.install("security_guard")
    session = run_client(box, [bash("touch marker"), "done"])
    assert session.model_saw("...")

The client reads the settings.json that the installer wrote. Extra `settings`, and a hook that records
every event, go in by `--settings`.
"""

import contextlib
import json
import os
import queue
import re
import shlex
import signal
import subprocess
import tempfile
import threading
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

from tests.support.model import ScriptedModel
from tests.support.parts import client_path, program, wait_for

DUMMY_KEY = "dummy-key-for-a-scripted-server"
RECORDED_EVENTS = (
    *("SessionStart", "SessionEnd", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"),
    *("Stop", "StopFailure", "SubagentStop", "PreCompact", "PostCompact", "TeammateIdle"),
    *("PermissionRequest", "Notification"),
)


def read_jsonl(path):
    lines = Path(path).read_bytes().split(b"\n")[:-1]  # the last may be half-written
    return [json.loads(line) for line in lines if line.strip()]


def client_env(box, url, **extra):
    switches = (
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
        "DISABLE_AUTOUPDATER",
        "DISABLE_TELEMETRY",
    )
    own = dict.fromkeys(switches, "1") | {
        "SHELL": "/bin/bash",
        "CLAUDE_CODE_TMPDIR": str(box.tmp),
        "XDG_RUNTIME_DIR": str(box.tmp),
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "ANTHROPIC_BASE_URL": url,
        "HTTPS_PROXY": url,
        "NO_PROXY": "127.0.0.1,localhost",
        "CLAUDE_CODE_MAX_RETRIES": "0",
    }
    return box.env(**own | extra)


@dataclass
class Session:
    """What happened in one run of the client."""

    requests: list
    events: list  # every hook payload, in order
    stream: list  # print mode's stream-json output

    def payloads(self, event):
        return [payload for payload in self.events if payload["hook_event_name"] == event]

    def lane(self, name="main"):
        return [request for request in self.requests if request["_lane"] == name]

    def model_saw(self, text):
        needle = json.dumps(text)[1:-1]
        return any(needle in json.dumps(r["messages"]) for r in self.requests if r["_lane"] != "side")

    @property
    def session_id(self):
        return self.payloads("UserPromptSubmit")[-1]["session_id"]

    @property
    def transcript_path(self):
        return Path(self.payloads("UserPromptSubmit")[-1]["transcript_path"])

    @property
    def transcript(self):
        return read_jsonl(self.transcript_path)

    @property
    def tool_results(self):
        contents = (line["message"]["content"] for line in self.transcript if line.get("type") == "user")
        return [b for c in contents if isinstance(c, list) for b in c if b.get("type") == "tool_result"]

    @property
    def hook_runs(self):
        """The client's report on each hook that it ran: `hook_event`, `exit_code`, `stdout`, `stderr`."""
        return [message for message in self.stream if message.get("subtype") == "hook_response"]


class Recorder:
    """A settings file with a hook that saves each payload in a file of its own."""

    def __init__(self, box, settings):
        self.folder = box.root / f"events-{uuid.uuid4().hex[:8]}"
        self.folder.mkdir()
        save = f'f=$(mktemp {shlex.quote(str(self.folder))}/XXXXXX) && cat >"$f" && mv "$f" "$f.json"'
        settings = dict(settings or {})
        hooks = {event: list(groups) for event, groups in settings.get("hooks", {}).items()}
        for event in RECORDED_EVENTS:
            hooks.setdefault(event, []).append({"hooks": [{"type": "command", "command": save}]})
        permissions = {"defaultMode": "default", **settings.get("permissions", {})}
        path = box.write(self.folder / "settings", settings | {"hooks": hooks, "permissions": permissions})
        self.arguments = ["--settings", str(path)]

    def events(self):
        files = sorted(self.folder.glob("*.json"), key=lambda path: path.stat().st_mtime_ns)
        return [json.loads(path.read_bytes()) for path in files]


def run_client(
    box,
    script,
    prompts=("go",),
    *,
    allow=("Bash",),
    args=(),
    settings=None,
    env=None,
    results=None,
    timeout=120,
):
    """One `claude -p` process. Each prompt is sent after the previous one's result.

    Stdin stays open until `results` results have come: one per prompt, plus one per expected wake-up.
    """
    prompts = [prompts] if isinstance(prompts, str) else list(prompts)
    results = results or len(prompts)
    recorder = Recorder(box, settings)
    command = [client_path(), "-p", "--input-format", "stream-json", "--output-format", "stream-json"]
    command += ["--verbose", "--include-hook-events", *recorder.arguments, *args]
    command += ["--allowedTools", *allow] if allow else []
    stream, lines = [], queue.Queue()
    with ScriptedModel(script) as model, tempfile.TemporaryFile(dir=box.root) as stderr:
        process = subprocess.Popen(
            command,
            env=client_env(box, model.url, **env or {}),
            cwd=box.project,
            encoding="utf-8",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=True,
        )

        def pump():
            for line in process.stdout:
                lines.put(line)
            lines.put(None)

        def advance():
            with contextlib.suppress(BrokenPipeError):
                if prompts:
                    message = {"type": "user", "message": {"role": "user", "content": prompts.pop(0)}}
                    print(json.dumps(message), file=process.stdin, flush=True)
                elif results <= 0:
                    process.stdin.close()

        threading.Thread(target=pump, daemon=True).start()
        deadline = time.monotonic() + timeout
        try:
            advance()
            while (line := lines.get(timeout=max(0, deadline - time.monotonic()))) is not None:
                if line.startswith("{"):
                    stream.append(json.loads(line))
                    if stream[-1].get("type") == "result":
                        results -= 1
                        advance()
            process.wait(20)
        except queue.Empty:
            raise TimeoutError(f"the client still owed {results} results: {stream[-3:]}") from None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        stderr.seek(0)
        assert results <= 0, f"the client left early: {stderr.read().decode(errors='replace')}"
        return Session(model.requests, recorder.events(), stream)


def client_command(box, *arguments):
    """Run a subcommand of the client, such as `plugin validate PATH`."""
    with ScriptedModel([]) as model:
        return box.run(client_path(), *arguments, env=client_env(box, model.url))


class Terminal:
    """`with Terminal(box, script) as terminal:` is the client's TUI in a private tmux server."""

    def __init__(self, box, script, *, allow=("Bash",), args=(), settings=None, env=None):
        program("tmux")
        self.box = box
        self.recorder = Recorder(box, settings)
        onboarded = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]], "rejected": []},
            "projects": {str(box.project): {"hasTrustDialogAccepted": True}},
        }
        box.write(box.config / ".claude.json", onboarded)
        command = [
            client_path(),
            *self.recorder.arguments,
            *args,
            *(["--allowedTools", *allow] if allow else []),
        ]
        self.model = ScriptedModel(script)
        self.env = client_env(box, self.model.url, TERM="xterm-256color", **env or {})
        self.tmux("new-session", "-d", "-x", "180", "-y", "60", "-c", str(box.project), shlex.join(command))

    def tmux(self, *arguments):
        command = ["tmux", "-f", os.devnull, "-S", self.box.root / "tmux.sock", *arguments]
        return subprocess.run(command, env=self.env, capture_output=True, encoding="utf-8").stdout

    def screen(self, pane="%0"):
        return self.tmux("capture-pane", "-p", "-t", pane)

    def type(self, line, pane="%0"):
        wait_for(lambda: "❯" in self.screen(pane))
        self.tmux("send-keys", "-t", pane, "-l", line)
        wait_for(lambda: line[:20] in self.screen(pane))
        time.sleep(0.6)  # an Enter sent at once is taken as part of a paste
        self.tmux("send-keys", "-t", pane, "Enter")

    def press(self, key, dialog):
        """Wait for the pattern `dialog`, and press until it is gone: a new dialog ignores keys."""
        wait_for(lambda: re.search(dialog, self.screen()))
        for _ in range(10):
            time.sleep(1)
            self.tmux("send-keys", key)
            with contextlib.suppress(TimeoutError):
                return wait_for(lambda: not re.search(dialog, self.screen()), timeout=5)
        raise TimeoutError(f"{key} did nothing:\n{self.screen()}")

    @property
    def session(self):
        return Session(list(self.model.requests), self.recorder.events(), [])

    def wait(self, event, count=1, timeout=60):
        """The payload of the `count`th such event."""
        return wait_for(lambda: self.session.payloads(event)[count - 1 :], timeout)[0]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")  # only ours: its socket is in the sandbox
        time.sleep(0.5)
        self.model.__exit__()
