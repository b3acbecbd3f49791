"""The installed Python package, against the command line."""

import datetime
import gzip
import hashlib
import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path

import duckdb
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest
import wikimill
from serving import CITIES, WIKIMILL
from serving import wikimill as command

INFOBOXES = CITIES.with_name("infoboxes.ttl")
COLUMNS = "id,label,countries=P17.label,population=P1082:one,P625.lat:one,enwiki"
RENAME = {"type": "wikibase-item~update", "object_id": "Q20", "compactDiff": {"labelChanges": ["en"]}}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return wikimill.convert(CITIES, tmp_path_factory.mktemp("python") / "cities")


@pytest.fixture(scope="module")
def large_dump(tmp_path_factory):
    dump = tmp_path_factory.mktemp("python") / "large.nt"
    command("generate", "--entities", 4000, "-o", dump)
    return dump


@pytest.fixture(scope="module")
def large(large_dump):
    return wikimill.convert(large_dump, large_dump.with_name("large"), index="P214")


def message_of(*arguments):
    done = subprocess.run([WIKIMILL, *map(str, arguments)], capture_output=True, text=True, check=False)
    return done.stderr.removeprefix("error: ").removesuffix("\n")


def test_look_ups_equal_the_command_line(store):
    assert store.info() == json.loads(command("info", store.path, "--json"))
    assert store.get("wd:Q64") == json.loads(command("get", store.path, "Q64"))
    assert store.get("Q64", lang="en", parts=["labels"])["labels"] == {"en": "Berlin"}
    assert store.get("Q64", format="wikibase") == json.loads(command("get", store.path, "Q64", "--format", "wikibase"))
    hits = command("search", store.path, "berlni", "--json").splitlines()
    assert store.search("berlni") == [json.loads(hit) for hit in hits] != []
    hits = command(
        "search", store.path, "b", "--class", "Q515", "--lang", "ja", "--type", "item", "--json"
    ).splitlines()
    assert store.search("b", classes="Q515", lang="ja", type="item") == [json.loads(hit) for hit in hits] != []
    assert store.search("berlni", "enwiki")[0]["title"] == "Berlin"


def test_describe_equals_the_command_line(store):
    found = store.describe(classes="Q515", where="P17=Q183")
    assert found == json.loads(command("describe", store.path, "--class", "Q515", "--where", "P17=Q183", "--json"))
    assert "P1082" in [each["id"] for each in found["properties"]]
    assert store.describe(ids=["Q64", None])["entities"] == 1


def test_an_error_offers_the_ids_of_a_name(store, tmp_path):
    wikis = wikimill.Wikis(tmp_path / "wikis", create=True)
    for ask in [
        lambda: store.table("id", where="P17=germany"),
        lambda: store.describe(where="P17=germany"),
        lambda: store.enrich(pandas.DataFrame({"id": ["Q64"]}), "id", "label", where="P17=germany"),
        lambda: store.resolve("Q64", to="P17[value=germany]"),
        lambda: wikis.derive(store, "enwiki", "P17[value=germany]"),
    ]:
        with pytest.raises(wikimill.UnavailableError, match="\n  Q183  Germany"):
            ask()


def test_the_question_decides_whether_an_answer_is_a_list(store):
    for _ in range(2):
        assert store.resolve("berlin", "enwiki") == "Q64"
        assert store.resolve("Atlantis", site="enwiki") is None
        assert store.resolve("https://en.wikipedia.org/wiki/Berlin", to="jawiki.title") == "ベルリン"
        assert store.resolve("Q64", to="P17") == ["Q183"]
        assert store.resolve("Q9999999", to="P17") == []
        assert store.resolve("Q64", to="P17.label:one", lang=["xx", "en"]) == "Germany"


@pytest.mark.parametrize(
    "column",
    [list, tuple, iter, pandas.Series, lambda keys: pandas.Series(keys, dtype="string"), polars.Series, pyarrow.array],
)
def test_a_column_keeps_its_order_and_gaps(store, column):
    keys = ["Berlin", None, "Atlantis", "New_York_City", ""]
    assert store.resolve(column(keys), site="enwiki") == ["Q64", None, None, "Q60", None]


def test_many_keys_and_external_ids(large):
    rows = large.table("id,enwiki.title", key="enwiki").to_arrow().to_pydict()
    times = 300_000 // len(rows["id"])
    assert large.resolve(rows["enwiki.title"] * times, site="enwiki") == rows["id"] * times
    held = large.table("id,viaf=P214:one", where="P214").to_arrow().drop_null().to_pydict()
    found = large.resolve(held["viaf"], property="P214")
    assert found and all(entity in holders for entity, holders in zip(held["id"], found, strict=True))


@pytest.mark.parametrize("keys", [b"Berlin", pandas.DataFrame({"Berlin": [1]}), [["Berlin"]], True])
def test_what_is_no_key_is_refused(store, keys):
    with pytest.raises(TypeError):
        store.resolve(keys, site="enwiki")


@pytest.mark.parametrize("kind", ["terms", "sitelinks", "claims", "statements", "redirects", "titles"])
def test_a_long_table_is_the_command_lines(store, kind, tmp_path):
    command("extract", store.path, "--long", kind, "--class", "Q515", "-o", tmp_path / "long.parquet")
    assert store.long(kind, classes="Q515").to_arrow().equals(pyarrow.parquet.read_table(tmp_path / "long.parquet"))


def test_every_reader_gets_the_command_lines_table(store, tmp_path):
    command("extract", store.path, "--class", "Q515", "--columns", COLUMNS, "-o", tmp_path / "cities.parquet")
    expected = pyarrow.parquet.read_table(tmp_path / "cities.parquet")
    cities = store.table(COLUMNS, classes="Q515")
    assert cities.columns == expected.column_names
    assert pyarrow.table(cities).equals(expected)
    assert polars.DataFrame(cities).to_dicts() == cities.to_polars().to_dicts() == expected.to_pylist()
    assert duckdb.sql("FROM cities").fetchall() == [tuple(row.values()) for row in expected.to_pylist()]
    assert pyarrow.Table.from_pandas(cities.to_pandas()).to_pylist() == expected.to_pylist()
    assert pandas.DataFrame.from_arrow(cities)["id"].tolist() == expected["id"].to_pylist()


def test_rows_are_chosen_as_on_the_command_line(store):
    listed = store.table(["id", "label"], ids=pandas.Series(["Q64", None, "q60", "Q9999999"]))
    assert listed.to_arrow()["id"].to_pylist() == ["Q60", "Q64"]
    assert listed.notes == ["1 listed id not found: Q9999999"]
    assert store.table("id", ids=[]).to_arrow().num_rows == 0
    expected = command("extract", store.path, "-c", "id", "--where", "P1082>5000000", "--limit", 3).split()[1:]
    assert store.table("id", where="P1082>5000000", limit=3).to_arrow()["id"].to_pylist() == expected


def test_exceptions_are_specific_and_have_the_command_lines_messages(store, tmp_path):
    slim = wikimill.convert(CITIES, tmp_path / "slim", only="terms,claims")
    (tmp_path / "bad.nt").write_text(CITIES.read_text() + "nonsense\n")
    bad, missing, new = tmp_path / "bad.nt", tmp_path / "missing", tmp_path / "new"
    for kind, call, arguments in [
        (wikimill.RequestError, lambda: store.table("id,enwki"), ["extract", store.path, "-c", "id,enwki"]),
        (wikimill.UnavailableError, lambda: slim.table("enwiki"), ["extract", slim.path, "-c", "enwiki"]),
        (wikimill.UnknownError, lambda: store.get("Q9999999"), ["get", store.path, "Q9999999"]),
        (wikimill.InputError, lambda: wikimill.convert(bad, new, strict=True), ["convert", bad, "-o", new, "--strict"]),
        (FileNotFoundError, lambda: wikimill.Store(missing), ["get", missing, "Q1"]),
        (FileNotFoundError, lambda: wikimill.convert(missing, new), ["convert", missing, "-o", new]),
        (FileExistsError, lambda: wikimill.convert(CITIES, slim.path), ["convert", CITIES, "-o", slim.path]),
    ]:
        with pytest.raises(kind) as raised:
            call()
        assert isinstance(raised.value, wikimill.Error)
        assert str(pickle.loads(pickle.dumps(raised.value))) == message_of(*arguments)
    with pytest.warns(wikimill.RejectedLinesWarning, match="1 malformed line"):
        assert wikimill.convert(bad, new).info()["triples"] == store.info()["triples"]


def test_a_store_and_its_tables_cite_the_dump(tmp_path: Path) -> None:
    packed = gzip.compress(CITIES.read_bytes())
    (tmp_path / "cities.nt.gz").write_bytes(packed)
    store = wikimill.convert(tmp_path / "cities.nt.gz", tmp_path / "store", date=datetime.date(2026, 1, 5))
    checksum = f"sha1:{hashlib.sha1(packed).hexdigest()}"
    cited = {"name": "cities.nt.gz", "date": "2026-01-05T00:00:00Z", "bytes": len(packed), "checksum": checksum}
    assert store.info()["inputs"][0]["checksum"] == checksum
    assert json.loads(store.table("id").to_arrow().schema.metadata[b"wikimill.inputs"]) == [cited]


def test_damage_within_a_stream_is_raised_as_such(large_dump, tmp_path):
    wikimill.convert(large_dump, tmp_path / "store")
    pages = next((tmp_path / "store").glob("pages.*"))
    content = bytearray(pages.read_bytes())
    content[len(content) // 2] ^= 1
    pages.write_bytes(content)
    table = wikimill.Store(tmp_path / "store").table("id,label,aliases")
    for read in (table.to_arrow, table.to_polars):
        with pytest.raises(wikimill.DamagedError, match="checksum"):
            read()


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_of_multiprocessing(store, method):
    store.table("id").to_arrow()
    with multiprocessing.get_context(method).Pool(2) as pool:
        answers = pool.starmap(wikimill.Store.resolve, [(store, ["Berlin"] * 5000, "enwiki")] * 3)
    assert answers == [["Q64"] * 5000] * 3


def test_other_threads_run_and_ctrl_c_stops_a_conversion(large_dump, tmp_path):
    """A thread feeds the conversion for ever, which it could not do if the GIL were held."""
    os.mkfifo(pipe := tmp_path / "pipe")
    text, heard = large_dump.read_bytes(), []

    def feed():
        with pytest.raises(BrokenPipeError), pipe.open("wb", buffering=0) as writer:
            while True:
                writer.write(text)

    def progress(phase, done, total):
        heard.append((phase, total))
        if done > 0:
            signal.raise_signal(signal.SIGINT)

    threading.Thread(target=feed, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        wikimill.convert(pipe, tmp_path / "store", progress=progress)
    assert heard[-1] == (str(pipe), None)
    assert [path.name for path in tmp_path.iterdir()] == ["pipe"]


def test_ctrl_c_stops_a_table(large):
    armed = []
    table = large.table("id,label", progress=lambda *_: armed and signal.raise_signal(signal.SIGINT))
    armed.append(True)
    with pytest.raises(KeyboardInterrupt):
        table.to_arrow()
    armed.clear()
    assert table.to_arrow().num_rows == 4000


def test_progress_shows_only_when_wanted(large_dump, tmp_path, capsys):
    wikimill.convert(large_dump, tmp_path / "quiet")
    assert capsys.readouterr().err == ""
    wikimill.convert(large_dump, tmp_path / "shown", progress=True)
    assert "linking" in capsys.readouterr().err


def test_usage_is_set_imported_asked_and_dispatched(tmp_path):
    with pytest.raises(FileNotFoundError):
        wikimill.Wikis(tmp_path / "wikis")
    wikis = wikimill.Wikis(tmp_path / "wikis", create=True)
    wikis.set({"wiki": "enwiki", "page": 7, "title": "Oslo", "item": "Q585", "usages": ["Q585#S", "Q20#L.en"]})
    assert wikis.resolve("oslo", site="enwiki") == wikis.resolve(7, site="enwiki", page_ids=True) == "Q585"
    command("usage", "export", wikis.path, "--wiki", "enwiki", "-o", tmp_path / "usage.sql")
    assert wikis.import_sql(tmp_path / "usage.sql", "dewiki") == [("dewiki", "wbc_entity_usage", 2)]
    assert wikis.names() == wikis.subscribers("Q20") == ["dewiki", "enwiki"]
    assert pickle.loads(pickle.dumps(wikis)).pages("Q20") == [("dewiki", 7, None), ("enwiki", 7, "Oslo")]
    assert wikis.pages("Q20", "enwiki", aspect="L") == [("enwiki", 7, "Oslo")]
    assert wikis.pages("Q20", "enwiki", aspect="L", exact=True) == []
    assert wikis.entities("Oslo", "enwiki") == wikis.entities(7, "dewiki") == [("Q20", "L.en"), ("Q585", "S")]
    assert wikis.top(limit=1) == [{"entity": "Q20", "pages": 2, "wikis": 2}]

    printed = command("dispatch", wikis.path, text=json.dumps(RENAME)).splitlines()
    assert list(wikis.dispatch([RENAME])) == [json.loads(line) for line in printed] != []
    event = ["event: message", *(f"data: {line}" for line in json.dumps(RENAME, indent=1).splitlines()), ""]
    for saved in (event, "\n".join(event)):
        assert list(wikis.dispatch(saved, batch_size=2)) == [json.loads(line) for line in printed]
    assert wikis.queue(RENAME) == 2
    [message] = wikis.outbox("enwiki")
    wikis.acknowledge("enwiki", message["cursor"])
    assert (message["pages"], wikis.outbox("enwiki")) == ([7], [])

    with pytest.raises(wikimill.InputError, match="update 2"):
        wikis.set([{"wiki": "enwiki", "page": 7, "usages": []}, {"wiki": "enwiki", "page": "seven"}])
    assert len(wikis.entities(7, "enwiki")) == 2
    with pytest.raises(wikimill.UnknownError):
        wikis.outbox("enwki")


def test_a_renamed_mayor_reaches_one_page_and_one_row(tmp_path):
    (tmp_path / "new.ttl").write_text(INFOBOXES.read_text().replace('"Sadiq Khan"@en', '"Sir Sadiq Khan"@en'))
    old, new = wikimill.convert(INFOBOXES, tmp_path / "old"), wikimill.convert(tmp_path / "new.ttl", tmp_path / "new")
    wikis = wikimill.Wikis(tmp_path / "wikis", create=True)
    for wiki in ("enwiki", "dewiki"):
        assert wikis.derive(old, wiki, "label,P6.label", classes="Q515") > 1
    notices = wikis.dispatch(wikimill.diff(old, new))
    assert [(notice["wiki"], notice["titles"]) for notice in notices] == [("enwiki", ["London"])]
    changed = new.table("id,mayor=P6.label:one", classes="Q515", changed_since=old).to_arrow().to_pylist()
    assert changed == [{"op": "update", "id": "Q84", "mayor": "Sir Sadiq Khan"}]


def test_the_package_installs_the_command(store):
    installed = Path(sys.executable).with_name("wikimill")
    arguments = ["extract", store.path, "--columns", COLUMNS]
    assert subprocess.check_output([installed, *arguments], text=True) == command(*arguments)
    assert subprocess.run([installed, "mistyped"], capture_output=True, check=False).returncode == 2


def test_the_stubs_match_the_native_module(tmp_path):
    subprocess.run([sys.executable, "-m", "mypy.stubtest", "wikimill._native"], cwd=tmp_path, check=True)


def test_a_filter_that_would_select_the_wrong_rows_is_refused(store):
    for kind, options in [
        (wikimill.RequestError, {"classes": []}),
        (wikimill.RequestError, {"limit": -1}),
        (TypeError, {"where": {"P17": "Q183"}}),
        (TypeError, {"ids": [["Q64"]]}),
    ]:
        with pytest.raises(kind):
            store.table("id", **options)
    with pytest.warns(wikimill.WikimillWarning, match="add a site"):
        assert store.resolve(["Berlin", "\udcff", pandas.NaT]) == [None] * 3


def test_updates_come_as_people_have_them_and_outlive_their_source(tmp_path):
    wikis = wikimill.Wikis(tmp_path / "wikis", create=True)
    line = '{"wiki":"enwiki","page":%d,"title":"Page %d","usages":["Q20#S"]}'
    (tmp_path / "saved.jsonl").write_bytes(f"\ufeff{line % (1, 1)}\r\n\r\n{line % (2, 2)}".encode())
    with (tmp_path / "saved.jsonl").open("rb") as saved:
        wikis.set(saved)
    frame = pandas.DataFrame({"wiki": "enwiki", "page": [2, 3], "title": [None, "Three"], "usages": [["Q20#S"]] * 2})
    wikis.set(frame.to_dict("records"))

    def broken():
        yield line % (4, 4)
        raise ConnectionError

    with pytest.raises(ConnectionError):
        wikis.set(broken())
    assert [page.title for page in wikis.pages("Q20")] == ["Page 1", "Page 2", "Three", "Page 4"]


def test_a_fork_during_a_write_does_not_keep_its_lock(tmp_path):
    wikis, stop = wikimill.Wikis(tmp_path / "wikis", create=True), threading.Event()

    def write():
        while not stop.is_set():
            wikis.set({"wiki": "enwiki", "page": 9, "usages": ["Q1#S"]})

    (writer := threading.Thread(target=write, daemon=True)).start()
    with multiprocessing.get_context("fork").Pool(4):
        stop.set()
        writer.join(30)
        subprocess.run([WIKIMILL, "usage", "compact", wikis.path], timeout=30, check=True)


def test_missing_and_older_tables_are_named(tmp_path):
    wikis = wikimill.Wikis(tmp_path / "wikis", create=True)
    older, newer = (tmp_path / f"dewiki-{run}-page.sql" for run in (20250201, 20250301))
    for dump in older, newer:
        dump.write_text(
            "CREATE TABLE page (page_id x, page_namespace x, page_title x, page_is_redirect x);"
            "INSERT INTO page VALUES (1,0,'AT&T',1);"
        )
    with pytest.warns(wikimill.errors.WikimillWarning, match="siteinfo"):
        wikis.import_sql(newer)
    with pytest.raises(wikimill.errors.InputError, match="older"):
        wikis.import_sql(older)
    with pytest.warns(wikimill.errors.WikimillWarning, match="siteinfo"):
        assert wikis.import_sql(older, force=True) == [("dewiki", "page", 1)]
    with pytest.raises(wikimill.errors.UnavailableError, match="redirect dump"):
        wikis.resolve("https://de.wikipedia.org/wiki/AT&amp;T")
    with pytest.raises(wikimill.errors.UnavailableError, match="no usage"):
        wikis.queue(RENAME)


def test_updating_and_compacting(tmp_path):
    store = wikimill.convert(INFOBOXES, tmp_path / "wd")
    wikis = wikimill.Wikis(tmp_path / "wikis", create=True)
    wikis.derive(store, "enwiki", "label,P6.label", classes="Q515")
    (tmp_path / "edited.ttl").write_text(INFOBOXES.read_text().replace('"Sadiq Khan"@en', '"Sir Sadiq Khan"@en'))
    done = wikimill.update(store, tmp_path / "edited.ttl", wikis=wikis)
    assert done.changes == list(wikimill.diff(store, done.store))
    assert ([change["object_id"] for change in done.changes], done.pages) == (["Q334155"], 1)
    assert [message["titles"] for message in wikis.outbox("enwiki")] == [["London"]]

    edits = [{"id": "Q90", "missing": ""}, {"type": "item", "id": "Q7", "lastrevid": 1}, {"id": "Z1", "claims": {}}]
    with pytest.warns(wikimill.RejectedLinesWarning):
        done = wikimill.update(tmp_path / "wd", edits, changes=False)
    assert (done.applied, done.not_newer, done.rejected, done.changes) == (2, 0, 1, None)
    assert (wikimill.update(store, edits[1]).not_newer, wikimill.update(store, []).changes) == (1, [])

    compacted = wikimill.compact(store)
    assert (done.store.info()["layers"], compacted.info()["layers"]) == (2, 1)
    assert list(wikimill.diff(done.store, compacted)) == []
    with pytest.raises(wikimill.MissingFileError):
        wikimill.update(store, tmp_path / "absent.json")
    with pytest.raises(TypeError):
        wikimill.update(store, [tmp_path / "edited.ttl", edits[0]])


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.geojson", "t.jsonl"])
def test_a_written_table_is_the_file_of_the_command_line(store, tmp_path, name):
    table = store.table("id,label,P625", classes="Q515")
    assert table.write(tmp_path / name) == table.to_arrow().num_rows > 0
    command("extract", store.path, "-c", "id,label,P625", "--class", "Q515", "-o", tmp_path / f"other-{name}")
    assert (tmp_path / name).read_bytes() == (tmp_path / f"other-{name}").read_bytes()


def test_parquet_is_split_and_a_bad_destination_is_refused(large, tmp_path):
    claims = large.long("claims")
    rows = claims.write(tmp_path / "claims", split_size="50kB")
    assert len(list((tmp_path / "claims").iterdir())) > 1
    assert pyarrow.parquet.read_table(tmp_path / "claims").num_rows == rows == claims.to_arrow().num_rows
    for path, size in [(tmp_path / "t.csv", "1MB"), (tmp_path / "t.doc", None), (large.path / "manifest", None)]:
        with pytest.raises(wikimill.Error):
            claims.write(path, split_size=size)
    assert [path.name for path in tmp_path.iterdir()] == ["claims"]
