"""A scratch home, config folder, project and temp folder, and ways to run hookrack inside them."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

from tests.support.parts import CACHE, ROOT

# What uv needs to reach a package index from behind a proxy or through a mirror.
NETWORK_VARIABLES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"),
    *("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_NATIVE_TLS"),
)
# Held but never listening, so that no test can reach a developer's own Ollama, the Hub or ntfy.sh.
CLOSED_PORT = socket.socket()
CLOSED_PORT.bind(("127.0.0.1", 0))


class Sandbox:
    def __init__(self, root):
        self.root = Path(root).resolve()
        self.home = self.root / "home"
        self.tmp = self.root / "tmp"
        self.config = self.home / ".claude"
        self.project = self.home / "project"
        self.state = self.config / "state" / "hookrack"
        for folder in (self.config, self.project, self.tmp):
            folder.mkdir(parents=True, exist_ok=True)

    def env(self, **extra):
        """A whole environment: nothing personal is inherited."""
        return {
            "PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"],
            "LANG": "C.UTF-8",
            "HOME": str(self.home),
            "CLAUDE_CONFIG_DIR": str(self.config),
            "TMPDIR": str(self.tmp),
            "UV_CACHE_DIR": str(CACHE / "uv"),
            "GIT_CONFIG_NOSYSTEM": "1",
            "OLLAMA_HOST": f"127.0.0.1:{CLOSED_PORT.getsockname()[1]}",
            "HF_ENDPOINT": f"http://127.0.0.1:{CLOSED_PORT.getsockname()[1]}",
            "HOOKRACK_NTFY_SERVER": f"http://127.0.0.1:{CLOSED_PORT.getsockname()[1]}",
            **extra,
        }

    def run(self, *command, stdin="", env=None, cwd=None, timeout=180):
        network = {name: os.environ[name] for name in NETWORK_VARIABLES if name in os.environ}
        return subprocess.run(
            [str(word) for word in command],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            env=self.env(**network | (env or {})),
            cwd=cwd or self.project,
            timeout=timeout,
        )

    def hookrack(self, *arguments, **options):
        return self.run(sys.executable, ROOT / "cli" / "main.py", *arguments, **options)

    def install(self, *names, **options):
        done = self.hookrack("install", *names, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def run_hook(self, name, event, **options):
        """Run a hook as a process, on an `Event`, a payload or raw text."""
        stdin = event if isinstance(event, str) else json.dumps(getattr(event, "payload", event))
        return self.run(sys.executable, ROOT / "hooks" / f"{name}.py", stdin=stdin, **options)

    def write(self, path, content=""):
        """Write a file, relative to the project unless `path` is absolute. Anything but text becomes JSON."""
        path = self.project / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return path

    def configure(self, section, *, project=False, **values):
        """Add to `hooks.<section>` in the user's hookrack.json, or in the project's."""
        path = (self.project / ".claude" if project else self.config) / "hookrack.json"
        config = json.loads(path.read_bytes()) if path.exists() else {"hooks": {}}
        config["hooks"].setdefault(section, {}).update(values)
        self.write(path, config)

    def stored_state(self):
        """What hooks have stored. The pointer to the helpers comes from installing."""
        return [path.name for path in self.state.glob("[!.]*") if path.name != "helpers"]

    def git(self, *arguments, cwd=None):
        done = self.run("git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", *arguments, cwd=cwd)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def commit(self, files, message="Start", cwd=None):
        """Commit `{name: text}`, making the folder a repository if it is none."""
        folder = Path(cwd or self.project)
        for name, content in files.items():
            self.write(folder / name, content)
        if not (folder / ".git").exists():
            self.git("init", "-qb", "main", cwd=folder)
        self.git("add", "--", *files, cwd=folder)
        self.git("commit", "-qm", message, cwd=folder)
