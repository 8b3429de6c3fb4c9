"""Every command here is only a string given to the guard."""

import random
import re

import pytest

from tests.support.guard import guard_cases
from utils.danger.context import GuardContext
from utils.danger.settings import GUARD_SETTINGS
from utils.danger.verdict import judge_command

COMMANDS = [case["command"] for case in guard_cases("powershell") if case.get("tool")]


@pytest.fixture
def rules(box):
    settings = GUARD_SETTINGS.load(str(box.project))

    def broken_by(command):
        context = GuardContext(str(box.project), settings, asks_git=False)
        judge_command(context, command, powershell=True)
        return {found.rule for found in context.findings}

    return broken_by


def test_in_a_string_or_comment_nothing_is_stopped(rules):
    for command in COMMANDS:
        assert rules("git commit -m '" + command.replace("'", "''") + "'") == set(), command
        assert "\n'@" in command or rules(f"git commit -m @'\n{command}\n'@") == set(), command
        assert "#>" in command or rules(f"<# {command} #>") == set(), command


@pytest.mark.slow
def test_a_block_or_windows_line_ends_change_no_verdict(rules):
    for command in COMMANDS:
        assert rules(f"if ($true) {{\n{command}\n}}".replace("\n", "\r\n")) == rules(command), command


@pytest.mark.slow
def test_mangled_text_never_crashes_it_or_hides_what_came_before(rules):
    chance, commands = random.Random(0), [re.findall(r"\w+|\W", command) for command in COMMANDS]
    pieces = [piece for command in commands for piece in command]
    for _ in range(3000):
        text = list(chance.choice(commands))
        at = chance.randint(0, len(text))
        text[at : at + chance.randint(0, 4)] = chance.sample(pieces, chance.randint(0, 2))
        assert "git-force-push" in rules("git push --force;" + "".join(text))


@pytest.mark.parametrize(
    "command", ["{" * 1000, "$a = 'x';" + "$a = $a + $a;" * 99, "$a = 1, 2;" + "$a += $a;" * 99]
)
def test_what_grows_without_bound_is_refused(rules, command):
    assert rules(command) == {"too-large"}
