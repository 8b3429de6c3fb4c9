"""The council's settings, in ~/.claude/consultants.toml. A project has no say in where its files go."""

import codecs
import os
import tomllib
from collections.abc import Callable, Iterable, MutableMapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from advisor.client import tagged
from advisor.council.tiers import Tier, parse_tier
from advisor.preferences import parse_context, parse_model, refuse_dead_link
from utils.errors import UserError
from utils.files import read_edited_text, write_atomically
from utils.jsontypes import JsonObject
from utils.lock import FileLock
from utils.paths import config_dir
from utils.state import prepare_state_folder, state_path

Table = MutableMapping[str, Any]

ROLES = ("planner", "researcher", "critic", "synthesizer")
EXTRA_MODELS_LIMIT = 16
# Each with its default, least and greatest value.
NUMBERS: dict[str, tuple[float, int, int]] = {
    "max_in_flight": (3, 0, 1000),
    "attempts": (15, 1, 1000),
    "max_wait_seconds": (90.0, 0, 3600),
    "deadline_minutes": (0.0, 0, 10_000),
}
NEW_FILE = """\
# The council of `claude-consultants`. A role with no model uses the advisor's.
version = 1
effort = "medium"
"""


@dataclass(frozen=True)
class RoleConfig:
    model: str  # empty: the advisor's
    extra_models: tuple[str, ...]


@dataclass(frozen=True)
class CouncilConfig:
    tier: Tier
    roles: dict[str, RoleConfig]
    context: int  # tokens; 0: as the advisor would choose
    max_in_flight: int  # 0: no cap
    attempts: int
    max_wait_seconds: float
    deadline_minutes: float  # 0: the tier's


def config_path() -> str:
    return os.path.join(config_dir(), "consultants.toml")


def parse_role(value: str) -> str:
    if (role := value.strip().lower()) not in ROLES:
        raise UserError(f"{value!r} is not a role. There are: {', '.join(ROLES)}.")
    return role


def refuse_unknown(table: JsonObject, known: Sequence[str], where: str) -> None:
    if unknown := [key for key in table if key not in known]:
        raise UserError(f"{unknown[0]!r} is not a setting {where}. There are: {', '.join(known)}.")


def read_role(role: str, block: object) -> RoleConfig:
    if not isinstance(block, dict):
        raise UserError(f'{role} must be a block: [{role}], then model = "NAME" on the next line.')
    refuse_unknown(block, ("model", "extra_models"), f"of [{role}]")
    extras = block.get("extra_models", [])
    if not isinstance(extras, list) or len(extras) > EXTRA_MODELS_LIMIT:
        raise UserError(
            f'extra_models of [{role}] must be a list like ["a", "b"], of {EXTRA_MODELS_LIMIT} at most.'
        )
    distinct = {tagged(name): name for name in map(parse_model, extras) if name}
    return RoleConfig(parse_model(block.get("model", "")), tuple(distinct.values()))


def read_number(stored: JsonObject, key: str) -> Any:
    default, least, greatest = NUMBERS[key]
    value = stored.get(key, default)
    if type(value) not in (int, type(default)) or not least <= value <= greatest:
        kind = "whole number" if isinstance(default, int) else "number"
        raise UserError(f"{key} must be a {kind} from {least} to {greatest}, not {value!r}.")
    return value


def parse_config(text: str) -> CouncilConfig:
    try:
        stored = tomllib.loads(text)
        if stored.get("version", 1) != 1:
            raise UserError("its version is not 1. Upgrade hookrack to read it.")
        refuse_unknown(stored, ("version", "effort", "context", *NUMBERS, *ROLES), "or a role")
        return CouncilConfig(
            parse_tier(stored.get("effort", "medium")),
            {role: read_role(role, stored.get(role, {})) for role in ROLES},
            parse_context(stored.get("context", 0)),
            **{key: read_number(stored, key) for key in NUMBERS},
        )
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"{config_path()} is not valid TOML: {error}.") from None
    except UserError as error:
        raise UserError(f"{config_path()}: {error}") from None


def config_text() -> str:
    refuse_dead_link(config_path())
    return read_edited_text(config_path()) if os.path.exists(config_path()) else NEW_FILE


def load_config() -> CouncilConfig:
    return parse_config(config_text())


def edit_config(change: Callable[[Table], None]) -> None:
    """Keeps comments and order. Only the result has to be valid, so an edit can repair a bad value."""
    import tomlkit

    prepare_state_folder(state_path("advisor"))
    with FileLock(state_path("advisor", "consultants.lock")):
        text = config_text()
        try:
            document = tomlkit.parse(text)
        except (tomlkit.exceptions.TOMLKitError, RecursionError) as error:
            raise UserError(f"{config_path()} is not valid TOML: {error}.") from None
        change(document)
        parse_config(text := tomlkit.dumps(document))
        write_atomically(config_path(), as_last_saved(text))


def as_last_saved(text: str) -> bytes:
    """With the BOM and the line ends that the file has now."""
    before = Path(config_path()).read_bytes() if os.path.exists(config_path()) else b""
    text = text.replace("\n", "\r\n") if b"\r\n" in before else text
    return text.encode("utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8")


def save_effort(tier: Tier) -> None:
    edit_config(lambda document: document.update(effort=tier.name))


def save_role(role: str, model: str | None, add: Iterable[str], remove: Iterable[str], clear: bool) -> None:
    def change(document: Table) -> None:
        document.setdefault(role, {})
        block = document[role]
        if not isinstance(block, dict) or not isinstance(block.get("extra_models", []), list):
            parse_config(config_text())  # says what is wrong
        # One list, changed in place: with dotted keys, tomlkit loses a change to a list that was replaced.
        extras = block.get("extra_models", [])
        if model is not None:
            block["model"] = "" if model.lower() == "auto" else parse_model(model)
        while clear and extras:
            del extras[-1]
        for name in remove:
            if not (found := positions(extras, name)):
                raise UserError(f"{name} is not among the {role}'s extra models. See `config show`.")
            for position in reversed(found):
                del extras[position]
        for name in map(parse_model, add):
            if name.lower() in ("", "auto") or positions([block.get("model", "")], name):
                raise UserError(f"An extra model must have a name, and differ from the {role}'s own model.")
            if not positions(extras, name):
                extras.append(name)
        if extras and "extra_models" not in block:
            block["extra_models"] = extras

    edit_config(change)


def positions(names: Iterable[object], wanted: str) -> list[int]:
    return [at for at, name in enumerate(names) if tagged(str(name).strip()) == tagged(wanted.strip())]
