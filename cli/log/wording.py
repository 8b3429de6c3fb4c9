"""What a hook did, and what a line of config would change, in plain words."""

import json

# What one of each is called, and several.
_ACTION_NOUNS = {
    "deny": ("refusal", "refusals"),
    "ask": ("question", "questions"),
    "saved": ("saved first, then allowed", "saved first"),
    "approve": ("approval", "approvals"),
    "rewrite": ("rewrite", "rewrites"),
    "mask": ("masked output", "masked outputs"),
    "block": ("block", "blocks"),
    "wake": ("resume", "resumes"),
    "context": ("note for the agent", "notes for the agent"),
    "notice": ("message for you", "messages for you"),
    "capture": ("lesson", "lessons"),
    "opt-out": ("opt-out", "opt-outs"),
}
ACTION_NAMES = {action: one for action, (one, _) in _ACTION_NOUNS.items()}
ACTION_PLURALS = {action: several for action, (_, several) in _ACTION_NOUNS.items()}

_ACTION_PHRASES = {
    "deny": "refused {}",
    "ask": "asked you about {}",
    "saved": "saved your work, then allowed {}",
    "approve": "approved {}",
    "rewrite": "changed {}",
    "mask": "masked the output of {}",
    "block": "objected to {}",
    "wake": "resumed the turn after an API error",
    "context": "given the agent a note about {}",
    "notice": "shown you a message about {}",
    "capture": "queued a lesson from {}",
}
_OBJECTS = {
    "Bash": "a command",
    "Monitor": "a monitor's command",
    "Read": "reading a file",
    "Grep": "a search",
    "Edit": "editing a file",
    "Write": "writing a file",
    "Agent": "a subagent",
    "Task": "a subagent",
    "UserPromptSubmit": "your prompt",
    "Stop": "the end of a turn",
    "StopFailure": "an API error",
}
_SILENCE_EFFECTS = {
    "allow_commands": "Allows just this command, in every project.",
    "allow_paths": "Allows just this file.",
    "disabled_rules": "Switches off the whole rule {value}, for every command in every project.",
    "stall_check_enabled": "Switches off the whole stall check, not just this finding.",
    "prose_rules": "Switches off the whole prose rule {value}.",
    "max_pause_seconds": "Leaves every wait of up to {value} seconds in the foreground.",
    "max_timeout_seconds": "Leaves every command with a timeout of up to {value} seconds in the foreground.",
    "max_retries": "Switches off the whole hook: no turn is resumed after any error.",
    "tools": "Switches off the whole hook, for every tool.",
}


def what_it_would_do(hook: str, action: str, event_name: str, tool: str) -> str:
    if (action, event_name) == ("block", "Stop"):
        return "Would have sent the agent back to work"
    background = action == "rewrite" and hook.startswith("force_background")
    phrase = "moved {} to the background" if background else _ACTION_PHRASES.get(action, "answered {}")
    return "Would have " + phrase.format(_OBJECTS.get(tool or event_name, f"a call to {tool}"))


def silence_effect(line: str) -> str:
    """How far a line from `config_line` reaches. Most silence more than the one finding."""
    sentences = []
    for hook, values in json.loads(line)["hooks"].items() if line else ():
        for key, value in values.items():
            effect = _SILENCE_EFFECTS.get(key, f"Changes {key} for all that {hook} does.")
            sentences.append(
                effect.format(value=", ".join(value) if isinstance(value, list | dict) else value)
            )
    return " ".join(sentences)
