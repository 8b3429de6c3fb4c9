"""Real losses in the real client after a plain install, each undone. All stay in the sandbox's project."""

import json

import pytest

from tests.support.client import run_client
from tests.support.model import bash
from tests.support.snapshots import contents

pytestmark = pytest.mark.client

ACCIDENTS = (
    "rm -rf src",
    "find . -name '*.txt' -not -path './.git/*' -exec sed -i 's/o/0/g' {} +",
    "sh tidy.sh",
    "> .env",
)


def listed(box):
    return json.loads(box.hookrack("undo", "--json").stdout)


@pytest.mark.parametrize("mode", ["--fast", "--no-fast"])
def test_each_loss_is_restored_byte_for_byte(box, mode):
    box.commit({".gitignore": ".env\n", ".gitattributes": "* text=auto\n", "src/old.py": "committed\n"})
    box.commit({"tidy.sh": "rm -r docs run\n", "docs/one.txt": "one\n"})
    box.write("src/new.py", "never committed\r\n")
    box.write("docs/two.txt", "two\r\nmore")
    box.write(".env", "PORT=8080\n").chmod(0o600)
    box.write("run", "#!/bin/sh\n").chmod(0o750)
    (box.project / "src" / "link").symlink_to("new.py")
    # What the project looks like before each command is copied aside by the command before it.
    steps = [bash(f"{command} && cp -a . {box.tmp}/after{n}") for n, command in enumerate(ACCIDENTS)]
    start = contents(box.project)
    box.install(mode)
    session = run_client(box, [*steps, "done"], args=("--add-dir", str(box.tmp)))
    assert session.model_saw("lost work can be recovered")
    assert not any(result.get("is_error") for result in session.tool_results), session.tool_results
    states = [start, *(contents(box.tmp / f"after{n}") for n in range(len(ACCIDENTS)))]
    rows = [row for row in listed(box) if row["command"]][::-1]
    assert [row["command"].partition(" && cp")[0] for row in rows] == list(ACCIDENTS)
    for row, before in reversed(list(zip(rows, states, strict=False))):
        assert contents(box.project) != before
        assert box.hookrack("undo", row["id"], "--yes").returncode == 0
        assert contents(box.project) == before


def test_the_stash_accident(box):
    box.commit({"app.py": "committed\n", "lint": "echo formatted > app.py\n"})
    box.write("app.py", "a day's work\r\n")
    box.install()
    steps = [bash("git stash && sh lint; git stash pop"), bash("git stash drop"), "done"]
    popped, dropped = run_client(box, steps).tool_results
    assert "would be overwritten" in popped["content"] and "Dropped" in dropped["content"]
    rows = listed(box)
    [stash] = [row for row in rows if row["kind"] == "stash"]
    assert stash["id"] in box.hookrack("undo", rows[0]["id"]).stdout or rows[0] == stash
    for row in (stash, next(row for row in rows if "stash pop" in row["command"])):
        box.write("app.py", "formatted\n")
        box.hookrack("undo", row["id"], "--yes")
        assert (box.project / "app.py").read_bytes() == b"a day's work\r\n"
    assert box.git("stash", "list") == ""
