"""A transcript as a stream of entries, in bounded memory. Torn, corrupt and unknown lines are skipped.

The file lags behind the hooks, and may not exist yet: prefer the payload where it has the answer.
"""

import json
import os
from collections.abc import Callable, Iterable, Iterator

from utils.transcript.entries import ToolCall, ToolResult, TranscriptEntry, entry_from_record
from utils.transcript.lines import lines_backward, lines_forward

LineTest = Callable[[bytes], object]

RECENT_TRANSCRIPT_BYTES = 4 * 2**20
_OPEN_CALLS_LIMIT = 64
_CONVERSATION_OPENINGS = (b'{"type":"user"', b'{"type":"assistant"', b'{"type":"system"', b'{"type":"attach')


def _is_bookkeeping(line: bytes) -> bool:
    """Most of a file's bytes are records that can be told by how they open, without parsing them."""
    if line.startswith(b'{"type":"'):
        return not line.startswith(_CONVERSATION_OPENINGS)
    if (progress := line.find(b',"type":"progress","data":{', 0, 600)) > 0:
        return line.find(b"{", 1, progress) < 0  # or it is part of a tool's input
    return line.find(b',"attachment":{"type":"', 0, 160) > 0 and b'"queued_command"' not in line


def _parsed_entries(lines: Iterable[tuple[int, bytes]], keep: LineTest | None) -> Iterator[TranscriptEntry]:
    for offset, line in lines:
        if _is_bookkeeping(line) or (keep and not keep(line)):
            continue
        try:
            record = json.loads(line.decode(errors="replace").removeprefix("\ufeff"))
        except (ValueError, RecursionError):
            continue
        if isinstance(record, dict) and (entry := entry_from_record(record, offset)):
            yield entry


def _join_reply(first: TranscriptEntry, second: TranscriptEntry) -> TranscriptEntry:
    first.text = "\n".join(filter(None, (first.text, second.text)))
    first.calls += second.calls
    first.record, first.last_offset = second.record, second.last_offset
    return first


def _with_replies_joined(entries: Iterable[TranscriptEntry], backward: bool) -> Iterator[TranscriptEntry]:
    """A reply has a line for each block, and the results of its first calls can lie between them."""
    group: list[TranscriptEntry] = []  # a reply, then the results seen since
    for entry in entries:
        if group and entry.kind == "result" and len(group) <= _OPEN_CALLS_LIMIT:
            group.append(entry)
        elif group and entry.kind == "reply" and entry.message_id == group[0].message_id != "":
            if backward:
                yield from group[1:]
                group = [_join_reply(entry, group[0])]
            else:
                _join_reply(group[0], entry)
        else:
            yield from group
            group = [entry] if entry.kind == "reply" else []
            if not group:
                yield entry
    yield from group


def read_forward(
    path: str, start: int = 0, stop: int | None = None, keep: LineTest | None = None
) -> Iterator[TranscriptEntry]:
    """Entries in order. To resume later, pass `stop=transcript_end(path)` and save it as the next `start`.

    `keep` sees each raw line before it is parsed, which is where the time goes.
    """
    return _with_replies_joined(_parsed_entries(lines_forward(path, start, stop), keep), backward=False)


def read_backward(
    path: str, limit: int | None = RECENT_TRANSCRIPT_BYTES, keep: LineTest | None = None
) -> Iterator[TranscriptEntry]:
    """Entries from the last `limit` bytes, the latest first. Only as much is read as is consumed."""
    return _with_replies_joined(_parsed_entries(lines_backward(path, limit), keep), backward=True)


def may_hold_typed_text(line: bytes) -> bool:
    """A `keep` for those who want only `entry.typed`."""
    if b'"tool_use_id"' in line:
        return b"the user said:" in line
    return b'"user"' in line or b'"queued_command"' in line


def calls_with_results(entries: Iterable[TranscriptEntry]) -> Iterator[tuple[ToolCall, ToolResult | None]]:
    """Pair up `read_forward`'s calls, in the order of their results. An unanswered call comes with None."""
    waiting: dict[str, ToolCall] = {}
    for entry in entries:
        waiting.update((call.id, call) for call in entry.calls)
        for result in entry.results:
            if call := waiting.pop(result.call_id, None):
                yield call, result
        while len(waiting) > max(_OPEN_CALLS_LIMIT, len(entry.calls)):
            yield waiting.pop(next(iter(waiting))), None
    for call in waiting.values():
        yield call, None


def agent_transcript_path(transcript_path: str, agent_id: str) -> str:
    """The caller's own file. Inside a subagent or an in-process teammate, a payload names the parent's."""
    if not agent_id:
        return transcript_path
    return os.path.join(transcript_path.removesuffix(".jsonl"), "subagents", f"agent-{agent_id}.jsonl")
