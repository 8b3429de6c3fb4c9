"""Running a rule's examples: each is judged by that rule alone, in an empty project. None is executed."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from utils.danger.rules import GUARD_RULES
from utils.danger.settings import GUARD_SETTINGS
from utils.danger.verdict import judge_tool_call
from utils.jsontypes import JsonObject
from utils.protocol import Event
from utils.rules.loading import CustomRule, as_texts

_FILE_TOOLS = ("Read", "Edit", "MultiEdit", "Write", "NotebookEdit")


def settings_with_only(rules: list[CustomRule]) -> JsonObject:
    """The defaults, with every built-in rule off."""
    defaults = {key: setting.default for key, setting in GUARD_SETTINGS.keys.items()}
    built_in = {kind for kind, _, _ in GUARD_RULES.values()} - {rule.id for rule in rules}
    return defaults | {"rules": rules, "disabled_rules": built_in}


@contextmanager
def _example_project(files: list[str]) -> Iterator[str]:
    before = os.environ.get("CLAUDE_PROJECT_DIR", "")
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        (root / ".git").mkdir()
        for name in files:
            path = (root / name).resolve()
            if root in path.parents:  # a cloned repository's rule may name any path
                (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
                path.touch()
        os.environ["CLAUDE_PROJECT_DIR"] = str(root)
        try:
            yield str(root)
        finally:
            os.environ["CLAUDE_PROJECT_DIR"] = before


def _stops(rule: CustomRule, example: str, folder: str, branch: str) -> bool:
    tool, _, path = example.partition(" ")
    tool, given = (
        (tool, {"file_path": path.strip()}) if tool in _FILE_TOOLS else ("Bash", {"command": example})
    )
    event = Event({"cwd": folder, "tool_name": tool, "tool_input": given, "git_branch": branch})
    findings = judge_tool_call(event, settings_with_only([rule]), asks_git=False).findings
    return any(found.kind == "custom" for found in findings)


def run_examples(rule: CustomRule) -> list[JsonObject]:
    examples = rule.entry.get("examples", {})
    branch = "".join(as_texts(examples.get("branch"))[:1]) or "main"
    with _example_project(as_texts(examples.get("files"))) as folder:
        return [
            {
                "rule": rule.id,
                "example": example,
                "expected": expected,
                "ok": _stops(rule, example, folder, branch) == (expected == "stop"),
            }
            for expected in ("stop", "pass")
            for example in as_texts(examples.get(expected))
        ]
