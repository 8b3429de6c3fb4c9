"""What the recommended hooks, with `--fast`, add to a shell command, in CPU time against a bare Python.

python -m tests.bench.bench_snapshots
"""

import json
import shutil
import sys

from cli.wiring.one_process import matches
from tests.bench.measure import BARE, compare, measure, report, scratch_box
from tests.support.installing import installed_entries
from tests.support.parts import ROOT

WRITING_COMMAND = "npm run build"
DELETING_COMMAND = "rm pkg0/module0/file1.py"
EDIT = "echo $$ >>pkg0/module0/file0.py; "
SOURCE = "def function_{0}(value):\n    return value + {0}\n" * 20


def add_files(box, numbers):
    for number in numbers:
        box.write(f"pkg{number // 1000}/module{number // 20}/file{number}.py", SOURCE.format(number))
    box.git("add", ".")
    box.git("-c", "gc.auto=0", "commit", "-qm", "More")


def first_snapshot(box):
    return measure(box, [sys.executable, ROOT / "hooks" / "snapshot_work.py", "catch-up", box.project, ""])


def costs_of(box, rounds):
    """Each as a multiple of bare Python."""
    entries = [
        e for e in installed_entries(box) if e.event == "PreToolUse" and matches(e.matcher or "", "Bash")
    ]
    [entry] = entries
    shell = [shutil.which("sh"), "-c"]
    first = first_snapshot(box)

    def call(command, before=""):
        payload = {"hook_event_name": "PreToolUse", "session_id": "session-1", "cwd": str(box.project)}
        payload |= {"tool_name": "Bash", "tool_input": {"command": command}}
        return [*shell, before + entry.command], json.dumps(payload)

    # The unchanged tree is measured in a run of its own, so that no edit has just been made.
    common = {"bare": (BARE, ""), "git": (["git", "status"], ""), "reading": call("git status")}
    writing = {"unchanged": WRITING_COMMAND, "deleting": DELETING_COMMAND}
    costs = compare(box, common | {name: call(command) for name, command in writing.items()}, rounds)
    after_edit = {"changed": call(WRITING_COMMAND, EDIT), "saving": call("rm pkg0/module0/file0.py", EDIT)}
    edited = compare(box, {"bare": (BARE, "")} | after_edit, rounds)
    ratios = {name: cost.cpu / costs["bare"].cpu for name, cost in costs.items()}
    return ratios | {
        **{name: edited[name].cpu / edited["bare"].cpu for name in after_edit},
        "first": first.cpu / costs["bare"].cpu,
    }


def main():
    met, files = True, 0
    with scratch_box() as box:
        box.commit({".gitignore": "node_modules/\nbuild/\n*.log\n.env\n"})
        box.write("node_modules/left-pad/index.js")
        box.install("--fast")
        for size, rounds in ((1000, 20), (40_000, 7)):
            add_files(box, range(files, size))
            files, ratios = size, costs_of(box, rounds)
            limit = 5.0 if size == 1000 else round(5 + 1.5 * ratios["git"], 1)
            print(f"\n{size:,} files")
            report("  git status itself", ratios["git"])
            report("  the first snapshot, in the background", ratios["first"])
            met &= report("  hooks before `git status`", ratios["reading"], 2.8)
            met &= report(f"  hooks before `{WRITING_COMMAND}`, nothing changed", ratios["unchanged"], limit)
            met &= report(f"  hooks before `{WRITING_COMMAND}`, one file changed", ratios["changed"], limit)
            met &= report("  hooks before `rm` of a committed file", ratios["deleting"], limit)
            met &= report("  hooks before `rm` of unsaved work, which is saved", ratios["saving"], limit)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
