"""Keep facts and rules that memory_recall puts in front of the model when they are relevant."""

import argparse
import os
import sys
from collections.abc import Callable

from rich.progress import Progress

from cli.memory.export_file import export_text, parse_export
from cli.memory.learnings_file import is_learnings_path, read_learnings
from cli.terminal import counted, plain_console, positive_number, print_json, print_table, say, warn
from utils.command import add_verb
from utils.errors import UserError
from utils.files import write_atomically
from utils.git import git_output
from utils.memory.record import MEMORY_LISTS, Memory
from utils.memory.settings import MEMORY_SETTINGS
from utils.memory.store import MemoryStore, forgotten_ids, sync_folder

EXAMPLE = 'hookrack memory add "Install packages with pnpm, never npm."\nhookrack memory search pnpm'
ID_HELP = "an id, or its first four or more characters"
IMPORT_BYTES_LIMIT = 256 * 2**20
IMPORT_BATCH = 5000

run = None


def memories_counted(count: int) -> str:
    return counted(count, "memory", "memories")


def typed_text(words: list[str]) -> str:
    return sys.stdin.read() if words == ["-"] else " ".join(words)


def typed_details(options: argparse.Namespace) -> dict[str, object]:
    """Those that were given. An empty value stands for none."""
    given = {key: items for key in MEMORY_LISTS if (items := getattr(options, key)) is not None}
    if "triggers" in given:
        given["triggers"] = ",".join(given["triggers"]).split(",")
    return given


def described(memory: Memory) -> str:
    notes = [f"{key}: {', '.join(items)}" for key in ("paths", "commands") if (items := getattr(memory, key))]
    return "\n  ".join([f"{'(pinned) ' * memory.pinned}{memory.text}", *notes])


def report(done: str, memories: list[Memory], options: argparse.Namespace) -> None:
    if options.json:
        print_json([memory.as_json() for memory in memories])
    else:
        say("\n".join(f"{done} {memory.id}: {memory.text}" for memory in memories))


def show(memories: list[Memory], options: argparse.Namespace, when_none: str) -> None:
    if options.json:
        print_json([memory.as_json() for memory in memories])
    elif memories:
        here = "" if getattr(options, "all", False) else "project"
        rows = (
            (m.id, m.created[:10], (here or m.project) if m.project else "global", described(m))
            for m in memories
        )
        print_table(("Id", "Added", "Scope", "Memory"), rows)
    else:
        say(when_none)


def add(store: MemoryStore, options: argparse.Namespace) -> None:
    details = typed_details(options) | {"pinned": options.pin}
    memory, is_new = store.add(
        typed_text(options.text), source="manual", is_global=options.is_global, **details
    )
    if options.json:
        print_json({**memory.as_json(), "new": is_new})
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
    report("Forgot", store.forget(options.ids), options)


def edit(store: MemoryStore, options: argparse.Namespace) -> None:
    words, details = options.text or options.words, typed_details(options)
    if not (words or details):
        raise UserError("Give the new text, or --triggers, --path or --command.")
    [memory] = store.edit([options.id], typed_text(words) if words else None, **details)
    if options.json:
        print_json(memory.as_json())
    else:
        say(f"Changed {memory.id}: {described(memory)}")


def pin(store: MemoryStore, options: argparse.Namespace) -> None:
    report("Pinned", store.edit(options.ids, pinned=True), options)


def unpin(store: MemoryStore, options: argparse.Namespace) -> None:
    report("Unpinned", store.edit(options.ids, pinned=False), options)


def sync(store: MemoryStore, options: argparse.Namespace) -> None:
    store.require_certain_store()
    if store.settings["sync"] == "off" or (store.connection and not store.syncs):
        raise UserError('To sync these memories, set hooks.memory.sync to "on" in hookrack.json.')
    folder = sync_folder()
    os.makedirs(folder, exist_ok=True)
    count = len(store.memories(all_projects=True))
    changes = git_output(folder, "status", "--porcelain", "--ignored", "--untracked-files=all", ".")
    if changes is None:
        advice = "It is in no git repository yet. Make ~/.claude one to carry them to another machine."
    elif "!! " in changes:
        advice = "git ignores it. Add the lines !/hookrack-memories/ and !/hookrack-memories/* to .gitignore."
    else:
        advice = (
            "Commit and push it, then pull on your other machines." if changes else "It is all committed."
        )
    if options.json:
        print_json({"folder": folder, "memories": count, "committed": changes == ""})
    else:
        say(f"{folder} is up to date, with {memories_counted(count)}. {advice}")


def export(store: MemoryStore, options: argparse.Namespace) -> None:
    store.require_certain_store()  # or an empty file store could replace a good export
    memories = store.memories(all_projects=True)
    if options.file == "-":
        sys.stdout.write(export_text(memories))
    elif not os.path.isdir(os.path.dirname(os.path.abspath(options.file))) or os.path.isdir(options.file):
        raise UserError(f"{options.file} must name a file in a folder that exists.")
    else:
        write_atomically(options.file, export_text(memories), durable=True)
        say(f"Wrote {memories_counted(len(memories))} to {options.file}.")


def progress_bar() -> Progress:
    return Progress(console=plain_console(stderr=True), transient=True, disable=not sys.stderr.isatty())


def embed_with_progress(store: MemoryStore) -> int:
    with progress_bar() as bar:
        task = bar.add_task("Embedding", total=None)
        return store.embed_missing(lambda done, total: bar.update(task, completed=done, total=total))


def read_export(path: str, project: str) -> list[Memory]:
    name = "The input" if path == "-" else path
    with sys.stdin.buffer if path == "-" else open(path, "rb") as file:
        data = file.read(IMPORT_BYTES_LIMIT + 1)
    if len(data) > IMPORT_BYTES_LIMIT:
        raise UserError(f"{name} is over the limit of {IMPORT_BYTES_LIMIT >> 20} MB.")
    return parse_export(data, name, project)


def new_learnings(store: MemoryStore, path: str) -> list[Memory]:
    """The files keep their lines, so importing them again must not undo a `forget` or an `edit`."""
    contents = {memory.id: memory.content() for memory in store.memories()}
    forgotten = forgotten_ids()
    read = read_learnings(path, store.projects[0], store.warnings)
    kept = [m for m in read if m.id not in forgotten and contents.get(m.id, m.content()) == m.content()]
    if left_out := len(read) - len(kept):
        store.warnings.append(f"Left out {counted(left_out, 'entry', 'entries')} that you forgot or edited.")
    return kept


def import_file(store: MemoryStore, options: argparse.Namespace) -> None:
    if is_learnings_path(options.file):
        memories = new_learnings(store, options.file)
    else:
        memories = read_export(options.file, store.projects[0])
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


def add_detail_arguments(parser: argparse.ArgumentParser) -> None:
    for flags, metavar, purpose in (
        (("--triggers", "--trigger"), "WORDS", "other words to find it by, with commas between"),
        (("--paths", "--path"), "GLOB", "give it at the first call that touches this; may be repeated"),
        (("--commands", "--command"), "WORDS", "give it at the first call that runs this; may be repeated"),
    ):
        parser.add_argument(*flags, action="append", metavar=metavar, help=purpose)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    verbs = parser.add_subparsers(title="commands", metavar="COMMAND")

    def verb(
        name: str, description: str, example: str, action: Callable[[MemoryStore, argparse.Namespace], None]
    ) -> argparse.ArgumentParser:
        def run_verb(options: argparse.Namespace) -> int:
            for problem in MEMORY_SETTINGS.inspect()[1]:
                warn(f"Ignored: {problem}")
            warnings: list[str] = []
            try:
                action(MemoryStore(local=options.local, warnings=warnings), options)
            finally:
                for warning in dict.fromkeys(warnings):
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
    own.add_argument("--pin", action="store_true", help="give it first at the start of every session")
    add_detail_arguments(own)

    own = verb(
        "edit",
        "Replace a memory's text, triggers, paths or commands. An empty value removes them.",
        '4616 "Deploy with make release." --triggers ship,rollout',
        edit,
    )
    own.add_argument("id", metavar="ID", help=ID_HELP)
    own.add_argument("words", nargs="*", metavar="TEXT", help="the new text, or - for stdin")
    own.add_argument("--text", nargs=1, help="the same, as an option")
    add_detail_arguments(own)

    own = verb(
        "pin", "Give memories first at the start of every session, however many there are.", "4616", pin
    )
    own.add_argument("ids", nargs="+", metavar="ID", help=ID_HELP)
    own = verb("unpin", "Undo pin.", "4616", unpin)
    own.add_argument("ids", nargs="+", metavar="ID", help=ID_HELP)

    own = verb("search", "Find this project's and the global memories, best first.", "pg-dump", search)
    own.add_argument("text", nargs="+", metavar="TEXT", help="plain text, or - for stdin")
    own.add_argument("--limit", type=positive_number, default=10, help="the most to show (default: 10)")
    own.add_argument("--relevant", action="store_true", help="only what this text would recall as a prompt")

    own = verb("list", "Show this project's and the global memories, oldest first.", "--all", list_memories)
    own.add_argument("--all", action="store_true", help="those of other projects too")

    own = verb("forget", "Remove memories.", "4616", forget)
    own.add_argument("ids", nargs="+", metavar="ID", help=ID_HELP)

    own = verb("export", "Write the memories of every project as JSON.", "memories.json", export)
    own.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: stdout")

    own = verb(
        "import",
        "Add the memories in an export, or the entries in learnings files. Duplicates are skipped.",
        "brain/learnings",
        import_file,
    )
    own.add_argument(
        "file",
        nargs="?",
        default="-",
        metavar="FILE",
        help="JSON, a .md file or a folder of them (default: JSON on stdin)",
    )

    verb(
        "sync", "Exchange memories with ~/.claude/hookrack-memories, and say what git still needs.", "", sync
    )
    verb("embed", "Make the embeddings that are missing, as after a change of model.", "", embed)
