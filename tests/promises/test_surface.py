"""The first promise: whatever was written against a release keeps working."""

import json
import re

import pytest

from tests.promises.release import RELEASES, ReleasedClone

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("release", RELEASES)]

# For each opt-out tag: a hook, and a call that the hook acts on unless its command carries the tag.
TAGGED_CALLS = {
    "ALLOW_DANGER": ("security_guard", {"command": "terraform destroy"}),
    "KEEP_FOREGROUND": ("force_background_sleep", {"command": "sleep 600"}),
    "TRUNCATE_OK": ("no_tail_head_pipes", {"command": "make | tail", "run_in_background": True}),
}


def typed_surface(clone):
    rules = json.loads(clone.run("cli/main.py", "explain", "--rules", "--json"))
    flags = re.findall(r"--[\w-]+", clone.run("hooks/backup_conversations.py", "--help"))
    sources = (
        path.read_text("utf-8") for top in ("hooks", "utils") for path in clone.folder.glob(f"{top}/**/*.py")
    )
    tags = (tag for source in sources for tag in re.findall(r'_TAG = "(.+)"', source))
    return {
        *(f"rule {rule['rule']} of kind {rule['kind']}" for rule in rules),
        *(f"flag backup_conversations {flag}" for flag in flags),
        *(f"tag {tag}" for tag in tags),
    }


def test_nothing_released_has_gone(box, release):
    clone = ReleasedClone(box, release)
    released = {item for item in clone.surface() | typed_surface(clone) if not item.startswith("imported ")}
    kinds = {item.split()[0] for item in released}
    assert kinds == {"file", "command", "flag", "choice", "name", "setting", "rule", "tag"}
    clone.upgrade()
    now = {re.sub("^imported ", "name ", item) for item in clone.surface() | typed_surface(clone)}
    assert sorted(released - now) == []


def test_released_tags_and_a_users_own_hook_still_work(box, release):
    clone = ReleasedClone(box, release)
    page = (clone.folder / "docs/writing-hooks.md").read_text(encoding="utf-8")
    box.write(clone.folder / "hooks/no_pip.py", re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    box.configure("security_guard", tag_passes=True)

    def answer(hook, tool_input):
        payload = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": tool_input}
        return clone.run(f"hooks/{hook}.py", stdin=json.dumps(payload | {"cwd": str(box.project)}))

    own = answer("no_pip", {"command": "pip install x"})
    clone.upgrade()
    assert "deny" in own and answer("no_pip", {"command": "pip install x"}) == own
    for tag, (hook, call) in TAGGED_CALLS.items():
        assert answer(hook, call), hook
        assert answer(hook, call | {"command": f"{call['command']} # {tag}"}) == "", tag
