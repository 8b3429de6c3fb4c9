"""Conversations that last from one `turn` to the next, each in one file under state."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TypedDict, cast

from advisor.answering import Advisor
from advisor.chat import Message, estimate_tokens, user_message
from advisor.choice import chat_model, window_warning
from advisor.client import OllamaClient
from advisor.errors import AdvisorError
from advisor.loop import ANSWER_NOW
from advisor.preferences import EFFORT_SESSIONS, Preferences
from advisor.project import Project
from advisor.retry import report_on_stderr
from utils.jsontypes import JsonObject
from utils.lock import FileLock
from utils.state import StateEdit, safe_file_name, state_path

RESET_SHARE = 0.85
CARRYOVER_SHARE = 0.5  # of the window, which also holds the grounding, the tools and an exchange
CARRYOVER_HEADING = "# Carried over from earlier in this conversation"
NO_ROOM = (
    "The conversation no longer fits the model's {window} tokens. Send less, `reset` it with a short "
    "carry-over, or raise the window: claude-advisor set-model NAME CTX"
)


class SavedConversation(TypedDict, total=False):
    project: str
    window: int
    session: int
    grounding: str
    carryover: str
    messages: list[Message]


class ConversationFull(AdvisorError):
    """A failure that a `reset` may cure."""


def conversations_folder() -> str:
    return state_path("advisor", "conversations")


@contextmanager
def conversation(sid: str, timeout: float = 10.0) -> Iterator[SavedConversation]:
    """What is saved under `sid`, locked. Changes are kept only if the block succeeds."""
    if not sid.strip():
        raise AdvisorError("bad_input", "The SID is empty. Give the conversation a name.")
    path = os.path.join(conversations_folder(), f"{safe_file_name(sid)}.json")
    existed = os.path.exists(path)
    with ExitStack() as stack:
        try:
            saved = stack.enter_context(StateEdit(path, timeout=0))
        except TimeoutError:
            report_on_stderr(f"Waiting for the turn that is under way in {sid}.")
            try:
                saved = stack.enter_context(StateEdit(path, timeout=timeout))
            except TimeoutError:
                raise AdvisorError("busy", f"A turn is still under way in {sid}. Let it finish.") from None
        if existed and not os.path.exists(path):
            raise AdvisorError(
                "bad_input", f"{path} was damaged, and is set aside. The next turn starts {sid} afresh."
            )
        yield cast(SavedConversation, saved)


def take_turn(
    client: OllamaClient, preferences: Preferences, sid: str, message: str, cwd: str | None
) -> JsonObject:
    """Nothing is saved unless the model answers. A second turn on one conversation waits for the first."""
    model = client.loaded(chat_model(client, preferences))
    with conversation(sid, client.retries.timeout) as saved:
        project = Project(cwd or saved.get("project") or os.getcwd())
        advisor = Advisor(client, model, project, preferences.tools)
        # An unchanged system prompt lets Ollama reuse its work on the earlier turns.
        unchanged = (saved.get("project"), saved.get("window")) == (project.root, model.window)
        if not (unchanged and saved.get("grounding")):
            saved |= {"project": project.root, "window": model.window, "grounding": advisor.system_prompt()}
        system = saved["grounding"]
        if saved.get("carryover"):
            system += f"\n\n{CARRYOVER_HEADING}\n{saved['carryover']}"
        try:
            result = advisor.answer(system, [*saved.get("messages", ()), user_message(message)])
        except AdvisorError as error:
            if error.kind not in ("overflow", "length") or not saved.get("messages"):
                raise
            raise ConversationFull(error.kind, NO_ROOM.format(window=model.window)) from None
        # The order to stop calling tools holds for this turn only.
        thread = [entry for entry in result.messages[1:] if entry != user_message(ANSWER_NOW)]
        saved |= {"session": saved.get("session", 1), "messages": thread}
    last, window = result.replies[-1], client.window_in_use(model) or model.window
    used = min((last.prompt_eval_count + last.eval_count) / window, 1.0)  # a full window counts one over
    return {
        "sid": sid,
        "project": project.root,
        "reply": result.answer,
        "model": model.name,
        "auto_selected": not preferences.model,
        "cloud": model.cloud,
        "prompt_eval_count": last.prompt_eval_count,
        "eval_count": last.eval_count,
        "context_window": window,
        "context_used": round(used, 3),
        "reset_recommended": used >= RESET_SHARE,
        "cut_short": last.cut_short,
        "tool_calls": [{"name": run.name, "arguments": run.arguments} for run in result.tool_runs if run.ran],
        **({"warning": warning} if (warning := window_warning(model, window)) else {}),
        "turn": sum(entry["role"] == "user" for entry in thread),
        "session": saved["session"],
        "max_sessions": EFFORT_SESSIONS[preferences.effort],
    }


def reset_conversation(preferences: Preferences, sid: str, carryover: str) -> JsonObject:
    allowed = EFFORT_SESSIONS[preferences.effort]
    with conversation(sid) as saved:
        if not saved:
            raise AdvisorError("bad_input", f"There is no conversation {sid}. Start it with `turn`.")
        if saved["session"] >= allowed:
            raise AdvisorError(
                "effort_spent",
                f"Effort {preferences.effort} allows {allowed} session{'s' * (allowed > 1)}, and {sid} is in "
                f"number {saved['session']}. Conclude with what you have, or raise it with set-effort.",
            )
        room = int(max(saved.get("window", 0), preferences.context) * CARRYOVER_SHARE)
        if room and (size := estimate_tokens(carryover)) > room:
            raise AdvisorError(
                "bad_input",
                f"The carry-over is about {size} tokens, and there is room for {room}. Shorten it.",
            )
        saved |= {"session": saved["session"] + 1, "carryover": carryover, "messages": [], "grounding": ""}
    return {"sid": sid, "session": saved["session"], "max_sessions": allowed}


def remove_old_conversations(days: float) -> int:
    """Remove those last used more than `days` ago, and return how many. One in mid-turn stays."""
    folder, oldest, removed = conversations_folder(), time.time() - days * 86400, 0
    names = os.listdir(folder) if os.path.isdir(folder) else []
    for stem in {name.removesuffix(".lock") for name in names if not name.endswith(".tmp")}:
        path = os.path.join(folder, stem)
        try:
            with FileLock(f"{path}.lock", timeout=0):
                if os.path.exists(path):
                    if os.path.getmtime(path) > oldest:
                        continue
                    os.unlink(path)
                    removed += 1
            os.unlink(f"{path}.lock")
        except (TimeoutError, FileNotFoundError):
            continue
    return removed
