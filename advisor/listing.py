"""The names of the files in a folder that git does not ignore, sorted and with forward slashes."""

import os
import re

from utils.errors import UserError
from utils.git import git_output

WALKED_FILES_LIMIT = 200_000
GIT_SECONDS = 30.0
# Outside a repository nothing says what is generated, so go by the usual names, and skip hidden folders.
GENERATED_FOLDERS = ("node_modules", "__pycache__", "venv", "target", "dist", "build")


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
