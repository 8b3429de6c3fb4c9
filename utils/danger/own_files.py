"""hookrack's own files: changing one could loosen a hook, or lose what was saved."""

import posixpath

from utils.danger.context import GuardContext
from utils.danger.disk import DISK, guard_path, native_path
from utils.danger.marks import SOME_FILES
from utils.danger.places import covers
from utils.paths import config_dir, project_root, session_folder

_SETTINGS_NAMES = ("hookrack.json", "hookrack-rules")
_STATE_NAMES = ("away.json", "snapshots", "programs", "helpers")


def _own_paths(context: GuardContext) -> tuple[str, ...]:
    """Each as it is spelled and where it really is, with a final slash."""
    known, projects = context.paths.own_paths, (*context.projects, session_folder(context.cwd))
    if projects not in known:
        folders = [f"{folder}/.claude" for folder in (*projects, project_root(native_path(context.cwd)))]
        paths = [f"{folder}/{name}" for folder in (config_dir(), *folders) for name in _SETTINGS_NAMES]
        paths += [f"{config_dir()}/state/hookrack/{name}" for name in _STATE_NAMES]
        known[projects] = tuple(
            {form + "/" for path in paths for form in (guard_path(path), context.paths.real(path))}
        )
    return known[projects]


def is_own_file(context: GuardContext, path: str) -> bool:
    """Whether writing to `path` would change one."""
    own = _own_paths(context)
    forms = [f"{path}/", f"{context.paths.real(path)}/"]
    if context.paths.ignores_case:  # one that does not exist yet has no stored spelling
        own, forms = tuple(map(str.lower, own)), list(map(str.lower, forms))
    return forms[0].startswith(own) or forms[1].startswith(own)


def holds_own_file(context: GuardContext, pattern: str) -> bool:
    """Whether deleting or moving a folder, or what a glob picks, would take one along."""
    folder, searched, name = pattern.partition(f"/{SOME_FILES}/")

    def is_picked(own: str) -> bool:
        if searched:
            return covers(folder, own) and covers(name, posixpath.basename(own))
        return covers(pattern, own) or covers(own, pattern)

    return any(is_picked(own[:-1]) and DISK.lexists(own[:-1]) for own in _own_paths(context))
