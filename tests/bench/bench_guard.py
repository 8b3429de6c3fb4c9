"""The security guard's speed: `python -m tests.bench.bench_guard`. No command here is ever run."""

import json
import sys

from tests.bench.measure import BARE, compare, hook_command, report, scratch_box
from tests.support.guard import case_payload, furnish

LARGE = {
    "1 MB heredoc": "cat >notes <<E\n" + "Never rm -rf $HOME, it's (bad).\n" * 33_000 + "E\n{}",
    "100 KB of chained rm -f x": "rm -f x; " * 11_400 + "{}",
    "$( ) 20 deep": "echo $(" * 20 + "{}" + ")" * 20,
    "5 MB, past the limit": "echo " + "a " * 2_600_000 + "; {}",
}


def guard_entry(box):
    box.install("security_guard")
    settings = json.loads((box.config / "settings.json").read_bytes())
    return settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]


def main():
    with scratch_box() as box:
        furnish(box)
        direct = hook_command(box, "security_guard")

        def payload(command):
            return json.dumps(case_payload(box, {"command": command}))

        status = payload("git status")
        costs = compare(
            box, {"bare": (BARE, ""), "direct": (direct, status), "entry": (guard_entry(box), status)}, 100
        )
        bare = costs["bare"].cpu
        met = [
            report("bare Python, CPU", bare * 1000, unit=" ms"),
            report("git status, run directly", costs["direct"].cpu / bare, 2.5),
            report("git status, through its settings entry", costs["entry"].cpu / bare, 5.5),
        ]
        large = {
            f"{name}, {kind}": (direct, payload(template.format(ending)))
            for name, template in LARGE.items()
            for kind, ending in (("harmless", "ls"), ("with a danger", "rm -rf ~"))
        }
        costs = compare(box, large, 3)
        met += [report(name, cost.cpu, 1, " s") for name, cost in costs.items()]
        report("100 KB of chained rm, times bare", costs["100 KB of chained rm -f x, harmless"].cpu / bare)
        for pack in ("protect-main", "no-verify", "one-package-manager"):
            box.hookrack("rules", "add", pack).check_returncode()
        box.configure("security_guard", custom_rules=[{"id": "frozen", "paths": "migrations/"}])
        costs = compare(box, {"bare": (BARE, ""), "rules": (direct, status)}, 30)
        report("git status, with every pack and a path rule", costs["rules"].cpu / costs["bare"].cpu)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
