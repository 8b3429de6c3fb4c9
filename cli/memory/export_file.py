"""The file that `hookrack memory export` writes and `import` reads."""

import json
import re
from datetime import UTC, datetime

from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.memory.record import MEMORY_DETAILS, MEMORY_LISTS, Memory, new_memory

EXPORT_VERSION = 1


def export_text(memories: list[Memory]) -> str:
    document = {"version": EXPORT_VERSION, "memories": [memory.as_json() for memory in memories]}
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _in_utc(created: str) -> str:
    try:
        moment = datetime.fromisoformat(created.strip())
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        raise UserError(f'"created" must be a date such as 2026-01-31, not {created!r}.') from None
    return moment.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def written_details(record: JsonObject) -> JsonObject:
    """As a person writes them: one string may stand for a list, with commas between its items."""
    details = {key: record[key] for key in MEMORY_DETAILS if record.get(key) is not None}
    for key in MEMORY_LISTS:
        if isinstance(given := details.get(key), str):
            details[key] = re.split(r",\s" if key == "commands" else r"[,\n]", given)
    return details


def _imported(record: object, project: str) -> Memory:
    if not isinstance(record, dict):
        raise UserError('It must be an object with a "text".')
    fields = {"text": "", "project": project, "source": "import", "created": ""}
    if unknown := record.keys() - {"id", *fields, *MEMORY_DETAILS}:
        raise UserError(
            f'"{min(unknown)}" is not a field (there are: {", ".join([*fields, *MEMORY_DETAILS])}).'
        )
    for key in fields.keys() & record.keys():
        if not isinstance(record[key], str):
            raise UserError(f'"{key}" must be a string.')
        fields[key] = record[key]
    created = fields["created"] and _in_utc(fields["created"])
    details = written_details(record)
    return new_memory(fields["text"], fields["project"].strip(), fields["source"], created, **details)


def parse_export(data: bytes, name: str, project: str) -> list[Memory]:
    """Every memory in a file, or an error for the first problem. One that names no project gets `project`."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{name} is not valid JSON: {error}.") from None
    if isinstance(document, dict) and str(document.get("version", EXPORT_VERSION)) != str(EXPORT_VERSION):
        raise UserError(f"{name} has version {document['version']!r}. This hookrack reads {EXPORT_VERSION}.")
    records = document.get("memories") if isinstance(document, dict) else document
    if not isinstance(records, list):
        raise UserError(f'{name} must hold {{"memories": [...]}}, as `hookrack memory export` writes.')
    memories = []
    for number, record in enumerate(records, 1):
        try:
            memories.append(_imported(record, project))
        except UserError as error:
            raise UserError(f"{name}, memory {number}: {error} Nothing was imported.") from None
    return memories
