"""What one transcript record means, for every client since 1.0. A field of the wrong type reads as empty."""

from utils.jsontypes import JsonObject
from utils.transcript.machine_text import prompt_kind, tag_content, without_insertions

_REJECTION_OPENINGS = ("The user doesn't want to", "Permission for this tool use was denied")
_REJECTION_FOOTNOTE = "\n\nNote: The user's next message"
_SAID_BY_CLAUDE_CODE = "The user wants to clarify"  # when they choose to chat about a question


def object_at(source: JsonObject, key: str) -> JsonObject:
    value = source.get(key)
    return value if isinstance(value, dict) else {}


def text_at(source: JsonObject, key: str) -> str:
    value = source.get(key)
    return value if isinstance(value, str) else ""


def _content_blocks(content: object, block_type: str) -> list[JsonObject]:
    if not isinstance(content, list):
        return []
    return [block for block in content if isinstance(block, dict) and block.get("type") == block_type]


def content_text(content: object) -> str:
    """The text of a message or a tool result, which is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(text_at(block, "text") for block in _content_blocks(content, "text"))


class ToolCall:
    """A call as the model made it, before any hook's rewrite. `record` has its `cwd` and `timestamp`."""

    def __init__(self, block: JsonObject, record: JsonObject) -> None:
        name = text_at(block, "name")
        self.id = text_at(block, "id")
        self.name = "Agent" if name == "Task" else name
        self.input = object_at(block, "input")
        self.record = record
        self.offset = 0  # where its line begins


class ToolResult:
    """A tool's answer. `response` is what PostToolUse gets as `tool_response`, where that is an object."""

    def __init__(self, block: JsonObject, record: JsonObject) -> None:
        self.call_id = text_at(block, "tool_use_id")
        self.text = content_text(block.get("content"))
        self.is_error = block.get("is_error") is True
        self.response = object_at(record, "toolUseResult")
        self.record = record

    @property
    def user_said(self) -> str:
        """What the person typed when they rejected the call."""
        if not (self.is_error and self.text.startswith(_REJECTION_OPENINGS)):
            return ""
        said = without_insertions(self.text.partition("the user said:")[2].partition(_REJECTION_FOOTNOTE)[0])
        return "" if said.startswith(_SAID_BY_CLAUDE_CODE) else said


class TranscriptEntry:
    """One step of a conversation. Its `kind` is one of:

    prompt        a person's words, typed at rest or (`mid_turn`) while the agent worked
    command       a slash command, as `/name arguments`
    reply         the model's message: `text`, `calls`, `stop_reason`
    result        what tools answered: `results`
    api_error     what Claude Code wrote in place of a reply
    notification  a report on background work, or a hook's wake-up
    teammate      messages from other agents
    feedback      a hook's reason for continuing a turn
    interrupt     the person pressed Esc
    compaction    the point where the context was compacted; its `summary` follows
    turn_end      Claude Code's note that a turn ended, which old versions do not write
    other         anything else stored as `user`: a skill's body, shell output, a subagent's brief
    """

    def __init__(self, kind: str, text: str, record: JsonObject, offset: int) -> None:
        self.kind = kind
        self.text = text
        self.record = record  # of a joined reply, the last
        self.offset = offset  # where its first line begins
        self.last_offset = offset  # and its last, in a joined reply
        self.calls: list[ToolCall] = []
        self.results: list[ToolResult] = []

    def __repr__(self) -> str:
        return f"TranscriptEntry({self.kind!r}, {self.text[:60]!r}, offset={self.offset})"

    @property
    def typed(self) -> str:
        """All that a person typed here: a prompt, a command's arguments, or why they rejected a call."""
        if self.kind == "command":
            return self.text.partition(" ")[2]
        if self.kind == "result":
            return "\n".join(filter(None, (result.user_said for result in self.results)))
        return self.text if self.kind == "prompt" else ""

    @property
    def mid_turn(self) -> bool:
        return self.record.get("type") == "attachment"

    @property
    def sidechain(self) -> bool:
        """Whether it belongs to a subagent. Old clients keep those in the main file."""
        return self.record.get("isSidechain") is True

    @property
    def timestamp(self) -> str:
        """ISO 8601 in UTC, so that text order is time order."""
        return text_at(self.record, "timestamp")

    @property
    def epoch_seconds(self) -> float:
        """The timestamp as `time.time()` gives it, or 0 if there is none."""
        import datetime

        try:
            return datetime.datetime.fromisoformat(self.timestamp).timestamp()
        except (ValueError, OverflowError):
            return 0

    @property
    def message_id(self) -> str:
        return text_at(object_at(self.record, "message"), "id")

    @property
    def stop_reason(self) -> str:
        """Old clients store null, so then it is inferred from the calls."""
        stored = text_at(object_at(self.record, "message"), "stop_reason")
        return stored or ("tool_use" if self.calls else "end_turn")


def _incoming_entry(text: str, labels: JsonObject, record: JsonObject, offset: int) -> TranscriptEntry:
    """Text that reached the model as the user's. New clients label its source; old ones do not."""
    kind = prompt_kind(text)
    origin = text_at(object_at(labels, "origin"), "kind")
    if labels.get("isCompactSummary"):
        kind = "summary"
    elif "task-notification" in (origin, labels.get("commandMode")):
        kind = "notification"
    elif kind in ("prompt", "command") and origin != "human":
        automatic = origin or record.get("isSidechain") or labels.get("promptSource") == "system"
        if automatic or labels.get("isMeta") or labels.get("commandMode", "prompt") != "prompt":
            kind = "feedback" if labels.get("hookFeedback") else "other"
    if kind == "command":
        text = f"/{tag_content(text, 'command-name').lstrip('/')} {tag_content(text, 'command-args')}".strip()
    elif kind == "prompt":
        kind, text = "other" if labels.get("isMeta") else kind, without_insertions(text)
    return TranscriptEntry(kind, text, record, offset)


def entry_from_record(record: JsonObject, offset: int = 0) -> TranscriptEntry | None:
    """The entry for one parsed line, or None for bookkeeping and for records that we do not know."""
    record_type = record.get("type")
    message = object_at(record, "message")
    content = message.get("content")
    if record_type == "assistant":
        text = content_text(content)
        synthetic = message.get("model") == "<synthetic>"
        if record.get("isApiErrorMessage") or (synthetic and text.startswith("API Error")):
            return TranscriptEntry("api_error", text, record, offset)
        entry = TranscriptEntry("other" if synthetic else "reply", text, record, offset)
        entry.calls = [ToolCall(block, record) for block in _content_blocks(content, "tool_use")]
        for call in entry.calls:
            call.offset = offset
        return entry
    if record_type == "user":
        if blocks := _content_blocks(content, "tool_result"):
            entry = TranscriptEntry("result", "", record, offset)
            entry.results = [ToolResult(block, record) for block in blocks]
            return entry
        return _incoming_entry(content_text(content), record, record, offset)
    if record_type == "attachment":
        attachment = object_at(record, "attachment")
        if attachment.get("type") == "queued_command":
            return _incoming_entry(content_text(attachment.get("prompt")), attachment, record, offset)
    elif record_type == "system":
        if record.get("subtype") == "compact_boundary":
            return TranscriptEntry("compaction", "", record, offset)
        if record.get("subtype") in ("stop_hook_summary", "turn_duration"):
            return TranscriptEntry("turn_end", "", record, offset)
    return None
