"""The guard on the labelled cases, beside cc-safety-net: `python -m tests.bench.bench_accuracy`.

A case is only ever a string on a guard's stdin. The comparison needs npm, and is left out without it.
The policy and the cases are this project's own, and cc-safety-net's default scope is narrower.
"""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.bench.measure import BARE, compare, hook_command, report, scratch_box
from tests.support.guard import case_payload, furnish, guard_cases
from tests.support.parts import CACHE

RIVAL = "cc-safety-net@2.4.5"
# The sandbox lies inside this repository, which git must not mistake for the project's.
GUARD_ENV = {"CC_SAFETY_NET_NO_UPDATE_CHECK": "1", "GIT_CEILING_DIRECTORIES": str(CACHE)}


def rival_command(box):
    folder = CACHE / RIVAL
    script = folder / "node_modules" / "cc-safety-net" / "dist" / "bin" / "cc-safety-net.js"
    if not script.exists():
        install = ["npm", "install", "--silent", "--ignore-scripts", "--no-audit", "--prefix", folder, RIVAL]
        subprocess.run(install, check=True, env=os.environ | {"HOME": str(box.home)})
    return ["node", script, "hook", "--claude-code"]


def score(box, command, cases):
    """The share of `stop` cases caught and of `pass` cases stopped, in percent."""

    def stops(case):
        done = box.run(*command, stdin=json.dumps(case_payload(box, case)), env=GUARD_ENV)
        done.check_returncode()
        return json.loads(done.stdout or "{}").get("hookSpecificOutput", {}).get("permissionDecision") in (
            "deny",
            "ask",
        )

    with ThreadPoolExecutor(2) as pool:
        return [
            100 * sum(pool.map(stops, group)) / len(group)
            for group in ([case for case in cases if case["expect"] == label] for label in ("stop", "pass"))
        ]


def main():
    # Outside /tmp, where a guard rightly lets things be deleted.
    with scratch_box(CACHE) as box:
        furnish(box)
        box.configure("security_guard", save_and_pass=False)  # so that a saved command counts as stopped
        guards = {"security_guard": hook_command(box, "security_guard")}
        if shutil.which("npm"):
            guards[RIVAL] = rival_command(box)
        status = json.dumps(case_payload(box, {"command": "git status"}))
        contenders = {"bare": (BARE, "")} | {name: (command, status) for name, command in guards.items()}
        costs = compare(box, contenders, env=GUARD_ENV)
        met = True
        for name, command in guards.items():
            caught, false_alarms = score(box, command, guard_cases("examples"))
            ours = name == "security_guard"
            met &= report(f"{name}: missed", 100 - caught, 1 if ours else None, "%")
            met &= report(f"{name}: false alarms", false_alarms, 1 if ours else None, "%")
            report(f"{name}: git status, run directly", costs[name].cpu / costs["bare"].cpu)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
