"""What rules need to know of a git command: its real flags, the files it changes, the branches it acts on."""

import os
import posixpath

from utils.danger.call import Call
from utils.danger.disk import DISK, guard_path, native_path
from utils.danger.marks import is_known
from utils.danger.work_tree import WorkTree
from utils.shell.options import Options

EVERY_BRANCH = "*"


def branch_on_disk(root: str) -> str:
    """Read without starting git. Empty if HEAD is detached."""
    folder = os.path.join(root, ".git")
    try:
        if os.path.isfile(folder):
            with open(folder, encoding="utf-8") as link:
                folder = os.path.join(root, link.read(4096).removeprefix("gitdir:").strip())
        with open(os.path.join(folder, "HEAD"), encoding="utf-8") as head:
            return head.read(4096).strip().partition("ref: refs/heads/")[2]
    except (OSError, ValueError):
        return ""


class GitCall:
    """`branches` holds, for each work tree, the branch that the command has switched to so far."""

    def __init__(self, call: Call, branches: dict[str, str]) -> None:
        self.call = call
        own = call.arguments if call.program == "git" else []
        options = Options(own, "-C -c --git-dir --work-tree --namespace --config-env", leading=True)
        self.subcommand, *self.arguments = options.operands or [""]
        self.tree = WorkTree(
            call, call.shell.path(posixpath.join(".", *map(guard_path, options.values("-C"))))
        )
        self._branches = branches

    @property
    def flags(self) -> list[str]:
        """In `commit -anm --no-verify`, `-n` is a flag and the last word is a message."""
        if self.subcommand != "commit":
            return self.call.arguments
        words = self.call.arguments[: len(self.call.arguments) - len(self.arguments)]
        rest = iter(self.arguments)
        for word in rest:
            if word == "--":
                break
            if word[:1] == "-" and word[:2] != "--":
                end = next((i for i, letter in enumerate(word, 1) if letter in "mFCctuS"), len(word))
                words += [word[:end], *(f"-{letter}" for letter in word[1:end])]
                takes_next = end == len(word) and word[-1] in "mFCct"
            else:
                words.append(word)
                takes_next = word in ("--message", "--file")
            if takes_next:
                next(rest, "")
        return words

    @property
    def changed_paths(self) -> list[str]:
        options = Options(self.arguments, "-s --source -b -B")
        only_index = options.has("--cached -S --staged") and not options.has("-W --worktree")
        if self.subcommand not in ("rm", "mv", "restore", "checkout") or only_index or options.has("-n"):
            return []
        paths = [self.tree.absolute(name) for name in options.operands[options.dashes :] if name != "."]
        is_unclear = self.subcommand == "checkout" and options.dashes is None  # it may name a branch
        return [path for path in paths if not is_unclear or DISK.lexists(path)]

    @property
    def _key(self) -> str:
        return self.tree.root or self.tree.folder

    @property
    def current_branch(self) -> str:
        if self._key in self._branches:
            return self._branches[self._key]
        return branch_on_disk(native_path(self.tree.root)) if self.tree.root else ""

    def note_switch(self) -> None:
        options = Options(self.arguments, "-b -B -c -C --create --force-create --orphan")
        names = options.operands
        if self.subcommand == "branch" and options.has("-m -M --move") and len(names) == 1:
            self._branches[self._key] = names[0]
        elif self.subcommand not in ("checkout", "switch"):
            return
        elif created := options.value("-b -B -c -C --create --force-create --orphan"):
            self._branches[self._key] = created
        elif options.has("-d --detach"):
            self._branches[self._key] = ""
        elif len(names) == 1 and options.dashes != 0 and self._names_branch(names[0]):
            self._branches[self._key] = names[0].partition("/")[2] if options.has("-t --track") else names[0]

    def _names_branch(self, name: str) -> bool:
        if self.subcommand == "switch" or not DISK.lexists(self.tree.absolute(name)):
            return name != "HEAD"
        return self.tree.ask("rev-parse", "--verify", "--quiet", f"refs/heads/{name}") is not None

    def branches_acted_on(self) -> list[str]:
        """Where a push goes. For any other command, the branch that is checked out."""
        if self.subcommand != "push":
            return [self.current_branch]
        options = Options(self.arguments, "-o --push-option --repo --receive-pack --exec")
        if options.has("--all --branches --mirror"):
            return [EVERY_BRANCH]
        if refs := options.operands[1:]:
            return [self._destination(ref) for ref in refs]
        if options.has("--tags"):
            return []
        # With `push.default=upstream`, a bare push goes to a branch of another name.
        is_as_found = self._key not in self._branches
        ref = self.tree.ask("rev-parse", "--abbrev-ref", "@{push}") if is_as_found else None
        return [(ref or "").strip().partition("/")[2] or self.current_branch]

    def _destination(self, ref: str) -> str:
        name = ref.lstrip("+").rpartition(":")[2].removeprefix("refs/").removeprefix("heads/")
        asks_for_name = any(flag in self.call.context.source for flag in ("--show-current", "--abbrev-ref"))
        if name in ("HEAD", "@") or (asks_for_name and not is_known(name[:1])):
            return self.current_branch
        return name or EVERY_BRANCH
