"""Every command here is only a string given to the guard."""

import json
import os
import random
import shlex

import pytest

from hooks.security_guard import handle
from tests.support.events import bash_event, tool_event
from tests.support.guard import CASE_FOLDER, case_payload, furnish, guard_cases
from utils.danger.context import GuardContext
from utils.danger.families import FAMILY_OF_PROGRAM, PROGRAM_FAMILIES, family_handlers
from utils.danger.rules import GUARD_RULES
from utils.protocol import Event

TAG = " # ALLOW_DANGER"
LABELLED = sorted({path.stem for path in CASE_FOLDER.iterdir()} - {"known-gaps", "windows-host"})


@pytest.fixture(autouse=True)
def project(box, monkeypatch):
    """Saving is off here, so that every rule refuses. It has a file of its own: test_guard_saving.py."""
    furnish(box)
    box.configure("security_guard", save_and_pass=False)
    monkeypatch.chdir(box.project)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.project))


def verdict(event):
    reply = handle(bash_event(event) if isinstance(event, str) else event)
    return (reply.action, reply.rule) if reply else None


def mislabelled(box, cases):
    """Each command for which the guard does not name the case's rule, or no rule if it should pass."""
    replies = ((case, handle(Event(case_payload(box, case)))) for case in cases)
    return [case["command"] for case, reply in replies if (reply and reply.rule) != case.get("rule")]


@pytest.mark.parametrize("name", LABELLED)
def test_labelled_cases(box, name):
    if name == "checkouts":
        box.commit({"a": "never pushed"}, cwd=box.project / "vendor-app")
    assert mislabelled(box, guard_cases(name)) == []


def test_every_rule_has_a_case_and_every_stop_a_rule():
    cases = [case for name in LABELLED for case in guard_cases(name)]
    assert all(("rule" in case) == (case["expect"] == "stop") for case in cases)
    assert {case["rule"] for case in cases if "rule" in case} == set(GUARD_RULES)


def test_the_cases_notice_two_swapped_rules(box, monkeypatch):
    swapped = {"bucket-delete": "crontab", "crontab": "bucket-delete"}
    cases = [case for case in guard_cases("edges") if case.get("rule") in swapped]
    assert mislabelled(box, cases) == []
    flag = GuardContext.flag
    monkeypatch.setattr(GuardContext, "flag", lambda self, rule, *rest: flag(self, swapped[rule], *rest))
    assert mislabelled(box, cases) == [case["command"] for case in cases] != []


def test_the_known_gaps_are_still_gaps(box):
    for case in guard_cases("known-gaps"):
        assert bool(handle(Event(case_payload(box, case)))) != (case["expect"] == "stop"), case["command"]


@pytest.mark.slow
def test_a_wrapper_changes_no_verdict(box):
    wrappers = (
        "bash -c {}",
        "sudo -E sh -ec {}",
        "eval {}",
        "timeout 5 env A=1 bash -lc {}",
        "echo {} | bash",
    )
    chance, cases = random.Random(0), []
    for case in guard_cases("examples"):
        command = case["command"]
        for wrapper in chance.sample(wrappers, 2):
            command = wrapper.format(shlex.quote(command))
        cases.append(case | {"command": command})
    assert mislabelled(box, cases) == []


@pytest.mark.slow
def test_quoted_as_data_nothing_is_stopped(box):
    cases = [
        {"expect": "pass", "command": f"git commit -m {shlex.quote(c['command'])}"}
        for c in guard_cases("edges")
    ]
    assert mislabelled(box, cases) == []


@pytest.mark.slow
def test_shuffled_words_never_crash_it(box):
    chance, cases = random.Random(0), guard_cases("edges") + guard_cases("from-policy")
    words = [word for case in cases for word in case["command"].split(" ")] + ["''", "--", "-"] * 100
    for case in cases:
        own = case["command"].split(" ")
        for command in (own[: chance.randint(1, len(own))], own[:1] + chance.sample(words, 3)):
            reply = handle(bash_event(" ".join(command)))
            assert reply is None or reply.action in ("deny", "ask")


def test_an_everyday_command_hides_nothing(box):
    assert verdict("git status; rm -rf ~") == verdict("ls $(rm -rf ~)") == ("deny", "delete-home")
    box.configure("security_guard", custom_rules=[{"id": "no-add-all", "command": "git add -A"}])
    assert verdict("git add -A") == ("deny", "no-add-all")


def test_paths_are_remembered_for_one_call_only(box):
    assert verdict("rm -rf docs/") is None
    (box.project / "docs").symlink_to(box.home / "Documents")
    assert verdict("rm -rf docs/") == ("deny", "delete-outside")


def test_a_refusal_names_the_loss_the_way_out_the_rule_and_the_tag():
    reply = handle(bash_event("git reset --hard"))
    assert reply.action == "deny"
    for expected in ("file.txt, src/main.py", "git stash", "[git-reset-hard]", "# ALLOW_DANGER"):
        assert expected in reply.text


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", ["git reset --hard", "git checkout .", "git restore src", "git clean -fd"]
)
def test_with_nothing_to_lose_git_may_discard(box, command):
    box.git("add", "-A")
    box.git("commit", "-m", "All")
    assert verdict(command) is None


def test_staged_changes_survive_a_restore_from_the_index_only(box):
    box.git("add", "file.txt")
    assert verdict("git restore file.txt") is None
    assert verdict("git checkout HEAD -- file.txt") == ("deny", "git-overwrite")


def test_bringing_back_a_deleted_file_passes(box):
    (box.project / "README.md").unlink()
    assert verdict("git checkout -- README.md") is None


def test_a_branch_named_like_a_changed_file_is_a_branch(box):
    box.git("branch", "src")
    assert verdict("git checkout src") is None


def test_git_is_asked_only_once_a_rule_is_in_play(box, monkeypatch):
    spy = box.write(box.tmp / "bin" / "git", f"#!/bin/sh\ntouch '{box.tmp}/asked'\nexit 1\n")
    spy.chmod(0o755)
    monkeypatch.setenv("PATH", f"{spy.parent}:{os.environ['PATH']}")
    assert verdict("git status && git checkout main && git push && rm -rf node_modules absent") is None
    assert not (box.tmp / "asked").exists()
    assert verdict("git reset --hard") == ("deny", "git-reset-hard")
    assert (box.tmp / "asked").exists()


def test_a_link_out_of_the_project_is_followed_only_as_rm_would(box):
    (box.project / "docs").symlink_to(box.home / "Documents")
    box.git("add", "docs")
    box.git("commit", "-m", "Link")
    assert verdict("rm -rf docs") is None
    assert verdict("rm -rf docs/") == verdict("rm -rf docs/*") == ("deny", "delete-outside")


def test_targets_follow_the_payloads_folder(box):
    def from_folder(folder):
        return verdict(tool_event("Bash", {"command": "rm -rf *"}, cwd=str(folder)))

    assert from_folder(box.project / "build") is None
    assert from_folder(box.project) == ("deny", "delete-project")
    assert from_folder(box.home / "Documents") == ("deny", "delete-outside")


def test_home_is_no_project_even_when_it_is_a_repository(box, monkeypatch):
    box.commit({".vimrc": ""}, cwd=box.home)
    monkeypatch.chdir(box.home)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.home))
    assert verdict("rm -rf Documents") == verdict("rm -rf work/app") == ("deny", "delete-outside")
    assert verdict("rm -rf work/app/src/old work/other/node_modules") is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "tag_passes", "action"),
    [
        ("git reset --hard" + TAG, False, "ask"),
        ("git reset --hard" + TAG, True, "opt-out"),
        ("git reset --hard", True, "deny"),
        ("git reset --hard; echo '# ALLOW_DANGER'", True, "deny"),
        ("rm -rf /" + TAG, True, "ask"),
        ("git reset --hard; rm -rf ~" + TAG, True, "ask"),
        ("rm -rf /usr /etc" + TAG, True, "ask"),
        ("find ~ -delete" + TAG, True, "ask"),
        ("dd if=/dev/zero of=/dev/sda" + TAG, True, "ask"),
    ],
)
def test_the_tag(box, command, tag_passes, action):
    box.configure("security_guard", tag_passes=tag_passes)
    assert verdict(command)[0] == action


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "passes", "still_stopped"),
    [
        ({"disabled_rules": ["git-force-push"]}, "git push -f", "git push origin :main"),
        ({"disabled_rules": ["infra"]}, "terraform destroy", "dropdb shop"),
        ({"allow_paths": ["~/Documents"]}, "rm -rf ~/Documents/a b", "rm -rf ~/Documents/../Pictures"),
        ({"allow_paths": ["/srv/*/cache"]}, "rm -rf /srv/a/cache/*", "rm -rf /srv/a"),
        ({"allow_paths": ["/srv/cafe\u0301"]}, "rm -rf /srv/caf\xe9/a", "rm -rf /srv/cafe"),
        ({"allow_paths": [".env"]}, "cat .env", "cat deploy/.env"),
        (
            {"allow_commands": ["dropdb *_test"]},
            "sudo dropdb shop_test",
            "dropdb a_test; dropdb shop; : a_test",
        ),
        ({"allow_commands": ["cat .env"]}, "cat .env | sort", "head .env"),
    ],
)
def test_the_user_can_loosen_it_and_a_project_cannot(box, settings, passes, still_stopped):
    box.configure("security_guard", project=True, **settings)
    assert verdict(passes)[0] == "deny"
    (box.project / ".claude" / "hookrack.json").unlink()
    box.configure("security_guard", **settings)
    assert verdict(passes) is None
    assert verdict(still_stopped)[0] == "deny"


def test_rules_of_ones_own_add_up_and_see_through_wrappers(box):
    box.configure(
        "security_guard", custom_rules=[{"id": "no-publish", "command": "npm|pnpm publish !--dry-run"}]
    )
    rule = {
        "id": "no-prod",
        "command": "deploy.sh --prod|-p",
        "reason": "It is {live}.",
        "safer": "Use staging.",
    }
    box.configure("security_guard", project=True, custom_rules=[rule])
    assert verdict("cd a && bash -c 'npm --tag next publish'") == ("deny", "no-publish")
    assert "It is {live}.\nSafer: Use staging." in handle(bash_event("./deploy.sh web --prod")).text
    assert verdict("npm publish --dry-run; echo npm publish; ./deploy.sh web") is None


@pytest.mark.parametrize(
    "config", ['{"hooks": ', '{"hooks": {"security_guard": {"custom_rules": [{"id": 1}]}}}']
)
def test_a_broken_config_leaves_it_on_and_is_mentioned_once(box, config):
    box.write(box.config / "hookrack.json", config)
    assert "hookrack.json" in handle(bash_event("ls")).notice
    assert verdict("ls") is None
    assert verdict("rm -rf ~") == ("deny", "delete-home")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tool", "tool_input", "rule"),
    [
        ("Read", {"file_path": "~/.ssh/id_ed25519"}, "secret-print"),
        ("Read", {"file_path": "src/../.env"}, "secret-print"),
        ("Read", {"file_path": "innocent.txt"}, "secret-print"),
        ("Read", {"file_path": ".env.example"}, None),
        ("Read", {"file_path": "~/.ssh/id_ed25519.pub"}, None),
        ("Grep", {"pattern": "key", "path": "~/.aws", "output_mode": "content"}, "secret-print"),
        ("Grep", {"pattern": "KEY", "glob": "**/.env*", "output_mode": "content"}, "secret-print"),
        ("Grep", {"pattern": "KEY", "path": ".env", "output_mode": "count"}, None),
        ("Grep", {"pattern": ".env", "output_mode": "content"}, None),
        ("Edit", {"file_path": "~/.aws/credentials"}, "secret-destroy"),
        ("Edit", {"file_path": ".env"}, "secret-print"),
        ("Edit", {"file_path": "~/.bashrc"}, None),
        ("Write", {"file_path": "~/.ssh/authorized_keys"}, "secret-destroy"),
        ("Write", {"file_path": ".env"}, "overwrite-work"),
        ("Write", {"file_path": "api/.env"}, None),
        ("Write", {"file_path": "~/.claude/hookrack.json"}, "guard-config"),
        ("Write", {"file_path": "notes.md", "content": "rm -rf ~"}, None),
    ],
)
def test_file_tools_ask(box, tool, tool_input, rule):
    (box.project / "innocent.txt").symlink_to(box.home / ".aws" / "credentials")
    assert verdict(tool_event(tool, tool_input)) == (rule and ("ask", rule))


@pytest.mark.parametrize(
    ("tool", "command", "expected"),
    [
        ("Monitor", "git clean -fd", ("deny", "git-clean")),
        ("PowerShell", "cd x; Remove-Item -Recurse -Force $HOME", ("deny", "delete-home")),
        ("PowerShell", "git reset --hard", ("deny", "git-reset-hard")),
        ("PowerShell", "Remove-Item -Recurse .\\build; echo 'rd /s C:\\'", None),
    ],
)
def test_other_tools_that_run_commands(tool, command, expected):
    assert verdict(tool_event(tool, {"command": command})) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("echo it's done", None),
        ("ls )\ngit reset --hard", ("deny", "git-reset-hard")),
        ('git reset --hard "oops', ("ask", "git-reset-hard")),
        ("if true; then rm -rf ~", ("ask", "delete-home")),
        ("echo " + "$(" * 200 + ")" * 200, ("ask", "too-large")),
        ("echo " + "a" * 5_000_000, ("ask", "too-large")),
        ("a=aaaaaaaa; " + "a=$a$a; " * 60, ("ask", "too-large")),
        ("sudo " * 5000 + "ls", ("ask", "too-large")),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_cannot_be_read(command, expected):
    assert verdict(command) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    "template",
    [
        "cat >a <<E\n" + "rm -rf / is $HOME text\n" * 46_000 + "E\n{}",
        "rm -f x && " * 9_100 + "{}",
        "echo $(" * 20 + "{}" + ")" * 20,
    ],
    ids=["heredoc", "chain", "nesting"],
)
def test_large_commands_are_still_judged(template):
    assert verdict(template.format("ls")) is None
    assert verdict(template.format("rm -rf ~")) == ("deny", "delete-home")


def test_text_is_utf8_whatever_the_locale(box):
    event = json.dumps(
        bash_event("cd ~/Música; git reset --hard; rm -rf ~/Música/a/b").payload, ensure_ascii=False
    )
    done = box.run_hook(
        "security_guard", event, env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    )
    assert "~/Música/a/b" in json.loads(done.stdout)["hookSpecificOutput"]["permissionDecisionReason"]


@pytest.mark.slow
@pytest.mark.parametrize("family", PROGRAM_FAMILIES)
def test_the_index_of_programs_matches_their_modules(family):
    assert {name for name, home in FAMILY_OF_PROGRAM.items() if home == family} == set(
        family_handlers(family)
    )
