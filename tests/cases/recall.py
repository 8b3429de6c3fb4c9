"""Model-written, model-labelled memories and prompts, and filler for a store of any size."""

import random
import re
import sysconfig
from functools import cache
from pathlib import Path

from utils.memory.record import Memory

# Each memory, with prompts that it should answer.
RELEVANT = {
    "Install packages with pnpm, never npm: the lock file is pnpm-lock.yaml.": [
        "npm install lodash",
        "can you install the zod package and wire it into the signup form",
    ],
    "Do not mock the database in integration tests. Use the testcontainers fixture.": [
        "write integration tests for the order repository",
        "should I mock the db here?",
    ],
    "Commit messages are imperative, under 60 characters, with no co-author trailer.": [
        "commit this",
        "looks good, write a commit message and push",
    ],
    "Alembic migrations must be reversible: always write the downgrade.": [
        "add an alembic migration for the new email column",
        "the downgrade of yesterday's migration fails",
    ],
    "Deploys to staging go through `make ship-staging`, which needs the VPN.": [
        "deploy this branch to staging",
        "why does make ship-staging hang?",
    ],
    "Money is stored as integer cents in billing/ledger.py. Never use floats for prices.": [
        "add a discount field to billing/ledger.py",
        "the prices are off by a cent after rounding",
    ],
    "Timestamps are UTC in the API. Convert to the user's timezone only in the frontend.": [
        "the timestamps show the wrong timezone on the dashboard",
        "add a created_at timestamp to the API response",
    ],
    "Stripe webhooks can arrive twice, so every handler checks the idempotency key.": [
        "handle the Stripe refund webhook",
        "we got duplicate charges from a webhook again, can you take a look at what is going on",
    ],
    "pg_dump 15 failed against the version 18 server in November; the conda build worked.": [
        "back up the database with pg-dump",
        "pg_dump: error: aborting because of server version mismatch",
    ],
    "Style components with Tailwind classes. No CSS modules or inline styles.": [
        "style the settings component to match the rest",
        "add some CSS so that the sidebar collapses",
    ],
    "Rebase feature branches onto main; merge commits are rejected by the server.": [
        "bring my feature branch up to date with main",
        "rebase and resolve the conflicts",
    ],
    "Log with structlog and never print. Do not log email addresses.": [
        "set up structlog in the worker",
        "add logging that prints the email address on a failed login",
    ],
    "The Redis cache key must include the tenant id, or customers see each other's data.": [
        "cache the report query in redis",
        "tenant A is seeing stale cached data",
    ],
    "Terraform changes need a reviewed plan before apply. State is in the infra bucket.": [
        "run terraform apply for the new queue",
        "add an S3 bucket to the terraform config",
    ],
    "Playwright tests are flaky when run in parallel on CI; pass --workers=1 there.": [
        "the playwright suite is flaky again",
        "CI fails randomly on the e2e tests, locally they pass",
    ],
    "Generated files under src/gen come from protobuf. Edit the .proto and run buf generate.": [
        "add a field to the user proto",
        "fix the type error in src/gen/user_pb.ts",
    ],
    "Every user-facing string goes through i18n, with German and French translations.": [
        "add a German translation for the banner",
        "the i18n key for the checkout button is missing",
    ],
    "Celery tasks take ids as arguments, never ORM objects.": [
        "move the invoice export into a celery task",
        "Celery says the object is not JSON serializable",
    ],
    "Bump the version in pyproject.toml and update CHANGELOG.md before tagging a release.": [
        "cut a release and tag it",
        "update the changelog",
    ],
    "The Dockerfile stays on debian-slim because Alpine broke the numpy wheels.": [
        "switch the Dockerfile to alpine to make the image smaller",
        "the numpy wheel fails to build in docker",
    ],
}

# None of the memories above helps with these, though most share a word with one.
UNRELATED = """
yes
ok go ahead
continue
thanks, that works!
try again
what do you think?
no, the other one
can you make it a bit shorter
looks good to me, carry on with the next step
what time is it in Tokyo right now?
write a haiku about the ocean at night
give me a recipe for a quick dinner with rice and eggs
who won the world cup in 1998?
plan a three day trip to Lisbon for a family with small children
explain the difference between a mutex and a semaphore
fix the bug
add a new file for this
please read the code and tell me what it does
rename that function to something clearer
why is this so slow?
I don't understand the last change, can you explain it step by step
make the button blue
the user list is empty on the first page
remove the unused variable
sort the table by name
that is still wrong, look at the error again
summarise what we did today
undo your last edit
split this long function into smaller ones
what are the main risks of this approach?
show me the first ten lines of the file
let's take a break and pick this up tomorrow
the server is slow this morning, is anything running?
use a dictionary instead of two lists
how many characters are in this sentence?
keep the state of the game in one object
apply the same change to the other two places
check whether the door sensor reading is in range
update the phone number on the contact page
is there a simpler way to write this loop?
move the logo to the left and make the header smaller
I need a birthday message for my sister, something warm and not too long
the animation stutters when I scroll on my phone
draw a diagram of how the pieces fit together
our customers keep asking for a dark theme, how hard would that be?
give me three names for a coffee shop
review the plan and tell me if anything is missing
the dropdown closes as soon as I click on it, and the arrow keys do nothing
write a regex that matches UK postcodes
what does the borrow checker complain about here?
Kannst du bitte die Überschrift größer machen?
implement binary search over the sorted array and return the position
can you add a tooltip to the avatar that shows the full name
the chart legend overlaps the axis labels when the window is narrow
stop, that's not what I asked for
I've been thinking about the onboarding flow. People drop off at the second screen, probably because we ask for too much at once. Could you split it in two, keep the progress bar, and make the back button work?
""".strip().splitlines()  # noqa: E501


def paraphrases():
    """(a memory, its triggers, a prompt that the ranking was tuned on, one that it was not)."""
    lines = Path(__file__).with_name("paraphrases.txt").read_text(encoding="utf-8").splitlines()
    rows = (line.split(" | ") for line in lines if not line.startswith("#"))
    return [(text, triggers.split(", "), tuned, unseen) for text, triggers, tuned, unseen in rows]


def crossed_paraphrases():
    """Two sets of (a memory, its triggers, a prompt), whose triggers and prompts were written apart."""
    lines = Path(__file__).with_name("paraphrases_blind.txt").read_text(encoding="utf-8").splitlines()
    blind = [line.split(" | ") for line in lines if not line.startswith("#")]
    pairs = list(zip(paraphrases(), blind, strict=True))
    return {
        "blind prompts": [(text, triggers, prompt) for (text, triggers, _, _), (_, prompt) in pairs],
        "blind triggers": [(text, words.split(", "), prompt) for (text, _, _, prompt), (words, _) in pairs],
    }


@cache
def library_sentences():
    """Real technical prose: the first sentences of the standard library's docstrings and comments."""
    library = Path(sysconfig.get_path("stdlib"))
    files = sorted([*library.glob("*.py"), *library.glob("*/*.py")])
    texts = (path.read_text("utf-8", "replace") for path in files if path.parent.name != "test")
    found = (re.findall(r'(?:"""|# |\.  )([A-Z][a-z]+ [^".]{25,200}\.)[\s"]', text) for text in texts)
    return sorted({" ".join(sentence.replace("#", "").split()) for group in found for sentence in group})


def filler(count, project=""):
    sentences, pick = library_sentences(), random.Random(7)
    texts = pick.sample(sentences, min(count, len(sentences)))
    texts += [" ".join(pick.sample(sentences, 2)) for _ in range(count - len(texts))]
    return [
        Memory(f"f{n:011}", text, project, "2026-01-01T00:00:00Z", "filler") for n, text in enumerate(texts)
    ]
