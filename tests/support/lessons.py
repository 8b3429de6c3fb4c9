"""The labelled prompts for the lesson classifier."""

from tests.support.parts import RACK


def labelled_prompts(name):
    """(whether it holds a lesson, the prompt) for each line of a file in tests/utils."""
    lines = (RACK / "tests/utils" / name).read_text(encoding="utf-8").splitlines()
    return [(line[0] == "+", line[2:].replace("\\n", "\n")) for line in lines if line.startswith(("+", "-"))]
