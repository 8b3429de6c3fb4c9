import os
import random

import pytest

from tests.support.fake_secrets import HEX, fake_private_key, fake_tokens, noise
from utils.secrets.env_files import env_entries, env_secrets, read_env_file

RNG = random.Random(7)
RANDOM, DIGEST, TOKEN = noise(RNG, 30) + "42", noise(RNG, 32, HEX), fake_tokens(RNG)["github"]
KEY = "\n".join(fake_private_key(RNG))


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("A=1\n\nexport B = two # why\r\n# C=old\n# a remark = no\n", {"A": "1", "B": "two", "C": "old"}),
        (
            '\ufeffA=\'x # y\' # z\nB="a \\" b"\nC=a#b\nD=\n',
            {"A": "x # y", "B": 'a \\" b', "C": "a#b", "D": ""},
        ),
        ('A="one\r\ntwo=2"\r\nB=é', {"A": "one\ntwo=2", "B": "é"}),
        ('A="never closed\nB="b"\n', {"A": "never closed", "B": "b"}),
        ("A: a=b\nB=c: d", {"A": "a=b", "B": "c: d"}),
    ],
)
def test_entries_are_read_as_people_write_them(text, entries):
    assert dict(env_entries(text)) == entries


def test_what_is_not_a_file_has_no_entries(box):
    os.mkfifo(box.project / ".env")
    assert read_env_file(str(box.project / ".env")) == read_env_file(str(box.project / "none")) == []


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("DB_PASSWORD", "swordfish", "swordfish"),
        ("db_pass", "a(b7*xQ", "a(b7*xQ"),
        ("MAPS_KEY", DIGEST, DIGEST),
        ("API_KEY_OTHER", DIGEST, DIGEST),
        ("ANYTHING", TOKEN, TOKEN),
        ("ANYTHING", RANDOM, RANDOM),
        ("SIGNER", KEY, KEY),
        ("DATABASE_URL", f"postgres://app:{RANDOM}@db/main", RANDOM),
        ("ALERT_WEBHOOK", f"https://chat.example/in/{RANDOM}", f"https://chat.example/in/{RANDOM}"),
        ("DATABASE_URL", "postgres://postgres:postgres@db/main", None),
        ("POSTGRES_PASSWORD", "postgres", None),
        ("JWT_SECRET", "change-me-in-production", None),
        ("API_KEY", "your-key-here", None),
        ("API_KEY", "${OTHER}", None),
        ("NEXT_PUBLIC_MAPS_KEY", RANDOM, None),
        ("CLIENT_ID", RANDOM, None),
        ("KEY_FILE", "./certs/dev-2024.key", None),
        ("TOKEN_LIFETIME", "86400", None),
        ("MODEL", "claude-sonnet-4-5-20250929", None),
        ("NODE_ENV", "development", None),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_is_secret_in_an_entry(name, value, secret):
    assert env_secrets(name, value) == ([secret] if secret else [])
