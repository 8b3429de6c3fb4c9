"""The part of a project that a model may see. Every file that reaches a model is read through here."""

import os
import re
from functools import cached_property

from utils.credential_paths import credential_kind
from utils.errors import UserError
from utils.git import git_output
from utils.paths import is_within, work_tree
from utils.redact import redact

FILE_BYTES_LIMIT = 4 * 2**20
WALKED_FILES_LIMIT = 200_000
GIT_SECONDS = 30.0
# Outside a repository nothing says what is generated, so go by the usual names, and skip hidden folders.
GENERATED_FOLDERS = ("node_modules", "__pycache__", "venv", "target", "dist", "build")


class Project:
    """The git work tree that holds `cwd`, or that folder itself when there is none.

    Files are listed once, so make a new one for each question.
    """

    def __init__(self, cwd: str) -> None:
        folder = os.path.realpath(os.path.expanduser(cwd))
        if not os.path.isdir(folder):
            raise UserError(f"{cwd} is not a folder. Give the project's folder as --cwd.")
        tree = work_tree(folder)
        # A repository of dotfiles does not make the whole home folder one project.
        self.root = tree if tree and tree != os.path.realpath(os.path.expanduser("~")) else folder

    @cached_property
    def names(self) -> list[str]:
        """What git does not ignore, relative and with forward slashes. Pass a name by `locate` to read it."""
        return list_folder(self.root)

    @cached_property
    def _name_set(self) -> frozenset[str]:
        return frozenset(self.names)

    def relative(self, path: str) -> str:
        """Where `path` really is, from the root, which itself is ""."""
        try:
            real = os.path.realpath(os.path.join(self.root, path))
        except ValueError:
            raise UserError(f"{path!r} is not a path") from None
        if not is_within(real, self.root):
            raise UserError(f"{path} is outside the project. Give paths relative to its root")
        return real[len(self.root) :].replace(os.sep, "/").lstrip("/")

    def is_credential(self, name: str) -> bool:
        return credential_kind(os.path.join(self.root, name)) is not None

    def locate(self, path: str) -> str:
        """The real path of a file that the model may read. UserError says why it may not."""
        name = self.relative(path)
        real = os.path.join(self.root, name)
        if self.is_credential(name) or self.is_credential(path):
            raise UserError(f"{path} may hold credentials, so it is not shown")
        if os.path.isdir(real):
            raise UserError(f"{path} is a folder. Use list_files")
        if name not in self._name_set or not os.path.isfile(real):
            raise UserError(f"{path} does not exist, or git ignores it. Use glob to find a file")
        return real

    def is_shown(self, name: str) -> bool:
        try:
            return bool(self.locate(name))
        except UserError:
            return False

    def read(self, path: str) -> str:
        """A text file, redacted, with each line where it is on disk."""
        return redact(read_text(self.locate(path)), keep_lines=True)

    def names_under(self, path: str) -> list[str]:
        """The names in a folder at any depth, or the one name of a file."""
        place = self.relative(path)
        found = [n for n in self.names if n == place or n.startswith(f"{place}/")] if place else self.names
        if place and not found:
            raise UserError(f"{path} does not exist, is empty, or git ignores it")
        return found


def read_text(real_path: str) -> str:
    with open(real_path, "rb") as file:
        data = file.read(FILE_BYTES_LIMIT + 1)
    if len(data) > FILE_BYTES_LIMIT:
        raise UserError(f"{os.path.basename(real_path)} is over the limit of {FILE_BYTES_LIMIT >> 20} MB")
    if b"\0" in data:
        raise UserError(f"{os.path.basename(real_path)} is not UTF-8 text")
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def list_folder(folder: str) -> list[str]:
    if os.path.exists(os.path.join(folder, ".git")):
        return list_with_git(folder)
    if not os.path.isfile(os.path.join(folder, ".gitignore")):
        return walk_folder(folder)
    import tempfile

    with tempfile.TemporaryDirectory() as empty:  # git reads a .gitignore only for some repository
        git_output(empty, "init", "--bare")
        return list_with_git(folder, f"--git-dir={empty}", "--work-tree=.")


def list_with_git(folder: str, *options: str) -> list[str]:
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if (output := git_output(folder, *options, *listing, timeout=GIT_SECONDS)) is None:
        raise UserError(
            f"git cannot say which files in {folder} it ignores. See what `git status` says there."
        )
    names = output.split("\0")[:-1]
    # Git gives a submodule, or a repository nested in this one, as a single name.
    inner = {name for name in names if name.endswith("/")} if "/\0" in output else set()
    if os.path.isfile(os.path.join(folder, ".gitmodules")):
        declared = git_output(folder, "config", "-f", ".gitmodules", "--get-regexp", r"\.path$") or ""
        inner |= set(re.findall(r"\.path (.+)", declared)).intersection(names)
    if inner:
        names = [name for name in names if name not in inner]
    for name in inner:
        path = os.path.join(folder, name.rstrip("/"))
        if not os.path.islink(path) and os.path.exists(os.path.join(path, ".git")):
            names += [f"{name.rstrip('/')}/{below}" for below in list_with_git(path)]
    return sorted(names)


def walk_folder(root: str) -> list[str]:
    names: list[str] = []
    for folder, subfolders, files in os.walk(root):
        prefix = "" if folder == root else os.path.relpath(folder, root).replace(os.sep, "/") + "/"
        if ".git" in subfolders or ".git" in files or ".gitignore" in files:
            subfolders[:], files = [], list_folder(folder)
        subfolders[:] = [name for name in subfolders if name[0] != "." and name not in GENERATED_FOLDERS]
        names += [prefix + name for name in files]
        if len(names) > WALKED_FILES_LIMIT:
            raise UserError(
                f"{root} holds over {WALKED_FILES_LIMIT:,} files. Give one project's folder as --cwd."
            )
    return sorted(names)
