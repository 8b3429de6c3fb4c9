import random

import pytest

from tests.support.client import run_client
from tests.support.fake_secrets import fake_tokens, noise
from tests.support.model import bash, tool

pytestmark = pytest.mark.client
PASSWORD, TOKEN = noise(random.Random(9), 20), fake_tokens(random.Random(9))["github"]
TOOLS = ("Bash", "Read", "Grep", "Edit", "Write")


def test_secrets_reach_neither_model_nor_transcript_and_stay_in_their_files(box):
    env = box.write(".env", f"PORT=3000\nDB_PASSWORD={PASSWORD}\n")
    code = box.write("app.py", f'TOKEN = "{TOKEN}"\nDEBUG = True\n')
    box.install("mask_secrets")
    line = "DB_PASSWORD=[MASKED:DB_PASSWORD]"
    script = [
        bash("cat .env app.py; cut -d= -f2 .env >&2"),
        tool("Grep", pattern="PASSWORD|TOKEN", output_mode="content"),
        tool("Read", file_path=str(env)),
        tool("Write", file_path=str(env), content=f"PORT=1\n{line}\n"),
        tool("Edit", file_path=str(env), old_string="PORT=3000", new_string=f"PORT=2\n{line}"),
        tool("Edit", file_path=str(env), old_string=line, new_string=f"{line} # live"),
        bash(f"cat > .env <<'END'\nPORT=3\n{line}\nEND"),
        tool("Edit", file_path=str(env), old_string="PORT=3000", new_string="PORT=4000"),
        tool("Read", file_path=str(code)),
        tool("Edit", file_path=str(code), old_string="True", new_string="False"),
        "done",
    ]
    session = run_client(box, script, allow=TOOLS)
    failed = [number for number, result in enumerate(session.tool_results) if result.get("is_error")]
    assert failed == [3, 4, 5, 6]
    assert env.read_text() == f"PORT=4000\nDB_PASSWORD={PASSWORD}\n"
    assert code.read_text() == f'TOKEN = "{TOKEN}"\nDEBUG = False\n'
    assert session.model_saw(line) and session.model_saw("is a mask, not the real value")
    for secret in (PASSWORD, TOKEN):
        assert not session.model_saw(secret)
        assert [entry for entry in session.transcript if secret in str(entry)] == []


def test_a_failed_commands_output_cannot_be_masked_so_the_person_is_told(box):
    box.write(".env", f"DB_PASSWORD={PASSWORD}\n")
    box.install("mask_secrets")
    session = run_client(box, [bash("cat .env; exit 1"), "done"])
    assert session.model_saw(PASSWORD)
    assert any("printed a secret" in run["stdout"] for run in session.hook_runs)
