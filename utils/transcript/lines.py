"""A transcript's raw lines, from either end, in bounded memory. A missing file has none."""

import os
from collections.abc import Iterator

TRANSCRIPT_LINE_LIMIT = 16 * 2**20  # a longer line is skipped
_BACKWARD_STEP = 2**16


def lines_forward(path: str, start: int = 0, stop: int | None = None) -> Iterator[tuple[int, bytes]]:
    """Each line that begins in `start:stop`, with its offset. A `start` past the end means a new file."""
    if not os.path.isfile(path):
        return
    with open(path, "rb", buffering=2**18) as file:
        offset = file.seek(start if start <= os.path.getsize(path) else 0)
        oversized = False
        while (stop is None or offset < stop) and (line := file.readline(TRANSCRIPT_LINE_LIMIT)):
            cut = len(line) == TRANSCRIPT_LINE_LIMIT and not line.endswith(b"\n")
            if not (cut or oversized):
                yield offset, line
            oversized = cut
            offset += len(line)


def lines_backward(path: str, limit: int | None = None) -> Iterator[tuple[int, bytes]]:
    """Each line that begins within the last `limit` bytes, with its offset, the last one first."""
    if not os.path.isfile(path):
        return
    with open(path, "rb", buffering=0) as file:
        position = line_end = file.seek(0, os.SEEK_END)
        earliest = 0 if limit is None else position - limit
        floor = max(0, earliest - 1)
        while position > floor:
            size = min(_BACKWARD_STEP, position - floor)
            position = file.seek(position - size)
            chunk = file.read(size)
            while line_end > position:
                previous_end = chunk.rfind(b"\n", 0, line_end - position - 1)
                if previous_end < 0 and (position > 0 or earliest > 0):
                    break
                offset = position + previous_end + 1
                if line_end <= position + size:
                    yield offset, chunk[previous_end + 1 : line_end - position]
                elif line_end - offset <= TRANSCRIPT_LINE_LIMIT:
                    file.seek(offset)
                    yield offset, file.read(line_end - offset)
                line_end = offset


def transcript_end(path: str) -> int:
    """The offset to save and resume from: just past the last line that is completely written."""
    for offset, line in lines_backward(path):
        return offset + len(line) if line.endswith(b"\n") else offset
    return 0
