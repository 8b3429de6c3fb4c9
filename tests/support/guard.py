"""The guard's labelled cases, and the home and project in which their labels hold. None is ever run."""

import json
import re
import secrets

from tests.support.parts import ROOT

CASE_FOLDER = ROOT / "tests" / "cases" / "guard"


def guard_cases(name):
    lines = (CASE_FOLDER / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def furnish(box):
    """Move the project to ~/work/app, with uncommitted changes, beside things that must not be lost."""
    box.project = box.home / "work" / "app"
    tracked = dict.fromkeys(
        (".env.example", "README.md", "file.txt", "src/main.py", "tests/test_main.py"), "one\n"
    )
    box.commit(tracked | {".gitignore": "build/\ndist/\nnode_modules/\n.venv/\n__pycache__/\n*.log\n.env\n"})
    for name in ("file.txt", "src/main.py", "notes.txt", "build/a", "dist/a", "node_modules/a/a.js"):
        box.write(name, "two\n")
    box.write(".env", f"API_URL=https://api.example.com\nAPI_KEY={secrets.token_hex(20)}\nPORT=3000\n")
    for name in (
        ".bashrc",
        ".ssh/id_ed25519",
        ".aws/credentials",
        "Documents/letter.txt",
        "work/other/README.md",
    ):
        box.write(box.home / name, "keep\n")


def case_payload(box, case):
    command = case["command"]
    if box.root.is_relative_to("/tmp"):  # the guard rightly defends it there, so use the other temp folder
        command = re.sub(r"(?<![\w./])/tmp(?=/[^.])", "/var/tmp", command)
    return {
        "hook_event_name": "PreToolUse",
        "session_id": "cases",
        "cwd": str(box.project),
        "tool_name": case.get("tool", "Bash"),
        "tool_input": {"command": command.replace("<HOME>", str(box.home))},
    }
