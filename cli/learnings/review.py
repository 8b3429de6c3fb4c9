"""The prompts that were typed in a project since its last review, for a model to read."""

import hashlib
import re
from collections.abc import Iterator
from typing import TypedDict

from cli.learnings.sessions import project_transcripts, with_progress
from utils.errors import UserError
from utils.learning.classifier import find_lessons
from utils.learning.prose import is_short_remark, prose_of, typed_sentences
from utils.spoken_secrets import redact_typed
from utils.state import StateEdit, project_state_path, read_state
from utils.transcript.reader import may_hold_typed_text, read_forward

END_LENGTH = 1200  # of a long prompt, this much of each end: people write before a paste or after it
PASTE_PLACEHOLDER = re.compile(r"\[Pasted text #\d+[^\]\n]{,20}\]")
INDENT_OF_LIST_ITEM = re.compile(r"(?m)^[ \t]+(?=(?:[-*•]|\d+[.)]) [^\W\d]+ [^:=\n]+$)")
LOG_OPENING = re.compile(r"\[[^\]\s]{2,40}\]|[=-]{3} |\S+\.\w+:\d+:")
SHORTEST_LOG = 3  # lines
# A prompt with no other word only agrees, declines, thanks or picks an option.
ASSENT_WORDS = frozenset(
    """
    a absolutely agree agreed ah ahead all alright amazing and approved awesome b both c carry cheers
    confirmed continue cool correct course d do done exactly excellent first fine for go going good got great
    hi hello hmm is it its just k keep kk lets lgtm looks lol love makes me mind much nah never next nice no
    nope now of oh ok okay on one option perfect please pls problem proceed resume retry right second sense
    sgtm ship so sounds sure thank thanks that thats the them then third this thx to try ty very with works
    worries y yea yeah yep yes you yup again n bitte claro danke gracias ja merci nein oui sí sim vale weiter
    да нет спасибо はい 好 好的 继续 谢谢 네
    """.split()
)


class ReviewPrompt(TypedDict):
    id: str
    text: str
    said: str
    session_id: str


def _looks_logged(line: str) -> bool:
    """It opens as a log's line does, or most of it is numbers, paths and marks."""
    words = [word.strip('.,:;!?()`"*').replace("'", "").replace("-", "") for word in line.split()]
    mostly_data = len(words) > 3 and 2 * sum(word.isalpha() or not word for word in words) <= len(words)
    return mostly_data or bool(LOG_OPENING.match(line.lstrip()))


def _without_log(text: str) -> str:
    lines = text.splitlines()
    logged = list(filter(_looks_logged, lines))
    if len(logged) < SHORTEST_LOG:
        return text
    dropped = {line for line in set(logged) if not find_lessons(line)}
    return "\n".join(line for line in lines if line not in dropped)


def own_words(prose: str) -> str:
    """What could hold a lesson: no paste, secret or bare assent."""
    # Redacted whole, since half a secret would not be recognised.
    text = redact_typed(PASTE_PLACEHOLDER.sub("", prose).strip())
    # A model reads these, so a doubtful line costs less here than in the queue, and a lost lesson more.
    if not is_short_remark(text):
        text = " ".join(typed_sentences(_without_log(INDENT_OF_LIST_ITEM.sub("", text))))
    words = re.findall(r"[^\W\d_]+", text.lower().replace("'", ""))
    if ASSENT_WORDS.issuperset(words) and not re.search(r"(?i)\bnever\b(?! mind)", text):
        return ""
    if len(words) == 1 and words[0].isascii():
        return ""
    return text if len(text) <= 2 * END_LENGTH else f"{text[:END_LENGTH]} […] {text[-END_LENGTH:]}"


class PromptReview:
    """Its state holds the id of each prompt that has been dealt with, so no clock decides what is new."""

    def __init__(self, cwd: str) -> None:
        self.cwd = cwd
        self.path = project_state_path(cwd, "reviewed.json")

    def _reviewed(self) -> set[str]:
        return set(read_state(self.path).get("prompts", []))

    def _unread(self) -> list[ReviewPrompt]:
        """As typed, oldest first. A resumed session repeats the lines of the one before it."""
        reviewed = self._reviewed()
        found: dict[str, ReviewPrompt] = {}
        for path in with_progress(list(project_transcripts(self.cwd))):
            session = path.stem
            for entry in read_forward(str(path), keep=may_hold_typed_text):
                if entry.sidechain or not (prose := prose_of(entry.typed)):
                    continue
                key = f"{entry.timestamp or session} {prose}".encode(errors="replace")
                if (id := hashlib.sha256(key).hexdigest()[:12]) not in reviewed:
                    found.setdefault(
                        id, ReviewPrompt(id=id, text=prose, said=entry.timestamp, session_id=session)
                    )
        return sorted(found.values(), key=lambda prompt: prompt["said"])

    def waiting(self) -> Iterator[ReviewPrompt]:
        """Oldest first, and the same words once. Reading them changes nothing."""
        seen = {""}
        for prompt in self._unread():
            if (text := own_words(prompt["text"])) not in seen:
                seen.add(text)
                yield prompt | {"text": text}

    def ids_through(self, last_id: str) -> list[str]:
        """That prompt, all before it, and later ones that only repeat them."""
        if last_id in self._reviewed():
            return []
        unread = self._unread()
        ids = [prompt["id"] for prompt in unread]
        if last_id not in ids:
            raise UserError(f"No prompt has the id {last_id}. See: hookrack learnings review")
        texts = {prompt["text"] for prompt in unread[: ids.index(last_id) + 1]}
        return [prompt["id"] for prompt in unread if prompt["text"] in texts]

    def mark_reviewed(self, ids: list[str]) -> None:
        if ids:
            with StateEdit(self.path, durable=True) as data:
                data["prompts"] = sorted({*data.get("prompts", []), *ids})
