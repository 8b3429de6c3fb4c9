"""Background jobs that end when a test says so, and scripted turns that refer to them."""

import json
import re

from tests.support.parts import wait_for


def job_command(box, name):
    """A harmless command that prints a line, runs until `release`, and gives up after two minutes."""
    script = 'echo "$1 started"; n=0; until [ -e "$1.go" ] || [ $((n += 1)) -gt 1200 ]; do sleep 0.1; done\n'
    box.write("job.sh", script + 'echo "$1" >> finished\n')
    return f"sh job.sh {name}"


def release(box, name):
    box.write(f"{name}.go")


def finish(box, name):
    release(box, name)
    wait_for(lambda: name in finished_jobs(box))


def finished_jobs(box):
    log = box.project / "finished"
    return log.read_text().split() if log.exists() else []


def output_file(request):
    """The output file of the job that the conversation launched last."""
    return re.findall(r"being written to: (\S+\.output)", json.dumps(request["messages"]))[-1]


def after(action, turn):
    """A scripted turn that first does something in the test's own process."""

    def play(request):
        action()
        return turn(request) if callable(turn) else turn

    return play
