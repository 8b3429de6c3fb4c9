"""The same behaviour from the file and from a real PostgreSQL server, then what is particular to each."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cases.recall import RELEVANT, UNRELATED, filler
from tests.support.ollama import ScriptedOllama, real_ollama, unused_host  # noqa: F401
from tests.support.postgres import database, free_port, postgres_server  # noqa: F401
from utils.errors import UserError
from utils.memory.record import new_memory
from utils.memory.store import MemoryStore

PNPM = "Install packages with pnpm, never npm."


@pytest.fixture(params=["file", "postgres"])
def either(request, box):
    box.configure("memory", deadline_seconds=25)
    if request.param == "postgres":
        box.configure("memory", postgres=request.getfixturevalue("database").url())


@pytest.fixture
def server(request, box):
    found = request.getfixturevalue("database")
    box.configure("memory", postgres=found.url(), deadline_seconds=25)
    return found


def texts(memories):
    return [memory.text for memory in memories]


def stocked(*sentences):
    store = MemoryStore()
    store.add_all([new_memory(text, store.projects[0], "test") for text in sentences])
    return store


def test_a_memory_is_added_once_found_and_forgotten(either):
    store = MemoryStore()
    memory, is_new = store.add(PNPM, source="reflect")
    assert is_new and not store.add("  install packages  with PNPM, never npm ")[1]
    assert [found.as_json() for found in store.search("installing with npm")] == [memory.as_json()]
    assert texts(store.forget([memory.id[:6]])) == [PNPM]
    assert store.search("pnpm") == store.memories() == []
    assert store.warnings == []


def test_a_project_sees_its_own_and_the_global_memories(either, box):
    MemoryStore().add("Deploy the shop with helm.")
    MemoryStore().add("Never deploy on Fridays.", is_global=True)
    other = MemoryStore(str(box.write(box.home / "other" / "a").parent))
    assert texts(other.search("deploy")) == texts(other.memories()) == ["Never deploy on Fridays."]
    assert len(other.memories(all_projects=True)) == 2


def test_clones_share_memories_and_a_new_remote_loses_none(either, box):
    clone = box.home / "clone"
    box.commit({"a": ""})
    box.commit({"a": ""}, cwd=clone)
    MemoryStore().add("Before the remote.")
    box.git("remote", "add", "origin", "git@example.com:acme/shop.git")
    box.git("remote", "add", "origin", "https://example.com/acme/shop", cwd=clone)
    MemoryStore(str(clone)).add(PNPM)
    assert texts(MemoryStore().memories()) == ["Before the remote.", PNPM]


def test_queries_stay_text(either):
    cases = {
        "pg-dump": "Run pg_dump before upgrades.",
        "foo.py": "foo.py is generated.",
        "don't squash": "Don’t squash commits.",
        "CAFE": "The café menu is cached.",
        "数据库怎么迁移": "数据库迁移必须可以回滚",
        '"; DROP TABLE x; -- NEAR(a* OR {b}: %s \0\ud800': "Never DROP a table: '100%' \\sure.",
    }
    store = stocked(*cases.values())
    assert {query: texts(store.search(query)) for query in cases} == {q: [t] for q, t in cases.items()}
    assert store.search("") == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [(" \n", "needs some text"), ("x " * 1001, "2,000"), ("use ghp_" + "a1B2" * 9, "secret")],
)
def test_what_cannot_be_a_memory_is_refused(text, cause):
    with pytest.raises(UserError, match=cause):
        MemoryStore().add(text)
    assert MemoryStore().memories() == []


def test_one_unknown_id_forgets_nothing(either):
    memory, _ = MemoryStore().add(PNPM)
    with pytest.raises(UserError, match="No memory has the id nope"):
        MemoryStore().forget([memory.id, "nope"])
    assert texts(MemoryStore().memories()) == [PNPM]


def test_parallel_first_writers_lose_nothing(either):
    sentences = [f"Service number{n} restarts itself." for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        stores = [MemoryStore() for _ in sentences]
        list(pool.map(MemoryStore.add, stores, sentences))
    assert [store.warnings for store in stores] == [[]] * 4
    assert sorted(texts(MemoryStore().search("restart"))) == sentences


@pytest.mark.parametrize(("size", "least_found"), [(3, 0.8), (200, 0.75), (10_000, 0.65)])
def test_recall_is_precise_at_any_size(size, least_found):
    lessons = list(RELEVANT)[:size]
    store = stocked(*lessons)
    store.add_all(filler(size - len(lessons)))
    found = [lesson in texts(store.recall(prompt)) for lesson in lessons for prompt in RELEVANT[lesson]]
    assert sum(found) >= least_found * len(found)
    fired = [prompt for prompt in UNRELATED if store.recall(prompt)]
    assert len(fired) <= (0 if size == 3 else 0.06 * len(UNRELATED)), fired


def test_a_request_after_a_long_paste_is_heard_and_the_paste_is_not():
    store = stocked(*RELEVANT)
    paste = " ".join(texts(filler(300)))
    assert store.recall(paste) == []
    assert "Alembic" in store.recall(f"{paste}\nWhy does the alembic migration's downgrade fail?")[0].text


def test_both_stores_rank_alike(server):
    stores = [MemoryStore(), MemoryStore(local=True)]
    memories = [new_memory(text, "", "test") for text in RELEVANT] + filler(500)
    for store in stores:
        store.add_all(memories)
    for prompt in ("write integration tests for the module", "deploy this branch to staging", "fix the file"):
        assert texts(stores[0].search(prompt)) == texts(stores[1].search(prompt)) != []
        assert texts(stores[0].recall(prompt)) == texts(stores[1].recall(prompt))


@pytest.mark.parametrize("damage", [None, b"", b"not a database" * 999, "half"], ids=repr)
def test_the_index_is_rebuilt_from_the_json(box, damage):
    stocked(*RELEVANT)
    index = box.state / "memory" / "memories.index.db"
    if damage is None:
        index.unlink()
    else:
        index.write_bytes(index.read_bytes()[:9000] if damage == "half" else damage)
    assert "pnpm" in MemoryStore().search("npm")[0].text
    assert {path.stat().st_mode & 0o077 for path in index.parent.iterdir()} == {0}


def test_an_edit_to_the_json_is_seen(box):
    store = stocked(PNPM)
    path = box.state / "memory" / "memories.json"
    path.write_text(path.read_text().replace("pnpm", "yarn"))
    assert store.search("pnpm") == [] != store.search("yarn")


@pytest.mark.parametrize("records", ['[{"text": "mine', '[{"text": "mine"}]}', '"mine"}'])
def test_a_damaged_file_is_named_and_left_as_it_is(box, records):
    content = f'{{"version": 1, "memories": {records}'
    path, store = box.write(box.state / "memory" / "memories.json", content), MemoryStore()
    for action in (store.memories, lambda: store.recall("pnpm"), lambda: store.add(PNPM)):
        with pytest.raises(UserError, match="cannot be read as memories"):
            action()
    assert path.read_text() == content


@pytest.mark.parametrize("config", ['{"hooks": {"memory": ', '{"hooks": {"memory": {"postgress": "x"}}}'])
def test_a_typo_in_the_config_sends_no_lesson_to_the_wrong_store(box, config):
    box.configure("memory", postgres=f"postgresql://postgres@127.0.0.1:{free_port()}/x")
    MemoryStore().add(PNPM)
    box.write(box.config / "hookrack.json", config)
    with pytest.raises(UserError, match="Nothing was stored"):
        MemoryStore().add("Deploy with helm.")
    assert (texts(MemoryStore().outbox.memories()), MemoryStore().memories()) == ([PNPM], [])


def test_a_lesson_waits_out_an_absent_server(server, box):
    box.configure("memory", postgres=f"postgresql://postgres@127.0.0.1:{free_port()}/x")
    store = MemoryStore()
    store.add(PNPM)
    assert "waits on this machine" in store.warnings[0]
    assert texts(MemoryStore().recall("npm install zod")) == [PNPM]
    box.configure("memory", postgres=server.url())
    assert texts(MemoryStore().search("pnpm")) == [PNPM]
    assert server.sql("SELECT text FROM hookrack_memories") == [(PNPM,)]
    assert MemoryStore().outbox.memories() == []


def test_a_waiting_lesson_falls_back_to_the_file_when_the_server_is_given_up(box):
    box.configure("memory", postgres=f"postgresql://postgres@127.0.0.1:{free_port()}/x")
    MemoryStore().add(PNPM)
    assert MemoryStore(local=True).memories() == []
    box.configure("memory", postgres="")
    assert texts(MemoryStore().memories()) == [PNPM]


def test_a_silent_server_is_given_up_on_and_then_left_alone(box):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://postgres@127.0.0.1:{silent.getsockname()[1]}/x"
        box.configure("memory", postgres=url, deadline_seconds=0.5)
        first, second = MemoryStore(), MemoryStore()
        assert first.recall("pnpm") == second.recall("pnpm") == []
    assert "did not answer" in first.warnings[0] and second.warnings == []


def test_a_locked_table_does_not_hold_a_prompt(server, box):
    stocked(PNPM)
    box.configure("memory", deadline_seconds=1)
    with server.connect() as db:
        db.execute("LOCK TABLE hookrack_memories")
        store = MemoryStore()
        assert store.recall("pnpm") == [] != store.warnings


def test_an_ordinary_role_is_told_who_must_enable_pgvector(server, box):
    box.configure("memory", postgres=server.url(f"{server.new_owner('pw')}:pw"))
    with pytest.raises(UserError, match="As a superuser: CREATE EXTENSION vector"):
        MemoryStore().memories()
    server.sql("CREATE EXTENSION vector")
    assert texts(stocked(PNPM).memories()) == [PNPM]


def test_a_bad_connection_string_is_not_echoed(box):
    box.configure("memory", postgres="postgres:/me:hunter2@127.0.0.1/x")
    with pytest.raises(UserError, match="must look like") as raised:
        MemoryStore().memories()
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("password", ["wal@rus", "wal/rus"])
def test_a_password_that_would_be_taken_for_a_host_is_refused(box, password):
    box.configure("memory", postgres=f"postgresql://me:{password}@127.0.0.1/x")
    store = MemoryStore()
    assert store.settings["postgres"] == "" and "%40" in store.faults[0] and password not in store.faults[0]


def test_two_schemas_hold_a_store_each(server, box):
    stocked(PNPM)
    server.sql("CREATE SCHEMA team")
    server.sql("ALTER EXTENSION vector SET SCHEMA pg_catalog")
    box.configure("memory", postgres=f"{server.url()}?options=-csearch_path%3Dteam")
    assert texts(stocked("Deploy with helm.").memories()) == ["Deploy with helm."]


def test_old_terms_are_rebuilt_and_a_newer_schema_is_refused(server):
    store = stocked(PNPM)
    server.sql("UPDATE hookrack_versions SET terms_version = 0; UPDATE hookrack_memories SET terms = '{}'")
    assert texts(store.search("pnpm")) == [PNPM]
    server.sql("UPDATE hookrack_versions SET schema_version = 99")
    with pytest.raises(UserError, match="newer hookrack"):
        store.memories()


def test_a_project_cannot_choose_the_server(box):
    box.configure("memory", project=True, postgres=f"postgresql://127.0.0.1:{free_port()}/x")
    MemoryStore().add(PNPM)
    assert json.loads((box.state / "memory" / "memories.json").read_text())["memories"][0]["text"] == PNPM


def test_real_embeddings_find_what_shares_no_word(either, box, request, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", request.getfixturevalue("real_ollama"))
    prompt = "how should I represent currency amounts for the invoice total"
    assert stocked(*RELEVANT).recall(prompt) == []
    box.configure("memory", embedding_model="tiny-embed")
    store = MemoryStore()
    assert store.embed_missing() == len(RELEVANT)
    assert [text[:15] for text in texts(store.recall(prompt))] == ["Money is stored"]
    assert store.recall("plan a trip to Lisbon with small children") == []
    assert store.warnings == []


def test_words_still_work_when_the_embedding_model_is_away(box, monkeypatch):
    box.configure("memory", embedding_model="scripted-embed", deadline_seconds=25)
    monkeypatch.setenv("OLLAMA_HOST", unused_host())
    store = MemoryStore()
    store.add(PNPM)
    assert texts(store.recall("npm install zod")) == [PNPM]
    assert ["memory embed" in store.warnings[0], "words alone" in store.warnings[1]] == [True, True]
    with ScriptedOllama() as ollama:
        monkeypatch.setenv("OLLAMA_HOST", ollama.url)
        assert [store.embed_missing(), store.embed_missing()] == [1, 0]


def test_the_advisors_start_up_counts_towards_the_deadline(box):
    stocked(PNPM)
    late = json.dumps({"ok": True, "model": "m", "embeddings": [[1.0]] * 5})
    script = box.write(box.tmp / "advisor", f"#!/bin/sh\nsleep 2\necho '{late}'\n")
    script.chmod(0o755)
    box.configure("advisor", script=str(script))
    box.configure("memory", embedding_model="m", deadline_seconds=0.2)
    store = MemoryStore()
    assert texts(store.recall("npm install zod")) == [PNPM]
    assert "did not answer in 0.2 s" in store.warnings[0]


def test_a_secret_in_a_prompt_is_not_sent_to_the_server(box):
    secret, heard = "ghp_" + "a1b2" * 9, box.tmp / "request"
    script = box.write(box.tmp / "store", f"#!/bin/sh\ncat >'{heard}'\necho '{{\"memories\": []}}'\n")
    script.chmod(0o755)
    box.configure("memory", postgres="dbname=x", postgres_script=str(script), deadline_seconds=25)
    MemoryStore().recall(f"push with {secret}")
    assert "push" in heard.read_text() and "a1b2" not in heard.read_text()
