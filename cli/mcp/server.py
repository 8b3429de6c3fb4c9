#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["mcp>=2.4,<3"]
# ///
"""Serve the memory store over MCP on stdin and stdout. `hookrack mcp` starts this."""

import json
import os
import sys
from collections.abc import Callable

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__)))))

from utils.command import build_command
from utils.errors import UserError
from utils.hookrack_version import VERSION
from utils.jsontypes import JsonObject
from utils.memory.record import Memory
from utils.memory.store import MemoryStore

MOST_RESULTS = 200
READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)

server = MCPServer(
    "hookrack",
    version=VERSION,
    instructions="The user's saved memories: facts and rules for this project, and for all projects.",
    log_level="WARNING",
)


def answer(action: Callable[[MemoryStore], JsonObject]) -> str:
    """The store is opened for each call, so that a change of settings needs no restart."""
    try:
        store = MemoryStore()
        store.require_certain_store()
        result = action(store)
    except (UserError, OSError) as error:
        raise ToolError(str(error)) from None
    return json.dumps(result | ({"warnings": store.warnings} if store.warnings else {}), ensure_ascii=False)


def shown(memories: list[Memory]) -> list[JsonObject]:
    return [{**memory.changed(triggers=[]).as_json()} for memory in memories]


def bounded(limit: int) -> int:
    return max(1, min(limit, MOST_RESULTS))


@server.tool("search", annotations=READS, structured_output=False)
def search_memories(query: str, limit: int = 5) -> str:
    """Find saved memories, best first. It matches words, so judge each result, and try other words too."""

    def search(store: MemoryStore) -> JsonObject:
        if found := store.search(query, bounded(limit)):
            return {"memories": shown(found)}
        latest = sorted(store.memories(), key=lambda m: (m.pinned, m.created), reverse=True)[: bounded(limit)]
        return {"note": "No memory matches. These are the pinned and the newest.", "memories": shown(latest)}

    return answer(search)


@server.tool("list", annotations=READS, structured_output=False)
def list_memories(limit: int = 100, offset: int = 0) -> str:
    """List this project's and the global memories, newest first."""

    def page(store: MemoryStore) -> JsonObject:
        memories = store.memories()[::-1]
        return {"total": len(memories), "memories": shown(memories[max(0, offset) :][: bounded(limit)])}

    return answer(page)


@server.tool("add", annotations=ToolAnnotations(destructive_hint=False), structured_output=False)
def add_memory(
    text: str,
    triggers: list[str] | None = None,
    paths: list[str] | None = None,
    commands: list[str] | None = None,
    all_projects: bool = False,
) -> str:
    """Save one lasting fact or rule that the user gave, in a sentence or two. A secret is refused.

    triggers: 5 to 10 words that a later request would use when the memory matters, and that its text lacks.
    paths, commands: such as "migrations/" or "npm install". It is then given at the call that touches one.
    """

    def add(store: MemoryStore) -> JsonObject:
        details = {"triggers": triggers or [], "paths": paths or [], "commands": commands or []}
        memory, is_new = store.add(text, source="mcp", is_global=all_projects, **details)
        return shown([memory])[0] | {"new": is_new}

    return answer(add)


@server.tool("forget", annotations=ToolAnnotations(destructive_hint=True), structured_output=False)
def forget_memory(id: str) -> str:
    """Remove the memory with this id, when the user says that it no longer holds."""
    return answer(lambda store: {"forgotten": shown(store.forget([id]))})


if __name__ == "__main__":
    build_command("hookrack mcp", __doc__, "hookrack mcp").parse_args()
    server.run()
