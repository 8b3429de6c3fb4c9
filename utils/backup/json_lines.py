"""Redacting JSON Lines: only a string that holds a secret is rewritten, and every other byte is kept."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from urllib.parse import quote

from utils.backup.prefilter import suspect_spans
from utils.redact import REDACTION_MARK, redact, secret_spans
from utils.secrets.known import KnownSecrets, repeatable_secrets
from utils.secrets.names import secret_name_kind
from utils.secrets.values import looks_generated

_JSON_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*"'
# A list of strings is read as one text, because the client stores an edit as a list of its lines.
_JSON_TEXTS = rb"(?:(?P<key>%s)\s*:\s*)?(?:\[\s*(?P<list>%s(?:\s*,\s*%s)*)|(?P<one>%s))" % (
    (_JSON_STRING,) * 4
)
# Images, documents and the signatures of thinking blocks: the API rejects them if a byte changes.
_OPAQUE_FIELDS = ("data", "base64", "signature")
# What holds a conversation together. An id that was once mistaken for a secret must stay in these.
_STRUCTURAL_FIELDS = ("uuid", "parentUuid", "sessionId", "tool_use_id", "type", "role", "cwd", "signature")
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


def _redact_field(key: str, value: str, redact_text: Callable[[str], str], known: set[str]) -> str:
    if key in _OPAQUE_FIELDS and re.fullmatch(_OPAQUE_VALUE, value):
        return value
    kind = secret_name_kind(key[-64:])
    is_named = kind and (kind != "hint" or looks_generated(value))
    if is_named and secret_spans(f"{key[-64:]}: {json.dumps(value, ensure_ascii=False)}"):
        known |= repeatable_secrets([value, value.rpartition(" ")[2]])
        return REDACTION_MARK
    return redact_text(value)


def _redact_list(items: list[str], known: set[str]) -> list[str]:
    lines = iter(redact("\n".join(items), keep_lines=True, found=known).split("\n"))
    return ["\n".join(next(lines) for _ in range(item.count("\n") + 1)) for item in items]


def _decoded_strings(source: bytes) -> list[str]:
    strings: list[str] = json.loads(f"[{source.decode(errors='surrogateescape')}]", strict=False)
    return strings


def _encoded_strings(strings: list[str]) -> bytes:
    return json.dumps(strings, ensure_ascii=False, separators=(",", ":"))[1:-1].encode(
        errors="backslashreplace"
    )


def _redact_json_line(line: bytes, suspects: list[tuple[int, int]], known: set[str]) -> bytes:
    redact_text = cache(partial(redact, found=known))  # a record holds most output twice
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
                new = [_redact_field(_decoded_strings(name or b'""')[0], old[0], redact_text, known)]
            else:
                new = _redact_list(old, known)
            if new != old:
                pieces += [line[position : found.start(part)], _encoded_strings(new)]
                position = found.end(part)
    return b"".join(pieces) + line[position:]


def redact_bytes(content: bytes, known: set[str] | None = None) -> bytes:
    """Redact text that may not be UTF-8. Every byte outside a secret is kept. Values are added to `known`."""
    if not suspect_spans(content):
        return content
    return redact(content.decode(errors="surrogateescape"), found=known).encode(errors="surrogateescape")


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line.decode(errors="surrogateescape"), strict=False)
    except (ValueError, RecursionError):  # torn by a crash, or still being written
        return False
    return True


def redact_json_lines(lines: bytes, known: set[str] | None = None) -> bytes:
    """Redact one or more whole lines. The values that could stand elsewhere too are added to `known`."""
    known = set() if known is None else known
    pieces, position = [], 0
    for start, end, suspects in _suspect_lines(lines):
        line = lines[start:end]
        line = _redact_json_line(line, suspects, known) if _is_json(line) else redact_bytes(line, known)
        pieces += [lines[position:start], line]
        position = end
    return b"".join([*pieces, lines[position:]])


def known_spellings(values: set[str]) -> KnownSecrets:
    """Each value as it is, in a JSON string, in JSON within that, and in a URL, a character for a byte."""
    spellings = set()
    for value in values:
        once, ascii_only = (json.dumps(value, ensure_ascii=choice)[1:-1] for choice in (False, True))
        spellings |= {value, once, ascii_only}
        spellings.update(json.dumps(text, ensure_ascii=False)[1:-1] for text in (once, ascii_only))
        spellings.add(quote(value, safe="", errors="replace"))
    return KnownSecrets(text.encode(errors="backslashreplace").decode("latin-1") for text in spellings)


def _without(text: bytes, values: list[bytes]) -> bytes:
    for value in values:
        text = text.replace(value, REDACTION_MARK.encode())
    return text


def _line_without(line: bytes, values: list[bytes]) -> bytes:
    def string_without(found: re.Match[bytes]) -> bytes:
        changed = b'"%s"' % _without(found[2][1:-1], values)
        if changed == found[2] or (found[1] and found[1][1:-2].decode() in _STRUCTURAL_FIELDS):
            return found[0]
        if not _is_json(changed):  # the value began inside an escape, so look in what the escapes mean
            text = _decoded_strings(found[2])[0].encode(errors="surrogatepass")
            changed = _encoded_strings([_without(text, values).decode(errors="surrogatepass")])
        return (found[1] or b"") + changed

    if not any(value in line for value in values):
        return line
    if not _is_json(line):
        return _without(line, values)
    return re.sub(rb'("\w{1,20}":)?(%s)' % _JSON_STRING, string_without, line)


def remove_known(content: bytes, known: KnownSecrets, is_json_lines: bool) -> bytes:
    """`content` with a mark wherever one of the `known_spellings` stands."""
    values = [value.encode("latin-1") for value in known.within(content.decode("latin-1"))]
    if not values or not is_json_lines:
        return _without(content, values)
    return b"\n".join(_line_without(line, values) for line in content.split(b"\n"))
