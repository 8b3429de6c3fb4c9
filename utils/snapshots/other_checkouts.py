"""The checkouts that a command may change, besides the one that was just saved.

It looks at words, and parses nothing: a wrong guess only costs a snapshot.
"""

import os
import re
from collections.abc import Iterator
from itertools import islice

from utils.paths import is_within, main_checkout, resolve_links, session_root, work_tree
from utils.snapshots.store import is_linked_worktree, is_too_wide_to_save
from utils.snapshots.take import Snapshot

_BEFORE_A_FOLDER = ("cd", "pushd", "-C")
_PLACE_LIMIT = 40
_OTHER_CHECKOUT_LIMIT = 3


def _rough_words(command: str) -> list[str]:
    spaced = command[:10_000].translate(dict.fromkeys(b";&|()<>=", " "))
    if not any(mark in spaced for mark in "'\"\\"):  # spare it a regex
        return spaced.split()
    words = re.findall(r"""(?:"[^"\n]*"|'[^'\n]*'|\\ |\S)+""", spaced)
    return [word.replace("\\ ", " ").replace('"', "").replace("'", "") for word in words]


def _places_reached(command: str, cwd: str) -> Iterator[tuple[str, bool]]:
    """Each path in the command, and whether the command goes there or only names it."""
    yield cwd, True
    words, current = _rough_words(command), cwd
    for before, word in zip(["", *words], words, strict=False):
        enters = before in _BEFORE_A_FOLDER
        if "\0" in word or not (enters or "/" in word):
            continue
        path = os.path.expanduser(os.path.expandvars(word))
        # A `cd` may have been undone since, as by the end of a subshell.
        places = [os.path.join(folder, path) for folder in dict.fromkeys((current, cwd))]
        yield from ((place, enters) for place in places)
        if enters and before != "-C":
            current = next(filter(os.path.isdir, places), current)


def _is_held(checkout: str, snapshot: Snapshot | None) -> bool:
    """A linked worktree has snapshots of its own, even inside the project."""
    if snapshot is None or not is_within(checkout, snapshot.root):
        return False
    return checkout == snapshot.root or (
        not is_linked_worktree(checkout) and set(snapshot.left_out([f"{checkout}/.git"]).values()) <= {"git"}
    )


def _is_worked_on(checkout: str, entered: bool, project: str) -> bool:
    """Tools such as pyenv are checkouts too, so naming an unrelated one is not enough. Nor is one in temp."""
    if is_too_wide_to_save(checkout):
        return False
    if main_checkout(checkout) == main_checkout(project):
        return True
    if is_within(checkout, project) and not is_too_wide_to_save(project):
        return True
    near = is_within(checkout, resolve_links(os.path.expanduser("~")))
    return entered and (near or os.path.dirname(checkout) == os.path.dirname(project))


def other_checkouts(command: str, cwd: str, snapshot: Snapshot | None) -> list[str]:
    found: list[str] = []
    for place, entered in islice(_places_reached(command, cwd), _PLACE_LIMIT):
        checkout = work_tree(place)
        if not checkout or checkout in found or _is_held(checkout, snapshot):
            continue
        if _is_worked_on(checkout, entered, session_root(cwd)):
            found.append(checkout)
    return found[:_OTHER_CHECKOUT_LIMIT]
