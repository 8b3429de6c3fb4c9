"""Asking a model from a hook. Hooks never talk to Ollama: they run the advisor script, with a deadline."""

import json

from utils.companion import CompanionFailed, CompanionTimedOut, run_companion
from utils.config import Setting, Settings
from utils.errors import UserError
from utils.jsontypes import JsonObject

ADVISOR_SETTINGS = Settings(
    "advisor",
    script=Setting(
        "", "Full path of the advisor, for a hook kept outside the hookrack folder.", user_only=True
    ),
)
_ADVISOR_START_SECONDS = 5


class AdvisorUnavailable(UserError):
    """No answer came. `kind` is the advisor's name for the cause, such as `no_server` or `timeout`."""

    def __init__(self, message: str, kind: str) -> None:
        super().__init__(message)
        self.kind = kind


def call_advisor(
    verb: str, *arguments: str, stdin: str = "", timeout: float, start_seconds: float = _ADVISOR_START_SECONDS
) -> JsonObject:
    """Run one verb of the advisor, and return its JSON. It has `start_seconds` on top of `timeout`."""
    try:
        script = ADVISOR_SETTINGS.load_strict()["script"]  # the default may be another program and model
    except UserError as error:
        raise AdvisorUnavailable(str(error), "bad_input") from None
    try:
        answer = run_companion(
            "advisor/claude_advisor.py",
            *(verb, f"--timeout={timeout}", *arguments),
            stdin=stdin,
            timeout=timeout + start_seconds,
            configured=script,
            program="claude-advisor",
            needs="httpx",
        )
    except CompanionTimedOut:
        raise AdvisorUnavailable(f"The advisor did not answer in {timeout:g} s.", "timeout") from None
    except CompanionFailed as error:
        raise AdvisorUnavailable(str(error), "no_advisor") from None
    if not answer["ok"]:
        raise AdvisorUnavailable(answer["error"], answer["kind"])
    return answer


def complete(
    prompt: str,
    *,
    system: str = "",
    model: str = "",
    schema: JsonObject | None = None,
    max_tokens: int = 512,
    timeout: float = 30.0,
) -> tuple[str, str]:
    """The model's name and its reply. Redact the prompt first: the user may have chosen a cloud model.

    A local model obeys a JSON `schema`. A cloud model is only asked to, so check what comes back.
    """
    arguments = [f"--system={system}", f"--model={model}", f"--max-tokens={max_tokens}"]
    arguments += [f"--schema={json.dumps(schema)}"] if schema else []
    answer = call_advisor("complete", *arguments, stdin=prompt, timeout=timeout)
    return answer["model"], answer["reply"]


def embed(texts: list[str], *, model: str = "", timeout: float = 10.0) -> tuple[str, list[list[float]]]:
    """The model's name and a vector for each text. Only vectors from one model can be compared.

    A prompt may be waiting, so `timeout` includes the advisor's start-up.
    """
    answer = call_advisor(
        "embed", f"--model={model}", stdin=json.dumps(texts), timeout=timeout, start_seconds=0
    )
    return answer["model"], answer["embeddings"]
