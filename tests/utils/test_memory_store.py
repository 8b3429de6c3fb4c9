"""The same behaviour from the file and from a real PostgreSQL server, then what is particular to each."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from cli.stores.postgres_store import MIGRATIONS, answer
from tests.cases.recall import RELEVANT, UNRELATED, crossed_paraphrases, filler, paraphrases
from tests.support.ollama import ScriptedOllama, real_ollama, unused_host  # noqa: F401
from tests.support.postgres import database, free_port, postgres_server  # noqa: F401
from utils.errors import UserError
from utils.memory.record import new_memory
from utils.memory.store import MemoryStore

PNPM = "Install packages with pnpm, never npm."


@pytest.fixture(params=["file", pytest.param("postgres", marks=pytest.mark.service)])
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


def test_an_edit_keeps_the_id_and_the_other_fields(either):
    store = MemoryStore()
    memory, _ = store.add("Use yarn.", triggers=["lodash"], paths=["package.json"])
    store.edit([memory.id], pinned=True)
    store.edit([memory.id[:4]], PNPM, paths=[])
    expected = memory.changed(text=PNPM, paths=[], pinned=True)
    assert [found.as_json() for found in store.search("lodash")] == [expected.as_json()]
    assert store.search("yarn") == []
    again, is_new = store.add(PNPM, triggers=["zod"])
    assert (again.id, again.triggers, is_new) == (memory.id, ["lodash", "zod"], False)
    old, is_new = store.add("Use yarn.")
    assert is_new and sorted(texts(store.memories())) == [PNPM, "Use yarn."]
    with pytest.raises(UserError, match="says that already"):
        store.edit([old.id], PNPM)


@pytest.mark.parametrize("field", ["text", "triggers", "paths", "commands"])
def test_no_field_takes_a_secret(field):
    secret = "ghp_" + "a1B2" * 9
    memory, _ = MemoryStore().add(PNPM)
    with pytest.raises(UserError, match="secret"):
        MemoryStore().edit([memory.id], **{field: secret if field == "text" else [secret]})


def test_triggers_answer_paraphrases_and_little_else():
    store, cases = MemoryStore(), paraphrases()
    store.add_all([new_memory(text, "", "test", triggers=triggers) for text, triggers, _, _ in cases])
    assert sum(text in texts(store.recall(prompt)) for text, _, _, prompt in cases) >= 50
    everyday = ["commit and push", "review this branch", "add a test for it", "look at the PR comments"]
    assert [prompt for prompt in everyday if store.recall(prompt)] == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["blind prompts", "blind triggers"])
def test_triggers_answer_prompts_that_were_written_apart(name):
    store, cases = MemoryStore(), crossed_paraphrases()[name]
    store.add_all([new_memory(text, "", "test", triggers=triggers) for text, triggers, _ in cases])
    assert sum(text in texts(store.recall(prompt)) for text, _, prompt in cases) >= 35


def test_in_a_small_store_any_trigger_is_enough(either):
    store = stocked("Prices are in cents.")
    store.add("Use pnpm.", triggers=["add", "commit", "third-party library"])
    for prompt in ("add lodash", "commit this", "which library parses dates?"):
        assert texts(store.recall(prompt)) == ["Use pnpm."]


@pytest.mark.parametrize(
    ("memory", "other_prompt", "own_prompt"),
    [
        ("Wir haben noch keine Zeit für diese Datenbank.", "haben wir noch keine?", "die Datenbank"),
        ("Il faut toujours faire cela avec l'image Docker.", "il faut faire cela", "une image docker"),
        ("Cuando hay algo nuevo, todos usan este despliegue.", "cuando hay algo?", "haz el despliegue"),
        ("Isso deve ser feito depois da migração.", "isso deve ser depois", "a migração"),
        ("Questo deve essere fatto dopo il rilascio.", "questo deve essere dopo", "il rilascio"),
        ("Dit moet altijd naar het archief.", "dit moet naar het begin", "het archief"),
        ("To jest zawsze tylko dla wdrożenia.", "czy to jest tylko tak?", "bez wdrożenia"),
        ("Это нужно только для миграции.", "это нужно только мне", "запусти миграции"),
        ("デプロイは必ず確認してください", "ボタンを青くしてください", "デプロイして"),
        ("我们的数据库不可以删除", "我们可以这样吗", "数据库在哪"),
        ("Бери pnpm, потому что он быстрее.", "а что не так, потому что?", "он быстрее"),
        ("Jangan pakai npm untuk proyek ini dan yang lain.", "yang ini untuk saya", "proyek ini"),
        ("Không được xóa các bảng của tôi.", "các nút của tôi được không", "xóa bảng"),
        ("Nemaž zálohy, protože to není pro nás.", "protože to není pro mě", "zálohy"),
        ("Trebuie mereu teste pentru acest modul.", "trebuie pentru acest buton", "acest modul"),
        ("Aja testit aina, koska tämä on hidas.", "koska tämä on aina", "testit"),
        ("Mindig kell egy teszt, mert nem stabil.", "nem kell egy, mert", "teszt"),
    ],
    ids=range(17),
)
def test_function_words_in_other_languages_recall_nothing(memory, other_prompt, own_prompt):
    store = stocked(memory)
    assert store.recall(other_prompt) == []
    assert texts(store.search(own_prompt)) == [memory]


def test_outside_git_a_subfolder_sees_the_project_but_not_the_home_folder(box):
    MemoryStore(str(box.home)).add("Of the home folder.")
    MemoryStore().add(PNPM)
    assert texts(MemoryStore(str(box.write("src/deep/a").parent)).memories()) == [PNPM]
    box.commit({"a": ""}, cwd=box.project / "src")
    assert MemoryStore(str(box.project / "src")).memories() == []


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


@pytest.mark.parametrize(
    ("size", "least_found"), [(3, 0.8), (200, 0.75), pytest.param(10_000, 0.65, marks=pytest.mark.slow)]
)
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


@pytest.mark.service
def test_both_stores_rank_alike(server):
    stores = [MemoryStore(), MemoryStore(local=True)]
    memories = [new_memory(text, "", "test") for text in RELEVANT] + filler(500)
    for store in stores:
        store.add_all(memories)
    for prompt in ("write integration tests for the module", "deploy this branch to staging", "fix the file"):
        assert texts(stores[0].search(prompt)) == texts(stores[1].search(prompt)) != []
        assert texts(stores[0].recall(prompt)) == texts(stores[1].recall(prompt))


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize("damage", [None, "", "{}", '{"version": 1, "memories": [{"text": "mi'], ids=repr)
@pytest.mark.parametrize("first", ["list", "recall", "add", "forget"])
def test_a_lost_file_is_restored_from_its_index(box, damage, first):
    other, _ = stocked(PNPM).add("Deploy with helm.", triggers=["rollout"])
    path, store = box.state / "memory" / "memories.json", MemoryStore()
    path.unlink() if damage is None else path.write_text(damage)
    actions = {
        "list": store.memories,
        "recall": lambda: store.recall("pnpm"),
        "add": lambda: store.add("Prices are in cents."),
        "forget": lambda: store.forget([other.id]),
    }
    actions[first]()
    assert "restored from its index: 2" in store.warnings[0]
    assert PNPM in path.read_text() and ("rollout" in path.read_text()) is (first != "forget")
    assert [kept.read_text() for kept in path.parent.glob("*.corrupt-*")] == [damage] * (damage is not None)


def test_the_only_copy_is_flushed_to_disk(monkeypatch):
    flushed = []
    monkeypatch.setattr("utils.files.flush_to_disk", flushed.append)
    MemoryStore().add(PNPM)
    assert any("memories.json." in path for path in flushed)


@pytest.mark.slow
@pytest.mark.parametrize(
    "config",
    [
        '{"hooks": {"Memory": {"postgres": "x"}}}',
        '{"hooks": {"memory": ',
        '{"hooks": {"memory": {"postgress": "x"}}}',
    ],
)
def test_a_typo_in_the_config_sends_no_lesson_to_the_wrong_store(box, config):
    box.configure("memory", postgres=f"postgresql://postgres@127.0.0.1:{free_port()}/x")
    MemoryStore().add(PNPM)
    box.write(box.config / "hookrack.json", config)
    with pytest.raises(UserError, match="Nothing was stored"):
        MemoryStore().add("Deploy with helm.")
    assert (texts(MemoryStore().outbox.memories()), MemoryStore().memories()) == ([PNPM], [])


@pytest.mark.service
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


@pytest.mark.slow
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


@pytest.mark.service
def test_a_locked_table_does_not_hold_a_prompt(server, box):
    stocked(PNPM)
    box.configure("memory", deadline_seconds=1)
    with server.connect() as db:
        db.execute("LOCK TABLE hookrack_memories")
        store = MemoryStore()
        assert store.recall("pnpm") == [] != store.warnings


@pytest.mark.service
def test_an_ordinary_role_is_told_who_must_enable_pgvector(server, box):
    box.configure("memory", postgres=server.url(f"{server.new_owner('pw')}:pw"))
    with pytest.raises(UserError, match="As a superuser: CREATE EXTENSION vector"):
        MemoryStore().memories()
    server.sql("CREATE EXTENSION vector")
    assert texts(stocked(PNPM).memories()) == [PNPM]


@pytest.mark.slow
def test_a_bad_connection_string_is_not_echoed(box):
    box.configure("memory", postgres="postgres:/me:hunter2@127.0.0.1/x")
    with pytest.raises(UserError, match="must look like") as raised:
        MemoryStore().memories()
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("password", ["wal@rus", "wal/rus"])
def test_a_password_that_would_be_taken_for_a_host_is_refused(box, password):
    box.configure("memory", postgres=f"postgresql://me:{password}@127.0.0.1/x")
    store = MemoryStore()
    with pytest.raises(UserError, match="%40") as raised:
        store.add(PNPM)
    assert password not in str(raised.value)


@pytest.mark.service
def test_two_schemas_hold_a_store_each(server, box):
    stocked(PNPM)
    server.sql("CREATE SCHEMA team")
    server.sql("ALTER EXTENSION vector SET SCHEMA pg_catalog")
    box.configure("memory", postgres=f"{server.url()}?options=-csearch_path%3Dteam")
    assert texts(stocked("Deploy with helm.").memories()) == ["Deploy with helm."]


@pytest.mark.service
def test_old_terms_are_rebuilt_and_a_newer_schema_is_refused(server):
    store = stocked(PNPM)
    server.sql("UPDATE hookrack_versions SET terms_version = 0; UPDATE hookrack_memories SET terms = '{}'")
    assert texts(store.search("pnpm")) == [PNPM]
    server.sql("UPDATE hookrack_versions SET schema_version = 99")
    with pytest.raises(UserError, match="newer hookrack"):
        store.memories()


@pytest.mark.service
def test_a_database_and_a_request_of_the_first_release_still_work(server, box):
    server.sql(MIGRATIONS[0])
    server.sql("UPDATE hookrack_versions SET schema_version = 1, terms_version = 1")
    server.sql(f"INSERT INTO hookrack_memories VALUES ('abcd', '{PNPM}', '', now(), 'manual', '{{}}')")
    MemoryStore().edit(["abcd"], triggers=["lodash"])
    assert texts(MemoryStore().recall("add lodash")) == [PNPM]
    request = {"version": 1, "connection": server.url(), "timeout": 20, "riders": [], "projects": None}
    [record] = answer(request | {"operation": "memories"})["memories"]
    assert list(record) == ["id", "text", "project", "created", "source"]


def test_a_project_cannot_choose_the_server(box):
    box.configure("memory", project=True, postgres=f"postgresql://127.0.0.1:{free_port()}/x")
    MemoryStore().add(PNPM)
    assert json.loads((box.state / "memory" / "memories.json").read_text())["memories"][0]["text"] == PNPM


@pytest.mark.service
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


@pytest.mark.slow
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
