"""A limit on the work that rules may cause: a hook that runs out of time stops nothing at all."""

from time import process_time

_RULE_SECONDS = 5.0


class RuleDeadline:
    def __init__(self) -> None:
        self._end = process_time() + _RULE_SECONDS

    def check(self) -> None:
        if process_time() > self._end:
            raise TimeoutError("your own rules took too long")
