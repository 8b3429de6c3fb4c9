"""Git commands that discard work or history."""

import posixpath
import re
from collections.abc import Callable

from utils.credential_paths import ENV_FILE
from utils.danger.call import Call, handlers_by_name
from utils.danger.disk import DISK, guard_path
from utils.danger.effects import delete_path, overwrite_file, read_path, reveal_secret, secret_kind
from utils.danger.marks import CHANGED, SECRET_PART, SOME_FILES, UNKNOWN, UNTRACKED, is_known
from utils.danger.work_tree import WorkTree
from utils.paths import is_within
from utils.shell.options import Options, matches_glob

_GIT_GLOBAL_VALUED = "-C -c --git-dir --work-tree --namespace --config-env"
_ABBREVIATED_FLAGS = {"--ha": "--hard", "--har": "--hard", "--for": "--force", "--forc": "--force"}
_MAIN_BRANCHES = ("main", "master", "trunk", "develop", "production")


def _reset(tree: WorkTree, arguments: list[str]) -> None:
    if Options(arguments).has("--hard"):
        tree.flag_changes("git-reset-hard")
    elif tree.history.changes or tree.history.saved_paths:
        tree.history.changes = "unsaved"


def _only_resolves_conflicts(tree: WorkTree, options: Options) -> bool:
    """Where there is no conflict, taking a side overwrites the file like any checkout."""
    return options.has("--ours --theirs") and not tree.has_changes_outside_conflicts(options.operands)


def _checkout(tree: WorkTree, arguments: list[str]) -> None:
    options = Options(arguments, "-b -B --orphan --conflict --pathspec-from-file")
    operands = options.operands
    if options.has("-p --patch -m --merge --conflict") or _only_resolves_conflicts(tree, options):
        return
    if options.dashes is not None and operands[options.dashes :]:
        tree.flag_changes("git-overwrite", operands[options.dashes :], staged_too=options.dashes > 0)
    elif operands and not options.has("-b -B --orphan") and tree.names_files(operands[0]):
        tree.flag_changes("git-overwrite", operands, staged_too=False)
    elif operands[1:] and not options.has("-b -B --orphan -t --track"):
        tree.flag_changes("git-overwrite", operands[1:])
    elif options.has("-f --force"):
        tree.flag_changes("git-force-switch")


def _restore(tree: WorkTree, arguments: list[str]) -> None:
    options = Options(arguments, "-s --source --pathspec-from-file")
    only_unstages = options.has("-S --staged") and not options.has("-W --worktree")
    paths = options.operands or [UNKNOWN] * options.has("--pathspec-from-file")
    if (
        paths
        and not only_unstages
        and not options.has("-p --patch -m --merge")
        and not _only_resolves_conflicts(tree, options)
    ):
        tree.flag_changes("git-overwrite", paths, staged_too=options.has("-S --staged -s --source"))


def _switch(tree: WorkTree, arguments: list[str]) -> None:
    if Options(arguments, "-c -C --create --force-create").has("-f --force --discard-changes"):
        tree.flag_changes("git-force-switch")


def _clean(tree: WorkTree, arguments: list[str]) -> None:
    options = Options(arguments, "-e --exclude")
    forced = options.has("-f --force") or "requireforce=false" in tree.call.text.lower()
    if forced and not options.has("-n -i --interactive"):
        flags = [flag for flag in ("-d", "-x", "-X") if options.has(flag)]
        flags += [f"--exclude={pattern}" for pattern in options.values("-e --exclude")]
        flags += ["-ff"] if len(options.values("-f --force")) > 1 else []  # nested repositories go too
        for path in tree.flag_untracked(flags, options.operands):
            delete_path(tree.call, path, recursive=True)


def _judge_submodules(tree: WorkTree, paths: list[str]) -> None:
    """Their history stays in the project's own .git, so only their changes are at stake."""
    if tree.root and DISK.exists(f"{tree.root}/.gitmodules"):
        named = [tree.absolute(path) for path in paths] or [tree.root]
        for path, state in (tree.status(paths) or {}).items():
            is_named = any(is_within(path, folder) for folder in named)
            if is_named and state[1] == "M" and DISK.exists(f"{path}/.git"):
                WorkTree(tree.call, path).flag_changes("git-force-switch")


def _git_rm(tree: WorkTree, arguments: list[str]) -> None:
    options = Options(arguments)
    if options.has("-f --force") and not options.has("--cached -n") and options.operands:
        tree.flag_changes("git-rm", options.operands)
        _judge_submodules(tree, options.operands)


def _git_mv(tree: WorkTree, arguments: list[str]) -> None:
    options = Options(arguments)
    if options.has("-f --force") and not options.has("-n") and options.operands:
        overwrite_file(tree.call, tree.absolute(options.operands[-1]))


def _apply(tree: WorkTree, arguments: list[str]) -> None:
    """`git diff | git apply -R` is a checkout by another name."""
    options, diffed = Options(arguments), tree.history.diffed_paths
    is_piped = options.operands in ([], ["-"]) and tree.call.stdin
    if (
        diffed is not None
        and is_piped
        and options.has("-R --reverse")
        and not options.has("--cached --check")
    ):
        tree.flag_changes("git-overwrite", diffed, staged_too=False)


def _stash(tree: WorkTree, arguments: list[str]) -> None:
    options, history = Options(arguments, "-m --message"), tree.history
    action, *paths = (
        options.operands if options.operands and options.dashes != 0 else ["push", *options.operands]
    )
    if action == "clear":
        tree.flag("git-stash-clear")
    elif action == "drop":
        tree.flag_dropped_stash("".join(paths[:1]))
    elif action in ("pop", "apply"):
        tree.note_applied_stash("".join(paths[:1]))
    elif action in ("push", "save"):
        tree.note_stash()
        if action == "push" and paths:
            history.saved_paths.update(map(tree.absolute, paths))
        elif not options.has("-p -k -S --keep-index --staged"):
            history.changes = "all saved" if options.has("-u -a --include-untracked --all") else "saved"


def _worktree(tree: WorkTree, arguments: list[str]) -> None:
    options = Options(arguments, "-b -B --reason")
    action, name = [*options.operands, "", ""][:2]
    folder = tree.absolute(name)
    if action == "add" and not DISK.exists(folder):
        WorkTree(tree.call, folder).history.changes = "all saved"
    elif action == "remove" and name and options.has("-f --force") and tree.root:
        from utils.danger.checkouts import judge_checkout

        # Git also takes the end of a worktree's path for its name.
        lines = (tree.ask("worktree", "list", "--porcelain") or "").splitlines()[1:]
        listed = [
            guard_path(line.removeprefix("worktree ")) for line in lines if line.startswith("worktree ")
        ]
        real = tree.call.context.paths.real(folder)
        may_be_any = not is_known(name) and "worktree list" in tree.call.context.source
        for path in listed:
            if (may_be_any or matches_glob(path, real) or path.endswith("/" + name)) and DISK.isdir(path):
                judge_checkout(tree.call, path)


def _add(tree: WorkTree, arguments: list[str]) -> None:
    options = Options(arguments)
    if (options.has("-A --all") and not options.operands) or (
        options.operands == ["."] and tree.folder == tree.root
    ):
        tree.history.changes = "staged"
    elif not options.has("-p -N -n -i --patch --intent-to-add"):
        tree.history.staged_paths.update(map(tree.absolute, options.operands))


def _commit(tree: WorkTree, arguments: list[str]) -> None:
    options = Options(arguments, "-m -F -C -c --message --author")
    if tree.history.changes == "staged" and not options.operands:
        tree.history.changes = "all saved"
    elif options.has("-a --all"):
        tree.history.changes = "saved"
    else:
        tree.history.saved_paths.update(
            list(map(tree.absolute, options.operands)) or tree.history.staged_paths
        )


def _clone(tree: WorkTree, arguments: list[str]) -> None:
    if operands := Options(arguments, "-b -o -c --branch --depth --origin").operands:
        folder = operands[1] if operands[1:] else operands[0].rpartition("/")[2].removesuffix(".git")
        clone = WorkTree(tree.call, posixpath.normpath(posixpath.join(tree.folder, folder)))
        if not DISK.exists(clone.folder):
            clone.history.changes = "all saved"


def _rebase(tree: WorkTree, arguments: list[str]) -> None:
    for command in Options(arguments, "-x --exec -X -s").values("-x --exec"):
        tree.call.shell.subshell().run_text(command)


def _push(tree: WorkTree, arguments: list[str]) -> None:
    options = Options(arguments, "-o --push-option --repo --receive-pack --exec")
    refs = options.operands[1:]
    if options.has("-n"):
        return
    if options.has("-f --force --mirror") or any(ref[:1] == "+" for ref in refs):
        tree.call.flag("git-force-push")
    for ref in refs:
        branch = ref.lstrip(":").removeprefix("refs/heads/")
        if branch in _MAIN_BRANCHES and (ref[:1] == ":" or options.has("-d --delete")):
            tree.call.flag("git-delete-main", branch)


def _reflog(tree: WorkTree, arguments: list[str]) -> None:
    if arguments and arguments[0] in ("expire", "delete", "drop") and "-n" not in arguments:
        tree.flag("git-reflog-expire")


def _gc(tree: WorkTree, arguments: list[str]) -> None:
    if any(word.lower().startswith("gc.reflogexpire") for word in tree.call.arguments):
        tree.flag("git-reflog-expire")


def _rewrite(tree: WorkTree, arguments: list[str]) -> None:
    if not {"--analyze", "-h"}.intersection(arguments):
        tree.flag("git-rewrite")


def _overwrite_from_index(tree: WorkTree, arguments: list[str]) -> None:
    options = Options(arguments)
    if (options.has("--reset") and options.has("-u")) or (
        options.has("-f --force") and not options.has("--prefix")
    ):
        tree.flag_changes("git-overwrite", [] if options.has("--reset") else options.operands)


def _submodule(tree: WorkTree, arguments: list[str]) -> None:
    action, *rest = Options(arguments, leading=True).operands or [""]
    if action in ("deinit", "update") and Options(rest).has("-f --force"):
        _judge_submodules(tree, Options(rest, "--depth -j --jobs").operands)
    elif action == "foreach":
        shell = tree.call.shell.subshell()
        shell.cwd = f"{tree.folder}/{SOME_FILES}"
        shell.run_text(" ".join(Options(rest, leading=True).operands))


def _ls_files(tree: WorkTree, arguments: list[str]) -> str:
    options = Options(arguments, "-x --exclude")
    if options.has("-d --deleted"):  # there is nothing in these to lose
        return ""
    if options.has("-o --others") and not options.has("-i --ignored") and not options.operands:
        return UNTRACKED + "\n"
    if options.has("-m --modified") and not options.operands:
        return CHANGED + "\n"
    return f"./{SOME_FILES}\n" if options.operands or options.has("-i -m --ignored --modified") else "./*\n"


def _rev_parse(tree: WorkTree, arguments: list[str]) -> str | None:
    suffix = {"--show-toplevel": "", "--git-dir": "/.git", "--absolute-git-dir": "/.git"}.get(
        "".join(arguments)
    )
    return None if suffix is None else f"{tree.root or UNKNOWN}{suffix}\n"


def _shown_by_git(tree: WorkTree, path: str, *question: str) -> str:
    """A `.env` is judged by what git would really print of it. Of an ignored one, that is nothing."""
    context = tree.call.context
    printed = tree.ask(*question) if secret_kind(path) == ENV_FILE else None
    if printed is None:
        return reveal_secret(tree.call, path) if secret_kind(path) and not context.allows_path(path) else ""
    from utils.danger.secret_lines import env_text_holds_secret

    lines = re.sub(r"(?m)^[-+ ]", "", printed)
    return (
        reveal_secret(tree.call, path)
        if env_text_holds_secret(lines) and not context.allows_path(path)
        else ""
    )


def _show(tree: WorkTree, arguments: list[str]) -> str:
    shown = ""
    for word in (word for word in Options(arguments).operands if ":" in word):
        name = word.partition(":")[2]
        folder = tree.folder if name.startswith(("./", "../")) else tree.root or tree.folder
        path = posixpath.normpath(posixpath.join(folder, name))
        tree.call.context.old_versions.add(path)
        shown += _shown_by_git(tree, path, "cat-file", "blob", word)
    return shown + UNKNOWN


def _diff(tree: WorkTree, arguments: list[str], subcommand: str = "diff") -> str | None:
    options = Options(arguments, "-S -G -n")
    if options.has("--name-only"):
        is_all = (
            subcommand == "diff" and options.operands in ([], ["HEAD"]) and not options.has("--diff-filter")
        )
        return CHANGED + "\n" if is_all else f"./{SOME_FILES}\n"
    if options.has("--stat --numstat --shortstat --name-status --quiet"):
        return None
    if subcommand == "diff" and not options.has("--cached --staged") and options.dashes in (None, 0):
        tree.history.diffed_paths = options.operands
    paths = [path for path in map(tree.absolute, options.operands) if secret_kind(path)]
    if options.has("--no-index"):
        return "".join(read_path(tree.call, path) for path in paths) + UNKNOWN
    # Only flags that pick what is compared are passed on: others can write files or run programs.
    flags = [word for word in arguments if re.fullmatch(r"--(cached|staged|all)|-U?\d+", word)]
    revisions = [
        word
        for word in options.operands[: options.dashes]
        if word[:1] != "-" and not secret_kind(tree.absolute(word))
    ]
    question = (subcommand, "-p", "--no-ext-diff", "--no-textconv", "--no-color", *flags, *revisions, "--")
    return "".join(_shown_by_git(tree, path, *question, path) for path in paths) + UNKNOWN


def _log(tree: WorkTree, arguments: list[str]) -> str | None:
    return _diff(tree, arguments, "log") if Options(arguments, "-S -G -n").has("-p --patch") else None


def _bisect(tree: WorkTree, arguments: list[str]) -> None:
    if arguments[:1] == ["run"]:
        tree.call.shell.subshell().run_words(arguments[1:])


def _credential(tree: WorkTree, arguments: list[str]) -> str | None:
    return reveal_secret(tree.call, "git's credential store", SECRET_PART) if arguments == ["fill"] else None


_GIT_SUBCOMMANDS: dict[str, Callable[[WorkTree, list[str]], str | None]] = {
    "reset": _reset,
    "checkout": _checkout,
    "restore": _restore,
    "switch": _switch,
    "clean": _clean,
    "rm": _git_rm,
    "mv": _git_mv,
    "apply": _apply,
    "stash": _stash,
    "update-ref": lambda tree, words: tree.flag("git-stash-clear") if words == ["-d", "refs/stash"] else None,
    "worktree": _worktree,
    "clone": _clone,
    "add": _add,
    "commit": _commit,
    "rebase": _rebase,
    "push": _push,
    "diff": _diff,
    "log": _log,
    "bisect": _bisect,
    "reflog": _reflog,
    "gc": _gc,
    "filter-branch": _rewrite,
    "filter-repo": _rewrite,
    "read-tree": _overwrite_from_index,
    "checkout-index": _overwrite_from_index,
    "submodule": _submodule,
    "ls-files": _ls_files,
    "rev-parse": _rev_parse,
    "show": _show,
    "cat-file": _show,
    "credential": _credential,
}


def _git(call: Call) -> str | None:
    options = call.options(_GIT_GLOBAL_VALUED, leading=True)
    subcommand, *arguments = options.operands or [""]
    if subcommand not in _GIT_SUBCOMMANDS:
        return None
    arguments = [_ABBREVIATED_FLAGS.get(word, word) for word in arguments]
    folder = call.shell.path(posixpath.join(".", *map(guard_path, options.values("-C --work-tree"))))
    redirected = options.has("--git-dir --work-tree") or not {"GIT_DIR", "GIT_WORK_TREE"}.isdisjoint(
        call.shell.variables
    )
    return _GIT_SUBCOMMANDS[subcommand](WorkTree(call, folder, redirected), arguments)


GIT_PROGRAMS = handlers_by_name(
    {
        "git": _git,
        "java": lambda call: (
            _rewrite(WorkTree(call, call.shell.cwd), []) if re.search(r"-jar \S*bfg", call.text) else None
        ),
        "git-filter-repo git_filter_repo bfg": lambda call: _rewrite(
            WorkTree(call, call.shell.cwd), call.arguments
        ),
    }
)
