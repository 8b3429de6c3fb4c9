"""Standing instructions: files in .claude/rules/, which Claude Code itself loads."""

import json
import os
import re
from zlib import crc32

from utils.errors import UserError
from utils.learning.daily_file import append_list_item
from utils.paths import config_dir, is_within, session_root


def instruction_path(cwd: str, is_global: bool, paths: list[str]) -> str:
    """One file for what always holds, and one for each set of paths, since a file has one set."""
    words = "-".join(re.findall(r"[a-z0-9]+", " ".join(paths).lower()))[:40]
    name = f"learned-{words}-{crc32(json.dumps(sorted(paths)).encode()):08x}.md" if paths else "learned.md"
    if is_global:
        return os.path.join(config_dir(), "rules", name)
    root = session_root(cwd)
    path = os.path.join(root, ".claude", "rules", name)
    if not is_within(os.path.realpath(path), root):
        raise UserError(f"{path} is a link out of the repository.")
    return path


def _as_glob(path: str) -> str:
    """A memory's path may be a bare name or a folder. Claude Code wants a glob from the root."""
    anywhere = "" if "/" in path.rstrip("/") else "**/"
    return anywhere + path.removeprefix("./").lstrip("/") + "**" * path.endswith("/")


def add_instruction(path: str, text: str, paths: list[str]) -> None:
    globs = "".join(f"  - {json.dumps(_as_glob(each), ensure_ascii=False)}\n" for each in paths)
    scope = f"---\npaths:\n{globs}---\n\n" if paths else ""
    append_list_item(path, f"{scope}# Standing instructions\n\n", text)
