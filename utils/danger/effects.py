"""Deleting, writing, reading and sending a file: the acts that many programs and redirections share."""

import posixpath

from utils.credential_paths import CREDENTIAL_HOMES, ENV_FILE, credential_kind, may_hold_login
from utils.danger.call import Call, ShellState
from utils.danger.context import GuardContext
from utils.danger.disk import DISK, guard_path
from utils.danger.marks import (
    CHANGED,
    DOWNLOAD,
    SECRET,
    SOME_FILES,
    UNKNOWN,
    UNTRACKED,
    holds_secret,
    is_known,
)
from utils.danger.places import (
    ACCOUNT_FILES,
    bulk_deletion_rule,
    covers,
    is_core_file,
    is_disk,
    is_system_program,
    real_place,
    without_wildcards,
    zone_of,
)
from utils.danger.rules import AtRisk
from utils.paths import is_within
from utils.shell.options import matches_glob

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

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


def flag_path(call: Call, rule: str, path: str, at_risk: AtRisk | None = None) -> None:
    if not call.context.allows_path(path):
        call.flag(rule, path.replace(f"/{SOME_FILES}/", "/**/").replace(SOME_FILES, "*"), at_risk)


def judge_by_own_rules(
    call: Call, argument: str, access: "Literal['read', 'write']", with_contents: bool = False
) -> None:
    if call.context.own_rules:
        call.context.own_rules.check_path(call, argument, access, with_contents)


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
    if zone_of(call.shell, path) != "outside" or path in call.context.files:
        return False
    return path.endswith("/.ssh/authorized_keys") or secret_kind(path) not in (None, ENV_FILE)


def _judge_failed_cd(call: Call) -> None:
    if bulk_deletion_rule(call.shell, call.shell.cwd_if_cd_failed + "/*"):
        flag_path(call, "delete-failed-cd", call.shell.cwd_if_cd_failed)


def judge_own_files(call: Call, path: str, with_contents: bool = False) -> bool:
    """Changing `path`, if it is one of hookrack's own files. Returns whether it is."""
    if call.shell.remote or path[:1] != "/":
        return False
    from utils.danger.own_files import holds_own_file, is_own_file

    is_own = is_own_file(call.context, path) or (with_contents and holds_own_file(call.context, path))
    if is_own:
        flag_path(call, "guard-config", path)
    return is_own


def _judge_deleted_work(call: Call, path: str, recursive: bool) -> None:
    if call.shell.remote or path[:1] != "/" or zone_of(call.shell, path) == "temp":
        return
    from utils.danger.unsaved import judge_lost_work

    if recursive and call.context.asks_git and call.context.project_holding(path):
        from utils.danger.checkouts import judge_nested_checkouts

        judge_nested_checkouts(call, path)
    judge_lost_work(call, "delete-work", path)


def _judge_moved_in(call: Call, path: str) -> None:
    """What the command has moved to `path`, or below it, goes with it."""
    context = call.context
    context.tally.spend(len(context.moves) // 10)
    lost = [move for move in context.moves if covers(path, move[1])]
    context.moves = [move for move in context.moves if move not in lost]
    for source, _ in lost:
        if not is_known(source) or "*" in source or DISK.lexists(source):
            delete_path(call, source, recursive=True)


def judge_history_left_in_temp(shell: ShellState) -> None:
    """Temp is emptied unasked. This is for the end of a command, which may have moved things back by then."""
    for source, target in shell.context.moves:
        for project in shell.context.projects if zone_of(shell, target) == "temp" else ():
            is_history = source == f"{project}/.git" or is_within(project, source)
            if is_history and zone_of(shell, f"{project}.old") != "temp":  # else it was in temp all along
                flag_path(shell.call(["mv", source, target]), "history-to-temp", source)


def _whole_project(call: Call, path: str) -> AtRisk | None:
    """What to save if a person agrees to sweep the project that `path` names or holds."""
    held = (folder for folder in call.context.projects if covers(without_wildcards(path), folder))
    project = "" if call.shell.remote else call.context.project_holding(path) or next(held, "")
    return AtRisk(project, [project], [project], is_named=False) if project else None


def _delete_listed_files(call: Call, mark: str) -> None:
    """As in `git ls-files -o | xargs rm`."""
    from utils.danger.work_tree import WorkTree

    if mark == CHANGED:
        WorkTree(call, call.shell.cwd).flag_changes("delete-work")
    elif zone_of(call.shell, call.shell.cwd) != "temp":
        call.flag("git-clean", "all of them", _whole_project(call, call.shell.cwd))


def _named_deletion_rule(call: Call, path: str) -> str | None:
    if zone_of(call.shell, path) == "project" and not path.startswith(("/etc/", "/boot/")):
        return None
    if is_core_file(path) or is_disk(path) or is_system_program(path):
        return "system-file"
    return "secret-destroy" if is_irreplaceable_secret(call, path) else None


def delete_path(call: Call, argument: str, recursive: bool) -> None:
    if not argument or not (found := on_this_machine(call, argument)):
        return
    call, argument = found
    path = call.shell.path(argument)
    judge_by_own_rules(call, argument, "write", with_contents=recursive)
    if (
        call.shell.cwd_if_cd_failed
        and without_wildcards(path) == call.shell.cwd
        and guard_path(argument)[0] != "/"
    ):
        _judge_failed_cd(call)
    if argument in (UNTRACKED, CHANGED):
        _delete_listed_files(call, argument)
        return
    if call.context.moves and not call.shell.remote:
        _judge_moved_in(call, path)
    is_pattern = "*" in path or "?" in path or "[" in path or "!(" in path or SOME_FILES in path
    if recursive or is_pattern:
        path = real_place(call.shell, argument)
        rule = bulk_deletion_rule(call.shell, path)
        is_one_file = not call.shell.remote and (DISK.isfile(path) or DISK.islink(path))
        if rule and not (rule == "delete-outside" and is_one_file):
            flag_path(call, rule, path, _whole_project(call, path) if rule == "delete-project" else None)
            if rule == "delete-outside":
                judge_own_files(call, path, with_contents=True)
            return
    if rule := _named_deletion_rule(call, path):
        flag_path(call, rule, path)
        return
    if is_pattern or not call.context.asks_git or DISK.lexists(path):
        if not judge_own_files(call, path, recursive or is_pattern):
            _judge_deleted_work(call, real_place(call.shell, argument), recursive)
    elif "hookrack.json" in path or "hookrack-rules" in path or "state/hookrack" in path:
        # One of our own files counts even while it is missing.
        judge_own_files(call, path, recursive)


def overwrite_file(call: Call, path: str) -> None:
    """Replacing all of a file, which matters if it holds work."""
    context = call.context
    if call.shell.remote or path[:1] != "/" or path in context.files or path in context.tested_paths:
        return
    path = context.paths.real(path)
    if context.asks_git and not (DISK.isfile(path) and DISK.getsize(path)):
        return
    if zone_of(call.shell, path) != "temp":
        from utils.danger.unsaved import judge_lost_work

        judge_lost_work(call, "overwrite-work", path)


def _write_rule(call: Call, path: str, replaces: bool) -> str | None:
    if is_disk(path):
        return "disk-write"
    if path in ACCOUNT_FILES or path == "/proc/sysrq-trigger" or (replaces and is_core_file(path)):
        return "system-file"
    if replaces and is_irreplaceable_secret(call, path):
        return "secret-destroy"
    if replaces and path.removeprefix(call.shell.home + "/") in _STARTUP_FILES and DISK.exists(path):
        return "startup-file"
    return None


def write_path(
    call: Call, argument: str, content: str = UNKNOWN, replaces: bool = True, saves: bool = True
) -> None:
    """`replaces` is false for appending and for editing in place. `saves` is false if a copy is kept."""
    if not argument or not (found := on_this_machine(call, argument)):
        return
    call, argument = found
    path, files = call.shell.path(argument), call.context.files
    judge_by_own_rules(call, argument, "write")
    if path.startswith(("/dev/tcp/", "/dev/udp/")):
        send_text(call, content)
    elif reader := call.context.pipe_readers.pop(path, None):
        judge_output(call.context, reader(content), call.text)
    elif replaces and path in call.context.old_versions:  # `git show HEAD:file > file`
        from utils.danger.work_tree import WorkTree

        WorkTree(call, posixpath.dirname(path)).flag_changes("git-overwrite", [posixpath.basename(path)])
    elif rule := _write_rule(call, path, replaces):
        flag_path(call, rule, path)
    elif not path.startswith("/dev/") and not judge_own_files(call, path):
        if replaces and saves:
            overwrite_file(call, path)
        if not call.shell.may_not_run and (replaces or path in files):
            # A saved download can be read before it is run, which is all that the policy asks.
            files[path] = ("" if replaces else files[path]) + content.replace(DOWNLOAD, UNKNOWN)
            call.context.tally.spend(len(files[path]) // 1000)


def _shown_of_files(call: Call, pattern: str, is_env_file: bool) -> str | None:
    """The files that `pattern` picks, line by line. None if they cannot be seen from here."""
    from utils.danger.listing import existing_paths
    from utils.danger.secret_lines import read_file_lines, stand_ins_for

    context, shown = call.context, ""
    paths = None if call.shell.remote or pattern in context.files else existing_paths(pattern)
    if not paths:
        # A missing file shows nothing, unless the command is about to fetch it or its folder.
        folder = posixpath.dirname(pattern.partition(f"/{SOME_FILES}")[0] + "/" * (SOME_FILES in pattern))
        is_fetched = " pull" in context.source or " download" in context.source
        return UNKNOWN if paths == [] and context.asks_git and DISK.isdir(folder) and not is_fetched else None
    for path in paths[:100]:
        if DISK.isdir(path) or (path != pattern and not credential_kind(path)) or context.allows_path(path):
            continue
        if (lines := read_file_lines(path, is_env_file)) is None:
            return None
        if holds_secret(text := stand_ins_for(context, lines)) and reveal_secret(call, path) != UNKNOWN:
            shown += text
    return shown or UNKNOWN


def read_path(call: Call, argument: str, whole_folder: bool = False) -> str:
    """What reading the file would give."""
    if argument in ("-", "/dev/stdin", "/dev/fd/0"):
        return call.stdin
    if argument == "/dev/null":
        return ""
    path = call.shell.path(argument)
    call.context.read_paths.add(path)
    judge_by_own_rules(call, argument, "read")
    written = call.context.files.get(path, UNKNOWN)
    if UNKNOWN not in written or holds_secret(written):
        return written
    kind = secret_kind(path, whole_folder)
    if (kind or may_hold_login(path, call.shell.home)) and not call.context.allows_path(path):
        shown = _shown_of_files(call, path, is_env_file=bool(kind)) if kind in (None, ENV_FILE) else None
        return shown or (reveal_secret(call, path) if kind else written)
    return "" if path.endswith((".example", ".sample", ".template")) else written


def reveal_secret(call: Call, source: str, mark: str = SECRET) -> str:
    """Output that is secret. Whether that matters depends on where it ends up."""
    if call.context.allows_command(call.text):
        return UNKNOWN
    call.context.secret_sources.append(source.replace(f"/{SOME_FILES}/", "/**/"))
    return mark + "\n"


def judge_output(context: GuardContext, output: str, command: str) -> None:
    """Text that reaches the conversation."""
    if holds_secret(output):
        context.flag("secret-print", context.take_secret_sources(), command)


def send_text(call: Call, content: str) -> None:
    if holds_secret(content):
        call.flag("secret-send", call.context.take_secret_sources())


def path_inside(folder: str, source: str) -> str:
    return posixpath.join(folder, posixpath.basename(guard_path(source).rstrip("/")))
