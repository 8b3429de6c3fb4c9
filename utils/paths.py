"""Where things are: Claude Code's config folder, the work tree and the project."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def config_dir() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it. Both must be normalised."""
    separator = "/" if folder[:1] == "/" else os.sep
    return path == folder or path.startswith(folder.rstrip(separator) + separator)


def _fits_segment(name: str, segment: str) -> bool:
    """A name such as [id].tsx also matches itself."""
    if name == segment or not any(mark in segment for mark in "*?["):
        return name == segment
    from fnmatch import fnmatchcase

    return fnmatchcase(name, segment)


def segments_match(
    pattern: list[str], names: list[str], fits: "Callable[[str, str], bool]" = _fits_segment
) -> bool:
    """Whether a glob matches a path, both split at `/`. `**` is any number of names, yet is never slow."""
    reached = [0]  # how many names the segments so far may have used up
    for segment in pattern:
        if segment == "**":
            reached = list(range(reached[0], len(names) + 1))
        else:
            reached = [at + 1 for at in reached if at < len(names) and fits(names[at], segment)]
        if not reached:
            return False
    return len(names) in reached


def covers_path(pattern: list[str], names: list[str]) -> bool:
    """Whether a glob matches the path or a folder above it."""
    return segments_match([*pattern, "**"], names)


def resolve_links(path: str) -> str:
    """The real path. One that the system cannot even name, as with a NUL in it, has no links."""
    try:
        return os.path.realpath(path)
    except ValueError:
        return os.path.abspath(path)


def work_tree(start: str) -> str | None:
    """The git work tree that holds `start`, found without starting git."""
    folder = resolve_links(start)
    while not os.path.exists(os.path.join(folder, ".git")):
        folder, name = os.path.split(folder)
        if not name:
            return None
    return folder


def session_folder(cwd: str) -> str:
    """Where the session began. A payload's `cwd` follows the agent's `cd`; Claude Code's variable stays."""
    return os.environ.get("CLAUDE_PROJECT_DIR") or cwd or os.getcwd()


def session_root(cwd: str) -> str:
    """The work tree that the session runs in, or its folder when there is none."""
    start = session_folder(cwd)
    return work_tree(start) or resolve_links(start)


def project_root(cwd: str) -> str:
    """The project's identity on this machine: like `session_root`, but linked worktrees share one."""
    return main_checkout(session_root(cwd))


def checkout_in_use(cwd: str) -> str:
    """Like `session_root`, but it follows the agent into another worktree of the same project."""
    root, here = session_root(cwd), cwd and work_tree(cwd)
    return here if here and main_checkout(here) == main_checkout(root) else root


def main_checkout(root: str) -> str:
    """The checkout that a linked worktree was made from, or else `root` itself."""
    try:
        with open(os.path.join(root, ".git"), encoding="utf-8") as link:
            git_dir = os.path.join(root, link.read().removeprefix("gitdir:").strip())
        with open(os.path.join(git_dir, "commondir"), encoding="utf-8") as link:
            common = resolve_links(os.path.join(git_dir, link.read().strip()))
    except (OSError, ValueError):  # an ordinary checkout, a submodule or no repository
        return root
    return os.path.dirname(common) if os.path.basename(common) == ".git" else common
