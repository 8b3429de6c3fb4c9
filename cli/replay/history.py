"""Turning a transcript back into the events that Claude Code would have sent to hooks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from cli.replay.sources import session_file
from cli.replay.turn_ends import UNSHOWN_END, is_a_reminder, turn_ending
from utils.background.polling import TURN_BREAKS
from utils.inflight import launched_work, stopped_work_id
from utils.jsontypes import JsonObject
from utils.protocol import Event
from utils.transcript.entries import ToolCall, TranscriptEntry, object_at, text_at
from utils.transcript.notifications import task_notifications
from utils.transcript.reader import read_forward

RESULT_EVENTS = ("PostToolUse", "PostToolUseFailure")
REPLAYED_EVENTS = ("UserPromptSubmit", "PreToolUse", *RESULT_EVENTS, "Stop", "StopFailure")
UNKNOWN_FOLDER = "/unknown/project"  # never the folder that replay happens to run in
CLOSING_LINE = "[exited with code "  # of a background task's output
_CLOSING_BYTES = CLOSING_LINE.encode()
_RESPONSE = b'"toolUseResult":{"'
# How the responses of the file tools and of Bash begin.
_BULKY_RESPONSES = (
    b'type":"text"',
    b'type":"image"',
    b'type":"create"',
    b'type":"update"',
    b"filePath",
    b"stdout",
)


@dataclass
class Thread:
    """One agent's conversation so far. It stands in for the state that hooks would have kept."""

    agent_id: str
    turn: int = 0
    failures: int = 0  # API errors in a row
    request: str = ""  # the person's latest words
    opened_by: str = ""  # the kind of entry that began this turn
    permission_mode: str = ""
    work: dict[str, JsonObject] = field(default_factory=dict)  # launched, and not reported as ended
    notes: JsonObject = field(default_factory=dict)  # by hook
    reply: TranscriptEntry | None = None  # held until what follows shows whether the turn ended on it
    answers: list[TranscriptEntry] = field(default_factory=list)


@dataclass(slots=True)
class PastEvent:
    event: Event
    entry: TranscriptEntry
    thread: Thread
    project: str  # where the session began
    at: float
    call: ToolCall | None = None
    caveat: str = ""  # why it may never have been sent

    @property
    def unattended(self) -> bool:
        return text_at(self.entry.record, "entrypoint").startswith("sdk")

    @property
    def answer(self) -> str:
        """What the tool went on to say, if that may matter."""
        results = (result for entry in self.thread.answers for result in entry.results)
        return next((result.text for result in results if self.call and result.call_id == self.call.id), "")

    @property
    def input_texts(self) -> tuple[tuple[str, str], ...]:
        return tuple([item for item in self.event.tool_input.items() if isinstance(item[1], str)])

    @property
    def identity(self) -> int:
        """The same for each copy, since a forked or resumed session may repeat the history of another."""
        content = (self.call.id, self.input_texts) if self.call else self.entry.text
        return hash((self.at, self.event.name, content))


def _may_matter(line: bytes) -> bool:
    """Most of a conversation is files and output that no finding depends on, and need not be parsed."""
    at = line.find(_RESPONSE)
    if at < 0 or not line.startswith(_BULKY_RESPONSES, at + len(_RESPONSE)):
        return True
    return line.find(b'"backgroundTaskId"', at) > 0 or line.find(_CLOSING_BYTES, 0, at) > 0


def _name_as_called(call: ToolCall) -> str:
    """The reader gives Task its new name, but the two differ in whether they wait."""
    if call.name != "Agent":
        return call.name
    blocks = object_at(call.record, "message")["content"]
    was_task = any(isinstance(b, dict) and (b.get("id"), b.get("name")) == (call.id, "Task") for b in blocks)
    return "Task" if was_task else call.name


class History:
    """One transcript. An event must be judged before the next is taken, because its thread moves on."""

    def __init__(self, path: Path, with_results: bool = False) -> None:
        self.path = str(path)
        self.with_results = with_results  # which only a user's own hook needs, and which is slow
        self._counted = 0, 1  # an offset, and the number of the line there
        main = session_file(path)
        self.session_id = main.stem
        openings = (text_at(entry.record, "cwd") for entry in islice(read_forward(str(main)), 5))
        self.project = self.cwd = next(filter(None, openings), "")
        self.main = Thread("" if main == path else path.stem)
        self.shows_ends = False
        self.sidechain = Thread("sidechain") if main == path else self.main  # old clients mix the two

    def events(self) -> Iterator[PastEvent]:
        for entry in read_forward(self.path, keep=None if self.with_results else _may_matter):
            thread = self.sidechain if entry.sidechain else self.main
            if entry.kind == "result":
                if thread.reply:
                    thread.answers.append(entry)
                continue
            if is_a_reminder(entry):
                continue
            yield from self._settle(thread, entry)
            if entry.kind == "reply":
                thread.reply, thread.failures = entry, 0
            else:
                yield from self._take_in(thread, entry)
        for thread in (self.main, self.sidechain):
            yield from self._settle(thread, None)

    def line_of(self, past: PastEvent) -> int:
        """Counted only for findings, each time onward from the one before."""
        target = past.call.offset if past.call else past.entry.last_offset
        offset, line = self._counted if self._counted[0] <= target else (0, 1)
        with open(self.path, "rb", buffering=0) as file:
            file.seek(offset)
            while chunk := file.read(min(target - offset, 2**18)):
                offset += len(chunk)
                line += len(chunk) - len(chunk.replace(b"\n", b""))  # ten times as fast as `count`
        self._counted = offset, line
        return line

    def _event(self, name: str, entry: TranscriptEntry, thread: Thread, **fields: object) -> PastEvent:
        self.cwd = text_at(entry.record, "cwd") or self.cwd or UNKNOWN_FOLDER
        self.project = self.project or self.cwd
        fields.update(
            hook_event_name=name, session_id=self.session_id, agent_id=thread.agent_id, cwd=self.cwd
        )
        fields["replayed"] = True  # so that today's away mode is no part of the past
        return PastEvent(Event(fields), entry, thread, self.project, entry.epoch_seconds)

    def _settle(self, thread: Thread, following: TranscriptEntry | None) -> Iterator[PastEvent]:
        """The events of the reply that was held back."""
        if reply := thread.reply:
            for call in reply.calls:
                yield self._tool_event("PreToolUse", thread, reply, call)
            if self.with_results:
                yield from self._result_events(thread, reply)
            may_end = not (reply.calls or thread.agent_id)
            if may_end and (ending := turn_ending(self.path, reply, following, self.shows_ends)) != "none":
                self.shows_ends |= ending == "shown"
                past = self._stop(thread, reply)
                past.caveat = UNSHOWN_END if ending == "unshown" else ""
                yield past
                thread.turn += 1
            if thread.answers:
                self._note_answers(thread, reply)
        thread.reply, thread.answers = None, []

    def _tool_event(
        self, name: str, thread: Thread, reply: TranscriptEntry, call: ToolCall, **fields: object
    ) -> PastEvent:
        fields.update(tool_name=_name_as_called(call), tool_input=call.input, tool_use_id=call.id)
        past = self._event(name, reply, thread, **fields)
        past.call = call
        return past

    def _result_events(self, thread: Thread, reply: TranscriptEntry) -> Iterator[PastEvent]:
        calls = {call.id: call for call in reply.calls}
        for result in (result for entry in thread.answers for result in entry.results):
            if not (call := calls.get(result.call_id)):
                continue
            if not result.is_error:
                yield self._tool_event("PostToolUse", thread, reply, call, tool_response=result.response)
            elif result.text.startswith("Exit code"):  # a call that was refused fires neither
                yield self._tool_event("PostToolUseFailure", thread, reply, call, error=result.text)

    def _stop(self, thread: Thread, reply: TranscriptEntry) -> PastEvent:
        now = reply.epoch_seconds
        thread.work = {key: item for key, item in thread.work.items() if item["expires_at"] > now}
        return self._event(
            "Stop",
            reply,
            thread,
            last_assistant_message=reply.text,
            background_tasks=list(thread.work.values()),
            permission_mode=thread.permission_mode,
            stop_hook_active=thread.opened_by == "feedback",
        )

    def _note_answers(self, thread: Thread, reply: TranscriptEntry) -> None:
        calls = {call.id: call for call in reply.calls}
        for entry in thread.answers:
            for result in entry.results:
                if result.is_error:
                    thread.request = result.user_said or thread.request
                elif call := calls.get(result.call_id):
                    thread.work.pop(stopped_work_id(call.name, call.input, result.response), None)
                    if item := launched_work(call.name, call.input, result.response, "", entry.epoch_seconds):
                        thread.work[item["id"]] = item
                    if call.name in ("EnterPlanMode", "ExitPlanMode"):
                        thread.permission_mode = "plan" if call.name == "EnterPlanMode" else "default"

    def _take_in(self, thread: Thread, entry: TranscriptEntry) -> Iterator[PastEvent]:
        thread.turn += entry.kind in TURN_BREAKS
        thread.permission_mode = text_at(entry.record, "permissionMode") or thread.permission_mode
        if entry.kind in ("prompt", "command", "teammate", "notification", "feedback") and not entry.mid_turn:
            thread.opened_by = entry.kind
        if entry.kind == "notification":
            for report in task_notifications(entry.text):
                if report.finished:
                    thread.work.pop(report.task_id, None)
        elif entry.kind in ("prompt", "command") and not thread.agent_id:
            thread.request, thread.failures = entry.text, 0
            if entry.typed:
                yield self._event("UserPromptSubmit", entry, thread, prompt=entry.text)
        elif entry.kind == "api_error" and not thread.agent_id:
            thread.failures += 1
            error = text_at(entry.record, "error") or "unknown"
            yield self._event("StopFailure", entry, thread, error=error, last_assistant_message=entry.text)
