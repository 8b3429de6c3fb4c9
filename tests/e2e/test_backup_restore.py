import pytest

from tests.support.client import run_client
from tests.support.sandbox import Sandbox

pytestmark = pytest.mark.client


@pytest.mark.parametrize("folder", ["my café 🙂", "deep/" * 40 + "app"], ids=["accents", "long"])
def test_claude_code_carries_on_a_conversation_that_was_restored_under_another_home(box, folder):
    new, backup = Sandbox(box.root / "new"), box.root / "backup"
    for machine in (box, new):
        machine.project = machine.home / folder
        machine.project.mkdir(parents=True)
    run_client(box, ["noted"], "the gate is green")
    assert box.hookrack("backup", "--to", backup).returncode == 0
    assert (
        f"now belongs to {new.home}" in new.hookrack("backup", "--to", backup, "--restore", new.config).stdout
    )
    assert run_client(new, ["yes"], "and now?", args=["--continue"]).model_saw("the gate is green")
