"""Telling when a backup's folder lies on a drive that is not there.

A mount point with nothing mounted is an ordinary folder, and a backup into it would fill the wrong disk.
"""

import os
import re

from utils.paths import is_within

FSTAB = "/etc/fstab"
_USUAL_MOUNT_POINT = r"/(?:mnt|Volumes|media|run/media)/[^/]+"


def mount_point_of(path: str) -> str:
    path = os.path.realpath(path)
    while not os.path.ismount(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path


def _declared_mount_points() -> list[str]:
    try:
        with open(FSTAB, encoding="utf-8", errors="replace") as file:
            rows = [line.split() for line in file if not line.lstrip().startswith("#")]
    except OSError:
        return []
    # A bind mount within one disk cannot be told from a folder.
    rows = [row for row in rows if len(row) > 3 and row[1].startswith("/") and "bind" not in row[3]]
    return [os.path.realpath(row[1].replace("\\040", " ")) for row in rows]


def missing_drive(folder: str, holds_a_backup: bool, last_mount: str = "", was_used: bool = False) -> str:
    """The mount point at which `folder` lacks its drive, or "". `last_mount` is that of the last backup."""
    folder = os.path.realpath(folder)
    expected = _declared_mount_points() + ([] if holds_a_backup else [last_mount])
    for point in filter(None, expected):
        if is_within(folder, point) and not os.path.ismount(point):
            return point
    if holds_a_backup:
        return ""
    nearest = folder
    while not os.path.isdir(nearest) and nearest != os.path.dirname(nearest):
        nearest = os.path.dirname(nearest)
    is_bare = not os.path.ismount(nearest) and os.path.isdir(nearest) and not os.listdir(nearest)
    usual = re.match(_USUAL_MOUNT_POINT, folder)
    if usual and not is_within(mount_point_of(nearest), usual[0]):
        return usual[0] if is_bare or not os.path.isdir(usual[0]) else ""
    return nearest if is_bare and was_used else ""
