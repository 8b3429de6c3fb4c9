"""A backup that a release made, with its older copies, is restored with the newest content of each file."""

import json

import pytest

from tests.promises.release import RELEASES, ReleasedClone

BACKUP = "hooks/backup_conversations.py"


def conversation(*days):
    return "".join(json.dumps({"timestamp": f"2026-01-{day:02}T10:00:00.000Z"}) + "\n" for day in days)


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES)
def test_the_newest_copy_is_restored(box, release):
    histories = {
        "projects/app/shrank.jsonl": [conversation(1, 2, 3, 4), conversation(5), conversation(5, 6)],
        "projects/app/rewritten.jsonl": [conversation(1), conversation(2, 3), conversation(4, 5, 6)],
        "projects/app/memory/MEMORY.md": ["A long first note.\n", "Shorter.\n", "Last.\n"],
    }
    clone = ReleasedClone(box, release)
    for step in range(3):
        for name, contents in histories.items():
            box.write(box.config / name, contents[step])
        clone.run(BACKUP, "--to", box.root / "backup")
    clone.upgrade()
    clone.run(BACKUP, "--to", box.root / "backup", "--restore", box.root / "restored")
    for name, contents in histories.items():
        assert (box.root / "restored" / name).read_text() == contents[-1], name
