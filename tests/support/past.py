"""Past sessions for `hookrack replay` to read. Their commands are only ever text."""

import json
import uuid

from tests.support.transcripts import append_records, assistant, call, result


def step(tool, *, said="ok", response=None, **tool_input):
    """A call and its result."""
    call_id = f"toolu_{uuid.uuid4().hex}"
    return [assistant(call(tool, call_id, **tool_input)), result(call_id, said, response)]


def ran(command, **more):
    return step("Bash", command=command, **more)


def past_session(box, *parts, name=None, **fields):
    """Write records, or lists of them, as a session of the sandbox's project. `fields` go on each record."""
    records = [record for part in parts for record in (part if isinstance(part, list) else [part])]
    common = {"cwd": str(box.project), **fields}
    path = box.config / "projects" / "-project" / f"{name or uuid.uuid4()}.jsonl"
    return append_records(
        path, *(r if isinstance(r, bytes) else r | common | r.get("own", {}) for r in records)
    )


def replayed(box, *arguments, **options):
    done = box.hookrack("replay", "--json", *arguments, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def rules_in(findings):
    return [(finding["hook"], finding["rule"]) for finding in findings]
