"""Transcript records shaped as the client writes them."""

import json
import uuid
from datetime import UTC, datetime


def record(record_type, /, **fields):
    stamp = datetime.now(UTC).isoformat().replace("+00:00", "Z")
    head = {"parentUuid": str(uuid.uuid4()), "isSidechain": False}
    return {**head, **fields, "type": record_type, "timestamp": fields.get("timestamp", stamp)}


def user(content, **fields):
    return record("user", message={"role": "user", "content": content}, **fields)


def typed(text):
    return user(text, origin={"kind": "human"}, promptSource="typed")


def queued(prompt, mode="prompt"):
    return record("attachment", attachment={"type": "queued_command", "prompt": prompt, "commandMode": mode})


def assistant(*blocks, message_id=None, stop_reason=None, **fields):
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    message = {"id": message_id or f"msg_{uuid.uuid4().hex}", "role": "assistant", "content": content}
    return record("assistant", message=message | {"stop_reason": stop_reason}, **fields)


def call(name, call_id="toolu_1", /, **tool_input):
    return {"type": "tool_use", "id": call_id, "name": name, "input": tool_input}


def result(call_id="toolu_1", content="ok", response=None, is_error=False):
    block = {"tool_use_id": call_id, "type": "tool_result", "content": content, "is_error": is_error}
    return user([block], toolUseResult=response or {})


def notification_text(task_id, status="completed", extra=""):
    state = f"<status>{status}</status>\n" if status else ""
    return f"<task-notification>\n<task-id>{task_id}</task-id>\n{state}{extra}</task-notification>"


def as_lines(*records):
    """Records as the file holds them. Bytes go in as they are."""
    compact = {"separators": (",", ":"), "ensure_ascii": False}
    return b"".join(r if isinstance(r, bytes) else json.dumps(r, **compact).encode() + b"\n" for r in records)


def append_records(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(as_lines(*records))
    return str(path)
