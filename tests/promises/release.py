"""A clone at a released commit, in a scratch home, which can then be moved to the code under test."""

import io
import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from tests.support.parts import ROOT, missing

# Add each release here. Every test in this folder then runs against it too.
RELEASES = {"0.1.0": "8bcf850"}


def _git(*arguments):
    return subprocess.run(["git", "-c", "safe.directory=*", "-C", ROOT, *arguments], capture_output=True)


class ReleasedClone:
    def __init__(self, box, release):
        self.box = box
        self.folder = box.home / "hookrack"
        archive = _git("archive", RELEASES[release])
        if archive.returncode:
            missing(f"this checkout's history lacks release {release}")
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(self.folder, filter="data")
            self.files = [member.name for member in files if member.isfile()]

    def upgrade(self):
        """As `git pull` does: the old release's bytecode stays behind."""
        for name in self.files:
            (self.folder / name).unlink()
        for name in _git("ls-files", "-zco", "--exclude-standard").stdout.decode().split("\0"):
            if (ROOT / name).is_file():
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, self.folder / name)

    def run(self, script, *arguments, **options):
        done = self.box.run(sys.executable, self.folder / script, *arguments, **options)
        assert done.returncode == 0, (arguments, done.stdout + done.stderr)
        return done.stdout

    def surface(self):
        return set(json.loads(self.run(Path(__file__).with_name("surface.py"), self.folder)))


def json_fields(value, path=""):
    """Each path to a field, with the kind of its value. A null says nothing about the kind."""
    if isinstance(value, dict):
        return {path}.union(*(json_fields(item, f"{path}.{key}") for key, item in value.items()))
    if isinstance(value, list):
        return {f"{path}[]"}.union(*(json_fields(item, f"{path}[]") for item in value))
    kind = "number" if type(value) in (int, float) else type(value).__name__
    return {path} if value is None else {path, f"{path}: {kind}"}
