"""The way in: what a tool call would lose, under the user's settings."""

import os

from utils.config import Setting, Settings
from utils.credential_paths import ENV_FILE
from utils.danger.call import Call
from utils.danger.context import GuardContext
from utils.danger.effects import flag_path, read_path, secret_kind, write_path
from utils.danger.links import resolved_once
from utils.danger.marks import holds_secret
from utils.danger.rules import GUARD_RULES, WIPING_RULES
from utils.danger.walker import ShellWalker
from utils.jsontypes import JsonObject
from utils.protocol import Event
from utils.shell.parser import parse_shell
from utils.shell.words import ShellLimitError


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
    tag_passes=Setting(
        False,
        "For unattended runs: the opt-out tag passes without asking, except to wipe root, home or a disk.",
        user_only=True,
    ),
)


def judge_command(context: GuardContext, command: str, powershell: bool = False) -> None:
    shell, context.source = ShellWalker(context), command
    try:
        if powershell:
            from utils.danger.programs.windows import judge_windows_line

            _judge_output(context, judge_windows_line(shell, command), command)
            return
        script = parse_shell(command)
        for pipeline, output in zip(script.pipelines, shell.run_each(script), strict=True):
            if holds_secret(output):
                _judge_output(context, output, " ".join(word.text for word in pipeline.stages[0].words))
        shell.guess_at(script.unparsed)
    except ShellLimitError as limit:
        context.flag("too-large", str(limit), "")
    except RecursionError:
        context.flag("too-large", "it is nested too deeply", "")


def _judge_output(context: GuardContext, output: str, command: str) -> None:
    if holds_secret(output):
        context.flag("secret-print", context.take_secret_sources(), command)


def _judge_file_tool(context: GuardContext, event: Event) -> None:
    given = event.input_text("file_path") or event.input_text("path") or "."
    path = os.path.normpath(os.path.join(context.cwd, os.path.expanduser(given)))
    call = Call(ShellWalker(context), [event.tool_name, given], "")
    for form in dict.fromkeys((path, resolved_once(path))):
        if event.tool_name == "Read":
            _judge_output(context, read_path(call, form), call.text)
        elif event.tool_name == "Grep":
            if event.input_text("output_mode") not in ("files_with_matches", "count"):
                name = event.input_text("glob").rpartition("/")[2]
                shown = read_path(call, form, whole_folder=True) + (
                    name and read_path(call, f"{form}/{name}")
                )
                _judge_output(context, shown, call.text)
        elif secret_kind(form) == ENV_FILE and os.path.exists(form):
            flag_path(call, "secret-destroy" if event.tool_name == "Write" else "secret-print", form)
        else:
            # An edit shows the lines around it, so for a credential it counts as much as a write.
            write_path(call, form, replaces=event.tool_name == "Write" or bool(secret_kind(form)))


def judge_tool_call(event: Event, settings: JsonObject, asks_git: bool = True) -> GuardContext:
    context = GuardContext(event.cwd, settings, asks_git)
    if event.tool_name in ("Bash", "Monitor", "PowerShell"):
        judge_command(context, event.input_text("command"), powershell=event.tool_name == "PowerShell")
    elif event.tool_name in ("Read", "Grep", "Edit", "MultiEdit", "Write"):
        _judge_file_tool(context, event)
    return context


def wipes_machine(event: Event) -> bool:
    """Whether the call would wipe the system, home or a disk, or is too large to tell. No setting counts."""
    defaults = {key: setting.default for key, setting in GUARD_SETTINGS.keys.items()}
    return any(
        found.rule in WIPING_RULES for found in judge_tool_call(event, defaults, asks_git=False).findings
    )
