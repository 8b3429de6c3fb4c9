"""Matching a rule's `paths`, which read much like lines of a .gitignore."""

import posixpath
from unicodedata import normalize

from utils.braces import brace_forms
from utils.danger.call import Call
from utils.danger.disk import DISK, guard_path
from utils.danger.marks import SOME_FILES
from utils.paths import covers_path, is_within
from utils.rules.deadline import RuleDeadline
from utils.rules.loading import CustomRule

_OUTPUT_FOLDERS = ("build", "dist", "out", "target", "coverage")


class PathPatterns:
    """A bare name matches at any depth of the project, and one with a `/` inside from the project's root."""

    def __init__(self, rule: CustomRule, call: Call, deadline: RuleDeadline) -> None:
        self._deadline = deadline
        self._context = context = call.context
        self._roots = [*map(context.paths.real, filter(None, [rule.folder])), *context.projects]
        # Each is (whether it protects, whether it is absolute, its names).
        self._patterns: list[tuple[bool, bool, list[str]]] = []
        for text in (form for written in rule.paths for form in brace_forms(written) if form):
            deadline.check()
            protects, text = text[0] != "!", text.removeprefix("!").replace("\\", "/")
            text = context.home + text[1:] if text == "~" or text[:2] == "~/" else text
            if text[:1] == "/" or text[1:3] == ":/":
                forms = (call.shell.path(text), context.paths.real(call.shell.path(text)))
                self._patterns += [(protects, True, self._names(form)) for form in dict.fromkeys(forms)]
            else:
                floats = "/" not in text.rstrip("/")
                self._patterns.append((protects, False, ["**"] * floats + self._names(text)))

    def _names(self, path: str) -> list[str]:
        path = normalize("NFC", path)  # macOS and some editors write accents apart from their letters
        path = path.lower() if self._context.paths.ignores_case else path
        return [name for name in path.split("/") if name not in ("", ".")]

    def _relative_forms(self, path: str) -> list[list[str]]:
        """A worktree or checkout inside the project is a root too."""
        roots = {*self._roots, self._context.root_holding(posixpath.dirname(path))} - {""}
        inside = (root for root in roots or [self._context.cwd] if is_within(path, root))
        return [self._names(path[len(root) :]) for root in inside]

    def covers(self, path: str) -> bool:
        """The last pattern that matches decides, so a later `!pattern` makes an exception."""
        self._deadline.check()
        relative = self._relative_forms(path)
        for protects, is_absolute, patterns in reversed(self._patterns):
            if any(
                covers_path(patterns, names) for names in ([self._names(path)] if is_absolute else relative)
            ):
                return protects
        return False

    def first_covered(self, call: Call, path: str, with_contents: bool) -> str | None:
        """The protected file that `path` names, links to, picks by a wildcard or holds."""
        for form in dict.fromkeys((path, self._context.paths.real(path))):
            if self.covers(form):
                return form
        is_pattern = any(mark in path for mark in ("*", "?", "[", SOME_FILES))
        if not is_pattern and not (with_contents and DISK.isdir(path)):
            return None
        from utils.danger.listing import entries_below, existing_paths

        for found in (existing_paths(path) or ()) if is_pattern else [path]:
            if self._is_generated(found):
                continue
            enters = with_contents and DISK.isdir(found) and not DISK.islink(found)
            below = (guard_path(entry.path) for entry in entries_below(found)) if enters else ()
            held = found if self.covers(found) else next(filter(self.covers, below), None)
            if held and (held == found or not _is_build_output(call, found)):
                return held
        return None

    def _is_generated(self, path: str) -> bool:
        """Clearing caches is no edit, and a dependency's own `migrations/` is not the one meant."""
        from utils.danger.listing import is_generated

        return any(is_generated("/".join(names)) for names in self._relative_forms(path))


def _is_build_output(call: Call, folder: str) -> bool:
    """Build output holds copies of protected files, under the same names."""
    from utils.danger.work_tree import WorkTree

    tree = WorkTree(call, posixpath.dirname(folder))
    return posixpath.basename(folder) in _OUTPUT_FOLDERS and not tree.ask("ls-files", "--", folder)
