"""The tokens that a session has used, its subagents included."""

import json
from collections import Counter
from pathlib import Path

from utils.transcript.entries import object_at, text_at
from utils.transcript.lines import lines_forward, transcript_end

USAGE_KEYS = {
    "input": "input_tokens",
    "output": "output_tokens",
    "cache_write": "cache_creation_input_tokens",
    "cache_read": "cache_read_input_tokens",
}


class TokenCounter:
    """It remembers how far it has read, so that `--watch` reads only new lines."""

    def __init__(self) -> None:
        self._offsets: dict[str, int] = {}
        self._messages: dict[str, dict[str, dict[str, int]]] = {}

    def _usage_by_message(self, path: str) -> dict[str, dict[str, int]]:
        """A reply has a line for each block, and each repeats the usage. The last has the final count."""
        messages, end = self._messages.setdefault(path, {}), transcript_end(path)
        for offset, line in lines_forward(path, self._offsets.get(path, 0), end):
            try:
                record = json.loads(line.decode("utf-8-sig", "replace")) if b'"usage"' in line else None
            except (ValueError, RecursionError):
                continue
            if isinstance(record, dict) and record.get("type") == "assistant":
                message = object_at(record, "message")
                usage = object_at(message, "usage")
                messages[text_at(message, "id") or str(offset)] = {
                    name: usage[key] for name, key in USAGE_KEYS.items() if isinstance(usage.get(key), int)
                }
        self._offsets[path] = end
        return messages

    def count(self, transcript_path: str) -> dict[str, int] | None:
        """Each kind and their `total`, or None if there is no transcript."""
        if not Path(transcript_path).is_file():
            return None
        subagents = Path(transcript_path.removesuffix(".jsonl"), "subagents").rglob("*.jsonl")
        messages: dict[str, dict[str, int]] = {}
        for path in (transcript_path, *map(str, subagents)):
            messages |= self._usage_by_message(path)  # a forked agent repeats its parent's replies
        totals = Counter(dict.fromkeys(USAGE_KEYS, 0))
        for usage in messages.values():
            totals.update(usage)
        return {**totals, "total": totals.total()}
