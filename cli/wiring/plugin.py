"""The files that make this repository a plugin marketplace. To write them: python -m cli.wiring.plugin"""

import json
import tomllib
from pathlib import Path

from cli.support.catalog import RACK, catalog
from cli.wiring.entries import entries_for
from utils.jsontypes import JsonObject

PLUGIN_NAME = "hookrack"


def _in_plugin(path: Path) -> str:
    return f'"${{CLAUDE_PLUGIN_ROOT}}/{path.relative_to(RACK).as_posix()}"'


def plugin_files() -> dict[Path, str]:
    """A plugin is all or nothing, so it holds the hooks that surprise no one. The client finds skills/."""
    project = tomllib.loads((RACK / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    events: JsonObject = {}
    for entry in entries_for((hook for hook in catalog().values() if hook.recommended), _in_plugin):
        events.setdefault(entry.event, []).append(entry.as_group())
    about = {"name": PLUGIN_NAME, "description": "The recommended hookrack hooks, and its skills. Needs uv."}
    owner = {"name": PLUGIN_NAME}
    documents = {
        "hooks/hooks.json": {"hooks": events},
        ".claude-plugin/plugin.json": about
        | {"version": project["version"], "license": project["license"], "author": owner},
        ".claude-plugin/marketplace.json": {
            "name": PLUGIN_NAME,
            "description": project["description"],
            "owner": owner,
            "plugins": [about | {"source": "./"}],
        },
    }
    return {RACK / name: json.dumps(document, indent=2) + "\n" for name, document in documents.items()}


if __name__ == "__main__":
    for target, text in plugin_files().items():
        target.parent.mkdir(exist_ok=True)
        target.write_text(text, encoding="utf-8")
        print(target.relative_to(RACK))
