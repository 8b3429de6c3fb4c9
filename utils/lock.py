"""A lock between processes that the system releases when its holder dies."""

import os
import sys
import time


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    except OSError as error:
        if error.errno:
            raise
        return False  # Wine gives no reason for a lock that is taken
    return True


class FileLock:
    """`with FileLock(path):` waits up to `timeout` seconds, then raises TimeoutError."""

    def __init__(self, path: str, timeout: float = 10.0) -> None:
        self.path = path
        self.timeout = timeout

    def __enter__(self) -> None:
        self._descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600)
        deadline = time.monotonic() + self.timeout
        while not _try_lock(self._descriptor):
            if time.monotonic() >= deadline:
                os.close(self._descriptor)
                raise TimeoutError(f"another process holds {self.path}")
            time.sleep(0.005)

    def __exit__(self, *exception: object) -> None:
        os.close(self._descriptor)
