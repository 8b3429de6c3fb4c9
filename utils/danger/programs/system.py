"""Programs that format disks, stop the machine, or drop its schedules and accounts."""

from utils.danger.call import Call, handlers_by_name
from utils.danger.effects import flag_path, read_path
from utils.danger.marks import UNKNOWN, is_known
from utils.danger.places import is_disk

# program: the flags or words with which it changes a disk. None listed means always.
_DISK_WRITERS = {
    **dict.fromkeys(
        "mkfs mke2fs mkswap mkdosfs mkntfs newfs blkdiscard pvcreate pvremove ddrescue nwipe".split(), ""
    ),
    **dict.fromkeys("fdisk gdisk cfdisk cgdisk sfdisk".split(), ""),
    "wipefs": "-a --all -o --offset",
    "sgdisk": "-Z -z -o -n -N -d -t -g -R --zap --zap-all --clear --new --delete --typecode --replicate",
    "parted": "mklabel mktable mkpart rm resizepart",
    "cryptsetup": "luksFormat erase luksErase",
    "mdadm": "-C --create --zero-superblock",
    "nvme": "format sanitize delete-ns write-zeroes",
    "hdparm": "--security-erase --security-erase-enhanced --trim-sector-ranges --write-sector",
    "badblocks": "-w",
}
_DISK_INSPECTION = {
    **dict.fromkeys(("fdisk", "gdisk"), "-l -s -x --list"),
    "sfdisk": "-l -d -s -J -V -F -n --list --dump --json --verify --no-act",
    "wipefs": "-n --no-act",
}


def _disk_tool(call: Call) -> None:
    options, writing = call.options("-L -U --label"), _DISK_WRITERS[call.program]
    if writing and not options.has(writing) and set(writing.split()).isdisjoint(options.operands):
        return
    if options.has(_DISK_INSPECTION.get(call.program, "")) or (
        call.program == "mke2fs" and options.has("-n")
    ):
        return
    operands = options.operands[1:2] if call.program == "ddrescue" else options.operands
    # A lone variable is more likely a device than an image, and this loss is the largest there is.
    disks = [
        name for name in operands if is_disk(call.shell.path(name)) or (len(name) == 1 and not is_known(name))
    ]
    if disks:
        flag_path(call, "disk-write", disks[0])


def _shut_down(call: Call) -> None:
    words = {word.lower().replace("//", "/") for word in call.arguments}
    if "/" in call.words[0] and not call.words[0].startswith(("/sbin/", "/usr/", "/bin/")):  # a namesake
        return
    if call.program in ("init", "telinit") and words.isdisjoint(("0", "1", "6")):
        return
    if words.isdisjoint(("-c", "-k", "/a", "/?", "--show", "-w")) and call.shell.mounts is None:
        call.flag("shutdown")


def _crontab(call: Call) -> None:
    options = call.options("-u")
    if options.has("-l -e"):
        return
    # A new table whose every line is known cannot have the old one in it.
    table = read_path(call, (options.operands or ["-"])[0])
    keeps_old = any(line[:1] == UNKNOWN for line in table.splitlines())
    if options.has("-r") or not keeps_old:
        call.flag("crontab")


def _delete_user(call: Call) -> None:
    options = call.options()
    if options.has("-r --remove --remove-home --remove-all-files") and options.operands:
        flag_path(call, "delete-outside", f"/home/{options.operands[0]}")


SYSTEM_PROGRAMS = handlers_by_name(
    {
        " ".join(_DISK_WRITERS): _disk_tool,
        "shutdown reboot halt poweroff init telinit": _shut_down,
        "crontab": _crontab,
        "userdel deluser": _delete_user,
    }
)
