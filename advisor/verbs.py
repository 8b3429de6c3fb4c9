"""What each verb of `claude-advisor` does."""

import json
import os
import stat
import sys
from argparse import Namespace
from dataclasses import replace

from advisor.answering import Advisor, LiveText
from advisor.chat import system_message, user_message
from advisor.choice import chat_model, embedding_model, window_warning
from advisor.client import OllamaClient, is_cloud_entry
from advisor.completion import short_completion
from advisor.conversation import remove_old_conversations, reset_conversation, take_turn
from advisor.errors import AdvisorError
from advisor.loop import ToolRun
from advisor.preferences import (
    EFFORT_SESSIONS,
    Preferences,
    load_preferences,
    parse_context,
    parse_effort,
    parse_model,
    parse_tools,
    save_preferences,
)
from advisor.project import Project
from advisor.retry import RetryPolicy, report_on_stderr
from advisor.tools import TOOL_NAMES
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.text import printable, shorten

INPUT_LIMIT = 8 * 2**20  # characters
TOKEN_VARIABLE = "CLAUDE_ADVISOR_TOKEN"
SHORTEST_TOKEN = 16
CLOUD_NOTICE = "is a cloud model: questions and project files leave this machine."


def connect(options: Namespace) -> OllamaClient:
    return OllamaClient(retries=RetryPolicy(options.attempts, options.max_wait, options.timeout))


def given_text(argument: str | None, what: str) -> str:
    """The argument, or stdin when that is absent or `-`."""
    text = argument or ""
    if argument == "-" or (argument is None and not sys.stdin.isatty()):
        text = sys.stdin.read(INPUT_LIMIT + 1).removeprefix("\ufeff")
    if len(text) > INPUT_LIMIT:
        raise UserError(f"The {what} is over the limit of {INPUT_LIMIT >> 20} MB.")
    if not text.strip():
        raise UserError(f"There is no {what}. Give it as an argument or on stdin.")
    return text.strip()


def given_question(words: list[str]) -> str:
    """Words with `-` among them are followed by stdin. Reading it unasked could wait for ever."""
    typed = " ".join(word for word in words if word != "-")
    if typed and "-" in words:
        return f"{typed}\n\n{given_text('-', 'piped text')}"
    if typed and sys.stdin and stat.S_IFMT(os.fstat(0).st_mode) in (stat.S_IFIFO, stat.S_IFREG):
        report_on_stderr("Stdin is not read. To send it too, put - after the question.")
    return given_text(typed or ("-" if words else None), "question")


def given_json(text: str, what: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"The {what} is not JSON: {error}.") from None


def turn(options: Namespace) -> JsonObject:
    message = given_text(options.message, "message")
    return take_turn(connect(options), load_preferences(), options.sid, message, options.cwd)


def reset(options: Namespace) -> JsonObject:
    carryover = "" if options.carryover == "" else given_text(options.carryover, "carry-over")
    return reset_conversation(load_preferences(), options.sid, carryover)


def cleanup(options: Namespace) -> JsonObject:
    return {"removed": remove_old_conversations(options.days)}


def ask(options: Namespace) -> int:
    def show(text: str) -> None:
        print(printable(text), end="", flush=True)

    def note(line: str) -> None:
        report_on_stderr(f"\n{line}" if live.flowing and sys.stdout.isatty() else line)
        live.start_call()

    def show_tool(run: ToolRun) -> None:
        if run.ran:
            note(shorten(f"· {run.name} {' '.join(map(str, run.arguments.values()))}", 100))

    question = given_question(options.question)
    client, preferences = connect(options), load_preferences()
    client.retries = replace(client.retries, report=note)
    live = LiveText(show, can_restart=True)
    model = chat_model(client, preferences, options.model)
    project = Project(options.cwd)
    picked = "" if options.model or preferences.model else " (picked for you; change it with set-model)"
    note(f"{model.name} {CLOUD_NOTICE}" if model.cloud else f"Asking {model.name}{picked}")
    model = client.loaded(model)
    if warning := window_warning(model, model.window):
        note(warning)
    advisor = Advisor(client, model, project, preferences.tools)
    result = advisor.answer(advisor.system_prompt(), [user_message(question)], live=live, on_tool=show_tool)
    print()
    if result.replies[-1].cut_short:
        report_on_stderr("The answer was cut short: the model ran out of room.")
    return 0


def complete(options: Namespace) -> JsonObject:
    prompt, system = given_text(options.prompt, "prompt"), options.system
    schema = given_json(options.schema, "schema") if options.schema else None
    if not isinstance(schema, dict | None):
        raise UserError("The schema must be a JSON object.")
    if schema:  # a cloud model can only be asked, and a local one does better when told as well
        system += f"\n\nReply only with JSON that fits this schema: {options.schema}"
    client = connect(options)
    model = chat_model(client, load_preferences(), options.model)
    messages = [system_message(system.strip())] if system else []
    reply = short_completion(client, model, [*messages, user_message(prompt)], options.max_tokens, schema)
    if schema and reply.cut_short:
        raise AdvisorError("length", "The reply was cut short, so its JSON is broken. Raise --max-tokens.")
    counts = {"prompt_eval_count": reply.prompt_eval_count, "eval_count": reply.eval_count}
    return {"reply": reply.text.strip(), "model": model.name, **counts, "cut_short": reply.cut_short}


def embed(options: Namespace) -> JsonObject:
    texts = options.texts or given_json(given_text(None, "list of texts"), "list of texts")
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise UserError('Stdin must hold a JSON list of strings, such as ["one", "two"].')
    client = connect(options)
    model = embedding_model(client, load_preferences(), options.model)
    vectors, cut_short = client.embed(model, texts)
    return {"model": model.name, "cut_short": cut_short, "embeddings": vectors}


def get_model(options: Namespace) -> JsonObject:
    """The setting is worth reporting even when the server cannot confirm it."""
    preferences = load_preferences()
    answer: JsonObject = {
        "model": preferences.model or None,
        "auto_selected": not preferences.model,
        "context_window": preferences.context or None,
        "embed_model": preferences.embed_model or None,
    }
    cloud, warnings = is_cloud_entry(preferences.model, {}), []
    try:
        client = connect(options)
        model = chat_model(client, preferences)
        window = client.window_in_use(model) if model.server_sets_window else model.window
        answer.update(
            model=model.name, context_window=window or model.window, cloud=model.cloud, tools=model.has_tools
        )
        answer["window_assumed"] = not window  # the server's own shows only while the model is loaded
        cloud = model.cloud
        if model.window < preferences.context:
            warnings.append(f"{model.name} holds {model.window} tokens at most, so that is its window.")
        if preferences.embed_model:
            embedding_model(client, preferences)
    except AdvisorError as error:
        warnings.append(str(error))
    if cloud:
        warnings.append(f"{answer['model']} {CLOUD_NOTICE}")
    return answer | ({"warning": " ".join(warnings)} if warnings else {})


def set_model(options: Namespace) -> JsonObject:
    name = "" if options.name.lower() == "auto" else parse_model(options.name)
    if options.embedding:
        save_preferences(embed_model=name)
    else:
        save_preferences(model=name, context=parse_context(options.context or 0))
    return get_model(options)


def get_effort(options: Namespace) -> JsonObject:
    effort = load_preferences().effort
    return {"effort": effort, "max_sessions": EFFORT_SESSIONS[effort]}


def set_effort(options: Namespace) -> JsonObject:
    save_preferences(effort=parse_effort(options.effort))
    return get_effort(options)


def get_tools(options: Namespace) -> JsonObject:
    return {"tools": load_preferences().tools, "available": TOOL_NAMES}


def set_tools(options: Namespace) -> JsonObject:
    tools = parse_tools(",".join(options.tools))
    save_preferences(tools="all" if tools == TOOL_NAMES else list(tools))
    return get_tools(options)


def check(options: Namespace) -> JsonObject:
    problems = []
    try:
        preferences = load_preferences()
    except UserError as error:
        problems.append(str(error))
        preferences = Preferences()
    client = connect(options)
    client.installed()
    lookups = [(chat_model, name) for name in dict.fromkeys(options.models or [preferences.model])]
    if preferences.embed_model and not options.models:
        lookups.append((embedding_model, preferences.embed_model))
    for look_up, name in lookups:
        try:
            look_up(client, preferences, name)
        except AdvisorError as error:
            problems.append(str(error))
    return {"server": client.address, "problems": problems}


def serve(options: Namespace) -> int:
    import secrets

    from advisor.proxy import GroundingProxy

    own_token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if own_token and not (len(own_token) >= SHORTEST_TOKEN and own_token.isascii()):
        raise UserError(f"{TOKEN_VARIABLE} must be {SHORTEST_TOKEN} or more ASCII characters.")
    token, root, client = own_token or secrets.token_urlsafe(), Project(options.cwd).root, connect(options)
    try:
        proxy = GroundingProxy(options.port, token, root, client)
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot listen on port {options.port} ({error}). Give another --port.") from None
    with proxy:
        made_token = {} if own_token else {"token": token}
        print(json.dumps({"ok": True, "url": proxy.url, "project": root, **made_token}), flush=True)
        proxy.serve_forever()
    return 0
