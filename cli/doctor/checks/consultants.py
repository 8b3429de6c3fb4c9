"""Whether consultants.toml can be read and its models are there. Without it, the advisor's check does."""

import json
import os
import subprocess
from collections.abc import Iterator

from cli.doctor.problem import Problem
from utils.companion import companion_command, companion_environment
from utils.paths import config_dir

CHECK_SECONDS = 90
BY_HAND = "Correct it, then run `claude-consultants config check`."


def check(cwd: str) -> Iterator[Problem]:
    if not os.path.exists(os.path.join(config_dir(), "consultants.toml")):
        return
    command = companion_command("advisor/claude_consultants.py", program="claude-consultants", needs="httpx")
    try:
        done = subprocess.run(
            [*command, "config", "check", "--json"],
            capture_output=True,
            env=companion_environment(),
            timeout=CHECK_SECONDS,
        )
        answer = json.loads(done.stdout)
    except (subprocess.TimeoutExpired, ValueError):
        answer = {"error": "claude-consultants did not start, or did not answer in time."}
    for problem in answer.get("problems", [{"message": answer.get("error"), "fix": BY_HAND}]):
        yield Problem("consultants", problem["message"], problem["fix"])
