"""What is known while one tool call is judged: the surroundings, the user's choices, the findings so far."""

import os
import posixpath

from utils.danger.disk import guard_path, native_path, shown_path
from utils.danger.marks import without_marks
from utils.danger.path_cache import PathCache
from utils.danger.rules import GUARD_RULES, AtRisk, Finding
from utils.jsontypes import JsonObject
from utils.paths import is_within, session_folder, session_root
from utils.shell.options import matches_glob
from utils.shell.words import ScanTally
from utils.text import shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Literal

    from utils.danger.secret_lines import FileLine
    from utils.rules.checking import RuleChecker


class TreeHistory:
    """What the command has done so far with one work tree's changes."""

    def __init__(self) -> None:
        # "all saved" includes untracked files. "unsaved" means changes that git cannot see yet.
        self.changes: Literal["", "staged", "saved", "all saved", "unsaved"] = ""
        self.saved_paths: set[str] = set()  # stashed or committed by name
        self.staged_paths: set[str] = set()
        self.diffed_paths: list[str] | None = None  # of the last `git diff`
        self.stashes: list[int] = []  # the top of the stash list now, by where each stood before the command
        self.stashes_seen = 0
        self.applied_stashes: list[int] = []


class GuardContext:
    """With `asks_git` off nothing is started, and a work tree is assumed to have changes."""

    def __init__(
        self, cwd: str, settings: JsonObject, asks_git: bool = True, paths: PathCache | None = None
    ) -> None:
        self.paths = paths or PathCache()
        self.paths.check_case_at(cwd)
        self.cwd = self.paths.real(cwd or os.getcwd())
        self.home = self.paths.home
        self.settings = settings
        self.asks_git = asks_git
        self.findings: list[Finding] = []
        self.excused: list[Finding] = []  # by `hookrack allow`
        self.own_rules: RuleChecker | None = None
        self.tally = ScanTally()
        self.source = ""
        self.guessing = False  # inside text that could not be parsed
        # What the command itself has done so far.
        self.files: dict[str, str] = {}  # written, with their content
        self.folders: set[str] = set()  # made
        self.pipe_readers: dict[str, Callable[[str], str]] = {}  # what runs behind each `>(...)`
        self.moves: list[tuple[str, str]] = []  # from where, to where
        self.copies: dict[str, str] = {}  # each copy's original
        self.read_paths: set[str] = set()
        self.tested_paths: set[str] = set()  # checked for existence
        self.old_versions: set[str] = set()  # files whose committed content git has printed
        self.trees: dict[str, TreeHistory] = {}
        self.secret_sources: list[str] = []
        # What has been looked up.
        self.git_answers: dict[tuple[str, ...], str | None] = {}
        self.statuses: dict[tuple[str | None, str], dict[str, str]] = {}  # parsed, by root and listing
        self.git_seconds = 0.0
        self.file_lines: list[FileLine] = []
        self.zones: dict[tuple[str, bool], list[tuple[str, str]]] = {}
        self._projects: tuple[str, ...] | None = None

    @property
    def projects(self) -> tuple[str, ...]:
        if self._projects is None:
            self._projects = self.paths.projects_around(session_folder(self.cwd), self.cwd, self.home)
        return self._projects

    def project_holding(self, path: str) -> str:
        """The innermost project, or "". For a session begun in the home folder, any checkout stands in."""
        if self.projects:
            return max((folder for folder in self.projects if is_within(path, folder)), key=len, default="")
        tree = self.paths.work_tree(path)
        return tree if tree and not is_within(self.home, tree) else ""

    def root_holding(self, folder: str) -> str:
        """As `project_holding`, but a checkout inside the project counts apart."""
        project = self.project_holding(folder)
        tree = project and self.paths.work_tree(folder)
        return tree if tree and is_within(tree, project) else project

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
            root = guard_path(session_root(native_path(self.cwd)))
            allowed = posixpath.join(root, guard_path(os.path.expanduser(allowed)))
            for form in (self.paths.as_stored(posixpath.normpath(allowed)), self.paths.real(allowed)):
                form = normalize("NFC", form)
                if matches_glob(path, form) or matches_glob(path, form.rstrip("/") + "/*"):
                    return True
        return False

    def allows_command(self, command: str) -> bool:
        return any(
            command == allowed or matches_glob(command, allowed)
            for allowed in self.settings["allow_commands"]
        )

    def flag(self, rule: str, target: str, command: str, at_risk: AtRisk | None = None) -> None:
        kind, loss, safer = GUARD_RULES[rule]
        if is_within(target, self.home):
            target = "~" + target[len(self.home) :]
        target = shorten(without_marks(shown_path(target)), 200)
        finding = Finding(rule, kind, loss.format(target), safer, command, at_risk)
        finding.target = target
        self.add(finding)

    def add(self, finding: Finding) -> None:
        disabled = self.settings["disabled_rules"]
        if finding.rule in disabled or finding.kind in disabled or self.allows_command(finding.command):
            return
        finding.command = shorten(without_marks(finding.command), 200)
        finding.uncertain |= self.guessing
        self.findings.append(finding)
