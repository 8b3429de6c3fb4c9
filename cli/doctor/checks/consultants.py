"""Whether consultants.toml can be read and its models are there. Without it, the advisor's check does."""

import os
from collections.abc import Iterator

from cli.doctor.problem import Problem
from utils.companion import CompanionFailed, run_companion
from utils.paths import config_dir

CHECK_SECONDS = 90
BY_HAND = "Correct it, then run `claude-consultants config check`."


def check(cwd: str) -> Iterator[Problem]:
    if not os.path.exists(os.path.join(config_dir(), "consultants.toml")):
        return
    try:
        answer = run_companion(
            "advisor/claude_consultants.py",
            *("config", "check", "--json"),
            timeout=CHECK_SECONDS,
            program="claude-consultants",
            needs="httpx",
        )
    except CompanionFailed as error:
        answer = {"error": str(error)}
    for problem in answer.get("problems", [{"message": answer.get("error"), "fix": BY_HAND}]):
        yield Problem("consultants", problem["message"], problem["fix"])
