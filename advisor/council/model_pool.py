"""The models of one run, and how they are called: a few at a time, and with retries."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from advisor.chat import Model
from advisor.choice import chat_model
from advisor.client import OllamaClient
from advisor.council.config import CouncilConfig
from advisor.council.tiers import Tier
from advisor.errors import AdvisorError, ErrorKind
from advisor.preferences import load_preferences
from advisor.retry import Result, RetryPolicy, with_retries


class OneAttempt(RetryPolicy):
    """Hands a failure on as it is, Retry-After included, to `ModelPool.retry`, which does the waiting."""

    def wait_after(self, attempt: int, error: AdvisorError) -> float:
        raise error


ONE_LOOK = OneAttempt(timeout=30)
# About half a minute: nobody should wait long for a model that the run can do without.
ATTEMPTS_IF_OPTIONAL = 5
_RAISE_CONTEXT = "Send less, or raise the window: set `context` in consultants.toml."
_OTHER_MODEL = "choose another with `claude-consultants config set-role`."
# The advisor's remedies name its own commands, which do not reach a role that has its own model.
REMEDIES: dict[ErrorKind, str] = {
    "overflow": _RAISE_CONTEXT,
    "length": _RAISE_CONTEXT,
    "quota": f"Wait for the model's quota to renew, or {_OTHER_MODEL}",
    "unknown_model": f"Run `ollama pull {{model}}`, or {_OTHER_MODEL}",
    "bad_request": "Try another model with `claude-consultants config set-role`, or update Ollama.",
}


def council_message(error: AdvisorError, model: str) -> str:
    remedy = REMEDIES.get(error.kind) if error.remedy else None
    return error.with_remedy(remedy.format(model=model)) if remedy else str(error)


def past_deadline() -> AdvisorError:
    return AdvisorError("deadline", "The deadline passed.")


class ModelPool:
    def __init__(self, config: CouncilConfig, lookups: RetryPolicy = ONE_LOOK) -> None:
        self.config = config
        self.preferences = load_preferences()
        self.client = OllamaClient(retries=lookups)
        self._slots = threading.Semaphore(config.max_in_flight or 2**30)
        self._models: dict[str, Model] = {}
        self._loaded: dict[str, Model] = {}

    @cached_property
    def advisors_model(self) -> str:
        return self.preferences.model or chat_model(self.client, self.preferences).name

    def of(self, role: str) -> list[str]:
        """The role's own model, then its extra ones."""
        block = self.config.roles[role]
        return [block.model or self.advisors_model, *block.extra_models]

    def at(self, tier: Tier) -> dict[str, list[str]]:
        """The models that each role may use. The planner's and the synthesizer's extras are stand-ins."""
        return {
            "planner": self.of("planner"),
            "researcher": self.of("researcher")[: None if tier.every_researcher else 1],
            "critic": self.of("critic")[: None if tier.every_critic else 1] if tier.has_critic else [],
            "synthesizer": self.of("synthesizer"),
        }

    def model(self, name: str) -> Model:
        """One window for each model, whatever its roles, since a change of window reloads it."""
        if name not in self._models:
            shares_context = self.preferences.model in ("", name)
            context = self.config.context or (self.preferences.context if shares_context else 0)
            self._models[name] = chat_model(
                self.client, replace(self.preferences, model=name, context=context)
            )
        return self._models[name]

    def loaded(self, name: str, deadline: float) -> Model:
        """With the window that it will really have."""
        model = self.model(name)
        if model.server_sets_window and name not in self._loaded:
            with self.slot(deadline):
                self._loaded[name] = self.client.loaded(model, deadline - time.monotonic())
        return self._loaded.get(name, model)

    def retry(
        self,
        attempt: Callable[[float], Result],
        deadline: float,
        optional: bool,
        report: Callable[[str], None],
    ) -> Result:
        attempts = min(self.config.attempts, ATTEMPTS_IF_OPTIONAL) if optional else self.config.attempts
        retries = RetryPolicy(
            attempts, self.config.max_wait_seconds, deadline - time.monotonic(), report=report
        )

        def through_restarts(deadline: float) -> Result:
            """The server was there at the launch, so its absence is an outage and not a wrong address."""
            try:
                return attempt(deadline)
            except AdvisorError as error:
                if error.server_is_absent:
                    raise AdvisorError("unavailable", error.cause, error.remedy) from None
                raise

        return with_retries(through_restarts, retries)

    @contextmanager
    def slot(self, deadline: float) -> Iterator[None]:
        """Held for one attempt and not across a back-off, so that a model's outage starves no other lane."""
        if (left := deadline - time.monotonic()) <= 0 or not self._slots.acquire(timeout=left):
            raise past_deadline()
        try:
            yield
        finally:
            self._slots.release()
