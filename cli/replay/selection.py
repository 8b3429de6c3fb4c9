"""Which hooks a replay covers, and why it leaves out the others."""

import importlib.util
from pathlib import Path

from cli.catalog import Hook, catalog, hook_name, hooks_named, read_hook
from cli.replay.history import REPLAYED_EVENTS
from cli.replay.judges import JUDGES
from utils.errors import UserError

# hookrack's hooks that have no judge. Any other hook without one is the user's own.
_NOT_REPLAYED = {
    "It copies files as they were, which no transcript holds.": ("snapshot_work",),
    "It needs your project's files as they were.": ("verify_before_done", "mask_secrets"),
    "It reaches you or another model, and a replay contacts nothing.": (
        *("notify", "remote_approval", "advise_when_stuck"),
    ),
    "It needs a team's inboxes, which no transcript holds.": ("pending_message_guard", "teammate_idle_nag"),
    "It works from state that it would have saved at the time.": (
        *("precompact_wrapup", "wrapup_recovery", "precompact_rescue", "memory_recall"),
        *("session_learning_nudge", "claude_md_edit_reminder"),
    ),
    "It does a chore and decides nothing.": (
        *("inflight_tracker", "backup_conversations", "sync_config", "detect_env"),
    ),
}


def why_not_replayed(hook: Hook) -> str:
    if hook.name == "teammate_guard" and not importlib.util.find_spec("Levenshtein"):
        return "It needs the package python-Levenshtein beside hookrack."
    if hook.name in JUDGES:
        return ""
    if reason := next((reason for reason, names in _NOT_REPLAYED.items() if hook.name in names), ""):
        return reason
    if not any(trigger.event in REPLAYED_EVENTS for trigger in hook.triggers):
        return f"It runs on none of the events that a transcript shows: {', '.join(REPLAYED_EVENTS)}."
    return ""


def _hook_at(path: Path) -> Hook:
    try:
        return read_hook(path.resolve())
    except (KeyError, OSError, SyntaxError, TypeError, ValueError) as error:
        cause = f"its header lacks {error}" if isinstance(error, KeyError) else error
        raise UserError(f"{path} cannot be read as a hook: {cause}. See docs/writing-hooks.md.") from None


def chosen_hooks(names: list[str]) -> list[Hook]:
    """Hooks, groups and scripts, or with none every hook. One that is named outright must be replayable."""
    scripts = [name for name in names if name.endswith(".py") and hook_name(name) not in catalog()]
    wanted = hooks_named(name for name in names if name not in scripts) if names else [*catalog().values()]
    wanted += [_hook_at(Path(script).expanduser()) for script in dict.fromkeys(scripts)]
    for hook in filter(why_not_replayed, wanted):
        if hook.name in map(hook_name, names) or all(map(why_not_replayed, wanted)):
            raise UserError(
                f"{hook.name} cannot be replayed. {why_not_replayed(hook)} These can: {', '.join(JUDGES)}."
            )
    return wanted
