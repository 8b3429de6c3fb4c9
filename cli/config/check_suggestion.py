"""Suggesting a command for verify_before_done from a project's files. Only the person may adopt it."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from utils.errors import UserError
from utils.files import read_edited_json, read_edited_text
from utils.paths import session_root
from utils.verify.settings import VERIFY_SETTINGS

NODE_RUNNERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun run", "bun.lockb": "bun run"}
PYTHON_RUNNERS = {
    "uv.lock": "uv run pytest",
    "poetry.lock": "poetry run pytest",
    ".venv/bin/pytest": ".venv/bin/pytest",
}
TASK_RUNNERS = {"Makefile": "make", "makefile": "make", "justfile": "just", "Justfile": "just"}
CHECKS_BY_FILE = {
    "Cargo.toml": "cargo test",
    "go.mod": "go test ./...",
    "gradlew": "./gradlew test",
    "mvnw": "./mvnw test",
    "pom.xml": "mvn test",
    "mix.exs": "mix test",
    "deno.json": "deno test",
    "Package.swift": "swift test",
    ".rspec": "bundle exec rspec",
    "phpunit.xml": "vendor/bin/phpunit",
    "*.sln": "dotnet test",
}


def _text_of(path: Path) -> str:
    try:
        return read_edited_text(path) if path.is_file() else ""
    except (OSError, UserError):
        return ""


def _for_files_in(root: Path, table: dict[str, str]) -> list[str]:
    return [value for pattern, value in table.items() if any(root.glob(pattern))]


def _node_check(root: Path) -> Iterator[str]:
    try:
        scripts = read_edited_json(root / "package.json").get("scripts")
    except (OSError, UserError):
        return
    if isinstance(scripts, dict) and "no test specified" not in str(scripts.get("test", "no test specified")):
        yield f"{[*_for_files_in(root, NODE_RUNNERS), 'npm'][0]} test"


def likely_checks(root: Path) -> Iterator[str]:
    """The likeliest first: what the project's own task list calls its tests, then its language's usual."""
    for name, runner in TASK_RUNNERS.items():
        for target in ("test", "check"):
            if re.search(rf"^{target} *:(?!=)", _text_of(root / name), re.MULTILINE):
                yield f"{runner} {target}"
    yield from _node_check(root)
    configs = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt")
    test_files = ("pytest.ini", "conftest.py", "test_*.py", "test*/**/test_*.py")
    if any("pytest" in _text_of(root / name) for name in configs) or any(
        any(root.glob(p)) for p in test_files
    ):
        yield [*_for_files_in(root, PYTHON_RUNNERS), "pytest"][0]
    yield from _for_files_in(root, CHECKS_BY_FILE)


def check_suggestion(cwd: str) -> str | None:
    """What to tell someone who has installed the hook, or None if this project has its command."""
    if VERIFY_SETTINGS.load(cwd)["command"].strip():
        return None
    likely = next(likely_checks(Path(session_root(cwd))), None)
    command = shlex.quote(likely or "YOUR TEST COMMAND")
    how = "This project's files suggest:" if likely else "In each project, run:"
    return (
        f"verify_before_done does nothing until you name the project's check. {how}\n"
        f"  hookrack config set --project verify_before_done.command {command}"
    )
