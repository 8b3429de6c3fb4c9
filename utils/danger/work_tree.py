"""Asking git whether there is really something to lose. Where it cannot say, there is."""

import os
import re
from collections.abc import Sequence

from utils.danger.call import Call
from utils.danger.marks import is_known
from utils.danger.places import zone_of
from utils.git import git_output
from utils.paths import work_tree

_GIT_QUESTION_LIMIT = 12
_GIT_SECONDS = 2.0
_BRANCH_FOLDERS = "feature feat fix bugfix hotfix chore release dependabot renovate origin upstream".split()


class WorkTree:
    """The work tree that a git command acts on. `redirected` means that git was pointed somewhere else."""

    def __init__(self, call: Call, folder: str, redirected: bool = False) -> None:
        self.call = call
        self.folder = folder
        self._reachable = not (call.shell.remote or redirected) and is_known(folder)

    @property
    def root(self) -> str | None:
        return work_tree(self.folder) if self._reachable else None

    @property
    def _identity(self) -> str:
        """A folder that does not exist yet may be about to become a clone of its own."""
        return (self.root if os.path.isdir(self.folder) else None) or self.folder

    @property
    def saved_paths(self) -> set[str]:
        return self.call.context.saved_paths.setdefault(self.folder, set())

    @property
    def staged_paths(self) -> set[str]:
        return self.call.context.staged_paths.setdefault(self.folder, set())

    def flag(self, rule: str, target: str = "") -> None:
        """A repository in temp is a scratch copy."""
        if zone_of(self.call.shell, self.folder) != "temp" and not self.call.context.allows_path(self.folder):
            self.call.flag(rule, target)

    @property
    def changes(self) -> str:
        """What the command has done with the changes so far: `staged`, `saved`, `all saved` (untracked
        files too), `unsaved` or nothing.
        """
        return self.call.context.changes.get(self._identity, "")

    @changes.setter
    def changes(self, state: str) -> None:
        self.call.context.changes[self._identity] = state

    def flag_changes(self, rule: str, paths: Sequence[str] = (), staged_too: bool = True) -> None:
        if self.changes in ("saved", "all saved") or (paths and self.saved_paths.issuperset(paths)):
            return
        saved = [f":(exclude){path}" for path in sorted(self.saved_paths) if is_known(path)]
        status = (
            self._ask("status", "--porcelain", "--no-renames", "-uno", "--", *(paths or [":/"]), *saved)
            if self.changes != "unsaved"
            else None
        )
        # Bringing back a deleted file loses nothing.
        columns = slice(0 if staged_too else 1, 2)
        changed = [line[3:] for line in (status or "").splitlines() if line[columns].strip(" D")]
        if changed:
            self.flag(rule, _some_of(changed))
        elif status is None or not self._all_exist(paths):
            self.flag(rule, _some_of(paths) or "any in the work tree")

    def flag_untracked(self, flags: list[str], paths: list[str]) -> None:
        if self.changes == "all saved" and not {"-x", "-X"}.intersection(flags):
            return
        listing = self._ask("clean", "--dry-run", *flags, "--", *paths)
        if listing:
            self.flag(
                "git-clean", _some_of([line.removeprefix("Would remove ") for line in listing.splitlines()])
            )
        elif listing is None or not self._all_exist(paths):
            self.flag("git-clean", _some_of(paths) or "any in the work tree")

    def names_files(self, word: str) -> bool:
        """Whether `git checkout WORD` means files rather than a branch."""
        if (
            word in (".", "..", ":/")
            or word.startswith(("./", "../", "/"))
            or word.endswith("/")
            or "*" in word
        ):
            return True
        suffix = os.path.splitext(word)[1][1:]
        named_like_file = (
            suffix.isalpha()
            and suffix != "x"
            and not re.match(r"v?\d", word)
            and word.partition("/")[0] not in _BRANCH_FOLDERS
        )
        could_be_file = named_like_file or os.path.lexists(os.path.join(self.folder, word))
        return could_be_file and not self._ask("for-each-ref", f"refs/*/{word}", f"refs/remotes/*/{word}")

    def _all_exist(self, paths: Sequence[str]) -> bool:
        """A path that git has never heard of may be made by the time that the command gets there."""
        absent = [path for path in paths if not os.path.lexists(os.path.join(self.folder, path))]
        return not absent or bool(self._ask("ls-files", "--error-unmatch", "--with-tree=HEAD", "--", *absent))

    def _ask(self, *arguments: str) -> str | None:
        context, question = self.call.context, (self.folder, *arguments)
        if question not in context.git_answers:
            if len(context.git_answers) >= _GIT_QUESTION_LIMIT:
                return None
            possible = context.asks_git and self._reachable and all(map(is_known, arguments))
            context.git_answers[question] = git_output(*question, timeout=_GIT_SECONDS) if possible else None
        return context.git_answers[question]


def _some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
