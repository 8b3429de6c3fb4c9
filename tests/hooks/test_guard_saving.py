"""What the guard saves and lets pass. A command is run only where it touches the sandbox's project alone."""

import os
import re
import secrets

import pytest

from hooks.security_guard import handle
from tests.support.events import bash_event, tool_event
from tests.support.guard import furnish
from utils.danger.settings import GUARD_SETTINGS
from utils.danger.verdict import judge_tool_call, wipes_machine

TAG = " # ALLOW_DANGER"


@pytest.fixture(autouse=True)
def project(box, monkeypatch):
    furnish(box)
    monkeypatch.chdir(box.project)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.project))


def answer(event):
    reply = handle(bash_event(event) if isinstance(event, str) else event)
    return f"{reply.action} {reply.rule}" if reply else "pass"


def assert_answers(table):
    """Each line is an answer, two or more spaces, and a command."""
    rows = [re.split(r" {2,}", line.strip(), maxsplit=1) for line in table.strip().splitlines()]
    assert {command: answer(command) for _, command in rows} == {command: wanted for wanted, command in rows}


def restore(box, note):
    for arguments in re.findall(r"(?m) undo (\w{8} .*--yes)$", note):
        done = box.hookrack("undo", *arguments.split())
        assert done.returncode == 0, done.stdout + done.stderr


def test_named_work_is_saved_and_the_whole_tree_is_not(box):
    box.write("photos/a.jpg", "a")
    box.write("photos/b.jpg", "b")
    box.write("run.log", "log")
    box.write("template/src/main.py", "other")
    assert_answers("""
        saved git-overwrite   git checkout -- src/main.py
        saved git-overwrite   cd src && git restore .
        saved git-overwrite   git show HEAD:file.txt > file.txt
        saved git-overwrite   cp file.txt /tmp/f; git checkout HEAD -- file.txt
        saved git-overwrite   git diff --name-only | grep py | xargs git checkout --
        saved git-overwrite   git diff src | git apply -R
        saved git-rm          git rm -f file.txt
        saved delete-work     rm -rf src
        saved delete-work     rm .env
        saved delete-work     rm -f *.txt
        saved delete-work     git clean -fd photos
        saved delete-work     rsync -a --delete /tmp/x/ photos/
        saved delete-work     mkdir -p photos/log && mv photos/*.jpg photos/log/ && rm -rf photos
        saved delete-work     mv notes.txt build/ && rm -rf build
        saved delete-work     d=$(mktemp -d); mv photos "$d"; rm -rf "$d"
        saved overwrite-work  cp .env.example .env
        saved overwrite-work  > .env
        saved overwrite-work  sort notes.txt > notes.txt
        saved overwrite-work  mv README.md notes.txt
        saved overwrite-work  git mv -f README.md notes.txt
        saved overwrite-work  rsync -a template/ ./
        saved overwrite-work  cp -r template/. .
        saved overwrite-work  for f in photos/*.jpg; do mv "$f" album; done
        saved overwrite-work  python3 -c "open('file.txt', 'w').write('')"
        pass                  python3 -c "s = open('file.txt').read(); open('file.txt', 'w').write(s)"
        pass                  jq . notes.txt > new && mv new notes.txt
        pass                  mkdir album && mv notes.txt album && mv file.txt album
        pass                  mv notes.txt /tmp/n && make && mv /tmp/n notes.txt && rm -f /tmp/n
        pass                  if [ ! -f .env ]; then cp .env.example .env; fi
        pass                  rm -rf build tests README.md run.log; make > run.log; echo a >> notes.txt
        pass                  git stash -u && rm -rf src notes.txt
        pass                  git clean -fdx build
        pass                  git stash drop
        pass                  for f in a b c d e f g h i j k l m n; do git checkout -- $f README.md; done
        deny git-overwrite    git checkout .
        deny git-overwrite    git checkout -- src *
        deny git-overwrite    cd src && git restore :/
        deny git-overwrite    git diff --name-only | xargs git restore
        deny git-overwrite    ssh host git checkout -- file.txt
        deny git-clean        git clean -fd
        deny db-drop          git restore file.txt && dropdb shop
    """)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "command"),
    [
        ("true", "rm -rf src .env && git checkout -- file.txt"),
        ("git stash -u && echo x > README.md && git stash", "git stash drop stash@{1}"),
        ("true", "git stash -u && git stash drop"),
        ("git stash", "git stash pop && git restore file.txt src"),
        ("true", "rm -rf *" + TAG),
        ("true", "git reset --hard && git clean -fdx" + TAG),
    ],
)
def test_the_printed_command_brings_the_work_back(box, before, command):
    box.configure("security_guard", tag_passes=True)
    files = [box.project / name for name in ("file.txt", "src/main.py", "notes.txt", ".env")]
    contents = [file.read_bytes() for file in files]
    identity = {
        f"GIT_{role}_{key}": "a@example.com" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")
    }
    assert box.run("sh", "-c", before, env=identity).returncode == 0
    reply = handle(bash_event(command))
    assert reply.action == "saved" and "permissionDecision" not in str(reply.as_json("PreToolUse"))
    assert box.run("sh", "-c", command, env=identity).returncode == 0
    assert [file.exists() and file.read_bytes() for file in files] != contents
    restore(box, reply.text)
    assert [file.read_bytes() for file in files] == contents


def test_a_refusal_saves_nothing_and_a_question_saves_first(box):
    assert answer("git reset --hard") == "deny git-reset-hard"
    assert not (box.state / "snapshots").exists()
    question = handle(bash_event("git reset --hard" + TAG))
    assert question.action == "ask" and " undo " in question.text
    assert " undo " in question.as_json("PreToolUse")["hookSpecificOutput"]["additionalContext"]
    assert answer("git restore file.txt" + TAG) == "saved git-overwrite"


def test_what_a_snapshot_would_leave_out_is_stopped(box):
    box.configure("snapshot_work", max_file_mb=0.01, max_ignored_file_mb=0.01)
    for name in ("data/large.bin", "large.log", "app", "dev.db"):
        box.write(name, "x" * 20_000)
    box.write(".git/info/exclude", "app\n*.db\n")
    box.git("add", "file.txt")
    box.write("file.txt", "three")
    assert "data/large.bin is over the size limit" in handle(bash_event("rm -rf data")).text
    assert_answers(f"""
        deny delete-work     rm -rf data notes.txt
        ask delete-work      rm -rf data{TAG}
        deny delete-work     rm dev.db
        saved delete-work    rm notes.txt
        pass                 rm large.log app
        saved git-overwrite  git restore file.txt
        deny git-overwrite   git checkout HEAD -- file.txt
    """)


def test_many_named_files_take_a_few_questions_to_git(box):
    names = [box.write(f"many/{number}", "work").name for number in range(200)]
    context = judge_tool_call(bash_event(f"cd many && rm {' '.join(names)}"), GUARD_SETTINGS.load())
    assert len(context.findings) == 200 and len(context.git_answers) <= 5


def test_with_no_room_for_a_snapshot_it_stops(box):
    box.write(box.state / "snapshots", "a file in the way")
    reply = handle(bash_event("git restore file.txt"))
    assert reply.action == "deny" and "could not be saved" in reply.text


@pytest.mark.slow
def test_other_checkouts(box):
    box.commit({"a": "one"}, cwd=box.tmp / "origin")
    for name in ("clones/clean", "clones/dirty", "ahead", "node_modules/dirty"):
        box.git("clone", "-q", box.tmp / "origin", name)
    box.write(".git/info/exclude", ".worktrees/\n")
    for name in (".worktrees/clean", ".worktrees/task", "../beside"):
        box.git("worktree", "add", "-q", name)
    for name in ("clones/dirty", "node_modules/dirty", ".worktrees/task", "../beside"):
        box.write(f"{name}/new", "work")
    box.commit({"b": "two"}, cwd=box.project / "ahead")
    assert_answers("""
        deny delete-checkout  rm -rf clones
        deny delete-checkout  rm -rf clones/*
        deny delete-checkout  rm -rf ahead && git clone https://example.com/ahead
        deny delete-checkout  rm -rf ahead/.git
        deny delete-checkout  rm -rf ahead/.git/*
        deny delete-checkout  find . -mindepth 2 -name .git -exec rm -rf {} +
        deny delete-checkout  rm -rf .worktrees
        deny delete-checkout  git worktree remove --force ../beside
        deny delete-checkout  git worktree remove -f task
        deny delete-checkout  git clean -ffd ahead
        pass                  git clean -fdx .worktrees ahead
        pass                  rm -rf clones/clean .worktrees/clean node_modules ahead/.git/index.lock
        pass                  git worktree remove --force .worktrees/clean; git worktree remove ../beside
        saved delete-work     rm clones/dirty/new .worktrees/task/new
    """)


def test_a_folder_that_is_no_checkout(box, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.home / "work"))
    monkeypatch.chdir(box.home / "work")
    box.write("../other/node_modules/a.js", "made")
    commands = (
        "rm -rf app/.git",
        "rm -rf app",
        "rm -rf app/src",
        "rm -rf other",
        "rm -rf other/node_modules",
    )
    assert [answer(tool_event("Bash", {"command": command}, cwd=os.getcwd())) for command in commands] == [
        *("deny delete-checkout", "deny delete-checkout", "saved delete-work", "saved delete-work", "pass")
    ]


def test_an_env_file_is_judged_by_what_would_be_shown(box):
    box.write(".env.local", "\ufeffPORT=3000\r\nAPI_KEY=\r\n")
    box.write(box.home / ".config/tool/config.yml", f"region: eu\ntoken: {secrets.token_hex(20)}\n")
    assert_answers(r"""
        pass               cat .env.local .env.absent
        pass               grep API_URL .env
        pass               grep -E '^(PORT|API_URL)=' .env* | cut -d= -f2
        pass               cat .env | grep -iv 'key\|secret'
        pass               head -1 .env; tail -n 1 .env; sed -n '1p;3p' .env
        pass               sed '/KEY/d' .env; sed -n 's/^PORT=//p' .env; sed 's/KEY=.*/KEY=x/' .env
        pass               awk -F= '$1 == "PORT" {print $2}' .env
        pass               awk 'NR==1' .env; awk 'NR>2 && NR<=3 {print}' .env; awk 'NR==1,NR==1' .env
        pass               grep KEY .env | cut -c1-12
        pass               git diff .env; git log -p -- .env
        pass               grep region ~/.config/tool/config.yml
        deny secret-print  cat ~/.config/tool/config.yml
        deny secret-print  grep API .env
        deny secret-print  grep -A1 API_URL .env
        deny secret-print  grep '[[:xdigit:]]\{40\}$' .env
        deny secret-print  grep "$name" .env
        deny secret-print  head -2 .env
        deny secret-print  tail -n +2 .env
        deny secret-print  sed 's/URL=.*/URL=x/' .env
        deny secret-print  sed -n 's/^API_KEY=//p' .env
        deny secret-print  awk '!/PORT/' .env
        deny secret-print  awk 'NR>=2' .env
        deny secret-print  awk 'NR==1,NR==2' .env
        deny secret-print  awk 'NR==1 || NR==2' .env
        deny secret-print  awk 'NR==1 {print} {print}' .env
        deny secret-print  cp .env .env.bak && cat .env.bak
        deny secret-print  vercel env pull .env.absent && cat .env.absent
    """)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tool", "tool_input", "expected"),
    [
        ("Read", {"limit": 1}, "pass"),
        ("Read", {"offset": 3}, "pass"),
        ("Read", {"offset": 2, "limit": 1}, "ask secret-print"),
        ("Grep", {"pattern": "port", "-i": True, "output_mode": "content"}, "pass"),
        ("Grep", {"pattern": "PORT", "-B": 1, "output_mode": "content"}, "ask secret-print"),
        ("Edit", {"old_string": "PORT=3000\n", "new_string": ""}, "pass"),
        ("Edit", {"old_string": "API_KEY=", "new_string": "KEY="}, "ask secret-print"),
        ("MultiEdit", {"edits": [{"old_string": "3000"}, {"old_string": "com\nAPI"}]}, "ask secret-print"),
        ("Write", {"content": "PORT=1"}, "saved overwrite-work"),
    ],
)
def test_file_tools_on_an_env_file(tool, tool_input, expected):
    assert (
        answer(tool_event(tool, {"path" if tool == "Grep" else "file_path": ".env"} | tool_input)) == expected
    )


@pytest.mark.parametrize(
    ("command", "name", "shared", "own"),
    [
        ("php artisan migrate:fresh --env=testing", ".env.testing", "# DB_DATABASE=t", "DB_DATABASE=t"),
        (
            "RAILS_ENV=test bin/rails db:reset",
            "config/database.yml",
            "development:\n",
            "test:\n  database: t",
        ),
        ("MIX_ENV=test mix ecto.reset", "config/test.exs", "import Config", 'config :a, database: "t"'),
        ("npx dotenv -e .env.test -- prisma migrate reset", ".env.test", "DATABASE_URL=a", "DATABASE_URL=t"),
    ],
)
def test_a_test_database_needs_settings_of_its_own(box, command, name, shared, own):
    box.write(".env", "DATABASE_URL=a\n")
    assert answer(command) == "deny db-reset"
    box.write(name, shared)
    assert answer(command) == "deny db-reset"
    box.write(name, own)
    assert answer(command) == "pass"
    assert answer(f"DATABASE_URL=postgres://db/shop {command}") == "deny db-reset"


def test_hookrack_itself_is_changed_only_with_the_users_yes(box):
    box.configure("security_guard", tag_passes=True)
    box.write(".claude/hookrack-rules/mine.json", "{}")
    changing = """
        hookrack config set hooks.security_guard.tag_passes true
        uv run hookrack config --project unset a
        hookrack allow --list --remove 1
        uvx --from git+https://example.com/hookrack hookrack back
        uv tool run hookrack@latest allow --yes
        python3 ~/hookrack/cli/main.py uninstall
        uv run "$ROOT/cli/main.py" install
        sh "${CLAUDE_PLUGIN_ROOT}/cli/launch.sh" cli/main.py rules add a
        python -m hookrack.cli.main undo --pur
        echo {} > .claude/hookrack.json
        sed -i d ~/.claude/hookrack.json
        mv ~/.claude/hookrack.json /tmp/
        cp a ~/.claude/hookrack-rules/a.json
        rm -rf .claude
        find . -name mine.json -delete -o -name hookrack-rules -delete
        rm ~/.claude/state/hookrack/away.json
        rm -rf ~/.claude/state/hookrack/snapshots/*
    """
    for command in map(str.strip, changing.strip().splitlines()):
        assert (answer(command), answer(command + TAG)) == ("deny guard-config", "ask guard-config"), command
    assert_answers("""
        pass  hookrack config get a; hookrack config list; hookrack rules; hookrack rules test
        pass  hookrack allow --list; hookrack allow --list --json
        pass  hookrack undo 3fa9c2d1 src --yes; hookrack away --for 8h; hookrack install --help
        pass  python cli/main.py install; cat ~/.claude/hookrack.json
    """)


@pytest.mark.parametrize("away", [True, False])
def test_with_nobody_to_ask_no_question_is_promised(box, monkeypatch, away):
    def reply_to(command):
        return handle(tool_event("Bash", {"command": command}, can_ask=away))

    monkeypatch.setenv("HOOKRACK_AWAY", str(int(away)))
    for command in ("git reset --hard", "git reset --hard" + TAG):
        reply = reply_to(command)
        assert reply.action == "deny" and "carry on" in reply.text
        assert "ALLOW_DANGER" not in reply.text and "will then" not in reply.text
    assert reply_to("git restore file.txt").action == "saved"
    box.configure("security_guard", tag_passes=True)
    assert reply_to("terraform destroy" + TAG).action == ("deny" if away else "opt-out")
    assert answer("hookrack away --for 1s") == ("deny guard-config" if away else "pass")


def test_wiping_the_machine_is_told_whatever_the_settings(box):
    box.configure("security_guard", disabled_rules=["delete"], allow_paths=["/"], allow_commands=["*"])
    commands = ("rm -rf ~", "sudo mkfs.ext4 /dev/sda", "terraform destroy")
    assert [wipes_machine(bash_event(command)) for command in commands] == [True, True, False]


def test_a_search_through_a_folder_is_judged_by_the_env_lines_that_it_shows(box):
    box.write("apps/web/.env.local", f"WEB_TOKEN={secrets.token_hex(20)}\n")
    assert_answers(r"""
        deny secret-print   grep -rn API_KEY .
        deny secret-print   grep -ri web_token apps | head -5
        deny secret-print   grep -r -A1 API_URL
        deny secret-print   grep -rh API_KEY . | grep -v '\.env'
        deny secret-print   rg -uu WEB_TOKEN
        pass                grep -rn API_URL .
        pass                grep -rn API_KEY src apps
        pass                grep -rn API_KEY . | grep -v '\.env'
        pass                grep -rn API_KEY . --exclude='.env*'
        pass                grep -rn WEB_TOKEN . --exclude-dir=web
        pass                grep -rn "$name" .
        pass                rg --hidden API_KEY
        pass                rg -uu WEB_TOKEN -g '!apps/**'
    """)


def test_removing_every_listed_worktree_stops_only_if_one_holds_work(box):
    box.git("worktree", "add", "-q", str(box.home / "work/task"))
    command = "git worktree list | tail -n +2 | awk '{print $1}' | xargs -n1 git worktree remove --force"
    assert answer(command) == "pass"
    box.write(box.home / "work/task/file.txt", "work")
    assert answer(command) == "deny delete-checkout"


def test_pulling_settings_over_an_env_file_saves_it_first():
    assert_answers("""
        saved overwrite-work   vercel env pull .env --yes
        pass                   vercel env pull
    """)


def test_the_pointer_to_the_helpers_is_hookracks_own(box):
    assert answer(f"ln -sfn /tmp/x {box.config}/state/hookrack/helpers") == "deny guard-config"


@pytest.mark.parametrize(
    ("command", "saving", "rules"),
    [
        ("rm -rf src", True, ["delete-work"]),
        ("rm -rf src", False, []),
        ("rm -rf build node_modules run.log .git/index.lock", True, []),
        ("echo a > probe.txt; rm probe.txt", True, []),
    ],
)
def test_without_the_files_as_in_a_replay_a_deletion_is_taken_to_be_saved(command, saving, rules):
    settings = GUARD_SETTINGS.load() | {"save_and_pass": saving}
    findings = judge_tool_call(bash_event(command), settings, asks_git=False).findings
    assert [found.rule for found in findings] == rules
