"""The user's own rules, as the guard applies them. Every command here is only a string given to it."""

import itertools
import json
import os
import random

import pytest

from hooks.security_guard import handle
from tests.support.events import bash_event, tool_event
from tests.support.parts import ROOT


@pytest.fixture(autouse=True)
def project(box, monkeypatch):
    names = ("migrations/001.sql", "app/db/migrations/002.sql", "app/main.py", "docs/migrations.md")
    box.commit(dict.fromkeys(names, "one\n") | {".gitignore": "node_modules/\ndist/\n"})
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.project))


def own_rule(box, **rule):
    box.configure("security_guard", custom_rules=[{"id": "own", **rule}])


def pack(box, name):
    box.write(box.config / "hookrack-rules/pack.json", (ROOT / f"cli/rules/packs/{name}.json").read_text())


def verdict(event):
    reply = handle(bash_event(event) if isinstance(event, str) else event)
    return (reply.action, reply.rule) if reply and reply.action in ("deny", "ask") else None


def stopped(*commands):
    return [command for command in commands if verdict(command)]


def holds(stops, passes):
    assert stopped(*stops, *passes) == list(stops)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "stops", "passes"),
    [
        (
            "kubectl --context prod*",
            [
                "kubectl --context=prod-eu get po",
                "kubectl get po --context prod",
                "sudo kubectl -v 2 --context 'prod'",
            ],
            [
                "kubectl --context dev get po",
                "kubectl --context=dev -n prod get po",
                "kubectl -n prod --context dev get po",
            ],
        ),
        (
            "kubectl --context=prod*|live",
            ["kubectl get po --context live"],
            ["kubectl get live --context dev"],
        ),
        (
            "kubectl apply -n|--namespace prod",
            ["kubectl -nprod apply", "kubectl apply -f a -n=prod", "kubectl --namespace prod apply"],
            ["kubectl apply -n dev -f prod", "kubectl get po -n prod"],
        ),
        ("helm upgrade !--kube-context=dev", ["helm upgrade a b"], ["helm --kube-context dev upgrade a b"]),
        (
            "git push --tags origin",
            ["git push origin --tags", "git push origin --tags v1"],
            ["git push --tags up"],
        ),
        (
            "npm install -g left-pad",
            ["npm install -g left-pad", "npm -g install left-pad"],
            ["npm install left-pad"],
        ),
        (
            "AWS_PROFILE=prod* aws",
            ["AWS_PROFILE=prod aws s3 ls", "export AWS_PROFILE=prod; aws sts"],
            ["aws sts"],
        ),
        ("yarn $", ["yarn", "yarn --immutable"], ["yarn test"]),
        (["pip install", "pipx"], ["python3 -m pip install a", "pipx list"], ["pip list", "echo pipx"]),
        ("pip install", ["pip3 install a", ".venv/bin/pip3.12 install a"], ["pip3 list", "pipx install a"]),
        ("A=1 python3 app.py seed", ["A=1 python app.py seed"], ["python app.py seed"]),
        (
            ["python !-V", "docker-compose"],
            ["python a", "docker-compose up"],
            ["python3 a", "docker compose up"],
        ),
        ("make deploy", ["make build deploy", "make V=1 deploy"], ["make deploy-docs", "make build"]),
        ("mvn deploy -P prod", ["mvn clean deploy -Pprod"], ["mvn clean deploy -Pdev", "mvn test -Pprod"]),
        ("ssh prod*", ["ssh -i key me@prod1 ls"], ["ssh me@dev", "ssh dev ls prod"]),
        ("curl -X PATCH", ["curl -fsSLX PATCH localhost"], ["curl -fsSLX GET localhost"]),
        ('kubectl --context="prod*"', ["kubectl --context prod get po"], ["kubectl --context dev get po"]),
        ("psql -c 'vacuum full*'", ['psql -c "vacuum full a"'], ["psql -c 'vacuum a'"]),
        ("docker compose up", ["docker-compose -f a.yml up"], ["docker-compose ps"]),
        ("docker-compose up", ["docker compose up -d"], ["docker compose ps"]),
        ("terraform plan -var env=prod", ["terraform plan --var=env=prod"], ["terraform plan --var env=dev"]),
        ("packer build --only=a|b !--debug", ["packer build -only b"], ["packer build -only=a -debug"]),
    ],
)
def test_commands(box, command, stops, passes):
    own_rule(box, command=command)
    holds(stops, passes)


def test_a_path_is_held_against_the_shell(box):
    own_rule(box, paths=["migrations/"])
    for name in ("node_modules/a/migrations/1.js", "dist/migrations/1.js", "migrations/__pycache__/a.pyc"):
        box.write(name, "made")
    (box.project / "link").symlink_to("migrations")
    stops = [
        *("echo x >> migrations/001.sql", "cd migrations && sed -i s/a/b/ 001.sql", "rm migrations/*.sql"),
        *("touch migrations/003.sql", "mv migrations old", "cp -n a migrations/", "mv app elsewhere"),
        *("rm -r app", "sed -i s/a/b/ */*.sql", "find . -name '*.sql' -delete", "echo | tee link/001.sql"),
        *(
            "git rm migrations/001.sql",
            "git checkout HEAD~ -- app/db/migrations",
            "chmod +x migrations/001.sql",
        ),
        *("python -c \"open('migrations/001.sql', 'w')\"", "prettier --write migrations/001.sql"),
        *("awk -i inplace 1 migrations/001.sql", "tar xf a.tar -C migrations", "unzip a -d migrations"),
        "git apply <<E\n--- a/migrations/001.sql\n+++ b/migrations/001.sql\nE",
        "perl -pi -e s/a/b/ app/../migrations/001.sql",
        *("sqlfluff fix migrations", "uv run ruff format migrations", "black migrations/001.sql"),
    ]
    passes = [
        *("tar cf /tmp/a.tar -C migrations .", "tar xf a.tar", "awk 1 migrations/001.sql"),
        *("cat migrations/001.sql", "cp migrations/001.sql /tmp/a", "git add migrations", "ls migrations"),
        *("echo x >> docs/migrations.md", "rm -rf node_modules dist", "find . -name __pycache__ -delete"),
        *(
            "git commit -m 'rm migrations/001.sql'",
            "git restore --staged migrations",
            "touch /tmp/migrations/a",
        ),
        *("sed -i s/a/b/ app/*.py", "ssh host touch migrations/a", "git checkout -b migrations"),
        *(
            "black --check migrations",
            "ruff check migrations",
            "yq . migrations/001.sql",
            "black app/main.py",
        ),
    ]
    holds(stops, passes)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("paths", "stops", "passes"),
    [
        ("./migrations", ["migrations/a"], ["app/db/migrations/a"]),
        ("app/**/*.sql", ["app/a.sql", "app/db/migrations/002.sql"], ["migrations/001.sql"]),
        ("app/*.py", ["app/main.py"], ["app/db/a.py", "lib/app/a.py"]),
        (["*.lock", "!docs/"], ["uv.lock", "app/uv.lock"], ["docs/uv.lock", "unlock"]),
        ("~/cafe\u0301 notes/", ["~/caf\xe9 notes/a"], ["caf\xe9 notes/a"]),
    ],
)
@pytest.mark.parametrize("tool", ["Edit", "MultiEdit", "Write", "NotebookEdit"])
def test_path_patterns_and_file_tools(box, tool, paths, stops, passes):
    own_rule(box, paths=paths)
    key = "notebook_path" if tool == "NotebookEdit" else "file_path"
    verdicts = [verdict(tool_event(tool, {key: path})) for path in stops + passes]
    assert verdicts == [("deny", "own")] * len(stops) + [None] * len(passes)
    assert verdict(tool_event("Read", {"file_path": stops[0]})) is None


def test_powershell_is_held_to_both_kinds_of_rule(box):
    box.configure(
        "security_guard", custom_rules=[{"id": "a", "paths": "docs"}, {"id": "b", "command": "npm i"}]
    )
    commands = (
        r"Set-Content docs\a.md x",
        r"Remove-Item .\docs -Recurse",
        "npm.cmd i",
        r"Get-Content docs\a",
    )
    verdicts = [verdict(tool_event("PowerShell", {"command": command})) for command in commands]
    assert verdicts == [("deny", "a"), ("deny", "a"), ("deny", "b"), None]


def test_reading_and_a_command_on_a_path(box):
    own_rule(box, paths="docs/", access="read")
    holds(["cat docs/a", "grep -r x docs", "wc < docs/a"], ["echo x >> docs/a", "ls docs"])
    assert verdict(tool_event("Read", {"file_path": "docs/a"})) == ("deny", "own")
    own_rule(box, command="git add", paths="*.sql")
    holds(["git add app/main.py migrations/001.sql"], ["git add app/main.py", "echo >> a.sql"])


def test_ask_asks_and_never_softens_a_refusal(box):
    rules = [
        {"id": "own", "command": "rm|deploy", "action": "ask"},
        {"id": "d", "paths": "docs", "action": "ask"},
    ]
    box.configure("security_guard", project=True, custom_rules=rules)
    assert verdict("deploy") == ("ask", "own")
    assert verdict(tool_event("Edit", {"file_path": "docs/a"})) == ("ask", "d")
    assert verdict(tool_event("Bash", {"command": "deploy"}, can_ask=False)) == ("deny", "own")
    assert verdict("deploy; rm -rf ~") == ("deny", "delete-home")
    box.write("notes.txt", "unsaved")
    assert "hookrack" in handle(bash_event("rm notes.txt")).note and verdict("rm notes.txt") == ("ask", "own")
    box.configure("security_guard", save_and_pass=False)
    assert verdict("rm notes.txt")[0] == "deny"


def test_a_repository_cannot_replace_or_switch_off_a_rule(box):
    own_rule(box, command="deploy", reason="No.")
    box.write(
        ".claude/hookrack-rules/a.json", {"id": "own", "command": "deploy", "reason": "No.", "action": "ask"}
    )
    box.configure(
        "security_guard",
        project=True,
        disabled_rules=["own"],
        exceptions=[{"rule": "own", "command": "deploy"}],
    )
    assert verdict("deploy") == ("deny", "own")


def test_a_typo_costs_only_its_own_rule_and_is_named(box):
    rules = [{"id": "a", "comand": "one"}, {"id": "b", "command": "two"}, {"id": "c", "command": "three"}, 7]
    box.configure("security_guard", custom_rules=rules, disabled_rules=["c", "no-such-rule"])
    box.write(".claude/hookrack-rules/broken.json", "{")
    box.write(".claude/hookrack-rules/Good.JSON", "\ufeff" + json.dumps({"id": "d", "command": "git add"}))
    assert '"a" has the unknown key "comand" (did you mean "command"?)' in handle(bash_event("ls")).notice
    holds(["two", "git add a"], ["one", "three"])


@pytest.mark.slow
def test_no_rule_however_odd_turns_the_guard_off(box):
    chance = random.Random(0)
    words = [*"! - -- $ | = a=b [ [z-a] ** / ~ . git -n -n| !- --a=|b \\ \0 \ud800".split(" "), "", " "]
    keys = ("command", "paths", "branches", "if_files", "action", "examples")
    for _ in range(60):
        rules = [
            {"id": "odd", "command": "git"}
            | {
                key: chance.choice(["", "git "]) + " ".join(chance.sample(words, 2))
                for key in chance.sample(keys[:4], 2)
            }
            | chance.choice([{}, {}, {chance.choice(keys): chance.choice([None, 1, [], {}, [[]]])}])
            for _ in range(10)
        ] + [{"id": "odd", "paths": chance.sample(words, 2)}]
        box.configure("security_guard", project=True, custom_rules=rules)
        assert verdict("git commit -n - a=b > x; reboot")[0] == "deny"


def test_rules_that_take_too_long_ask_and_leave_the_built_in_ones_on(box, monkeypatch):
    own_rule(box, paths="docs")
    monkeypatch.setattr("utils.rules.deadline._RULE_SECONDS", -1)
    assert verdict("touch a") == verdict(tool_event("Edit", {"file_path": "a"})) == ("ask", "too-large")
    assert verdict("touch a; reboot") == ("deny", "shutdown")


def test_protect_main_knows_the_branch(box):
    pack(box, "protect-main")
    holds(
        ["git push", "git push origin", 'git push origin "$(git branch --show-current)"'], ["git push o fix"]
    )
    box.git("worktree", "add", "-q", "../linked", "-b", "linked")
    box.git("switch", "-qc", "fix")
    holds(["git checkout main && git push", "git push o HEAD:main"], ["git push", "git -C ../linked push"])
    box.git("remote", "add", "origin", ".")
    box.git("fetch", "-q")
    box.git("branch", "-qu", "origin/main")
    assert verdict("git push") is None
    box.git("config", "push.default", "upstream")
    assert verdict("git push") == ("deny", "protect-main")


def test_the_nearest_lock_file_names_the_package_manager(box):
    pack(box, "one-package-manager")
    assert stopped("npm install", "yarn") == []
    for name in ("pnpm-lock.yaml", "package-lock.json", "docs/yarn.lock"):
        box.write(name)
    holds(
        ["npm i", "cd app && yarn", "cd docs && pnpm add a"],
        ["pnpm i", "cd docs && yarn", "cd /tmp && npm i"],
    )


def test_without_rules_it_costs_two_looks(box, monkeypatch):
    looked, stat = [], os.stat
    monkeypatch.setattr(os, "stat", lambda path, **options: looked.append(str(path)) or stat(path, **options))
    assert verdict("git status") is None
    assert sum("hookrack-rules" in path for path in looked) == 2


@pytest.mark.parametrize("place", ["hookrack-rules/slow.json", "hookrack.json"])
def test_a_repositorys_slow_rules_do_not_crowd_out_the_users(box, monkeypatch, place):
    box.configure(
        "security_guard",
        custom_rules=[{"id": "own", "command": "make ship"}, {"id": "frozen", "paths": "app/"}],
    )
    slow = [{"id": f"slow{n}", "command": "other"} for n in range(100)]
    in_settings = {"hooks": {"security_guard": {"custom_rules": slow}}}
    box.write(f".claude/{place}", in_settings if place == "hookrack.json" else {"rules": slow})
    monkeypatch.setattr("utils.rules.deadline.process_time", itertools.count(0, 0.1).__next__)
    assert verdict("make ship") == ("deny", "own")
    assert verdict("touch app/a") == ("deny", "frozen")
    assert verdict("make test") == ("ask", "too-large")


def test_a_folder_of_rules_is_read_up_to_a_limit(box):
    for number in range(10):
        rule = {"id": f"r{number}", "command": f"tool{number}", "safer": "a " * 125_000}
        box.write(f".claude/hookrack-rules/{number}.json", rule)
    assert "over 2 MB" in handle(bash_event("tool9")).notice and not verdict("tool9")


def test_a_path_may_list_choices_in_braces(box):
    own_rule(box, paths=["{app,lib}/**/*.{ts,tsx}", "{,}"])
    holds(["touch app/a.ts", "touch lib/b/a.tsx"], ["touch app/a.js", "touch web/a.ts"])
