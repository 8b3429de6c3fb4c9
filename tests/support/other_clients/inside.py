"""One run of a client against a scripted model, inside namespaces in which only loopback exists.

It is started as `inside.py JOB_FILE`, and replaces the job with the outcome. The model speaks three wire
formats: OpenAI's two and Gemini's.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 18080  # every run has a network to itself, so one port serves all


def _responses_events(turn, call_id):
    if "tool" not in turn:
        content = [{"type": "output_text", "text": turn["text"], "annotations": []}]
        item = {"type": "message", "role": "assistant", "content": content}
    elif isinstance(turn["arguments"], str):
        item = {"type": "custom_tool_call", "input": turn["arguments"]}
    else:
        item = {"type": "function_call", "arguments": json.dumps(turn["arguments"])}
    item |= {"id": f"item_{call_id}", "status": "completed"}
    if "tool" in turn:
        item |= {"name": turn["tool"], "call_id": call_id}
    usage = {"input_tokens": 100, "output_tokens": 1, "total_tokens": 101}
    response = {"id": f"resp_{call_id}", "object": "response", "created_at": 0, "model": "scripted"}
    return [
        {"type": "response.created", "response": response | {"output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {
            "type": "response.completed",
            "response": response | {"status": "completed", "output": [item], "usage": usage},
        },
    ]


def _chat_completion(turn, call_id, streamed):
    message, finish = {"role": "assistant", "content": turn.get("text")}, "stop"
    if "tool" in turn:
        function = {"name": turn["tool"], "arguments": json.dumps(turn["arguments"])}
        message["tool_calls"] = [{"index": 0, "id": call_id, "type": "function", "function": function}]
        finish = "tool_calls"
    return {
        "id": call_id,
        "object": "chat.completion.chunk" if streamed else "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, "delta" if streamed else "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 1, "total_tokens": 101},
    }


def _gemini_content(turn):
    call = {"functionCall": {"name": turn.get("tool"), "args": turn.get("arguments")}}
    part = call if "tool" in turn else {"text": turn["text"]}
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 100, "totalTokenCount": 101},
    }


def _is_main_turn(body):
    """Titles and summaries come without tools, or with a schema, and must not use up the script."""
    if body.get("text", {}).get("format", {}).get("type") == "json_schema":
        return False
    return any(part.get("tools") for part in [body, *body.get("input", [])])


class ModelHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _send(self, status, content_type, text):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def _json(self, value, status=200):
        self._send(status, "application/json", json.dumps(value))

    def _stream(self, events, end=""):
        self._send(200, "text/event-stream", "".join(f"data: {json.dumps(e)}\n\n" for e in events) + end)

    def do_GET(self):
        self.server.requests.append({"path": self.path, "body": {}, "scripted": False})
        self._json({"error": {"message": "not scripted"}}, 404)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        scripted, script = _is_main_turn(body), self.server.script
        self.server.requests.append({"path": self.path, "body": body, "scripted": scripted})
        turn = {"text": "A title"}
        if scripted:
            turn = script.pop(0) if script else {"text": "The script has ended."}
        call_id = f"call_{len(self.server.requests)}"
        if self.path.endswith("/responses"):
            events = _responses_events(turn, call_id)
            self._stream(events) if body.get("stream") else self._json(events[-1]["response"])
        elif self.path.endswith("/chat/completions"):
            answer = _chat_completion(turn, call_id, body.get("stream"))
            self._stream([answer], "data: [DONE]\n\n") if body.get("stream") else self._json(answer)
        elif ":countTokens" in self.path:
            self._json({"totalTokens": 100})
        elif ":streamGenerateContent" in self.path:
            self._stream([_gemini_content(turn)])
        else:
            self._json(_gemini_content(turn))


def tool_results(body):
    """(call id, text) for each tool result in a request, whichever the wire format."""
    for item in body.get("input", []) + body.get("messages", []):
        if item.get("role") == "tool" or item.get("type", "").endswith("_call_output"):
            yield item.get("call_id") or item["tool_call_id"], item.get("output", item.get("content"))
    for place, content in enumerate(body.get("contents", [])):
        for part in content["parts"]:
            if result := part.get("functionResponse"):
                yield result.get("id", place), result["response"]


def _raise_loopback():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("Refusing to start a client: this network namespace has more than loopback.")
    set_flags, up = 0x8914, 0x1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def main(job_file):
    _raise_loopback()
    job = json.loads(job_file.read_bytes())
    server = ThreadingHTTPServer(("127.0.0.1", PORT), ModelHandler)
    server.script, server.requests = job["script"], []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    output = job_file.with_suffix(".log")  # not a pipe, which a client's daemon would hold open
    with output.open("wb") as log:
        done = subprocess.run(job["argv"], stdin=subprocess.DEVNULL, stdout=log, stderr=log, timeout=240)
    outcome = {"status": done.returncode, "output": output.read_text(errors="replace")}
    job_file.write_text(json.dumps(outcome | {"requests": server.requests}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
