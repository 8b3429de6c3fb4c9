"""Messages between members: as a transcript shows them, in an inbox, and in the ledger of those sent.

Claude Code empties an inbox long before its owner sees the message. In between, only the ledger has it.
"""

import json
import re
import time
from zlib import crc32

from utils.jsontypes import JsonObject
from utils.state import StateEdit, read_state, session_state_path
from utils.teams.members import TeamMember, read_client_json
from utils.text import shorten
from utils.transcript.entries import text_at
from utils.transcript.reader import read_backward

LEDGER_LENGTH = 500
LEDGER_SECONDS = 6 * 3600
# A message is entered just after it is sent, so it can arrive this much earlier than the ledger says.
_LEDGER_DELAY_SECONDS = 5
_ENTRIES_ALWAYS_READ = 20  # whatever their timestamps, in case the clock was changed
_PROTOCOL_ENDINGS = (
    "_request",
    "_response",
    "_notification",
    "_approved",
    "_rejected",
    "_terminated",
    "_update",
)


def protocol_type(body: object) -> str:
    """The `type` of a protocol message, given as an object or as its JSON; "" for an ordinary message."""
    if isinstance(body, str) and body.lstrip().startswith("{"):
        try:
            body = json.loads(body)
        except (ValueError, RecursionError):
            return ""
    kind = text_at(body, "type") if isinstance(body, dict) else ""
    return kind if kind.endswith(_PROTOCOL_ENDINGS) or kind == "task_assignment" else ""


def member_name(address: str) -> str:
    """The name in `Reviewer`, `@reviewer` or `reviewer@team`."""
    return address.strip().lstrip("@").partition("@")[0].lower()


def delivered_messages(text: str) -> list[tuple[str, str]]:
    """The sender and body of each message in a transcript's `teammate` entry."""
    pattern = r'<teammate-message teammate_id="([^"]*)"(?:[^">]|"[^"]*")*>(.*)'
    blocks = (re.search(pattern, block, re.DOTALL) for block in text.split("</teammate-message>")[:-1])
    return [(member_name(block[1]), block[2].strip()) for block in blocks if block]


def _message_fingerprint(sender: str, body: str) -> str:
    """Of letters and digits alone, since Claude Code escapes markup on delivery."""
    letters = "".join(filter(str.isalnum, body))
    return f"{sender}:{crc32(letters.encode(errors='replace')):08x}"


def _ledger_path(team: str) -> str:
    return session_state_path(f"team-{team}", "messages.json")


def _ledger_item(sender: str, recipient: str, body: str) -> JsonObject:
    from utils.redact import redact

    return {
        "from": sender,
        "to": recipient,
        "preview": shorten(redact(body[:4000]), 200),
        "fingerprint": _message_fingerprint(sender, body),
        "at": round(time.time(), 3),
        "delivered": False,
    }


def note_sending(team: str, sender: str, recipient: str, under_way: bool) -> None:
    """Mark the time between a send's two hooks, when its message may be in neither inbox nor ledger."""
    with StateEdit(_ledger_path(team)) as ledger:
        marks = ledger.setdefault("sending", {}).setdefault(member_name(recipient), {})
        marks[member_name(sender)] = round(time.time(), 3) if under_way else 0


def await_sends_to(member: TeamMember) -> None:
    """Wait for what is being sent to `member` to reach the ledger. A refused send never does, so not long."""
    for _ in range(10 * _LEDGER_DELAY_SECONDS):
        marks = read_state(_ledger_path(member.team)).get("sending", {}).get(member_name(member.name), {})
        if time.time() - max(marks.values(), default=0) > _LEDGER_DELAY_SECONDS:
            return
        time.sleep(0.1)


def record_sent_message(team: str, sender: str, recipient: str, body: str) -> None:
    item = _ledger_item(member_name(sender), member_name(recipient), body)
    with StateEdit(_ledger_path(team)) as ledger:
        kept = [old for old in ledger.get("messages", []) if old["at"] > item["at"] - LEDGER_SECONDS]
        item["repeat"] = any(
            (old["to"], old["fingerprint"]) == (item["to"], item["fingerprint"]) for old in kept
        )
        ledger["messages"] = [*kept, item][-LEDGER_LENGTH:]


def _still_undelivered(items: list[JsonObject], transcript: str) -> list[JsonObject]:
    """Those that the transcript does not show, and would have to show had they arrived."""
    arrivals: list[tuple[str, float]] = []
    turn_ended_at = 0.0
    window_opens_at = 0.0  # when a long transcript's recent part begins
    first_sent = min(item["at"] for item in items) - _LEDGER_DELAY_SECONDS
    for count, entry in enumerate(read_backward(transcript)):
        if count >= _ENTRIES_ALWAYS_READ and entry.epoch_seconds < first_sent:
            window_opens_at = 0.0
            break
        if entry.kind == "teammate":
            bodies = reversed(delivered_messages(entry.text))
            arrivals += [(_message_fingerprint(*body), entry.epoch_seconds) for body in bodies]
        elif entry.kind in ("turn_end", "interrupt"):
            turn_ended_at = max(turn_ended_at, entry.epoch_seconds)
        window_opens_at = entry.epoch_seconds if entry.offset > 2**20 else 0.0
    left = []
    for item in items:
        earliest = item["at"] - _LEDGER_DELAY_SECONDS if item["repeat"] else 0
        arrival = next(
            (a for a in reversed(arrivals) if a[0] == item["fingerprint"] and a[1] >= earliest), None
        )
        if arrival:
            arrivals.remove(arrival)
        # One that outlasted a whole turn was lost or cleared, and waiting for it would never end.
        elif max(turn_ended_at, window_opens_at) < item["at"] + _LEDGER_DELAY_SECONDS:
            left.append(item)
    return left


def _unread_in_inbox(member: TeamMember) -> list[JsonObject]:
    inbox = read_client_json("teams", member.team, "inboxes", f"{member.name}.json")
    letters = [letter for letter in inbox if isinstance(letter, dict)] if isinstance(inbox, list) else []
    return [
        _ledger_item(member_name(text_at(letter, "from")), member.name, text_at(letter, "text"))
        for letter in letters
        if not (letter.get("read") or protocol_type(letter.get("text")))
    ]


def undelivered_messages(member: TeamMember) -> list[JsonObject]:
    """What was sent to `member` and has not reached it, oldest first. Arrivals are noted in the ledger."""
    path, name, oldest = _ledger_path(member.team), member_name(member.name), time.time() - LEDGER_SECONDS
    sent = read_state(path).get("messages", [])
    expected = [item for item in sent if item["to"] == name and not item["delivered"] and item["at"] > oldest]
    left = _still_undelivered(expected, member.transcript) if expected else []
    if len(left) < len(expected):
        with StateEdit(path) as ledger:
            for item in ledger.get("messages", []):
                item["delivered"] |= item in expected and item not in left
    known = {item["fingerprint"] for item in left}
    waiting = left + [item for item in _unread_in_inbox(member) if item["fingerprint"] not in known]
    return [item for item in waiting if item["from"] != name]
