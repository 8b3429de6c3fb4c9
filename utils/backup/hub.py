"""A private Hugging Face dataset as a store. The hook script supplies the library."""

import hashlib
import json
import os
import re
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from utils.backup.store import BACKUP_CHUNK_BYTES, BackupOutage, BackupStore, FileRefused
from utils.errors import UserError
from utils.redact import redact
from utils.state import StateEdit, read_state, state_path
from utils.text import shorten

_HubAnswer = TypeVar("_HubAnswer")
_HUB_ATTEMPTS = 5
_HUB_LONGEST_PAUSE = 330  # its limits are counted over five minutes; a longer wait is left to the next run
HUB_FOLDER_ENTRIES = 9_900  # it takes 10,000
# A file that cannot have its own name is kept as overflow/XX/NAME, with NAME escaped as in a URL.
_OVERFLOW_PATH = r"overflow/[0-9a-f]{2}/(.+)"
_NAME_THE_HUB_REFUSES = r"(?i)[\x00-\x1f\\\ud800-\udfff]|/\.(?:cache|git\w*)(?:/|\Z)"


class HubRefusal(UserError):
    """An answer that another try would not change."""

    def __init__(self, status: int, body: str) -> None:
        remedy = " Check that the token may write: `hf auth whoami`." if status in (401, 403) else ""
        super().__init__(f"The Hub answered {status}: {shorten(redact(body), 200)}{remedy}")
        self.status = status
        self.body = body


def _requested_pause(headers: Mapping[str, str]) -> int:
    asked = re.fullmatch(r"(\d+)", headers.get("retry-after", ""))
    asked = asked or re.search(r"\br=0; ?t=(\d+)", headers.get("ratelimit", ""))
    return int(asked[1]) if asked else 0


def _overflow_path(name: str) -> str:
    escaped = quote(name, errors="surrogateescape").replace("/.", "/%2E")
    return f"overflow/{hashlib.sha256(escaped.encode()).hexdigest()[:2]}/{escaped}"


def _name_at(path: str) -> str:
    found = re.fullmatch(_OVERFLOW_PATH, path)
    return unquote(found[1], errors="surrogateescape") if found else path


def _folders_and_entries(path: str) -> list[tuple[str, str]]:
    parts = path.split("/")
    return [("/".join(parts[:depth]), part) for depth, part in enumerate(parts)]


class HubStore(BackupStore):
    batch_files = 75

    def __init__(self, hub: Any, network_error: type[Exception], name: str, first_pause: float) -> None:
        self.hub = hub
        self.api = hub.HfApi()
        self.network_error = network_error
        self.first_pause = first_pause
        self.repo = f"{self._owner()}/{name}"
        self.label = f"the dataset {self.repo}"
        self.scratch = state_path("backup", "partial")
        self.listing: dict[str, Any] = {}
        self.paths: dict[str, str] = {}  # each file's place in the repo
        self.entries: dict[str, set[str]] = defaultdict(set)  # each folder's

    def _ask(self, request: Callable[[], _HubAnswer]) -> _HubAnswer:
        for attempt in range(1, _HUB_ATTEMPTS + 1):
            pause = self.first_pause * 2 ** (attempt - 1)
            try:
                return request()
            except self.hub.errors.HfHubHTTPError as error:
                status = error.response.status_code
                if status < 500 and status not in (408, 429):
                    raise HubRefusal(status, error.server_message or str(error)) from None
                cause, pause = f"it answered {status}", max(pause, _requested_pause(error.response.headers))
            except json.JSONDecodeError:  # a proxy's or a hotel's page
                cause = "something else answered"
            except (self.network_error, ConnectionError, self.hub.errors.LocalEntryNotFoundError) as error:
                cause = shorten(redact(str(error)), 120) or type(error).__name__
            except RuntimeError as error:  # how the library reports a large file that did not get through
                cause = shorten(redact(str(error.__cause__ or error)), 120)
            if attempt == _HUB_ATTEMPTS or pause > _HUB_LONGEST_PAUSE:
                break
            time.sleep(pause)
        raise BackupOutage(f"The Hub is out of reach ({cause}). The next run carries on from here.")

    def _owner(self) -> str:
        """Whose token it is. The Hub limits this question strictly, so the answer is kept."""
        token = self.hub.get_token()
        if not token:
            raise UserError("There is no Hugging Face token. Set HF_TOKEN, or run `hf auth login`.")
        path = state_path("backup", "hub.json")
        login = hashlib.sha256(f"{self.api.endpoint} {token}".encode()).hexdigest()[:16]
        known = read_state(path)
        if known.get("login") != login:
            owner = self._ask(self.api.whoami)["name"]
            with StateEdit(path) as known:
                known.update(login=login, owner=owner)
        return str(known["owner"])

    def _require_private(self) -> None:
        # create_repo(private=True) succeeds on a public repo, and leaves it public.
        if self._ask(lambda: self.api.dataset_info(self.repo)).private is not True:
            raise UserError(f"{self.repo} is public, so nothing is sent. Make it private, or name another.")

    def prepare(self) -> None:
        self._ask(lambda: self.api.create_repo(self.repo, repo_type="dataset", private=True, exist_ok=True))
        self._require_private()

    def sizes(self) -> dict[str, int]:
        try:
            tree = self._ask(
                lambda: list(self.api.list_repo_tree(self.repo, recursive=True, repo_type="dataset"))
            )
        except HubRefusal as refusal:
            if refusal.status != 404:
                raise
            tree = []
        self.listing = {_name_at(item.path): item for item in tree if hasattr(item, "blob_id")}
        for name, item in self.listing.items():
            self._note_path(name, item.path)
        return {name: item.size for name, item in self.listing.items()}

    def _note_path(self, name: str, path: str) -> None:
        self.paths[name] = path
        for folder, entry in _folders_and_entries(path):
            self.entries[folder].add(entry)

    def _path(self, name: str) -> str:
        if name not in self.paths:
            has_room = all(
                entry in self.entries[folder] or len(self.entries[folder]) < HUB_FOLDER_ENTRIES
                for folder, entry in _folders_and_entries(name)
            )
            is_plain = has_room and not re.search(_NAME_THE_HUB_REFUSES, name)
            self._note_path(name, name if is_plain else _overflow_path(name))
        return self.paths[name]

    def is_start_of(self, name: str, path: str) -> bool:
        stored = self.listing[name]
        digest = hashlib.sha256() if stored.lfs else hashlib.sha1(b"blob %d\0" % stored.size)
        with open(path, "rb") as file:
            while chunk := file.read(min(BACKUP_CHUNK_BYTES, stored.size - file.tell())):
                digest.update(chunk)
        return bool(digest.hexdigest() == (stored.lfs.sha256 if stored.lfs else stored.blob_id))

    def fetch(self, name: str, path: str) -> None:
        with tempfile.TemporaryDirectory(dir=os.path.dirname(path)) as cache:
            link = self._ask(
                lambda: self.api.hf_hub_download(
                    self.repo, self._path(name), repo_type="dataset", cache_dir=cache
                )
            )
            shutil.move(os.path.realpath(link), path)

    def _commit(self, files: dict[str, str], remove: Sequence[str]) -> None:
        operations = [self.hub.CommitOperationDelete(self._path(name), is_folder=False) for name in remove]
        operations += (self.hub.CommitOperationAdd(self._path(name), path) for name, path in files.items())
        message = f"Back up {len(files)} files" if files else f"Purge {len(remove)} files"
        self.api.create_commit(self.repo, operations, commit_message=message, repo_type="dataset")

    def put(self, files: dict[str, str], remove: Sequence[str] = ()) -> None:
        self._require_private()
        try:
            self._ask(lambda: self._commit(files, remove))
        except ValueError as error:  # the library's own check of a name
            raise FileRefused(shorten(str(error), 200)) from None
        except HubRefusal as refusal:
            if refusal.status not in (400, 413, 422):
                raise
            new = [name for name in files if name not in self.listing and self._path(name) == name]
            if new and "too many files" in refusal.body.lower():  # its limit is lower than we knew
                self.paths |= {name: _overflow_path(name) for name in new}
                return self.put(files, remove)
            named = (name for name in files if f"- {self._path(name)} (" in refusal.body)
            is_for_a_secret = re.search(r"(?i)secret|\(ref: ", refusal.body) is not None
            raise FileRefused(str(refusal), named, is_for_a_secret) from None

    def forget_history(self) -> str:
        try:
            self._ask(lambda: self.api.super_squash_history(self.repo, repo_type="dataset"))
        except UserError as error:
            return str(error)
        return ""
