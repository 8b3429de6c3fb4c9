"""The pages of the manual, and the commands on them."""

import re
import shlex

from tests.support.parts import ROOT

PAGES = [ROOT / "README.md", ROOT / "deprecated" / "CLAUDE.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^(`{3,})(\w*)\n(.*?)^\1$", re.DOTALL | re.MULTILINE)
# Code in a sentence is taken for a command when it starts with one of these and has arguments.
INLINE_COMMAND = re.compile(r"(hookrack|claude-advisor|claude-consultants|claude plugin|uv run|uv tool) \S")


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def code_blocks(page, language):
    return [body for _, found, body in FENCE.findall(text_of(page)) if found == language]


def block_commands(page):
    """The lines of a page's `sh` blocks, and those after a `$` in its `console` blocks, in order."""
    commands = []
    for _, language, body in FENCE.findall(text_of(page)):
        lines = body.replace("\\\n", "").splitlines()
        if language == "console":
            commands += [line.removeprefix("$ ") for line in lines if line.startswith("$ ")]
        elif language == "sh":
            commands += lines
    return [re.sub(r"\s+# [^\"]*$|\s{2,}# .*", "", command) for command in commands if command]


def inline_commands(page):
    spans = re.findall(r"`([^`]+)`", FENCE.sub("", text_of(page)))
    commands = (re.sub(r"\s*\n[> ]*", " ", span) for span in spans)
    return list(dict.fromkeys(filter(INLINE_COMMAND.match, commands)))


def simple_commands(line):
    """The words of each command in a line that may hold `|`, `&&` and leading variables."""
    commands = [[]]
    for word in shlex.split(line, comments=True):
        if word in ("|", "&&"):
            commands.append([])
        elif commands[-1] or not re.match(r"[A-Z_]+=", word):
            commands[-1].append(word)
    return commands
