"""Conversations that last from one `turn` to the next, each in one file under state."""

import os
import time

from advisor.answering import Advisor
from advisor.chat import user_message
from advisor.choice import chat_model
from advisor.client import OllamaClient
from advisor.errors import AdvisorError
from advisor.preferences import EFFORT_SESSIONS, Preferences
from advisor.project import Project
from utils.jsontypes import JsonObject
from utils.lock import FileLock
from utils.state import StateEdit, safe_file_name, state_path

RESET_SHARE = 0.85
CARRYOVER_HEADING = "# Carried over from earlier in this conversation"
NO_ROOM = (
    "The conversation no longer fits the model's {window} tokens. Send less, `reset` it with a short "
    "carry-over, or raise the window: claude-advisor set-model NAME CTX"
)


def conversations_folder() -> str:
    return state_path("advisor", "conversations")


def conversation_path(sid: str) -> str:
    return os.path.join(conversations_folder(), f"{safe_file_name(sid)}.json")


def take_turn(
    client: OllamaClient, preferences: Preferences, sid: str, message: str, cwd: str | None
) -> JsonObject:
    """Nothing is saved unless the model answers. A second turn on one conversation waits for the first."""
    model = chat_model(client, preferences)
    with StateEdit(conversation_path(sid), timeout=client.patience.timeout) as saved:
        project = Project(cwd or saved.get("project") or os.getcwd())
        advisor = Advisor(client, model, project, preferences.tools)
        # An unchanged system prompt lets Ollama reuse its work on the earlier turns.
        if (saved.get("project"), saved.get("window")) != (project.root, model.window):
            saved.update(project=project.root, window=model.window, grounding=advisor.system_prompt())
        system = saved["grounding"]
        if saved.get("carryover"):
            system += f"\n\n{CARRYOVER_HEADING}\n{saved['carryover']}"
        try:
            result = advisor.answer(system, [*saved.get("messages", ()), user_message(message)])
        except AdvisorError as error:
            if error.kind != "overflow":
                raise
            raise AdvisorError("overflow", NO_ROOM.format(window=model.window)) from None
        saved.update(session=saved.get("session", 1), messages=result.messages[1:])
    last, window = result.replies[-1], client.window_in_use(model)
    used = (last.prompt_eval_count + last.eval_count) / window
    return {
        "sid": sid,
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
        "session": saved["session"],
        "max_sessions": EFFORT_SESSIONS[preferences.effort],
    }


def reset_conversation(preferences: Preferences, sid: str, carryover: str) -> JsonObject:
    allowed = EFFORT_SESSIONS[preferences.effort]
    with StateEdit(conversation_path(sid)) as saved:
        if not saved:
            raise AdvisorError("bad_input", f"There is no conversation {sid}. Start it with `turn`.")
        if saved["session"] >= allowed:
            raise AdvisorError(
                "effort_spent",
                f"Effort {preferences.effort} allows {allowed} session{'s' * (allowed > 1)}, and {sid} is in "
                f"number {saved['session']}. Conclude with what you have, or raise it with set-effort.",
            )
        saved.update(session=saved["session"] + 1, carryover=carryover, messages=[], grounding="", window=0)
    return {"sid": sid, "session": saved["session"], "max_sessions": allowed}


def remove_old_conversations(days: float) -> int:
    """Remove those last used more than `days` ago, and return how many. One in mid-turn stays."""
    folder, oldest, removed = conversations_folder(), time.time() - days * 86400, 0
    names = os.listdir(folder) if os.path.isdir(folder) else []
    for stem in {name.removesuffix(".lock") for name in names if name.endswith((".json", ".json.lock"))}:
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
