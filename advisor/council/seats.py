"""The models of one run, and the patient, capped way in which they are called."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from advisor.chat import Model
from advisor.choice import chat_model
from advisor.client import OllamaClient
from advisor.council.config import CouncilConfig
from advisor.council.tiers import Tier
from advisor.errors import AdvisorError
from advisor.preferences import load_preferences
from advisor.retry import Patience, with_retries

Result = TypeVar("Result")


class OneAttempt(Patience):
    """Hands a failure on as it is, Retry-After included, to `Seats.persist`, which does the waiting."""

    def wait_after(self, attempt: int, error: AdvisorError) -> float:
        raise error


ONE_LOOK = OneAttempt(timeout=30)
# About half a minute: nobody should wait long for a model that the run can do without.
ATTEMPTS_FOR_A_SPARE = 5


def in_our_terms(error: AdvisorError) -> str:
    """The client's remedies name the advisor's commands, which do not reach a role with its own model."""
    message = str(error).replace("claude-advisor set-model NAME CTX", "set `context` in consultants.toml.")
    return message.replace("with set-model", "with `claude-consultants config set-role`")


def past_deadline() -> AdvisorError:
    return AdvisorError("deadline", "The deadline passed.")


class Seats:
    def __init__(self, config: CouncilConfig, lookups: Patience = ONE_LOOK) -> None:
        self.config = config
        self.preferences = load_preferences()
        self.client = OllamaClient(patience=lookups)
        self._slots = threading.Semaphore(config.max_in_flight or 2**30)
        self._models: dict[str, Model] = {}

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

    def persist(
        self, attempt: Callable[[float], Result], deadline: float, spare: bool, report: Callable[[str], None]
    ) -> Result:
        attempts = min(self.config.attempts, ATTEMPTS_FOR_A_SPARE) if spare else self.config.attempts
        patience = Patience(
            attempts, self.config.max_wait_seconds, deadline - time.monotonic(), report=report
        )

        def through_restarts(deadline: float) -> Result:
            """The server was there at the launch, so its absence is an outage and not a wrong address."""
            try:
                return attempt(deadline)
            except AdvisorError as error:
                if error.server_is_absent:
                    raise AdvisorError("unavailable", str(error)) from None
                raise

        return with_retries(through_restarts, patience)

    @contextmanager
    def slot(self, deadline: float) -> Iterator[None]:
        """Held for one attempt and not across a back-off, so that a model's outage starves no other lane."""
        if (left := deadline - time.monotonic()) <= 0 or not self._slots.acquire(timeout=left):
            raise past_deadline()
        try:
            yield
        finally:
            self._slots.release()
