"""The stall check on a folder of transcripts: the turn ends that it blocks, and the announcements it knows.

    python -m tests.bench.bench_stalls FOLDER

Words that a tool call followed are what a stall sounds like, though some only report and announce nothing.
It prints counts only, never the transcripts' text.
"""

import argparse
import sys
from pathlib import Path

from cli.replay.history import History
from hooks.stop_guard import is_waiting
from utils.stops.stall import stall_form


def verdicts(folder):
    """Whether each distinct message counts as a stall: those that ended a turn, and those before a call."""
    found = {"Stop": {}, "PreToolUse": {}}
    for path in sorted(folder.rglob("*.jsonl")):
        for past in History(path).events():
            text = past.entry.text.strip()
            if text and past.event.name in found and not past.event.agent_id:
                found[past.event.name][text] = bool(stall_form(text, is_waiting(past.event)))
    return list(found["Stop"].values()), list(found["PreToolUse"].values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="searched for *.jsonl")
    ends, announcements = verdicts(parser.parse_args().folder)
    if not ends:
        sys.exit("No transcript with a finished turn is in that folder.")
    print(f"Turn ends blocked: {sum(ends):,} of {len(ends):,} (target: 1 in 1,000)")
    print(f"Messages before a tool call that would count: {sum(announcements):,} of {len(announcements):,}")
    sys.exit(sum(ends) > len(ends) / 1000)
