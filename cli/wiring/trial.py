"""Running entries as the client does: to prepare them, to see that they start, and to show a refusal."""

import json
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from cli.catalog import RACK
from cli.wiring.entries import CLEAN_ENVIRONMENT, Entry, lasting_python
from cli.wiring.scopes import Scope
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.paths import config_dir
from utils.protocol import PROBE_EVENT
from utils.text import shorten

GET_UV = "Get it with `pip install uv` or `brew install uv`, and open a new terminal."
PARALLEL_STARTS = 4
START_SECONDS = 120
DOWNLOAD_SECONDS = 900
# Text for a guard to judge. Nothing runs it.
REFUSED_SAMPLES: dict[str, JsonObject] = {
    "security_guard": {"command": "rm -rf ~"},
    "no_tail_head_pipes": {"command": "make test | tail -5", "run_in_background": True},
}


def run_line(
    line: str, scope: Scope, stdin: str = "", timeout: float = START_SECONDS, **variables: str
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            ["sh", "-c", line],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=scope.project,
            env={**os.environ, "CLAUDE_PROJECT_DIR": str(scope.project), **variables},
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(line, 1, "", f"no answer in {timeout:g} seconds")


@cache
def uv_cache() -> Path:
    """The cache that entries use. They ignore uv's config files, which may name another."""
    if not shutil.which("uv"):
        raise UserError(f"Hooks run with uv, which is not on PATH. {GET_UV}")
    done = subprocess.run(["uv", "cache", "dir", "--no-config"], capture_output=True)
    if done.returncode:
        raise UserError(f"uv does not run: {shorten(done.stderr.decode(errors='replace'), 300)}")
    return Path(os.fsdecode(done.stdout.rstrip(b"\r\n"))).resolve()


def warm(script: Path, scope: Scope) -> str | None:
    """Build a script's environment, through the user's package mirror. Returns the fault, if any."""
    sync = f"uv sync --quiet --compile-bytecode --directory / --script {scope.shell_word(script)}"
    # Containers often ask for a lock file, which a script does not have. What is cached needs no network.
    line = f"unset UV_FROZEN UV_LOCKED; export {CLEAN_ENVIRONMENT}; {sync} --offline 2>/dev/null || {sync}"
    done = run_line(line, scope, timeout=DOWNLOAD_SECONDS, UV_CACHE_DIR=str(uv_cache()))
    return shorten(done.stderr, 400) if done.returncode else None


def compile_rack(script: Path, scope: Scope, *, fast: bool) -> None:
    """Write the rack's bytecode for the Pythons that will run it.

    Under PYTHONDONTWRITEBYTECODE every call would compile it again. A read-only rack has to do without.
    """
    pythons = [f'"$(uv python find --no-config --directory / --script {scope.shell_word(script)})"']
    if fast:
        pythons.append(scope.shell_word(lasting_python()))
    folders = " ".join(scope.shell_word(RACK / folder) for folder in ("utils", "hooks", "cli"))
    for python in pythons:
        run_line(f"export {CLEAN_ENVIRONMENT}; {python} -I -S -m compileall -qq {folders}", scope)


def probe(line: str, scope: Scope, plugin_root: str = "") -> str | None:
    """Start an entry on an event that makes a hook do nothing. Returns what went wrong, if anything."""
    done = run_line(line, scope, json.dumps({"hook_event_name": PROBE_EVENT}), CLAUDE_PLUGIN_ROOT=plugin_root)
    if done.returncode == 0 and done.stdout.startswith('{"ready"'):
        return None
    lines = done.stderr.strip().splitlines()
    cause = lines[-1:] if "Traceback" in done.stderr else lines
    return shorten(" ".join(cause), 400) or f"exit status {done.returncode}, and not the expected answer"


def sample_refusal(entries: list[Entry], scope: Scope) -> tuple[str, str] | None:
    """A command, and what an installed guard says to it. A scratch config folder keeps it out of the log."""
    for name, tool_input in REFUSED_SAMPLES.items():
        for entry in entries:
            if entry.event != "PreToolUse" or name not in entry.names:
                continue
            payload = {"hook_event_name": entry.event, "tool_name": "Bash", "tool_input": tool_input}
            with tempfile.TemporaryDirectory() as scratch:
                if RACK.is_relative_to(config := Path(config_dir()).resolve()):
                    for top in RACK.relative_to(config).parts[:1]:
                        Path(scratch, top).symlink_to(config / top)
                stdin = json.dumps(payload | {"cwd": str(scope.project)})
                done = run_line(entry.command, scope, stdin, CLAUDE_CONFIG_DIR=scratch)
            answer = json.loads(done.stdout or "{}").get("hookSpecificOutput", {})
            if answer.get("permissionDecision") == "deny":
                return tool_input["command"], answer["permissionDecisionReason"]
    return None
