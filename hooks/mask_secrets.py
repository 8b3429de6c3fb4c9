#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "safety"
# recommended = false
# on = [
#   { event = "PreToolUse", matcher = "Bash|Monitor|PowerShell|Write|Edit|MultiEdit|NotebookEdit" },
#   { event = "PostToolUse" },
#   { event = "PostToolUseFailure", matcher = "Bash|PowerShell" },
# ]
# ///
"""Hide tokens and your `.env` secrets in tool output from the model. A failed command's cannot be hidden.

Only what is certain is masked, and a mask is never written back over the real value.
"""

import os
import sys

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.protocol import SHELL_TOOLS, Event, Reply, deny, mask_output, opted_out, run_hook

MASK_TAG = "MASK_IS_TEXT"
PROSE_SUFFIXES = (".md", ".txt", ".rst")
NOTE = (
    "[MASKED:...] stands for a secret. The real value is still in place, and works. Never type a mask into "
    "a file or a command: use the variable, or edit around it."
)


def names_an_env_file(text: str) -> bool:
    return ".env" in text.replace("process.env", "").replace(".environ", "") or ".dev.vars" in text


def masked(event: Event, output: object) -> object:
    from utils.paths import session_root
    from utils.secrets.masks import mask_json
    from utils.secrets.project_env import remembered_project_secrets

    is_about_env = names_an_env_file(f"{event.tool_input}{output}")  # so there may be a new one
    return mask_json(output, remembered_project_secrets(session_root(event.cwd), is_about_env))


def is_only_text_in(event: Event, path: str, labels: set[str]) -> bool:
    """Whether the file hides nothing behind these masks, and is prose or spells them out already."""
    from utils.secrets.masks import masks_in

    text = ""
    if os.path.isfile(path):
        with open(path, encoding="utf-8", errors="replace") as file:
            text = file.read()
    if masked(event, text) != text:
        return False
    return path.lower().endswith(PROSE_SUFFIXES) or labels <= masks_in(text)


def refuse_write_back(event: Event) -> Reply | None:
    if "MASKED:" not in (written := str(event.tool_input)):
        return None
    from utils.secrets.masks import masks_in
    from utils.shell.tags import has_tag

    if is_command := event.tool_name in SHELL_TOOLS:
        written = event.input_text("command")
    if not (labels := masks_in(written)):
        return None
    if is_command:
        if has_tag(written, MASK_TAG):
            return opted_out("mask-written-back")
        way_out = f"If the mask itself is the text that you mean, add the comment `# {MASK_TAG}`."
    else:
        path = event.input_text("file_path") or event.input_text("notebook_path")
        if is_only_text_in(event, os.path.join(event.cwd, path), labels):
            return None
        way_out = "To mention a secret, write its name alone."
    return deny(
        f"[MASKED:{min(labels)}] is a mask, not the real value, which this could overwrite. Change only the "
        "text around it with Edit, or let the shell carry the value, as with `cp`, `grep NAME file >> other` "
        f"or `$NAME`. {way_out}",
        "mask-written-back",
    )


def handle(event: Event) -> Reply | None:
    if event.name == "PreToolUse":
        return refuse_write_back(event)
    if event.name == "PostToolUseFailure":
        if masked(event, error := event.text("error")) == error:
            return None
        notice = "A command failed and printed a secret, which the model has seen. Consider replacing it."
        return Reply("notice", rule="secret-not-masked", notice=notice)
    output = event.payload.get("tool_response")
    if event.name != "PostToolUse" or not output or (hidden := masked(event, output)) == output:
        return None
    return mask_output(hidden, NOTE, "secret-masked")


if __name__ == "__main__":
    run_hook(handle, name="mask_secrets")
