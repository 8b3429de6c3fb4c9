"""Write a hook as one file that needs nothing beside it, for Claude Code or for another agent.

The file holds the hook and the parts of utils/ that it can reach. With -o, the settings that run it are
printed. For OpenCode and pi, a JavaScript file that runs it is written beside it.
"""

import argparse
import json
import re
import sys
from contextlib import suppress
from pathlib import Path

from cli.catalog import ROOT, Hook, catalog, hook_in, hook_name, unknown_name
from cli.clients.hook_files import Bridge
from cli.clients.known import CLIENTS, Client, add_client_option
from cli.export.entry import exported_entries
from cli.export.flatten import flatten
from cli.terminal import say, warn
from cli.wiring.pointer import leave_pointer, pointer_works
from cli.wiring.settings_file import SettingsFile, add_entry
from utils.errors import UserError
from utils.files import write_atomically

EXAMPLE = """\
hookrack export no_tail_head_pipes -o no_tail_head_pipes.py
hookrack export security_guard --for codex -o guard.py"""
BORROWED_LOG = dict.fromkeys(("utils.journal", "utils.last_run"), "cli.export.borrowed_log")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("hook", metavar="HOOK")
    parser.add_argument("-o", "--output", metavar="FILE", help="or a folder; by default, stdout")
    add_client_option(parser)


def exported_source(hook: Hook, client: str = "") -> str:
    """The smallest form, unless the hook turns out to reach what that leaves out."""
    values = {
        "TYPE_CHECKING": "False",
        "EXPORTED_FOR": f'"{client}"',
        "WITH_ADAPTERS": str(bool(hook.clients)),
    }
    if client:
        values["ADAPTERS"] = f'{{"{client}": {type(CLIENTS[client].adapter).__name__}()}}'
    if not hook.slow:  # what fails in the background must reach `notify`, with or without hookrack
        source = flatten(hook.path, ROOT, values | {"WITH_QUESTIONS": "False"}, BORROWED_LOG)
        # Most of the log is the redactor, so a hook that has one keeps its own log for little.
        if not re.search(r"^def (ask|redact)\(", source, re.MULTILINE):
            return source
    return flatten(hook.path, ROOT, values)


def run(options: argparse.Namespace) -> int:
    hook = catalog().get(hook_name(options.hook))
    if hook is None:
        raise unknown_name(options.hook, catalog())
    client = CLIENTS.get(options.client)
    if client:
        client.require(hook)
    source = exported_source(hook, options.client or "")
    if not pointer_works():
        with suppress(OSError):  # it only lets `log` and `doctor` hear from the export on this machine
            leave_pointer()
    if options.output in (None, "-"):
        sys.stdout.write(source)
        if client:
            warn(f"With -o FILE you also get what runs it in {client.title}. {client.advice}".rstrip())
        return 0
    target = _target(hook, options.output)
    settings = _settings(hook, target, client)
    target.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(target, source, 0o755)
    say(f"Wrote {target}")
    if client and isinstance(settings, Bridge):
        write_atomically(settings.path, settings.rendered(), 0o644)
        say(f"Wrote {settings.path}, which runs it. Move that one into {client.path().parent}")
    else:
        say(f"To run it, add this to {client.path() if client else 'your settings.json'}:")
        print(json.dumps(settings.stored(), indent=2))
    if client and not client.is_bridged and sys.platform == "win32":
        say(f"{client.title} is untested on Windows, so check that the hook runs.", "yellow")
    if client and client.advice:
        say(client.advice, "yellow")
    return 0


def _target(hook: Hook, output: str) -> Path:
    target = Path(output).absolute()
    if target.is_dir() or output.endswith("/"):
        target /= hook.path.name
    if target.resolve().parent == hook.path.parent:
        raise UserError(f"{target} is among hookrack's own hooks. Choose another folder.")
    if target.exists() and not (hook_in(target) or (target.is_file() and not target.stat().st_size)):
        raise UserError(f"{target} exists, and is not an exported hook. Choose another name, or delete it.")
    return target


def _settings(hook: Hook, script: Path, client: Client | None) -> SettingsFile:
    """A file of the agent's own kind with these entries alone. Only a bridge is ever saved."""
    kind = client.file_kind if client else SettingsFile
    file = kind(script.with_name(f"{script.stem}.js") if issubclass(kind, Bridge) else script / "unsaved")
    file.settings = {"hooks": {}}
    for entry in exported_entries(hook, script, client):
        add_entry(file.settings["hooks"].setdefault(entry.event, []), entry)
    return file
