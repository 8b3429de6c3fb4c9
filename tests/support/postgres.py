"""A real PostgreSQL server with pgvector, on a free loopback port. `.ci/install-postgres` provides it.

Import `postgres_server` and `database` into a test file. The server starts once for each such file.
"""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path

import psycopg
import pytest

from tests.support.parts import CACHE, missing, wait_for

IS_ROOT = os.geteuid() == 0
PREFIX = Path(
    os.environ.get("HOOKRACK_TEST_POSTGRES") or ("/opt/hookrack-postgres" if IS_ROOT else CACHE / "postgres")
)
TOOLS = PREFIX / "bin"
# Read at import: later it is a sandbox's, which `nobody` cannot enter.
PUBLIC_TEMP = "/tmp" if IS_ROOT else tempfile.gettempdir()


@dataclass
class Database:
    port: int
    name: str

    def url(self, user="postgres"):
        return f"postgresql://{user}@127.0.0.1:{self.port}/{self.name}"

    def connect(self, **options):
        return psycopg.connect(self.url(), **options)

    def sql(self, statement):
        with self.connect(autocommit=True) as db:
            cursor = db.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_owner(self, password):
        """Hand the database to a role that is no superuser and must give a password. Returns its name."""
        role = f"owner_{self.name}"
        self.sql(f"CREATE ROLE {role} LOGIN PASSWORD '{password.replace(chr(39), chr(39) * 2)}'")
        self.sql(f"ALTER DATABASE {self.name} OWNER TO {role}")
        return role


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_ready(database, process):
    assert process.poll() is None, "PostgreSQL stopped as it started"
    try:
        return database.sql("SELECT 1")
    except psycopg.OperationalError:
        return False


@pytest.fixture(scope="module")
def postgres_server():
    """The server's maintenance database."""
    if not (TOOLS / "postgres").exists():
        missing("PostgreSQL with pgvector is not installed: run .ci/install-postgres")
    with tempfile.TemporaryDirectory(prefix="hookrack-postgres-", dir=PUBLIC_TEMP) as folder:
        options = {"cwd": folder, "env": {"LC_ALL": "C"}, "stdout": subprocess.DEVNULL}
        if IS_ROOT:
            shutil.chown(folder, "nobody")
            options |= {"user": "nobody", "extra_groups": []}
        initdb = [TOOLS / "initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initdb, check=True, **options)
        rules = "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        Path(folder, "data", "pg_hba.conf").write_text(rules)
        server = Database(free_port(), "postgres")
        command = [
            TOOLS / "postgres",
            "-D",
            "data",
            "-F",
            "-h",
            "127.0.0.1",
            "-p",
            str(server.port),
            "-k",
            "",
        ]
        process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **options)
        try:
            wait_for(lambda: is_ready(server, process))
            yield server
        finally:
            process.send_signal(signal.SIGQUIT)  # immediate shutdown
            process.wait(60)


@pytest.fixture
def database(postgres_server):
    """An empty database of the test's own."""
    name = f"memory_{uuid.uuid4().hex[:8]}"
    postgres_server.sql(f"CREATE DATABASE {name}")
    yield Database(postgres_server.port, name)
    postgres_server.sql(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
