"""Costs of whole processes, taken in turns within one run so that their ratios hold on a busy machine."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from dataclasses import dataclass

from tests.support.parts import ROOT
from tests.support.sandbox import Sandbox

BARE = [sys.executable, "-I", "-S", "-c", "pass"]


@dataclass(frozen=True)
class Cost:
    cpu: float  # seconds, children included
    wall: float
    peak_mb: float  # never reads lower than the measuring process, so keep that small


@contextlib.contextmanager
def scratch_box(parent=None):
    if parent:
        os.makedirs(parent, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bench-", dir=parent) as root:
        yield Sandbox(root)


def hook_command(box, name):
    """Run a hook in an empty environment, as uv gives it. An editable install slows this one."""
    if not (box.root / "env").exists():
        venv.create(box.root / "env", symlinks=True)
    return [box.root / "env" / "bin" / "python", ROOT / "hooks" / f"{name}.py"]


def measure(box, command, stdin="", env=None):
    """Run a list of words, or a shell line, once. It must succeed."""
    with tempfile.TemporaryFile() as given:
        given.write(stdin.encode())
        given.seek(0)
        started = time.perf_counter()
        process = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            stdin=given,
            stdout=subprocess.DEVNULL,
            env=box.env(**env or {}),
            cwd=box.project,
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(
        usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 1024)
    )


def compare(box, contenders, rounds=40, env=None):
    """The median cost of each `{name: (command, stdin)}`, after one round that warms the caches."""
    runs = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, (command, stdin) in contenders.items():
            runs[name].append(measure(box, command, stdin, env))
    return {
        name: Cost(
            statistics.median(cost.cpu for cost in costs[1:]),
            statistics.median(cost.wall for cost in costs[1:]),
            max(cost.peak_mb for cost in costs[1:]),
        )
        for name, costs in runs.items()
    }


def report(label, value, limit=None, unit="x"):
    """Print one figure beside its target, and return whether it meets it."""
    met = limit is None or value <= limit
    target = "" if limit is None else f"  (at most {limit:g}{unit}: {'met' if met else 'MISSED'})"
    print(f"{label:<62}{value:8.2f}{unit}{target}", flush=True)
    return met
