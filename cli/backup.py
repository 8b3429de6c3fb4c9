"""Back up or restore your conversations, memories and queued lessons.

The same as running hooks/backup_conversations.py.
"""

import argparse
import subprocess
import sys
from importlib.util import find_spec

from cli.catalog import load_hook
from utils.backup.command import BackupCommand, add_backup_arguments
from utils.backup.destination import configured_destination
from utils.companion import companion_command, companion_environment

EXAMPLE = "hookrack backup --to ~/claude-backup\nhookrack backup --to ~/claude-backup --restore ~/.claude"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_backup_arguments(parser)


def needs_the_hub(options: argparse.Namespace) -> bool:
    destination = None if options.to is not None or options.status else configured_destination()
    return destination is not None and destination.kind == "dataset"


def run(options: argparse.Namespace) -> int:
    if not find_spec("huggingface_hub") and needs_the_hub(options):  # the script's header brings it
        command = [*companion_command("hooks/backup_conversations.py"), *sys.argv[2:]]
        return subprocess.call(command, stdin=subprocess.DEVNULL, env=companion_environment())
    hook = load_hook("backup_conversations")
    return BackupCommand(hook.open_dataset, hook.progress_bar).run(options)
