"""What is known while one tool call is judged: the surroundings, the user's choices, the findings so far."""

import os

from utils.danger.links import projects_around, resolved_once
from utils.danger.marks import without_marks
from utils.danger.rules import GUARD_RULES, Finding
from utils.jsontypes import JsonObject
from utils.paths import is_within, session_folder, session_root
from utils.shell.options import matches_glob
from utils.shell.words import ScanTally
from utils.text import shorten


class GuardContext:
    """With `asks_git` off nothing is started, and a work tree is assumed to have changes."""

    def __init__(self, cwd: str, settings: JsonObject, asks_git: bool = True) -> None:
        self.cwd = resolved_once(cwd or os.getcwd())
        self.home = resolved_once(os.path.expanduser("~"))
        self.settings = settings
        self.asks_git = asks_git
        self.findings: list[Finding] = []
        self.tally = ScanTally()
        self.files: dict[str, str] = {}  # what the command itself has written so far
        self.git_answers: dict[tuple[str, ...], str | None] = {}
        self.changes: dict[str, str] = {}  # by work tree: see WorkTree.changes
        self.saved_paths: dict[str, set[str]] = {}  # by folder: what the command stashes or commits by name
        self.staged_paths: dict[str, set[str]] = {}  # the same, for what it adds
        self.secret_sources: list[str] = []
        self.old_versions: set[str] = set()  # files whose committed content git has printed
        self.source = ""
        self.guessing = False  # inside text that could not be parsed

    @property
    def projects(self) -> tuple[str, ...]:
        return projects_around(session_folder(self.cwd), self.cwd, self.home)

    def take_secret_sources(self) -> str:
        """The credential files read since this was last asked."""
        sources, self.secret_sources = dict.fromkeys(self.secret_sources), self.secret_sources[-1:]
        return ", ".join(source.replace(self.home + "/", "~/") for source in list(sources)[-3:])

    def allows_path(self, path: str) -> bool:
        if not self.settings["allow_paths"]:
            return False
        from unicodedata import normalize

        path = normalize("NFC", path)  # macOS and some editors write accents apart from their letters
        for allowed in self.settings["allow_paths"]:
            allowed = os.path.join(session_root(self.cwd), os.path.expanduser(allowed))
            for form in (os.path.normpath(allowed), resolved_once(allowed)):
                form = normalize("NFC", form)
                if matches_glob(path, form) or matches_glob(path, form.rstrip("/") + "/*"):
                    return True
        return False

    def allows_command(self, command: str) -> bool:
        return any(
            command == allowed or matches_glob(command, allowed)
            for allowed in self.settings["allow_commands"]
        )

    def flag(self, rule: str, target: str, command: str) -> None:
        kind, loss, safer = GUARD_RULES[rule]
        if is_within(target, self.home):
            target = "~" + target[len(self.home) :]
        self.add(Finding(rule, kind, loss.format(shorten(without_marks(target), 200)), safer, command))

    def add(self, finding: Finding) -> None:
        disabled = self.settings["disabled_rules"]
        if finding.rule in disabled or finding.kind in disabled or self.allows_command(finding.command):
            return
        finding.command = shorten(without_marks(finding.command), 200)
        finding.uncertain |= self.guessing
        self.findings.append(finding)
