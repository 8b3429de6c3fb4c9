"""A copy of the memories that are tied to a path or command, so that a tool call never opens the store.

Every call reads tie-words.json, which is small. Only one that holds a tie's words reads tied.json.
"""

import os

from utils.state import StateEdit, read_state, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from utils.memory.record import Memory, MemoryRecord


def change_stamp(path: str) -> str:
    """It changes whenever the file does. A missing file's is empty."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"


def memory_file_stamp() -> str:
    return change_stamp(state_path("memory", "memories.json"))


def _literal_words(pattern: str) -> tuple[str, ...]:
    """What a call that matches must hold, in its input or in the name of its folder."""
    text = pattern.lower().partition("[")[0]
    for mark in "*?/\\~":
        text = text.replace(mark, " ")
    return tuple(word for word in text.split() if word.isascii() and word != ".")


def save_ties(memories: "list[Memory]", stamp: str, sync_stamp: str) -> None:
    """`stamp` and `sync_stamp` say which state of the store, and of the synced files, `memories` reflect."""
    from utils.braces import brace_forms
    from utils.rules.spellings import command_spellings

    tied = [memory for memory in memories if memory.paths or memory.commands]
    commands = (command for memory in tied for command in memory.commands)
    patterns = [form for command in commands for form in command_spellings(command, even_bare=True)]
    patterns += [path for memory in tied for path in memory.paths]
    words = {_literal_words(form) for pattern in patterns for form in brace_forms(pattern)}
    with StateEdit(state_path("memory", "tie-words.json")) as summary:
        with StateEdit(state_path("memory", "tied.json")) as data:
            data["memories"] = [memory.changed(triggers=[]).as_json() for memory in tied]
        summary |= {"stamp": stamp, "sync_stamp": sync_stamp, "words": sorted(words)}


def saved_stamps() -> tuple[str, str]:
    summary = read_state(state_path("memory", "tie-words.json"))
    return summary.get("stamp", ""), summary.get("sync_stamp", "")


def may_touch_a_tie(text: str) -> bool:
    """False if no tie can match a call with this text. If the copy is out of date, any may."""
    summary = read_state(state_path("memory", "tie-words.json"))
    if summary.get("stamp", "") != memory_file_stamp():
        return True
    holds = text.lower().__contains__
    return any(all(map(holds, words)) for words in summary.get("words", ()))


def tied_records() -> "list[MemoryRecord]":
    return list(read_state(state_path("memory", "tied.json")).get("memories", []))
