"""Filling in CLAUDE.template.md: its placeholders are replaced, and its comments outside code removed."""

import os
import re
from collections.abc import Iterator

from utils.errors import UserError
from utils.files import read_edited_text
from utils.git import git_output
from utils.paths import config_dir

TEMPLATE_CHARACTER_LIMIT = 2 * 2**20
TEMPLATE_INCLUDE_LIMIT = 1000
_TEMPLATE_DEPTH_LIMIT = 30
_TEMPLATE_SLOT = r"\{\{ *(?i:(?P<env>ENV_CONFIG)|INCLUDE *: *(?P<path>[^{}\n]{1,1000}?)) *\}\}"
_CONFLICT_MARKER = r"(?m)^(?:<{7}|>{7})(?: |$)"
_MARKDOWN_PIECE = (
    r"(?m:^(?:[ \t>]|[-*+] |\d+[.)] ){0,40}(?P<fence>`{3,}+(?=[^`\n]*$)|~{3,}+))"
    r"|(?<=\n\n)(?P<indented>(?: {4}|\t).*+(?:\n+(?: {4}|\t).*+)*)"
    r"|(?<![`\\])(?P<ticks>`++)(?:[^\n]|\n(?!\n|[ \t]*```)){1,1000}?(?<!`)(?P=ticks)(?!`)"
    r"|(?P<comment><!--)"
)


def _follows_list_item(text: str, position: int) -> bool:
    """Indented text under a list item is more of that item, not code."""
    lines = text[max(0, position - 4000) : position].split("\n")
    outer = next((line for line in reversed(lines) if line[:1].strip()), "")
    return re.match(r"(?:[-*+]|\d+[.)]) ", outer) is not None


def _opens_its_line(text: str, position: int) -> bool:
    before = text[max(0, position - 80) : position].rpartition("\n")[2]
    return re.fullmatch(r"(?:[ \t>]|[-*+] |\d+[.)] )*", before) is not None


def _markdown_pieces(text: str) -> Iterator[tuple[str, str]]:
    """The text without its comments, as pieces of `prose`, code `block` and `inline` code."""
    pattern = re.compile(_MARKDOWN_PIECE)
    last_close = text.rfind("-->")
    given = position = limit = 0
    while found := pattern.search(text, position):
        start, end = found.span()
        if found["fence"]:
            closing = re.compile(rf"\n[ \t>]*{found['fence']}{found['fence'][0]}*[ \t]*(?=\n|\Z)").search(
                text, end
            )
            kind, end = "block", closing.end() if closing else len(text)
        elif found["ticks"]:
            kind = "inline"
        elif found["indented"] and not _follows_list_item(text, start):
            kind = "block"
        elif found["comment"] and last_close >= start + 2:
            if limit < start + 2 and (stop := re.compile(r"-->|\n[ \t]*\n").search(text, start + 2)):
                limit = stop.start()
            # As in Markdown, one inside a paragraph has to close there. A stray <!-- must not eat the rest.
            if text[limit] == "\n" and not _opens_its_line(text, start):
                position = end
                continue
            kind, end = "comment", text.index("-->", start + 2) + 3
            lead = text[given:start].rstrip(" \t")
            rest = re.compile(r"[ \t]*(?:\n|\Z)").match(text, end)
            if rest:
                start = given + len(lead)
                end = rest.end() if text[start - 1 : start] in ("", "\n") else end  # it had a line to itself
        else:
            position = start + 1
            continue
        yield "prose", text[given:start]
        if kind != "comment":
            yield kind, text[start:end]
        given = position = end
    yield "prose", text[given:]


def without_html_comments(text: str) -> str:
    return "".join(piece for _, piece in _markdown_pieces(text))


def _is_unmerged(path: str) -> bool:
    folder, name = os.path.split(os.path.realpath(path))
    return bool(git_output(folder, "ls-files", "--unmerged", "--", name))


class _TemplateFiller:
    def __init__(self, env_notes: str | None) -> None:
        self.env_notes = env_notes
        self.characters = self.includes = 0
        self.varies = False  # with the environment, which may have no notes

    def read(self, path: str, parents: list[str], verbatim: bool) -> str:
        chain = [*parents, path]
        if os.path.realpath(path) in map(os.path.realpath, parents):
            raise UserError(f"The includes make a cycle: {' -> '.join(map(os.path.basename, chain))}.")
        text = read_edited_text(path)
        self.characters += len(text)
        self.includes += 1
        too_many = self.includes > TEMPLATE_INCLUDE_LIMIT or len(parents) > _TEMPLATE_DEPTH_LIMIT
        if too_many or self.characters > TEMPLATE_CHARACTER_LIMIT:
            raise UserError(
                f"{chain[0]} is over the limit of {TEMPLATE_CHARACTER_LIMIT >> 20} MB, "
                f"from {TEMPLATE_INCLUDE_LIMIT} includes nested {_TEMPLATE_DEPTH_LIMIT} deep."
            )
        if "\0" in text:  # what a power cut may leave of a file
            raise UserError(f"{path} has NUL bytes in it. Restore it, or save it as UTF-8.")
        pieces = [("block", text)] if verbatim else list(_markdown_pieces(text))
        marked = {kind for kind, piece in pieces if re.search(_CONFLICT_MARKER, piece)}
        if "prose" in marked or (marked and _is_unmerged(path)):  # a code block may show them as an example
            raise UserError(f"{path} has git's conflict markers in it. Resolve the conflict.")
        return text if verbatim else "".join(self.fill(kind, piece, chain) for kind, piece in pieces)

    def fill(self, kind: str, piece: str, chain: list[str]) -> str:
        def replacement(slot: re.Match[str]) -> str:
            self.varies |= bool(slot["env"])
            path = self.env_notes if slot["env"] else _included_path(slot["path"], chain[-1])
            return self.read(path, chain, verbatim=kind == "block").rstrip("\n") if path else ""

        return piece if kind == "inline" else re.sub(_TEMPLATE_SLOT, replacement, piece)


def _included_path(written: str, includer: str) -> str:
    for folder in (os.path.dirname(includer), config_dir()):
        path = os.path.join(folder, os.path.expanduser(written))
        if os.path.realpath(path) == os.path.realpath(os.path.join(config_dir(), "CLAUDE.md")):
            raise UserError(f"{includer} includes the generated CLAUDE.md, which is a cycle.")
        if os.path.isfile(path):
            return path
    raise UserError(f"{includer} includes {written}, which is not a file.")


def fill_template(path: str, env_notes: str | None) -> str:
    """`env_notes` is the file that stands for {{ENV_CONFIG}}."""
    filler = _TemplateFiller(env_notes)
    text = filler.read(path, [], verbatim=False)
    if not text.strip() and not filler.varies:
        raise UserError(f"{path} comes out empty. Restore it, or delete it to stop generating CLAUDE.md.")
    return text.strip("\n") + "\n"
