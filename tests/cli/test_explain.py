import json

import pytest

from utils.danger.rules import GUARD_RULES


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "verdict", "rules"),
    [
        ("ls", "pass", []),
        ("cd && rm -rf *", "deny", ["delete-home"]),
        ("reboot # ALLOW_DANGER", "ask", ["shutdown"]),
    ],
)
def test_json(box, command, verdict, rules):
    answer = json.loads(box.hookrack("explain", "--json", "-", stdin=command).stdout)
    assert (answer["verdict"], [finding["rule"] for finding in answer["findings"]]) == (verdict, rules)


def test_it_says_why_and_keeps_text_as_text(box):
    shown = box.hookrack("explain", "d='/srv/[bold]\x1b[2J'; sudo rm -rf \"$d\"").stdout
    assert shown.startswith("Refused.") and "rm -rf /srv/[bold]\\x1b[2J" in shown
    assert not box.state.exists()


def test_it_says_when_git_found_nothing_to_lose(box):
    box.commit({"a": ""})
    assert "nothing to lose" in box.hookrack("explain", "git reset --hard").stdout


def test_rules_are_listed(box):
    assert [rule["rule"] for rule in json.loads(box.hookrack("explain", "--rules", "--json").stdout)] == [
        *GUARD_RULES
    ]


@pytest.mark.slow
def test_it_shows_what_would_be_saved_and_saves_nothing(box):
    box.commit({"a": "one"})
    box.write("a", "two")
    assert json.loads(box.hookrack("explain", "--json", "git restore a").stdout)["verdict"] == "saved"
    assert box.hookrack("explain", "rm a").stdout.startswith("Saved first")
    assert not box.state.exists()
