"""Show where notify's messages go, or send one to prove the set-up."""

import argparse
import os

from cli.clients.places import places_in_use
from cli.terminal import say
from utils.away.delivery import message_title, notify_destination, send_notification
from utils.away.dispatch import settings_that_run_notify
from utils.away.settings import NOTIFY_SETTINGS
from utils.paths import session_root

EXAMPLE = "hookrack notify --test"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--test", action="store_true", help="send a test message now, and say how it went")


def run(options: argparse.Namespace) -> int:
    settings, project = NOTIFY_SETTINGS.load_strict(os.getcwd()), session_root("")
    if options.test:
        where = send_notification(settings, message_title(project), "This is a test message from hookrack.")
        say(f"A test message was sent to {where}.")
    else:
        command = settings["command"]
        where = command[0] if command else f"your topic on {notify_destination(settings)[0].url}"
        say(f"Messages go to {where}. `hookrack notify --test` sends one.")
    if not (settings_that_run_notify(project) or any("notify" in p.installed() for p in places_in_use())):
        say("Unless you added the hook by hand, it is not installed here: hookrack install notify")
    return 0
