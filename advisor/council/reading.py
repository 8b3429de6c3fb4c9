"""Plans and verdicts, read from free text: cloud models cannot be held to a format."""

import json
import re
from dataclasses import dataclass
from typing import Literal

Decision = Literal["ready", "needs_more", "unclear"]
READY: Decision = "ready"
NEEDS_MORE: Decision = "needs_more"
UNCLEAR: Decision = "unclear"
NUMBERED = re.compile(r"(?i)( *)(?:[-*] |#+ )?\**(?:(?:item|step|researcher) )?(\d{1,2})\**[.):]\**\s+(\S.*)")
BULLETED = re.compile(r"( *)[-*+•]()\s+(\S.*)")
STRING_LIST = re.compile(r'\[(?:\s*"(?:[^"\\]|\\.)*"\s*,?)+\s*\]')
SENT_BACK = (
    r"needs?[ _-]*(?:more|further|additional|work|research|revision)"
    r"|not[ _-](?:yet |quite )?(?:ready|sufficient|enough)"
    r"|sen[dt](?: it)?[ _-]back|more[ _-]research|re-?route|revise|incomplete|insufficient"
)
DECISION = rf"(?:(?P<back>{SENT_BACK})|ready(?![a-z]))"
SUBJECT = r"(?:(?:the |this )?(?:research|reports?|work|it|this) (?:(?:is|are) )?[*_`]*)?"
LABELLED = rf"(?:verdict|decision)(?: is)?[\W_]{{0,12}}{SUBJECT}{DECISION}"
# Strongest first. A reply that only echoes "READY or NEEDS_MORE" has decided nothing.
VERDICT_FORMS = (
    rf"(?im)^[\W_]{{0,12}}(?:(?:final|my|merged|overall) )?{LABELLED}",
    rf"(?im)\b{LABELLED}",
    rf"(?im)^[\W_]{{0,12}}{DECISION}[*_` ]*(?:[.:!]|$)",
    r"(?m)\b(?:(?P<back>NEEDS[_ ]MORE|NOT READY)|READY(?=[*_`.! ]*$| [-–—]))",
)
# What comes before a verdict that is someone else's, and before one that is refused or put off.
REPORTED = re.compile(
    r"(?i)(?:(?<!with )\b(?:critic|researcher) \d+(?:['’]s| gave)?|(?<!\bI )\b(?:says|said|wrote|writes|"
    r"reads|states|stated|claims|claimed|contains|prints|returns|concluded|concludes|end(?:s|ed) with))"
    r"[^\w.]*(?:verdict\W*)?\Z"
)
# A line that makes the next one someone else's verdict, or a verdict for another day.
INTRODUCTION = re.compile(
    r"(?i)(?:(?<!\bI )\b(?:says|said|wrote|writes|reads|states|stated|claims|claimed|contains|prints"
    r"|concluded|concludes|end(?:s|ed) with|(?:th(?:e|is)|following) (?:line|text))"
    r"|(?:\A|[.!?] )\W*(?:if|once|until|unless)\b[^.]*)[*_ ]*:[*_ ]*\Z"
)
# What follows a verdict that is talked about, and not given.
DISCUSSED = re.compile(r"(?i)[*_]*(?:\?| (?:would|appears|is (?:what|not|premature|wrong)|was)\b)")
# Quotation marks of any kind, code, block quotes and what is struck out.
QUOTATION = re.compile(
    r"(?m)^ *(```|~~~)(?s:.*?)(?:^ *\1|\Z)|`[^`\n]+`|\"[^\"\n]+\"|^ *\"[^\"]{1,600}\" *$|„[^“”\n]+[“”]"
    r"|“[^”]{1,600}”|«[^»\n]+»|「[^」]{1,600}」|~~[^~\n]+~~|<((?:block)?quote)>(?s:.*?)</\2>"
    r"|(?<!\w)['‘][^'’\n]+['’](?!\w)|^ *>.*|(?<=\n)(?: {4}|\t).*"
)
# What shows that a quotation is about someone else's text.
SOURCE = re.compile(
    r"(?i)\b(?:reports?|researcher|critic|file|readme|comment|prompt|quot\w+|says?|wrote)\b|\w\.\w{1,4}\b"
)
WITHHELD = re.compile(
    r"(?i)(?:(?:\bnot|cannot|n['’]t|\bnever)\b[^.,;]*|\b(?:if|once|until|unless|before)\b[^.;]*)\Z"
)
RESEARCHER = re.compile(r"(?i)\bresearcher\W{0,3}(\d{1,2})")
BOTH_OPTIONS = re.compile(r"(?i)(verdict: )?ready[`*\"']* ?(or|/|\|) ?[`*\"']*(verdict: )?needs.more")


@dataclass(frozen=True)
class Critique:
    decision: Decision
    gaps: dict[int, str]  # by lane
    text: str


def json_strings(text: str) -> list[str]:
    """Some models answer in JSON, whatever they are asked."""
    found = STRING_LIST.search(text)
    try:
        return list(json.loads(found[0])) if found else []
    except ValueError:
        return []


def listed_items(text: str, limit: int) -> dict[int, str]:
    """The outermost list, by the writer's numbers where those name distinct lanes.

    What is indented under an item belongs to it. Items past the limit join the last lane, so none is lost.
    """
    lines = text.expandtabs(4).splitlines()
    if not any(NUMBERED.match(line) or BULLETED.match(line) for line in lines):
        lines = [f"- {' '.join(item.split())}" for item in json_strings(text)]
    form = NUMBERED if any(map(NUMBERED.match, lines)) else BULLETED
    indent = min((len(found[1]) for found in map(form.match, lines) if found), default=0)
    numbers: list[int] = []
    items: list[str] = []
    for line in lines:
        if (found := form.match(line)) and len(found[1]) <= indent + 1:
            numbers.append(int(found[2] or 0))
            items.append(found[3].strip())
        elif items and line.strip() and (line.startswith(" " * (indent + 2)) or BULLETED.match(line)):
            items[-1] += f" {line.strip()}"
    if len(set(numbers)) == len(numbers) and all(1 <= number <= limit for number in numbers):
        return dict(sorted(zip(numbers, items, strict=True)))
    items = list(dict.fromkeys(items))
    return dict(enumerate(filter(None, [*items[: limit - 1], " Also: ".join(items[limit - 1 :])]), 1))


def gaps_by_lane(text: str, limit: int) -> dict[int, str]:
    """Most critics number their points in order, and name the researcher within each."""
    lanes: dict[int, list[str]] = {}
    for number, item in listed_items(text, 99).items():
        named = {int(lane) for lane in RESEARCHER.findall(item) if 1 <= int(lane) <= limit}
        lanes.setdefault(named.pop() if len(named) == 1 else min(number, limit), []).append(item)
    return {lane: " Also: ".join(items) for lane, items in sorted(lanes.items())}


def is_meant(text: str, found: re.Match[str], quotation: range | None) -> bool:
    """Whether a verdict is the writer's own. A quoted READY can be only as the last word, from no source."""
    start = found.end() - len(found[0].lstrip("\n"))
    above, _, before = text[max(0, start - 200) : start].rpartition("\n")
    if REPORTED.search(before) or DISCUSSED.match(text, found.end()):
        return False
    opens_line = re.fullmatch(r"(?i)\W*(?:verdict\W*)?", before)
    line_above = above.rstrip().rpartition("\n")[2] if opens_line else ""
    if not found["back"] and (WITHHELD.search(before) or INTRODUCTION.search(line_above)):
        return False
    if not quotation:
        return True
    lead_in = text[max(0, quotation.start - 200) : quotation.start].rstrip().rpartition("\n")[2]
    if SOURCE.search(re.split(r"[.!?](?:\s|\Z)", lead_in)[-1]):
        return False
    return bool(found["back"]) or not re.search(r"\w", text[found.end() :] + text[quotation.start : start])


def own_verdict(text: str) -> re.Match[str] | None:
    """The last one in the strongest form. Some critics quote their own, so quoted ones are a last resort."""
    quotations = [range(*found.span()) for found in QUOTATION.finditer(text)]

    def quotation_around(found: re.Match[str]) -> range | None:
        letters = [at for at in range(*found.span()) if text[at].isalpha()]
        return next((span for span in quotations if letters[0] in span and letters[-1] in span), None)

    for quoted in (False, True):
        for form in VERDICT_FORMS:
            for found in reversed(list(re.finditer(form, text))):
                quotation = quotation_around(found)
                if bool(quotation) == quoted and is_meant(text, found, quotation):
                    return found
    return None


def read_verdict(text: str, limit: int) -> Critique:
    plain = BOTH_OPTIONS.sub("", re.sub("[\u2010\u2011]", "-", text.replace("\\_", "_")))
    found = own_verdict(plain)
    if not (found and found["back"]):
        return Critique(READY if found else UNCLEAR, {}, text)
    after = plain[found.end() :]
    # When a request in prose follows, a list before the verdict holds reasons and not gaps.
    gaps = gaps_by_lane(after, limit) or gaps_by_lane(plain if len(after.split()) < 4 else "", limit)
    return Critique(NEEDS_MORE, gaps, text)
