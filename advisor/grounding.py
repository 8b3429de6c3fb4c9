"""What a model is told about a project before it asks: the anchor files and a map of the structure."""

import os
from bisect import bisect_left
from collections.abc import Iterator

from advisor.chat import CHARACTERS_PER_TOKEN, clip
from advisor.project import Project, read_text
from utils.errors import UserError

GROUNDING_SHARE = 0.2  # of the window
GROUNDING_LIMIT = 30_000  # characters
# In order of worth, and in lower case.
ANCHORS = (
    "claude.md .claude/claude.md agents.md readme.md readme.rst readme.txt readme pyproject.toml "
    "package.json cargo.toml go.mod pom.xml build.gradle build.gradle.kts gemfile composer.json mix.exs "
    "package.swift cmakelists.txt setup.cfg setup.py requirements.txt makefile"
).split()
SMALLEST_ANCHOR = 300
# A secret that straddles the cut is still seen whole.
REDACTION_MARGIN = 8000


def grounding(project: Project, window: int) -> str:
    """Text for a system prompt, in at most a fifth of a window of `window` tokens."""
    budget = min(int(window * GROUNDING_SHARE) * CHARACTERS_PER_TOKEN, GROUNDING_LIMIT)
    outline = structure_map(project, budget // 3)
    title = f"# Project: {os.path.basename(project.root)}\n\n## Structure\n{outline}"
    return "\n\n".join([title, *anchor_sections(project, budget - len(title))])


def anchor_sections(project: Project, budget: int) -> list[str]:
    top = [name for name, count in children(project.names, "") if not count]
    top += [f".claude/{name}" for name, count in children(project.names, ".claude/") if not count]
    by_lower_case = {name.lower(): name for name in top}
    texts: dict[str, str] = {}
    for name in filter(None, map(by_lower_case.get, ANCHORS)):
        try:
            text = read_text(project.locate(name)).strip()
        except (UserError, OSError):
            continue
        if text and text not in texts.values() and len(texts) <= budget // SMALLEST_ANCHOR:
            texts[name] = text
    sections = {}
    # Shortest first, so that what a short file leaves of its share goes to the long ones.
    for position, name in enumerate(sorted(texts, key=lambda name: len(texts[name]))):
        share = budget // (len(texts) - position)
        text = project.without_secrets(texts[name][: share + REDACTION_MARGIN])
        sections[name] = clip(f"## {name}\n{text}", share, "the file goes on")
        budget -= len(sections[name])
    return [sections[name] for name in texts]


def children(names: list[str], prefix: str) -> Iterator[tuple[str, int]]:
    """What lies directly under `prefix` in sorted `names`, each with its count of files, or 0 for a file."""
    position = bisect_left(names, prefix)
    while position < len(names) and names[position].startswith(prefix):
        child, slash, _ = names[position][len(prefix) :].partition("/")
        # "0" is the character after "/", so this jumps over a whole folder.
        end = bisect_left(names, f"{prefix}{child}0", position) if slash else position + 1
        yield child, end - position if slash else 0
        position = end


def folder_entries(project: Project, prefix: str, limit: int) -> list[str]:
    """Folders with their sizes, then files, in at most `limit` characters."""
    found = sorted(children(project.names, prefix), key=lambda child: not child[1])
    entries: list[str] = []
    for position, (name, count) in enumerate(found):
        if not count and not project.is_shown(prefix + name):
            continue
        entry = f"{name}/ ({count} file{'s' * (count > 1)})" if count else name
        more = f"… {len(found) - position} more"
        if (limit := limit - len(entry) - 2) < len(more):
            return [*entries, more]
        entries.append(entry)
    return entries


def structure_map(project: Project, budget: int) -> str:
    """A line for each folder, breadth first, for as long as the budget lasts."""
    lines: list[str] = []
    queue = [""]
    for prefix in queue:
        share = max(budget // (len(queue) - len(lines)), 120) if prefix else budget // 2
        entries = folder_entries(project, prefix, min(share, budget) - len(prefix) - 4)
        line = f"{prefix or './'}: {', '.join(entries) or '(no files)'}"
        budget -= len(line) + 1
        if budget < 0 and lines:
            break
        lines.append(line)
        queue += [f"{prefix}{name}/" for name, count in children(project.names, prefix) if count]
    return project.without_secrets("\n".join(lines[:1] + sorted(lines[1:])))
