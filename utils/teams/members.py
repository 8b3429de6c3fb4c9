"""Which member of which team an event comes from. The two teammate modes tell it in different ways."""

import json
import os

from utils.jsontypes import JsonObject
from utils.paths import config_dir
from utils.protocol import Event
from utils.transcript.entries import object_at, text_at
from utils.transcript.reader import agent_transcript_path, read_backward

TEAM_LEAD = "team-lead"


def teams_are_on() -> bool:
    """Teams need the switch and the terminal: under `claude -p` a named agent is an ordinary subagent."""
    switch = os.environ.get("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "").strip().lower()
    in_print_mode = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
    return switch in ("1", "true", "yes", "on") and not in_print_mode


def read_client_json(*parts: str) -> object:
    """One of Claude Code's own files, or None: it rewrites and removes them at any moment."""
    try:
        with open(os.path.join(config_dir(), *parts), "rb") as file:
            return json.loads(file.read())
    except (OSError, ValueError):
        return None


def _client_object(*parts: str) -> JsonObject:
    value = read_client_json(*parts)
    return value if isinstance(value, dict) else {}


class TeamMember:
    def __init__(self, team: str, name: str, transcript: str) -> None:
        self.team = team
        self.name = name
        self.transcript = transcript


def _team_led_by(session_id: str) -> str:
    """A team is named after its lead's first session, and keeps that name when `/clear` starts another."""
    usual = f"session-{session_id[:8]}"
    folder = os.path.join(config_dir(), "teams")
    teams = os.listdir(folder) if os.path.isdir(folder) else []
    if usual not in teams:
        for team in teams:
            config = _client_object("teams", team, "config.json")
            lead_pid = str(object_at(config, "leadProcess").get("pid"))
            if config.get("leadSessionId") == session_id or lead_pid == os.environ.get("CLAUDE_PID"):
                return team
    return usual


def calling_member(event: Event) -> TeamMember | None:
    """The caller, or None for an ordinary subagent."""
    transcript = agent_transcript_path(event.transcript_path, event.agent_id)
    if event.agent_id:  # an in-process teammate's is a<name>-<hex>, a subagent's a<hex>
        about = _client_object(transcript.removesuffix(".jsonl") + ".meta.json")
        if not (name := event.agent_id[1:].rpartition("-")[0]):
            return None
        team = text_at(about, "teamName") or _team_led_by(event.session_id)
        return TeamMember(team, text_at(about, "name") or name, transcript)
    for entry in read_backward(transcript):
        if team := text_at(entry.record, "teamName"):  # a teammate in a pane of its own
            return TeamMember(team, text_at(entry.record, "agentName") or TEAM_LEAD, transcript)
        if entry.kind in ("reply", "result", "teammate", "prompt"):
            break
    return TeamMember(_team_led_by(event.session_id), TEAM_LEAD, transcript)
