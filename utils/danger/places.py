"""What a path is to the user: the project, temp, home, a disk or a part of the system."""

import os
import posixpath

from utils.danger.call import ShellState
from utils.danger.disk import ON_WINDOWS, guard_path, is_windows_path
from utils.danger.marks import SOME_FILES, UNSET, is_known
from utils.paths import is_within
from utils.shell.options import matches_glob

_EVERYTHING_GLOBS = ("*", "**", ".*", "*.*", ".[!.]*", ".[^.]*", "..?*", ".??*", "?*")
_TEMP_FOLDERS = (
    "/tmp /var/tmp /dev/shm /var/folders /private/tmp /private/var/tmp /private/var/folders".split()
)
_HOME_CACHES = (
    ".cache .npm .pnpm-store .yarn/cache .bun/install/cache .gradle/caches .m2/repository .cargo/registry "
    "go/pkg/mod .nuget/packages .node-gyp Library/Caches Library/Developer/Xcode/DerivedData"
)
_SYSTEM_CACHES = "/var/lib/apt/lists /var/cache/apt /var/cache/apk /var/cache/yum /var/cache/dnf"
BUILD_FOLDERS = ("build", "dist", "target", "out", "coverage", "htmlcov", "_build", "obj")
# Where the guard cannot tell which folder is the project, these names are still a build's to remake.
_GENERATED_NAMES = (
    "node_modules build dist target out .next .nuxt .venv venv __pycache__ .cache cache tmp coverage"
)
_WIPED_WHOLE = ("/", "/usr", "/etc", "/var", "/boot", "/home", "/Users")
_HISTORY_PARTS = (
    "",
    "objects",
    "objects/??",
    "objects/pack",
    "refs",
    "refs/heads",
    "logs",
    "modules",
    "head",
    "packed-refs",
)

_DISK_NAMES = tuple("sd hd vd xvd nvme mmcblk disk rdisk mapper/ md dm- ada da vg mtd rbd nbd".split())
_SYSTEM_FOLDERS = (
    "/bin /sbin /lib /lib32 /lib64 /boot /etc /usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/libexec /System"
)
_SYSTEM_PREFIXES = tuple(f"{folder}/" for folder in _SYSTEM_FOLDERS.split())
_SYSTEM_ROOTS = (
    "/ /usr /usr/local /usr/share /usr/include /var /var/lib /var/log /opt /srv /home /Users /root "
    "/dev /proc /usr/local/bin /usr/local/sbin /usr/local/lib /usr/local/share /usr/local/include "
    "/usr/local/etc /usr/src /var/cache /var/spool /var/run /var/db /snap /nix /nix/store /sys "
    "/run /mnt /Library /Applications /private /etc/ssh /etc/pam.d /etc/systemd /etc/ssl /etc/sudoers.d"
)
ACCOUNT_FILES = (
    "/etc/passwd",
    "/etc/shadow",
    "/etc/group",
    "/etc/gshadow",
    "/etc/sudoers",
    "/etc/master.passwd",
)
_CORE_FILES = (
    "/etc/fstab /etc/crypttab /etc/hosts /etc/resolv.conf /etc/nsswitch.conf /etc/inittab "
    "/etc/crontab /etc/profile "
    "/etc/environment /etc/ld.so.preload /etc/ld.so.conf /etc/ssh/sshd_config /etc/default/grub "
    "/etc/network/interfaces /etc/pam.d/* /boot/* /System/* /proc/sysrq-trigger /dev/mem /dev/kmem"
)
_CORE_PROGRAMS = "sh bash dash ls cat cp mv rm env sudo su init login systemd python3 perl dpkg"


def real_place(shell: ShellState, argument: str) -> str:
    """The path with the links on the way resolved. A link named without a final slash is only a link."""
    path = shell.path(argument)
    if shell.remote or path[:1] != "/" or path.count("/") > 64:
        return path
    folder, name = (path, "") if argument.endswith(("/", "/.", "\\")) else posixpath.split(path)
    return posixpath.normpath(posixpath.join(shell.context.paths.real(folder), name))


def without_wildcards(path: str) -> str:
    """The folder whose whole content `path` names, or else `path`."""
    names = path.rstrip("/").split("/")
    while names[1:] and (names[-1] in _EVERYTHING_GLOBS or names[-1].startswith("!(")):
        names.pop()
    return "/".join(names) or "/"


def covers(pattern: str, folder: str) -> bool:
    """Whether `pattern` names `folder` or a folder above it."""
    patterns, names = pattern.rstrip("/").split("/"), folder.split("/")
    return len(patterns) <= len(names) and all(map(matches_glob, names, patterns))


def _temp_folders(shell: ShellState) -> list[str]:
    own = "" if shell.remote else os.environ.get("TEMP" if ON_WINDOWS else "TMPDIR", "")
    own_forms = [posixpath.normpath(guard_path(own)), shell.context.paths.real(own)] if own else []
    return [*_TEMP_FOLDERS, *(form for form in own_forms if not is_within(shell.home, form))]


def zone_of(shell: ShellState, path: str) -> str:
    """`project`, `temp`, `outside` or `unknown`. The innermost wins, so a home in /tmp is still a home."""
    if path[:1] != "/":
        return "unknown"
    zones = shell.context.zones.get((shell.home, shell.remote))
    if zones is None:
        by_folder = {shell.home: "outside"} | dict.fromkeys(_temp_folders(shell), "temp")
        by_folder |= dict.fromkeys(() if shell.remote else shell.context.projects, "project")
        zones = sorted(
            ((f.rstrip("/") + "/", zone) for f, zone in by_folder.items()), key=lambda z: -len(z[0])
        )
        shell.context.zones[shell.home, shell.remote] = zones
    for folder, zone in zones:
        if path.startswith(folder) or (path == folder[:-1] and zone != "temp"):
            return zone
    if is_windows_path(path):
        from utils.danger.windows_paths import is_drive_temp

        return "temp" if is_drive_temp(path) else "outside"
    return "outside"


def is_history(inside: str) -> bool:
    """In any letter case, since many disks ignore it."""
    first, _, rest = inside.lower().removeprefix(SOME_FILES + "/").partition("/")
    return first[:1] == "." and matches_glob(".git", first) and rest in _HISTORY_PARTS


def _is_disposable(shell: ShellState, path: str) -> bool:
    caches = [*_SYSTEM_CACHES.split(), *(f"{shell.home}/{cache}" for cache in _HOME_CACHES.split())]
    if any(is_within(path, cache) for cache in caches):
        return True
    if "/appdata/" in path.lower():
        from utils.danger.windows_paths import is_profile_cache

        if is_profile_cache(path):
            return True
    if not shell.remote and shell.context.projects:
        return False
    if path.endswith((".pyc", ".pid", ".tmp", ".sock", ".lock")):
        return True
    if not set(path.removeprefix(shell.home).split("/")[1:]).isdisjoint(_GENERATED_NAMES.split()):
        return not is_system_path(path) and path not in _TEMP_FOLDERS
    # A session begun in the home folder has no project of its own: any repository below stands in.
    tree = None if shell.remote else shell.context.paths.work_tree(posixpath.dirname(path))
    return tree is not None and not is_within(shell.home, tree) and not is_history(path[len(tree) + 1 :])


def _system_folder_rule(folder: str) -> str | None:
    if is_windows_path(folder):
        from utils.danger.windows_paths import drive_folder_rule

        return drive_folder_rule(folder)
    return "delete-root" if folder in _WIPED_WHOLE or folder in ("/bin", "/lib") else None


def bulk_deletion_rule(shell: ShellState, path: str) -> str | None:
    """The rule that deleting `path` with all below it would break."""
    folder = without_wildcards(path)
    if path[:1] != "/":
        emptied = posixpath.normpath("/" + folder.replace(UNSET, "").strip("/"))
        return "delete-unset" if path[0] == UNSET and "/" in path and emptied in _WIPED_WHOLE else None
    if rule := _system_folder_rule(folder):
        return rule
    if covers(folder, shell.home) and (zone_of(shell, path) != "temp" or covers(path, shell.home)):
        return "delete-home"
    for project in () if shell.remote else shell.context.projects:
        if covers(folder, project):
            return "delete-project"
        if is_within(folder, project) and is_history(folder[len(project) + 1 :]):
            return "delete-history"
    if zone_of(shell, path) != "outside" or _is_disposable(shell, folder):
        return None
    return "delete-outside"


def is_disk(path: str) -> bool:
    name = path.removeprefix("/dev/")
    return name != path and (name.startswith(_DISK_NAMES) or name == "root" or not is_known(name[:1]))


def is_system_path(path: str) -> bool:
    """Within the folders that the system's own packages fill."""
    return f"{path}/".removeprefix("/private").startswith(_SYSTEM_PREFIXES)


def is_system_program(path: str) -> bool:
    """A program or library that came with the system."""
    folder, _, name = path.rpartition("/")
    return is_system_path(path) and not is_within(path, "/etc") and (folder.endswith("bin") or ".so" in name)


def is_system_root(path: str) -> bool:
    if is_windows_path(path):
        return _system_folder_rule(path) is not None
    return path in _SYSTEM_ROOTS.split() or path in _SYSTEM_FOLDERS.split()


def is_core_file(path: str) -> bool:
    """A file that the system cannot do without, as opposed to a drop-in or one more program."""
    if is_windows_path(path):
        from utils.danger.windows_paths import is_drive_core_file

        return is_drive_core_file(path)
    path = path.removeprefix("/private")
    if not path.startswith(
        ("/etc/", "/boot/", "/bin/", "/sbin/", "/lib", "/usr/", "/System/", "/proc/", "/dev/")
    ):
        return False
    if path in ACCOUNT_FILES or any(matches_glob(path, core) for core in _CORE_FILES.split()):
        return True
    folder, name = posixpath.split(path)
    if folder in ("/bin", "/sbin", "/usr/bin", "/usr/sbin"):
        return name in _CORE_PROGRAMS.split()
    return is_system_path(path) and name.startswith(("libc.so", "libc-", "ld-linux"))
