"""A judge for each hook that can be replayed.

A hook that keeps no state is simply called. For the others, the thread's notes stand in for their files.
"""

import math
from collections.abc import Callable
from functools import lru_cache

from cli.catalog import load_hook
from cli.log.decisions import config_line, line_that_disables
from cli.replay.history import CLOSING_LINE, PastEvent
from cli.replay.outcome import Outcome, settings_in
from cli.replay.security import judge_security
from utils.away.retries import error_may_pass, usage_limit_reset
from utils.background.polling import only_passes_time, outputs_looked_at, task_id_of
from utils.background.servers import never_ends
from utils.background.sleeps import OPEN_ENDED_WAIT, foreground_wait_seconds
from utils.jsontypes import JsonObject
from utils.learning.classifier import find_lessons
from utils.protocol import Event, Reply, wake
from utils.stops.wrap_up import asks_to_wrap_up

Judge = Callable[[PastEvent], Outcome | None]


def _settings_of(hook: str, past: PastEvent) -> JsonObject:
    return settings_in(load_hook(hook).SETTINGS, past.project)[0]


def _stateless(hook: str, silence: Callable[[PastEvent], str] = lambda _: "") -> Judge:
    def judge(past: PastEvent) -> Outcome | None:
        reply = load_hook(hook).handle(past.event)
        return Outcome(reply, silence(past)) if reply else None

    return judge


def _longer_pause(past: PastEvent) -> str:
    seconds = foreground_wait_seconds(past.event.input_text("command"))
    if seconds >= OPEN_ENDED_WAIT:
        return ""
    return config_line("force_background_sleep", max_pause_seconds=math.ceil(seconds))


def _judge_timeout(past: PastEvent) -> Outcome | None:
    hook = "force_background_bash"
    seconds = load_hook(hook).foreground_timeout(past.event)
    reply = seconds and load_hook(hook).judge(past.event, seconds, _settings_of(hook, past))
    return Outcome(reply, config_line(hook, max_timeout_seconds=math.ceil(seconds))) if reply else None


def _judge_mcp_call(past: PastEvent) -> Outcome | None:
    hook = "deny_download_arxiv"
    refused = past.thread.notes.setdefault(hook, [])

    def is_retry(event: Event) -> bool:
        call = event.tool_name, event.tool_input
        if retry := call in refused:
            refused.remove(call)
        else:
            refused.append(call)
        return retry

    reply = load_hook(hook).judge(past.event, _settings_of(hook, past), is_retry)
    return Outcome(reply, line_that_disables(hook)) if reply else None


def _judge_polling(past: PastEvent) -> Outcome | None:
    """It must see every call, since any real work between two looks makes the second one fair."""
    event, thread = past.event, past.thread
    if not (thread.work and past.call):
        return None
    looks = thread.notes.setdefault("no_poll_background", {})
    mentioned = ".output" in event.input_text("file_path") + event.input_text("command")
    if not (paths := outputs_looked_at(event.tool_name, event.tool_input) if mentioned else []):
        if looks and not only_passes_time(past.call):
            looks.clear()
        return None

    def nothing_new(path: str, look: JsonObject) -> bool:
        work = thread.work.get(task_id_of(path))
        will_end = work and CLOSING_LINE not in past.answer and not never_ends(work["command"], past.answer)
        return bool(will_end) and event.tool_input.get("offset") in (None, look["page"])

    now = {"at": past.at, "prompt_id": thread.turn}
    reply = load_hook("no_poll_background").judge(event, paths, looks, now, nothing_new)
    caveat = "Assumes that the task was still running, since nothing had reported its end."
    return Outcome(reply, caveat=caveat) if reply else None


def _judge_stop(past: PastEvent) -> Outcome | None:
    hook, event, notes = load_hook("stop_guard"), past.event, past.thread.notes
    settings = _settings_of("stop_guard", past)
    if not event.payload["stop_hook_active"]:
        notes["stop_guard"] = 0
    reply = hook.judge(event.text("last_assistant_message"), settings, hook.is_waiting(event))
    if reply is None:
        return None
    if reply.action == "block":
        if asks_to_wrap_up(past.thread.request) or notes.get("stop_guard", 0) >= settings["max_blocks"]:
            return None
        notes["stop_guard"] = notes.get("stop_guard", 0) + 1
    return Outcome(reply, line_that_disables("stop_guard", reply.rule))


def _judge_api_error(past: PastEvent) -> Outcome | None:
    hook, error = "iamok_stop_guard", past.event.text("error")
    if past.thread.failures > _settings_of(hook, past)["max_retries"]:
        return None
    if (
        past.entry.record.get("apiError") == "usage_limit_reached"
        or usage_limit_reset(past.event) is not None
    ):
        return None  # Claude Code resumes by itself
    if not error_may_pass(error, past.event.text("last_assistant_message")):
        return None
    caveat = "A `claude -p` run can only be resumed while its stdin is open." if past.unattended else ""
    reply = wake("This error may pass, so the turn would be resumed after a pause.", error)
    return Outcome(reply, line_that_disables(hook), caveat)


@lru_cache(maxsize=1)  # one request often starts many agents
def _teammate_word(request: str) -> str:
    hook = load_hook("teammate_guard")
    return str(hook.teammate_word(hook.lookalikes_in(request)))


def _judge_agent_call(past: PastEvent) -> Outcome | None:
    hook, event, thread = load_hook("teammate_guard"), past.event, past.thread
    if past.unattended or event.agent_id or event.tool_input.get("resume") or thread.opened_by == "teammate":
        return None
    if not (word := _teammate_word(thread.request)):
        return None
    if event.input_text("name").strip():
        thread.notes["teammate_guard"] = thread.request
        return None
    if thread.notes.get("teammate_guard") is thread.request and not word.endswith("s"):
        return None
    return Outcome(hook.judge(event, word), caveat="Assumes that agent teams were switched on.")


_lessons_in = lru_cache(maxsize=1024)(find_lessons)  # people and scripts repeat their prompts


def _judge_prompt(past: PastEvent) -> Outcome | None:
    if not (lessons := _lessons_in(past.event.text("prompt"))):
        return None
    return Outcome(Reply("capture", "\n".join(lesson.text for lesson in lessons), lessons[0].kind))


# By hook: the event that it decides on, and its judge.
JUDGES: dict[str, tuple[str, Judge]] = {
    "security_guard": ("PreToolUse", judge_security),
    "deny_download_arxiv": ("PreToolUse", _judge_mcp_call),
    "no_tail_head_pipes": ("PreToolUse", _stateless("no_tail_head_pipes")),
    "no_poll_background": ("PreToolUse", _judge_polling),
    "force_background_sleep": ("PreToolUse", _stateless("force_background_sleep", _longer_pause)),
    "force_background_bash": ("PreToolUse", _judge_timeout),
    "force_background_task": ("PreToolUse", _stateless("force_background_task")),
    "stop_guard": ("Stop", _judge_stop),
    "iamok_stop_guard": ("StopFailure", _judge_api_error),
    "teammate_guard": ("PreToolUse", _judge_agent_call),
    "capture_learning": ("UserPromptSubmit", _judge_prompt),
}
WATCH_EVERY_CALL = ("no_poll_background",)
