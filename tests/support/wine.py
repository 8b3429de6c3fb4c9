"""Windows Python under Wine, with a scratch drive C: and no way to this machine's home."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

from tests.support.parts import CACHE, ROOT, missing
from tests.support.sandbox import Sandbox

PYTHON = CACHE / "windows-python"
WINE_FOLDERS = os.environ["PATH"] + os.pathsep + "/usr/lib/wine"


class Wine:
    """One Wine prefix and its server. Making one takes a while, so the tests share it."""

    def __init__(self, root):
        self.program = shutil.which("wine64", path=WINE_FOLDERS)
        self.server = shutil.which("wineserver64", path=WINE_FOLDERS) or shutil.which("wineserver")
        if not (self.program and self.server and (PYTHON / "python.exe").exists()):
            missing("Wine or Windows Python is not installed: run .ci/install-wine")
        self.drive = root / "prefix" / "drive_c"
        self.drive.parent.mkdir(exist_ok=True)
        self.env = {
            "HOME": str(root),
            "USER": "wine",
            "LANG": "C.UTF-8",
            "PATH": "/usr/bin:/bin",
            "WINEPREFIX": str(self.drive.parent),
            "WINEDEBUG": "-all",
            # So that Wine downloads nothing.
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
            "WINEPATH": self.spell(PYTHON / "Library" / "bin"),
        }

    def start(self):
        # Wine's own services would hold a captured pipe open.
        quiet = {"env": self.env, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "timeout": 600}
        subprocess.run([self.server, "--persistent=600"], check=True, **quiet)
        subprocess.run([self.program, "wineboot", "--init"], check=True, **quiet)
        subprocess.run([self.program, "winecfg", "-v", "win10"], check=True, **quiet)

    def stop(self):
        """Ends this prefix's processes, and no others."""
        subprocess.run([self.server, "--kill"], env=self.env, timeout=60)
        subprocess.run([self.server, "--wait"], env=self.env, timeout=60)
        shutil.rmtree(self.drive.parent, ignore_errors=True)

    def spell(self, path):
        path = Path(path).resolve()
        on_drive = path.is_relative_to(self.drive)
        return (f"C:/{path.relative_to(self.drive)}" if on_drive else f"Z:{path}").replace("/", "\\")


class WindowsBox(Sandbox):
    """A sandbox whose home is C:\\users\\NAME. `run` and `git` are still this machine's."""

    def __init__(self, wine, name):
        self.wine, self.root = wine, wine.drive
        self.home = wine.drive / "users" / name
        self.tmp = self.home / "AppData" / "Local" / "Temp"
        self.config = self.home / ".claude"
        self.project = self.home / "project"
        self.state = self.config / "state" / "hookrack"
        for folder in (self.config, self.project, self.tmp):
            folder.mkdir(parents=True, exist_ok=True)

    def windows(self, *command, stdin="", env=None):
        """Run a Windows program. Wine sets the profile's variables itself, so a launcher sets them again."""
        spell = self.wine.spell
        services = {name: value for name, value in self.env().items() if "127.0.0.1" in value}
        folders = {"CLAUDE_CONFIG_DIR": spell(self.config), "CLAUDE_PROJECT_DIR": spell(self.project)}
        profile = {"USERPROFILE": spell(self.home), "TEMP": spell(self.tmp), "TMP": spell(self.tmp)}
        words = [spell(word) if isinstance(word, Path) else word for word in command]
        return subprocess.run(
            [self.wine.program, spell(PYTHON / "python.exe"), "-I", "-S", "-c", _WITH_PROFILE, *words],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=self.wine.env | services | folders | {"PROFILE_JSON": json.dumps(profile)} | (env or {}),
            cwd=self.project,
            timeout=300,
        )

    def python(self, *arguments, **options):
        return self.windows(PYTHON / "python.exe", *arguments, **options)

    def hookrack(self, *arguments, **options):
        """Its packages are pure Python, so this machine's copies do."""
        packages = {"PYTHONPATH": self.wine.spell(sysconfig.get_path("purelib"))}
        return self.python(ROOT / "cli" / "main.py", *arguments, env=packages, **options)

    def run_hook(self, name, payload, **options):
        text = json.dumps(self.payload(**payload), ensure_ascii=False)
        return self.python(ROOT / "hooks" / f"{name}.py", stdin=text, **options)

    def payload(self, **fields):
        return {"session_id": "wine", "cwd": self.wine.spell(self.project), **fields}


_WITH_PROFILE = (
    "import json, os, subprocess, sys; os.environ.update(json.loads(os.environ.pop('PROFILE_JSON'))); "
    "sys.exit(subprocess.call(sys.argv[1:]))"
)
