"""Settings files with comments in them, which Gemini CLI and Qwen Code allow."""

import json
import re

from cli.wiring.settings_file import SettingsFile
from utils.errors import UserError
from utils.files import read_edited_text
from utils.jsontypes import JsonObject

_STRING = r'"(?:[^"\\\n]|\\.)*"'


def _comments_blanked(text: str) -> str:
    """Everything else keeps its place."""
    return re.sub(
        rf"({_STRING})|//[^\n]*|/\*[\s\S]*?\*/", lambda found: found[1] or re.sub(r".", " ", found[0]), text
    )


def _hooks_span(plain: str) -> tuple[int, int] | None:
    """Where the outermost object's last `hooks` value stands."""
    span, position = None, 0
    while key := re.compile(rf"({_STRING})\s*:\s*").search(plain, position):
        position = json.JSONDecoder().raw_decode(plain, key.end())[1]
        span = (key.end(), position) if json.loads(key[1]) == "hooks" else span
    return span


class CommentedFile(SettingsFile):
    """If it has comments, only the value of `hooks` is rewritten."""

    def _texts(self) -> tuple[str, str]:
        text = read_edited_text(self.path) if self.path.exists() else ""
        return text, _comments_blanked(text)

    def read(self) -> JsonObject:
        text, plain = self._texts()
        if text == plain:
            return super().read()
        try:
            settings = json.loads(plain)
        except (ValueError, RecursionError) as error:
            raise UserError(f"{self.path} is not valid JSON: {error}.") from None
        if not isinstance(settings, dict):
            raise UserError(f"{self.path} must hold a JSON object: {{...}}.")
        return settings

    def rendered(self) -> bytes:
        text, plain = self._texts()
        if text == plain:
            return super().rendered()
        found = re.search(r'^([ \t]+)"', text, re.MULTILINE)
        indent = found[1] if found else "  "
        hooks = json.dumps(self.settings.get("hooks", {}), indent=indent).replace("\n", f"\n{indent}")
        if span := _hooks_span(plain):
            start, end = span
        else:
            start = end = plain.index("{") + 1
            hooks = f'\n{indent}"hooks": {hooks}{"," * bool(self._saved)}'
        if text[start:end] != plain[start:end]:
            raise UserError(
                f'{self.path} has comments inside "hooks", which would be lost. Nothing was changed. '
                "Move them out, or see with --dry-run what to change yourself."
            )
        content = (text[:start] + hooks + text[end:]).encode()
        return content.replace(b"\n", b"\r\n") if b"\r\n" in self.path.read_bytes() else content
