"""The hook files of other agents that apply here, and what `install` left in each."""

from dataclasses import dataclass
from pathlib import Path

from cli.clients.known import CLIENTS, Client
from cli.wiring.scopes import Scope, visible_scopes
from cli.wiring.settings_file import SettingsFile
from utils.errors import UserError
from utils.state import StateEdit, read_state, state_path


def _record_path() -> str:
    return state_path("installed_elsewhere.json")


@dataclass(frozen=True)
class Place:
    client: Client
    scope: Scope

    @property
    def path(self) -> Path:
        return self.client.path(self.scope.project if self.scope.name == "project" else None)

    @property
    def where(self) -> str:
        return f"{self.client.name}, {self.scope.name}"

    @property
    def flags(self) -> str:
        return f"--for {self.client.name}{self.scope.flag}"

    def open(self) -> SettingsFile:
        return self.client.file_kind(self.path)

    def installed(self) -> set[str]:
        """The hooks that it runs. A file that cannot be read runs none."""
        try:
            return self.open().installed
        except (UserError, OSError):
            return set()

    def recorded(self) -> set[str]:
        """The hooks that `install` put there, whether or not something else has taken them out."""
        return set(read_state(_record_path()).get(str(self.path), ()))

    def record(self, names: set[str]) -> None:
        if names != self.recorded():
            with StateEdit(_record_path()) as record:
                record[str(self.path)] = sorted(names)


def place_for(client: str, scope: Scope) -> Place:
    if scope.name == "local":
        raise UserError(
            f"{CLIENTS[client].title} has no local settings. Use --scope user or --scope project."
        )
    return Place(CLIENTS[client], scope)


def places_in_use(cwd: str = "") -> list[Place]:
    scopes = [scope for scope in visible_scopes(cwd) if scope.name != "local"]
    places = {
        place.path: place for place in (Place(c, scope) for scope in scopes[::-1] for c in CLIENTS.values())
    }
    return [place for place in places.values() if place.recorded() or place.installed()]
