"""A team's turns for the scripted model, and its messages as a transcript holds them."""

import json

from tests.support.client import Terminal
from tests.support.model import tool
from tests.support.transcripts import user

TEAMS_ON = {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"}
TEAMMATE_MODES = ("in-process", "tmux")
SPAWN_REVIEWER = tool("Agent", description="Review", prompt="REVIEWER: look at the code.", name="reviewer")
LOAD_SEND_MESSAGE = tool("ToolSearch", query="select:SendMessage")


def team_terminal(box, mode, script, **options):
    # A teammate in a pane of its own inherits the settings, but not --allowedTools.
    settings = {"teammateMode": mode, "permissions": {"allow": ["Bash"]}}
    return Terminal(box, script, settings=settings, env=TEAMS_ON, **options)


def send(to, message, summary="A note"):
    return tool("SendMessage", to=to, summary=summary, message=message)


def delivery(*messages, **fields):
    """The `user` line that delivers `(sender, body)` pairs."""
    blocks = (
        f'<teammate-message teammate_id="{sender}" summary="a > b">\n'
        f"{body if isinstance(body, str) else json.dumps(body)}\n</teammate-message>"
        for sender, body in messages
    )
    return user("Another Claude session sent a message:\n" + "\n\n".join(blocks), **fields)
