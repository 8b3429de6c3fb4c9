"""Which names a `find` expression picks for its actions."""

import posixpath

from utils.danger.marks import SOME_FILES

_FIND_ACTIONS = ("-delete", "-exec", "-print", "-print0", "-printf")
_NAME_TESTS = ("-name", "-iname", "-path", "-ipath", "-wholename")
_OTHER_TESTS = frozenset(
    "-regex -iregex -mtime -mmin -atime -amin -ctime -cmin -newer -cnewer -newermt -size -user -group -perm "
    "-links -inum -lname -samefile -xtype -nouser -executable -passes".split()
)


def _without_negated(tests: list[str]) -> list[str]:
    """Leaving a few things out is no filter."""
    kept, words = [], iter(tests)
    for word in words:
        if word not in ("!", "-not"):
            kept.append(word)
            continue
        depth = int(next(words, "") == "(")
        while depth and (inner := next(words, "")):
            depth += (inner == "(") - (inner == ")")
    return kept


def _alternatives(tests: list[str]) -> list[list[str]]:
    """The expression split at each `-o` outside brackets."""
    branches, depth = [list[str]()], 0
    for word in tests:
        depth += (word == "(") - (word == ")")
        if word in ("-o", "-or") and not depth:
            branches.append([])
        else:
            branches[-1].append(word)
    return branches


def _branch_names(branch: list[str]) -> list[str]:
    # Tests after an action do not hold it back.
    tests = branch[: next((i for i, word in enumerate(branch) if word in _FIND_ACTIONS), len(branch))]
    if "-empty" in tests:
        return []
    pairs = list(zip(tests, [*tests[1:], ""], strict=False))
    patterns = [value for test, value in pairs if test in _NAME_TESTS and value.strip("*./")]
    nested = any(test == "-mindepth" and value not in ("0", "1") for test, value in pairs)
    names = [posixpath.basename(pattern.removesuffix("/*")) for pattern in patterns]
    if names:
        folder = (
            f"{SOME_FILES}/{SOME_FILES}" if nested or ("-name" in tests and "-path" in tests) else SOME_FILES
        )
        return [f"{folder}/{name if name.strip('*') else SOME_FILES}" for name in names]
    filtered = any(test in _OTHER_TESTS or (test == "-type" and value in "lsp") for test, value in pairs)
    return [SOME_FILES if filtered else "*"]


def found_names(tests: list[str]) -> list[str]:
    """Patterns below a starting point. `-passes` stands for an `-exec` that is used as a test."""
    branches = _alternatives(_without_negated(tests))
    acting = [branch for branch in branches if any(word in _FIND_ACTIONS for word in branch)]
    acting = acting or [branch for branch in branches if "-prune" not in branch] or branches
    return list(dict.fromkeys(name for branch in acting for name in _branch_names(branch)))
