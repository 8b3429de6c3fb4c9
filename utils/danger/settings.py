"""The guard's settings, and the calls that need nothing more of it to be loaded."""

import os

from utils.config import Setting, Settings, config_layers, configured_folders
from utils.jsontypes import JsonObject
from utils.paths import config_dir, main_checkout

RULES_FOLDER = "hookrack-rules"  # beside either hookrack.json
# Agents run these more than anything else, and no built-in rule is about them.
_EVERYDAY_COMMANDS = ("git status ", "git branch ", "git fetch ", "git add ", "ls ", "pwd ")


def _unknown_rules(names: list[str]) -> str | None:
    from utils.rules.sources import unknown_rule_problem

    return unknown_rule_problem(names, GUARD_SETTINGS.load().get("rule_ids", ()))


def _malformed_rules(rules: list[JsonObject]) -> str | None:
    from utils.rules.loading import rule_problem

    problems = ((number, rule_problem(rule)) for number, rule in enumerate(rules, 1))
    return next((f"item {number} {problem}" for number, problem in problems if problem), None)


class _GuardSettings(Settings):
    """Where there are any, the values also have `rules`: those of `custom_rules` and of the rule files."""

    def inspect(self, cwd: str = "") -> tuple[JsonObject, list[str]]:
        projects = configured_folders(cwd)
        layers = config_layers(cwd, projects)
        places = {config_dir(): ""} | {os.path.join(project, ".claude"): project for project in projects}
        # A rule that is not committed yet, or is ignored, is missing from a linked worktree.
        places.setdefault(os.path.join(main_checkout(projects[0]), ".claude"), projects[0])
        folders = {os.path.join(place, RULES_FOLDER): project for place, project in places.items()}
        folders = {folder: project for folder, project in folders.items() if os.path.isdir(folder)}
        sections = (layer.sections.get(self.section) for layer in layers)
        keys = (key for section in sections if isinstance(section, dict) for key in section)
        if not folders and {"custom_rules", "disabled_rules"}.isdisjoint(keys):
            return self.merge(layers)
        from utils.rules.sources import settings_with_rules

        return settings_with_rules(self, layers, folders)


GUARD_SETTINGS = _GuardSettings(
    "security_guard",
    disabled_rules=Setting(
        [], "Rule ids, your own too, or whole kinds, to switch off.", user_only=True, check=_unknown_rules
    ),
    allow_paths=Setting([], "Files, folders or globs that may be deleted, changed and read.", user_only=True),
    allow_commands=Setting([], "Simple commands that always pass. `*` is a wildcard.", user_only=True),
    custom_rules=Setting(
        [], "Your own [rules](rules.md) about commands and paths.", items=dict, check=_malformed_rules
    ),
    exceptions=Setting([], "The refusals that `hookrack allow` has excused.", items=dict, user_only=True),
    save_and_pass=Setting(
        True,
        "Let a command discard named files once they are in a snapshot. If false, it is refused.",
        user_only=True,
    ),
    tag_passes=Setting(
        False,
        "The opt-out tag passes without asking, but not while away, nor to wipe root, home or a disk, "
        "nor to change hookrack.",
        user_only=True,
    ),
)


def is_everyday_command(command: str, settings: JsonObject) -> bool:
    """One harmless command in plain words, for which loading the parser would be most of the cost."""
    if "rules" in settings or not f"{command[:20]} ".startswith(_EVERYDAY_COMMANDS):
        return False
    return all(char.isalnum() or char in " -_./=" for char in command)
