"""A first and an unchanged backup of a generated 1 GB tree: python -m tests.bench.bench_backup [MB]

The records follow the client's: prompts, replies with usage and signed thinking, Read and Bash results
(stored twice), long prompt snapshots and a few images. The text is Python's library and its documentation.
"""

import base64
import json
import random
import sys
import sysconfig
import uuid
from pathlib import Path
from pydoc_data.topics import topics

from tests.bench.measure import measure, report, scratch_box
from tests.support.fake_secrets import fake_tokens, noise
from tests.support.parts import ROOT

SCRIPT = ROOT / "hooks" / "backup_conversations.py"
PARSE = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    with open(path, "rb") as file:
        for line in file:
            json.loads(line)
"""
WATCH = """
import runpy, sys
log = open(sys.argv.pop(1), "w", buffering=1)
def watch(name, arguments):
    if name == "open" and "/projects/" in str(arguments[0]):
        print(arguments[0], file=log)
sys.addaudithook(watch)
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def records(rng):
    library = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    code, prose = "".join(path.read_text(encoding="utf-8") for path in library), "".join(topics.values())
    secrets = list(fake_tokens(rng).values())

    def text(source, typical):
        start = rng.randrange(len(source))
        return source[start : start + int(rng.expovariate(1 / typical))]

    def record(kind, content, message=None, **more):
        ids = {key: str(uuid.UUID(int=rng.getrandbits(128))) for key in ("parentUuid", "uuid", "sessionId")}
        place = {"timestamp": "2026-01-01T10:00:00.000Z", "cwd": "/home/dev/app", "gitBranch": "main"}
        return (
            {"type": kind, "message": {"role": kind, "content": content, **(message or {})}}
            | ids
            | place
            | more
        )

    def blob(size):
        return base64.b64encode(rng.randbytes(size)).decode()

    while True:
        yield record("user", text(prose, 300))
        if rng.random() < 0.3:
            yield {
                "type": "attachment",
                "attachment": {"type": "prompt_snapshot", "text": text(prose, 60_000)},
            }
        if rng.random() < 0.02:
            yield record("user", [{"type": "image", "source": {"type": "base64", "data": blob(200_000)}}])
        for _ in range(6):
            counts = ("input", "output", "cache_read_input", "cache_creation_input")
            reply = {
                "id": f"msg_{noise(rng, 24)}",
                "usage": {f"{n}_tokens": rng.randrange(9999) for n in counts},
            }
            call = {
                "type": "tool_use",
                "id": f"toolu_{noise(rng, 24)}",
                "input": {"command": text(code, 200)},
            }
            thinking = {"type": "thinking", "thinking": text(prose, 600), "signature": blob(500)}
            for block in (thinking, {"type": "text", "text": text(prose, 300)}, call):
                yield record("assistant", [block], reply)
            output = text(code, 5000) + (f"\n{rng.choice(secrets)}\n" if rng.random() < 0.01 else "")
            result = {"type": "tool_result", "tool_use_id": call["id"], "content": output}
            yield record("user", [result], toolUseResult={"stdout": output, "stderr": ""})


def generate(projects, size):
    rng = random.Random(1)
    source, number = records(rng), 0
    while size > 0:
        # The first is larger than the memory allowed, so it has to be streamed.
        wanted = min(size, int(rng.expovariate(1e-6)) + 1 if number else size // 3)
        path = projects / f"-home-dev-app-{number % 20}" / f"{number}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            while file.tell() < wanted:
                file.write(
                    json.dumps(next(source), ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
                )
            size, number = size - file.tell(), number + 1


def main():
    with scratch_box() as box:
        generate(box.config / "projects", int(sys.argv[1] if sys.argv[1:] else 1000) * 10**6)
        parse = [sys.executable, "-c", PARSE, box.config / "projects"]
        backup, opened = [SCRIPT, "--to", box.root / "backup"], box.root / "opened"
        before, first, after = (measure(box, c) for c in (parse, [sys.executable, *backup], parse))
        measure(box, [sys.executable, "-c", WATCH, opened, *backup])
        met = [
            report(
                "first backup, against json.loads of every line", 2 * first.cpu / (before.cpu + after.cpu), 5
            ),
            report("its peak memory", first.peak_mb, 300, " MB"),
            report(
                "transcripts opened by an unchanged second run", len(opened.read_text().splitlines()), 0, ""
            ),
        ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
