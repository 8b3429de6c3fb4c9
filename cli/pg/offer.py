"""What `hookrack install memory` does when the store is PostgreSQL."""

import shutil

from cli.catalog import ROOT
from cli.pg.dump_folder import DumpFolder
from cli.pg.server import Server
from cli.pg.settings import backup_settings
from cli.pg.timers import TIMERS_ENABLED, enable_timers, our_units, write_units
from cli.terminal import say
from cli.wiring.scopes import scope_named
from cli.wiring.trial import warm
from utils.command import confirmed
from utils.errors import UserError
from utils.memory.remote import POSTGRES_STORE_SCRIPT
from utils.memory.settings import MEMORY_SETTINGS


def offer_timers(interactive: bool) -> None:
    """Prepare the store's script, and offer backups. The hooks are installed whatever happens here."""
    if not MEMORY_SETTINGS.load()["postgres"].strip():
        return
    # A prompt's deadline is too short to download psycopg in.
    if problem := warm(ROOT / POSTGRES_STORE_SCRIPT, scope_named("user")):
        say(f"The PostgreSQL store's packages could not be installed: {problem}", style="yellow")
    if our_units():
        return
    if not shutil.which("systemctl"):
        say("Your memories are in PostgreSQL. To back them up, schedule: hookrack pg backup")
    elif not (interactive and confirmed("Back up the PostgreSQL store every night, with systemd timers?")):
        say("To back up the PostgreSQL store every night: hookrack pg timers")
    else:
        try:
            write_units(DumpFolder(Server(backup_settings())))
            enable_timers()
        except (UserError, OSError) as error:
            say(f"{error}\nWhen that is put right: hookrack pg timers", style="yellow")
        else:
            say(TIMERS_ENABLED)
