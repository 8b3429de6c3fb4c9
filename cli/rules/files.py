"""Rule files: the shipped packs, a draft that the person names, and the folders that the guard reads."""

import json
import os
import re
import sys
import tomllib
from pathlib import Path

from utils.danger.settings import RULES_FOLDER
from utils.errors import UserError
from utils.files import read_edited_json, read_edited_text
from utils.jsontypes import JsonObject
from utils.paths import config_dir, session_root
from utils.redact import contains_secret
from utils.rules.loading import RULE_FILE_BYTES, CustomRule, RuleSet
from utils.rules.sources import built_in_names


def shipped_packs() -> dict[str, JsonObject]:
    paths = sorted(Path(__file__).with_name("packs").glob("*.json"))
    return {path.stem: read_edited_json(path) for path in paths}


def rules_folder(project: bool) -> Path:
    return Path(os.path.join(session_root(os.getcwd()), ".claude") if project else config_dir(), RULES_FOLDER)


def require_own_ids(rules: list[CustomRule]) -> None:
    """Switching off a rule that has a built-in one's id would switch off both."""
    if clash := next((rule for rule in rules if rule.id in built_in_names()), None):
        raise UserError(
            f'"{clash.id}", in {clash.place}, is the id of a built-in rule or kind. Choose another.'
        )


def _read_document(source: str) -> JsonObject:
    """TOML is for an agent's heredoc: Claude Code asks permission for any command with `{"` in it."""
    if source != "-" and not os.path.isfile(source):
        raise UserError(
            f"{source} is neither a file nor a pack. The packs are: {', '.join(shipped_packs())}."
        )
    text = (
        sys.stdin.read(RULE_FILE_BYTES + 1).removeprefix("\ufeff")
        if source == "-"
        else read_edited_text(source)
    )
    if len(text.encode()) > RULE_FILE_BYTES:
        raise UserError(f"A rule file may have at most {RULE_FILE_BYTES // 1024} KB.")
    is_json = source.lower().endswith(".json") or text.lstrip().startswith("{")
    if is_json and source != "-":
        return read_edited_json(source)
    try:
        document: JsonObject = json.loads(text) if is_json else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"The rule is not valid {'JSON' if is_json else 'TOML'}: {error}.") from None
    return document


class Draft:
    """Rules that are not in force yet: a pack, a file, or `-` for stdin."""

    def __init__(self, source: str) -> None:
        pack = shipped_packs().get(source.strip().lower().replace("_", "-"))
        self.document = pack or _read_document(os.path.expanduser(source))
        found = RuleSet()
        found.add_document(self.document, "stdin" if source == "-" else source)
        self.rules, self.problems = found.rules, found.problems
        if not self.rules and not self.problems:
            raise UserError(f"{source} holds no rule.")
        name = (
            Path(source).stem
            if "rules" in self.document and source != "-"
            else "".join(r.id for r in self.rules[:1])
        )
        self.file_name = (re.sub(r"[\W_]+", "-", name.lower()).strip("-")[:80] or "rule") + ".json"

    def require_sound(self) -> None:
        if self.problems:
            raise UserError(
                "\n".join(problem.removesuffix(" That rule is off.") for problem in self.problems)
            )
        require_own_ids(self.rules)
        if contains_secret(self.text):
            raise UserError(
                "The rule seems to hold a secret. Take it out: rule files get shared and committed."
            )

    @property
    def text(self) -> str:
        return json.dumps(self.document, indent=2, ensure_ascii=False, default=str) + "\n"
