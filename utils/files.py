"""Reading files as people save them, and writing files so that a kill leaves the old or the new."""

import json
import os
import time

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


def read_edited_json(path: str | os.PathLike[str], unique_keys: tuple[str, ...] = ()) -> JsonObject:
    """The JSON object in a file that a person edits. A missing or blank file is an empty one.

    It is an error for one of `unique_keys` to stand twice in an object, where the later would hide the other.
    """

    def checked(pairs: list[tuple[str, object]]) -> JsonObject:
        names = [name for name, _ in pairs]
        if repeated := next((key for key in unique_keys if names.count(key) > 1), None):
            raise UserError(f'{path} has "{repeated}" twice in one object. Join the two.')
        return dict(pairs)

    try:
        text = read_edited_text(path).rstrip() or "{}"
        value = json.loads(text, object_pairs_hook=checked if unique_keys else None)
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


def flush_to_disk(path: str | os.PathLike[str]) -> None:
    """Have a file's content, or a folder's list of names, survive a power cut."""
    is_folder = os.path.isdir(path)
    try:
        descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        if not is_folder:  # Windows and some network drives cannot flush a folder
            raise


def _rename_over(draft: str, target: str) -> None:
    """Windows refuses while anyone has the target open, as another hook or a virus scanner briefly may."""
    for _ in range(100 if os.name == "nt" else 0):
        try:
            os.replace(draft, target)
            return
        except PermissionError:
            time.sleep(0.02)
    os.replace(draft, target)


def write_atomically(
    path: str | os.PathLike[str], content: str | bytes, mode: int = 0o600, *, durable: bool = False
) -> None:
    """Replace a file by rename. A symlink is written through, and a file keeps its mode and owner.

    `durable` waits for the disk, so that a power cut cannot leave an empty file. Use it for an only copy.
    """
    target = os.path.realpath(path)
    draft = f"{target}.{os.urandom(4).hex()}.tmp"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
        if durable:
            flush_to_disk(draft)
        if os.path.exists(target):
            old = os.stat(target)
            if old.st_uid and os.geteuid() == 0:  # root must not take a file from its owner
                os.chown(draft, old.st_uid, old.st_gid)
            os.chmod(draft, old.st_mode & 0o7777)
        _rename_over(draft, target)
        if durable:
            flush_to_disk(os.path.dirname(target))
    finally:
        if os.path.exists(draft):
            os.unlink(draft)
