"""Recognising a look at a background task's output, and what the agent has done since the last one."""

import os
import re
import time
from collections.abc import Iterator

from utils.background.commands import LaunchedProgram, parsed_or_empty
from utils.jsontypes import JsonObject
from utils.shell.syntax import Command, walk_pipelines
from utils.transcript.entries import ToolCall, text_at
from utils.transcript.notifications import task_notifications
from utils.transcript.reader import read_backward
from utils.transcript.task_output import task_output_closed

TURN_BREAKS = ("prompt", "command", "teammate", "turn_end", "interrupt", "compaction")
_OUTPUT_READERS = (
    "awk bat cat cut du egrep grep head jq less ls more nl rg sed sort stat strings tac tail tr uniq wc"
).split()
_TIME_FILLERS = ": [ cd date echo jobs pgrep printf ps sleep test true".split()
_WAITING_TOOLS = ("TaskOutput", "TaskList", "ToolSearch")
_SILENT_TASK_SECONDS = 1800
_BANNER_LENGTH = 20_000


def _is_task_output(path: str) -> bool:
    return path.endswith(".output") and os.path.basename(os.path.dirname(path)) == "tasks"


def _does_work(stage: Command) -> bool:
    program = LaunchedProgram(stage)
    writes = any(r.operator in (">", ">>") and not r.target.text.startswith("/dev/") for r in stage.redirects)
    edits = program.name == "sed" and program.has_flag("i", "--in-place")
    return writes or edits or program.name not in ("", *_OUTPUT_READERS, *_TIME_FILLERS)


def _stages_of(tool_input: JsonObject) -> Iterator[tuple[Command, bool]]:
    """Each command of a Bash call, and whether it lies in a loop."""
    for pipeline, within in walk_pipelines(parsed_or_empty(text_at(tool_input, "command"))):
        in_loop = any(outer.kind in ("while", "until", "for") for outer in within)
        yield from ((stage, in_loop) for stage in pipeline.stages)


def only_reads(tool_input: JsonObject) -> bool:
    """Whether a Bash call does no more than show files or pass time."""
    return not any(_does_work(stage) for stage, _ in _stages_of(tool_input))


def outputs_looked_at(tool: str, tool_input: JsonObject) -> list[str]:
    """The task output files at which a call merely glances.

    It is more than a glance if it blocks until the file changes, or also does something, as in
    `curl localhost:3000; tail server.output`.
    """
    if tool == "Read":
        return list(filter(_is_task_output, [text_at(tool_input, "file_path")]))
    if tool != "Bash" or tool_input.get("run_in_background"):
        return []
    variables: dict[str, str] = {}
    paths = []
    for stage, in_loop in _stages_of(tool_input):
        variables |= {each.name: each.values[0].text for each in stage.assignments if each.values}
        program = LaunchedProgram(stage)
        follows = program.name == "tail" and program.has_flag("fF", "--follow")
        if follows or (in_loop and program.name == "sleep") or _does_work(stage):
            return []
        if program.name in _OUTPUT_READERS:
            paths += program.arguments + [r.target.text for r in stage.redirects if r.operator == "<"]
    expanded = (re.sub(r"^\$\{?(\w+)\}?", lambda found: variables.get(found[1], ""), path) for path in paths)
    return list(dict.fromkeys(filter(_is_task_output, expanded)))


def task_id_of(output_path: str) -> str:
    return os.path.basename(output_path).removesuffix(".output")


def only_passes_time(call: ToolCall) -> bool:
    if call.name == "Bash":
        # `cat app.py` is work, and `ps aux | grep make` is not.
        programs = {LaunchedProgram(stage).name for stage, _ in _stages_of(call.input)}
        reads_a_file = programs & set(_OUTPUT_READERS) and not programs & {"ps", "pgrep", "jobs"}
        elsewhere = reads_a_file and ".output" not in text_at(call.input, "command")
        return only_reads(call.input) and not elsewhere
    return call.name in _WAITING_TOOLS or bool(outputs_looked_at(call.name, call.input))


def moved_on_since(transcript_path: str, offset: int, moment: float) -> bool:
    """Whether the turn ended, the person spoke, or real work was done after a look made at `moment`."""
    for entry in read_backward(transcript_path):
        if entry.offset < offset:
            break
        if 0 < entry.epoch_seconds < moment:  # the file lags, so this was written after but happened before
            continue
        if entry.kind in TURN_BREAKS:
            return True
        if entry.kind == "reply" and entry.stop_reason == "end_turn":
            return True
        if not all(map(only_passes_time, entry.calls)):
            return True
    return False


def task_has_ended(output_path: str, transcript_path: str) -> bool:
    """By the file's closing line, by an agent's final reply (its file is its transcript), or by a report."""
    if task_output_closed(output_path):
        return True
    last = next(read_backward(output_path, limit=2**19), None)
    if last and (last.kind in ("api_error", "interrupt") or (last.kind == "reply" and not last.calls)):
        return True
    task_id = task_id_of(output_path)
    mention = f"<task-id>{task_id}<".encode(errors="replace")
    entries = read_backward(transcript_path, limit=2**20, keep=lambda line: mention in line)
    reports = (report for entry in entries for report in task_notifications(entry.text))
    return next((report.finished for report in reports if report.task_id == task_id), False)


def task_never_ends(output_path: str, session_id: str, transcript_path: str) -> bool:
    """Whether it is a server or the like, of which no notification will ever come."""
    from utils.background.servers import never_ends
    from utils.inflight import live_work

    if os.path.islink(output_path):  # an agent
        return False
    task_id = task_id_of(output_path)
    launched = (work["command"] for work in live_work(session_id, transcript_path) if work["id"] == task_id)
    with open(output_path, encoding="utf-8", errors="replace") as output:
        return never_ends(next(launched, ""), output.read(_BANNER_LENGTH))


def may_be_orphaned(output_path: str, session_id: str) -> bool:
    """Whether the task may be dead, or another client's: then no notification would end the agent's wait."""
    written_at = os.path.getmtime(output_path)
    folder = os.path.basename(os.path.dirname(os.path.dirname(output_path)))
    other_session = folder != session_id and re.fullmatch(r"[0-9a-f-]{36}", folder) is not None
    client = f"/proc/{os.environ.get('CLAUDE_PID') or 'unknown'}"  # on Linux, as old as the process or newer
    before_client = os.path.exists(client) and written_at < os.path.getmtime(client)
    return other_session or before_client or time.time() - written_at > _SILENT_TASK_SECONDS
