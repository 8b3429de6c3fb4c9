"""The classifier's accuracy, capture's cost, and the memory that a huge transcript's compaction takes."""

import json
import sys

from tests.bench.measure import BARE, compare, hook_command, measure, report, scratch_box
from tests.support.transcripts import append_records, assistant, call, result, typed
from tools.fit_word_weights import labelled_prompts
from utils.learning.classifier import find_lessons

REQUEST = "The export still drops the last row. Can you find out why, fix it, and add a test that covers it?"
LESSON = "Looks good. By the way we use pnpm here, so please don't run npm install again."
LOG_LINE = "2026-01-05T10:00:00Z ERROR worker 7 could not reach the queue, retrying in 5 s\n"


def accuracy():
    prompts = labelled_prompts("lesson_prompts_unseen.txt")
    for label, wanted in (("lessons missed", True), ("ordinary prompts fired on", False)):
        wrong = [bool(find_lessons(prompt)) != wanted for is_lesson, prompt in prompts if is_lesson == wanted]
        yield report(
            f"unseen {label} (of {len(wrong)})", 100 * sum(wrong) / len(wrong), 60 if wanted else 4, "%"
        )


def payload(box, event, **fields):
    return json.dumps({"hook_event_name": event, "session_id": "bench", "cwd": str(box.project), **fields})


def prompt_costs(box):
    def capture(prompt):
        return hook_command(box, "capture_learning"), payload(box, "UserPromptSubmit", prompt=prompt)

    contenders = {
        "bare": (BARE, ""),
        "capture, an ordinary prompt": capture(REQUEST),
        "capture, a prompt with a lesson": capture(LESSON),
        "capture, a prompt with 100 kB of log": capture(f"{REQUEST}\n{LOG_LINE * 1250}"),
        "wrapup_recovery, nothing to deliver": (
            hook_command(box, "wrapup_recovery"),
            payload(box, "UserPromptSubmit", prompt=REQUEST),
        ),
    }
    costs = compare(box, contenders, rounds=100)
    bare = costs.pop("bare").cpu
    return [report(name, cost.cpu / bare, 3) for name, cost in costs.items()]


def compaction_costs(box):
    path = box.root / "huge.jsonl"
    turn = 0
    while turn == 0 or path.stat().st_size < 200 * 2**20:
        turn += 1
        records = [typed(f"Never edit module{turn} by hand." if turn % 40 == 0 else f"{REQUEST} ({turn})")]
        for step in range(4):
            edit = call("Edit", f"toolu_{turn}_{step}", file_path=f"/src/module{turn}_{step}.py")
            records += [assistant(edit), result(edit["id"], LOG_LINE * 120)]
        append_records(path, *records)
    stdin = payload(box, "PreCompact", transcript_path=str(path))
    met = []
    for name in ("precompact_rescue", "precompact_wrapup"):
        cost = measure(box, hook_command(box, name), stdin)
        met.append(report(f"{name}, 200 MB transcript: peak memory", cost.peak_mb, 100, " MB"))
        report(f"{name}, 200 MB transcript: CPU time", cost.cpu, unit=" s")
    # The hooks fail silently, and a failure would be fast and small.
    assert not list(box.state.glob("logs/errors*.jsonl"))
    assert len(json.loads(box.hookrack("learnings", "list", "--json").stdout)) == 21
    return met


if __name__ == "__main__":
    with scratch_box() as scratch:
        sys.exit(not all([*accuracy(), *prompt_costs(scratch), *compaction_costs(scratch)]))
