"""Which of the user's own values the installed hooks need, and lack."""

import json
import os
import re

from utils.config import config_layers
from utils.errors import UserError
from utils.files import read_edited_json
from utils.paths import config_dir, session_folder

NEEDED_VARIABLES = {
    "I_LOVE_BEING_A_USER": "teammate_guard",
    "CLAUDE_NOTIFS_TOPIC": "notify",
    "CLAUDE_HOTLINE_TOPIC": "remote_approval",
}


def wired_hook_names(cwd: str) -> set[str]:
    """The scripts that this session's entries name, and the hooks that share a process under --fast."""
    project = os.path.join(session_folder(cwd), ".claude")
    files = [(config_dir(), "settings.json"), (project, "settings.json"), (project, "settings.local.json")]
    names: set[str] = set()
    for folder, name in files:
        try:
            entries = json.dumps(read_edited_json(os.path.join(folder, name)).get("hooks"))
        except (UserError, OSError):  # Claude Code runs none of its hooks either
            continue
        names.update(re.findall(r"(\w+)\.py\b", entries))
        names.update(" ".join(re.findall(r"# hookrack --fast: ([\w ]+)", entries)).split())
    return names


def unset_variables(hooks: set[str], cwd: str) -> list[str]:
    sections = (layer.sections.get("notify") for layer in config_layers(cwd) if layer.source != "repository")
    if any(isinstance(section, dict) and section.get("command") for section in sections):
        hooks = hooks - {"notify"}  # it runs that command, and needs no topic
    return [name for name, hook in NEEDED_VARIABLES.items() if hook in hooks and not os.environ.get(name)]
