"""`hookrack replay --html` against a plain `json.loads` of every line, and its peak memory.

    python -m tests.bench.bench_replay                   # 1 GB of each kind
    python -m tests.bench.bench_replay --megabytes 300   # below this, start-up weighs too much for a target

The real client writes one session, in which it reads, searches and edits this project's own sources. Copies
of it fill the folder, each with other commands, prompts and endings from the tests' cases. Commands, file
names and prompts hardly recur, so remembering answers gains little. The second run leaves out the
client's bookkeeping lines, as old clients did, which packs more events into each byte. Its time is only
reported.
"""

import argparse
import json
import random
import re
import shutil
import sys

from cli.replay.workers import WORKERS
from tests.bench.measure import compare, report, scratch_box
from tests.support.client import run_client
from tests.support.model import bash, tool
from tests.support.parts import ROOT

PLAIN_PASS = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    with open(path, "rb") as file:
        for line in file:
            json.loads(line)
"""
ON_ONE_CORE = """
import os, runpy, sys
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""
ROUNDS = 2
TURNS = 8
SLOT = re.compile(r"""(?<="command":")[^"]*@command|@prompt|@ending|@copy|(?<="timestamp":")\d{4}""")


def real_session(box):
    """Each turn is two Reads, an Edit and three Bash calls."""
    sources = sorted((ROOT / "utils").rglob("[a-z]*.py"))
    script = []
    for turn in range(TURNS):
        first, second = (
            box.write(f"src/@copy_{turn}_{side}.py", f"# draft\n{sources[turn * 8 + side].read_text()}")
            for side in range(2)
        )
        script += [
            bash(f"grep -n def {first} # @command", description="Find the functions"),
            tool("Read", file_path=str(first)),
            tool("Read", file_path=str(second)),
            tool("Edit", file_path=str(first), old_string="# draft", new_string="# final"),
            bash(f"head -40 {second} # @command", description="Check the result"),
            bash("ls src # @command", description="List the files"),
            "@ending",
        ]
    session = run_client(box, script, ["@prompt"] * TURNS, allow=("Bash", "Read", "Edit"))
    assert not any(result.get("is_error") for result in session.tool_results)
    lines = session.transcript_path.read_text(encoding="utf-8").splitlines(keepends=True)
    shutil.rmtree(box.config / "projects")
    return lines


def filler(rng):
    """One command in 50 is dangerous, one ending in 20 stalls, and one prompt in 10 holds a lesson."""
    cases = [json.loads(line) for line in (ROOT / "tests/cases/guard/examples.jsonl").open(encoding="utf-8")]
    commands = [
        [case["command"] for case in cases if "command" in case and (case["expect"] == "stop") == stops]
        for stops in (False, True)
    ]
    sections = (ROOT / "tests/cases/stops/turn_endings.txt").read_text(encoding="utf-8")
    bodies = (sections.partition(f"[[{name}]]")[2].partition("[[")[0] for name in ("fine", "stall"))
    endings = [list(filter(None, body.splitlines())) for body in bodies]
    labelled = (ROOT / "tests/cases/lessons/lesson_prompts.txt").read_text(encoding="utf-8").splitlines()
    prompts = [[line[2:] for line in labelled if line.startswith(sign)] for sign in "-+"]

    def fill(slot, copy):
        if slot == "@copy" or slot.isdigit():
            return f"m{copy}" if slot == "@copy" else str(2000 + copy % 20)
        pools, share = {"@prompt": (prompts, 0.1), "@ending": (endings, 0.05)}.get(slot, (commands, 0.02))
        text = rng.choice(pools[rng.random() < share])
        return json.dumps(
            f"{text}\n# {rng.random()}" if pools is commands else " " * rng.randrange(99) + text
        )[1:-1]

    return fill


def write_copies(folder, lines, size):
    template, fill, copy = "".join(lines), filler(random.Random(1)), 0
    while size > 0:
        path = folder / f"project-{copy // 20}" / f"session-{copy}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        size -= path.write_bytes(SLOT.sub(lambda slot, copy=copy: fill(slot[0], copy), template).encode())
        copy += 1
    return copy


def costs(box, name, lines, megabytes, limit):
    folder, page = box.config / "projects", box.root / "replay.html"
    sessions = write_copies(folder, lines, megabytes * 10**6)
    replaying = [sys.executable, ROOT / "cli/main.py", "replay", "--html", page]
    contenders = {
        "plain": ([sys.executable, "-c", PLAIN_PASS, folder], ""),
        "replay": (replaying, ""),
        "one core": ([sys.executable, "-c", ON_ONE_CORE, *replaying[1:]], ""),
    }
    plain, replay, alone = compare(box, contenders, rounds=ROUNDS).values()
    shutil.rmtree(folder)
    found = json.loads(re.search(r'id="report">(.*)</script>', page.read_text(encoding="utf-8"))[1])
    assert found["events"] == sessions * TURNS * 8 and found["findings"] and not found["warnings"]
    print(f"{name}: {megabytes} MB, {found['events']:,} events, {len(found['findings']):,} findings kept")
    return [
        report("  CPU time on one core, against json.loads", alone.cpu / plain.cpu, limit),
        report("  time by the clock, on all cores", replay.wall / plain.wall, limit),
        report(
            "  peak memory, were each process as large as the largest",
            replay.peak_mb * (1 + WORKERS),
            200,
            " MB",
        ),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--megabytes", type=int, default=1000, help="of each kind of transcript")
    megabytes = parser.parse_args().megabytes
    with scratch_box() as scratch:
        scratch.commit({"README": "A project."})
        whole = real_session(scratch)
        dense = [line for line in whole if json.loads(line)["type"] in ("user", "assistant")]
        met = costs(scratch, "As the client writes them", whole, megabytes, 3 if megabytes >= 300 else None)
        met += costs(scratch, "Conversation lines only", dense, megabytes, None)
    sys.exit(not all(met))
