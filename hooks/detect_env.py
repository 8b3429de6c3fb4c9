#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "session"
# recommended = false
# on = [{ event = "SessionStart", timeout = 30 }]
# ///
"""Generate `~/.claude/CLAUDE.md` for this machine from a template, and give the model your notes on it."""

import os
import sys
import time

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.backup.destination import NO_BACKUP_TARGET, backup_is_disabled, configured_destination
from utils.config import Setting, Settings
from utils.errors import UserError
from utils.files import read_edited_json
from utils.paths import config_dir
from utils.protocol import Event, Reply, add_context, run_hook
from utils.session.generated import generate_files
from utils.session.generated_paths import generated_state_path
from utils.session.needs import NEEDED_VARIABLES, unset_variables, wired_hook_names
from utils.session.once import not_yet_said
from utils.session.quirks import quirk_notes
from utils.state import StateEdit
from utils.text import printable
from utils.transcript.entries import object_at, text_at
from utils.transcript.reader import read_backward

SETTINGS = Settings(
    "detect_env",
    silence=Setting(
        [],
        f"Variables not to warn about, out of {', '.join(NEEDED_VARIABLES)}.",
        check=lambda names: (
            None if set(names) <= set(NEEDED_VARIABLES) else f"may hold only {', '.join(NEEDED_VARIABLES)}"
        ),
    ),
)


def likely_model(event: Event) -> str:
    """For a payload with no `model`: the last one to answer in this conversation, or the configured one."""
    if os.path.isfile(event.transcript_path):
        for entry in read_backward(event.transcript_path):
            if entry.kind == "reply" and not entry.sidechain:
                return text_at(object_at(entry.record, "message"), "model")
    settings_path = os.path.join(config_dir(), "settings.json")
    return os.environ.get("ANTHROPIC_MODEL") or text_at(read_edited_json(settings_path), "model")


def model_greeting(event: Event) -> str:
    model = event.text("model") or likely_model(event)
    if not (notes := quirk_notes(model)):
        return ""
    caveat = "" if event.text("model") else " (ignore them if you are another model)"
    return f"The user's notes for {model}{caveat}:\n{notes}"


def lacks_backup_target(cwd: str) -> bool:
    try:
        return not backup_is_disabled() and configured_destination(cwd) is None
    except UserError:  # there is one, and the backup hook reports what is wrong with it
        return False


def setup_warnings(event: Event) -> list[str]:
    """At most one line, and only about what an installed hook needs."""
    hooks, silenced = wired_hook_names(event.cwd), SETTINGS.load(event.cwd)["silence"]
    unset = [name for name in unset_variables(hooks, event.cwd) if name not in silenced]
    sentences = []
    if names := not_yet_said(event, unset):
        needs = ", ".join(f"{name} (for {NEEDED_VARIABLES[name]})" for name in names)
        sentences.append(f"Not set: {needs}. Export each, or list it under hooks.detect_env.silence.")
    if "backup_conversations" in hooks and lacks_backup_target(event.cwd):
        sentences += not_yet_said(event, [NO_BACKUP_TARGET])
    return [" ".join(sentences)] if sentences else []


def handle(event: Event) -> Reply | None:
    with StateEdit(generated_state_path()) as state:
        environment, problems = generate_files(state)
        state.update(ran_at=time.time(), faults=list(problems))
    context = [f'This machine\'s environment is "{environment.name}".'] if environment else []
    try:
        context.append(model_greeting(event))
    except (UserError, OSError) as error:
        problems.append(str(error))
    warnings = not_yet_said(event, problems) + setup_warnings(event)
    notice = "\n".join(f"detect_env: {warning}" for warning in warnings)
    return add_context("\n\n".join(filter(None, context)), notice=printable(notice))


if __name__ == "__main__":
    run_hook(handle, name="detect_env")
