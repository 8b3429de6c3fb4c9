"""Stand-ins for text that exists only once a command runs.

They are Unicode noncharacters, so they travel through variables, pipes and `xargs` as ordinary text.
"""

UNKNOWN = "\ufdd0"
UNSET = "\ufdd1"  # a variable that nothing set, so it may well be empty
SOME_FILES = "\ufdd2"  # the names that a filter picks
DOWNLOAD = "\ufdd3"
SECRET = "\ufdd4"  # a credential file's content
SECRET_PART = "\ufdd5"  # a value taken from one
EVERY_ID = "\ufdd6"  # all processes, or all containers
RUNTIME_PIDS = "\ufdd7"  # every process of a shared runtime
UNTRACKED = "\ufdd8"  # every file that git does not track
WIPING_SQL = "\ufdd9"  # DROP or TRUNCATE statements that a query wrote
CHANGED = "\ufdda"  # every file with uncommitted changes

_MARKS = "".join(map(chr, range(ord(UNKNOWN), ord(CHANGED) + 1)))


def is_known(text: str) -> bool:
    return text.isascii() or not any(mark in text for mark in _MARKS)


def holds_secret(text: str) -> bool:
    return SECRET in text or SECRET_PART in text


def narrowed(text: str) -> str:
    """What is left of `text` once something has picked some of its lines or fields."""
    text = (
        text.replace(SECRET, SECRET_PART).replace("/*\n", f"/{SOME_FILES}\n").replace(UNTRACKED, SOME_FILES)
    )
    return text.replace(EVERY_ID, UNKNOWN).replace(RUNTIME_PIDS, UNKNOWN).replace(CHANGED, SOME_FILES)


def without_marks(text: str) -> str:
    return text.translate(dict.fromkeys(map(ord, _MARKS), "…"))
