"""The secret values in a project's own `.env` files."""

import os
import time

from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.secrets.env_files import env_secrets, read_env_file
from utils.state import StateEdit, project_state_path, read_state

# The variable's name, the value, and whether it is so unlike other text that it is masked anywhere.
EnvSecret = tuple[str, str, bool]

_ENV_SEARCH_DEPTH = 5
_ENV_SEARCH_FOLDERS = 1500
_ENV_SEARCH_SECONDS = 600  # how long the list of files is trusted
_NOT_THE_PROJECTS = frozenset("node_modules vendor venv target dist build __pycache__ Library".split())


def _is_env_file(name: str) -> bool:
    if "env" not in name.lower() and not name.startswith(".dev.vars"):
        return False
    from utils.credential_paths import may_be_env_file

    return may_be_env_file(name)


def find_env_files(root: str) -> list[str]:
    """Nearest first, so that the limits cut off only the depths of a very large tree."""
    found, folders = [], [(root, 0)]
    for folder, depth in folders:
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            continue
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                found += [entry.path] if _is_env_file(entry.name) else []
            elif depth < _ENV_SEARCH_DEPTH and len(folders) < _ENV_SEARCH_FOLDERS:
                is_hidden = entry.name[0] == "." and entry.name not in (".devcontainer", ".docker", ".vercel")
                if entry.name not in _NOT_THE_PROJECTS:  # of a hidden folder, only the top is searched
                    folders.append((entry.path, _ENV_SEARCH_DEPTH if is_hidden else depth + 1))
    return found


def _secret_places(entries: list[tuple[str, str]]) -> list[list[int]]:
    """For each secret: which entry, from where to where in its value, and whether it is masked anywhere."""
    from utils.secrets.values import is_distinctive

    return [
        [number, value.index(part), value.index(part) + len(part), len(part) >= 12 or is_distinctive(part)]
        for number, (name, value) in enumerate(entries)
        for part in env_secrets(name, value)
    ]


def _secrets_at(entries: list[tuple[str, str]], places: list[list[int]]) -> list[EnvSecret]:
    return [
        (entries[number][0], entries[number][1][start:end], bool(anywhere))
        for number, start, end, anywhere in places
        if number < len(entries)
    ]


def project_secrets(root: str) -> list[EnvSecret]:
    files = map(read_env_file, find_env_files(root))
    return [secret for entries in files for secret in _secrets_at(entries, _secret_places(entries))]


def _file_stamp(path: str) -> list[int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def remembered_project_secrets(root: str, search_again: bool) -> list[EnvSecret]:
    """`project_secrets` for a hook on every call. State holds where the secrets are, never what they are."""
    path = project_state_path(root, "env_files.json")
    try:
        saved = read_state(path)
    except (UserError, OSError):
        saved = {}
    known = saved.get("roots", {}).get(root, {})  # worktrees share a project's state
    files, now = known.get("files", {}), time.time()
    is_stale = not 0 <= now - known.get("searched_at", 0) < _ENV_SEARCH_SECONDS
    if is_stale or search_again:
        paths = find_env_files(root)
    else:
        paths = list(dict.fromkeys([*files, *(os.path.join(root, name) for name in (".env", ".env.local"))]))
    secrets: list[EnvSecret] = []
    current: JsonObject = {}
    for file in paths:
        if stamp := _file_stamp(file):
            entries = read_env_file(file)
            is_unchanged = files.get(file, {}).get("stamp") == stamp
            places = files[file]["secrets"] if is_unchanged else _secret_places(entries)
            current[file] = {"stamp": stamp, "secrets": places}
            secrets += _secrets_at(entries, places)
    if is_stale or current != files:
        try:
            with StateEdit(path, timeout=1) as saved:
                roots = {name: kept for name, kept in saved.get("roots", {}).items() if os.path.isdir(name)}
                searched_at = now if is_stale else known["searched_at"]
                saved["roots"] = roots | {root: {"searched_at": searched_at, "files": current}}
        except (UserError, OSError):  # slower next time, and no less hidden
            pass
    return secrets
