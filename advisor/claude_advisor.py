#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["httpx>=0.27,<1"]
# ///
"""Get a second opinion from an Ollama model that reads the project itself.

Every command but `ask` prints one JSON object with "ok". The server is $OLLAMA_HOST.
"""

import argparse
import json
import os
import sys
from collections.abc import Callable
from functools import partial

sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))

from advisor import verbs
from advisor.conversation import ConversationFull
from advisor.errors import AdvisorError
from advisor.retry import LOOKUP_POLICY, RetryPolicy
from utils.command import add_verb, build_command, run_command
from utils.errors import UserError
from utils.jsontypes import JsonObject

Verb = Callable[[argparse.Namespace], JsonObject | int]

LONG_WAIT = RetryPolicy()
SHORT_WAIT = RetryPolicy(attempts=2, timeout=30)


def run_with_json(verb: Verb, options: argparse.Namespace) -> int:
    """Print a verb's answer or its failure. A verb that returns a status has printed its own."""
    try:
        answer = verb(options)
    except (UserError, OSError) as error:
        kind = error.kind if isinstance(error, AdvisorError) else "bad_input"
        advice = {"reset_recommended": True} if isinstance(error, ConversationFull) else {}
        print(json.dumps({"ok": False, "kind": kind, "error": str(error), **advice}))
        return 1
    if isinstance(answer, int):
        return answer
    print(json.dumps({"ok": True, **answer}))
    return 0


def amount(text: str) -> float:
    if not 0 <= float(text) <= 10**6:
        raise ValueError(text)
    return float(text)


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def add_retry_flags(parser: argparse.ArgumentParser, defaults: RetryPolicy) -> None:
    group = parser.add_argument_group("waiting for Ollama, for each call")
    for flag, kind, default, purpose in (
        ("--timeout", amount, defaults.timeout, "seconds in all"),
        ("--attempts", count, defaults.attempts, "tries at most"),
        ("--max-wait", amount, defaults.max_wait, "seconds between tries at most"),
    ):
        group.add_argument(flag, type=kind, default=default, metavar="N", help=f"{purpose} ({default:g})")


def build_parser() -> argparse.ArgumentParser:
    parser = build_command("claude-advisor", __doc__, 'claude-advisor ask "Where are retries handled?"')
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def add(
        verb: Verb, purpose: str, example: str = "", waits: RetryPolicy | None = None
    ) -> argparse.ArgumentParser:
        name = verb.__name__.replace("_", "-")
        run = verbs.ask if verb is verbs.ask else partial(run_with_json, verb)
        command = add_verb(commands, name, purpose, f"claude-advisor {name} {example}".strip(), run)
        if waits:
            add_retry_flags(command, waits)
        return command

    project = "the project's folder (this one)"
    other_model = "use this model, not the configured one"

    ask = add(verbs.ask, "Ask one question, and read the answer as it comes.", '"Why two locks?"', LONG_WAIT)
    ask.add_argument("question", nargs="*", metavar="QUESTION", help="or on stdin, which `-` adds to it")
    ask.add_argument("--cwd", default=".", metavar="DIR", help=project)
    ask.add_argument("--model", default="", metavar="NAME", help=other_model)

    turn = add(verbs.turn, "Send a conversation's next message.", 'cache --message "Is it safe?"', LONG_WAIT)
    turn.add_argument("sid", metavar="SID", help="a name for the conversation; a new name starts one")
    turn.add_argument("--message", metavar="TEXT", help="or on stdin")
    turn.add_argument("--cwd", metavar="DIR", help="the project's folder (the conversation's, or this one)")

    reset = add(verbs.reset, "Start a conversation's next session.", 'cache --carryover "We chose an LRU."')
    reset.add_argument("sid", metavar="SID")
    reset.add_argument("--carryover", metavar="TEXT", help="all that the model will remember; or on stdin")

    cleanup = add(verbs.cleanup, "Remove old conversations.", "--days 30")
    cleanup.add_argument("--days", type=amount, default=7, metavar="N", help="unused for this long (7)")

    add(verbs.get_model, "Show the model and its context window.", waits=LOOKUP_POLICY)
    model = add(verbs.set_model, "Choose the model.", "qwen3:8b 32k", LOOKUP_POLICY)
    model.add_argument("name", metavar="NAME", help="`auto` picks a local one; a cloud model gets your files")
    model.add_argument("context", nargs="?", metavar="CTX", help="the window, in tokens")
    model.add_argument("--embedding", action="store_true", help="choose the model for `embed` instead")

    add(verbs.get_effort, "Show how many sessions a conversation may use.")
    effort = add(verbs.set_effort, "Choose how many sessions a conversation may use.", "high")
    effort.add_argument("effort", metavar="EFFORT", help="low (1), medium (3), high (5) or max (25)")

    add(verbs.get_tools, "Show the tools that the model may call.")
    tools = add(verbs.set_tools, "Choose the tools that the model may call.", "read_file,grep")
    tools.add_argument("tools", nargs="+", metavar="CSV|all|none")

    complete = add(
        verbs.complete, "Answer one prompt quickly, with no project.", '"Name a bird."', SHORT_WAIT
    )
    complete.add_argument("prompt", nargs="?", metavar="PROMPT", help="or on stdin")
    complete.add_argument("--system", default="", metavar="TEXT", help="a system prompt")
    complete.add_argument("--schema", metavar="JSON", help="a JSON Schema for the reply")
    complete.add_argument("--max-tokens", type=count, default=512, metavar="N", help="of the reply (512)")
    complete.add_argument("--model", default="", metavar="NAME", help=other_model)

    embed = add(verbs.embed, "Turn texts into vectors.", '"first text" "second text"', SHORT_WAIT)
    embed.add_argument("texts", nargs="*", metavar="TEXT", help="or a JSON list on stdin")
    embed.add_argument("--model", default="", metavar="NAME", help=other_model)

    check = add(verbs.check, "Check the server and the configured models.", waits=LOOKUP_POLICY)
    check.add_argument("models", nargs="*", metavar="MODEL", help="check these chat models instead")

    serve = add(verbs.serve, "Serve this project's advisor to OpenAI clients.", "--port 11500", LONG_WAIT)
    serve.add_argument("--port", type=int, default=11500, help="on 127.0.0.1; 0 takes a free one (11500)")
    serve.add_argument("--cwd", default=".", metavar="DIR", help=project)
    return parser


def main() -> int:
    return run_command(build_parser())


if __name__ == "__main__":
    sys.exit(main())
