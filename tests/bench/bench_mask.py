"""What mask_secrets costs on a call with no secret in it: python -m tests.bench.bench_mask"""

import json
import random
import sys

from tests.bench.measure import BARE, compare, hook_command, report, scratch_box
from tests.support.fake_secrets import noise
from tests.support.parts import ROOT


def main():
    with scratch_box() as box:
        rng = random.Random(1)
        box.write(".env", "PORT=3000\n" + "".join(f"KEY_{n}_TOKEN={noise(rng, 32)}\n" for n in range(20)))
        call = {"tool_name": "Bash", "tool_input": {"command": "cat main.py"}, "cwd": str(box.project)}
        output = {"stdout": (ROOT / "utils" / "protocol.py").read_text(encoding="utf-8")}
        events = {
            "before a call": call | {"hook_event_name": "PreToolUse"},
            "after a call with 10 KB of output": call
            | {"hook_event_name": "PostToolUse", "tool_response": output},
        }
        hook = hook_command(box, "mask_secrets")
        costs = compare(
            box, {"bare": (BARE, "")} | {name: (hook, json.dumps(e)) for name, e in events.items()}, 20
        )
        met = [
            report(f"{name}, against bare Python", costs[name].cpu / costs["bare"].cpu, 3) for name in events
        ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
