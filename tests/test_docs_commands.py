"""Every command in the README and the manual works as it is written.

Each page is typed into a terminal on a scratch home, from top to bottom. Ours are also given to the real
parsers, which is all that happens to those in `NOT_RUN`.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from functools import cache

import pytest

from advisor import claude_advisor, claude_consultants
from cli import main as hookrack
from tests.support.client import client_env
from tests.support.council import ROLE_PROMPTS, SHOP, ScriptedCouncil
from tests.support.events import bash_event, event, tool_event
from tests.support.installing import Clone, decision_of, wire
from tests.support.manual import PAGES, block_commands, code_blocks, inline_commands, simple_commands
from tests.support.model import ScriptedModel
from tests.support.parts import ROOT, client_path
from tests.support.past import past_session, ran
from tests.support.sandbox import NETWORK_VARIABLES
from tests.support.transcripts import typed
from tools.generate_docs import leaf_commands

PROGRAMS = {"hookrack": hookrack, "claude-advisor": claude_advisor, "claude-consultants": claude_consultants}
NOT_RUN = {
    r"^(createdb|psql|hookrack pg)\b": "needs a PostgreSQL server, or systemd",
    r"^ollama pull|^hookrack memory embed": "needs a model from the internet",
    r"^hookrack notify --test": "needs an ntfy server",
    r"^claude-advisor serve|^hookrack mcp$": "serves until it is stopped",
    r"^uv tool update-shell": "depends on the login shell",
    r"^uv run pytest|^bash \.ci/run": "would run this test again",
    r"atheris": "fuzzes for a minute",
    r" (NAME|ID|FILE|FOLDER)\b|\.NAME$": "has a placeholder",
}
IN_THE_CLONE = re.compile(r"\b(uv|claude plugin) ")
OWN_HOOK_PAGE = "writing-hooks.md"
MAX_INSTALL_MB = 30


@cache
def parser_of(program):
    return PROGRAMS[program].build_parser()


def not_run(command):
    return next((reason for pattern, reason in NOT_RUN.items() if re.search(pattern, command)), None)


def names_a_command(text):
    """Whether a sentence only speaks of a command, such as `hookrack export`, that needs arguments."""
    leaves = (leaf for program in PROGRAMS for leaf in leaf_commands(parser_of(program)))
    actions = (action for leaf in leaves if leaf.prog == text for action in leaf._actions)
    return any(action.required and action.nargs != "*" for action in actions)


@cache
def commands_by_page():
    """Each command once: under the first page that has it in a block, or else in a sentence."""
    first_page = {}
    for commands_on in (block_commands, inline_commands):
        for page in PAGES:
            for command in commands_on(page):
                if not names_a_command(command):
                    first_page.setdefault(command, page)
    return {page: [command for command in first_page if first_page[command] == page] for page in PAGES}


def assert_parses(line):
    for program, *arguments in simple_commands(line):
        if program in PROGRAMS:
            try:
                parser_of(program).parse_args(arguments)
            except SystemExit as stop:
                assert stop.code == 0, line


def test_every_command_in_the_manual_parses():
    commands = [command for commands in commands_by_page().values() for command in commands]
    assert len(commands) > 100
    for command in commands:
        assert_parses(command)
    assert [pattern for pattern in NOT_RUN if not any(re.search(pattern, c) for c in commands)] == []


@pytest.mark.slow
def test_the_readmes_quick_tests_leave_out_the_others(box):
    (command,) = (text for text in inline_commands("README.md") if text.startswith("uv run pytest "))
    listing = box.run(
        sys.executable, "-m", *shlex.split(command)[2:], "--co", "-q", "-n0", __file__, cwd=ROOT
    )
    assert "manual_parses" in listing.stdout and "as_written" not in listing.stdout


@pytest.mark.parametrize("program", PROGRAMS)
def test_every_example_in_the_help_parses(program):
    for command in leaf_commands(parser_of(program)):
        examples = command.epilog.splitlines()[1:]
        assert examples, command.prog
        for example in examples:
            assert_parses(example)


class Ollama(ScriptedCouncil):
    """Plays each of the council's roles, and gives anyone else one short answer."""

    def _step(self, request):
        in_council = request["messages"][0]["content"].startswith(tuple(ROLE_PROMPTS.values()))
        return super()._step(request) if in_council else "true"


class Reader:
    """Someone with a project, a past session and a terminal, who answers yes to every question."""

    def __init__(self, box, page, ollama, model):
        self.box = box
        self.clone = ROOT
        if page.name == OWN_HOOK_PAGE or any(map(IN_THE_CLONE.search, runnable(page))):
            self.clone = Clone(box).path
            for name in ("docs", "tools", "tests/bench", "tests/support"):
                shutil.copytree(ROOT / name, self.clone / name)
        box.commit({**SHOP, "src/main.py": "one\n"})
        box.write("src/main.py", "two\n")
        box.write("brain/learnings/2026-03-02.md", "- Deploy with make ship.\n")
        self.transcript = past_session(
            box, typed("No, we always use pnpm here, never npm."), ran("git push origin main"), name="past"
        )
        for program, module in PROGRAMS.items():
            self.add_program(program, sys.executable, self.clone / os.path.relpath(module.__file__, ROOT))
        own_env = (f"{name}={value}" for name, value in client_env(box, model.url).items())
        self.add_program("claude", "env", "-i", *own_env, client_path())
        path = os.pathsep.join([f"{box.home}/.local/bin", f"{box.root}/bin", box.env()["PATH"]])
        network = {name: os.environ[name] for name in NETWORK_VARIABLES if name in os.environ}
        self.env = box.env(PATH=path, OLLAMA_HOST=ollama.url, COLUMNS="200", **network)

    def add_program(self, name, *command):
        script = f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n'
        self.box.write(self.box.root / "bin" / name, script).chmod(0o755)

    def first_id(self, *listing):
        return json.loads(self.box.hookrack(*listing, "--json").stdout)[0]["id"]

    def with_real_ids(self, command):
        """An example's id stands for the one that the reader would see."""
        ids = {
            "ac8453e2": lambda: self.first_id("undo"),
            "4616": lambda: self.first_id("memory", "list"),
            "3fa1c09e": lambda: self.first_id("learnings", "list"),
            "SESSION_ID": lambda: "past",
        }
        return re.sub("|".join(ids), lambda example: ids[example[0]](), command)

    def type(self, command):
        folder = self.clone if IN_THE_CLONE.search(command) else self.box.project
        if command.startswith("uv run python"):  # it would build the environment that this test runs in
            command = command.removeprefix("uv run ")
        keyboard, terminal = os.openpty()
        with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as stdin:
            keys.write(b"y\n")
            done = subprocess.run(
                ["bash", "-o", "pipefail", "-c", self.with_real_ids(command)],
                stdin=stdin,
                capture_output=True,
                encoding="utf-8",
                env=self.env,
                cwd=folder,
                timeout=180,
            )
        assert done.returncode == 0, f"$ {command}\n{done.stdout}{done.stderr}"
        return done.stdout


def lose_work(reader):
    box = reader.box
    lost = [box.write("notes.md", "never committed\n"), box.project / "src/main.py"]
    box.run_hook("snapshot_work", bash_event("./scripts/tidy.sh"))
    for path in lost:
        path.unlink()


def be_refused(reader):
    reader.box.run_hook("security_guard", bash_event("git push --force"))


def choose_a_backup_folder(reader):
    reader.box.configure("backup_conversations", to="~/claude-backup")


def compact(reader):
    reader.box.run_hook("precompact_wrapup", event("PreCompact", transcript_path=reader.transcript))


def start_background_work(reader):
    job, response = {"command": "make", "run_in_background": True}, {"backgroundTaskId": "b1"}
    reader.box.run_hook("inflight_tracker", tool_event("Bash", job, "PostToolUse", tool_response=response))


def save_the_example_hook(reader):
    reader.box.write(reader.clone / "hooks/no_pip.py", code_blocks("docs/writing-hooks.md", "python")[0])


def save_the_example_hook_here(reader):
    reader.box.install("stop_guard")  # which leaves the way to utils/ for a script elsewhere
    reader.box.write("no_pip.py", code_blocks("docs/writing-hooks.md", "python")[0])


# What a page takes for granted.
BEFORE = {
    "undo.md": lose_work,
    "rules.md": be_refused,
    "backup.md": choose_a_backup_folder,
    "compaction.md": compact,
    "state.md": start_background_work,
    "replay.md": save_the_example_hook_here,
    OWN_HOOK_PAGE: save_the_example_hook,
}


@pytest.fixture
def reader(box, page):
    with Ollama() as ollama, ScriptedModel([]) as model:
        yield Reader(box, page, ollama, model)


def runnable(page):
    return [command for command in commands_by_page()[page] if not not_run(command)]


@pytest.mark.client
@pytest.mark.parametrize("page", [page for page in PAGES[1:] if runnable(page)], ids=lambda page: page.name)
def test_a_page_works_as_written(reader, page):
    if page.name in BEFORE:
        BEFORE[page.name](reader)
    for command in runnable(page):
        # Trying each entry is most of an install's cost, and the README's test pays it.
        if command.startswith("hookrack install") and page.name != OWN_HOOK_PAGE:
            wire(*shlex.split(command)[2:])
        else:
            reader.type(command)


def without_ids_and_times(text):
    return re.sub(r"\b[0-9a-f]{8}\b|\d{4}-[\d-]+ [\d:]+", "", text)


@pytest.mark.client
@pytest.mark.parametrize("page", PAGES[:1], ids=["README.md"])
def test_the_readme_works_as_written(reader, page, box):
    lose_work(reader)
    (box.config / "hookrack").symlink_to(reader.clone)
    shown = {command: reader.type(command) for command in runnable(page)}

    installed = (box.home / ".local/share/uv/tools").rglob("*")
    assert 1 < sum(path.lstat().st_size for path in installed) / 1e6 < MAX_INSTALL_MB

    rescue = "".join(f"$ {command}\n{shown[command]}" for command in shown if "hookrack undo" in command)
    assert without_ids_and_times(rescue.replace(str(box.project), "/home/you/shop")) == without_ids_and_times(
        code_blocks(page, "console")[0]
    )
    assert (box.project / "notes.md").read_text() == "never committed\n"

    by_hand = json.loads(code_blocks(page, "json")[0])["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    call = json.dumps(bash_event("git push --force").payload)
    assert decision_of(box.run("sh", "-c", by_hand, stdin=call)) == "deny"
