import pytest

from utils.shell.wrappers import without_wrappers


@pytest.mark.parametrize(
    ("typed", "runs", "time_limit"),
    [
        ("sudo --user bob sleep 600", "sleep 600", ""),
        ("uv run --with x sleep 600", "sleep 600", ""),
        ("/usr/bin/env -u A B=1 timeout -k 2 5m nice -n 3 make all", "make all", "5m"),
        ("uv sync", "uv sync", ""),
        ("command -v sleep", "command -v sleep", ""),
        ("env A=1", "", ""),
        ("", "", ""),
    ],
)
def test_what_finally_runs(typed, runs, time_limit):
    assert without_wrappers(typed.split()) == (runs.split(), time_limit)
