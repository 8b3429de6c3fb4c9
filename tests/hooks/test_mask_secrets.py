import json
import random
import sys

import pytest

from cli.catalog import catalog, load_hook
from tests.support.events import event, tool_event
from tests.support.fake_secrets import fake_private_key, fake_tokens, noise
from tests.support.parts import ROOT

HOOK = load_hook("mask_secrets")
RNG = random.Random(8)
PASSWORD, OTHER, TOKENS, KEY = noise(RNG, 20), noise(RNG, 20), fake_tokens(RNG), fake_private_key(RNG)
ENV = f'PORT=3000\r\nexport DB_PASSWORD="{PASSWORD}" # live\r\nURL=db://app:{OTHER}@h/x\r\nPIN_PASS=otter\r\n'


@pytest.fixture(autouse=True)
def env_file(box):
    return box.write(".env", ENV)


def output_event(response, command="run"):
    return tool_event("Bash", {"command": command}, name="PostToolUse", tool_response=response)


def shown(text, command="run"):
    reply = HOOK.handle(output_event({"stdout": text, "interrupted": False}, command))
    return reply.updated_output["stdout"] if reply else text


def test_the_secrets_of_an_env_file_are_masked_and_the_rest_is_not(box):
    expected = ENV.replace(PASSWORD, "[MASKED:DB_PASSWORD]").replace(OTHER, "[MASKED:URL]")
    assert shown(ENV) == expected.replace("otter", "[MASKED:PIN_PASS]")
    assert shown(f"an otter logs in with {OTHER}") == "an otter logs in with [MASKED:URL]"
    assert not any(PASSWORD in path.read_text() for path in box.state.rglob("*.json"))


@pytest.mark.slow
@pytest.mark.parametrize("vendor", TOKENS)
def test_a_vendors_token_is_masked(vendor):
    assert shown(f"use {TOKENS[vendor]} now").startswith("use [MASKED:token-")


def test_a_private_key_is_masked_row_by_row_in_an_edit_too():
    expected = [KEY[0], *["[MASKED:private-key]"] * 7, KEY[-1]]
    assert shown("\n".join(KEY)).split("\n") == expected
    assert (
        HOOK.handle(output_event({"patch": [{"lines": KEY}]})).updated_output["patch"][0]["lines"] == expected
    )


def test_source_code_samples_and_images_are_left_alone(box):
    box.write(".env.example", "API_KEY=Abc123Sample456Value\n")
    code = 'password = "hunter22"; API_KEY=Abc123Sample456Value; AKIA' + "IOSFODNN7EXAMPLE; ghp_" + "x" * 36
    assert shown(code, "cat .env.example") == code
    assert HOOK.handle(output_event({"file": {"base64": f"AAAA/{TOKENS['aws id']}/AAAA"}})) is None


@pytest.mark.parametrize("name", [".env", ".env copy", "apps/my web/.env.local", "deploy/prod.env"])
def test_a_new_or_changed_file_counts_at_once(box, name):
    shown("nothing")
    fresh = noise(RNG, 24)
    box.write(name, f"\ufeffAPI_TOKEN='{fresh}'\n")
    assert shown(fresh, f"cut -d= -f2 '{name}'") == shown(fresh) == "[MASKED:API_TOKEN]"


@pytest.mark.parametrize(
    "name", [".dev.vars.production", ".flaskenv", ".env2", "prod.env copy", "env.local", ".github/.env"]
)
def test_env_files_go_by_many_names(box, name):
    box.write(name, f"API_TOKEN={(fresh := noise(RNG, 24))}\n")
    assert shown(fresh) == "[MASKED:API_TOKEN]"


@pytest.mark.parametrize(
    ("entry", "encoding"),
    [
        ("export\tDB_PASS={}@x", "utf-8"),
        ("DB_PASS=${{GIVEN:-{}@x}}", "utf-8"),
        ("URL=postgres://app:{}%40x@db/main", "utf-8"),
        ("DB_PASS={}@x\r\n", "utf-16"),
    ],
)
def test_a_value_is_masked_as_the_program_has_it(env_file, entry, encoding):
    env_file.write_bytes(entry.format(PASSWORD).encode(encoding))
    assert PASSWORD not in shown(f"login failed with {PASSWORD}@x")


def test_masking_needs_no_state(box):
    box.write(box.config / "state", "in the way")
    assert shown(PASSWORD) == "[MASKED:DB_PASSWORD]"


def test_the_person_hears_of_a_secret_that_a_failed_command_printed():
    assert "printed a secret" in HOOK.handle(event("PostToolUseFailure", error=f"Exit 1\n{PASSWORD}")).notice
    assert HOOK.handle(event("PostToolUseFailure", error="Exit 1")) is None


@pytest.mark.parametrize(
    ("path", "before", "is_refused"),
    [
        (".env", ENV, True),
        (".env.new", None, True),
        ("notes.md", f"login: {PASSWORD}", True),
        ("notes.md", None, False),
        ("test_masks.py", "assert out == '[MASKED:DB_PASSWORD]'", False),
    ],
    ids=["env", "new file", "notes with the value", "notes", "a file that spells it"],
)
def test_a_mask_is_written_only_where_it_hides_nothing(box, path, before, is_refused):
    if before:
        box.write(path, before)
    for tool, field in (("Write", "content"), ("Edit", "new_string")):
        reply = HOOK.handle(tool_event(tool, {"file_path": path, field: "A=[MASKED:DB_PASSWORD]"}))
        assert (reply is not None and reply.action == "deny") == is_refused


@pytest.mark.parametrize(
    ("command", "action"),
    [
        ("echo 'A=[MASKED:A]' > .env", "deny"),
        (r"sed -i 's/^A=.*/A=\[MASKED:token-1a2b\]/' .env", "deny"),
        ("grep -r '[MASKED:A]' . # MASK_IS_TEXT", "opt-out"),
        ("grep -r MASKED: .", None),
    ],
)
@pytest.mark.parametrize("tool", ["Bash", "Monitor", "PowerShell"])
def test_a_mask_in_a_command(tool, command, action):
    assert tool in catalog()["mask_secrets"].triggers[0].matcher.split("|")
    assert getattr(HOOK.handle(tool_event(tool, {"command": command})), "action", None) == action


def test_the_usual_path_loads_no_redactor(box):
    shown("the first call judges the file")
    payload = json.dumps(output_event({"stdout": "PORT=3000, all well"}).payload)
    done = box.run(sys.executable, "-SX", "importtime", ROOT / "hooks" / "mask_secrets.py", stdin=payload)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout == "" and "utils.secrets.masks" in imported
    assert not imported & {"utils.redact", "utils.secrets.values", "typing", "pathlib", "hashlib"}
