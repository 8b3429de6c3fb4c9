"""The way in: what a tool call would lose, under the user's settings."""

from utils.danger.context import GuardContext
from utils.danger.path_cache import PathCache
from utils.danger.rules import WIPING_RULES
from utils.danger.settings import GUARD_SETTINGS
from utils.jsontypes import JsonObject
from utils.protocol import Event


def judge_command(context: GuardContext, command: str, powershell: bool = False) -> None:
    from utils.danger.walker import follow_command  # a file tool needs no parser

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
