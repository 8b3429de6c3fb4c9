"""An id for the present content of a project's files, without saving any of them."""

import time

from utils.snapshots.scan import ProjectScan
from utils.snapshots.store import SnapshotStore
from utils.state import prepare_state_folder, safe_file_name, state_path

_NO_IGNORED_FILES = {"max_file_mb": 100, "max_ignored_file_mb": -1, "max_total_mb": 2**20, "skip_folders": []}


def project_fingerprint(root: str, seconds: float) -> str:
    """Ignored files do not count, and nor does a commit. It is "" if time ran out."""
    store = SnapshotStore(state_path("projects", safe_file_name(root), "fingerprint"), dry_run=True)
    deadline = time.monotonic() + seconds
    scan = ProjectScan(root, _NO_IGNORED_FILES, store.read_cache())
    scan.walk(deadline)
    scan.read_files(store.objects, deadline)
    tree = scan.write_trees(store.objects)
    if scan.changed:
        prepare_state_folder(store.folder)
        checkouts = {checkout.prefix: checkout.cache for checkout in scan.checkouts}
        store.write_cache({"folders": scan.folders_to_cache(), "checkouts": checkouts})
    return "" if "time" in scan.left_out().values() else tree
