import json
import os
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from hooks.snapshot_work import handle
from tests.support.events import bash_event, event, tool_event
from tests.support.parts import wait_for
from tests.support.snapshots import snapshot
from utils.journal import read_journal
from utils.snapshots.read_only import is_plainly_read_only
from utils.snapshots.store import SnapshotStore, latest_snapshots

READ_ONLY = """git status
git -C sub --no-pager log --oneline -5 -- src
git diff HEAD~1 --stat && git stash list; git branch -a
ls -la src/*.py 2>/dev/null | head -5
cd src && grep -rn "rm -rf" . 2>&1 | sort -u | uniq -c
cat "$HOME/notes" < input >&2
echo "$(git rev-parse HEAD)" 'a > b'
find . -name '*.py' -not -path './x/*'
sed -n '10,20p' src/app.py
rg -n --pretty 'x{2}' src/*.rs
(pwd; wc -l a) # then rm it""".splitlines()
MAY_WRITE = r"""rm a
./ls
npm test
ls > a
ls >> a
ls >| a
ls &> a
ls 2> a
ls >&a
ls <> a
cat a | tee b
ls; rm a
ls & rm a
(ls) > a
echo $(rm a)
echo `rm a`
echo "${x:-$(rm a)}"
echo ${x@P}
echo $((x))
cat <(rm a)
ls > >(tee a)
cat <<< $(rm a)
ls; X=1 git diff
ls; PATH=. ; ls
ls; ls() { rm a; }
ls; $command
ls; for PATH in .; do ls; done
printf -v PATH .; ls
ls 'unclosed
sed -i s/a/b/ a
sed -n 1p -i a
sed -n 1p a --in-place
sed -n 'w out' a
sed -n '1e rm a' a
find . -delete
find . -de"le"te
find . -exec rm {} +
find . -execdir rm {} ;
find . -fprint a
find . $ACTION
find . {-delete,-print}
find *
sort -o a a
sort -uo a a
sort --out=a a
sort --compress-program=x a
uniq a b
tree -o a
rg --pre ./x y
git diff --output=a
git log --outp a
git grep -Orm x
git -c core.pager=x log
git -C status reset --hard
git stash
git stash drop
git branch -D x
git checkout a
git commit -m status
cat a | xargs rm""".splitlines()


@pytest.mark.parametrize("command", READ_ONLY)
def test_a_command_that_only_reads_costs_no_snapshot(box, command):
    assert handle(bash_event(command)) is None and not box.stored_state()


@pytest.mark.parametrize("command", [*MAY_WRITE, "ls\nrm a", "cat <<END\n$(rm a)\nEND", "cat <<END >a\nEND"])
def test_any_other_is_not_plainly_read_only(command):
    assert not is_plainly_read_only(command)


@pytest.mark.parametrize(("tool", "command"), [("Bash", "make"), ("Monitor", "make"), ("PowerShell", "ls")])
def test_each_shell_tool_is_saved_before_without_a_word(box, tool, command):
    box.write("a", "one")
    assert handle(tool_event(tool, {"command": command})) is None
    assert [(s["command"], s["session_id"]) for s in latest_snapshots(str(box.project))] == [
        (command, "session-1")
    ]


@pytest.mark.slow
def test_a_session_starts_with_a_snapshot_and_a_command_that_works_off_path(box):
    box.write("a", "one")
    bare = {"PATH": "/usr/bin:/bin"}
    done = box.run_hook("snapshot_work", event("SessionStart", source="startup"), env=bare)
    line = json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
    [first] = wait_for(lambda: latest_snapshots(str(box.project)))
    (box.project / "a").unlink()
    python, *rest = shlex.split(line.split("`")[1])
    assert "\n" not in line and box.run(python, "-S", *rest, first["id"], "--yes", env=bare).returncode == 0
    assert (box.project / "a").read_text() == "one"


@pytest.mark.slow
def test_an_exported_copy_saves_and_restores_by_itself(box):
    script, bare = box.root / "saver.py", {"PATH": "/usr/bin:/bin"}
    assert box.hookrack("export", "snapshot_work", "-o", script).returncode == 0
    box.write("a", "one")
    done = box.run(sys.executable, script, stdin=json.dumps(event("SessionStart").payload), env=bare)
    [first] = wait_for(lambda: latest_snapshots(str(box.project)))
    (box.project / "a").unlink()
    undo = json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"].split("`")[1]
    assert str(script) in undo and first["id"] in box.run("sh", "-c", undo, env=bare).stdout
    box.run("sh", "-c", f"{undo} {first['id']} a --yes", env=bare)
    assert (box.project / "a").read_text() == "one"


def test_in_a_home_folder_it_saves_and_promises_nothing(box):
    assert handle(event("SessionStart", cwd=str(box.home))) is None
    assert handle(tool_event("Bash", {"command": "make"}, cwd=str(box.home))) is None
    assert not box.stored_state()


def test_a_failure_blocks_nothing_and_is_told_once(box):
    box.write(SnapshotStore.of(str(box.project)).folder, "a file in the store's place")
    reply = handle(bash_event("make"))
    assert reply.action == "notice" and "cannot be undone" in reply.notice
    assert handle(bash_event("make again")) is None
    assert [error["hook"] for error in read_journal("errors")] == ["snapshot_work"]


@pytest.mark.slow
def test_a_call_does_not_wait_for_a_stuck_snapshot_and_undo_says_so(box):
    snapshot(box, "earlier")
    with SnapshotStore.of(str(box.project)).lock(1):
        done = box.run_hook("snapshot_work", bash_event("make"))
    assert (done.returncode, done.stdout, read_journal("errors")) == (0, "", [])
    assert box.hookrack("undo").stdout.partition("have none of their own:")[2].split()[2] == "make"


@pytest.mark.slow
def test_with_the_guard_one_call_makes_one_snapshot(box):
    box.commit({"a": "committed"})
    box.write("a", "work")
    call = bash_event("git checkout -- a")
    with ThreadPoolExecutor() as pool:
        guard, _ = pool.map(lambda name: box.run_hook(name, call), ("security_guard", "snapshot_work"))
    [only] = latest_snapshots(str(box.project))
    assert only["id"] in guard.stdout


def test_a_trial_run_saves_nothing(box):
    assert handle(tool_event("Bash", {"command": "make"}, replayed=True)) is None and not box.stored_state()


def test_a_checkout_deep_in_an_ignored_folder_is_saved_while_the_agent_works_there(box, monkeypatch):
    box.commit({".gitignore": "repos/\n"})
    inner = box.write("repos/api/a").parent
    box.commit({"a": "work"}, cwd=inner)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.project))
    handle(tool_event("Bash", {"command": "make"}, cwd=str(inner)))
    assert {record["root"] for record in latest_snapshots(None)} == {str(box.project), str(inner)}


@pytest.mark.parametrize(
    ("command", "saved"),
    [
        ("cd ../wt && make", "../wt"),
        ("(cd src; make); sed -i s/a/b/ ../wt/a", "../wt"),
        ("W=../wt; make -C $W", "../wt"),
        ("cd .worktrees && cd task && make", ".worktrees/task"),
        ("./format.sh .worktrees/task/a", ".worktrees/task"),
        ("cd '../my lib' && make", "../my lib"),
        (r"git -C ../my\ lib stash", "../my lib"),
        ('cd "$HOME"/tool && make', "~/tool"),
        ("~/tool/bin/python x.py; cp '../my lib/a' .", ""),
        ("cd ~ && make; cd /; cd missing; cd src && echo it's \0/", ""),
    ],
)
def test_a_checkout_that_the_command_works_in_is_saved_too(box, command, saved):
    box.commit({".gitignore": ".worktrees/\n", "src/a": "one"})
    for worktree in ("../wt", ".worktrees/task"):
        box.git("worktree", "add", worktree)
    for folder in (box.project.parent / "my lib", box.home / "tool"):
        folder.mkdir()
        box.commit({"a": "one"}, cwd=folder)
    assert handle(bash_event(command)) is None
    other = (box.project / os.path.expanduser(saved)).resolve()
    assert {record["root"] for record in latest_snapshots(None)} == {str(box.project), str(other)}


def test_from_a_home_folder_the_checkout_that_a_command_enters_is_saved(box):
    box.commit({"a": "one"})
    handle(tool_event("Bash", {"command": f"cd {box.project} && make"}, cwd=str(box.home)))
    assert [record["root"] for record in latest_snapshots(None)] == [str(box.project)]
