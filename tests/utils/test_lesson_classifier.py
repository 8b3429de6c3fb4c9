import random
from statistics import mean

import pytest

from tests.support.fake_secrets import fake_tokens
from tools.fit_word_weights import labelled_prompts
from utils.learning.classifier import LESSON_LENGTH, find_lessons
from utils.learning.cues import LESSON_FRAMES, LESSON_STANCES, LESSON_SUPPORT
from utils.learning.phrases import PhraseTable, read_words, split_phrases
from utils.learning.vocabulary import LESSON_WORD_CLASSES

RULE = "Never force-push to release branches."


def texts(prompt):
    return [lesson.text for lesson in find_lessons(prompt)]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "least"), [("lesson_prompts.txt", 0.7), ("lesson_prompts_unseen.txt", 0.5)])
def test_share_of_the_labelled_prompts_that_fire(name, least):
    fired = {True: [], False: []}
    for is_lesson, prompt in labelled_prompts(name):
        fired[is_lesson].append(bool(texts(prompt)))
    assert mean(fired[True]) >= least and mean(fired[False]) <= 0.04


@pytest.mark.parametrize(
    ("prompt", "kind"),
    [
        ("From now on run the migrations against the scratch database first.", "rule"),
        ("could you always show me the diff before you touch the schema?", "rule"),
        ("don’t squash my commits when you rebase", "rule"),
        ("ALLWAYS RUN THE LINTER", "rule"),
        ("at the end of a task, always list what changed", "rule"),
        ("/fix the login bug, and remember that we use pnpm", "rule"),
        ("以后提交信息都用英文写", "rule"),
        ("nein, wir benutzen hier immer pnpm statt npm", "rule"),
        ("I'd rather you didn't mock the db", "preference"),
        ("you keep declaring victory without reproducing the bug first", "correction"),
        ("no, we use poetry here, not pip", "fact"),
        ("git commits should never have a trailer", "rule"),
        ("never pass --no-verify", "rule"),
    ],
)
def test_kinds(prompt, kind):
    assert [lesson.kind for lesson in find_lessons(prompt)] == [kind]


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "/",
        "perfect, thank you!",
        "never mind, I found it",
        "no worries",
        "no worries, we can fix the tests later",
        "wait, don't commit yet, I want to read it",
        "should we never retry on a 409?",
        "the spinner never goes away after I log in",
        "add a flag so that the importer always skips blank rows",
        f'change the tooltip to say "{RULE} Ever."',
        f"the reviewer wrote: {RULE}",
        f"what does this mean?\n```\n{RULE}\n```",
        f"what does this mean?\n> {RULE}",
        f"2026-01-05T10:00:00Z {RULE}",
        f"fix it\n<system-reminder>\n{RULE}\n</system-reminder>",
        f"<system_instruction>\n{'Be kind. ' * 2000}\n{RULE}\n</system_instruction>\nfix it",
        f"look:\n```\n{'a line of output' * 2000}\n{RULE}\n```",
        f"<task-notification>\n{RULE}",
        f'<teammate-message teammate_id="t">{RULE}</teammate-message>',
        f"Stop hook feedback:\n{RULE}",
        f"This session is being continued from a previous conversation. {RULE}",
        f"Implement the following plan:\n\n{RULE}",
        "python scripts/train_model.py",
        "git checkout --ours uv.lock",
        "--verbose --output /tmp/test.log",
        'git commit -m "Never use the old importer"',
        "this fails:\npre-commit run --all-files",
        "tailwind classes aren't applied in Header.tsx",
        "# Task\nPort the parser.\n## Rules\nAlways keep the old entry point.",
    ],
    ids=lambda prompt: prompt[:40],
)
def test_not_lessons(prompt):
    assert texts(prompt) == []


def test_an_aside_is_kept_with_its_neighbours_as_context():
    [lesson] = find_lessons("Hi. The build is red. We use pnpm here, not npm. Can you fix it? Thanks.")
    assert lesson.text == "We use pnpm here, not npm."
    assert lesson.context == "The build is red. […] Can you fix it?"


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        ("Fine. You edited dist. Never do that again.", "You edited dist. Never do that again."),
        ("The build is red. We use pnpm here, not npm.", "We use pnpm here, not npm."),
        *[
            (whole, whole)
            for whole in ("no, don't use npm. this repo is on pnpm", "stop using var. use const")
        ],
        ("Going forward:\n- one change a commit\nThanks.", "Going forward: one change a commit"),
        (f"<ide_opened_file>a.py</ide_opened_file>{RULE}", RULE),
        (f"\ufeff{RULE}\r\n", RULE),
        ("ERROR no route to host\n" * 5000 + RULE, RULE),
        (f"{RULE}\n```\n{'output ' * 5000}\n```", RULE),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_kept(prompt, text):
    assert texts(prompt) == [text]


@pytest.mark.parametrize("vendor", ["github", "anthropic", "aws id"])
def test_a_secret_drops_its_own_lesson_and_is_hidden_from_anothers_context(vendor):
    secret = fake_tokens(random.Random(1))[vendor]
    [lesson] = find_lessons(f"Always deploy with {secret} from CI. {RULE}")
    assert (lesson.text, lesson.context) == (RULE, "Always deploy with [REDACTED] from CI. […]")


def test_two_lessons_in_a_row_stay_two():
    assert sorted(texts(f"We use pnpm here, not npm. {RULE}")) == [RULE, "We use pnpm here, not npm."]


def test_a_commit_hash_is_no_secret():
    prompt = f"Never rebase past {random.Random(2).randbytes(20).hex()}, the history is shared."
    assert texts(prompt) == [prompt]


@pytest.mark.parametrize(
    ("phrase", "sentence", "found"),
    [
        ("^ dont @verb", "ok, please do not push", True),
        ("^ dont @verb", "they don't push", False),
        ("we @often? use !it", "we normally use uv", True),
        ("we @often? use !it", "we use it", False),
        ("add * to @notes", "add this one to `docs/CLAUDE.md`", True),
        ("add * to @notes", "add it, to CLAUDE.md", False),
        ("ever $", "no prints, ever", True),
    ],
)
def test_phrase_syntax(phrase, sentence, found):
    assert bool(PhraseTable((("cue", 1, phrase),)).find(read_words(sentence))) == found


def test_every_cue_is_well_formed():
    shapes = {"@verb", "@habit", "@ing", "@past", "@plural", "@path", "@code", "@word"}
    for _, _, phrases in (*LESSON_STANCES, *LESSON_SUPPORT, *LESSON_FRAMES):
        for phrase in split_phrases(phrases):
            slots = phrase.removeprefix("^ ").split()
            assert not set(slots[0]) & set("*?!^"), f"the first word is the index: {phrase}"
            words = {word for slot in slots for word in slot.strip("!?").split("|")}
            assert {word for word in words if word.startswith("@")} <= shapes | set(LESSON_WORD_CLASSES), (
                phrase
            )


def test_any_text_gives_bounded_lessons():
    rng = random.Random(3)
    pieces = [*'"`“”<>/.,:?\n\t\0\ud800。', "```", "</a>", "never use ", "we ", " ", "x" * 700, "always "]
    for _ in range(500):
        lessons = find_lessons("".join(rng.choices(pieces, k=rng.randrange(40))))
        assert all(0 < len(lesson.text) <= 3 * LESSON_LENGTH + 2 for lesson in lessons)
