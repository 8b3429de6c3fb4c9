"""Review the lessons captured from your prompts. In Claude Code, /reflect does this with you."""

import argparse
import os
import sys
import time
from collections.abc import Callable

from rich.progress import track

from cli.learnings.distilling import add_look_alikes, check_distilled
from cli.learnings.opt_in import set_nudge
from cli.learnings.sessions import project_transcripts
from cli.terminal import counted, plain_console, positive_number, print_json, print_table, say, warn
from utils.command import add_verb
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.learning.daily_file import append_learning, learnings_text, todays_learnings_path
from utils.learning.mining import mine_transcripts
from utils.learning.queue import LessonQueue, lesson_rank
from utils.learning.second_pass import judge_queue
from utils.memory.store import MemoryStore

EXAMPLE = """hookrack learnings scan
hookrack learnings list
hookrack learnings apply 3fa1c09e --text "Install packages with pnpm, not npm."
hookrack learnings skip --all"""

run = None


def chosen_items(queue: LessonQueue, ids: list[str]) -> list[JsonObject]:
    waiting = {item["id"]: item for item in queue.items()}
    if unknown := [key for key in ids if key not in waiting]:
        raise UserError(f"No waiting lesson has the id {unknown[0]}. See: hookrack learnings list")
    return [waiting[key] for key in dict.fromkeys(ids)]


def list_queue(options: argparse.Namespace) -> int:
    items: list[JsonObject] = [
        item | {"rank": lesson_rank(item)} for item in LessonQueue(os.getcwd()).items()[: options.limit]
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


def record_lesson(text: str, options: argparse.Namespace) -> JsonObject:
    """Both writes can be repeated, so a failure between them is put right by running the command again."""
    text = " ".join(text.split())
    check_distilled(text)
    path = None if options.is_global else todays_learnings_path(os.getcwd())
    if path:
        learnings_text(path)  # a file that cannot be read stops this before anything is stored
    store = MemoryStore(os.getcwd())
    memory, _ = store.add(text, source="reflect", is_global=options.is_global)
    if path:
        append_learning(path, memory.text)
    for warning in store.warnings:
        warn(warning)
    if not options.json:
        place = f" and in {path}" if path else ", for every project"
        say(f"Stored as memory {memory.id}{place}: {memory.text}")
    return {"text": memory.text, "memory_id": memory.id, "file": path}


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
        applied.append({"ids": ids} | record_lesson(text, options))
        queue.close(ids, "applied")
    if options.json:
        print_json(applied)
    return 0


def add(options: argparse.Namespace) -> int:
    recorded = record_lesson(given_text(options), options)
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
    paths = [str(path) for path in project_transcripts(os.getcwd())]
    if options.days:
        paths = [path for path in paths if (time.time() - os.path.getmtime(path)) / 86400 <= options.days]
    console = plain_console(stderr=True)
    shown = track(paths, "Reading sessions", console=console, transient=True, disable=not console.is_terminal)
    found = mine_transcripts(shown, queue.known_ids(), options.limit, "scan")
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

    worded = '--text "Install packages with pnpm, not npm."'
    applying = verb(
        "apply", "Write lessons to today's file and the memory store.", f"3fa1c09e {worded}", apply
    )
    applying.add_argument("ids", nargs="+", metavar="ID", help="with --text, several become one lesson")
    verb("add", "Record a lesson that is not in the queue.", worded, add)

    skipping = verb("skip", "Drop lessons from the queue for good.", "--below 35", skip)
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
