"""The `hookrack allow` command that `log`, `explain` and `replay` print beside a refusal."""

import hashlib
import shlex

from utils.danger.context import GuardContext
from utils.danger.rules import ALWAYS_ASKED_RULES
from utils.journal import JOURNAL_FIELD_LENGTH
from utils.jsontypes import JsonObject
from utils.protocol import Event
from utils.rules.exceptions import exception_call
from utils.text import printable


def decision_id(line: JsonObject) -> str:
    """A short name for a line of the log, which stays the same as the log grows."""
    return hashlib.sha256(ascii((line["at"], line.get("subject"))).encode()).hexdigest()[:7]


def never_excused(rule: str) -> str:
    return (
        f"{rule} is never excused in advance, since it guards the machine or hookrack itself. "
        "Run the command yourself, or answer when the agent asks."
    )


def why_not_excusable(decision: JsonObject) -> str:
    """Empty for a logged decision that `hookrack allow` can act on."""
    if decision["action"] not in ("deny", "ask"):
        return "That entry of the log is not a refusal."
    if decision["hook"] != "security_guard":
        return f"That refusal came from {decision['hook']}, and only security_guard's can be excused."
    if decision["rule"] in ALWAYS_ASKED_RULES:
        return never_excused(decision["rule"])
    if not 0 < len(decision["subject"]) < JOURNAL_FIELD_LENGTH:
        return "The log does not hold all of that call. Give it with --command or --path."
    return ""


def offer_for_logged(decision: JsonObject) -> str:
    return "" if why_not_excusable(decision) else f"hookrack allow {decision['id']}"


def offer_for_call(event: Event, context: GuardContext, rule: str = "") -> str:
    """With `rule`, for a past call: it names the folder, and the rule in case that no longer fires."""
    call = exception_call(event)
    if not ALWAYS_ASKED_RULES.isdisjoint(found.rule for found in context.findings):
        return ""
    words = ["hookrack", "allow", *(["--cwd", event.cwd, "--rule", rule] if rule else [])]
    offer = shlex.join(words + [word for key, value in call.items() for word in (f"--{key}", value)])
    return offer if len(offer) < JOURNAL_FIELD_LENGTH and printable(offer) == offer else ""
