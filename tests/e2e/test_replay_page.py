"""The page that `hookrack replay --html` writes, in headless Chromium."""

import shlex

import pytest

from cli.replay.page import render_page
from tests.support.browser import Browser
from tests.support.parts import wait_for
from tests.support.past import past_session, ran, replayed
from tests.support.transcripts import assistant, typed
from tools.draw_replay_page import draw

pytestmark = pytest.mark.service

MARKUP = "</script><script>window.ran=1</script><img src=x onerror=window.ran=1><!--<script>&lt; {data} é"


def written_page(box):
    done = box.hookrack("replay", "--html", "my report.html", env={"TZ": "UTC"})
    assert done.returncode == 0, done.stderr
    return box.project / "my report.html"


def assert_quiet(page):
    """It loaded nothing but itself, threw nothing and broke no rule of its own policy."""
    page.evaluate("0")
    assert [sent["request"]["url"] for sent in page.reported("Network.requestWillBeSent")] == [page.url]
    assert page.reported("Runtime.exceptionThrown", "Log.entryAdded") == []


def test_the_timeline_and_filters_work(box):
    shop = box.write(box.home / "shop/a.py").parent
    past_session(box, ran("git reset --hard"), ran("rm -rf ~"), timestamp="2026-03-01T10:00:00Z")
    past_session(box, assistant("Let me check the config:"), timestamp="2026-03-02T10:00:00Z", cwd=str(shop))
    past_session(box, *(ran(f"sleep {n}") for n in range(100, 220)), timestamp="2026-03-04T10:00:00Z")
    with Browser(box, written_page(box)) as page:

        def shown_after(action, *arguments):
            page.click("#clear")
            action(*arguments)
            return page.texts("article > pre")

        assert page.evaluate("[...document.querySelectorAll('#timeline button')].map((b) => b.title)") == [
            "2026-03-01: 2 findings",
            "2026-03-02: 1 finding",
            "2026-03-03: 0 findings",
            "2026-03-04: 120 findings",
        ]
        assert "in the background" in page.texts("#hooks div")[0]
        assert len(page.texts("article")) == 100 and len(shown_after(page.click, "#more")) == 123
        assert shown_after(page.click, "#timeline button") == ["rm -rf ~", "git reset --hard"]
        page.click("#certain")
        assert page.texts("article > pre") == ["rm -rf ~"]
        assert shown_after(page.type, "#search", "SLEEP 219") == ["sleep 219"]
        assert shown_after(page.choose, "#hook", "stop_guard") == ["Let me check the config:"]
        assert shown_after(page.choose, "#project", str(shop)) == ["Let me check the config:"]
        assert shown_after(page.choose, "#rule", "git-reset-hard") == ["git reset --hard"]
        assert "work tree" in page.texts(".doubt")[0]
        allow, silence = page.texts(".copyable code")
        assert allow.startswith("hookrack allow ") and "allow_commands" in silence
        assert len(shown_after(page.click, "#hooks tr:nth-child(2) button")) == 2
        assert shown_after(page.type, "#search", "shop STOP_GUARD") == ["Let me check the config:"]
        assert shown_after(page.type, "#search", "hard git") == ["git reset --hard"]
        page.choose("#hook", "stop_guard")
        assert "None to list" in page.texts("#count")[0]
        page.evaluate("history.back()")
        wait_for(lambda: page.texts("article > pre") == ["git reset --hard"])
        assert page.evaluate("[hook.value, search.value]") == ["", "hard git"]
        assert_quiet(page)


def press(page, key):
    codes = {"Tab": 9, "Enter": 13, "End": 35, "ArrowLeft": 37}
    fields = {"key": key, "windowsVirtualKeyCode": codes[key], "text": "\r" * (key == "Enter")}
    for kind in ("keyDown", "keyUp"):
        page.send("Input.dispatchKeyEvent", type=kind, **fields)


def tabs_to(page, selector):
    for count in range(1, 50):
        press(page, "Tab")
        if page.evaluate(f"document.activeElement.matches({selector!r})"):
            return count
    raise AssertionError(f"{selector} is out of reach")


def test_it_works_by_keyboard_and_on_a_phone(box):
    command = "echo a step\n" * 80 + "git push --force origin main"
    past_session(box, *(ran(f"sleep {n}") for n in range(100, 220)), timestamp="2026-01-01T10:00:00Z")
    past_session(
        box, typed("Ship it."), ran(command), timestamp="2026-06-01T10:00:00Z", cwd="/srv/" + "x" * 90
    )
    with Browser(box, written_page(box)) as page:
        assert tabs_to(page, "#search") <= 3 and tabs_to(page, "#timeline button") <= 6
        for key in ("End", "Enter"):
            press(page, key)
        assert page.evaluate("document.activeElement.ariaPressed") == "true"
        assert page.texts("article > pre mark") == ["git push --force origin main"]
        assert tabs_to(page, "summary") == 1
        press(page, "Enter")
        opened = page.evaluate("document.querySelector('article').innerText")
        assert all(text in opened for text in ("Would have refused a command", command, "Ship it.", "line 2"))
        assert str(box.config / "hookrack.json") in opened and "Allows just this command" in opened

        page.send("Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])
        tabs_to(page, ".copyable button")
        press(page, "Enter")
        wait_for(lambda: page.texts(".copyable button")[:1] == ["Copied"])
        copied = page.send("Runtime.evaluate", expression="navigator.clipboard.readText()", awaitPromise=True)
        assert shlex.split(copied["result"]["value"])[-2:] == ["--command", command]

        page.click("#clear")
        page.click("#more")
        assert page.evaluate("document.activeElement === document.querySelectorAll('article')[100]")

        page.resize(360, 700)
        boxes = "[...document.querySelectorAll({!r})].map((e) => e.getBoundingClientRect())".format
        wait_for(lambda: page.evaluate(boxes("#timeline button") + ".every((box) => box.width >= 24)"))
        assert page.evaluate(boxes("td, th, select") + ".every((box) => box.right <= 360)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert_quiet(page)


def test_a_clean_history_an_empty_one_and_one_too_long_to_list(box):
    def scope_and_bars(report):
        with Browser(box, box.write("page.html", render_page(report))) as page:
            assert (
                "hookrack install" in page.texts("main")[0]
                and "sync_config" in page.texts("#not-replayed")[0]
            )
            bars = page.evaluate("[...document.querySelectorAll('#timeline button')].map((b) => b.title)")
            return page.texts("#scope")[0], bars

    past_session(box, ran("ls"), timestamp="2026-03-01T10:00:00Z")
    assert scope_and_bars(replayed(box, "--since", "2999-01-01"))[0].startswith("There is nothing to replay")
    assert scope_and_bars(replayed(box))[0].startswith("None of these hooks would have stepped in.")
    past_session(box, ran("rm -rf ~"), timestamp="2026-03-02T10:00:00Z")
    older = {
        "day": "2026-03-01",
        "hook": "security_guard",
        "rule": "delete-home",
        "project": "/a",
        "count": 70,
    }
    report = replayed(box, env={"TZ": "UTC"}) | {"omitted_by_day": [older], "findings_omitted": 70}
    assert scope_and_bars(report)[1] == ["2026-03-01: 70 findings", "2026-03-02: 1 finding"]


def test_the_manuals_picture_can_be_drawn(box):
    draw(picture := box.root / "replay.png")
    assert picture.read_bytes().startswith(b"\x89PNG") and 30_000 < picture.stat().st_size < 200_000


def test_transcript_text_stays_text(box):
    command, words = f"rm -rf ~ # {MARKUP}", f"{MARKUP}\n\nLet me check the config:"
    past_session(box, ran(command), assistant(words), cwd=f"/srv/{MARKUP}", name="<b>", timestamp="")
    path = written_page(box)
    assert path.stat().st_mode & 0o077 == 0
    with Browser(box, path) as page:
        assert page.texts("article > pre") == [words, command]
        assert page.texts("#count")[0].startswith("2 of 2") and f"/srv/{MARKUP}" in page.texts("article")[0]
        assert page.evaluate("[window.ran, document.querySelectorAll('img, b, script').length]") == [None, 2]
        assert_quiet(page)
