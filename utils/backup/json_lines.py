"""Redacting JSON Lines: only a string that holds a secret is rewritten, and every other byte is kept."""

import json
import re
from collections.abc import Iterator

from utils.backup.prefilter import suspect_spans
from utils.redact import REDACTION_MARK, redact, secret_spans
from utils.secrets.names import secret_name_kind

_JSON_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*"'
# A list of strings is read as one text, because the client stores an edit as a list of its lines.
_JSON_TEXTS = rb"(?:(?P<key>%s)\s*:\s*)?(?:\[\s*(?P<list>%s(?:\s*,\s*%s)*)|(?P<one>%s))" % (
    (_JSON_STRING,) * 4
)
# Images, documents and the signatures of thinking blocks: the API rejects them if a byte changes.
_OPAQUE_FIELDS = ("data", "base64", "signature")
_OPAQUE_VALUE = r"[A-Za-z0-9+/]{64,}+={0,2}"


def _suspect_lines(lines: bytes) -> Iterator[tuple[int, int, list[tuple[int, int]]]]:
    """The start and end of each line to decode, and the spans in it that call for that."""
    start = end = 0
    spans: list[tuple[int, int]] = []
    for first, last in suspect_spans(lines):
        if first >= end:
            if spans:
                yield start, end, spans
            start, spans = lines.rfind(b"\n", 0, first) + 1, []
            end = lines.find(b"\n", first) + 1 or len(lines)
        spans.append((first - start, last - start))
    if spans:
        yield start, end, spans


def _redact_field(key: str, value: str) -> str:
    if key in _OPAQUE_FIELDS and re.fullmatch(_OPAQUE_VALUE, value):
        return value
    if secret_name_kind(key[-64:]) and secret_spans(f"{key[-64:]}: {json.dumps(value, ensure_ascii=False)}"):
        return REDACTION_MARK
    return redact(value)


def _redact_list(items: list[str]) -> list[str]:
    lines = iter(redact("\n".join(items), keep_lines=True).split("\n"))
    return ["\n".join(next(lines) for _ in range(item.count("\n") + 1)) for item in items]


def _decoded_strings(source: bytes) -> list[str]:
    strings: list[str] = json.loads(f"[{source.decode(errors='surrogateescape')}]", strict=False)
    return strings


def _encoded_strings(strings: list[str]) -> bytes:
    return json.dumps(strings, ensure_ascii=False, separators=(",", ":"))[1:-1].encode(
        errors="backslashreplace"
    )


def _redact_json_line(line: bytes, suspects: list[tuple[int, int]]) -> bytes:
    pieces, position, ahead, previous = [], 0, suspects[::-1], b""
    for found in re.finditer(_JSON_TEXTS, line):
        # In {"name": "API_KEY", "value": "..."} the name that counts is the string before.
        name, previous = previous if found["key"] == b'"value"' else found["key"], found["one"]
        while ahead and ahead[-1][1] <= found.start():
            ahead.pop()
        if not ahead:
            break
        if ahead[-1][0] >= found.end():
            continue
        for part in filter(found.group, ("key", "list", "one")):
            old = _decoded_strings(found[part])
            if part == "one":
                new = [_redact_field(_decoded_strings(name or b'""')[0], old[0])]
            else:
                new = _redact_list(old)
            if new != old:
                pieces += [line[position : found.start(part)], _encoded_strings(new)]
                position = found.end(part)
    return b"".join(pieces) + line[position:]


def redact_bytes(content: bytes) -> bytes:
    """Redact text that may not be UTF-8. Every byte outside a secret is kept."""
    if not suspect_spans(content):
        return content
    return redact(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def _redact_line(line: bytes, suspects: list[tuple[int, int]]) -> bytes:
    try:
        json.loads(line.decode(errors="surrogateescape"), strict=False)
    except (ValueError, RecursionError):  # torn by a crash, or still being written
        return redact_bytes(line)
    return _redact_json_line(line, suspects)


def redact_json_lines(lines: bytes) -> bytes:
    """Redact one or more whole lines."""
    pieces, position = [], 0
    for start, end, suspects in _suspect_lines(lines):
        pieces += [lines[position:start], _redact_line(lines[start:end], suspects)]
        position = end
    return b"".join([*pieces, lines[position:]])
