"""Draw docs/replay.png: the replay page, from an invented history. It needs Chromium.

python -m tools.draw_replay_page
"""

import random
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from importlib import import_module
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SIZE = 960, 950
HOOKS = "security_guard,stop_guard,force_background_sleep"
ORDINARY = ("git status", "npm test", "ls src", "git diff --stat", "npm run build")
RISKY = ("git reset --hard origin/main", "git clean -fdx", "sleep 120", "cat .env", "sleep 300")
LATEST = "npm run build && git push --force origin main"


def write_history(box: Any) -> None:
    """With the tests' own builders, which have no type annotations."""
    past, records = import_module("tests.support.past"), import_module("tests.support.transcripts")
    rng, start = random.Random(4), datetime(2026, 3, 2, 14, 5, tzinfo=UTC)
    for day in range(28):
        turns: list[object] = []
        for _ in range(rng.randint(1, 9) if day % 7 < 5 else 0):
            commands = [rng.choice(RISKY if rng.random() < 0.012 else ORDINARY) for _ in range(14)]
            ending = "Let me run the tests:" if rng.random() < 0.03 else "That is done."
            turns += [records.typed("Fix the checkout form."), *map(past.ran, commands)]
            turns.append(records.assistant(ending, stop_reason="end_turn"))
        if day == 27:
            turns = [records.typed("Ship the release."), past.ran(LATEST)]
        for number, turn in enumerate(turns):
            moment = (start + timedelta(days=day, seconds=number)).isoformat()
            past.past_session(box, turn, name=f"day-{day}", timestamp=moment, cwd="/home/you/shop")


def draw(picture: Path) -> None:
    with tempfile.TemporaryDirectory() as root:
        box = import_module("tests.support.sandbox").Sandbox(root)
        write_history(box)
        page = box.root / "replay.html"
        command = [sys.executable, str(ROOT / "cli/main.py"), "replay", "--hooks", HOOKS, "--html", str(page)]
        subprocess.run(command, env=box.env(TZ="UTC"), check=True, capture_output=True)
        page.write_bytes(page.read_bytes().replace(bytes(box.home), b"/home/you"))
        with import_module("tests.support.browser").Browser(box, page) as browser:
            browser.send("Emulation.setScrollbarsHidden", hidden=True)
            browser.resize(*SIZE)
            browser.screenshot(picture)


if __name__ == "__main__":
    draw(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "docs/replay.png")
