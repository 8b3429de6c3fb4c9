import pytest

from utils.errors import UserError
from utils.learning.classifier import find_lessons
from utils.memory.store import MemoryStore
from utils.spoken_secrets import redact_typed
from utils.wrapup.history import status_line

PASSWORD = "walrus" + "7&tide"
KEY = "q7" * 4 + "Zx9" * 3


@pytest.mark.parametrize(
    ("sentence", "secret"),
    [
        ("the db password is {}.", PASSWORD),
        ("log in as admin with password {} please", PASSWORD),
        ("The Password for the staging box is `{}`, ok?", PASSWORD),
        ("I changed the passphrase to {}", PASSWORD),
        ("the password is '{}'", "walrus"),
        ("the secret password is {}", PASSWORD),
        ("our API key is {}", KEY),
    ],
)
def test_a_secret_in_a_sentence_is_hidden(sentence, secret):
    assert redact_typed(sentence.format(secret)) == sentence.format("[REDACTED]")


@pytest.mark.parametrize(
    "sentence",
    [
        "the password is required, and the password field is too narrow",
        "the password is in 1password",
        "the password is `DB_PASSWORD2`, or the password is $PGPASSWORD",
        "the password is base64 encoded and the password is argon2id hashed",
        "limit the password to 12-character strings",
        "the cache key is user_id_v2_2024",
        "the primary key for orders is uuid7",
    ],
)
def test_talk_about_secrets_is_kept(sentence):
    assert redact_typed(sentence) == sentence


def test_it_reaches_no_queue_store_or_wrapup():
    said = f"remember: the db password is {PASSWORD}"
    assert find_lessons(said) == [] != find_lessons("remember: the db password is in the vault")
    assert PASSWORD not in status_line(said)
    with pytest.raises(UserError, match="secret"):
        MemoryStore().add(said)
