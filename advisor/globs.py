"""Glob patterns matched a path segment at a time, so that no pattern can take long."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from utils.braces import brace_forms
from utils.errors import UserError
from utils.paths import segments_match

PATTERN_LENGTH_LIMIT = 500


def matching_names(names: Iterable[str], pattern: str) -> list[str]:
    """As in .gitignore, a pattern with no slash matches at any depth. `{a,b}` gives alternatives."""
    if len(pattern) > PATTERN_LENGTH_LIMIT:
        raise UserError(f"a glob is limited to {PATTERN_LENGTH_LIMIT} characters")
    globs = [
        [part for part in (glob if "/" in glob else f"**/{glob}").split("/") if part not in ("", ".")]
        for glob in brace_forms(pattern)
    ]
    return [
        name for name in names if any(segments_match(glob, name.split("/"), fnmatchcase) for glob in globs)
    ]
