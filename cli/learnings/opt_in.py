"""Opting a repository in to the nudge, or out of it."""

import json
import os

from utils.config import config_sections, user_config_path
from utils.errors import UserError
from utils.files import read_edited_json, write_atomically
from utils.paths import session_root, work_tree


def set_nudge(enabled: bool) -> str:
    path = os.path.join(session_root(os.getcwd()), ".claude", "hookrack.json")
    if not work_tree(path) or os.path.realpath(path) == os.path.realpath(user_config_path()):
        raise UserError("Run this inside a project's git repository: the nudge goes by its commits.")
    config, sections = read_edited_json(path), config_sections(path)
    section = sections.setdefault("learnings", {})
    if not isinstance(section, dict):
        raise UserError(f"{path}: hooks.learnings must be an object.")
    if section.get("nudge") is not enabled:
        section["nudge"] = enabled
        os.makedirs(os.path.dirname(path), exist_ok=True)
        write_atomically(
            path, json.dumps(config | {"hooks": sections}, indent=2, ensure_ascii=False) + "\n", 0o644
        )
    return path
