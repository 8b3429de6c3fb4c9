"""Finding the transcripts to replay."""

import os
from pathlib import Path

from utils.errors import UserError
from utils.paths import config_dir


def _transcripts_at(place: Path) -> list[Path]:
    if place.is_dir():
        return [path for path in place.rglob("*.jsonl") if path.is_file()]
    if not place.is_file():
        raise UserError(f"{place} is not a file or a folder. Give a transcript, or a folder that holds some.")
    return [place, *(place.parent / place.stem / "subagents").rglob("*.jsonl")]


def find_transcripts(given: list[str], since: float) -> list[Path]:
    """Each file once, a folder's together and the oldest first. A session brings its subagents along."""
    default = Path(config_dir(), "projects")
    places = [Path(os.path.expanduser(text)) for text in given] or [default] * default.is_dir()
    found = {path.resolve() for place in places for path in _transcripts_at(place)}
    if not found:
        raise UserError(
            f"There are no transcripts (*.jsonl) in {', '.join(given) or default}. "
            "Claude Code writes one for each session: use it for a while, or give a path."
        )
    written = {path: path.stat().st_mtime for path in found}
    recent = (path for path in found if written[path] >= since)
    return sorted(recent, key=lambda path: (project_folder(path), written[path], path))


def session_file(path: Path) -> Path:
    """The main transcript of the session that `path` belongs to."""
    folder = next((parent for parent in path.parents[:3] if parent.name == "subagents"), None)
    return Path(f"{folder.parent}.jsonl") if folder else path


def project_folder(path: Path) -> Path:
    return session_file(path).parent
