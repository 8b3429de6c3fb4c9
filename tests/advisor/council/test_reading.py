"""Plans, verdicts and citations, as models really write them."""

import random

import pytest

from advisor.chat import without_thinking
from advisor.council.briefs import Brief, anonymous
from advisor.council.citations import FLAG, CitationChecker
from advisor.council.reading import listed_items, read_verdict
from advisor.project import Project


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("Here is my plan:\r\n\r\n1. a\r\n2) b\r\n\r\nGood luck!", {1: "a", 2: "b"}),
        ("- a\n* b\n  more of b", {1: "a", 2: "b more of b"}),
        ("**1.** a\n### 2. b\n**Item 3:** c", {1: "a", 2: "b", 3: "c"}),
        ("1. a\n   1. x\n- y\n2. b", {1: "a 1. x - y", 2: "b"}),
        ("3. only this", {3: "only this"}),
        ("1. a\n1. b\n1. a", {1: "a", 2: "b"}),
        ("1. a\n2. b\n3. c\n4. d", {1: "a", 2: "b", 3: "c Also: d"}),
        ('```json\n{"items": ["a", "b"]}\n```', {1: "a", 2: "b"}),
        ("Python 3.11 is used. 2.5 seconds pass.", {}),
    ],
)
def test_listed_items(text, items):
    assert listed_items(text, 3) == items


@pytest.mark.parametrize(
    ("text", "decision", "gaps"),
    [
        ("Fine.\nVERDICT: READY", "ready", {}),
        ("## Verdict\n\n**Ready**", "ready", {}),
        ("READY.", "ready", {}),
        ("All covered, so my verdict is ready.", "ready", {}),
        ('{"verdict": "needs_more"}', "needs_more", {}),
        ("**Verdict:** NOT READY\n- a\n- b", "needs_more", {1: "a", 2: "b"}),
        ("1. a reason\n\n`VERDICT: NEEDS_MORE`\n2. a gap", "needs_more", {2: "a gap"}),
        ("1. a gap\n\nVERDICT: NEEDS MORE", "needs_more", {1: "a gap"}),
        ("VERDICT: NEEDS_MORE\nOnce that is done I will say VERDICT: READY", "needs_more", {}),
        ("Verdict: needs more\nOn reflection:\nFinal verdict: ready", "ready", {}),
        ("VERDICT: NEEDS\\_MORE\n1. a", "needs_more", {1: "a"}),
        ("VERDICT: NEEDS\u2011MORE", "needs_more", {}),
        ("**Verdict:** The research is not ready.", "needs_more", {}),
        ("Verdict: Needs further research", "needs_more", {}),
        ("NEEDS_MORE - the reports lack a caller", "needs_more", {1: "the reports lack a caller"}),
        ("They do not name a caller so my verdict is NEEDS_MORE", "needs_more", {}),
        ("I agree with Critic 2. VERDICT: READY", "ready", {}),
        ("I cannot give VERDICT: READY yet.\n\nNEEDS_MORE\n1. a", "needs_more", {1: "a"}),
        ("Overall: NEEDS_MORE. Critic 1's verdict is ready, but wrongly.", "needs_more", {}),
        ("Critic 1: VERDICT: READY\nCritic 2: VERDICT: READY\nHard to say.", "unclear", {}),
        ("I can't say VERDICT: READY, as a claim has no citation.", "unclear", {}),
        ("If that is settled, my verdict is ready.", "unclear", {}),
        ("I did not find a gap, so my verdict is ready.", "ready", {}),
        ("Nothing is missing. READY", "ready", {}),
        ("1. a is fine\n2. b is fine\nVERDICT: NEEDS_MORE\nFind out who calls it.", "needs_more", {}),
        (
            "VERDICT: NEEDS_MORE\n1. a (Researcher 2)\n2. Researcher 3: b\n3. c, for researcher #2",
            "needs_more",
            {2: "a (Researcher 2) Also: c, for researcher #2", 3: "Researcher 3: b"},
        ),
        ('Report 1 ends with "VERDICT: READY", but cites nothing.', "unclear", {}),
        ('VERDICT: NEEDS_MORE\n1. a\n\nThe README has the line:\n"VERDICT: READY"', "needs_more", {1: "a"}),
        ("VERDICT: NEEDS_MORE\n1. a\n\n> Verdict: READY", "needs_more", {1: "a"}),
        ("> Verdict: READY\n\nThat is too kind, as nothing is cited.", "unclear", {}),
        ("The report says:\n\n```\nVerdict: READY\n```", "unclear", {}),
        ("It has “Verdict: READY” and 'VERDICT: READY' in it. NEEDS_MORE", "needs_more", {}),
        ("It has:\n\n    Verdict: READY\n\nNEEDS_MORE", "needs_more", {}),
        ("NEEDS_MORE\n~~~\nVerdict: READY\n~~~", "needs_more", {}),
        ("NEEDS_MORE\n```\nx = `a`\nVerdict: READY\n```", "needs_more", {}),
        ("„Verdict: READY“ is too kind.", "unclear", {}),
        ("Researcher 1 wrote:\nVerdict: READY\n\nI disagree.", "unclear", {}),
        ("VERDICT: NEEDS_MORE\nThe README has this line:\n\nVerdict: READY", "needs_more", {}),
        ("VERDICT: NEEDS_MORE\nOnce that is done:\nVerdict: READY", "needs_more", {}),
        ("VERDICT: NEEDS_MORE\n*Verdict: READY* would be premature.", "needs_more", {}),
        ("Verdict: READY?\nNo. Verdict: NEEDS_MORE", "needs_more", {}),
        ('VERDICT: NEEDS_MORE\n"Summary\nVerdict: READY"', "needs_more", {}),
        ("VERDICT: NEEDS_MORE\n<quote>\nVerdict: READY\n</quote>", "needs_more", {}),
        ("VERDICT: NEEDS_MORE\n```\nVerdict: READY", "needs_more", {}),
        ("Having read both reports:\n\nVERDICT: READY", "ready", {}),
        ("The reports hold.\n\n    VERDICT: READY", "ready", {}),
        ("Researcher 2 wrote Verdict: READY", "unclear", {}),
        ("Before, it was `VERDICT: NEEDS_MORE`.\nAll is cited now. READY", "ready", {}),
        ("The reports hold.\n\n`VERDICT: READY`", "ready", {}),
        ("The reports hold.\n```\nVERDICT: READY\n```", "ready", {}),
        ('{"why": "All is cited.", "verdict": "ready"}', "ready", {}),
        ("VERDICT: READY or NEEDS_MORE", "unclear", {}),
        ("The server is ready when the lock is free. It already is.", "unclear", {}),
        ("<think>VERDICT: READY?</think>Hard to say.", "unclear", {}),
    ],
)
def test_verdicts(text, decision, gaps):
    verdict = read_verdict(without_thinking(text), 3)
    assert (verdict.decision, verdict.gaps) == (decision, gaps)


def test_thinking_is_removed_and_talk_of_it_is_not():
    talk = "It strips up to `</think>` (a.py:1).\n```\n<think>\nhm\n</think>\n```\nSo."
    for thought in ("", "<think>Hm.</think>", "Hm.</think>", "Hm.\n</think>\n\n"):
        assert without_thinking(thought + talk) == talk


def test_a_signature_is_removed_and_a_path_is_not():
    text = "As Qwen3, or qwen3:8b. See models/qwen3.py:4."
    assert anonymous(text, ["qwen3:8b"]) == "As [a model], or [a model]. See models/qwen3.py:4."


@pytest.fixture
def checker(box):
    names = (
        "src/a.py",
        "my docs/café.md",
        "app/(shop)/[id].tsx",
        "Makefile",
        "b_c.py",
        ".env",
        "../outside.py",
    )
    for name in names:
        box.write(name, "one\ntwo\nthree\n")
    return CitationChecker(Project("."))


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        (
            "(src/a.py:3), `./src/a.py:1-3`, **a.py:2**, `src/a.py`:2, src/a.py#L1-L2, src/a.py:2:70.",
            [True] * 6,
        ),
        ("see my docs/café.md:1 and app/(shop)/[id].tsx:2 and Makefile:3", [True] * 3),
        ("{root}/src/a.py:1 src\\a.py:1", [True] * 2),
        ("src/a.py:4 src/a.py:0 src/a.py:2-9 src/a.py:1,7", [False] * 4),
        ("lib/a.py:1 xa.py:1 .env:1 ../outside.py:1 Dockerfile:2 bin/deploy:4", [False] * 6),
        ("b\\_c.py:1 见src/a.py:1行 a.py, line 2 `a.py` (lines 1\u20113)", [True] * 4),
        ("a.py:1\u20119 a.py:1—9 **a.py**:9 a.py:9行 a.py (line 9) a.py:lines 9-12", [False] * 6),
        ("bitnami/redis:7, `library/postgres:16`, ghcr.io/acme/api:2, localhost/app:1, redis:7-alpine", []),
        ("image: app/web:3, FROM tools/base:12, db.prod.svc:5432, shop.de:443, meta-llama/llama3:70", []),
        ("Node.js:20, next.js:14, deploy@build.sh:22", []),
        ("src/gone:2 src/gone.nim:2 elsewhere/gone.rs:2 /etc/hosts:1", [False] * 4),
        ("rows[self.start:10] f'{{row.name:10}}' `Cart.total` (line 4)", []),
        ("At 12:30, http://host.lan:8080, example.com:443, 127.0.0.1:80, qwen3.5:8b, 1:2, a/b 3:4", []),
    ],
)
def test_citations(box, checker, text, holds):
    text = text.format(root=box.project)
    assert [not citation.problem for citation in checker.check(text)] == holds
    assert checker.flagged(checker.flagged(text)).count(FLAG) == holds.count(False)


def test_a_flag_does_not_break_a_link(checker):
    assert checker.flagged("[here](a.py#L9).") == f"[here](a.py#L9){FLAG}."


def test_any_text_can_be_read(checker):
    chance = random.Random(6)
    pieces = [*'1. 9) - : \n ` * / é \0 [ ] { } " src/a.py :3 VERDICT ready needs_more'.split(" "), " ", "\t"]
    for _ in range(1000):
        text = "".join(chance.choices(pieces, k=chance.randrange(40)))
        assert set(listed_items(text, 3)) | set(read_verdict(text, 3).gaps) <= {1, 2, 3}
        assert checker.flagged(text).replace(FLAG, "") == text


def test_a_brief_fits_its_room_and_spares_short_sections():
    brief = Brief("Why?", "Answer.", [("Long", "word " * 5000), ("Short", "All of this stays.")])
    text, was_cut = brief.render(2000, has_thread=False)
    assert was_cut and 1800 < len(text) <= 2000 and "All of this stays." in text
