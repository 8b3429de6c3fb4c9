"""Running a check within a time limit, and picking out the part of its output that explains a failure."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator

from utils.redact import redact
from utils.text import printable

_CHECK_CHUNKS_KEPT = 4096
_CHECK_CHUNK_BYTES = 4096
_LAST_LINES = 50
_FAILURE_WORDS = r"(?i)\b(fail(ed|ure|s)?|\w*error|panic(ked)?|not ok)\b|[✗✕✖●]"
_TERMINAL_CODES = r"\x1b\[[0-9;?]*[ -/]*[@-~]"


def _check_environment() -> dict[str, str]:
    """The person's environment, without what starting this hook added: `python` must be their Python."""
    ours = ("PYTHONPATH", "PYTHONHOME", "UV_PYTHON")
    environment = {key: value for key, value in os.environ.items() if value or key not in ours}
    first, _, rest = environment.get("PATH", "").partition(os.pathsep)
    if environment.pop("UV_RUN_RECURSION_DEPTH", None) and first == os.path.dirname(sys.executable):
        environment["PATH"] = rest
        if environment.get("VIRTUAL_ENV") == sys.prefix:
            del environment["VIRTUAL_ENV"]
    return environment


def _end_process_group(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    process.kill()
    process.wait()


@contextlib.contextmanager
def _termination_signals() -> Iterator[list[int]]:
    """Those received so far. Esc ends the hook with one, which must wait until the check has been ended."""
    received: list[int] = []
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGINT", "SIGHUP") if hasattr(signal, name)]
    before = [signal.signal(number, lambda number, _: received.append(number)) for number in numbers]
    try:
        yield received
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
    if received:
        sys.exit(1)


def run_project_check(command: str, folder: str, seconds: float) -> tuple[int | None, str]:
    """Its exit status, or None if it ran out of time, and the end of its output."""
    with _termination_signals() as signals:
        return _run_until(command, folder, time.monotonic() + seconds, signals)


def _run_until(command: str, folder: str, deadline: float, signals: list[int]) -> tuple[int | None, str]:
    process = subprocess.Popen(
        command,
        shell=True,
        executable=None if sys.platform == "win32" else shutil.which("bash"),
        cwd=folder,
        env=_check_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,
    )
    chunks: deque[bytes] = deque(maxlen=_CHECK_CHUNKS_KEPT)

    def keep_output() -> None:
        assert process.stdout
        with process.stdout as output:
            while chunk := output.read(_CHECK_CHUNK_BYTES):
                chunks.append(chunk)

    reader = threading.Thread(target=keep_output, daemon=True)
    reader.start()
    while (status := process.poll()) is None and not signals and time.monotonic() < deadline:
        time.sleep(0.02)
    _end_process_group(process)
    reader.join(2)  # a process that left the group may hold the pipe for ever
    return status, b"".join(chunks.copy())[-(2**19) :].decode(errors="replace")


def relevant_output(output: str) -> str:
    """The last lines, after any earlier ones that name a failure: a coverage table often comes last."""
    plain = redact(re.sub(_TERMINAL_CODES, "", output))
    shown = (line.rstrip().rpartition("\r")[2] for line in plain.split("\n"))  # a progress bar's last state
    lines = [line if len(line) <= 300 else f"{line[:150]}…{line[-150:]}" for line in shown if line]
    last = lines[-_LAST_LINES:]
    while sum(map(len, last)) > 3500:
        del last[0]
    failures = [line[:200] for line in lines[: len(lines) - len(last)] if re.search(_FAILURE_WORDS, line)]
    earlier = [*failures[-8:], "[…]"] if len(last) < len(lines) else []
    return printable("\n".join(earlier + last)) or "(It printed nothing.)"
