"""Reading rules from settings and from rule files. A mistake costs only the rule that has it."""

import os

from utils.errors import UserError
from utils.files import read_edited_json
from utils.jsontypes import JsonObject

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

_RULE_TEXT_KEYS = ("id", "reason", "safer")
_RULE_LIST_KEYS = ("command", "paths", "branches", "if_files")
_RULE_CHOICES = {"action": ("deny", "ask"), "access": ("write", "read", "any")}
_RULE_KEYS = (*_RULE_TEXT_KEYS, *_RULE_LIST_KEYS, *_RULE_CHOICES, "examples")
_EXAMPLE_KEYS = ("stop", "pass", "branch", "files")
# The guard reads every rule on every call, and a hook that runs out of time stops nothing.
RULE_FILE_BYTES = 256 * 1024
_PATTERNS_LENGTH = 10_000
_RULE_COUNT_LIMIT = 1000  # for each list or folder
_RULE_FOLDER_BYTES = 8 * RULE_FILE_BYTES


def as_texts(value: object) -> list[str]:
    """One string stands for a list of one."""
    texts = value if isinstance(value, list) else [value]
    return [text.strip() for text in texts if isinstance(text, str)]


class CustomRule:
    """A checked rule. `place` says where it is written, and `folder` is the project that brought it."""

    def __init__(self, entry: JsonObject, place: str, folder: str = "") -> None:
        self.entry = entry
        self.place = place
        self.folder = folder
        self.id: str = entry["id"].strip()
        self.commands = as_texts(entry.get("command"))
        self.paths = as_texts(entry.get("paths"))
        self.branches = as_texts(entry.get("branches"))
        self.if_files = as_texts(entry.get("if_files"))
        self.action: Literal["deny", "ask"] = entry.get("action", "deny").strip().lower()
        self.access: Literal["write", "read", "any"] = entry.get("access", "write").strip().lower()

    @property
    def subject(self) -> str:
        """What it is about, in a few words."""
        commands = ", ".join(f"`{command}`" for command in self.commands)
        deed = {"write": "changing", "read": "reading", "any": "reading or changing"}[self.access]
        paths = f"{f'{commands} on' if commands else deed} {', '.join(self.paths)}"
        return (paths if self.paths else commands) + f" on {', '.join(self.branches)}" * bool(self.branches)

    @property
    def reason(self) -> str:
        verb = "forbids" if self.action == "deny" else "asks before"
        return self.entry.get("reason") or f"The user's own rule {verb} {self.subject}."


def _unknown_key_problem(entry: JsonObject, known: tuple[str, ...]) -> str | None:
    if (key := next((key for key in entry if key not in known), None)) is None:
        return None
    from difflib import get_close_matches

    close = get_close_matches(key.lower(), known, n=1)
    hint = f'did you mean "{close[0]}"?' if close else f"there are: {', '.join(known)}"
    return f'has the unknown key "{key[:60]}" ({hint})'


def _is_filled_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip()) and "\0" not in value


def _holds_texts(value: object) -> bool:
    return all(map(_is_filled_text, value if isinstance(value, list) else [value]))


def _rule_value_problem(key: str, value: object) -> str | None:
    if key in _RULE_TEXT_KEYS and not _is_filled_text(value):
        return "must be a string that is not empty"
    if key in _RULE_LIST_KEYS and not (value and _holds_texts(value)):
        return "must be a string or a list of strings, and not empty"
    if key in _RULE_LIST_KEYS and sum(map(len, as_texts(value))) > _PATTERNS_LENGTH:
        return f"must have at most {_PATTERNS_LENGTH:,} characters"
    if key in _RULE_CHOICES and not (isinstance(value, str) and value.strip().lower() in _RULE_CHOICES[key]):
        return "must be " + " or ".join(f'"{choice}"' for choice in _RULE_CHOICES[key])
    if key == "examples":
        if not isinstance(value, dict) or not all(map(_holds_texts, value.values())):
            return 'must be {"stop": [...], "pass": [...]}, with strings in the lists'
        return _unknown_key_problem(value, _EXAMPLE_KEYS)
    return None


def rule_problem(entry: object) -> str | None:
    """What is wrong with one rule, naming the key."""
    if not isinstance(entry, dict):
        return "must be an object"
    if problem := _unknown_key_problem(entry, _RULE_KEYS):
        return problem
    for key, value in entry.items():
        if problem := _rule_value_problem(key, value):
            return f'has a wrong "{key}", which {problem}'
    if "id" not in entry:
        return 'needs an "id"'
    if "command" not in entry and "paths" not in entry:
        return 'needs a "command" or "paths"'
    if "branches" in entry and "command" not in entry:
        return 'has "branches", which needs a "command"'
    return None


class RuleSet:
    """The rules that could be read, and a sentence for each that could not."""

    def __init__(self) -> None:
        self.rules: list[CustomRule] = []
        self.problems: list[str] = []
        self.ids: set[str] = set()  # of the broken ones too
        self._files: set[tuple[str, str]] = set()  # each project and name

    def add_entries(self, entries: list[object], place: str, folder: str = "") -> None:
        if entries[_RULE_COUNT_LIMIT:]:
            self.problems.append(f"{place} has over {_RULE_COUNT_LIMIT} rules. The rest are off.")
        for number, entry in enumerate(entries[:_RULE_COUNT_LIMIT], 1):
            name = entry.get("id") if isinstance(entry, dict) else None
            if isinstance(name, str):
                self.ids.add(name.strip())
            if problem := rule_problem(entry):
                label = f'rule "{name[:60]}"' if isinstance(name, str) else f"item {number}"
                self.problems.append(f"{place}: {label} {problem}. That rule is off.")
            elif isinstance(entry, dict):
                self.rules.append(CustomRule(entry, place, folder))

    def add_document(self, document: JsonObject, place: str, folder: str = "") -> None:
        """One rule, or `{"description": ..., "rules": [...]}`."""
        entries = document.get("rules", [document])
        if "rules" in document and (problem := _unknown_key_problem(document, ("description", "rules"))):
            self.problems.append(f"{place} {problem}.")
        if isinstance(entries, list):
            self.add_entries(entries, place, folder)
        else:
            self.problems.append(f'{place}: "rules" must be a list.')

    def add_file(self, path: str, folder: str = "") -> None:
        try:
            if not os.path.isfile(path) or os.path.getsize(path) > RULE_FILE_BYTES:
                raise UserError(f"{path} must be a file of at most {RULE_FILE_BYTES // 1024} KB.")
            self.add_document(read_edited_json(path, unique_keys=("rules", *_RULE_KEYS)), path, folder)
        except (UserError, OSError, ValueError) as error:
            self.problems.append(str(error) if path in str(error) else f"{path} cannot be read: {error}.")

    def add_folder(self, rules_folder: str, folder: str = "") -> None:
        """A worktree's own copy of a file comes first, and its main checkout's is then left out."""
        try:
            names = sorted(
                n for n in os.listdir(rules_folder) if n[0] != "." and (folder, n) not in self._files
            )
        except OSError as error:
            self.problems.append(f"{rules_folder} cannot be read: {error.strerror}.")
            return
        self._files.update((folder, name) for name in names)
        limit, size = len(self.rules) + _RULE_COUNT_LIMIT, 0
        for number, name in enumerate(names):
            path = os.path.join(rules_folder, name)
            if name.lower().endswith(".json"):
                self.add_file(path, folder)
                size += min(os.path.getsize(path), RULE_FILE_BYTES) if os.path.isfile(path) else 0
            elif name.lower().endswith((".toml", ".yaml", ".yml", ".jsonc", ".json.txt")):
                self.problems.append(f"{path} is not read: a rule file is JSON, and is named *.json.")
            is_too_many = self.rules[limit:] or max(len(self.problems), number) > _RULE_COUNT_LIMIT
            if is_too_many or size > _RULE_FOLDER_BYTES:
                del self.rules[limit:]
                most = f"{_RULE_COUNT_LIMIT} rules" if is_too_many else f"{_RULE_FOLDER_BYTES >> 20} MB"
                self.problems.append(f"{rules_folder} has over {most}. The rest are off.")
                return
