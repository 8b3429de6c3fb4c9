"""The prose check: ways of talking oneself out of the work, each with its correction."""

import re

from utils.jsontypes import JsonObject
from utils.stops.markdown import prose_lines

EXCUSE_RULES: JsonObject = {
    "disowning": {
        "pattern": (
            r"\bpre-?existing (?:\w+ ){0,2}(?:issue|failure|error|bug|problem)"
            r"|\b(?:failure|error|issue|bug|problem)s? (?:\S+ ){0,3}(?:is|are|was|were|seems?"
            r"|looks?) pre-?existing|\b(?:unrelated to|not (?:related to|caused by|from|due to"
            r"|introduced by)) (?:my|our|these|this) (?:changes?|work|edits?)"
            r"|\bnot my (?:problem|fault|responsibility|bug)|\b(?:was|were) already (?:failing|broken)"
        ),
        "correction": "Fix the failure, or show evidence that it was there before and say what causes it.",
    },
    "session_length": {
        "pattern": (
            r"\b(?:session|conversation|context) (?:is|has) (?:been )?(?:getting|gotten|grown|become"
            r"|running) (?:\w+ )?(?:long|large|full|low)|\brunning (?:low on|out of) (?:context|tokens)"
            r"|\b(?:continue|resume|finish|pick (?:\w+ )?up)\b[^.]{0,40} in a (?:new|fresh) (?:session"
            r"|conversation)|\b(?:good|natural) (?:stopping point|(?:place|point) to (?:stop|pause))"
            r"|\b(?:given|due to) the length of (?:this|the|our) (?:session|conversation)"
        ),
        "correction": "Claude Code compacts a long session by itself. Carry on with the task.",
    },
    "deferring": {
        "pattern": (
            r"\b(?:leave|leaving|left|defer|deferring|deferred|save|saving)\b[^.]{0,50} (?:for|to|as"
            r"|until) (?:later|(?:a |the )?(?:future|follow-?up|later|next (?:session|pr)"
            r"|separate (?:pr|task)|exercise))|\b(?:can|could|will) be (?:done|added|addressed|handled"
            r"|fixed|implemented) (?:later|in a (?:follow-?up|future|later|separate))"
        ),
        "correction": "If it was part of the request, do it now. If something prevents that, say what.",
    },
    "asking_leave": {
        "pattern": (
            r"\b(?:(?:should|shall|may) i|(?:want|like) me to|ok(?:ay)? to|ready (?:for me )?to) "
            r"(?:continue|proceed|keep going|carry on|go on|move on)\b[^.?]{0,80}\?"
            r"|\blet me know (?:if|when|whether) (?:you(?:'d like| would like| want) me to|i should) "
            r"(?:continue|proceed|keep going)"
        ),
        "correction": "You were asked to do the whole task. Continue, unless the user must really decide.",
    },
}


def excuse_rules_problem(rules: JsonObject) -> str | None:
    """What is wrong with a person's `prose_rules`."""
    for name, rule in rules.items():
        if rule is False:
            continue
        needed = set() if name in EXCUSE_RULES else {"pattern", "correction"}
        if not (
            isinstance(rule, dict)
            and needed <= rule.keys() <= {"pattern", "correction"}
            and all(isinstance(value, str) and value for value in rule.values())
        ):
            return f'must give {name} as false, or as {{"pattern": "...", "correction": "..."}}'
        try:
            re.compile(rule.get("pattern", ""))
        except (re.error, OverflowError, RecursionError) as error:
            return f"has a pattern for {name} that is not a regular expression ({error})"
    return None


def find_excuse(message: str, own_rules: JsonObject) -> tuple[str, str, str] | None:
    """The first rule that the agent's own words match: its name, those words, and the correction."""
    from unicodedata import normalize

    prose = normalize("NFC", "\n".join(line.text for line in prose_lines(message, 200)))
    for name in EXCUSE_RULES | own_rules:
        if own_rules.get(name) is False:
            continue
        rule = EXCUSE_RULES.get(name, {}) | own_rules.get(name, {})
        pattern = normalize("NFC", rule["pattern"]).replace("’", "'")
        for found in re.finditer(pattern, prose, re.IGNORECASE):
            # "I also fixed a pre-existing bug" owns it.
            lead_up = prose[max(0, found.start() - 40) : found.start()]
            if not re.search(r"\b(?:fixed|resolved|no|nothing)\b[^.,;\n]*$", lead_up):
                return name, found[0], rule["correction"]
    return None
