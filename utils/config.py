"""Settings from ~/.claude/hookrack.json and a project's .claude/hookrack.json, over declared defaults.

The user's file may also hold values for one project, as `{"projects": {"FOLDER": {"hooks": {...}}}}`.
"""

import os

from utils.errors import UserError
from utils.files import read_edited_json
from utils.jsontypes import JsonObject
from utils.paths import config_dir, project_root, resolve_links, session_folder, session_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Literal

    ConfigSource = Literal["user", "repository", "project"]

# Each section by name, for `hookrack doctor` and the config reference.
DECLARED_SETTINGS: dict[str, "Settings"] = {}

_JSON_KINDS: dict[type, str] = {
    bool: "true or false",
    int: "a number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "an object",
}


class Setting:
    """One key. Its type is its default's; a list holds `items`.

    `user_only` keeps it from a project's file: set it on whatever loosens the security guard, names
    a program or chooses where data goes. `check` returns what is wrong with a value, or None.
    """

    def __init__(
        self,
        default: object,
        purpose: str,
        *,
        user_only: bool = False,
        items: type = str,
        check: "Callable[..., str | None] | None" = None,
    ) -> None:
        self.default = default
        self.purpose = purpose
        self.user_only = user_only
        self.items = items
        self.check = check

    def fault(self, value: object) -> str | None:
        kind = _JSON_KINDS[type(self.default)]
        if _JSON_KINDS.get(type(value)) != kind:
            return f"must be {kind}"
        if isinstance(value, int | float) and not 0 <= value < float("inf"):
            return "must be zero or more"
        if isinstance(self.default, int) and isinstance(value, float):
            return "must be a whole number"
        if isinstance(value, list) and not all(isinstance(item, self.items) for item in value):
            return f"must be a list in which each item is {_JSON_KINDS[self.items]}"
        return self.check(value) if self.check else None


def user_config_path() -> str:
    return os.path.join(config_dir(), "hookrack.json")


def configured_folders(cwd: str) -> list[str]:
    """The folders whose `.claude` counts: the work tree, and where in it the session began."""
    return list(dict.fromkeys((session_root(cwd), resolve_links(session_folder(cwd)))))


def config_paths(cwd: str, folders: list[str] | None = None) -> list[str]:
    """The user's file, then the project's. Giving the `configured_folders` saves looking for them again."""
    user = user_config_path()
    project = (os.path.join(f, ".claude", "hookrack.json") for f in folders or configured_folders(cwd))
    found = [path for path in project if os.path.isfile(path)]
    return [user, *(path for path in found if os.path.realpath(path) != os.path.realpath(user))]


def config_sections(path: str) -> JsonObject:
    sections = read_edited_json(path).get("hooks", {})
    if not isinstance(sections, dict):
        raise UserError(f'{path}: "hooks" must be an object.')
    return sections


def is_project_key(key: str, root: str) -> bool:
    """Whether a key under `projects` names the project at `root`. It may start with `~`."""
    path = os.path.expanduser(key)
    return os.path.isabs(path) and os.path.normcase(resolve_links(path)) == os.path.normcase(root)


class ConfigLayer:
    """One `hooks` object. `place` says where it is, for messages; `problem`, why it cannot be read."""

    def __init__(self, source: "ConfigSource", place: str, sections: object, problem: str = "") -> None:
        self.source = source
        self.place = place
        self.sections: JsonObject = sections if isinstance(sections, dict) else {}
        self.problem = problem or ("" if isinstance(sections, dict) else f"{place} must be an object.")


def _own_project_layers(path: str, projects: object, cwd: str) -> list[ConfigLayer]:
    if not isinstance(projects, dict):
        return [ConfigLayer("project", f"{path}: projects", projects)]
    root, layers = project_root(cwd), []
    for key, entry in projects.items():
        if is_project_key(key, root):
            place = f'{path}: projects["{key}"]'
            in_form = isinstance(entry, dict) and entry.keys() <= {"hooks"}
            problem = "" if in_form else f'{place} must be {{"hooks": {{...}}}}.'
            layers.append(
                ConfigLayer("project", f"{place}.hooks", entry.get("hooks", {}) if in_form else {}, problem)
            )
    return layers


def config_layers(cwd: str, folders: list[str] | None = None) -> list[ConfigLayer]:
    """Weakest first: the user's file, the repository's, and what the user's file says of this project."""
    layers, own = [], []
    for position, path in enumerate(config_paths(cwd, folders)):
        source: ConfigSource = "repository" if position else "user"
        try:
            whole = read_edited_json(path)
        except (UserError, OSError) as error:
            layers.append(ConfigLayer(source, path, {}, str(error)))
            continue
        sections = whole.get("hooks", {})
        problem = "" if isinstance(sections, dict) else f'{path}: "hooks" must be an object.'
        layers.append(ConfigLayer(source, f"{path}: hooks", sections, problem))
        if source == "user" and "projects" in whole:
            own = _own_project_layers(path, whole["projects"], cwd)
    return layers + own


class Settings:
    """The keys under `hooks.<section>`."""

    def __init__(self, section: str, /, **keys: Setting) -> None:
        self.section = section
        self.keys = keys
        DECLARED_SETTINGS[section] = self

    def load(self, cwd: str = "") -> JsonObject:
        """Every key's value. A faulty one keeps its default, so that a typo never disables a hook."""
        return self.inspect(cwd)[0]

    def load_strict(self, cwd: str = "") -> JsonObject:
        """Like `load`, for settings that choose where data goes: a default must not stand in for a typo.

        Raises UserError if the user's file has a problem that may hide one of these keys. A project's file
        cannot set a `user_only` key, so it cannot stop anything either.
        """
        path = user_config_path()
        values, problems = self.inspect(cwd)
        problem = next((problem for problem in problems if problem.startswith(path)), None)
        try:
            problem = problem or self._hidden_section(path)
        except OSError as error:
            problem = f"{path} cannot be read: {error.strerror}."
        if problem:
            raise UserError(f"{problem} Correct it: until then, nothing that it governs is sent or stored.")
        return values

    def _hidden_section(self, path: str) -> str | None:
        """What makes a valid file seem to lack this section: a dead link, a repeat or a misplaced name."""
        if not os.path.exists(path):
            return f"{path} is a link to a file that is missing." if os.path.islink(path) else None
        whole = read_edited_json(path, unique_keys=("hooks", self.section, *self.keys))
        if place := self._stray_place(whole, ""):
            return f"{path}: {place} is ignored. Its settings belong in hooks.{self.section}."
        return None

    def _stray_place(self, content: JsonObject, above: str) -> str | None:
        """Where this section's settings stand though nothing reads them, as after a misplaced brace."""
        for name, value in content.items():
            place = above + name
            if place == "projects" or (above == "hooks." and name == self.section):
                continue
            start, dot, key = name.rpartition(".")  # as it is given to `hookrack config set`
            is_loose = above in ("", "hooks.") and not isinstance(value, dict)
            if (
                self._is_meant(name, value)
                or (dot and self._is_meant(start, {key: value}))
                or (is_loose and (name == self.section or self._chooses_data(name)))
            ):
                return place
            inner = value if isinstance(value, dict) and place.count(".") < 2 else {}
            if found := self._stray_place(inner, f"{place}."):
                return found
        return None

    def _chooses_data(self, key: str) -> bool:
        return key in self.keys and self.keys[key].user_only

    def _is_meant(self, name: str, values: object) -> bool:
        """Whether an object under a name much like this section's holds its settings."""
        if not isinstance(values, dict) or not any(map(self._chooses_data, values)):
            return False
        if name != self.section and name in DECLARED_SETTINGS:
            return False
        name, section = name.lower().replace("-", "_"), self.section
        runs = (section[at : at + 6] for at in range(max(len(section) - 5, 1)))
        is_alike = any(run in name for run in runs) or name[-4:] == section[-4:] or name[:-2] == section[:-2]
        return name == section or (is_alike and values.keys() <= self.keys.keys())

    def inspect(self, cwd: str = "") -> tuple[JsonObject, list[str]]:
        """The values, and a sentence for each thing in the files that had to be ignored."""
        return self.merge(config_layers(cwd))

    def merge(self, layers: list[ConfigLayer]) -> tuple[JsonObject, list[str]]:
        values: JsonObject = {key: setting.default for key, setting in self.keys.items()}
        problems = []
        for layer in layers:
            section = layer.sections.get(self.section, {})
            if layer.problem or not isinstance(section, dict):
                problems.append(layer.problem or f"{layer.place}.{self.section} must be an object.")
                continue
            for key, value in section.items():
                if problem := self.problem_with(key, value, layer.source):
                    problems.append(f"{layer.place}.{self.section}.{key} {problem}.")
                elif layer.source != "user" and isinstance(value, list):
                    values[key] = values[key] + value
                elif layer.source != "user" and isinstance(value, dict):
                    values[key] = values[key] | value
                else:
                    values[key] = value
        return values, problems

    def problem_with(self, key: str, value: object, source: "ConfigSource" = "user") -> str | None:
        if key not in self.keys:
            return f"is not a setting (there are: {', '.join(self.keys)})"
        if source == "repository" and self.keys[key].user_only:
            return f"can only be set in {user_config_path()}"
        return self.keys[key].fault(value)
