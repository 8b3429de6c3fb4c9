"""Running pg_dump, pg_restore and psql, on this machine or inside a container.

Dumps travel on stdin and stdout, so a container needs no shared folder.
"""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import IO

from cli.pg.connection import format_connection, parse_connection
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.text import shorten

# Only an extension's owner may do these, and the store's user seldom is: a superuser enabled pgvector.
EXTENSION_UPKEEP = re.compile(rb"(DROP|COMMENT ON) EXTENSION .*;\r?\n")
# Newer tools switch off timeouts that an older server has never heard of, such as transaction_timeout.
TIMEOUT_OFF = re.compile(rb"SET (\w+_timeout) = 0;\r?\n")
TIMEOUT_OFF_IF_KNOWN = (
    b"SELECT pg_catalog.set_config(name, '0', false) FROM pg_catalog.pg_settings WHERE name = '%s';\n"
)
MEMORIES_TABLE = "hookrack_memories"
LOCK_WAIT = "60s"
END_OF_SCRIPT = b"hookrack-restore-committed"

Stream = IO[bytes] | None


class NoDatabaseSet(UserError):
    """The settings name no database."""


class Server:
    def __init__(self, settings: JsonObject) -> None:
        self.settings = settings
        parts = parse_connection(settings["connection"])
        if settings["user"] and settings["user"] != parts.get("user"):
            parts["user"] = settings["user"]
            parts.pop("password", None)  # it was someone else's
        self.password = parts.pop("password", "")
        self.database = settings["database"] or parts.get("dbname") or parts.get("user", "")
        if not self.database and "service" not in parts:
            raise NoDatabaseSet("No database is set. Set hooks.memory.postgres in hookrack.json.")
        # The host and port are those published outside. Inside, the tools find the server's socket.
        inside = {"user": parts.get("user", "postgres")}
        self.parts = {"connect_timeout": "20"} | (inside if settings["container"] else parts)
        self.name = self.database or parts["service"]

    def program(self, tool: str) -> str:
        """The program that is started on this machine in order to run `tool`."""
        if self.settings["container"]:
            wanted, remedy = self.settings["engine"], "Check hooks.pg_backup.engine."
        else:
            wanted = os.path.join(self.settings["tools"], tool)
            remedy = "Install PostgreSQL's client tools, or name their folder in hooks.pg_backup.tools."
        if found := shutil.which(os.path.expanduser(wanted)):
            return str(Path(found).absolute())
        raise UserError(f"{wanted} was not found. {remedy}")

    def run(self, tool: str, *arguments: str, stdin: Stream = None, stdout: Stream = None) -> None:
        command = [self.program(tool)]
        if container := self.settings["container"]:
            command += ["exec", "-i", *(["-e", "PGPASSWORD"] if self.password else []), container]
            command += [os.path.join(self.settings["tools"], tool)]
        # Through a pipe: given a file as its stdout, pg_dump appends a second table of contents.
        with tempfile.TemporaryFile() as stderr:
            with subprocess.Popen(
                [*command, *arguments],
                stdin=stdin or subprocess.DEVNULL,
                stdout=subprocess.PIPE if stdout else subprocess.DEVNULL,
                stderr=stderr,
                env=os.environ | ({"PGPASSWORD": self.password} if self.password else {}),
            ) as process:
                if process.stdout and stdout:
                    shutil.copyfileobj(process.stdout, stdout)
                    stdout.flush()
            stderr.seek(0)
            said = shorten(stderr.read().decode(errors="replace"), 600) or f"exit status {process.returncode}"
        if process.returncode:
            if "version mismatch" in said or "unsupported version" in said:
                said += " Name the folder of newer tools in hooks.pg_backup.tools."
            raise UserError(said if said.startswith(tool) else f"{tool}: {said}")

    def _login(self, database: str = "") -> tuple[str, ...]:
        chosen = {"dbname": name} if (name := database or self.database) else {}
        return "--no-password", f"--dbname={format_connection(self.parts | chosen)}"

    def psql(self, *arguments: str, database: str = "", stdin: Stream = None, stdout: Stream = None) -> None:
        options = ("--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1")
        self.run("psql", *options, *self._login(database), *arguments, stdin=stdin, stdout=stdout)

    def dump(self, file: Stream, *options: str) -> None:
        # A bare level means gzip, whose checksums let a full read find damage. zstd and lz4 miss most of it.
        fixed = ("--format=custom", "--compress=6", f"--lock-wait-timeout={LOCK_WAIT}")
        self.run("pg_dump", *fixed, *options, *self._login(), stdout=file)

    def probe(self) -> None:
        """Raise unless a backup could be made and checked now."""
        self.run("pg_restore", "--version")
        self.dump(None, "--schema-only")

    def read(self, dump: Path, *options: str, stdout: Stream = None) -> None:
        with dump.open("rb") as file:
            self.run("pg_restore", *options, stdin=file, stdout=stdout)

    def count_memories(self, dump: Path) -> int:
        with tempfile.TemporaryFile(dir=self.settings["folder"]) as script:
            self.read(dump, "--data-only", f"--table={MEMORIES_TABLE}", "--file=-", stdout=script)
            script.seek(0)
            return sum(b"\t" in line for line in script)  # only a row of COPY has tabs

    def restore(self, dump: Path, database: str = "") -> None:
        """Replace what the dump holds, in one transaction.

        The script carries its own BEGIN and COMMIT, so a stream that is cut short commits nothing.
        """
        # Beside the dumps: /tmp is often memory.
        folder = self.settings["folder"]
        with tempfile.TemporaryFile(dir=folder) as full, tempfile.TemporaryFile(dir=folder) as script:
            self.read(dump, "--clean", "--if-exists", "--single-transaction", "--file=-", stdout=full)
            full.seek(0)
            for line in full:
                if line.startswith(b"SET lock_timeout = 0;"):
                    script.write(f"SET lock_timeout = '{LOCK_WAIT}';\n".encode())
                elif timeout := TIMEOUT_OFF.fullmatch(line):
                    script.write(TIMEOUT_OFF_IF_KNOWN % timeout[1])
                elif not EXTENSION_UPKEEP.fullmatch(line):
                    script.write(line)
                if line.startswith(b"COPY "):  # from here on, lines may be data
                    break
            shutil.copyfileobj(full, script)
            script.write(b"\n\\echo " + END_OF_SCRIPT + b"\n")
            script.seek(0)
            with tempfile.TemporaryFile() as output:
                self.psql("--file=-", database=database, stdin=script, stdout=output)
                output.seek(0)
                if END_OF_SCRIPT not in output.read():  # psql exits 0 on input that merely stops
                    raise UserError("psql did not receive the whole dump.")

    def restore_to_scratch(self, dump: Path) -> None:
        scratch = f"hookrack_check_{os.urandom(6).hex()}"
        try:
            self.psql(f"--command=CREATE DATABASE {scratch}")
        except UserError as error:
            remedy = "--deep needs a user who may create one: set hooks.pg_backup.user."
            raise UserError(
                f"The dump reads well, but there is no scratch database. {error}. {remedy}"
            ) from None
        try:
            self.restore(dump, scratch)
        finally:
            self.psql(f"--command=DROP DATABASE {scratch}")
