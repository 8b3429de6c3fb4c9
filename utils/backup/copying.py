"""Making a redacted copy of a file of any size, in little memory."""

import os
import shutil
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from utils.backup.json_lines import known_spellings, redact_bytes, redact_json_lines, remove_known
from utils.backup.store import BACKUP_CHUNK_BYTES
from utils.errors import UserError
from utils.secrets.private_keys import PRIVATE_KEY_HINT

BACKUP_LINE_LIMIT = 256 * 2**20
# Going by the name, since a command's saved output can hold NUL bytes and secrets alike.
_MEDIA_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf", ".zip", ".gz", ".docx", ".xlsx", ".pptx")
_OPEN_KEY_BYTES = 16 * 1024


def _whole_line_chunks(file: BinaryIO) -> Iterator[bytes]:
    while chunk := file.read(BACKUP_CHUNK_BYTES):
        rest = file.readline(BACKUP_LINE_LIMIT)
        if len(rest) == BACKUP_LINE_LIMIT:
            raise UserError(f"a line is over the limit of {BACKUP_LINE_LIMIT >> 20} MB")
        chunk += rest
        if PRIVATE_KEY_HINT.encode() in chunk[-_OPEN_KEY_BYTES:]:  # keep its rows with their heading
            chunk += b"".join(file.readlines(_OPEN_KEY_BYTES))
        yield chunk


def _private_file(path: str) -> BinaryIO:
    return open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb")


def _remove_everywhere(path: str, values: set[str], is_json_lines: bool) -> None:
    """Most files hold no value a second time, so they are only read."""
    known = known_spellings(values)
    with open(path, "rb") as file:
        if not any(known.within(chunk.decode("latin-1")) for chunk in _whole_line_chunks(file)):
            return
        file.seek(0)
        with _private_file(f"{path}.again") as copy:
            for chunk in _whole_line_chunks(file):
                copy.write(remove_known(chunk, known, is_json_lines))
    os.replace(f"{path}.again", path)


def copy_for_backup(
    source: BinaryIO, name: str, copy_path: str, redacted: bool, known: Iterable[str] = ()
) -> set[str]:
    """Write the copy, and return the secret values that were `known` or found. None is left in it."""
    values = set(known)
    is_json_lines = name.endswith(".jsonl") or name.startswith("state/")  # state is one line of JSON
    with _private_file(copy_path) as copy:
        if not redacted or name.lower().endswith(_MEDIA_SUFFIXES):
            shutil.copyfileobj(source, copy, BACKUP_CHUNK_BYTES)
            return values
        redact_chunk = redact_json_lines if is_json_lines else redact_bytes
        for chunk in _whole_line_chunks(source):
            copy.write(redact_chunk(chunk, values))
    if values:
        _remove_everywhere(copy_path, values, is_json_lines)
    return values
