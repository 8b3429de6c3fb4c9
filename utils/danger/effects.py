"""Deleting, writing, reading and sending a file: the acts that many programs and redirections share."""

import os
import posixpath

from utils.config import user_config_path
from utils.credential_paths import CREDENTIAL_HOMES, ENV_FILE, credential_kind
from utils.danger.call import Call
from utils.danger.links import resolved_once
from utils.danger.marks import DOWNLOAD, SECRET, SOME_FILES, UNKNOWN, UNTRACKED, holds_secret
from utils.danger.places import (
    ACCOUNT_FILES,
    bulk_deletion_rule,
    is_core_file,
    is_disk,
    is_system_program,
    real_place,
    without_wildcards,
    zone_of,
)
from utils.paths import is_within
from utils.shell.options import matches_glob

_STARTUP_FILES = (
    ".bashrc",
    ".bash_profile",
    ".zshrc",
    ".zprofile",
    ".zshenv",
    ".profile",
    ".gitconfig",
    ".ssh/config",
)


def on_this_machine(call: Call, argument: str) -> tuple[Call, str] | None:
    """A throwaway container's path matters only where it is mounted from here."""
    if call.shell.mounts is None:
        return call, argument
    path = call.shell.path(argument)
    for inside, outside in call.shell.mounts.items():
        if is_within(path, inside):
            return Call(type(call.shell)(call.context), call.words, ""), outside + path[
                len(inside.rstrip("/")) :
            ]
    return None


def flag_path(call: Call, rule: str, path: str) -> None:
    if not call.context.allows_path(path):
        call.flag(rule, path.replace(f"/{SOME_FILES}/", "/**/").replace(SOME_FILES, "*"))


def _globbed_kind(path: str) -> str | None:
    folder, name = posixpath.split(path)
    if "*" in name and name[0] != "*":
        return next(
            (credential_kind(f"{folder}/{n}") for n in (".env", "credentials") if matches_glob(n, name)), None
        )
    return None


def secret_kind(path: str, whole_folder: bool = False) -> str | None:
    """As `credential_kind`, but also for a glob such as `.env*`, or a folder taken whole."""
    folder = without_wildcards(path)
    if folder.endswith(CREDENTIAL_HOMES):
        return "credentials" if whole_folder or folder != path else None
    return credential_kind(
        path.rstrip("*").removesuffix(".") if path.endswith("*") else path
    ) or _globbed_kind(path)


def is_irreplaceable_secret(call: Call, path: str) -> bool:
    """Keys in the project or temp are made for development, and a .env is there to be rewritten."""
    if not path.endswith("/.ssh/authorized_keys") and secret_kind(path) in (None, ENV_FILE):
        return False
    return zone_of(call.shell, path) == "outside" and path not in call.context.files


def _judge_failed_cd(call: Call) -> None:
    if bulk_deletion_rule(call.shell, call.shell.cwd_if_cd_failed + "/*"):
        flag_path(call, "delete-failed-cd", call.shell.cwd_if_cd_failed)


def delete_path(call: Call, argument: str, recursive: bool) -> None:
    if not argument or not (found := on_this_machine(call, argument)):
        return
    call, argument = found
    path = call.shell.path(argument)
    if call.shell.cwd_if_cd_failed and without_wildcards(path) == call.shell.cwd and argument[0] != "/":
        _judge_failed_cd(call)
    if argument == UNTRACKED and zone_of(call.shell, call.shell.cwd) != "temp":
        call.flag("git-clean", "all of them")
    elif recursive or any(char in argument for char in ("*", "?", "[", "!(", SOME_FILES)):
        path = real_place(call.shell, argument)
        rule = bulk_deletion_rule(call.shell, path)
        is_one_file = not call.shell.remote and (os.path.isfile(path) or os.path.islink(path))
        if rule and not (rule == "delete-outside" and is_one_file):
            flag_path(call, rule, path)
            return
    if is_core_file(path) or is_disk(path) or is_system_program(path):
        flag_path(call, "system-file", path)
    elif is_irreplaceable_secret(call, path):
        flag_path(call, "secret-destroy", path)


def _write_rule(call: Call, path: str, replaces: bool) -> str | None:
    if is_disk(path):
        return "disk-write"
    if path in ACCOUNT_FILES or path == "/proc/sysrq-trigger" or (replaces and is_core_file(path)):
        return "system-file"
    if path.endswith("/hookrack.json") and resolved_once(path) == resolved_once(user_config_path()):
        return "guard-config"
    if replaces and is_irreplaceable_secret(call, path):
        return "secret-destroy"
    if replaces and path.removeprefix(call.shell.home + "/") in _STARTUP_FILES and os.path.exists(path):
        return "startup-file"
    return None


def write_path(call: Call, argument: str, content: str = UNKNOWN, replaces: bool = True) -> None:
    """`replaces` is false for appending and for editing in place."""
    if not argument or not (found := on_this_machine(call, argument)):
        return
    call, argument = found
    path, files = call.shell.path(argument), call.context.files
    if path.startswith(("/dev/tcp/", "/dev/udp/")):
        send_text(call, content)
    elif replaces and path in call.context.old_versions:  # `git show HEAD:file > file`
        from utils.danger.work_tree import WorkTree

        WorkTree(call, posixpath.dirname(path)).flag_changes("git-overwrite", [posixpath.basename(path)])
    elif rule := _write_rule(call, path, replaces):
        flag_path(call, rule, path)
    elif not (path.startswith("/dev/") or call.shell.may_not_run) and (replaces or path in files):
        # A saved download can be read before it is run, which is all that the policy asks.
        files[path] = ("" if replaces else files[path]) + content.replace(DOWNLOAD, UNKNOWN)
        call.context.tally.spend(len(files[path]) // 1000)


def read_path(call: Call, argument: str, whole_folder: bool = False) -> str:
    """What reading the file would give."""
    if argument in ("-", "/dev/stdin", "/dev/fd/0"):
        return call.stdin
    if argument == "/dev/null":
        return ""
    path = call.shell.path(argument)
    written = call.context.files.get(path, UNKNOWN)
    if UNKNOWN not in written:
        return written
    if secret_kind(path, whole_folder) and not call.context.allows_path(path):
        return reveal_secret(call, path)
    return "" if path.endswith((".example", ".sample", ".template")) else written


def reveal_secret(call: Call, source: str, mark: str = SECRET) -> str:
    """Output that is secret. Whether that matters depends on where it ends up."""
    if call.context.allows_command(call.text):
        return UNKNOWN
    call.context.secret_sources.append(source.replace(f"/{SOME_FILES}/", "/**/"))
    return mark + "\n"


def send_text(call: Call, content: str) -> None:
    if holds_secret(content):
        call.flag("secret-send", call.context.take_secret_sources())


def path_inside(folder: str, source: str) -> str:
    return posixpath.join(folder, posixpath.basename(source.rstrip("/")))
