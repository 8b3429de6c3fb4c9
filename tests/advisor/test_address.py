"""Every spelling of OLLAMA_HOST. Nothing here connects."""

import random

import pytest

from advisor.address import server_url
from advisor.client import OllamaClient
from advisor.errors import AdvisorError


@pytest.mark.parametrize(
    ("spelling", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("box", "http://box:11434"),
        ("box:1234", "http://box:1234"),
        ("box:1234/", "http://box:1234"),
        (":1234", "http://127.0.0.1:1234"),
        (' " box:1234 " ', "http://box:1234"),
        ("'box'\r\n", "http://box:11434"),
        ("http://box", "http://box:80"),
        ("HTTPS://Box", "https://box:443"),
        ("https://box:8443/llm/", "https://box:8443/llm"),
        ("box/llm", "http://box:11434/llm"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("http://0.0.0.0:99", "http://127.0.0.1:99"),
        ("::", "http://[::1]:11434"),
        ("[::]:99", "http://[::1]:99"),
        ("[2001:db8::1]", "http://[2001:db8::1]:11434"),
        ("2001:db8::1", "http://[2001:db8::1]:11434"),
        ("ollama.com", "https://ollama.com:443"),
        ("ollama.com/", "https://ollama.com:443"),
        ("https://me:pw@box", "https://me:pw@box:443"),
    ],
)
def test_spellings(spelling, url):
    assert server_url(spelling) == url


@pytest.mark.parametrize("spelling", ["box:port", "box:70000", "ftp://box", "two words", "[::1", "a\tb"])
def test_what_is_no_address_is_refused(spelling):
    with pytest.raises(AdvisorError, match="OLLAMA_HOST"):
        server_url(spelling)


def test_a_password_stays_out_of_the_address_that_messages_show():
    assert OllamaClient("http://me:pw@127.0.0.1:99").address == "http://127.0.0.1:99"


def test_any_text_gives_a_stable_url_or_a_refusal():
    chance = random.Random(1)
    parts = ["http://", "box", ":", "99", "/", "[", "]", "::", "'", " ", "0.0.0.0", "é", "@"]
    accepted = 0
    for _ in range(2000):
        try:
            url = server_url("".join(chance.choices(parts, k=chance.randrange(5))))
        except AdvisorError:
            continue
        accepted += 1
        assert url.startswith("http://") and not url.endswith("/")
    assert accepted > 500
