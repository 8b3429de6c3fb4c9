"""The part of a project that a model may see. Every file that reaches a model is read through here."""

import os
from collections.abc import Callable
from functools import cached_property

from advisor.listing import list_folder
from utils.credential_paths import may_hold_secrets
from utils.errors import UserError
from utils.paths import is_within, work_tree
from utils.redact import redact
from utils.secrets.masks import mask_env_values
from utils.secrets.project_env import EnvSecret, project_secrets

FILE_BYTES_LIMIT = 4 * 2**20


class FileTooLarge(UserError):
    pass


class Project:
    """The git work tree that holds `cwd`, or that folder itself when there is none.

    Files are listed once, so make a new one for each question.
    """

    def __init__(self, cwd: str) -> None:
        folder = os.path.realpath(os.path.expanduser(cwd))
        if not os.path.isdir(folder):
            raise UserError(f"{cwd} is not a folder. Give the project's folder as --cwd.")
        tree, home = work_tree(folder), os.path.realpath(os.path.expanduser("~"))
        # A repository of dotfiles does not make the whole home folder one project.
        self.root = tree if tree and tree != home else folder
        # A caller that reads many files within seconds may put a cached version here.
        self.real_folder: Callable[[str], str] = followed
        self._holds_home = is_within(home, self.root)

    @cached_property
    def names(self) -> list[str]:
        """What git does not ignore, relative and with forward slashes. Pass a name by `locate` to read it."""
        names = list_folder(self.root)
        # A home's dot files and folders are where programs keep their logins.
        return [name for name in names if "/." not in f"/{name}"] if self._holds_home else names

    @cached_property
    def _name_set(self) -> frozenset[str]:
        return frozenset(self.names)

    def relative(self, path: str) -> str:
        """Where `path` really is, from the root, which itself is ""."""
        try:
            folder, name = os.path.split(os.path.join(self.root, path))
            real = os.path.normpath(os.path.join(self.real_folder(folder), name))
            if os.path.islink(real):
                real = followed(real)
        except ValueError:
            raise UserError(f"{path!r} is not a path") from None
        if not is_within(real, self.root):
            raise UserError(f"{path} is outside the project. Give paths relative to its root")
        return real[len(self.root) :].replace(os.sep, "/").lstrip("/")

    def is_credential(self, name: str) -> bool:
        return may_hold_secrets(self.root, name)

    def locate(self, path: str) -> str:
        """The real path of a file that the model may read. UserError says why it may not."""
        name = self.relative(path)
        real = os.path.join(self.root, name)
        is_file = os.path.isfile(real)
        if not is_file and os.path.isdir(real):
            raise UserError(f"{path} is a folder. Use list_files")
        if any(map(self.is_credential, {name, path})):
            raise UserError(f"{path} may hold credentials, so it is not shown")
        if name not in self._name_set or not is_file:
            raise UserError(f"{path} does not exist, or git ignores it. Use glob to find a file")
        return real

    def is_shown(self, name: str) -> bool:
        try:
            return bool(self.locate(name))
        except UserError:
            return False

    @cached_property
    def _secrets(self) -> list[EnvSecret]:
        return project_secrets(self.root)

    def without_secrets(self, text: str) -> str:
        """`text` with the project's `.env` values masked and other secrets redacted. Its lines stay put."""
        return redact(mask_env_values(text, self._secrets), keep_lines=True)

    def read(self, path: str) -> str:
        """A text file, redacted, with each line where it is on disk."""
        return self.without_secrets(read_text(self.locate(path)))

    def names_under(self, path: str) -> list[str]:
        """The names in a folder at any depth, or the one name of a file."""
        place = self.relative(path)
        found = [n for n in self.names if n == place or n.startswith(f"{place}/")] if place else self.names
        if place and not found:
            raise UserError(f"{path} does not exist, is empty, or git ignores it")
        return found


def followed(path: str) -> str:
    """`realpath` gives up at a loop of links, and leaves whatever link comes after it unfollowed."""
    real = os.path.realpath(path)
    if os.path.realpath(real) != real:
        raise ValueError(path)
    return real


def read_text(real_path: str) -> str:
    with open(real_path, "rb") as file:
        data = file.read(min(os.fstat(file.fileno()).st_size, FILE_BYTES_LIMIT) + 1)
    if b"\0" in data:
        raise UserError(f"{os.path.basename(real_path)} is not UTF-8 text")
    if len(data) > FILE_BYTES_LIMIT:
        raise FileTooLarge(f"{os.path.basename(real_path)} is over the limit of {FILE_BYTES_LIMIT >> 20} MB")
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
