"""What must hold for any bytes at all. The fuzzer drives these, and so does the test of what it has found."""

import json
import os
import tempfile

from utils.backup.json_lines import redact_json_lines
from utils.danger.context import GuardContext
from utils.danger.settings import GUARD_SETTINGS
from utils.danger.verdict import judge_command
from utils.redact import redact
from utils.shell.parser import parse_shell
from utils.shell.words import ShellLimitError
from utils.transcript.reader import read_backward, read_forward

DEFAULTS = {key: setting.default for key, setting in GUARD_SETTINGS.keys.items()}


def shell(data):
    """The scanner and the guard answer, and nothing after a danger can hide it. Nothing is run."""
    source = data.decode(errors="replace")
    try:
        parse_shell(source)
    except ShellLimitError:
        return
    context = GuardContext(os.getcwd(), DEFAULTS, asks_git=False)
    judge_command(context, "rm -rf /\n" + source)
    assert context.findings[0].rule == "delete-root"


def transcript(data):
    """Both directions find the same words, and every property of an entry can be read."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        forward, backward = list(read_forward(file.name)), list(read_backward(file.name, limit=None))
    for entry in forward:
        assert isinstance(entry.typed + entry.stop_reason + entry.timestamp, str)
        assert isinstance(entry.epoch_seconds, int | float)
    assert [entry.typed for entry in forward if entry.typed] == [
        entry.typed for entry in backward[::-1] if entry.typed
    ]


def redactor(data):
    """A second pass changes nothing, and a line of JSON stays one."""
    text = data.decode(errors="replace")
    once = redact(text)
    assert redact(once) == once
    line = redact_json_lines(json.dumps({"text": text, "lines": text.split("\n")}).encode() + b"\n")
    assert json.loads(line).keys() == {"text", "lines"}
    assert redact_json_lines(line) == line
    assert redact_json_lines(data).count(b"\n") <= data.count(b"\n")


TARGETS = {target.__name__: target for target in (shell, transcript, redactor)}
