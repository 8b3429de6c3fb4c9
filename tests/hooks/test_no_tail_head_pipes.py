import pytest

from hooks.no_tail_head_pipes import handle
from tests.support.events import bash_event

REFUSED = [
    "make | tail",
    "pytest 2>&1 | tail -n 20",
    "make |& head -50",
    "make|/usr/bin/tail -5",
    "make |\n  tail -5",
    "cd app && npm test | grep -v ok | head",
    "make | tail -20 | grep error",
    "make | tail -20 > last.log",
    "make | stdbuf -oL tail -5",
    "(make; make test) | tail; echo done",
    "{ make | tail; } 2>&1",
    "for t in a b; do pytest $t | tail -3; done",
    "if true; then :; else make | tail; fi",
    "python3 - <<'EOF' 2>&1 | tail -5\nprint(1)\nEOF",
    "timeout 600 bash -lc 'make | tail -5'",
    "bash <<'EOF'\nmake | tail\nEOF",
    "echo TRUNCATE_OK | tail",
]
PASSED = [
    "make",
    "echo 'a | tail -5'",
    'git commit -m "Drop | head"',
    "make # | tail",
    "cat > run.sh <<'EOF'\nmake | tail\nEOF",
    "run $(ls -t | head -1)",
    'x="`ls | tail -1`"; run "$x"',
    "diff <(ls | head) b",
    "tail -f server.log",
    "head -1 a | run",
    "make || tail build.log",
    "make | tailscale status",
    "make | grep head",
    "ls | head -3 | xargs -n1 convert",
    "ps | tail -n +2",
    "yes | head -n 1000 > input.txt",
    "until docker logs db | tail -1 | grep ready; do sleep 1; done",
    "docker logs db | tail -1 | grep -q ready && run",
    "echo 'unclosed | tail",
    "$(" * 500 + "tail",
]


@pytest.mark.parametrize("command", REFUSED)
def test_refused_in_the_background_only(command):
    reply = handle(bash_event(command, run_in_background=True))
    assert reply.action == "deny"
    assert "output file" in reply.text and "# TRUNCATE_OK" in reply.text
    assert handle(bash_event(command)) is None


@pytest.mark.parametrize("command", PASSED, ids=lambda command: command[:50])
def test_passed(command):
    assert handle(bash_event(command, run_in_background=True)) is None


def test_the_tag_opts_out():
    assert handle(bash_event("make | tail # TRUNCATE_OK", run_in_background=True)).action == "opt-out"
