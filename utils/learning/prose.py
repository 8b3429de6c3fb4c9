"""Finding the sentences that a person wrote, among the logs, code and quotations that they pasted."""

import re

from utils.learning.vocabulary import LESSON_WORD_CLASSES
from utils.transcript.machine_text import APPROVED_PLAN_OPENING, is_machine_text

# People put their own words before a paste or after it, so the middle of a huge prompt is not read.
PROSE_END_LENGTH = 6000

_PASTED_LINE_OPENINGS = (
    *(">", "$ ", "|", "+", "@@", "//", "/*", "{", "}", "<", 'file "', "traceback", "-->", "= ", "diff "),
    *("error:", "error[", "warning:", "warn ", "fatal:", "hint:", "help:", "npm err", "npm warn", "panic:"),
    *("⏺", "●", "⎿", "│", "✓", "✗", "❯", "▎", "##"),
)
# Before a colon, these bring in somebody else's words.
_RELAYING_WORDS = (" says", " said", " wrote", " comment", " review", " finding", " error", " output")
_OWN_WORDS = ("i said", "one comment", "general comment")
_BRIEF_OPENINGS = ("you are a ", "you are an ", "you are the ", "you are reviewing", "your task", "your job")
_PROGRAMS = frozenset(
    f"{LESSON_WORD_CLASSES['@tool']} git cd ls cat rm cp mv mkdir chmod echo export source apt-get".split()
)
_PROSE_WORDS = frozenset(
    """the a is are was not no only never always instead over than for here please we i you it its my our
    should must dont doesnt isnt wont cant needs goes in on with before after use prefer avoid
    stop when to this that how does do pass""".split()
)
_SHORT_FORMS = ("e.g.", "i.e.", "etc.", "vs.", "eg.", "ie.")


def _without_blocks(text: str) -> str:
    """`text` without fenced code and the elements, such as <system-reminder>, that programs wrap text in."""
    text = "\n".join(text.split("```")[::2])
    if "</" in text:
        text = re.sub(r"(?s)<([A-Za-z][\w-]{2,40})(?: [^<>]{0,300})?>.*?</\1>", "\n", text)
    return text


def _is_command_line(words: list[str]) -> bool:
    """A program and its arguments. "pnpm, not npm" begins alike, but has a word that only prose has."""
    has_flag = any(word[0] == "-" and word.lstrip("-")[:1].isalpha() for word in words[:4])
    if not (words[0] in _PROGRAMS or words[0].startswith("./") or (has_flag and not words[0][0].isupper())):
        return False
    unquoted = re.sub(r""""[^"]*"|'[^' ][^']* [^']*'""", "", " ".join(words)).replace("'", "")
    return _PROSE_WORDS.isdisjoint(unquoted.lower().split()) and ", " not in unquoted


def _is_pasted(line: str) -> bool:
    stripped = line.strip()
    if line.startswith(("    ", "\t")) or stripped.lower().startswith(_PASTED_LINE_OPENINGS):
        return True
    if stripped.endswith(("{", "}", ");")) or (stripped.startswith("at ") and ":" in stripped.split()[-1]):
        return True
    if stripped and _is_command_line(stripped.split()):
        return True
    first = stripped.partition(" ")[0]
    stamped = sum(map(str.isdigit, first)) > 1 and (":" in first or first.count("-") > 1)
    return stamped or first.strip("[]:") in ("INFO", "WARN", "WARNING", "ERROR", "DEBUG", "FAIL", "FAILED")


def is_short_remark(prose: str) -> bool:
    """One line of plain words, even if it begins like a command: "uv run everything"."""
    is_plain = re.fullmatch(r"(?:\+1|[^\W\d])(?:[\w.,:'!? ]|\b-){,200}", prose) and len(prose.split()) > 2
    return bool(is_plain) and not prose.removeprefix("+1").lower().startswith(_PASTED_LINE_OPENINGS)


def is_written_brief(text: str) -> bool:
    """Whether this is a document or a template, whose "always" and "never" bind one task only."""
    if text.lower().replace("you're", "you are").startswith(_BRIEF_OPENINGS):
        return True
    lines = [line.lstrip() for line in text.splitlines()]
    headings = sum(line.startswith(("# ", "## ", "### ")) for line in lines)
    return headings >= 2 or headings + text.count("**") // 2 >= 4


def prose_of(prompt: str) -> str:
    """What is left of a prompt once everything that a program added is gone."""
    if is_machine_text(prompt):
        return ""
    if len(prompt) > 2 * PROSE_END_LENGTH:
        head, tail = prompt[:PROSE_END_LENGTH], prompt[-PROSE_END_LENGTH:]
        if head.lstrip().startswith("<"):  # an element whose end may be in the part that is not read
            head, tail = "", tail.rpartition("</")[2].partition(">")[2]
        # The cut must leave each part on the right side of its code fences.
        reopened = "```" * (prompt.count("```", 0, -len(tail) or None) % 2)
        prompt = _without_blocks(head.rpartition(" ")[0]) + "\n" + reopened + tail.partition(" ")[2]
    text = _without_blocks(prompt).replace("’", "'").strip("\ufeff \r\n")
    if text.startswith("/") and "/" not in text.split()[0][1:]:  # a slash command: judge its arguments
        text = text.removeprefix(text.split()[0]).lstrip()
    return "" if text.startswith(APPROVED_PLAN_OPENING) else text


def typed_sentences(prose: str) -> list[str]:
    """The sentences, each as typed. A quotation is never split, so that it can be told from the rest."""
    sentences = []
    for line in prose.splitlines():
        if _is_pasted(line):
            continue
        lead_in = line.partition(": ")[0]
        if lead_in.lower().endswith(_RELAYING_WORDS) and not lead_in.lower().endswith(_OWN_WORDS):
            line = lead_in
        line = line.replace("。", "。 ").replace("！", "！ ").replace("？", "？ ")
        words = line.split()
        if words and (words[0] in ("-", "*", "•", "#") or words[0].rstrip(".)").isdigit()):
            del words[0]
        start, quoted = 0, False
        for end, word in enumerate(words, 1):
            quoted ^= sum(map(word.count, '"“”`')) % 2 == 1
            closes = (
                word.rstrip(")*").endswith((".", "!", "?", "。", "！", "？")) and word not in _SHORT_FORMS
            )
            if (closes and not quoted) or end == len(words):
                sentences.append(" ".join(words[start:end]))
                start = end
    return sentences
