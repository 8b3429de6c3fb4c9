"""The page that `hookrack replay --html` writes, in headless Chromium."""

from tests.support.browser import Browser
from tests.support.past import past_session, ran
from tests.support.transcripts import assistant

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
            return page.texts("article pre")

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
        assert page.texts("article pre") == ["rm -rf ~"]
        assert shown_after(page.type, "#search", "SLEEP 219") == ["sleep 219"]
        assert shown_after(page.choose, "#hook", "stop_guard") == ["Let me check the config:"]
        assert shown_after(page.choose, "#project", str(shop)) == ["Let me check the config:"]
        assert shown_after(page.choose, "#rule", "git-reset-hard") == ["git reset --hard"]
        assert "work tree" in page.texts(".doubt")[0] and "allow_commands" in page.texts("article code")[0]
        assert len(shown_after(page.click, "#hooks tr:nth-child(2) button")) == 2
        page.resize(380, 700)
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
        assert_quiet(page)


def test_transcript_text_stays_text(box):
    command, words = f"rm -rf ~ # {MARKUP}", f"{MARKUP}\n\nLet me check the config:"
    past_session(box, ran(command), assistant(words), cwd=f"/srv/{MARKUP}", name="<b>", timestamp="")
    path = written_page(box)
    assert path.stat().st_mode & 0o077 == 0
    with Browser(box, path) as page:
        assert page.texts("article pre") == [words, command]
        assert page.texts("#project option")[1] == f"/srv/{MARKUP}"
        assert page.evaluate("[window.ran, document.querySelectorAll('img, b, script').length]") == [None, 2]
        assert_quiet(page)
