"""The tools that read and edit files: what they would show of a secret, or destroy."""

import os
import posixpath

from utils.credential_paths import ENV_FILE
from utils.danger.call import Call, ShellState
from utils.danger.context import GuardContext
from utils.danger.disk import DISK
from utils.danger.effects import (
    flag_path,
    judge_by_own_rules,
    judge_output,
    overwrite_file,
    read_path,
    secret_kind,
    write_path,
)
from utils.danger.marks import SOME_FILES, holds_secret
from utils.protocol import Event


def _number(event: Event, key: str) -> int:
    value = event.tool_input.get(key)
    return value if isinstance(value, int) and value > 0 else 0


def _shown_by_read(call: Call, event: Event, path: str) -> str:
    text = read_path(call, path)
    if not holds_secret(text) or not call.context.file_lines:
        return text
    start, limit = max(_number(event, "offset") - 1, 0), _number(event, "limit")
    return "".join(text.splitlines(keepends=True)[start:][: limit or None])


def _shown_by_grep(call: Call, event: Event, path: str) -> str:
    """Judged as the same search with ripgrep, which is what the tool runs."""
    if event.input_text("output_mode") != "content":  # the others show only names and counts
        return ""
    from utils.danger.walker import ShellWalker

    name = event.input_text("glob").rpartition("/")[2]
    flags = [f"{flag}{_number(event, flag)}" for flag in ("-A", "-B", "-C") if _number(event, flag)]
    flags += [f"-C{_number(event, 'context')}"] if _number(event, "context") else []
    flags += [
        flag for flag, key in (("-i", "-i"), ("-o", "-o"), ("-U", "multiline")) if event.tool_input.get(key)
    ]
    files = [path, f"{path}/{SOME_FILES}/{name}"] if name and not DISK.isfile(path) else [path]
    return ShellWalker(call.context).run_words(
        ["rg", *flags, "-e", event.input_text("pattern"), "--", *files]
    )


def _edits_a_secret(event: Event, path: str) -> bool:
    from utils.danger.secret_lines import read_file_lines

    if (lines := read_file_lines(path, is_env_file=True)) is None:
        return True
    edits = event.tool_input.get("edits")
    olds = [
        e.get("old_string")
        for e in (edits if isinstance(edits, list) else [event.tool_input])
        if isinstance(e, dict)
    ]
    if not all(isinstance(old, str) for old in olds):
        return any(line.secrets for line in lines)
    text, start = "\n".join(line.text for line in lines) + "\n", 0
    for line in lines:
        end = start + len(line.text)
        for old in filter(None, (str(old).replace("\r\n", "\n").strip("\n") for old in olds)):
            if line.secrets and old in text[max(0, start - len(old) + 1) : end + len(old) - 1]:
                return True
        start = end + 1
    return False


def _change(call: Call, event: Event, path: str) -> None:
    replaces, kind = event.tool_name == "Write", secret_kind(path)
    if kind != ENV_FILE:
        # Claude Code keeps its own copy of a file that it replaces, so only a credential needs more.
        write_path(call, path, replaces=replaces or bool(kind), saves=False)
    elif not DISK.exists(path):
        return
    elif not replaces:
        if _edits_a_secret(event, path):
            flag_path(call, "secret-print", path)
    elif call.context.root_holding(posixpath.dirname(path)):
        overwrite_file(call, path)
    else:
        flag_path(call, "secret-destroy", path)


def judge_file_tool(context: GuardContext, event: Event) -> None:
    given = (
        event.input_text("file_path") or event.input_text("notebook_path") or event.input_text("path") or "."
    )
    call = Call(ShellState(context), [event.tool_name, given], "")
    path = call.shell.path(os.path.expanduser(given))
    if event.tool_name != "Grep" or event.input_text("output_mode") == "content":
        judge_by_own_rules(call, path, "read" if event.tool_name in ("Read", "Grep") else "write")
    for form in dict.fromkeys((path, context.paths.real(path))):
        if event.tool_name in ("Read", "Grep"):
            judge_output(
                context,
                (_shown_by_read if event.tool_name == "Read" else _shown_by_grep)(call, event, form),
                call.text,
            )
        else:
            _change(call, event, form)
