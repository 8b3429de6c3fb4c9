"""Finding a person's notes on a model in model-quirks/, whatever a provider calls that model."""

import os
import re

from utils.errors import UserError
from utils.files import read_edited_text
from utils.paths import config_dir
from utils.session.template import without_html_comments

# The client moves a longer context into a file, and shows the model only a preview.
QUIRK_NOTES_LIMIT = 9000
# A date, a provider's revision or a context size. A further version number makes it another model.
_MODEL_SUFFIXES = r"(?:[-@](?:\d{8}|\d{4}-\d\d-\d\d|latest|v\d+)|:\w+|\[\w+\])*"


def quirk_notes_path(model: str) -> str | None:
    """The file with the longest name that fits: `m-4.md` fits `us.vendor.m-4-20250101-v1:0`, not `m-4-5`."""
    folder = os.path.join(config_dir(), "model-quirks")
    names = sorted(os.listdir(folder), key=lambda name: (-len(name), name)) if os.path.isdir(folder) else []
    for name in names:
        stem, suffix = os.path.splitext(name.lower())
        spelling = "[.-]".join(map(re.escape, re.split("[.-]", stem)))
        if suffix == ".md" and re.search(
            rf"(?:^|[/:]|[a-z]\.){spelling}{_MODEL_SUFFIXES}$", model.strip().lower()
        ):
            return os.path.join(folder, name)
    return None


def quirk_notes(model: str) -> str:
    path = quirk_notes_path(model)
    notes = without_html_comments(read_edited_text(path)).strip() if path else ""
    if len(notes) > QUIRK_NOTES_LIMIT:
        raise UserError(f"{path} is over the limit of {QUIRK_NOTES_LIMIT} characters, so it was left out.")
    return notes
