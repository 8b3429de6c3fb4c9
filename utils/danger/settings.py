"""The guard's settings, and the calls that need nothing more of it to be loaded."""

from utils.config import Setting, Settings
from utils.jsontypes import JsonObject

# Agents run these more than anything else, and no built-in rule is about them.
_EVERYDAY_COMMANDS = ("git status ", "git branch ", "git fetch ", "git add ", "ls ", "pwd ")


def _unknown_rules(names: list[str]) -> str | None:
    from utils.danger.rules import GUARD_RULES

    known = {*GUARD_RULES, *(kind for kind, _, _ in GUARD_RULES.values()), "custom"}
    unknown = [name for name in names if name not in known]
    return (
        f"names no rule or kind: {', '.join(unknown)} (see `hookrack explain --rules`)" if unknown else None
    )


def _malformed_rules(rules: list[JsonObject]) -> str | None:
    for number, rule in enumerate(rules, 1):
        texts = all(isinstance(value, str) and value.strip() for value in rule.values())
        if not texts or not {"id", "command"} <= rule.keys() <= {"id", "command", "reason", "safer"}:
            return f'item {number} needs the strings "id" and "command", and may have "reason" and "safer"'
    return None


GUARD_SETTINGS = Settings(
    "security_guard",
    disabled_rules=Setting(
        [], "Rule ids, or whole kinds, to switch off.", user_only=True, check=_unknown_rules
    ),
    allow_paths=Setting([], "Files, folders or globs that may be deleted, changed and read.", user_only=True),
    allow_commands=Setting([], "Simple commands that always pass. `*` is a wildcard.", user_only=True),
    custom_rules=Setting(
        [], "More commands to refuse: `id`, `command`, `reason`, `safer`.", items=dict, check=_malformed_rules
    ),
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
    if settings["custom_rules"] or not f"{command[:20]} ".startswith(_EVERYDAY_COMMANDS):
        return False
    return all(char.isalnum() or char in " -_./=" for char in command)
