"""Which files detect_env generates. Cheap to import, for hooks that run on every tool call."""

import os

from utils.paths import config_dir
from utils.state import read_state, state_path

TEMPLATE_FILE = "CLAUDE.template.md"


def generated_state_path() -> str:
    return state_path("detect_env.json")


def is_generated_claude_md(path: str) -> bool:
    return (
        os.path.realpath(path) == os.path.realpath(os.path.join(config_dir(), "CLAUDE.md"))
        and os.path.exists(os.path.join(config_dir(), TEMPLATE_FILE))
        and "CLAUDE.md" in read_state(generated_state_path()).get("checksums", {})
    )
