"""The way in: what a tool call would lose, under the user's settings."""

from utils.danger.context import GuardContext
from utils.danger.path_cache import PathCache
from utils.danger.rules import WIPING_RULES
from utils.danger.settings import GUARD_SETTINGS
from utils.jsontypes import JsonObject
from utils.protocol import SHELL_TOOLS, Event


def judge_command(context: GuardContext, command: str, powershell: bool = False) -> None:
    from utils.danger.walker import follow_command  # a file tool needs no parser

    follow_command(context, command, powershell)


def _past_branch(event: Event, context: GuardContext) -> dict[str, str]:
    """A replayed event, or a rule's example, says which branch was checked out."""
    if "git_branch" not in event.payload:
        return {}
    return {context.paths.work_tree(context.cwd) or context.cwd: event.text("git_branch")}


def judge_tool_call(
    event: Event, settings: JsonObject, asks_git: bool = True, paths: PathCache | None = None
) -> GuardContext:
    """Judging changes nothing: `guard_reply` takes any snapshot."""
    context = GuardContext(event.cwd, settings, asks_git, paths)
    if "rules" in settings:
        from utils.rules.checking import RuleChecker

        context.own_rules = RuleChecker(settings["rules"], _past_branch(event, context))
    if event.tool_name in SHELL_TOOLS:
        judge_command(context, event.input_text("command"), powershell=event.tool_name == "PowerShell")
    elif event.tool_name in ("Read", "Grep", "Edit", "MultiEdit", "Write", "NotebookEdit"):
        from utils.danger.file_tools import judge_file_tool

        judge_file_tool(context, event)
    if context.findings and settings["exceptions"]:
        from utils.rules.exceptions import excused_findings

        context.excused = excused_findings(event, context.findings, settings["exceptions"])
        excused = set(context.excused)
        context.findings = [finding for finding in context.findings if finding not in excused]
    return context


def wipes_machine(event: Event) -> bool:
    """Whether the call would wipe the system, home or a disk, or is too large to tell. No setting counts."""
    defaults = {key: setting.default for key, setting in GUARD_SETTINGS.keys.items()}
    return any(
        found.rule in WIPING_RULES for found in judge_tool_call(event, defaults, asks_git=False).findings
    )
