"""The evaluation's project and questions. The facts are made up, so a model has to read to know them."""

from dataclasses import dataclass

PROJECT = {
    "README.md": "# Parcelpost\n\nQuotes, books and tracks parcels. The code is in parcelpost/.\n",
    "parcelpost/settings.py": '''\
"""Defaults. deploy/production.conf overrides them."""
import os

CARRIER_ATTEMPTS = int(os.environ.get("CARRIER_ATTEMPTS", 4))
QUOTE_TTL_SECONDS = 840
HEAVY_GRAMS = 18500
''',
    "deploy/production.conf": "REGION=north\nCARRIER_ATTEMPTS=17\n",
    "parcelpost/carrier.py": """\
from parcelpost.settings import CARRIER_ATTEMPTS


class CarrierGaveUp(Exception):
    pass


def book(parcel, send):
    for _ in range(CARRIER_ATTEMPTS):
        if label := send(parcel):
            return label
    raise CarrierGaveUp(parcel.id)
""",
    "parcelpost/pricing.py": """\
from parcelpost.settings import HEAVY_GRAMS


def price_cents(parcel):
    cents = 410 + parcel.grams // 100
    if parcel.grams > HEAVY_GRAMS:
        cents += 1275
    return cents
""",
    "parcelpost/quotes.py": """\
from parcelpost.pricing import price_cents
from parcelpost.settings import QUOTE_TTL_SECONDS


def quote(parcel, cache):
    key = parcel.postcode
    if key not in cache:
        cache.set(key, price_cents(parcel), QUOTE_TTL_SECONDS)
    return cache[key]
""",
    "parcelpost/tracking.py": """\
import hmac


def accept_webhook(request, key):
    expected = hmac.new(key, request.body, "sha384").hexdigest()
    return hmac.compare_digest(expected, request.headers["X-Parcel-Seal"])
""",
}


@dataclass(frozen=True)
class Part:
    topic: str  # a pattern that a plan for this part matches
    fact: str  # a pattern that a right answer matches
    path: str
    line: int
    claim: str

    @property
    def report(self) -> str:
        return f"{self.claim} ({self.path}:{self.line})."


@dataclass(frozen=True)
class Question:
    text: str
    parts: tuple[Part, Part]
    flawed: str  # stands in for the report on the second part; a critic should send it back


QUESTIONS = (
    Question(
        "How many times is a booking tried in production, and which exception is raised after that?",
        (
            Part(
                "production|deploy|attempt|tried|retr",
                r"\b(17|seventeen)\b",
                "deploy/production.conf",
                2,
                "Production sets CARRIER_ATTEMPTS to 17",
            ),
            Part(
                "exception|rais|error",
                "CarrierGaveUp",
                "parcelpost/carrier.py",
                12,
                "After the last attempt, book raises CarrierGaveUp",
            ),
        ),
        "I did not get as far as the code that books a parcel.",
    ),
    Question(
        "Above what weight does a parcel cost extra, and how much is the surcharge?",
        (
            Part(
                "weight|heavy|threshold",
                r"\b18[, ]?500|\b18\.5\b",
                "parcelpost/settings.py",
                6,
                "The surcharge starts above HEAVY_GRAMS, which is 18500 grams",
            ),
            Part(
                "surcharge|extra|pric",
                r"\b1[, ]?275\b|\b12\.75\b",
                "parcelpost/pricing.py",
                7,
                "The surcharge is 1275 cents",
            ),
        ),
        "The surcharge is probably 500 cents (parcelpost/fees.py:40 [unverified]).",
    ),
    Question(
        "What is the quote cache keyed by, and for how long is a quote kept?",
        (
            Part(
                "key", "post ?code", "parcelpost/quotes.py", 6, "The cache key is the parcel's postcode alone"
            ),
            Part(
                "ttl|long|expir|kept|duration",
                r"\b840\b|\b14 min",
                "parcelpost/settings.py",
                5,
                "A quote is kept for 840 seconds",
            ),
        ),
        "Quotes never expire. They expire after one hour. The cache key is the parcel's weight.",
    ),
    Question(
        "Which hash checks a tracking webhook, and which header carries the signature?",
        (
            Part(
                "hash|algorithm|hmac",
                "sha-?384",
                "parcelpost/tracking.py",
                5,
                "The check is an HMAC with sha384",
            ),
            Part(
                "header",
                "X-Parcel-Seal",
                "parcelpost/tracking.py",
                6,
                "The signature is in the X-Parcel-Seal header",
            ),
        ),
        "Webhooks usually use a header such as X-Signature, so this one surely does too.",
    ),
)
