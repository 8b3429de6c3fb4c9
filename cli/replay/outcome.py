"""What a hook would have answered to a past event, and the settings that it would have had."""

from dataclasses import dataclass
from functools import cache

from utils.config import Settings
from utils.jsontypes import JsonObject
from utils.protocol import Reply


@dataclass(frozen=True)
class Outcome:
    reply: Reply
    silence: str = ""  # the line of config with which the hook would have let this pass
    caveat: str = ""  # what had to be assumed, because the transcript does not say
    depends_on_work_tree: bool = False
    matched: str = ""  # the part of a long command that the rule was about
    allow: str = ""  # the `hookrack allow` command that excuses just this call


@cache
def settings_in(settings: Settings, project: str) -> tuple[JsonObject, list[str]]:
    """Today's values for that project and the problems in them, read once."""
    return settings.inspect(project)
