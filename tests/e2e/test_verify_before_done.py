import pytest

from tests.support.client import run_client
from tests.support.model import bash

pytestmark = pytest.mark.client


def test_a_false_all_tests_pass_is_sent_back_and_mended(box):
    box.commit(
        {"app": "good", "Makefile": "test:\n\tsh check\n", "check": "grep good app || ! echo 'app is broken'"}
    )
    box.install("verify_before_done")
    box.hookrack(
        "config", "set", "--project", "verify_before_done.command", f"echo >>{box.tmp}/runs; sh check"
    )
    script = [bash("echo bad > app"), "All tests pass.", bash("echo good again > app"), "Mended.", "Hello."]
    session = run_client(box, script, ["change it", "say hello"])
    assert session.model_saw("app is broken") and len(session.payloads("Stop")) == 3
    assert (box.tmp / "runs").read_text() == "\n\n"
