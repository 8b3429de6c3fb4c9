"""Finding the past sessions of a project."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from rich.progress import track

from cli.terminal import plain_console
from utils.git import git_output
from utils.memory.project import project_folders
from utils.paths import config_dir, is_within, project_root, work_tree
from utils.transcript.entries import text_at
from utils.transcript.reader import read_forward


def project_transcripts(cwd: str) -> Iterator[Path]:
    """The sessions that began in this project: in a subfolder or a linked worktree too."""
    root = project_root(cwd)
    listing = (git_output(root, "worktree", "list", "--porcelain") or "").splitlines()
    trees = {root, *(line.removeprefix("worktree ") for line in listing if line.startswith("worktree "))}
    folder_names = {re.sub(r"[^A-Za-z0-9]", "-", tree) for tree in trees}
    for path in sorted(Path(config_dir(), "projects").glob("*/*.jsonl")):
        began = next(filter(None, (text_at(entry.record, "cwd") for entry in read_forward(str(path)))), "")
        if began and Path(began).is_dir():
            folder = work_tree(began) or str(Path(began).resolve())
            # Outside git a subfolder belongs to the project, unless that is the home folder.
            ours = folder in trees or (not work_tree(began) and root in project_folders(folder))
        else:  # since removed or moved
            ours = path.parent.name in folder_names or bool(work_tree(root) and is_within(began, root))
        if ours:
            yield path


def with_progress(paths: list[Path]) -> Iterable[Path]:
    console = plain_console(stderr=True)
    return track(paths, "Reading sessions", console=console, transient=True, disable=not console.is_terminal)
