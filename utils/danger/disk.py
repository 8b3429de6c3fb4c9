"""The guard's one spelling of a path, and the way between it and the disk.

Inside the guard every absolute path starts with `/` and has forward slashes, on any system. A Windows drive
is `/C:/Users`, and a share is `/UNC:/server/share`. `guard_path` is the way in, `native_path` the way out,
and `DISK` answers as `os.path` would.
"""

import os
import sys

ON_WINDOWS = sys.platform == "win32"
SHARES = "/UNC:"


def is_windows_path(path: str) -> bool:
    return path[2:3] == ":" or path.startswith(SHARES)


def guard_path(text: str) -> str:
    """A relative path stays relative. A drive or a share is understood on any system."""
    if not ON_WINDOWS and text[1:3] not in (":", ":/", ":\\") and text[:2] != "\\\\":
        return text
    from utils.danger.windows_paths import from_windows_spelling

    return from_windows_spelling(text)


def shown_path(path: str) -> str:
    """As people write it: `C:/Users`, `//server/share`."""
    if path.startswith(SHARES):
        return "/" + path[len(SHARES) :]
    return path[1:] + "/" * (len(path) == 3) if path[:1] == "/" and path[2:3] == ":" else path


def _is_share_in_use(path: str) -> bool:
    """To look at any other share would be to wait for a server, and to sign in to it."""
    used = (os.getcwd(), os.environ.get("CLAUDE_PROJECT_DIR", ""), os.path.expanduser("~"))
    servers = {tuple(guard_path(os.path.realpath(folder)).lower().split("/")[:3]) for folder in used}
    return tuple(path.lower().split("/")[:3]) in servers


def native_path(path: str) -> str:
    """What to hand to the system."""
    if not ON_WINDOWS or (path.startswith(SHARES) and not _is_share_in_use(path)):
        return path
    return shown_path(path).replace("/", "\\") if is_windows_path(path) else path


if sys.platform == "win32":

    class DISK:
        exists = staticmethod(lambda path: os.path.exists(native_path(path)))
        lexists = staticmethod(lambda path: os.path.lexists(native_path(path)))
        isdir = staticmethod(lambda path: os.path.isdir(native_path(path)))
        isfile = staticmethod(lambda path: os.path.isfile(native_path(path)))
        islink = staticmethod(lambda path: os.path.islink(native_path(path)))
        getsize = staticmethod(lambda path: os.path.getsize(native_path(path)))

else:
    DISK = os.path
