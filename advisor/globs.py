"""Glob patterns matched a path segment at a time, so that no pattern can take long."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from utils.errors import UserError
from utils.paths import segments_match

ALTERNATIVES_LIMIT = 32
PATTERN_LENGTH_LIMIT = 500


def matching_names(names: Iterable[str], pattern: str) -> list[str]:
    """As in .gitignore, a pattern with no slash matches at any depth. `{a,b}` gives alternatives."""
    if len(pattern) > PATTERN_LENGTH_LIMIT:
        raise UserError(f"a glob is limited to {PATTERN_LENGTH_LIMIT} characters")
    globs = [
        [part for part in (glob if "/" in glob else f"**/{glob}").split("/") if part not in ("", ".")]
        for glob in alternatives(pattern)
    ]
    return [
        name for name in names if any(segments_match(glob, name.split("/"), fnmatchcase) for glob in globs)
    ]


def alternatives(pattern: str) -> list[str]:
    globs = [""]
    for position, piece in enumerate(re.split(r"\{([^{}]*,[^{}]*)\}", pattern)):
        globs = [
            glob + ending for glob in globs for ending in (piece.split(",") if position % 2 else [piece])
        ]
        if len(globs) > ALTERNATIVES_LIMIT:
            raise UserError(f"a glob is limited to {ALTERNATIVES_LIMIT} alternatives")
    return globs
