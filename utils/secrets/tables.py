"""Secrets known by the heading above them: a table's column, or the data of a Kubernetes Secret."""

import re
from collections.abc import Iterator

from utils.secrets.nearby import CELL_BORDER
from utils.secrets.values import is_likely_secret, is_placeholder

_SECRET_KIND = r"Secret(?<=[ \"]Secret)(?:List)?(?![\w ])"
_CELL_BORDERS = (CELL_BORDER, r"\t+", r" {2,}", r",", r";")
_HEADING_CELL = r"[\s\"'`*]*(?:[\w][\w ./()#-]{0,40})?[\s\"'`*]*"
_LINE_NUMBER = r" {0,8}\d{1,7}(?:→|\x7f{3}| ?\t)"
_TABLE_LINE_LIMIT = 1000
_DATA_HEADING = r"(?:data|stringData)\"*: *(?P<brace>\{)?"
_JSON_ENTRY = r"\"+[\w.-]+\"+: ?\"+(?P<value>[^\"\n]+)"
_YAML_ENTRY = r"(?:[\w.-]+: +)?[\"']*(?P<value>[^\n]*[^\s\"'])"


def _lines_from(text: str, position: int) -> Iterator[tuple[int, str]]:
    """Each line's start and text, less the number that the Read tool puts before it."""
    while position < len(text):
        end = text.find("\n", position) + 1 or len(text) + 1
        number = re.compile(_LINE_NUMBER).match(text, position)
        start = number.end() if number else position
        yield start, text[start : end - 1].rstrip()
        position = end


def _column_below(text: str, first: int, border: str, index: int, kind: str) -> Iterator[tuple[int, int]]:
    misses = 0
    for start, line in _lines_from(text, first):
        cells = re.split(f"({border})", line.lstrip(), maxsplit=index + 1)
        value = "".join(cells[2 * index : 2 * index + 1]).strip(" \"'`")
        value = value.partition('"')[0]  # a table may also close a JSON string
        if is_likely_secret(kind, value):
            at = start + line.index(value, len(line) - len("".join(cells[2 * index :])))
            misses = 0
            yield at, at + len(value)
        elif (misses := misses + 1) > 5 or not line:
            return


def column_secrets(text: str, end: int, kind: str) -> Iterator[tuple[int, int]]:
    """The cells below the name that ends here, if it heads a column."""
    line_end = text.find("\n", end, end + _TABLE_LINE_LIMIT)
    if line_end < 0 or not re.compile(rf"[\"`*]*(?: *(?:{CELL_BORDER}|[\t,;\r\n])|  )").match(text, end):
        return
    before = text[max(0, end - _TABLE_LINE_LIMIT) : end]
    before = before.rpartition("\n")[2].rpartition(':"')[2]  # a table may also open a JSON string
    number = re.match(_LINE_NUMBER, before)
    before = before[number.end() if number else 0 :].lstrip()
    for border in _CELL_BORDERS:
        cells = re.split(border, before + text[end:line_end].rstrip())
        if len(cells) > 1 and all(re.fullmatch(_HEADING_CELL, cell.strip()) for cell in cells):
            index = len(re.split(border, before)) - 1
            yield from _column_below(text, line_end + 1, border, index, kind)
            return


def _yaml_values(text: str, heading: re.Match[str]) -> Iterator[tuple[int, int]]:
    lines = _lines_from(text, text.rfind("\n", max(0, heading.start() - 80), heading.start()) + 1)
    start, line = next(lines)
    if line[: heading.start() - start].strip(" +-") or heading.end() < start + len(line):
        return
    for start_of_row, row in lines:
        indent = len(row) - len(row.lstrip(" +-"))
        if indent <= heading.start() - start:
            return
        found = re.compile(_YAML_ENTRY).match(row, indent)
        if found and not row.endswith(":") and not found["value"].startswith(("|", ">", "#")):
            yield start_of_row + found.start("value"), start_of_row + found.end("value")


def kubernetes_secrets(text: str) -> Iterator[tuple[int, int]]:
    """Every value in a Secret's data, whatever its name. `kind` may stand before the data or after it."""
    if "Secret" not in text or "kind" not in text:
        return
    start = 0
    # A document ends at ---, and an item of a list where the next one's apiVersion stands.
    for border in re.finditer(r"---\s|apiVersion|\Z", text):
        document, offset, start = text[start : border.start()], start, border.end()
        if not re.search(rf"kind\"*: ?\"*{_SECRET_KIND}", document.replace(" \n", "\n\n")):
            continue
        position = 0
        while heading := re.compile(rf"(?<![a-z]){_DATA_HEADING}").search(document, position):
            position = heading.end()
            if heading["brace"]:
                position = document.find("}", position) + 1 or len(document)
                entries = re.compile(_JSON_ENTRY).finditer(document, heading.end(), position)
                spans = [entry.span("value") for entry in entries]
            else:
                spans = list(_yaml_values(document, heading))
            for first, last in spans:
                position = max(position, last)
                if last - first >= 4 and not is_placeholder(document[first:last]):
                    yield offset + first, offset + last
