import json
import os
import random
import re
import time

import pytest
import tomlkit

from cli.learnings.batch import Batch
from cli.learnings.review import own_words
from hooks.capture_learning import handle
from tests.support.events import event
from tests.support.fake_secrets import fake_tokens
from tests.support.ollama import ScriptedOllama, real_ollama  # noqa: F401
from tests.support.transcripts import append_records, assistant, queued, user
from utils.errors import UserError
from utils.learning.queue import LessonQueue, lesson_id
from utils.learning.settings import LEARNING_SETTINGS
from utils.memory.store import MemoryStore

pytestmark = pytest.mark.slow  # each starts the command several times

PNPM = "no, we use pnpm here, not npm"
PUSH = "From now on never force-push to any release branch."
TODAY = time.strftime("%Y-%m-%d")


@pytest.fixture(autouse=True)
def captured(box):
    box.commit({"src/a.py": ""})
    for prompt in (PNPM, PUSH):
        handle(event("UserPromptSubmit", prompt=prompt))


def learnings(box, *arguments, **options):
    done = box.hookrack("learnings", *arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def waiting():
    return {item["text"] for item in LessonQueue("").items()}


def stored():
    return [(memory.text, bool(memory.project)) for memory in MemoryStore().memories()]


def todays_file(box):
    return box.project / f"brain/learnings/{TODAY}.md"


def test_list(box):
    items = learnings(box, "list", cwd=box.project / "src")
    assert {(i["id"], i["text"], i["session_id"]) for i in items} == {
        (lesson_id(text), text, "session-1") for text in (PNPM, PUSH)
    }
    assert items[0]["rank"] > items[1]["rank"]


def test_the_table_shows_text_as_text(box):
    handle(event("UserPromptSubmit", prompt="Never use [bold] or \x1b[2J."))
    assert r"[bold] or \x1b[2J" in box.hookrack("learnings", "list").stdout


def test_related_points_at_duplicates_and_contradictions(box):
    memory, _ = MemoryStore().add("Install packages with npm.")
    handle(event("UserPromptSubmit", prompt="Always use pnpm."))
    items = {item["text"]: item for item in learnings(box, "list", "--related")}
    assert items[PNPM]["related"] == [{"id": memory.id, "text": memory.text}]
    assert items[PNPM]["similar"] == [lesson_id("Always use pnpm.")]
    assert items[PUSH]["related"] == items[PUSH]["similar"] == []


def test_apply_writes_the_file_and_the_store(box):
    learnings(box, "apply", lesson_id(PNPM), "--text", "-", stdin="Use `pnpm`,\nnot $(npm).\n")
    learnings(box, "apply", lesson_id(PUSH))
    assert todays_file(box).read_text() == f"# Learnings, {TODAY}\n\n- Use `pnpm`, not $(npm).\n- {PUSH}\n"
    assert set(stored()) == {("Use `pnpm`, not $(npm).", True), (PUSH, True)}
    assert waiting() == set()


def test_a_global_lesson_stays_out_of_the_repository(box):
    learnings(box, "apply", lesson_id(PNPM), lesson_id(PUSH), "--global", "--text", "Be careful.")
    assert (stored(), waiting(), todays_file(box).exists()) == ([("Be careful.", False)], set(), False)


def test_a_file_that_a_person_saved_keeps_its_bytes(box):
    saved = "\ufeff# Café\r\n\r\n- Old.".encode()
    box.write(todays_file(box)).write_bytes(saved)
    for text in ("Old.", "New."):
        learnings(box, "add", "--text", text)
    assert todays_file(box).read_bytes() == saved + b"\r\n- New.\r\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["apply", lesson_id(PNPM), "nope"], "No waiting lesson has the id nope"),
        (["skip", lesson_id(PNPM), "nope"], "No waiting lesson has the id nope"),
        (["skip"], "--all"),
        (["apply", lesson_id(PNPM), "--text", " "], "needs some text"),
        (["apply", lesson_id(PNPM), "--text", "Docker doesn't work."], "under what conditions"),
        (["apply", lesson_id(PNPM), "--text", fake_tokens(random.Random(1))["github"]], "secret"),
    ],
    ids=range(6),
)
def test_a_mistake_changes_nothing(box, arguments, message):
    done = box.hookrack("learnings", *arguments)
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr
    assert (waiting(), stored(), todays_file(box).exists()) == ({PNPM, PUSH}, [], False)


def test_accents_survive_an_ascii_locale(box):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert learnings(box, "add", "--text", "Café first.", env=ascii_only)["text"] == "Café first."


def test_a_failure_with_its_conditions_is_recorded(box):
    text = "On 2026-03-02 docker build didn't work behind the VPN."
    assert learnings(box, "add", "--text", text)["text"] == text


def test_a_repository_cannot_send_the_file_elsewhere(box):
    box.configure("learnings", project=True, folder="../outside")
    (box.project / "brain").symlink_to(box.tmp)
    done = box.hookrack("learnings", "apply", lesson_id(PNPM))
    assert "out of the repository" in done.stderr
    assert not list(box.root.rglob(f"{TODAY}.md")) and waiting() == {PNPM, PUSH}


def test_skip_below_a_rank(box):
    best, worst = learnings(box, "list")
    assert learnings(box, "skip", "--below", best["rank"]) == {"skipped": [worst["id"]]}
    assert waiting() == {best["text"]}


def test_scan_reads_this_projects_sessions_only(box):
    box.git("worktree", "add", "-q", str(box.home / "linked"))
    box.commit({"b": ""}, cwd=box.project / "nested")
    places = {
        "sub": box.project / "src",
        "linked": box.home / "linked",
        "removed": box.project / "gone",
        "nested": box.project / "nested",
        "other": box.tmp,
        "old": box.project,
    }
    for name, cwd in places.items():
        path = box.config / "projects" / re.sub(r"\W", "-", str(cwd)) / f"{name}.jsonl"
        append_records(path, user(f"Never edit {name}.py by hand.", cwd=str(cwd)), user(PNPM))
    os.utime(path, (0, 0))
    assert learnings(box, "scan", "--days", "30") == {"sessions": 3, "queued": 3}
    assert learnings(box, "scan") == {"sessions": 4, "queued": 1}
    found = {item["session_id"] for item in LessonQueue("").items() if item["source"] == "scan"}
    assert found == {"sub", "linked", "removed", "old"}


def write_session(box, name, *records):
    for number, record in enumerate(records):
        record |= {"cwd": str(box.project), "timestamp": f"2026-03-02T10:00:{number:02}Z"}
    append_records(box.config / "projects" / "any" / f"{name}.jsonl", *records)


def batch(box, *options, **fields):
    return learnings(box, "batch", *options, stdin=tomlkit.dumps(fields))


@pytest.mark.parametrize(
    ("typed", "given"),
    [
        ("uv run everything", "uv run everything"),
        ("+1, and always squash", "+1, and always squash"),
        ("feedback on the output: never use tables", "feedback on the output: never use tables"),
        ("remember:\n    - always squash\n\t2. no emojis", "remember: always squash no emojis"),
        ("fix the job\n    - name: build it\n    - run", "fix the job"),
        ("[Pasted text #1 +40 lines] fix this", "fix this"),
        (
            "why is it slow?\n[api] worker started\n=== RUN TestCart\nsent 12 kB 3.4 kB/s 0:01",
            "why is it slow?",
        ),
        ("[db] took long\n[db] took longer\n[note] never use sqlite here", "[note] never use sqlite here"),
        ("[backend] the port is 5433", "[backend] the port is 5433"),
        *((paste, "") for paste in ("git push -f origin", "Error: no such file", "ja bitte", "好的")),
    ],
)
def test_review_keeps_typed_words_that_only_look_pasted(typed, given):
    assert own_words(typed) == given


def test_review_gives_the_persons_own_words_until_they_are_dealt_with(box):
    secret = fake_tokens(random.Random(1))["github"]
    noise = [
        "ok, go ahead!",
        "yes 2",
        "no worries",
        "<task-notification>\nNever mind this",
        "```\nonly code\n```",
    ]
    records = [
        user("the test db is on 5433\n```\nlog line\n```\n2026-01-05T10:00:00Z ERROR down"),
        *map(user, noise),
        assistant("I always run the linter."),
        user("A brief for a subagent.", isSidechain=True),
        queued(f"push with {secret} please"),
        user("use pnpm"),
        user("use pnpm"),
    ]
    write_session(box, "first", *records)
    write_session(box, "resumed", *records)
    everything = ["the test db is on 5433", "push with [REDACTED] please", "use pnpm"]
    prompts = learnings(box, "review", "--limit", "2")
    assert [prompt["text"] for prompt in prompts] == everything[:2]
    assert [prompt["text"] for prompt in learnings(box, "review")] == everything
    assert box.hookrack(
        "learnings", "batch", stdin=tomlkit.dumps({"reviewed": prompts[1]["id"], "skip": ["x"]})
    ).returncode
    batch(box, "--dry-run", reviewed=prompts[1]["id"])
    assert len(learnings(box, "review")) == 3
    batch(box, reviewed=prompts[1]["id"])
    [last] = learnings(box, "review")
    assert learnings(box, "review", "--done", last["id"]) == []
    write_session(box, "later", user("use pnpm"))
    assert [prompt["session_id"] for prompt in learnings(box, "review")] == ["later"]


def test_one_batch_applies_replaces_and_skips_and_can_be_repeated(box):
    old, _ = MemoryStore().add("Install packages with npm.")
    lessons = [
        {"text": "Use pnpm, not npm.", "ids": [lesson_id(PNPM)], "replaces": [old.id], "triggers": ["a-->b"]},
        {"text": "Test first.", "home": "instruction"},
        {"text": "Add a downgrade.", "home": "instruction", "paths": ["migrations/"]},
        {"text": "Be brief.", "home": "instruction", "global": True},
    ]
    preview = batch(box, "--dry-run", lessons=lessons)
    assert preview["lessons"][0]["related"] == [{"id": old.id, "text": old.text}]
    assert stored() == [(old.text, True)] and not (box.project / ".claude").exists()
    for _ in range(2):
        batch(box, lessons=lessons, skip=[lesson_id(PUSH)])
    assert (stored(), waiting()) == ([("Use pnpm, not npm.", True)], set())
    assert (
        todays_file(box)
        .read_text()
        .endswith('\n\n- Use pnpm, not npm. <!-- {"triggers": ["a--\\u003eb"]} -->\n')
    )
    heading = "# Standing instructions\n\n"
    assert [path.read_text() for path in sorted(box.project.glob(".claude/rules/*"))] == [
        f'---\npaths:\n  - "**/migrations/**"\n---\n\n{heading}- Add a downgrade.\n',
        f"{heading}- Test first.\n",
    ]
    assert (box.config / "rules/learned.md").read_text() == f"{heading}- Be brief.\n"


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"text": "a", "trigger": []}, 'Lesson 2: "trigger" is not a field'),
        ({"text": "a", "paths": "x/"}, '"paths" must be a list'),
        ({"text": "a", "home": "rule"}, "use /rule"),
        ({"text": "a", "replaces": ["nope"]}, "No memory has the id nope"),
        ({"text": fake_tokens(random.Random(1))["github"], "home": "instruction"}, "secret"),
    ],
    ids=range(5),
)
def test_one_mistake_stops_the_whole_batch(box, second, message):
    with pytest.raises(UserError, match=message):
        Batch({"lessons": [{"text": "Fine.", "ids": [lesson_id(PNPM)]}, second]}, MemoryStore()).apply()
    assert (waiting(), stored(), todays_file(box).exists()) == ({PNPM, PUSH}, [], False)


def test_a_typo_in_the_config_chooses_neither_the_folder_nor_the_model(box):
    box.configure("learnings", foldr="notes")
    for arguments in (("apply", lesson_id(PNPM)), ("judge",)):
        assert "foldr is not a setting" in box.hookrack("learnings", *arguments).stderr
    assert not todays_file(box).exists()


def test_enable_and_disable_keep_the_rest_of_the_file(box):
    path = box.write(".claude/hookrack.json", '\ufeff{"hooks": {"other": {"a": "é"}}}\r\n')
    for verb, nudge in (("enable", True), ("disable", False)):
        assert box.hookrack("learnings", verb, cwd=box.project / "src").returncode == 0
        assert LEARNING_SETTINGS.load()["nudge"] is nudge
    assert json.loads(path.read_bytes())["hooks"]["other"] == {"a": "é"}


def test_enable_needs_a_repository(box):
    done = box.hookrack("learnings", "enable", cwd=box.home)
    assert done.returncode == 1 and not (box.config / "hookrack.json").exists()


def test_judge_then_skip_the_noise(box):
    def answer(request):
        return json.dumps({"lesson": "pnpm" in request["messages"][-1]["content"], "rule": "Use pnpm."})

    box.configure("learnings", model="scripted")
    with ScriptedOllama(answer) as server:
        assert len(learnings(box, "judge", env={"OLLAMA_HOST": server.url})) == 2
        assert learnings(box, "judge", env={"OLLAMA_HOST": server.url}) == []
    assert learnings(box, "skip", "--noise") == {"skipped": [lesson_id(PUSH)]}


@pytest.mark.service
def test_a_real_model_gives_a_verdict(box, real_ollama):  # noqa: F811
    learnings(box, "skip", lesson_id(PUSH))
    box.configure("learnings", model="tiny-plain")
    [item] = learnings(box, "judge", env={"OLLAMA_HOST": real_ollama})
    assert item["advisor"] in ("lesson", "noise")
