"""Keep facts and rules that memory_recall puts in front of the model when they are relevant."""

import argparse
import os
import sys
from collections.abc import Callable

from rich.progress import Progress

from cli.memory.export_file import export_text, parse_export
from cli.terminal import counted, plain_console, positive_number, print_json, print_table, say, warn
from utils.command import add_verb
from utils.errors import UserError
from utils.files import write_atomically
from utils.memory.record import Memory
from utils.memory.store import MemoryStore

EXAMPLE = 'hookrack memory add "Install packages with pnpm, never npm."\nhookrack memory search pnpm'
IMPORT_BYTES_LIMIT = 256 * 2**20
IMPORT_BATCH = 5000

run = None


def memories_counted(count: int) -> str:
    return counted(count, "memory", "memories")


def typed_text(words: list[str]) -> str:
    return sys.stdin.read() if words == ["-"] else " ".join(words)


def show(memories: list[Memory], options: argparse.Namespace, when_none: str) -> None:
    if options.json:
        print_json([memory.as_json() for memory in memories])
    elif memories:
        here = "" if getattr(options, "all", False) else "project"
        rows = (
            (m.id, m.created[:10], (here or m.project) if m.project else "global", m.text) for m in memories
        )
        print_table(("Id", "Added", "Scope", "Memory"), rows)
    else:
        say(when_none)


def add(store: MemoryStore, options: argparse.Namespace) -> None:
    memory, is_new = store.add(typed_text(options.text), is_global=options.is_global)
    if options.json:
        print_json(memory.as_json() | {"new": is_new})
    else:
        scope = memory.project or "every project"
        say(f"{'Remembered' if is_new else 'Already remembered'} for {scope}: {memory.id}")


def search(store: MemoryStore, options: argparse.Namespace) -> None:
    found = store.search(typed_text(options.text), options.limit, strict=options.relevant)
    show(found, options, "No memory is relevant." if options.relevant else "No memory matches.")


def list_memories(store: MemoryStore, options: argparse.Namespace) -> None:
    show(
        store.memories(all_projects=options.all),
        options,
        "No memories yet. Add one: hookrack memory add TEXT",
    )


def forget(store: MemoryStore, options: argparse.Namespace) -> None:
    forgotten = store.forget(options.ids)
    if options.json:
        print_json([memory.as_json() for memory in forgotten])
    else:
        say("\n".join(f"Forgot {memory.id}: {memory.text}" for memory in forgotten))


def export(store: MemoryStore, options: argparse.Namespace) -> None:
    memories = store.memories(all_projects=True)
    if options.file == "-":
        sys.stdout.write(export_text(memories))
    elif not os.path.isdir(os.path.dirname(os.path.abspath(options.file))) or os.path.isdir(options.file):
        raise UserError(f"{options.file} must name a file in a folder that exists.")
    else:
        write_atomically(options.file, export_text(memories))
        say(f"Wrote {memories_counted(len(memories))} to {options.file}.")


def progress_bar() -> Progress:
    return Progress(console=plain_console(stderr=True), transient=True, disable=not sys.stderr.isatty())


def embed_with_progress(store: MemoryStore) -> int:
    with progress_bar() as bar:
        task = bar.add_task("Embedding", total=None)
        return store.embed_missing(lambda done, total: bar.update(task, completed=done, total=total))


def import_file(store: MemoryStore, options: argparse.Namespace) -> None:
    name = "The input" if options.file == "-" else options.file
    with sys.stdin.buffer if options.file == "-" else open(options.file, "rb") as file:
        data = file.read(IMPORT_BYTES_LIMIT + 1)
    if len(data) > IMPORT_BYTES_LIMIT:
        raise UserError(f"{name} is over the limit of {IMPORT_BYTES_LIMIT >> 20} MB.")
    memories = parse_export(data, name, store.projects[0])
    added = 0
    with progress_bar() as bar:
        for start in bar.track(range(0, len(memories), IMPORT_BATCH), description="Importing"):
            added += len(store.add_all(memories[start : start + IMPORT_BATCH]))
    embed_with_progress(store)
    if options.json:
        print_json({"added": added, "already_there": len(memories) - added})
    else:
        say(f"Imported {memories_counted(added)}; {len(memories) - added:,} already there.")


def embed(store: MemoryStore, options: argparse.Namespace) -> None:
    if not store.settings["embedding_model"]:
        raise UserError("Set hooks.memory.embedding_model in hookrack.json first.")
    done = embed_with_progress(store)
    if store.warnings:
        raise UserError(store.warnings.pop())
    if options.json:
        print_json({"embedded": done})
    else:
        say(f"Embedded {memories_counted(done)}.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    verbs = parser.add_subparsers(title="commands", metavar="COMMAND")

    def verb(
        name: str, description: str, example: str, action: Callable[[MemoryStore, argparse.Namespace], None]
    ) -> argparse.ArgumentParser:
        def run_verb(options: argparse.Namespace) -> int:
            store = MemoryStore(local=options.local)
            for fault in store.faults:
                warn(f"Ignored: {fault}")
            action(store, options)
            for warning in store.warnings:
                warn(warning)
            return 0

        own = add_verb(verbs, name, description, f"hookrack memory {name} {example}".strip(), run_verb)
        own.add_argument("--local", action="store_true", help="use the file, even if PostgreSQL is set")
        if action is not export:
            own.add_argument("--json", action="store_true", help="print JSON")
        return own

    own = verb("add", "Remember something for this project.", '"Deploy with make ship."', add)
    own.add_argument("text", nargs="+", metavar="TEXT", help="one fact or rule, or - for stdin")
    own.add_argument("--global", dest="is_global", action="store_true", help="for every project")

    own = verb("search", "Find this project's and the global memories, best first.", "pg-dump", search)
    own.add_argument("text", nargs="+", metavar="TEXT", help="plain text, or - for stdin")
    own.add_argument("--limit", type=positive_number, default=10, help="the most to show (default: 10)")
    own.add_argument("--relevant", action="store_true", help="only what this text would recall as a prompt")

    own = verb("list", "Show this project's and the global memories, oldest first.", "--all", list_memories)
    own.add_argument("--all", action="store_true", help="those of other projects too")

    own = verb("forget", "Remove memories.", "4616", forget)
    own.add_argument("ids", nargs="+", metavar="ID", help="an id, or its first four or more characters")

    own = verb("export", "Write the memories of every project as JSON.", "memories.json", export)
    own.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: stdout")

    own = verb(
        "import", "Add the memories in an export. Duplicates are skipped.", "memories.json", import_file
    )
    own.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: stdin")

    verb("embed", "Make the embeddings that are missing, as after a change of model.", "", embed)
