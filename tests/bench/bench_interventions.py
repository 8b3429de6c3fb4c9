"""How often each hook steps in, per 1,000 events that it sees, on a folder of transcripts.

    python -m tests.bench.bench_interventions FOLDER

It replays them with the default settings in a scratch home, and prints counts only, never their text.
docs/benchmarks.md names the transcripts behind the published figures.
"""

import argparse
import json
import sys
from pathlib import Path

from tests.bench.measure import scratch_box


def table(report):
    yield f"{report['transcripts']:,} transcripts, {report['events']:,} events"
    yield f"{'Hook':<26}{'Events':>9}{'Interventions':>15}{'Per 1,000':>11}{'Uncertain':>11}"
    for row in report["hooks"]:
        name, events, count = row["hook"] + " *" * row["recommended"], row["events"], row["interventions"]
        rate = f"{1000 * count / events:.2f}" if events else "-"
        yield f"{name:<26}{events:>9,}{count:>15,}{rate:>11}{row['uncertain']:>11,}"
    yield f"* is recommended. Cannot be replayed: {', '.join(row['hook'] for row in report['not_replayed'])}."


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="searched for *.jsonl")
    folders = [folder.resolve() for folder in parser.parse_args().folders]
    with scratch_box() as box:
        done = box.hookrack("replay", "--json", *folders, timeout=None)
    if done.returncode:
        sys.exit(done.stderr.strip())
    print(*table(json.loads(done.stdout)), sep="\n")
    sys.stderr.write(done.stderr)
