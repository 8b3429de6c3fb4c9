"""Asking git whether there is really something to lose. Where it cannot say, there is."""

import posixpath
import re
from collections.abc import Sequence

from utils.danger.call import Call
from utils.danger.context import TreeHistory
from utils.danger.disk import DISK, guard_path, native_path
from utils.danger.marks import CHANGED, is_known
from utils.danger.places import covers, without_wildcards, zone_of
from utils.danger.rules import AtRisk
from utils.git import git_output
from utils.paths import is_within
from utils.shell.options import matches_glob

_GIT_QUESTION_LIMIT = 60
_NARROW_QUESTION_LIMIT = 4  # after this many, one question about the whole tree answers the rest
_GIT_SECONDS = 2.0
_GIT_SECONDS_IN_ALL = 5.0
_BRANCH_FOLDERS = "feature feat fix bugfix hotfix chore release dependabot renovate origin upstream".split()
_WORK_TREE_STASH = -1  # a stash that this very command makes


class WorkTree:
    """The work tree that a git command acts on. `redirected` means that git was pointed somewhere else."""

    def __init__(self, call: Call, folder: str, redirected: bool = False) -> None:
        self.call = call
        self._reachable = not (call.shell.remote or redirected) and is_known(folder)
        self.folder = call.context.paths.real(folder) if self._reachable else folder

    @property
    def root(self) -> str | None:
        return self.call.context.paths.work_tree(self.folder) if self._reachable else None

    @property
    def history(self) -> TreeHistory:
        """A folder that does not exist yet may be about to become a clone of its own."""
        identity = (self.root if DISK.isdir(self.folder) else None) or self.folder
        return self.call.context.trees.setdefault(identity, TreeHistory())

    def absolute(self, pathspec: str) -> str:
        is_from_root = pathspec.startswith((":/", ":(top)"))
        folder = (self.root or self.folder) if is_from_root else self.folder
        return posixpath.normpath(
            posixpath.join(folder, guard_path(re.sub(r"^:(/|\((top|literal|glob)\))", "", pathspec)))
        )

    def flag(self, rule: str, target: str = "", at_risk: AtRisk | None = None) -> None:
        """A repository in temp is a scratch copy."""
        if zone_of(self.call.shell, self.folder) != "temp" and not self.call.context.allows_path(self.folder):
            self.call.flag(rule, target, at_risk)

    def flag_files(self, rule: str, files: list[str], restored: list[str] | None = None) -> None:
        self.flag(rule, self._names(files), AtRisk(self.folder, files, restored or files))

    def _names(self, files: Sequence[str]) -> str:
        return _some_of([file.removeprefix((self.root or self.folder) + "/") for file in files])

    def _at_risk(self, files: list[str], is_named: bool) -> AtRisk | None:
        """None where no snapshot can reach."""
        context = self.call.context
        if not self._reachable or (context.asks_git and not (self.root and DISK.isdir(self.folder))):
            return None
        risk = AtRisk(self.root or self.folder, files, files, is_named)
        risk.stashes = list(self.history.applied_stashes)
        return risk

    def status(
        self, pathspecs: Sequence[str] = (), literal: bool = False, untracked: bool = True
    ) -> dict[str, str] | None:
        """Git's two letters for each changed, untracked or ignored path. It may list more than was asked."""
        is_narrow = len(self.call.context.git_answers) < _NARROW_QUESTION_LIMIT
        scope = [f":(literal){path}" if literal else path for path in pathspecs] if is_narrow else []
        flags = (
            "--porcelain",
            "-z",
            "--no-renames",
            *(("-uall", "--ignored=matching") if untracked else ("-uno",)),
        )
        asked = self if scope or not self.root else WorkTree(self.call, self.root)
        listing = asked.ask("status", *flags, "--", *scope)
        if listing is None:
            return None
        root, statuses = self.root, self.call.context.statuses
        if (root, listing) not in statuses:
            lines = filter(None, listing.split("\0"))
            statuses[root, listing] = {f"{root}/{line[3:].rstrip('/')}": line[:2] for line in lines}
        return statuses[root, listing]

    def has_put_away(self, path: str, state: str) -> bool:
        """Whether the command has already stashed or committed this file."""
        history = self.history
        if state == "!!" or history.changes == "unsaved":
            return False
        is_named = any(covers(saved, path) for saved in history.saved_paths)
        return is_named or history.changes == "all saved" or (history.changes == "saved" and state != "??")

    def _names_whole_tree(self, pathspecs: Sequence[str]) -> bool:
        included = [path for path in pathspecs if not _is_exclusion(path)]
        root = self.root or self.call.context.cwd
        return not included or any(
            CHANGED in path or is_within(root, without_wildcards(self.absolute(path))) for path in included
        )

    def _changed_files(self, pathspecs: Sequence[str], staged_too: bool) -> dict[str, str] | None:
        if self.history.changes == "unsaved":
            return None
        # A name that only the running command knows may be any.
        known = pathspecs if all(map(is_known, pathspecs)) else []
        if (status := self.status(known, untracked=False)) is None:
            return None
        patterns = [self.absolute(path) for path in known if not _is_exclusion(path)]
        # Bringing back a deleted file loses nothing.
        columns = slice(0 if staged_too else 1, 2)
        return {
            path: state
            for path, state in status.items()
            if state[columns].strip(" D?!")
            and (
                not patterns
                or any(is_within(path, p) or matches_glob(path, p) or covers(p, path) for p in patterns)
            )
            and not self.has_put_away(path, state)
        }

    def flag_changes(self, rule: str, pathspecs: Sequence[str] = (), staged_too: bool = True) -> None:
        """Discarding the changes to these paths, or to the whole tree."""
        history, named = self.history, [self.absolute(path) for path in pathspecs]
        if history.changes in ("saved", "all saved") or (named and history.saved_paths.issuperset(named)):
            return
        is_named, changed = not self._names_whole_tree(pathspecs), self._changed_files(pathspecs, staged_too)
        if changed is None:
            is_plain = is_named and all(is_known(path) and "*" not in path for path in named)
            risk = self._at_risk(named if is_plain else [self.root or self.folder], is_named)
            self.flag(rule, _some_of(pathspecs) or "any in the work tree", risk)
        elif changed:
            risk = self._at_risk(list(changed), is_named)
            if risk and staged_too and is_named:
                twice = [path for path, state in changed.items() if state[0] in "AM" and state[1] in "MD"]
                risk.unsavable = (
                    f"what is staged of {self._names(twice)} differs from the file" if twice else ""
                )
            self.flag(rule, self._names(list(changed)), risk)

    def has_changes_outside_conflicts(self, pathspecs: Sequence[str]) -> bool:
        changed = self._changed_files(pathspecs, staged_too=False) or {}
        return any("U" not in state and state != "AA" for state in changed.values())

    def flag_untracked(self, flags: list[str], pathspecs: list[str]) -> list[str]:
        """`git clean`. Where it names its paths, returns what it would delete, to be judged as `rm` is."""
        if self.history.changes == "all saved" and not {"-x", "-X"}.intersection(flags):
            return []
        is_named = not self._names_whole_tree(pathspecs)
        listing = self.ask("clean", "--dry-run", *flags, "--", *pathspecs)
        if listing is None:
            risk = None if self.call.context.asks_git else self._at_risk([], is_named)
            self.flag("git-clean", _some_of(pathspecs) or "any in the work tree", risk)
            return []
        lines = [line for line in listing.splitlines() if not line.startswith(("Would skip", "Would refuse"))]
        paths = [
            posixpath.normpath(posixpath.join(self.folder, line.removeprefix("Would remove ")))
            for line in lines
        ]
        # Git quotes an odd name, and may speak another language.
        is_understood = all(map(DISK.lexists, paths))
        if paths and not (is_named and is_understood):
            risk = self._at_risk([], is_named=False) if is_understood else self._at_risk([self.folder], False)
            self.flag("git-clean", self._names(paths), risk)
        return paths if is_understood else []

    def note_stash(self) -> None:
        self.history.stashes.insert(0, _WORK_TREE_STASH)

    def _stash_index(self, name: str) -> int | None:
        number = name.removeprefix("refs/").removeprefix("stash").strip("@{}") or "0"
        return int(number) if number.isdecimal() and len(number) < 6 else None

    def _stash_before_command(self, index: int) -> int:
        """Where the stash that is now at `index` stood before the command began."""
        stashes = self.history.stashes
        while len(stashes) <= index:
            stashes.append(self.history.stashes_seen)
            self.history.stashes_seen += 1
        return stashes[index]

    def note_applied_stash(self, name: str) -> None:
        """A pop may fail and keep its stash, so the list is left as it is."""
        index = self._stash_before_command(self._stash_index(name) or 0)
        self.history.applied_stashes += [index] if index != _WORK_TREE_STASH else []
        self.history.changes = "unsaved"

    def flag_dropped_stash(self, name: str) -> None:
        history, index = self.history, self._stash_index(name)
        stashes, files = list(range(100)), list[str]()
        if index is not None:
            stashes = [self._stash_before_command(index)]
            del history.stashes[index]
        if stashes == [_WORK_TREE_STASH]:
            files = [path for path, state in (self.status() or {}).items() if state.strip(" D!")]
            stashes = [] if files else [0]  # with nothing to stash, it is an older one that goes
        # Refusing a command that would only fail costs nothing, but a snapshot for it does.
        if self.call.context.settings["save_and_pass"] and not files and self.ask("stash", "list") == "":
            return
        if risk := self._at_risk([file for file in files if not DISK.isdir(file)], is_named=True):
            risk.stashes += stashes
        self.flag("git-stash-drop", name or "stash@{0}", risk)

    def names_files(self, word: str) -> bool:
        """Whether `git checkout WORD` means files rather than a branch."""
        if (
            word in (".", "..", ":/", CHANGED)
            or word.startswith(("./", "../", "/"))
            or word.endswith("/")
            or "*" in word
        ):
            return True
        suffix = posixpath.splitext(word)[1][1:]
        named_like_file = (
            suffix.isalpha()
            and suffix != "x"
            and not re.match(r"v?\d", word)
            and word.partition("/")[0] not in _BRANCH_FOLDERS
        )
        could_be_file = named_like_file or DISK.lexists(posixpath.join(self.folder, word))
        if not could_be_file:
            return False
        refs = (self.ask("for-each-ref", "--format=%(refname)") or "").splitlines()
        return not any(
            re.fullmatch(rf"refs/(remotes/)?[^/]+/{re.escape(word)}", ref) for ref in refs if word in ref
        )

    def ask(self, *arguments: str) -> str | None:
        """What a read-only git command prints. Each question is put once, and all share a time limit."""
        from time import monotonic

        context, question = self.call.context, (self.folder, *arguments)
        if question not in context.git_answers:
            if len(context.git_answers) >= _GIT_QUESTION_LIMIT or context.git_seconds > _GIT_SECONDS_IN_ALL:
                return None
            possible, started = (
                context.asks_git and self._reachable and all(map(is_known, arguments)),
                monotonic(),
            )
            words = (native_path(guard_path(word)) if word[:1] == "/" else word for word in question)
            context.git_answers[question] = git_output(*words, timeout=_GIT_SECONDS) if possible else None
            context.git_seconds += monotonic() - started
        return context.git_answers[question]


def _is_exclusion(pathspec: str) -> bool:
    return pathspec.startswith((":!", ":^", ":(exclude"))


def _some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
