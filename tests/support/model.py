"""A scripted Messages API that plays the model for the real client.

A script is a list of turns. A turn is final text, one block (`bash`, `tool`), a list of blocks,
`reply(...)`, `api_error(status)`, or a function from the request to a turn. For subagents and
teammates give `{"main": [...], "MARKER": [...]}`: a conversation whose first message holds MARKER
is answered from that list. Scripted tool calls really run, so script only harmless ones.
"""

import json
import time
import uuid
from dataclasses import dataclass

from tests.support.loopback import LoopbackHandler, LoopbackServer

ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@dataclass
class Turn:
    blocks: tuple = ()
    stop_reason: str | None = None
    input_tokens: int = 100
    delay: float = 0.0
    status: int = 200
    message: str = ""
    headers: dict | None = None


def tool(name, /, **tool_input):
    return {"type": "tool_use", "name": name, "input": tool_input}


def bash(command, **more):
    return tool("Bash", command=command, **more)


def reply(*blocks, **options):
    """A turn with a chosen `stop_reason`, `delay`, or `input_tokens` (near the window, it compacts)."""
    return Turn(blocks, **options)


def api_error(status, message="scripted failure", headers=None):
    return Turn(status=status, message=message, headers=headers)


class ScriptedModel(LoopbackServer):
    def __init__(self, script):
        lanes = script if isinstance(script, dict) else {"main": script}
        self.lanes = {name: list(turns) for name, turns in lanes.items()}
        self.requests = []  # each with "_lane", the list that answered it, and "_at"
        self.other_paths = []
        super().__init__(MessagesHandler)

    def next_turn(self, body):
        users = [json.dumps(m) for m in body["messages"] if m["role"] == "user"] or [""]
        if not body.get("tools"):  # session titles and the like
            lane, turn = "side", "ok"
        elif "<summary> block" in users[-1]:
            lane, turn = "compact", "<summary>Scripted summary.</summary>"
        else:
            markers = (name for name in self.lanes if name not in ("main", "side", "compact"))
            lane, turn = next((name for name in markers if name in users[0]), "main"), "(script exhausted)"
        with self.lock:
            self.requests.append({**body, "_lane": lane, "_at": time.time()})
            if self.lanes.get(lane):
                turn = self.lanes[lane].pop(0)
        turn = turn(body) if callable(turn) else turn
        return turn if isinstance(turn, Turn) else Turn(turn if isinstance(turn, list) else [turn])


class MessagesHandler(LoopbackHandler):
    def do_GET(self):
        self.server.other_paths.append(f"{self.command} {self.path}")
        self.send(404, {})

    do_HEAD = do_CONNECT = do_GET  # this server is also the client's proxy, and refuses

    def do_POST(self):
        raw, path = self.body(), self.path.partition("?")[0]
        if path == "/v1/messages/count_tokens":
            self.send(200, {"input_tokens": 100})
        elif path == "/v1/messages":
            request = json.loads(raw)
            self.play(self.server.next_turn(request), request)
        else:
            self.do_GET()

    def play(self, turn, request):
        time.sleep(turn.delay)
        if turn.status != 200:
            error = {"type": ERROR_TYPES.get(turn.status, "api_error"), "message": turn.message}
            self.send(turn.status, {"type": "error", "error": error}, headers=turn.headers)
            return
        blocks = [
            {"type": "text", "text": b}
            if isinstance(b, str)
            else {"id": f"toolu_{uuid.uuid4().hex[:24]}", **b}
            for b in turn.blocks
        ]
        stop = turn.stop_reason or ("tool_use" if any("input" in b for b in blocks) else "end_turn")
        message = {
            "id": f"msg_{uuid.uuid4().hex[:24]}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [],
            "usage": {"input_tokens": turn.input_tokens, "output_tokens": 1},
        }
        if request.get("stream"):
            events = stream_events(message, blocks, stop)
            text = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
            self.send(200, text, "text/event-stream")
        else:
            self.send(200, {**message, "content": blocks, "stop_reason": stop})


def stream_events(message, blocks, stop_reason):
    yield {"type": "message_start", "message": message}
    for index, block in enumerate(blocks):
        if block["type"] == "tool_use":
            start = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            start, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "usage": {"output_tokens": 10}, "delta": {"stop_reason": stop_reason}}
    yield {"type": "message_stop"}
