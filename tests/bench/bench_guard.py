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
CHAINS = {
    "100 KB of chained rm, of one file": "rm -f x; " * 11_400,
    "100 KB of chained rm, each of another file": " && ".join(f"rm -f out/part{n}.o" for n in range(4500)),
}


def exported_entry(box):
    done = box.hookrack("export", "security_guard", "-o", str(box.root / "guard.py"))
    settings = json.loads(done.stdout[done.stdout.index("{") :])
    return settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]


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
        exported = exported_entry(box)
        contenders = {
            "git status, run directly": (direct, status),
            "git status, through its settings entry": (guard_entry(box), status),
            "git status, exported, through the printed entry": (exported, status),
            "a pipeline, exported, through the printed entry": (exported, payload("npm test 2>&1 | tail -5")),
        }
        bare, *costs = compare(box, {"bare": (BARE, "")} | contenders, 40).values()
        met = [report("bare Python, CPU", bare.cpu * 1000, unit=" ms")]
        for name, cost, limit in zip(contenders, costs, (2.5, 5.5, 4.5, 4.5), strict=True):
            met.append(report(name, cost.cpu / bare.cpu, limit))
        chains = {name: (direct, payload(command)) for name, command in CHAINS.items()}
        costs = compare(box, {"bare": (BARE, "")} | chains, 9)
        met += [report(name, costs[name].cpu / costs["bare"].cpu, 35) for name in chains]
        large = {
            f"{name}, {kind}": (direct, payload(template.format(ending)))
            for name, template in LARGE.items()
            for kind, ending in (("harmless", "ls"), ("with a danger", "rm -rf ~"))
        }
        met += [report(name, cost.cpu, 1, " s") for name, cost in compare(box, large, 2).items()]
        for pack in ("protect-main", "no-verify", "one-package-manager"):
            box.hookrack("rules", "add", pack).check_returncode()
        box.configure("security_guard", custom_rules=[{"id": "frozen", "paths": "migrations/"}])
        costs = compare(box, {"bare": (BARE, ""), "rules": (direct, status)}, 30)
        report("git status, with every pack and a path rule", costs["rules"].cpu / costs["bare"].cpu)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
