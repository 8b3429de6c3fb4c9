"""systemd user units for the nightly backup and the weekly check."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from cli.catalog import ROOT
from cli.pg.dump_folder import DumpFolder
from cli.wiring.trial import uv_cache
from utils.errors import UserError
from utils.files import write_atomically
from utils.paths import config_dir
from utils.text import shorten

UNIT_TAG = "# Written by `hookrack pg timers`; removed by `hookrack pg timers --remove`."
JOBS = {
    "backup": ("Back up hookrack's PostgreSQL store", "*-*-* 01:17"),
    "check": ("Check hookrack's PostgreSQL backups", "Mon 02:43"),
}
TIMERS_ENABLED = (
    "The backup runs daily at 01:17, and is checked on Mondays at 02:43.\n"
    "To have them run while you are logged out: loginctl enable-linger"
)
TIMER_NAMES = [f"hookrack-pg-{job}.timer" for job in JOBS]
# Where things are. Nothing that is itself a secret goes into a unit.
CARRIED_VARIABLES = (
    *("DOCKER_HOST", "DOCKER_CONTEXT", "CONTAINER_HOST", "UV_CACHE_DIR", "XDG_CACHE_HOME"),
    *("PGHOST", "PGPORT", "PGUSER", "PGPASSFILE", "PGSERVICEFILE"),
)
SESSION_VARIABLES = ("HOME", "USER", "LOGNAME", "XDG_RUNTIME_DIR")  # systemd sets these itself
SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")


def unit_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd" / "user"


def our_units() -> list[Path]:
    paths = (unit_folder() / f"hookrack-pg-{job}.{kind}" for job in JOBS for kind in ("service", "timer"))
    return [path for path in paths if path.is_file() and path.read_bytes().startswith(UNIT_TAG.encode())]


def unit_word(text: str, *, in_command: bool = False) -> str:
    """One quoted word that systemd takes literally. It expands `$` only in commands."""
    text = text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    text = "".join(f"\\x{ord(c):02x}" if c < " " else c for c in text)
    return f'"{text.replace("$", "$$") if in_command else text}"'


def hookrack_command() -> list[str]:
    """How a timer starts this hookrack. uv's cache may be emptied at any time, so no path in it will do."""
    script = str(ROOT / "cli" / "main.py")
    uv = shutil.which("uv")
    if uv and ROOT.is_relative_to(uv_cache()):
        raise UserError("This hookrack lives in uv's cache. Run this from a clone or an installed copy.")
    if uv and Path(sys.prefix).resolve().is_relative_to(uv_cache()):
        return [os.path.abspath(uv), "run", "--quiet", "--no-project", "--script", script]
    return [sys.executable, script]


def unit_environment(dump_folder: DumpFolder) -> dict[str, str]:
    tools = (os.path.dirname(dump_folder.server.program(tool)) for tool in ("pg_dump", "pg_restore"))
    carried = {name: os.environ[name] for name in CARRIED_VARIABLES if name in os.environ}
    path = os.pathsep.join(dict.fromkeys([*tools, *SYSTEM_PATH]))
    return {"CLAUDE_CONFIG_DIR": config_dir(), "PATH": path, **carried}


def unit_texts(command: list[str], environment: dict[str, str]) -> dict[str, str]:
    # Through env: systemd refuses a program whose own path holds a quote or a backslash.
    start = " ".join(["/usr/bin/env", *(unit_word(word, in_command=True) for word in command)])
    variables = [f"Environment={unit_word(f'{name}={value}')}" for name, value in environment.items()]
    units = {}
    for job, (description, calendar) in JOBS.items():
        head = [UNIT_TAG, "[Unit]", f"Description={description}"]
        # After a long sleep both are overdue, and the check should see the new dump.
        order = ["After=hookrack-pg-backup.service"] if job == "check" else []
        service = ["[Service]", "Type=oneshot", *variables, f"ExecStart={start} pg {job}"]
        limits = ["TimeoutStartSec=2h", "Nice=10", "UMask=0077"]
        timer = ["[Timer]", f"OnCalendar={calendar}", "Persistent=true"]
        units[f"hookrack-pg-{job}.service"] = [*head, *order, "", *service, *limits]
        units[f"hookrack-pg-{job}.timer"] = [*head, "", *timer, "", "[Install]", "WantedBy=timers.target"]
    return {name: "\n".join(lines) + "\n" for name, lines in units.items()}


def _succeed(command: list[str], failure: str, environment: dict[str, str] | None = None) -> None:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, cwd="/", env=environment, timeout=300
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UserError(f"{failure}: {error}") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").removeprefix("hookrack: ")
        raise UserError(f"{failure}: {shorten(said, 700)}")


def write_units(dump_folder: DumpFolder) -> list[Path]:
    """Write the units, once their very command has worked in the bare environment that they will have."""
    dump_folder.make_folders()
    command, environment = hookrack_command(), unit_environment(dump_folder)
    session = {name: os.environ[name] for name in SESSION_VARIABLES if name in os.environ}
    refusal = "No timer was written, because the backup would fail"
    _succeed([*command, "pg", "backup", "--dry-run"], refusal, session | environment)
    units = {unit_folder() / name: text for name, text in unit_texts(command, environment).items()}
    if foreign := [path for path in units if os.path.lexists(path) and path not in our_units()]:
        raise UserError(f"{foreign[0]} was not written by hookrack. Move it away first.")
    unit_folder().mkdir(parents=True, exist_ok=True)
    for path, text in units.items():
        write_atomically(path, os.fsencode(text), 0o644)
    return list(units)


def enable_timers() -> None:
    failure = f"The units are in {unit_folder()}, but systemd did not enable them"
    _succeed(["systemctl", "--user", "daemon-reload"], failure)
    _succeed(["systemctl", "--user", "enable", "--now", *TIMER_NAMES], failure)


def remove_units() -> list[Path]:
    units = our_units()
    if enabled := [
        name for name in TIMER_NAMES if os.path.lexists(unit_folder() / "timers.target.wants" / name)
    ]:
        _succeed(["systemctl", "--user", "disable", "--now", *enabled], "systemd did not disable the timers")
    for path in units:
        path.unlink()
    return units
