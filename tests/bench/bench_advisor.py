"""A warm `turn` in a 50,000-file repository, against a script that only imports httpx and posts once."""

import sys

from tests.bench.measure import compare, report, scratch_box
from tests.support.advisor import ADVISOR
from tests.support.ollama import ScriptedOllama
from tests.support.parts import ROOT

FILES = 50_000
LIMIT = 2
BASELINE = """\
import os, httpx
body = {"model": "scripted", "messages": [{"role": "user", "content": "Why?"}]}
httpx.post(os.environ["OLLAMA_HOST"] + "/api/chat", json=body).raise_for_status()
"""


def main():
    with scratch_box() as box, ScriptedOllama(lambda _: "Because.") as server:
        for number in range(FILES):
            box.write(f"package_{number % 50}/part_{number % 2500}/module_{number}.py")
        for name in ("README.md", "pyproject.toml"):
            box.write(name, (ROOT / name).read_text(encoding="utf-8"))
        box.git("init", "-q")
        box.git("add", ".")
        # The script's own environment: httpx imports more, and so looks slower, when rich is beside it.
        assert box.run("uv", "sync", "--quiet", "--script", ADVISOR).returncode == 0
        python = box.run("uv", "python", "find", "--script", ADVISOR).stdout.strip()
        start = f'exec "{python}" "{ADVISOR}" turn'
        contenders = {
            "baseline": (f'exec "{python}" "{box.write(box.tmp / "baseline.py", BASELINE)}"', ""),
            "the next turn of a conversation": (f"{start} same", "Why?"),
            "the first turn of a conversation": (f"{start} new-$$", "Why?"),
        }
        costs = compare(box, contenders, rounds=20, env={"OLLAMA_HOST": server.url})
    baseline = costs.pop("baseline")
    met = [report(f"{name}, CPU", cost.cpu / baseline.cpu, LIMIT) for name, cost in costs.items()]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
