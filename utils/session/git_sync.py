"""Fast-forwarding a repository and its submodules, unattended: no prompt, no merge commit, nothing lost."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time

from utils.errors import UserError
from utils.session.incoming import new_settings_problem
from utils.text import shorten

_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_OPTIONAL_LOCKS": "0",
    "LC_ALL": "C",  # its messages are read below
}
_OTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
_SYNC_OPTIONS = (
    "-c",
    "submodule.recurse=false",
    "-c",
    "maintenance.auto=false",
    "-c",
    "core.quotePath=false",
)
_UNFINISHED_WORK = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}
_OFFLINE_SIGNS = (
    r"(?i)could(?: not|n't) (?:resolve|connect)|failed to connect|connection (?:refused|reset|closed)"
    r"|timed out|unreachable|no route to host|returned error: 5\d\d|empty reply|early eof"
)


class RemoteUnreachable(Exception):
    """The network is down or too slow, which calls for nothing but another try."""


class RemoteTooSlow(RemoteUnreachable):
    """It used up the whole deadline, so trying again at once would delay the next session too."""


def _git_complaint(output: str) -> str:
    lines = [line for line in output.splitlines() if line.strip()] or ["git failed"]
    cause = next((line for line in lines if re.search(r"^(?:fatal|error):|denied|failed", line)), lines[0])
    return shorten(re.sub(r"^(?:fatal|error): |(?<=://)[^/@\s]+@", "", cause), 160).rstrip(".")


class RepositorySync:
    """Raises UserError, with the rest of a sentence about the folder, where the person has to act."""

    def __init__(self, folder: str, deadline: float) -> None:
        self.folder = folder
        self.deadline = deadline

    def git(self, *arguments: str, remote: bool = False) -> tuple[bool, str]:
        """Whether git succeeded, and its output or its complaint.

        Only a wait on a `remote` is ended at the deadline. Local work is left to finish, never cut in half.
        """
        inherited = {name: value for name, value in os.environ.items() if name not in _OTHER_REPOSITORY}
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(
                ["git", *_SYNC_OPTIONS, "-C", self.folder, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                env=inherited | _NO_PROMPTS,
                start_new_session=True,  # with no terminal, ssh cannot ask for a passphrase
            )
            try:
                process.wait(max(self.deadline - time.monotonic(), 0 if remote else 5))
            except subprocess.TimeoutExpired:
                if not remote:
                    raise UserError(
                        "is taking long to update, and git carries on in the background."
                    ) from None
                if sys.platform == "win32":
                    process.terminate()
                else:
                    os.killpg(process.pid, signal.SIGTERM)  # git removes its locks on this signal
                raise RemoteTooSlow from None
            stream = errors if process.returncode else output
            stream.seek(0)
            text = stream.read().decode(errors="replace").rstrip()
        if remote and process.returncode and re.search(_OFFLINE_SIGNS, text):
            raise RemoteUnreachable
        return process.returncode == 0, text

    def answer(self, *arguments: str) -> str:
        succeeded, text = self.git(*arguments)
        return text if succeeded else ""

    def tracked_remote(self) -> tuple[str, str]:
        """The remote and the upstream branch, if the work tree is in a state to follow them."""
        if not os.path.exists(os.path.join(self.folder, ".git")):
            raise UserError("is not a git repository. Make it one, or run `hookrack uninstall sync_config`.")
        readable, git_dir = self.git("rev-parse", "--absolute-git-dir")
        if not readable:
            raise UserError(f"cannot be read by git: {_git_complaint(git_dir)}.")
        for marker, work in _UNFINISHED_WORK.items():
            if os.path.exists(os.path.join(git_dir, marker)):
                raise UserError(f"is in the middle of a {work}. Finish or abort it to sync again.")
        branch = self.answer("symbolic-ref", "--quiet", "HEAD")
        if not branch:
            raise UserError("has a detached HEAD. Switch it to a branch to sync again.")
        names = self.answer("for-each-ref", "--format=%(upstream:remotename) %(upstream)", branch).split()
        if len(names) != 2:
            raise UserError("is on a branch with no upstream. Set one with `git push -u`.")
        return names[0], names[1]

    def check_incoming(self, commit: str) -> None:
        real = os.path.realpath(
            os.path.join(self.folder, "settings.json")
        )  # it may link to another file here
        name = os.path.relpath(real, os.path.realpath(self.folder)).replace(os.sep, "/")
        current, incoming = (self.answer("cat-file", "blob", f"{side}:{name}") for side in ("HEAD", commit))
        if problem := new_settings_problem(current, incoming):
            raise UserError(
                "was not updated, because the incoming settings.json would switch off every hook: "
                f"{shorten(problem, 200).rstrip('.')}. Correct it where it was pushed, "
                "or run `git pull` to take it as it is."
            )

    def fast_forward(self, branch: str) -> None:
        upstream = self.answer("rev-parse", "--verify", branch) or branch  # what is checked is what is merged
        counts = self.answer("rev-list", "--left-right", "--count", f"HEAD...{upstream}").split()
        if not counts:
            raise UserError("follows a branch that is gone. Set another with `git branch -u`.")
        ahead, behind = map(int, counts)
        if ahead and behind:
            raise UserError(f"has diverged: {ahead} ahead, {behind} behind. Run `git pull --rebase` there.")
        if not behind:
            return
        self.check_incoming(upstream)
        # Left to itself, git overwrites ignored files, and may be configured to stash.
        merged, complaint = self.git(
            "merge", "--ff-only", "--no-autostash", "--no-overwrite-ignore", upstream
        )
        if not merged:
            files = shorten(", ".join(re.findall(r"(?m)^\t(.+)", complaint)), 120)
            if files:
                raise UserError(
                    f"has uncommitted changes in the way of an update: {files}. Commit or move them."
                )
            raise UserError(f"could not be updated: {_git_complaint(complaint)}.")

    def submodules(self, *options: str) -> list[tuple[str, str, str]]:
        """Each one's state, commit and path."""
        listing = self.answer("submodule", "status", *options)
        return re.findall(r"(?m)^([ +U-])([0-9a-f]{40,}) (.+?)(?: \([^()]*\))?$", listing)

    def finish_clones(self) -> None:
        """git clones every submodule before it checks one out, so one failure leaves the others empty.

        They count as up to date, and no later update would fill them.
        """
        for state, recorded, path in self.submodules("--cached", "--recursive"):
            if state != "-" and os.listdir(os.path.join(self.folder, path)) == [".git"]:
                index = self.answer("-C", path, "rev-parse", "--git-path", "index")
                if not os.path.exists(os.path.join(self.folder, path, index)):
                    self.git("-C", path, "checkout", "--quiet", "--detach", recorded)

    def submodules_with_own_work(self) -> list[str]:
        """Those that the person has moved on from the recorded commit. An update would move them back."""
        moved = []
        for state, recorded, path in self.submodules("--cached", "--recursive"):
            if state == "+":
                known, own = self.git("-C", path, "rev-list", "-1", "HEAD", "--not", recorded)
                if own if known else self.answer("-C", path, "rev-list", "-1", "HEAD", "--not", "--remotes"):
                    moved.append(path)
        return moved

    def update_submodules(self, moved: list[str]) -> None:
        listed = self.submodules("--recursive")
        stale = [path for state, _, path in listed if state != " "]
        holding = [top for _, _, top in listed if any(f"{path}/".startswith(f"{top}/") for path in moved)]
        if set(stale) - set(holding):
            others = (".", *(f":(exclude,literal){path}" for path in holding))
            self.git("submodule", "sync", "--recursive")  # a pulled .gitmodules may name a new URL
            update = ("submodule", "update", "--init", "--recursive", "--checkout", "--", *others)
            updated, complaint = self.git(*update, remote=True)
            if not updated:
                self.finish_clones()
                raise UserError(f"has a submodule that could not be updated: {_git_complaint(complaint)}.")
        for _, recorded, path in self.submodules("--cached", "--recursive") if moved else ():
            if path in moved and not self.git("-C", path, "merge-base", "--is-ancestor", recorded, "HEAD")[0]:
                raise UserError(f"has your own commits in {path}, so that submodule was not updated.")

    def run(self) -> None:
        remote, upstream = self.tracked_remote()
        fetched, complaint = self.git(
            "fetch", "--quiet", "--no-recurse-submodules", "--", remote, remote=True
        )
        if not fetched:
            raise UserError(f"could not fetch: {_git_complaint(complaint)}. Try `git fetch` there.")
        modules_file = os.path.join(self.folder, ".gitmodules")
        moved = []
        if os.path.exists(modules_file):
            self.finish_clones()
            moved = self.submodules_with_own_work()
        self.fast_forward(upstream)
        if os.path.exists(modules_file):
            self.update_submodules(moved)
