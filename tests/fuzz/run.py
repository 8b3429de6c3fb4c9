"""Fuzz one target for a bounded time: `uv run --with atheris python -m tests.fuzz.run shell 60`.

A failing input is saved in tests/fuzz/found/, where the tests replay it.
"""

import os
import random
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["utils"]):
    from tests.fuzz.targets import TARGETS
    from utils.danger.families import PROGRAM_FAMILIES, family_handlers

    for family in PROGRAM_FAMILIES:
        family_handlers(family)

from tests.support.fake_secrets import fake_private_key, fake_tokens
from tests.support.guard import guard_cases
from tests.support.parts import CACHE
from tests.support.sandbox import Sandbox
from tests.support.transcripts import (
    as_lines,
    assistant,
    call,
    notification_text,
    queued,
    result,
    typed,
    user,
)


def seeds(name):
    chance = random.Random(0)
    if name == "shell":
        return [case["command"].encode() for case in guard_cases("edges") + guard_cases("from-policy")]
    if name == "redactor":
        texts = [
            *fake_tokens(chance).values(),
            "\n".join(fake_private_key(chance)[::5]),
            "Authorization: Bearer a1",
        ]
        return [f'password = "{text}" https://a:{text[-9:]}@b/'.encode() for text in texts] + [
            t.encode() for t in texts
        ]
    records = [typed("a"), queued("b"), assistant("c", call("Task")), result(), user(notification_text("d"))]
    return [as_lines(*chance.sample(records, 3)) for _ in range(20)]


def main(name, seconds):
    box = Sandbox(CACHE / "fuzz" / name)
    for number, seed in enumerate(seeds(name)):
        (box.project / str(number)).write_bytes(seed)
    os.environ.update(box.env())
    found = Path(__file__).parent / "found" / f"{name}-"
    found.parent.mkdir(exist_ok=True)
    flags = [f"-max_total_time={int(seconds)}", "-max_len=2000", "-timeout=5", f"-artifact_prefix={found}"]
    atheris.Setup([sys.argv[0], *flags, str(box.project)], TARGETS[name])
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
