"""A role's message thread, rebuilt from the database, for a later round or a follow-up to extend."""

from dataclasses import asdict, dataclass

from advisor.chat import Message, estimate_tokens
from advisor.council.ledger import Ledger, Node
from advisor.loop import LoopConfig, ToolRunner
from advisor.tools import RESULT_LIMITS, TOOL_SCHEMAS
from utils.jsontypes import JsonObject


@dataclass(frozen=True)
class Thread:
    messages: list[Message]
    tokens: int


def thread_after(ledger: Ledger, call: JsonObject) -> Thread:
    """The request of a `model_call` row, then its reply if one came."""
    messages = list(call["input"])
    if call["status"] != "ok":
        return Thread(messages, estimate_tokens(messages))
    reply, tokens = call["output"]["message"], call["prompt_tokens"] + call["output_tokens"]
    if not reply.get("tool_calls"):
        return Thread([*messages, reply], tokens or estimate_tokens([messages, reply]))
    # The run stopped between a reply and the next request. Every call needs a result.
    runs = ledger.events(node=call["node"], kind="tool_call", status="ok")

    def recorded(name: str, arguments: JsonObject) -> str:
        results = (run["output"] for run in runs if (run["tool"], run["input"]) == (name, arguments))
        return next(results, "Not run: the consultation stopped first.")

    messages += ToolRunner(recorded, LoopConfig(TOOL_SCHEMAS), None).exchange(reply, RESULT_LIMITS[1])
    return Thread(messages, estimate_tokens(messages))


def thread_before(ledger: Ledger, inherited: JsonObject, node: Node) -> Thread | None:
    """The node's lane as an earlier round left it, or else as the parent did."""
    query = """SELECT * FROM events WHERE kind = 'model_call' AND role = ? AND lane = ? AND round < ?
        ORDER BY id DESC LIMIT 1"""
    if calls := ledger.select(query, node.role, node.lane, node.round):
        return thread_after(ledger, calls[0])
    lanes = inherited.get("threads", {}).get(node.role, {})
    # A lane that the parent did not have starts from the nearest one that it had.
    for lane in (node.lane, node.lane.rstrip("abcdefghijklmnopqrstuvwxyz"), *sorted(lanes)):
        if lane in lanes:
            return Thread(**lanes[lane])
    return None


def final_threads(ledger: Ledger) -> JsonObject:
    """Each thread by role and lane, with those that this run inherited and did not use."""
    threads: JsonObject = ledger.inherited().get("threads", {})
    last_calls = "SELECT max(id) FROM events WHERE kind = 'model_call' GROUP BY role, lane"
    for call in ledger.select(f"SELECT * FROM events WHERE id IN ({last_calls})"):
        threads.setdefault(call["role"], {})[call["lane"]] = asdict(thread_after(ledger, call))
    return threads
