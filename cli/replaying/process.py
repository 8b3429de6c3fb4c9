"""Fitting this process out for running hooks' code many thousands of times, and putting it back."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache


@contextmanager
def borrowed_process() -> Iterator[None]:
    """Within it the client's variables may be set, and each folder's real path is looked up only once.

    Resolving the same few folders would otherwise take half of the security guard's time.
    """
    environment, original = dict(os.environ), os.path.realpath
    real_folder = lru_cache(maxsize=4096)(original)

    @lru_cache(maxsize=4096)
    def realpath(path: str, *, strict: bool = False) -> str:
        folder, name = os.path.split(path)
        resolved = os.path.join(real_folder(folder), name)
        if strict or name in ("", ".", "..") or os.path.islink(resolved):
            return original(path, strict=strict)
        return resolved

    os.path.realpath = realpath  # type: ignore[assignment]
    try:
        yield
    finally:
        os.path.realpath = original
        os.environ.clear()
        os.environ.update(environment)
