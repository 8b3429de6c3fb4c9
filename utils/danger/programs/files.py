"""Programs that delete, move, copy and overwrite files."""

import posixpath

from utils.danger.call import Call, handlers_by_name
from utils.danger.disk import DISK
from utils.danger.effects import delete_path, flag_path, judge_own_files, path_inside, read_path, write_path
from utils.danger.marks import UNKNOWN, is_known
from utils.danger.places import (
    covers,
    is_core_file,
    is_disk,
    is_system_program,
    is_system_root,
    without_wildcards,
    zone_of,
)

# This many named files outside the project count as deleting in bulk.
_BULK_FILE_COUNT = 4


def _remove(call: Call) -> str:
    options = call.options("-n -s --iterations --size" if call.program == "shred" else "")
    if "-Recurse" in call.arguments:
        return call.shell.run_words(["Remove-Item", *call.arguments])
    if any(word[1:2] == ":" for word in options.operands):
        from utils.danger.windows_paths import typed_words

        call.arguments = typed_words(call)[1:]
        options = call.options()
    recursive = call.program in ("rimraf", "del-cli") or options.has("-r -R --recursive")
    for name in options.operands:
        if call.program == "shred" and is_disk(call.shell.path(name)):
            write_path(call, name)
        else:
            delete_path(call, name, recursive)
    if len(options.operands) >= _BULK_FILE_COUNT and not recursive and call.shell.mounts is None:
        paths = [
            path for path in map(call.shell.path, options.operands) if not call.context.allows_path(path)
        ]
        outside = [path for path in paths if zone_of(call.shell, path) == "outside"]
        if len(outside) >= _BULK_FILE_COUNT:
            call.flag("delete-outside", f"{outside[0]} and {len(outside) - 1} more files")
    return ""


def _judge_move(call: Call, source: str, destination: str) -> None:
    path = call.shell.path(source)
    folder = without_wildcards(path)
    if destination == "/dev/null":
        delete_path(call, source, recursive=True)
    elif folder == call.shell.home:
        flag_path(call, "delete-home", path)
    elif (
        is_core_file(path) or is_system_program(path) or is_system_root(folder)
    ) and call.shell.mounts is None:
        flag_path(call, "system-file", path)
    else:
        judge_own_files(call, path, with_contents=True)


def _note_move(call: Call, source: str, target: str) -> None:
    """Follow moved files, so that deleting them at their new place is judged by where they came from."""
    context = call.context
    context.tally.spend(len(context.moves) // 10)
    earlier = [move for move in context.moves if covers(source, move[1]) or covers(move[1], source)]
    context.moves = [move for move in context.moves if move not in earlier]
    if call.program == "mv" and not call.shell.remote:  # after a copy, the moved file is not the only one
        origins = [origin for origin, _ in earlier] or [source]
        context.moves += [(origin, target) for origin in origins if origin != target]


def _judge_replaced_work(call: Call, source: str, target: str, into_folder: bool) -> None:
    """What a copy or move replaces besides one named file."""
    is_pattern = "*" in source or not is_known(source)
    moved_there = [origin for origin, place in call.context.moves if place == target]
    if call.shell.remote or not (is_pattern or moved_there or DISK.isdir(source)) or not is_known(target):
        return
    from utils.danger.listing import existing_paths
    from utils.danger.unsaved import judge_copied_folder, judge_lost_files

    if not call.context.asks_git or zone_of(call.shell, target) == "temp":
        return
    sources = existing_paths(source) or []
    if call.program == "mv" and not into_folder:
        # Moved one by one to a folder that does not exist, each file replaces the one before.
        call.context.moves = [move for move in call.context.moves if move[1] != target]
        lost = [path for path in moved_there + (sources if sources[1:] else []) if DISK.isfile(path)]
        judge_lost_files(call, "overwrite-work", lost)
    folder = posixpath.dirname(target)
    targets = {path: f"{folder}/{posixpath.basename(path)}" if is_pattern else target for path in sources}
    judge_lost_files(call, "overwrite-work", [t for t in targets.values() if is_pattern and DISK.isfile(t)])
    for path in filter(DISK.isdir, targets) if call.program == "cp" else ():
        judge_copied_folder(call, path, targets[path])


def _copy_or_move(call: Call) -> str:
    options = call.options("-t -S -m -o -g --target-directory --suffix --mode --owner --group")
    folder = options.value("-t --target-directory")
    *sources, destination = [*options.operands, folder] if folder else options.operands or [""]
    if call.program == "install" and options.has("-d"):
        return ""
    spares = not options.has("-f --force") if call.program == "ln" else options.has("-n --no-clobber")
    keeps_old = spares or options.has("-i -b --backup")
    shell, context = call.shell, call.context
    place = shell.path(destination)
    into_folder = bool(folder or sources[1:]) or destination.endswith("/") or place in context.folders
    into_folder = (into_folder or DISK.isdir(place)) and not options.has("-T --no-target-directory")
    # `jq . a > b && mv b a` edits the file, as `sed -i` would.
    edits = call.program == "mv" and place in context.read_paths
    output = ""
    for source in sources:
        was_read = shell.path(source) in context.read_paths
        content, target = (
            read_path(call, source),
            path_inside(destination, source) if into_folder else destination,
        )
        if not was_read:
            context.read_paths.discard(shell.path(source))
        if destination in ("/dev/stdout", "/dev/stderr", "/dev/tty"):
            output += content
        elif not keeps_old:
            is_put_back = context.copies.get(shell.path(source)) == shell.path(target)
            write_path(call, target, content, saves=not (edits or is_put_back))
            context.copies[shell.path(target)] = shell.path(source)
            _judge_replaced_work(call, shell.path(source), shell.path(target), into_folder)
        _note_move(call, shell.path(source), shell.path(target))
        if call.program == "mv":
            _judge_move(call, source, destination)
            context.files[shell.path(source)] = ""  # moved aside, so free to write again
    return output


def _make_folders(call: Call) -> str:
    call.context.folders.update(map(call.shell.path, call.options("-m --mode").operands))
    return ""


def _scaffold(call: Call) -> None:
    options = call.options("-t --template")
    if options.has("--overwrite") and options.operands:  # it empties the folder first
        delete_path(call, options.operands[0] + "/*", recursive=True)


def _gio(call: Call) -> None:
    action, *names = call.options().operands or [""]
    for name in names if action in ("remove", "rm") else ():
        delete_path(call, name, recursive=False)


def _dd(call: Call) -> str:
    settings = {name: value for name, _, value in (word.partition("=") for word in call.arguments)}
    source, target = (
        call.shell.home + path[1:] if path[:2] == "~/" else path
        for path in (settings.get("if", "-"), settings.get("of", ""))
    )
    content = read_path(call, source)
    write_path(call, target, content)
    return "" if target else content


def _truncate(call: Call) -> str:
    for name in call.options("-s -r --size --reference").operands:
        if name.endswith("*"):  # emptying every file is as good as deleting them
            delete_path(call, name, recursive=False)
        write_path(call, name, "")
    return ""


def _archive(call: Call) -> str:
    """An archive holds whatever secrets went into it, which matters if it is then sent."""
    words = call.arguments
    if call.program == "zip":
        target, *members = call.options("-x -i -P").operands or [""]
    else:
        call.arguments = ["-" + words[0].lstrip("-"), *words[1:]] if words and words[0][:2] != "--" else words
        options = call.options("-f -C -T -X --file --directory --exclude")
        if not options.has("-c --create"):
            return call.stdin if options.has("-O --to-stdout") else UNKNOWN
        target = options.value("-f --file") or "-"
        members = [posixpath.join(options.value("-C --directory"), name) for name in options.operands]
    content = "".join(read_path(call, member, whole_folder=True) for member in members)
    for member in members if "--remove-files" in words else ():
        delete_path(call, member, recursive=True)
    if target == "-":
        return content
    write_path(call, target, content)
    return ""


def _ssh_keygen(call: Call) -> None:
    options = call.options("-f -t -b -C -N -P -m -E")
    # It asks before overwriting a key, so only an answer piped in can lose one.
    if call.stdin and not options.has("-y -l -p -e -R -F -Y"):
        write_path(call, options.value("-f") or f"{call.shell.home}/.ssh/id_{options.value('-t') or 'rsa'}")


FILE_PROGRAMS = handlers_by_name(
    {
        "rm grm unlink shred srm rimraf del-cli": _remove,
        "cp mv install ln": _copy_or_move,
        "mkdir": _make_folders,
        "create-vite": _scaffold,
        "gio": _gio,
        "dd dcfldd": _dd,
        "truncate": _truncate,
        "tar zip": _archive,
        "ssh-keygen": _ssh_keygen,
    }
)
