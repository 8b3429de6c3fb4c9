"""Review the lessons captured from your prompts. In Claude Code, /reflect does this with you."""

import argparse
import os
import sys
import time
from collections.abc import Callable
from itertools import islice
from typing import TYPE_CHECKING

from cli.learnings.batch import BATCH_BYTES, Batch, parse_batch, plan_lesson, record_lesson
from cli.learnings.distilling import add_look_alikes
from cli.learnings.opt_in import set_nudge
from cli.learnings.review import PromptReview
from cli.learnings.sessions import project_transcripts, with_progress
from cli.terminal import counted, positive_number, print_json, print_table, say, warn
from utils.command import add_verb
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.learning.mining import mine_transcripts
from utils.learning.queue import LessonQueue, lesson_rank
from utils.learning.second_pass import judge_queue
from utils.memory.store import MemoryStore

if TYPE_CHECKING:
    from utils.learning.queue import QueueItem

EXAMPLE = """hookrack learnings scan
hookrack learnings list
hookrack learnings review --limit 40
hookrack learnings apply 3fa1c09e --text "Install packages with pnpm, not npm."
hookrack learnings skip --all"""

BATCH_HELP = """Apply, replace and skip many lessons at once, from TOML. Only `text` is required.

skip = ["QUEUE_ID"]
forget = ["MEMORY_ID"]
reviewed = "LAST_PROMPT_ID"

[[lessons]]
text = "Install packages with pnpm, not npm."
home = "memory"  # or "instruction", for .claude/rules/
ids = ["QUEUE_ID"]
replaces = ["MEMORY_ID"]
triggers = ["yarn", "dependency"]
paths = ["package.json"]
commands = ["npm"]
global = false
pinned = false"""

run = None


def chosen_items(queue: LessonQueue, ids: list[str]) -> "list[QueueItem]":
    waiting = {item["id"]: item for item in queue.items()}
    if unknown := [key for key in ids if key not in waiting]:
        raise UserError(f"No waiting lesson has the id {unknown[0]}. See: hookrack learnings list")
    return [waiting[key] for key in dict.fromkeys(ids)]


def list_queue(options: argparse.Namespace) -> int:
    items: list[JsonObject] = [
        {**item, "rank": lesson_rank(item)} for item in LessonQueue(os.getcwd()).items()[: options.limit]
    ]
    if options.related:
        try:
            add_look_alikes(items, MemoryStore(os.getcwd()))
        except UserError as error:
            warn(f"Stored memories were not compared: {error}")
    if options.json:
        print_json(items)
    elif items:
        rows = (
            (
                item["id"],
                item["rank"],
                item["kind"],
                (item.get("said") or item["queued"])[:10],
                table_text(item),
            )
            for item in items
        )
        print_table(("Id", "Rank", "Kind", "Said", "Text"), rows)
    else:
        say("No lesson is waiting. To look through past sessions: hookrack learnings scan")
    return 0


def table_text(item: JsonObject) -> str:
    notes = [f"advisor: {item.get('suggestion') or item['advisor']}"] if "advisor" in item else []
    notes += [f"like {key}" for key in item.get("similar", [])]
    notes += [f"memory {memory['id']}: {memory['text']}" for memory in item.get("related", [])]
    return "\n  ".join([item["text"], *notes])


def record_text(text: str, options: argparse.Namespace) -> JsonObject:
    store = MemoryStore(os.getcwd())
    recorded = record_lesson(plan_lesson({"text": text, "global": options.is_global}, store), store)
    for warning in store.warnings:
        warn(warning)
    if not options.json:
        say(describe_recorded(recorded))
    return recorded


def describe_recorded(lesson: JsonObject) -> str:
    if not lesson["memory_id"]:
        return f"Added to {lesson['file']}: {lesson['text']}"
    place = f" and in {lesson['file']}" if lesson["file"] else ", for every project"
    return f"Stored as memory {lesson['memory_id']}{place}: {lesson['text']}"


def review(options: argparse.Namespace) -> int:
    prompts = PromptReview(os.getcwd())
    if options.done:
        prompts.mark_reviewed(prompts.ids_through(options.done))
    waiting = list(islice(prompts.waiting(), options.limit))
    if options.json:
        print_json(waiting)
    elif waiting:
        print_table(("Id", "Said", "Prompt"), ((p["id"], p["said"][:10], p["text"]) for p in waiting))
        say(f"Once you have dealt with these: hookrack learnings review --done {waiting[-1]['id']}")
    else:
        say("No prompt has been typed in this project since the last review.")
    return 0


def batch(options: argparse.Namespace) -> int:
    with sys.stdin.buffer if options.file == "-" else open(options.file, "rb") as file:
        given = file.read(BATCH_BYTES + 1)
    store = MemoryStore(os.getcwd())
    try:
        planned = Batch(parse_batch(given), store)
    except UserError as error:
        raise UserError(f"{error} Nothing was applied.") from None
    outcome = planned.preview() if options.dry_run else planned.apply()
    for warning in store.warnings:
        warn(warning)
    if options.json:
        print_json(outcome)
        return 0
    for lesson in outcome["lessons"]:
        say(table_text(lesson) if options.dry_run else describe_recorded(lesson))
    for memory in outcome["forgotten"]:
        say(f"{'Would forget' if options.dry_run else 'Forgot'} {memory['id']}: {memory['text']}")
    counts = f"Skipped {len(outcome['skipped'])}, reviewed {counted(outcome['reviewed'], 'prompt')}"
    say("Nothing was changed." if options.dry_run else f"{counts}; {outcome['waiting']} waiting.")
    return 0


def given_text(options: argparse.Namespace) -> str:
    return sys.stdin.read() if options.text == "-" else os.fsencode(options.text).decode(errors="replace")


def apply(options: argparse.Namespace) -> int:
    queue = LessonQueue(os.getcwd())
    items = chosen_items(queue, options.ids)
    if options.text is None:
        lessons_to_record = [([item["id"]], item["text"]) for item in items]
    else:
        lessons_to_record = [([item["id"] for item in items], given_text(options))]
    applied = []
    for ids, text in lessons_to_record:
        applied.append({"ids": ids} | record_text(text, options))
        queue.close(ids, "applied")
    if options.json:
        print_json(applied)
    return 0


def add(options: argparse.Namespace) -> int:
    recorded = record_text(given_text(options), options)
    if options.json:
        print_json(recorded)
    return 0


def skip(options: argparse.Namespace) -> int:
    if not (options.ids or options.all or options.noise or options.below):
        raise UserError("Name the lessons to skip, or give --all, --below RANK or --noise.")
    queue = LessonQueue(os.getcwd())
    ids = {item["id"] for item in chosen_items(queue, options.ids)}
    for item in queue.items():
        weak = options.below and lesson_rank(item) < options.below
        if options.all or weak or (options.noise and item.get("advisor") == "noise"):
            ids.add(item["id"])
    queue.close(sorted(ids), "skipped")
    if options.json:
        print_json({"skipped": sorted(ids)})
    else:
        say(f"Skipped {counted(len(ids), 'lesson')}; {len(queue.items())} waiting.")
    return 0


def scan(options: argparse.Namespace) -> int:
    queue = LessonQueue(os.getcwd())
    paths = list(project_transcripts(os.getcwd()))
    if options.days:
        paths = [path for path in paths if (time.time() - os.path.getmtime(path)) / 86400 <= options.days]
    found = mine_transcripts(map(str, with_progress(paths)), queue.known_ids(), options.limit, "scan")
    queued = queue.add(found) if found else 0
    if options.json:
        print_json({"sessions": len(paths), "queued": queued})
        return 0
    say(f"Queued {counted(queued, 'lesson')} from {counted(len(paths), 'past session')} of this project.")
    if len(found) == options.limit or queued < len(found):
        say("There may be more: scan again once these are reviewed.")
    if queued:
        say("Review them with /reflect, or: hookrack learnings list")
    return 0


def judge(options: argparse.Namespace) -> int:
    queue = LessonQueue(os.getcwd())
    judged = []
    for item in judge_queue(queue):
        judged.append(item)
        if not options.json:
            say(f"{item['id']}  {item['advisor']:<6}  {item['text']}")
    if options.json:
        print_json(judged)
    else:
        say(f"Judged {counted(len(judged), 'lesson')}. To drop the noise: hookrack learnings skip --noise")
    return 0


def enable(options: argparse.Namespace) -> int:
    say(f"This repository has opted in, in {set_nudge(True)}. Commit that file to opt in your team.")
    say("The reminder comes from a hook: hookrack install session_learning_nudge")
    return 0


def disable(options: argparse.Namespace) -> int:
    say(f"This repository has opted out, in {set_nudge(False)}.")
    return 0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    verbs = parser.add_subparsers(title="commands", metavar="COMMAND")

    def verb(
        name: str, description: str, example: str, action: Callable[[argparse.Namespace], int]
    ) -> argparse.ArgumentParser:
        command = add_verb(verbs, name, description, f"hookrack learnings {name} {example}".strip(), action)
        if action not in (enable, disable):
            command.add_argument("--json", action="store_true", help="print JSON")
        if action in (apply, add):
            command.add_argument(
                "--text", required=action is add, help="the lesson, distilled; - reads stdin"
            )
            command.add_argument(
                "--global",
                dest="is_global",
                action="store_true",
                help="for every project; writes no file here",
            )
        return command

    listing = verb("list", "Show this project's waiting lessons, best first.", "--json", list_queue)
    listing.add_argument("--limit", type=positive_number, metavar="N", help="only the best N")
    listing.add_argument("--related", action="store_true", help="add similar lessons and stored memories")

    reviewing = verb(
        "review",
        "Show the prompts typed here since the last review that could hold a lesson, oldest first.",
        "--json --limit 40",
        review,
    )
    reviewing.add_argument("--limit", type=positive_number, metavar="N", help="only the oldest N")
    reviewing.add_argument("--done", metavar="ID", help="first mark all up to this prompt as reviewed")

    batching = verb("batch", BATCH_HELP, "decisions.toml", batch)
    batching.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: stdin")
    batching.add_argument("--dry-run", action="store_true", help="check it, and show related memories")

    worded = '--text "Install packages with pnpm, not npm."'
    applying = verb(
        "apply", "Write lessons to today's file and the memory store.", f"3fa1c09e {worded}", apply
    )
    applying.add_argument("ids", nargs="+", metavar="ID", help="with --text, several become one lesson")
    verb("add", "Record a lesson that is not in the queue.", worded, add)

    skipping = verb("skip", "Drop lessons from the queue for good.", "--below 40", skip)
    skipping.add_argument("ids", nargs="*", metavar="ID")
    skipping.add_argument("--all", action="store_true", help="all that wait")
    skipping.add_argument("--below", type=positive_number, metavar="RANK", help="all that rank lower")
    skipping.add_argument("--noise", action="store_true", help="all that the advisor judged to be noise")

    scanning = verb("scan", "Queue the lessons in this project's past sessions.", "--days 30", scan)
    scanning.add_argument(
        "--days", type=positive_number, metavar="N", help="only sessions used in the last N days"
    )
    scanning.add_argument("--limit", type=positive_number, default=100, metavar="N", help="the best N (100)")

    verb("judge", "Have the advisor's model rank and reword the waiting lessons.", "", judge)
    verb("enable", "Opt this repository in to session_learning_nudge.", "", enable)
    verb("disable", "Opt this repository out of session_learning_nudge.", "", disable)
