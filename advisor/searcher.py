"""The grep tool's search, in a process of its own: nothing can interrupt a regex that backtracks."""

import faulthandler
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import cache

sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))

from advisor.project import FileTooLarge, Project, read_text
from utils.errors import UserError

SHOWN_LINE_LENGTH = 240


def search(
    project: Project, names: list[str], pattern: str, ignore_case: bool, limit: int, seconds: float
) -> tuple[str, bool]:
    """`path:line: text` for each match, up to just over `limit` characters, and whether time sufficed."""
    job = [project.root, project.names, names, pattern, ignore_case, limit, seconds]
    done = subprocess.run(
        [sys.executable, "-I", "-S", __file__], input=json.dumps(job).encode(), capture_output=True
    )
    if done.returncode == 2:
        raise UserError(done.stdout.decode())
    return done.stdout.decode(errors="replace").rstrip("\n"), done.returncode == 0


def matches(project: Project, names: list[str], regex: re.Pattern[str]) -> Iterator[str]:
    unsearched = []
    for name in names:
        try:
            text = read_text(project.locate(name))
        except FileTooLarge:
            unsearched.append(name)
            continue
        except (UserError, OSError):
            continue
        if not any(map(regex.search, text.split("\n"))):
            continue
        # Only the redacted text counts, or a model could guess a secret a character at a time.
        for number, line in enumerate(project.without_secrets(text).split("\n"), 1):
            if found := regex.search(line):
                yield f"{name}:{number}: {around(line, found.start())}\n"
    if unsearched:
        yield f"[too large, so not searched: {', '.join(unsearched)}]"


def around(line: str, position: int) -> str:
    start = max(0, position - SHOWN_LINE_LENGTH // 2) if len(line) > SHOWN_LINE_LENGTH else 0
    end = start + SHOWN_LINE_LENGTH
    return f"{'…' * (start > 0)}{line[start:end].strip()}{'…' * (end < len(line))}"


def main() -> int:
    root, all_names, names, pattern, ignore_case, limit, seconds = json.load(sys.stdin.buffer)
    # This watchdog needs no interpreter lock, and ends the process even if its parent is gone.
    faulthandler.dump_traceback_later(seconds, exit=True)
    project = Project(root)
    project.names, project.real_folder = all_names, cache(project.real_folder)
    try:
        regex = re.compile(pattern, re.IGNORECASE if ignore_case else 0)
    except (re.error, OverflowError, RecursionError) as error:
        sys.stdout.buffer.write(f"the pattern is not a regular expression: {error}".encode(errors="replace"))
        return 2
    for line in matches(project, names, regex):
        sys.stdout.buffer.write(line.encode(errors="replace"))
        sys.stdout.buffer.flush()
        if (limit := limit - len(line)) < -1:
            break
    return 0


if __name__ == "__main__":
    sys.exit(main())
