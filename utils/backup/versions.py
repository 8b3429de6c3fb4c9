"""Older content in a backup: `versions/<project>/<name>.<checksum>.<extension>`."""

import hashlib
import os
import re

from utils.backup.store import BACKUP_CHUNK_BYTES


def version_name(name: str, path: str) -> str:
    """Where the content at `path`, once the file `name`, is kept."""
    with open(path, "rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()[:12]
    stem, suffix = os.path.splitext(name.removeprefix("projects/"))
    return f"versions/{stem}.{checksum}{suffix}"


def original_name(name: str) -> str:
    """The file of which this is a version. Any other name is its own."""
    found = re.fullmatch(r"(?s)versions/(.+?)\.[0-9a-f]{12}(\.[^./]*)?", name)
    if not found:
        return name
    return ("" if found[1].startswith("state/hookrack/") else "projects/") + found[1] + (found[2] or "")


def file_starts_with(path: str, start_path: str) -> bool:
    with open(start_path, "rb") as start, open(path, "rb") as whole:
        while chunk := start.read(BACKUP_CHUNK_BYTES):
            if whole.read(len(chunk)) != chunk:
                return False
    return True
