"""`serve`: an OpenAI-compatible server that gives any client the advisor's grounding and tools."""

import hmac
import json
import select
import socket
from collections.abc import Callable
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from advisor.answering import Advisor, LiveText
from advisor.choice import chat_model, local_models
from advisor.client import OllamaClient, tagged
from advisor.errors import AdvisorError
from advisor.openai_format import Completion, CompletionRequest, refusal
from advisor.preferences import load_preferences
from advisor.project import Project
from utils.errors import UserError
from utils.jsontypes import JsonObject

DEFAULT_MODEL = "advisor"  # stands for whichever model `turn` would use
BODY_BYTES_LIMIT = 16 * 2**20
# Any other failure is Ollama's, and a 502.
STATUSES = {
    "bad_input": 400,
    "bad_request": 400,
    "overflow": 400,
    "length": 400,
    "bad_token": 401,
    "no_route": 404,
    "unknown_model": 404,
    "too_large": 413,
    "quota": 429,
    "timeout": 504,
}


class GroundingProxy(ThreadingHTTPServer):
    """On loopback only, and only for the holder of the token, since it reads files."""

    request_queue_size = 64

    def __init__(self, port: int, token: str, root: str, client: OllamaClient) -> None:
        super().__init__(("127.0.0.1", port), ProxyHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.token = token
        self.root = root
        self.client = client


class ProxyHandler(BaseHTTPRequestHandler):
    server: GroundingProxy
    timeout = 60
    streaming = False

    def do_GET(self) -> None:
        self.serve("/v1/models", self.list_models)

    def do_POST(self) -> None:
        self.serve("/v1/chat/completions", self.complete)

    def serve(self, route: str, respond: Callable[[], None]) -> None:
        try:
            self.admit(route)
            respond()
        except (UserError, OSError) as error:
            try:
                self.send_failure(error)
            except OSError:
                self.log_message("the caller has left")

    def admit(self, route: str) -> None:
        scheme, _, token = self.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(token.encode(), self.server.token.encode()):
            raise AdvisorError("bad_token", "Give the token that `serve` printed as the API key.")
        if self.path.partition("?")[0].rstrip("/") != route:
            raise AdvisorError("no_route", "There are GET /v1/models and POST /v1/chat/completions.")

    def list_models(self) -> None:
        local = [m.name for m in local_models(self.server.client) if "completion" in m.capabilities]
        names = {tagged(n): n for n in (DEFAULT_MODEL, load_preferences().model, *local) if n}.values()
        models = [{"id": name, "object": "model", "created": 0, "owned_by": "ollama"} for name in names]
        self.send_json(200, {"object": "list", "data": models})

    def complete(self) -> None:
        request = CompletionRequest(self.read_body())
        shared, preferences = self.server.client, load_preferences()
        client = shared.with_retry_policy(replace(shared.retries, is_abandoned=self.caller_has_left))
        model = chat_model(client, preferences, "" if request.model == DEFAULT_MODEL else request.model)
        advisor = Advisor(client, client.loaded(model), Project(self.server.root), preferences.tools)
        completion = Completion(model.name)

        def send_text(text: str) -> None:
            opening = {} if self.streaming else {"role": "assistant"}
            self.send_event(json.dumps(completion.chunk({**opening, "content": text})))

        system = "\n\n".join([advisor.system_prompt(), *request.instructions])
        live = LiveText(send_text, can_restart=False) if request.stream else None
        result = advisor.answer(system, request.messages, options=request.options, live=live)
        if not request.stream:
            self.send_json(200, completion.whole(result))
            return
        for event in (*map(json.dumps, completion.last_chunks(result, request.wants_usage)), "[DONE]"):
            self.send_event(event)

    def caller_has_left(self) -> bool:
        try:
            readable, _, _ = select.select([self.connection], [], [], 0)
            return bool(readable) and not self.connection.recv(1, socket.MSG_PEEK)
        except OSError:
            return True

    def read_body(self) -> bytes:
        length = self.headers.get("content-length", "")
        if not length.isdecimal():
            raise refusal("The request needs a Content-Length.")
        if float(length) > BODY_BYTES_LIMIT:
            raise AdvisorError("too_large", f"A request is limited to {BODY_BYTES_LIMIT >> 20} MB.")
        return self.rfile.read(int(length))

    def send_failure(self, error: Exception) -> None:
        kind = error.kind if isinstance(error, AdvisorError) else "bad_setup"
        code = "context_length_exceeded" if kind == "overflow" else kind
        body = {"error": {"message": str(error), "type": kind, "code": code}}
        if self.streaming:
            self.send_event(json.dumps(body))
        else:
            self.send_json(STATUSES.get(kind, 502), body)

    def send_json(self, status: int, body: JsonObject) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.send_header("x-should-retry", "false")  # what was worth retrying has been
        self.end_headers()
        self.wfile.write(data)

    def send_event(self, data: str) -> None:
        # The status waits for the first words, so that an early failure gets a proper one.
        if not self.streaming:
            self.streaming = True
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.send_header("cache-control", "no-cache")
            self.end_headers()
        self.wfile.write(f"data: {data}\n\n".encode())
