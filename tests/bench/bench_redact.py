"""What redaction removes, and that its time is linear on any input: python -m tests.bench.bench_redact"""

import json
import random
import sys
import time

from tests.bench.measure import report
from tests.support.secret_forms import leaks, secret_forms
from utils.backup.json_lines import redact_json_lines
from utils.redact import redact
from utils.secrets.shapes import MARKED_TOKEN_SHAPES, TOKEN_SHAPES

UNITS = [
    *(
        prefix + tail
        for prefixes, _ in TOKEN_SHAPES.values()
        for prefix in prefixes.split()[:1]
        for tail in ("", "-")
    ),
    *(mark for mark, _, _ in MARKED_TOKEN_SHAPES.values()),
    *("a", "A", "\\", '"', " ", "1", "key=", "token=a(", 'token="', "token='a ", 'token=\\"', "password:$("),
    *(
        "authorization:",
        "cookie:a=",
        "<token>",
        "://a:",
        "://a:@/",
        "Bearer ",
        " --token ",
        "curl -u a:",
        "?sig=",
        "machine a.b login c password ",
        "token=\n'",
        "password | ",
        "a,password\n",
        "kind: Secret\ndata:\n",
        "\x1b[1m",
        "ssh -p ",
    ),
    *(
        "PRIVATE KEY",
        "BEGIN PRIVATE KEY\n",
        "END PRIVATE KEY\n" + "Ab" * 20,
        "key value",
        "token=\\\\",
        "\\/",
    ),
]
OPENINGS = ["", "token=", 'password="', "BEGIN PRIVATE KEY", "@://a:", "sk-"]


def seconds(text):
    line = json.dumps({"text": text}).encode()
    started = time.process_time()
    redact(text)
    redact_json_lines(line)
    return time.process_time() - started


def growth(opening, unit, length=5000):
    small, large = (seconds(opening + unit * (size // len(unit))) for size in (length, 8 * length))
    return large / max(small, 0.001)


def main():
    for name in ("examples", "operations", "unseen", "blind"):
        rng, forms = random.Random(2), secret_forms(name)
        removed = sum(not leaks(form, rng) for form in forms * 20)
        report(
            f"secrets removed, of the {len(forms)} forms in {name}.jsonl", 5 * removed / len(forms), unit="%"
        )
    cases = sorted(((growth(o, u), o, u) for o in OPENINGS for u in UNITS), reverse=True)
    # Measure the worst again: one slow run on a busy machine proves nothing.
    ratio, opening, unit = max((min(growth(o, u, 40_000) for _ in range(2)), o, u) for _, o, u in cases[:4])
    return 0 if report(f"time for 8x the input, at worst: {opening!r} {unit[:20]!r}...", ratio, 16) else 1


if __name__ == "__main__":
    sys.exit(main())
