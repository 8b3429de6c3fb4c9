"""Older content in a backup: `versions/<project>/<name>.<checksum>.<extension>`."""

import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from utils.backup.store import BACKUP_CHUNK_BYTES, BackupStore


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


def versions_by_name(names: Iterable[str]) -> defaultdict[str, list[str]]:
    versions = defaultdict(list)
    for name in names:
        if name.startswith("versions/"):
            versions[original_name(name)].append(name)
    return versions


def _last_timestamp(transcript: str) -> str:
    latest = ""
    with open(transcript, "rb") as file:
        for line in file:
            with suppress(ValueError, RecursionError, LookupError, TypeError):  # not a dated record
                latest = max(latest, json.loads(line)["timestamp"])
    return latest


def newest_copy(store: BackupStore, name: str, versions: list[str], sizes: dict[str, int], draft: str) -> str:
    """0.1.0 left the name to the longer transcript, so a shorter version may be the newer one."""
    shorter = [version for version in versions if sizes[version] < sizes[name]]
    if not shorter or not name.endswith(".jsonl"):
        return name

    def age_order(copy: str) -> tuple[str, int]:
        store.fetch(copy, draft)
        return _last_timestamp(draft), sizes[copy]

    return max((name, *shorter), key=age_order)


def file_starts_with(path: str, start_path: str) -> bool:
    with open(start_path, "rb") as start, open(path, "rb") as whole:
        while chunk := start.read(BACKUP_CHUNK_BYTES):
            if whole.read(len(chunk)) != chunk:
                return False
    return True
