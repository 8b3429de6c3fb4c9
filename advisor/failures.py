"""Turning what Ollama says when it fails into a kind, its own words and a remedy."""

import json
import re
import time
from email.utils import parsedate_to_datetime

import httpx

from advisor.errors import RAISE_THE_WINDOW, AdvisorError, ErrorKind
from utils.text import shorten

TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
# Versions word this differently. Go's "context deadline exceeded" is a timeout, about another context.
OVERFLOW = (
    r"(?i)(?<!timeout )(?<!deadline )exceed[^:;]{0,40}context(?! (deadline|cancel))"
    r"|context[ _](length|window|size|limit).{0,40}exceed"
    r"|maximum context length|(prompt|input) (is )?(too long|longer than)"
)
# What the parsers of the tool-call formats say, in Ollama's words or those of Go's XML and JSON readers.
GARBLED_CALL = (
    r"(?i)\bpars(e|er|ing)\b|syntax error|unmarshal|invalid character|\b(xml|json)\b|tool.?call"
    r"|expected element|function name|\AEOF\Z"
)
ERROR_BODY_BYTES = 2**16
ERROR_BODY_SECONDS = 5.0  # the status says most of it
SPENT_QUOTA = r"(?i)usage limit|quota"


def out_of_time() -> AdvisorError:
    return AdvisorError(
        "timeout", "Ollama did not finish in time.", "Raise --timeout, or use a faster model."
    )


def retry_after_seconds(header: str) -> float:
    try:
        return float(header) if header.isdigit() else parsedate_to_datetime(header).timestamp() - time.time()
    except ValueError:
        return 0.0


def error_body(response: httpx.Response) -> str:
    data, deadline = b"", time.monotonic() + ERROR_BODY_SECONDS
    for piece in response.iter_bytes():
        data += piece
        if len(data) > ERROR_BODY_BYTES or time.monotonic() > deadline:
            break
    return data.decode(errors="replace")


def response_failure(response: httpx.Response, model: str, cloud: bool, may_call: bool) -> AdvisorError:
    text = error_body(response)
    try:
        body = json.loads(text)
        words = f"{body['error']} {body.get('signin_url', '')}".strip()
    except (ValueError, LookupError, TypeError, RecursionError):  # a proxy's page
        words, may_call = text.strip() or response.reason_phrase, False
    error = server_failure(response.status_code, words, model, cloud, may_call)
    error.retry_after = retry_after_seconds(response.headers.get("retry-after", ""))
    return error


def server_failure(status: int, words: str, model: str, cloud: bool, may_call: bool) -> AdvisorError:
    """`may_call` is whether the request offered tools."""
    kind: ErrorKind
    if status in (400, 413, 500) and re.search(OVERFLOW, words):
        kind, remedy = "overflow", RAISE_THE_WINDOW
    elif (cloud or status == 429) and re.search(SPENT_QUOTA, words):
        kind, remedy = "quota", "Wait for the quota to renew, or choose a local model with set-model."
    elif status == 500 and "JSON schema" in words:
        kind, remedy = "bad_request", "Correct the schema."
    elif status in (400, 500) and may_call and re.search(GARBLED_CALL, words):
        kind, remedy = "empty_reply", "It could not read the model's tool call. Try a larger model."
    elif status == 500 and not cloud:
        kind, remedy = "runner_failed", "See Ollama's log. If memory is short, use a smaller model or window."
    elif status in TRANSIENT_STATUSES:
        kind, remedy = "unavailable", ""
    elif status == 401:
        kind, remedy = "unauthorized", "Run `ollama signin`, or set OLLAMA_API_KEY."
    elif status == 403:
        kind, remedy = "unauthorized", "Check OLLAMA_NO_CLOUD on the server and OLLAMA_API_KEY here."
    elif status in (404, 410) and model and "model" in words.lower():
        kind, remedy = "unknown_model", f"Run `ollama pull {model}`, or choose another with set-model."
    elif status == 404 or status < 400:
        kind, remedy = "no_server", "Check that OLLAMA_HOST is the address of Ollama itself."
    else:
        kind, remedy = "bad_request", "Try another model with set-model, or update Ollama."
    return AdvisorError(kind, f"Ollama answered {status}: {shorten(words, 400).rstrip('.')}.", remedy)
