"""Reading files as people save them, and writing files so that a kill leaves the old or the new."""

import json
import os

from utils.errors import UserError
from utils.jsontypes import JsonObject

EDITED_FILE_LIMIT = 16 * 2**20


def read_edited_text(path: str | os.PathLike[str]) -> str:
    """A file that a person edits, without its BOM and with plain line ends."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(EDITED_FILE_LIMIT + 1)
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if len(text) > EDITED_FILE_LIMIT:
        raise UserError(f"{path} is over the limit of {EDITED_FILE_LIMIT >> 20} MB.")
    return text


def read_edited_json(path: str | os.PathLike[str]) -> JsonObject:
    """The JSON object in a file that a person edits. A missing or blank file is an empty one."""
    try:
        value = json.loads(read_edited_text(path).rstrip() or "{}")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise UserError(f"{path} is not valid JSON: {where}: {error.msg}.") from None
    except RecursionError:
        raise UserError(f"{path} is nested too deeply to read.") from None
    if not isinstance(value, dict):
        raise UserError(f"{path} must hold a JSON object: {{...}}.")
    return value


def write_atomically(path: str | os.PathLike[str], content: str | bytes, mode: int = 0o600) -> None:
    """Replace a file by rename. A symlink is written through, and an existing file keeps its mode."""
    target = os.path.realpath(path)
    draft = f"{target}.{os.urandom(4).hex()}.tmp"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
        if os.path.exists(target):
            os.chmod(draft, os.stat(target).st_mode & 0o7777)
        os.replace(draft, target)
    finally:
        if os.path.exists(draft):
            os.unlink(draft)
