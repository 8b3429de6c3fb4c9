"""Finding a person's notes on a model in model-quirks/, whatever a provider calls that model."""

import os
import re

from utils.errors import UserError
from utils.files import read_edited_text
from utils.paths import config_dir
from utils.session.template import without_html_comments

# Claude Code moves a longer context into a file, and shows the model only a preview.
QUIRK_NOTES_LIMIT = 9000
# A date, a provider's revision or a context size. A further version number makes it another model.
_MODEL_SUFFIXES = r"(?:[-@](?:\d{8}|\d{4}-\d\d-\d\d|latest|v\d+)|:\w+|\[\w+\])*"


def _spelling(stem: str) -> str:
    return "[.-]".join(map(re.escape, re.split("[.-]", stem)))


def _names_model(stem: str, model: str) -> bool:
    """`m-4` names `us.vendor.m-4-20250101-v1:0`, but not `m-4-5`."""
    return re.search(rf"(?:^|[/:]|[a-z]\.){_spelling(stem)}{_MODEL_SUFFIXES}$", model) is not None


def _names_family(stem: str, model: str) -> bool:
    """`opus` and `claude-opus` cover every Opus, and `claude-opus-4-x` or `claude-opus-4*` every Opus 4."""
    family = re.sub(r"[.-]x$|[.-]?\*$", "", stem)
    if not family or (family == stem and stem[-1].isdigit()):
        return False
    return re.search(rf"(?<![a-z0-9]){_spelling(family)}(?![a-z0-9])", model) is not None


def quirk_notes_path(model: str) -> str | None:
    """The file that names the model, or else its family. Of several, the one with the longest name."""
    folder = os.path.join(config_dir(), "model-quirks")
    names = sorted(os.listdir(folder), key=lambda name: (-len(name), name)) if os.path.isdir(folder) else []
    for fits in (_names_model, _names_family):
        for name in names:
            stem, suffix = os.path.splitext(name.lower())
            if suffix == ".md" and fits(stem, model.strip().lower()):
                return os.path.join(folder, name)
    return None


def quirk_notes(model: str) -> str:
    path = quirk_notes_path(model)
    notes = without_html_comments(read_edited_text(path)).strip() if path else ""
    if len(notes) > QUIRK_NOTES_LIMIT:
        raise UserError(f"{path} is over the limit of {QUIRK_NOTES_LIMIT} characters, so it was left out.")
    return notes
