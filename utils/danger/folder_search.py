"""What a search through a whole folder, as `grep -r KEY .`, would show of the `.env` files in it."""

from itertools import islice

from utils.credential_paths import ENV_FILE, credential_kind
from utils.danger.call import Call
from utils.danger.disk import DISK, guard_path
from utils.danger.listing import entries_below
from utils.shell.options import Options, matches_glob

_SEARCHED_ENTRIES = 500  # nearest first, which is where these files are


def _is_skipped(inside: str, options: Options) -> bool:
    *folders, name = inside.split("/")
    globs = options.values("-g --glob --iglob")
    negated = [glob[1:].removeprefix("**/").removesuffix("/**") for glob in globs if glob[:1] == "!"]
    files = [*options.values("--exclude --ignore"), *negated]
    skipped_folders = [glob.rstrip("/") for glob in (*options.values("--exclude-dir"), *negated)]
    return any(matches_glob(name, glob) for glob in files) or any(
        matches_glob(folder, glob) for folder in folders for glob in skipped_folders
    )


def _shown_of_file(call: Call, options: Options, patterns: list[str], path: str, label: str) -> str:
    from utils.danger.effects import reveal_secret
    from utils.danger.line_filters import grep_lines
    from utils.danger.secret_lines import FileLine, read_file_lines, read_small_text, stand_ins_for

    # Most searches match no line at all, and finding the secrets costs more than finding that out.
    plain = [FileLine(line, []) for line in (read_small_text(path) or "").splitlines()]
    if not plain or not grep_lines(plain, call, options, patterns):
        return ""
    shown = grep_lines(read_file_lines(path, is_env_file=True) or [], call, options, patterns) or []
    if not any(line.secrets for line in shown) or call.context.allows_command(call.text):
        return ""
    reveal_secret(call, path)
    # With the file's name before each line, a later `grep -v .env` is seen to drop them.
    prefix = "" if options.has("-h --no-filename") else f"{label}:"
    return stand_ins_for(call.context, [FileLine(prefix + line.text, line.secrets) for line in shown])


def shown_of_env_files(call: Call, options: Options, patterns: list[str], folder: str) -> str:
    """Stand-ins for the matching lines, or "" if none holds a secret."""
    top, shown = call.shell.path(folder), ""
    if call.shell.remote or not DISK.isdir(top):
        return ""
    call.context.tally.spend(_SEARCHED_ENTRIES // 10)
    for entry in islice(entries_below(top), _SEARCHED_ENTRIES):
        if "env" not in entry.name and entry.name != ".dev.vars":
            continue
        path = guard_path(entry.path)
        inside = path[len(top) :].lstrip("/")
        if credential_kind(path) == ENV_FILE and not (
            _is_skipped(inside, options) or call.context.allows_path(path)
        ):
            shown += _shown_of_file(call, options, patterns, path, f"{folder.rstrip('/')}/{inside}")
    return shown
