"""A judge for each hook that can be replayed.

A hook that keeps no state is simply called. For the others, the thread's notes stand in for their files.
"""

import math
from collections.abc import Callable
from fnmatch import fnmatch

from cli.replaying.history import CLOSING_LINE, PastEvent
from cli.replaying.security import judge_security
from cli.replaying.verdict import Verdict, settings_in
from cli.support.catalog import load_hook
from cli.support.decisions import config_line, line_that_disables
from utils.background.polling import _only_passes_time, outputs_looked_at, task_id_of
from utils.background.sleeps import OPEN_ENDED_WAIT, foreground_wait_seconds
from utils.jsontypes import JsonObject
from utils.learning.classifier import find_lessons
from utils.protocol import Reply, deny, opted_out, wake
from utils.stops.wrap_up import asks_to_wrap_up

Judge = Callable[[PastEvent], Verdict | None]


def _settings_of(hook: str, past: PastEvent) -> JsonObject:
    return settings_in(load_hook(hook).SETTINGS, past.project)[0]


def _stateless(hook: str, silence: Callable[[PastEvent], str] = lambda _: "") -> Judge:
    def judge(past: PastEvent) -> Verdict | None:
        reply = load_hook(hook).handle(past.event)
        return Verdict(reply, silence(past)) if reply else None

    return judge


def _longer_pause(past: PastEvent) -> str:
    seconds = foreground_wait_seconds(past.event.input_text("command"))
    if seconds >= OPEN_ENDED_WAIT:
        return ""
    return config_line("force_background_sleep", max_pause_seconds=math.ceil(seconds))


def _longer_timeout(past: PastEvent) -> str:
    seconds = float(past.event.tool_input["timeout"]) / 1000
    return config_line("force_background_bash", max_timeout_seconds=math.ceil(seconds))


def _judge_mcp_call(past: PastEvent) -> Verdict | None:
    hook, event = "deny_download_arxiv", past.event
    names = _settings_of(hook, past)["tools"]
    if not any(fnmatch(event.tool_name.lower(), name.strip().lower()) for name in names):
        return None
    refused, call = past.thread.notes.setdefault(hook, []), (event.tool_name, event.tool_input)
    if call in refused:
        refused.remove(call)
        return Verdict(opted_out("preferred-skill"))
    refused.append(call)
    reason = f"The user prefers a skill to {event.tool_name}."
    return Verdict(deny(reason, "preferred-skill"), line_that_disables(hook))


def _judge_polling(past: PastEvent) -> Verdict | None:
    """It must see every call, since any real work between two looks makes the second one fair."""
    event, thread = past.event, past.thread
    if not (thread.work and past.call):
        return None
    looks = thread.notes.setdefault("no_poll_background", {})
    mentioned = ".output" in event.input_text("file_path") + event.input_text("command")
    if not (paths := outputs_looked_at(event.tool_name, event.tool_input) if mentioned else []):
        if looks and not _only_passes_time(past.call):
            looks.clear()
        return None
    hook, tasks, page = load_hook("no_poll_background"), list(map(task_id_of, paths)), None
    if event.tool_name == "Read":
        page = event.tool_input.get("offset")

    def is_repeat(task: str) -> bool:
        look = looks.get(task)
        if not look or task not in thread.work or CLOSING_LINE in past.answer:
            return False
        soon = look["turn"] == thread.turn and past.at - look["at"] <= hook.LOOP_SECONDS
        return bool(soon and page in (None, look["page"]) and look["refusals"] < hook.REFUSALS_IN_A_ROW)

    verdict = None
    if all(map(is_repeat, tasks)):
        look = looks[tasks[0]]
        if not hook.insists(event, look):
            look["refusals"] += 1
            look["refused_read"] = event.tool_input if event.tool_name == "Read" else {}
            caveat = "Assumes that the task was still running, since nothing had reported its end."
            return Verdict(hook.refusal(event, paths[0]), caveat=caveat)
        verdict = Verdict(opted_out(hook.RULE))
    looks.update({task: {"at": past.at, "turn": thread.turn, "page": page, "refusals": 0} for task in tasks})
    return verdict


def _judge_stop(past: PastEvent) -> Verdict | None:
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
    return Verdict(reply, line_that_disables("stop_guard", reply.rule))


def _judge_api_error(past: PastEvent) -> Verdict | None:
    hook, error = "iamok_stop_guard", past.event.text("error")
    if past.thread.failures > _settings_of(hook, past)["max_retries"]:
        return None
    if not load_hook(hook).may_pass(error, past.event.text("last_assistant_message")):
        return None
    caveat = "A `claude -p` run can only be resumed while its stdin is open." if past.unattended else ""
    reply = wake("This error may pass, so the turn would be resumed after a pause.", error)
    return Verdict(reply, line_that_disables(hook), caveat)


def _judge_agent_call(past: PastEvent) -> Verdict | None:
    hook, event, thread = load_hook("teammate_guard"), past.event, past.thread
    if past.unattended or event.agent_id or event.tool_input.get("resume") or thread.opened_by == "teammate":
        return None
    if not (word := hook.requested_word(thread.request)):
        return None
    if event.input_text("name").strip():
        thread.notes["teammate_guard"] = thread.request
        return None
    if thread.notes.get("teammate_guard") is thread.request and not word.endswith("s"):
        return None
    written = f"{event.input_text('description')} {event.input_text('prompt')}"
    if hook.PLAIN_TAG in written or hook.overruling_tag() in written:
        return Verdict(opted_out(hook.RULE))
    reason = f'The request says "{word}", and an Agent call with no `name` starts a subagent.'
    return Verdict(deny(reason, hook.RULE), caveat="Assumes that agent teams were switched on.")


def _judge_prompt(past: PastEvent) -> Verdict | None:
    if not (lessons := find_lessons(past.event.text("prompt"))):
        return None
    return Verdict(Reply("capture", "\n".join(lesson.text for lesson in lessons), lessons[0].kind))


# By hook: the event that it decides on, and its judge.
JUDGES: dict[str, tuple[str, Judge]] = {
    "security_guard": ("PreToolUse", judge_security),
    "deny_download_arxiv": ("PreToolUse", _judge_mcp_call),
    "no_tail_head_pipes": ("PreToolUse", _stateless("no_tail_head_pipes")),
    "no_poll_background": ("PreToolUse", _judge_polling),
    "force_background_sleep": ("PreToolUse", _stateless("force_background_sleep", _longer_pause)),
    "force_background_bash": ("PreToolUse", _stateless("force_background_bash", _longer_timeout)),
    "force_background_task": ("PreToolUse", _stateless("force_background_task")),
    "stop_guard": ("Stop", _judge_stop),
    "iamok_stop_guard": ("StopFailure", _judge_api_error),
    "teammate_guard": ("PreToolUse", _judge_agent_call),
    "capture_learning": ("UserPromptSubmit", _judge_prompt),
}
WATCH_EVERY_CALL = ("no_poll_background",)
