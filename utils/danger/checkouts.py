"""Other checkouts and worktrees inside the project. No snapshot holds their history."""

import posixpath

from utils.danger.call import Call
from utils.danger.disk import DISK, guard_path
from utils.danger.listing import DEPENDENCY_FOLDERS, entries_below, existing_paths
from utils.danger.marks import SOME_FILES
from utils.danger.places import is_history, zone_of
from utils.danger.work_tree import WorkTree

# Where package managers keep their own clones.
_CLONE_FOLDERS = DEPENDENCY_FOLDERS | {"vendor", "deps", ".build", "Carthage"}


def _unpushed_commit(tree: WorkTree) -> str | None:
    git_path = posixpath.join(tree.folder, ".git")
    branch = (tree.ask("branch", "--show-current") or "").strip() if DISK.isfile(git_path) else None
    if branch is not None:  # a worktree shares its other branches and its stashes with the main checkout
        return tree.ask("rev-list", "-1", "HEAD", "--not", "--remotes", f"--exclude={branch}", "--branches")
    cloned_at_tag = ["--tags"] if DISK.exists(posixpath.join(git_path, "shallow")) else []
    return tree.ask("rev-list", "-1", "--all", "--not", "--remotes", *cloned_at_tag)


def judge_checkout(call: Call, folder: str) -> None:
    """Deleting the checkout at `folder`, or its history."""
    context, tree = call.context, WorkTree(call, folder)
    if zone_of(call.shell, folder) == "temp" or context.allows_path(folder):
        return
    status = tree.status()
    if status is None:
        call.flag("delete-checkout", f"{folder}, and git cannot say what is in it")
    elif any(state.strip(" D!") for state in status.values()):
        call.flag("delete-checkout", f"{folder}, with uncommitted changes")
    elif _unpushed_commit(tree) != "":
        call.flag("delete-checkout", f"{folder}, with unpushed commits or stashes")


def _checkouts_lost_with(path: str) -> list[str]:
    owner, found, inside = (path + "/").partition("/.git/")
    if found:
        return [owner] if is_history(f".git/{inside}".rstrip("/")) else []
    if DISK.islink(path):
        return []
    return [
        posixpath.dirname(guard_path(entry.path)) for entry in entries_below(path) if entry.name == ".git"
    ]


def judge_nested_checkouts(call: Call, pattern: str) -> None:
    """Deleting `pattern` with all below it, in the project."""
    # `find -mindepth 2 -name .git` is the usual way to strip them all.
    pattern = pattern.replace(f"{SOME_FILES}/{SOME_FILES}/.git", f"{SOME_FILES}/.git")
    for path in existing_paths(pattern) or ():
        project = call.context.project_holding(path)
        if not _CLONE_FOLDERS.isdisjoint(path[len(project) :].split("/")):
            continue
        for folder in _checkouts_lost_with(path):
            is_dependency = not _CLONE_FOLDERS.isdisjoint(folder[len(project) :].split("/"))
            if not is_dependency and folder not in call.context.projects:
                judge_checkout(call, folder)
