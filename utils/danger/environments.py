"""Whether a framework's reset is aimed at a test database, which every run of the suite remakes.

Naming the test environment is not enough: with no settings of its own, it falls back on the main database.
"""

import os
import posixpath
import re

from utils.danger.call import Call
from utils.danger.disk import DISK, native_path
from utils.secrets.env_files import env_entries

_ENVIRONMENT_VARIABLES = ("RAILS_ENV", "RACK_ENV", "MIX_ENV", "NODE_ENV", "APP_ENV", "FLASK_ENV")
_DATABASE_VARIABLES = ("DATABASE_URL", "DB_URL", "DB_DATABASE", "DB_NAME", "DATABASE_NAME", "POSTGRES_DB")
_TEST_NAME = r"(?i)(?<![a-z])test(?:s|ing)?(?![a-z])|:memory:"
_TEST_SECTION = r"""(?m)(?:^|[{,])\s*["']?test(?:ing)?["']?\s*:"""
# programs: (the files that can give the test environment its database, what they then hold)
_SETTINGS_FILES = {
    "rails rake": ("config/database.yml", r"(?m)^test:"),
    "mix": ("config/test.exs", r"\b(?:database|url):"),
    "sequelize sequelize-cli": ("config/config.json config/config.js config/database.js", _TEST_SECTION),
    "knex": ("knexfile.js knexfile.ts knexfile.cjs knexfile.mjs", _TEST_SECTION),
    "console symfony": ("config/packages/doctrine.yaml config/packages/test/doctrine.yaml", "dbname_suffix"),
}
# These load `.env.<environment>` by themselves. Prisma, for one, reads only `.env`.
_ENV_FILE_READERS = ("artisan", "ace", "console", "symfony")


def _settings_text(path: str) -> str:
    """Without the lines that are commented out."""
    if not DISK.isfile(path):
        return ""
    try:
        with open(native_path(path), encoding="utf-8-sig", errors="replace") as file:
            return re.sub(r"(?m)^[ \t]*#.*", "", file.read(2**20))
    except OSError:
        return ""


def _file_holds(path: str, pattern: str) -> bool:
    return re.search(pattern, _settings_text(path)) is not None


def _database_in(path: str) -> dict[str, str]:
    names = (*_DATABASE_VARIABLES, "DB_CONNECTION", "DB_HOST", "DB_PORT")
    return {name: value for name, value in env_entries(_settings_text(path)) if name in names}


def _names_another_database(folder: str, env_file: str) -> bool:
    own, main = _database_in(posixpath.join(folder, env_file)), _database_in(posixpath.join(folder, ".env"))
    is_named = any(own.get(name) for name in _DATABASE_VARIABLES) or own.get("DB_CONNECTION") == "sqlite"
    return is_named and not own.items() <= main.items()


def _settings(call: Call) -> dict[str, str]:
    """Variables set for the command, or given to it as Rake takes them."""
    given = dict(word.partition("=")[::2] for word in call.arguments if "=" in word)
    return {name: " ".join(words) for name, words in call.shell.variables.items()} | given


def resets_test_database(call: Call) -> bool:
    settings, folder = _settings(call), call.shell.cwd
    # Laravel's cached settings outrank every variable and file.
    if call.program == "artisan" and DISK.exists(f"{folder}/bootstrap/cache/config.php"):
        return False
    if databases := [settings[name] for name in _DATABASE_VARIABLES if name in settings]:
        return all(re.search(_TEST_NAME, name.partition("?")[0].rpartition("/")[2]) for name in databases)
    # In a container, the files are most likely those of the project.
    if call.shell.remote:
        folder = call.context.cwd
    if re.search(_TEST_NAME, posixpath.basename(call.shell.env_file)):
        return _names_another_database(folder, call.shell.env_file)
    if module := settings.get("--settings") or settings.get("DJANGO_SETTINGS_MODULE"):
        is_for_tests = bool(re.search(_TEST_NAME, module))
        return is_for_tests and _file_holds(f"{folder}/{module.replace('.', '/')}.py", "DATABASES")
    chosen = call.options("--env -e").value("--env -e")
    chosen = chosen or next((settings[name] for name in _ENVIRONMENT_VARIABLES if name in settings), "")
    if chosen not in ("test", "testing"):
        return False
    if call.program in _ENV_FILE_READERS and _names_another_database(folder, f".env.{chosen}"):
        return True
    if call.program in ("rails", "rake") and os.environ.get("DATABASE_URL"):  # it outranks database.yml
        return False
    return any(
        _file_holds(f"{folder}/{name}", pattern)
        for programs, (names, pattern) in _SETTINGS_FILES.items()
        if call.program in programs.split()
        for name in names.split()
    )
