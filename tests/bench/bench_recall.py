"""What recall costs a prompt with 10,000 memories, and how often it is right at each size of store."""

import json
import os
import sys
from unittest import mock

from cli.wiring.entries import RUNNER
from tests.bench.measure import BARE, compare, hook_command, report, scratch_box
from tests.cases.recall import RELEVANT, UNRELATED, crossed_paraphrases, filler, paraphrases
from utils.memory.record import new_memory
from utils.memory.store import MemoryStore

LIMIT = 5
PROMPTS = {
    "a relevant prompt": "add an alembic migration for the new email column",
    "an unrelated prompt": "the dropdown closes as soon as I click on it, and the arrow keys do nothing",
    "a prompt of 20 KB in the store's own words": " ".join(memory.text for memory in filler(300))[-20_000:],
}


def fill(size):
    store = MemoryStore()
    lessons = list(RELEVANT)[:size]
    store.add_all([new_memory(text, store.projects[0], "bench") for text in lessons])
    store.add_all(filler(size - len(lessons), store.projects[0]))
    found = [any(m.text == text for m in store.recall(p)) for text in lessons for p in RELEVANT[text]]
    fired = [bool(store.recall(prompt)) for prompt in UNRELATED]
    for label, outcomes in (("relevant prompts answered", found), ("unrelated prompts answered", fired)):
        report(
            f"{size:,} memories: {label} (of {len(outcomes)})", 100 * sum(outcomes) / len(outcomes), unit="%"
        )


def paraphrase_recall():
    sets = {
        "no triggers": [(text, [], prompt) for text, _, _, prompt in paraphrases()],
        "triggers": [(text, triggers, prompt) for text, triggers, _, prompt in paraphrases()],
    }
    for label, cases in (sets | crossed_paraphrases()).items():
        with scratch_box() as box, mock.patch.dict(os.environ, box.env()):
            store = MemoryStore()
            store.add_all([new_memory(text, "", "bench", triggers=triggers) for text, triggers, _ in cases])
            missed = sum(all(m.text != text for m in store.recall(prompt)) for text, _, prompt in cases)
        limit = None if label == "no triggers" else 45
        yield report(f"paraphrases missed with {label} (of {len(cases)})", missed, limit, "")


def tool_call_cost():
    """What the hook adds to a --fast process, with 200 tied memories of which the call touches none."""
    with scratch_box() as box, mock.patch.dict(os.environ, box.env()):
        ties = ({"paths": [f"services/part{n}/"], "commands": [f"git tool{n}"]} for n in range(200))
        MemoryStore().add_all([new_memory(f"Rule {n}.", "", "bench", **tie) for n, tie in enumerate(ties)])
        call = {"tool_name": "Bash", "tool_input": {"command": "git status"}, "cwd": str(box.project)}
        stdin = json.dumps({"hook_event_name": "PreToolUse", "session_id": "s", **call})
        guard = [sys.executable, "-I", "-S", RUNNER, "security_guard=Bash"]
        contenders = {
            "bare": (BARE, ""),
            "guard": (guard, stdin),
            "both": ([*guard, "memory_recall?=Bash"], stdin),
        }
        costs = compare(box, contenders, rounds=60)
    added = (costs["both"].cpu - costs["guard"].cpu) / costs["bare"].cpu
    return report("memory_recall, added to a --fast call that matches nothing", added, 0.3)


def main():
    met = [*paraphrase_recall(), tool_call_cost()]
    for size in (3, 200, 10_000):
        with scratch_box() as box, mock.patch.dict(os.environ, box.env(CLAUDE_PROJECT_DIR=str(box.project))):
            fill(size)
            if size < 10_000:
                continue
            contenders = {"bare": (BARE, "")}
            for name, prompt in PROMPTS.items():
                payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": prompt}
                contenders[name] = (hook_command(box, "memory_recall"), json.dumps(payload))
            costs = compare(box, contenders)
    met += [report(f"memory_recall, {name}", costs[name].cpu / costs["bare"].cpu, LIMIT) for name in PROMPTS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
