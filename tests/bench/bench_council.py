"""`xmax` with no cap, against a server that takes a fixed time for each call, over its critical path.

This one is about waiting, so it goes by the clock, from the command's start to its answer.
"""

import sys
import time

from tests.bench.measure import compare, report, scratch_box
from tests.support.council import CONSULTANTS, SEND_BACK, ScriptedCouncil, furnish, role_of

DELAY = 1.0
LIMIT = 1.15
PLAN = "\n".join(f"{number}. Item {number}." for number in range(1, 7))
# The planner, two rounds of (a tool call, a report, the critics, the meta-critic), and the synthesizer.
CRITICAL_CALLS = 1 + 2 * 4 + 1
ALL_CALLS = 1 + (6 + 1) * 2 * 2 + 2 * (3 + 1) + 1
ROUNDS = 3


class SlowCouncil(ScriptedCouncil):
    def next_step(self, body):
        time.sleep(DELAY)
        if role_of(body) == "meta_critic":
            self.steps["meta_critic"] = SEND_BACK if len(body["messages"]) == 2 else "VERDICT: READY"
        return super().next_step(body)


def main():
    with scratch_box() as box, SlowCouncil(planner=PLAN) as server:
        furnish(box, "max_in_flight = 0")
        assert box.run("uv", "sync", "--quiet", "--script", CONSULTANTS).returncode == 0
        python = box.run("uv", "python", "find", "--script", CONSULTANTS).stdout.strip()
        command = f'exec "{python}" "{CONSULTANTS}" consult --effort xmax --wait 2>/dev/null'
        cost = compare(box, {"xmax": (command, "Why?")}, ROUNDS, {"OLLAMA_HOST": server.url})["xmax"]
    assert len(server.chats) == ALL_CALLS * (ROUNDS + 1)
    label = f"xmax, {ALL_CALLS} calls, over a critical path of {CRITICAL_CALLS}"
    return 0 if report(label, cost.wall / (CRITICAL_CALLS * DELAY), LIMIT) else 1


if __name__ == "__main__":
    sys.exit(main())
