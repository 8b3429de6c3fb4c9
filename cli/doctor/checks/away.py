"""Installed hooks that could not reach the person's phone."""

import os
import shutil
from collections.abc import Callable, Iterator

from cli.clients.places import places_in_use
from cli.doctor.problem import Problem
from cli.wiring.scopes import visible_scopes
from cli.wiring.survey import survey
from utils.away.delivery import configured_topic, notify_destination
from utils.away.ntfy import NtfyServer, checked_hotline_topic
from utils.away.settings import HOTLINE_TOPIC_VARIABLE, NOTIFY_SETTINGS
from utils.errors import UserError
from utils.jsontypes import JsonObject


def check_notify(settings: JsonObject) -> None:
    if not settings["command"]:
        notify_destination(settings)[0].check_health()
    elif not shutil.which(os.path.expanduser(settings["command"][0])):
        raise UserError(f"hooks.notify.command names {settings['command'][0]}, which is not a program here.")


def check_remote_approval(settings: JsonObject) -> None:
    server = NtfyServer(settings)
    checked_hotline_topic(configured_topic(HOTLINE_TOPIC_VARIABLE), server)
    server.check_health()


def check(cwd: str) -> Iterator[Problem]:
    installed = {name for wiring in survey(visible_scopes(cwd)) for name in wiring.names}
    installed.update(*(place.installed() for place in places_in_use(cwd)))
    checks: dict[str, Callable[[JsonObject], None]] = {
        "notify": check_notify,
        "remote_approval": check_remote_approval,
    }
    for name in sorted(installed & checks.keys()):
        try:
            checks[name](NOTIFY_SETTINGS.load_strict(cwd))
        except UserError as error:
            yield Problem(
                "away", f"{name} cannot reach you. {error}", "See docs/unattended.md for the set-up."
            )
