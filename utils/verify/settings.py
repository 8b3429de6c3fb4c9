"""The settings of verify_before_done."""

from utils.config import Setting, Settings

# Under the timeout in the hook's header, after which Claude Code would kill the hook and leave the check.
LONGEST_CHECK_SECONDS = 3500


def _problem_with_time_limit(seconds: float) -> str | None:
    return (
        None
        if 0 < seconds <= LONGEST_CHECK_SECONDS
        else f"must be above 0 and at most {LONGEST_CHECK_SECONDS}"
    )


VERIFY_SETTINGS = Settings(
    "verify_before_done",
    command=Setting("", "The shell command that checks the project. Empty means none.", user_only=True),
    timeout_seconds=Setting(
        300.0, "How long the check may run.", user_only=True, check=_problem_with_time_limit
    ),
    max_blocks=Setting(3, "How many times one turn may be sent back.", user_only=True),
)
