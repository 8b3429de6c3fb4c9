"""Making a redacted copy of a file of any size, in little memory."""

import os
import shutil
from collections.abc import Iterator
from typing import BinaryIO

from utils.backup.json_lines import redact_bytes, redact_json_lines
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


def copy_for_backup(source: BinaryIO, name: str, copy_path: str, redacted: bool) -> None:
    with open(os.open(copy_path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as copy:
        if not redacted or name.lower().endswith(_MEDIA_SUFFIXES):
            shutil.copyfileobj(source, copy, BACKUP_CHUNK_BYTES)
            return
        redact_chunk = redact_json_lines if name.endswith(".jsonl") else redact_bytes
        for chunk in _whole_line_chunks(source):
            copy.write(redact_chunk(chunk))
