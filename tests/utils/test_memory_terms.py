"""Search terms, and a project's name."""

import random

import pytest

from utils.memory.project import normalise_remote, project_names
from utils.memory.terms import search_terms, word_class, word_stem


@pytest.mark.parametrize(
    "words",
    [
        "migrate migrates migrated migrating migration migrations",
        "deploy deploys deployed deploying deployment",
        "commit commits committed committing",
        "cache caches cached caching",
        "dependency dependencies deps",
        "database databases db",
        "config configs configure configured configuration",
        "string strings",
        "class classes",
        "log logs logged logging",
        "postgres postgresql",
        "kubernetes k8s",
    ],
)
def test_forms_of_a_word_meet(words):
    assert len({word_stem(word) for word in words.split()}) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("pg-dump", "pg_dump"),
        ("Café MENU", "cafe\u0301 menu"),
        ("don’t squash", "Don't squash!"),
        ("the user's token", "user tokens"),
        ("getUserToken", "get_user_token"),
    ],
)
def test_spellings_meet(one, other):
    assert set(search_terms(one)) == set(search_terms(other)) != set()


@pytest.mark.parametrize(
    ("word", "kind"),
    [("files", "generic"), ("simpler", "generic"), ("42", "generic"), ("windows", "ordinary")]
    + [(word, "name") for word in ("pnpm", "docker", "migration", "linter")]
    + [(word, "topic") for word in ("commits", "test", "diff", "merging", "pull")],
)
def test_word_classes(word, kind):
    assert word_class(word_stem(word)) == kind


def test_any_text_gives_terms_that_are_not_query_syntax():
    pick = random.Random(1)
    for _ in range(2000):
        text = "".join(pick.choices("aBs_ing-.'’\"*():^ \n\0é\u0301İß数据\ud800²ｶ1", k=pick.randrange(12)))
        for term in search_terms(text):
            assert term and not {*term} & {*"\"*():^-.' \n\0"}, repr(text)
            assert word_class(term) in ("generic", "topic", "ordinary", "name")


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/Acme/Shop.git",
        "https://dev:p%40ss@github.com/acme/shop/",
        "git@github.com:acme/shop.git",
        "github.com:/acme/shop",
        "ssh://git@GitHub.com:2222/acme/shop.git",
        "git://github.com/acme/shop.git/",
    ],
)
def test_every_spelling_of_a_remote_is_one_name(url):
    assert normalise_remote(url) == "github.com/acme/shop"


@pytest.mark.parametrize("url", ["", "../shop", "/srv/a:b", "file:///srv/shop.git", "C:\\code\\shop"])
def test_a_path_is_no_name_for_other_machines(url):
    assert normalise_remote(url) == ""


def test_a_project_is_named_by_origin_from_any_folder_or_worktree(box):
    box.commit({"src/a.py": ""})
    assert project_names(str(box.project)) == [str(box.project)]
    box.git("remote", "add", "fork", "git@example.com:me/shop.git")
    assert project_names(str(box.project))[0] == "example.com/me/shop"
    box.git("remote", "add", "origin", "https://example.com/acme/shop")
    box.git("worktree", "add", "-q", "--detach", box.home / "second tree")
    for folder in (box.project / "src", box.home / "second tree"):
        assert project_names(str(folder)) == ["example.com/acme/shop", str(box.project)]
