"""Why deprecated/iamok_on_stop.py is retired: the client does not call it when a turn dies on an error."""

import json
import shlex
import sys

from tests.support.client import run_client
from tests.support.model import api_error
from tests.support.parts import ROOT

RETIRED = [sys.executable, str(ROOT / "deprecated" / "iamok_on_stop.py")]


def test_stop_does_not_fire_on_an_api_error(box):
    command = f"echo ran >>calls; {shlex.join(RETIRED)}"
    settings = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}}
    session = run_client(box, ["Fine.", api_error(500), "Resumed."], ["one", "two"], settings=settings)

    assert (box.project / "calls").read_text() == "ran\n"  # for the turn that ended well
    assert len(session.payloads("StopFailure")) == 1
    assert len(session.lane()) == 2

    had_it_fired = box.run(*RETIRED, stdin=json.dumps(session.payloads("Stop")[0]))
    assert json.loads(had_it_fired.stdout)["decision"] == "block"
