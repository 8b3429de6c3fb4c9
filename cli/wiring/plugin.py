"""The files that make this repository a plugin marketplace. `python -m tools.generate_docs` writes them."""

import json
import tomllib
from pathlib import Path

from cli.catalog import ROOT, catalog
from cli.wiring.entries import entries_for
from cli.wiring.settings_file import add_entry
from utils.hookrack_version import VERSION
from utils.jsontypes import JsonObject

PLUGIN_NAME = "hookrack"
# No longer recommended, but an update must not take a hook from those who have the plugin.
ONCE_RECOMMENDED = ("no_tail_head_pipes",)


def _in_plugin(path: Path) -> str:
    return f'"${{CLAUDE_PLUGIN_ROOT}}/{path.relative_to(ROOT).as_posix()}"'


def plugin_files() -> dict[Path, str]:
    """A plugin is all or nothing, so it holds the hooks that surprise no one. Claude Code finds skills/."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    events: JsonObject = {}
    hooks = (hook for hook in catalog().values() if hook.recommended or hook.name in ONCE_RECOMMENDED)
    for entry in entries_for(hooks, _in_plugin):
        add_entry(events.setdefault(entry.event, []), entry)
    about = {
        "name": PLUGIN_NAME,
        "description": "The recommended hookrack hooks, and its skills. The skills need uv.",
    }
    owner = {"name": PLUGIN_NAME}
    documents = {
        "hooks/hooks.json": {"hooks": events},
        ".claude-plugin/plugin.json": about
        | {"version": VERSION, "license": project["license"], "author": owner},
        ".claude-plugin/marketplace.json": {
            "name": PLUGIN_NAME,
            "description": project["description"],
            "owner": owner,
            "plugins": [about | {"source": "./"}],
        },
    }
    return {ROOT / name: json.dumps(document, indent=2) + "\n" for name, document in documents.items()}
