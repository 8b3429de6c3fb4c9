"""Plans and verdicts, read from free text: cloud models cannot be held to a format."""

import json
import re
from dataclasses import dataclass

READY, NEEDS_MORE, UNCLEAR = "ready", "needs_more", "unclear"
# Some templates open the tag themselves. A quoted tag is one that the text is talking about.
THINKING = re.compile(r"(?is)\A(?:\s*<think(?:ing)?>.*?|(?:(?!<think).)*?(?<![`'\" (]))</think(?:ing)?>")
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
# What comes before a verdict that is another critic's, and before one that is refused or put off.
QUOTED = re.compile(r"(?i)(?<!with )\bcritic \d+(?:['’]s| says| said| gave)?[^\w.]*(?:verdict\W*)?\Z")
WITHHELD = re.compile(
    r"(?i)(?:(?:\bnot|cannot|n['’]t|\bnever)\b[^.,;]*|\b(?:if|once|until|unless|before)\b[^.;]*)\Z"
)
RESEARCHER = re.compile(r"(?i)\bresearcher\W{0,3}(\d{1,2})")
BOTH_OPTIONS = re.compile(r"(?i)(verdict: )?ready[`*\"']* ?(or|/|\|) ?[`*\"']*(verdict: )?needs.more")


@dataclass(frozen=True)
class Verdict:
    decision: str
    gaps: dict[int, str]  # by lane
    text: str


def without_thinking(text: str) -> str:
    return THINKING.sub("", text).strip() or text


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


def read_verdict(text: str, limit: int) -> Verdict:
    plain = BOTH_OPTIONS.sub("", re.sub("[\u2010\u2011]", "-", text.replace("\\_", "_")))

    def is_meant(found: re.Match[str]) -> bool:
        before = plain[max(0, found.start() - 200) : found.start()].rpartition("\n")[2]
        return not (QUOTED.search(before) or (not found["back"] and WITHHELD.search(before)))

    for form in VERDICT_FORMS:
        if found := list(filter(is_meant, re.finditer(form, plain))):
            if not found[-1]["back"]:
                return Verdict(READY, {}, text)
            after = plain[found[-1].end() :]
            # When a request in prose follows, a list before the verdict holds reasons and not gaps.
            gaps = gaps_by_lane(after, limit) or gaps_by_lane(plain if len(after.split()) < 4 else "", limit)
            return Verdict(NEEDS_MORE, gaps, text)
    return Verdict(UNCLEAR, {}, text)
