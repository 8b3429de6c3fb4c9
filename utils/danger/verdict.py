"""The way in: what a tool call would lose, under the user's settings."""

from utils.config import Setting, Settings
from utils.danger.context import GuardContext
from utils.danger.path_cache import PathCache
from utils.danger.rules import GUARD_RULES, WIPING_RULES
from utils.jsontypes import JsonObject
from utils.protocol import Event

# Agents run these more than anything else, and no built-in rule is about them.
_EVERYDAY_COMMANDS = ("git status ", "git branch ", "git fetch ", "git add ", "ls ", "pwd ")


def _unknown_rules(names: list[str]) -> str | None:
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


def _needs_no_look(context: GuardContext, command: str) -> bool:
    """One everyday command in plain words, for which loading the parser would be most of the cost."""
    if context.settings["custom_rules"] or not f"{command[:20]} ".startswith(_EVERYDAY_COMMANDS):
        return False
    return all(char.isalnum() or char in " -_./=" for char in command)


def judge_command(context: GuardContext, command: str, powershell: bool = False) -> None:
    if not _needs_no_look(context, command):
        from utils.danger.walker import follow_command

        follow_command(context, command, powershell)


def judge_tool_call(
    event: Event, settings: JsonObject, asks_git: bool = True, paths: PathCache | None = None
) -> GuardContext:
    """Judging changes nothing: `guard_reply` takes any snapshot."""
    context = GuardContext(event.cwd, settings, asks_git, paths)
    if event.tool_name in ("Bash", "Monitor", "PowerShell"):
        judge_command(context, event.input_text("command"), powershell=event.tool_name == "PowerShell")
    elif event.tool_name in ("Read", "Grep", "Edit", "MultiEdit", "Write"):
        from utils.danger.file_tools import judge_file_tool

        judge_file_tool(context, event)
    return context


def wipes_machine(event: Event) -> bool:
    """Whether the call would wipe the system, home or a disk, or is too large to tell. No setting counts."""
    defaults = {key: setting.default for key, setting in GUARD_SETTINGS.keys.items()}
    return any(
        found.rule in WIPING_RULES for found in judge_tool_call(event, defaults, asks_git=False).findings
    )
