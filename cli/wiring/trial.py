"""Running entries as Claude Code does: to prepare them, to see that they start, and to show a refusal."""

import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from cli.catalog import ROOT
from cli.wiring.entries import FAILURE_MESSAGE, Entry
from cli.wiring.pointer import leave_pointer
from cli.wiring.scopes import Scope
from utils.companion import companion_environment
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.last_run import start_recording_runs
from utils.paths import config_dir
from utils.programs import GET_UV, find_program, lasting_python, remember_program
from utils.protocol import PROBE_EVENT
from utils.text import shorten

PARALLEL_STARTS = 4
START_SECONDS = 120
DOWNLOAD_SECONDS = 900
# Text for a guard to judge. Nothing runs it.
REFUSED_SAMPLES: dict[str, JsonObject] = {
    "security_guard": {"command": "rm -rf ~"},
    "no_tail_head_pipes": {"command": "make test | tail -5", "run_in_background": True},
}


def _run(
    command: list[str],
    scope: Scope,
    environment: dict[str, str],
    stdin: str = "",
    timeout: float = START_SECONDS,
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=scope.project,
            env=environment,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", f"no answer in {timeout:g} seconds")
    except OSError as error:
        return subprocess.CompletedProcess(command, 1, "", f"{command[0]}: {error.strerror}")


def run_entry(
    entry: Entry, scope: Scope, payload: JsonObject, **variables: str
) -> subprocess.CompletedProcess[str]:
    command = entry.exec_words(scope.project) or ["sh" if os.name == "nt" else "/bin/sh", "-c", entry.command]
    environment = {**os.environ, "CLAUDE_PROJECT_DIR": str(scope.project), **variables}
    return _run(command, scope, environment, json.dumps(payload))


@cache
def uv_cache() -> Path:
    """The cache that entries use. They ignore uv's config files, which may name another."""
    if not (uv := find_program("uv")):
        raise UserError(f"uv was not found. {GET_UV}")
    done = subprocess.run(
        [uv, "cache", "dir", "--no-config"], capture_output=True, env=companion_environment()
    )
    if done.returncode:
        raise UserError(f"uv does not run: {shorten(done.stderr.decode(errors='replace'), 300)}")
    return Path(os.fsdecode(done.stdout.rstrip(b"\r\n"))).resolve()


def warm(script: Path, scope: Scope) -> str | None:
    """Build a script's environment, through the user's package mirror. Returns the problem, if any."""
    if not (uv := find_program("uv")):
        return f"uv was not found. {GET_UV}"
    sync = [uv, "sync", "--quiet", "--compile-bytecode", "--directory", ROOT.anchor, "--script", str(script)]
    environment = companion_environment() | {"UV_CACHE_DIR": str(uv_cache())}
    if os.path.isfile(mirror_settings := os.environ.get("UV_CONFIG_FILE", "")):
        environment["UV_CONFIG_FILE"] = os.path.abspath(mirror_settings)
    if _run([*sync, "--offline"], scope, environment).returncode == 0:  # what is cached needs no network
        return None
    done = _run(sync, scope, environment, timeout=DOWNLOAD_SECONDS)
    return shorten(done.stderr, 400) if done.returncode else None


def prepare_machine(scope: Scope) -> None:
    """Remember the programs that work here, and write the bytecode. A read-only folder does without."""
    remember_program("python", lasting_python())
    remember_program("command-python", sys.executable)
    if uv := find_program("uv"):
        remember_program("uv", uv)
    start_recording_runs()
    leave_pointer()
    folders = (str(ROOT / folder) for folder in ("utils", "hooks", "cli"))
    _run([lasting_python(), "-I", "-S", "-m", "compileall", "-qq", *folders], scope, dict(os.environ))


def probe(entry: Entry, scope: Scope, plugin_root: str = "") -> str | None:
    """Start an entry on an event that makes a hook do nothing. Returns what went wrong, if anything."""
    done = run_entry(entry, scope, {"hook_event_name": PROBE_EVENT}, CLAUDE_PLUGIN_ROOT=plugin_root)
    if done.returncode == 0 and done.stdout.startswith('{"ready"'):
        return None
    lines = [line for line in done.stderr.strip().splitlines() if line != FAILURE_MESSAGE]
    cause = lines[-1:] if "Traceback" in done.stderr else lines
    return shorten(" ".join(cause), 400) or f"exit status {done.returncode}, and not the expected answer"


def sample_refusal(entries: list[Entry], scope: Scope, hooks: set[str]) -> tuple[str, str] | None:
    """A command, and what one of `hooks` says to it. A scratch config folder keeps it out of the log."""
    for name, tool_input in REFUSED_SAMPLES.items():
        for entry in entries:
            if entry.event != "PreToolUse" or name not in hooks.intersection(entry.names):
                continue
            payload: JsonObject = {
                "hook_event_name": entry.event,
                "tool_name": "Bash",
                "tool_input": tool_input,
            }
            payload |= {"cwd": str(scope.project), "replayed": True}  # so that no snapshot is taken
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                if "CLAUDE_CONFIG_DIR" in entry.command:
                    config = Path(config_dir()).resolve()
                    for top in ROOT.relative_to(config).parts[:1]:
                        Path(scratch, top).symlink_to(config / top)
                programs = Path(scratch, "state", "hookrack", "programs")
                programs.mkdir(parents=True)
                (programs / "python").write_bytes(os.fsencode(lasting_python()))
                done = run_entry(entry, scope, payload, CLAUDE_CONFIG_DIR=scratch)
            answer = json.loads(done.stdout or "{}").get("hookSpecificOutput", {})
            if answer.get("permissionDecision") == "deny":
                return tool_input["command"], answer["permissionDecisionReason"]
    return None
