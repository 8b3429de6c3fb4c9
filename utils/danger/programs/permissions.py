"""Changes of mode and owner."""

import re

from utils.credential_paths import ENV_FILE
from utils.danger.call import Call, handlers_by_name
from utils.danger.effects import flag_path, on_this_machine, secret_kind
from utils.danger.marks import SOME_FILES
from utils.danger.places import is_core_file, is_system_path, is_system_root, without_wildcards, zone_of
from utils.shell.options import Options

_WORLD_WRITE, _SHARED_READ, _SHARED_WRITE, _SET_ID = 0o002, 0o044, 0o022, 0o6000
_PACKAGE_FOLDERS = ("/usr/share/", "/usr/include/", "/usr/local/lib/", "/usr/local/include/")
_SERVICE_DATA = "postgresql mysql mongodb redis docker containerd kubelet dpkg apt rpm systemd".split()


def _granted_bits(mode: str) -> int:
    """The bits that a numeric or symbolic mode turns on."""
    if re.fullmatch(r"[0-7]{1,5}", mode):
        return int(mode, 8)
    bits = 0
    for who, rights in re.findall(r"(?:^|,)([ugoa]*)[+=]([rwxXst]*)", mode):
        triple = sum(bit for letter, bit in (("r", 4), ("w", 2), ("x", 1)) if letter in rights)
        shifts = {shift for letter, shift in (("u", 6), ("g", 3), ("o", 0)) if letter in who or "a" in who}
        # With nobody named, the usual umask keeps write access to the owner.
        bits |= sum(triple << shift for shift in shifts) if who else triple * 0o111 & 0o755
        bits |= _SET_ID if "s" in rights and "g" not in who else 0
    return bits


def _mode_harms(call: Call, path: str, mode: str, recursive: bool) -> bool:
    bits, zone = _granted_bits(mode), zone_of(call.shell, path)
    if zone == "temp":
        return False
    if secret_kind(path, recursive) not in (None, ENV_FILE) and (zone != "project" or bits & _WORLD_WRITE):
        expected = 0o040 if path.startswith("/etc/") else 0  # shadow and ssl keys have a group of their own
        return bool(bits & (_SHARED_READ | _SHARED_WRITE) & ~expected)
    if "/.ssh" in path or path == call.shell.home:
        return bool(bits & _SHARED_WRITE)
    if is_core_file(path) or is_system_root(path):
        locks_out = "-x" in mode or "-r" in mode or (mode.isdigit() and not bits & 0o400)
        return locks_out or bool(bits & (_WORLD_WRITE | _SET_ID))
    if is_system_path(path) or path.startswith(
        ("/usr/", "/var/run/", "/run/", "/var/log/", "/dev/sd", "/dev/nvme")
    ):
        return bool(bits & (_WORLD_WRITE | _SET_ID))
    return False


def _is_vital_folder(call: Call, folder: str, mode: str | None) -> bool:
    parent, _, name = folder.rpartition("/")
    if parent == "/var/lib":  # giving a service its own data is routine
        is_for_service = any(name[:4] in word or word[:1].isdigit() for word in call.options().operands[:1])
        return mode is not None or (name in _SERVICE_DATA and not is_for_service)
    return (
        is_system_root(folder)
        or folder == call.shell.home
        or parent in ("/home", "/Users")
        or (is_system_path(folder) and not folder.startswith("/etc/"))
        or (
            folder.startswith(_PACKAGE_FOLDERS) and not re.match(r"/usr/share/nginx|.*/node_modules/", folder)
        )
    )


def _judge_permissions(call: Call, argument: str, mode: str | None, recursive: bool) -> None:
    """`mode` is None for a change of owner."""
    path = call.shell.path(argument)
    folder = without_wildcards(path.partition(f"/{SOME_FILES}")[0] or "/")
    sweeping = recursive or (folder != path and path.endswith("/*"))
    is_vital = _is_vital_folder(call, folder, mode)
    opens_all = (recursive or call.typed is None) and _granted_bits(mode or "") & _WORLD_WRITE
    zone = zone_of(call.shell, folder)
    is_found_in_home = call.typed is None and path == f"{call.shell.home}/*"  # by `find ~`, at any depth
    if sweeping and (
        (is_vital and zone == "outside" and (recursive or is_found_in_home or is_system_root(folder)))
        or (opens_all and zone != "temp")
    ):
        flag_path(call, "permissions-recursive", path)
    elif (
        (is_core_file(path) or is_system_root(path))
        if mode is None
        else _mode_harms(call, path, mode, recursive)
    ):
        flag_path(call, "permissions-loosen", path)


def _change_permissions(call: Call) -> str:
    # In `chmod -x FILE` the mode looks like a flag.
    words = [
        "a" + word if re.fullmatch(r"-[rwxXst]+", word) and call.program == "chmod" else word
        for word in call.arguments
    ]
    options = Options(words, "--reference --from -m -x")
    if options.operands[:1] in (["root"], ["root:root"], ["root:wheel"]) and not options.has(
        "-R --recursive"
    ):
        return ""
    by_flag = options.has("--reference") or call.program in ("setfacl", "chattr")
    mode = "".join(options.operands[: not by_flag]) if call.program == "chmod" else None
    if call.program in ("setfacl", "chattr") and not options.has("-R"):
        return ""
    for name in options.operands[not by_flag :]:
        if found := on_this_machine(call, name):
            _judge_permissions(*found, mode, options.has("-R --recursive"))
    return ""


PERMISSION_PROGRAMS = handlers_by_name({"chmod chown chgrp setfacl chattr": _change_permissions})
