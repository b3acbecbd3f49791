"""Tables as DuckDB, pyarrow, SQLite and PostgreSQL read them, and the report as Chromium shows it."""

import glob
import json
import os
import random
import shutil
import sqlite3
import struct
import subprocess
import tempfile
from datetime import date
from decimal import Decimal
from pathlib import Path

import awkward
import browsing
import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import pytest
from edits import change, started
from selenium.webdriver.common.by import By
from stand_in import Wikidata

COLUMNS = (
    "id,label,classes=P31,population=P1082:one,area=P2046:one,height=P2044:one,mass=P2067:one,born=P569:one,"
    "founded=P571:one,year=P571.year:one,lat=P625.lat:one,counts=P1082,names=P1448,enwiki"
)
CITIES = ("--class", "Q515", "--columns", COLUMNS)


def run(*arguments, code=0):
    done = subprocess.run([os.environ["WIKIMILL"], *map(str, arguments)], capture_output=True, text=True, check=False)
    assert done.returncode == code, done.stderr
    return done


@pytest.fixture(scope="module")
def dump(tmp_path_factory):
    path = tmp_path_factory.mktemp("awkward") / "awkward.nt"
    path.write_text(awkward.text(), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def store(dump):
    run("convert", dump, "-o", dump.with_name("store"))
    return dump.with_name("store")


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    work = tmp_path_factory.mktemp("generated")
    run("generate", "--entities", 1500, "-o", work / "dump.nt")
    run("convert", work / "dump.nt", "-o", work / "store")
    return work / "store"


def test_parquet_has_exact_types(store, tmp_path):
    path = tmp_path / "cities.parquet"
    notes = run("extract", store, *CITIES, "-o", path).stderr
    assert "mass is stored as text: Q1 has" in notes
    assert 'founded is stored as text: Q2 has "1952"' in notes

    types = {name: kind for name, kind, *_ in duckdb.sql(f"DESCRIBE FROM '{path}'").fetchall()}
    assert types == dict.fromkeys(["id", "label", "area_unit", "mass", "founded", "enwiki"], "VARCHAR") | {
        "classes": "VARCHAR[]",
        "population": "BIGINT",
        "area": "DECIMAL(38,3)",
        "height": "DECIMAL(38,9)",
        "born": "DATE",
        "year": "BIGINT",
        "lat": "DOUBLE",
        "counts": "BIGINT[]",
        "names": "VARCHAR[]",
    }
    table = pq.read_table(path)
    assert (table["area"].type, table["born"].type) == (pa.decimal128(38, 3), pa.date32())
    assert [tuple(row.values()) for row in table.to_pylist()] == duckdb.sql(f"FROM '{path}'").fetchall()
    first = table.slice(0, 3).to_pydict()
    assert table["label"].to_pylist() == list(awkward.LABELS.values())
    assert first["population"] == [9007199254740993, 5, None]
    assert first["area"] == [Decimal("0.1"), Decimal("-1234.567"), None]
    assert first["height"][0] == Decimal("12345678901234567890.123456789")
    assert first["mass"] == [awkward.HUGE, "3", None]
    assert first["born"] == [date(1952, 3, 11), date(1, 1, 1), None]
    assert first["founded"] == ["1952-03-11", "1952", "-13798499998/-13797499999"]
    assert first["year"] == [1952, 1952, None]
    assert first["lat"] == [1e-5, None, None]
    assert (first["counts"][1:], first["names"][2]) == ([[5, 7], []], ["a|b\\", "c"])
    recorded = pq.read_metadata(path).metadata
    assert recorded[b"wikimill.dumps"] == b"awkward.nt"
    (cited,) = json.loads(recorded[b"wikimill.inputs"])
    assert (cited["name"], cited["date"]) == ("awkward.nt", "2026-01-05T00:00:00Z")
    assert cited["bytes"] > 0
    assert cited["checksum"].startswith("xxh128-blocks-8M:")
    assert recorded[b"wikimill.dump_date"] == b"2026-01-05T00:00:00Z"
    assert b"--class Q515 --columns " + COLUMNS.encode() in recorded[b"wikimill.request"]


def test_a_table_without_rows_keeps_its_columns(store, tmp_path):
    run("extract", store, "--where", "P1082=1", "--columns", "id,P31", "-o", tmp_path / "none.parquet")
    table = pq.read_table(tmp_path / "none.parquet")
    assert (table.num_rows, table.column_names) == (0, ["id", "P31"])


def test_typed_formats_agree_with_json(generated, tmp_path):
    request = ("extract", generated, "--columns", "id,label,aliases,P31,P17.label,P1082:one,P625.lat:one,P577,enwiki")
    rows = [json.loads(line) for line in run(*request, "--format", "jsonl").stdout.split("\n")[:-1]]
    assert len(rows) > 1000
    for name, threads in (("a.parquet", 1), ("b.parquet", 3), ("t.sqlite", 3)):
        run(*request, "--threads", threads, "-o", tmp_path / name)
    assert (tmp_path / "a.parquet").read_bytes() == (tmp_path / "b.parquet").read_bytes()
    assert json.loads(json.dumps(pq.read_table(tmp_path / "a.parquet").to_pylist(), default=str)) == rows
    stored = sqlite3.connect(tmp_path / "t.sqlite").execute("SELECT * FROM t ORDER BY rowid").fetchall()
    for row, cells in zip(rows, stored, strict=True):
        pairs = zip(row.values(), cells, strict=True)
        assert [json.loads(cell) if isinstance(value, list) else cell for value, cell in pairs] == list(row.values())


@pytest.mark.parametrize("seed", range(3))
def test_parquet_pages_of_every_kind_read_back_with_true_statistics(seed, tmp_path):
    """Stretches of repeated, distinct and missing values take the columns in and out of their dictionaries."""
    chance, entity, direct = (
        random.Random(seed),
        "http://www.wikidata.org/entity/",
        "http://www.wikidata.org/prop/direct/",
    )
    spellings = {
        "P1": '"t{}é"',
        "P2": '"{}"^^xsd:decimal',
        "P3": '"{}.25"^^xsd:decimal',
        "P4": '"Point({}e-9 0)"^^geo:wktLiteral',
    }
    lines = [
        "@prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix geo: <http://www.opengis.net/ont/geosparql#> ."
    ]
    for start in range(1, 12_000, 1500):
        for name, spelling in spellings.items():
            spread, most = chance.choice([0, 3, 200, 10**9]), chance.choice([0, 1, 1, 3])
            for number in range(start, start + 1500):
                values = [
                    spelling.format(chance.randint(-spread, spread)) for _ in range(chance.randint(most // 3, most))
                ]
                lines += [f"<{entity}Q{number}> <{direct}{name}> {value} ." for value in values]
    (tmp_path / "dump.ttl").write_text("\n".join(lines), encoding="utf-8")
    run("convert", tmp_path / "dump.ttl", "-o", tmp_path / "wd")
    request = ("extract", tmp_path / "wd", "--columns", "id,P1,P2,P3,a=P1:first,b=P2:first,c=P3:first,d=P4.lon:first")
    rows = [json.loads(line) for line in run(*request, "--format", "jsonl").stdout.splitlines()]
    run(*request, "-o", path := tmp_path / "t.parquet")
    assert pq.read_table(path).to_pylist() == polars.read_parquet(path).to_dicts() == rows
    assert duckdb.read_parquet(str(path)).fetchall() == [tuple(row.values()) for row in rows]
    group = pq.read_metadata(path).row_group(0)
    for index, name in enumerate("abcd", start=4):
        values, found = [row[name] for row in rows if row[name] is not None], group.column(index).statistics
        assert found.null_count == len(rows) - len(values)
        if found.has_min_max or name in "bc":
            assert (found.min, found.max) == (min(values), max(values))
        assert duckdb.sql(f"SELECT count(*) FROM '{path}' WHERE {name} >= ?", params=[max(values)]).fetchall() != [(0,)]


def test_gdal_reads_geojson_back(generated, tmp_path):
    request = ("extract", generated, "--columns", "id,label,P625:first,lat=P625.lat:first,lon=P625.lon:first")
    rows = [json.loads(line) for line in run(*request, "--format", "jsonl").stdout.split("\n")[:-1]]
    run(*request, "-o", tmp_path / "map.geojson")
    about, table = pyogrio.read_arrow(tmp_path / "map.geojson")
    assert about["crs"] == "EPSG:4326"
    assert table.select(["id", "label"]).to_pylist() == [{"id": row["id"], "label": row["label"]} for row in rows]
    points = [wkb and struct.unpack("<xIdd", wkb) for wkb in table["wkb_geometry"].to_pylist()]
    assert points == [None if row["lat"] is None else (1, row["lon"], row["lat"]) for row in rows]
    assert any(points)


def test_parquet_spans_row_groups(tmp_path):
    count = 300_000
    claim = f'<{awkward.W}prop/direct/P1082> "+%d"^^<{awkward.XSD}decimal> .\n'
    (tmp_path / "many.nt").write_text("".join(f"{awkward.entity(n)} {claim % n}" for n in range(1, count + 1)))
    run("extract", tmp_path / "many.nt", "--columns", "id,P1082", "--threads", 2, "-o", tmp_path / "many.parquet")
    assert pq.read_metadata(tmp_path / "many.parquet").num_row_groups == 3
    expected = {"id": [f"Q{n}" for n in range(1, count + 1)], "P1082": [[n] for n in range(1, count + 1)]}
    assert pq.read_table(tmp_path / "many.parquet").to_pydict() == expected


def test_changed_rows_are_typed_by_both_stores(store, tmp_path):
    (tmp_path / "new.nt").write_text(awkward.text().replace("+" + awkward.HUGE, "+4"), encoding="utf-8")
    run("convert", tmp_path / "new.nt", "-o", tmp_path / "new")
    request = ("--where", "P2067>100", "--columns", "id,mass=P2067:one", "-o", tmp_path / "delta.parquet")
    run("extract", tmp_path / "new", "--changed-since", store, *request)
    assert pq.read_table(tmp_path / "delta.parquet").to_pylist() == [{"op": "delete", "id": "Q1", "mass": awkward.HUGE}]


def test_sqlite_has_exact_types(store, tmp_path):
    notes = run("extract", store, *CITIES, "-o", tmp_path / "cities.db").stderr
    assert "height is stored as text: Q1 has" in notes
    query = sqlite3.connect(tmp_path / "cities.db").execute
    assert query("SELECT name FROM pragma_table_info('cities') WHERE pk").fetchall() == [("id",)]
    assert [label for (label,) in query("SELECT label FROM cities ORDER BY id")] == list(awkward.LABELS.values())
    first = query("SELECT population, area, height, mass, lat, classes FROM cities WHERE id = 'Q1'").fetchone()
    assert first == (9007199254740993, 0.1, "12345678901234567890.123456789", awkward.HUGE, 1e-5, '["Q515","Q3957"]')
    assert query("SELECT founded, mass, lat FROM cities WHERE id = 'Q2'").fetchone() == ("1952", "3", None)
    assert dict(query("SELECT name, value FROM wikimill_metadata"))["dump_date"] == "2026-01-05T00:00:00Z"


def test_sqlite_keeps_what_is_not_its_own(store, tmp_path):
    path, spec = tmp_path / "mine.sqlite", tmp_path / "tables.toml"
    spec.write_text('[cities]\nclass = "Q515"\ncolumns = "id,label"\n[kinds]\ncolumns = "id,P31"\nexplode = "P31"\n')
    run("extract", store, "--spec", spec, "-o", path)
    database = sqlite3.connect(path)
    database.executescript("CREATE TABLE mine AS SELECT 7; CREATE INDEX by_label ON cities (label);")
    run("extract", store, "--spec", spec, "--limit", 2, "-o", path)
    assert "--table-name" in run("extract", store, "--columns", "id", "-o", path, code=1).stderr
    run("extract", store, "--columns", "a=id,A=label", "--table-name", "cities", "-o", path, code=1)
    counts = [database.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in ("cities", "kinds", "mine")]
    assert counts == [2, 3, 1]
    assert database.execute("SELECT tbl_name FROM sqlite_master WHERE name = 'by_label'").fetchall() == [("cities",)]

    (tmp_path / "notes.db").write_text("not a database, but dear to someone")
    assert "not a database" in run("extract", store, "--columns", "id", "-o", tmp_path / "notes.db", code=1).stderr
    assert (tmp_path / "notes.db").read_text() == "not a database, but dear to someone"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["mine.sqlite", "notes.db", "tables.toml"]


@pytest.fixture(scope="module")
def psql():
    """Runs SQL on a server of its own, which listens only on a socket in a fresh directory."""
    programs = Path(shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"))).resolve().parent
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as home:
        if user:
            shutil.chown(home, user)

        def server(program, *arguments):
            command = [programs / program, "-D", f"{home}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=home, stdout=subprocess.DEVNULL)

        def query(sql, data=None):
            command = ["psql", "-h", home, "-p", "5432", "-U", "test", "-XqAt", "-v", "ON_ERROR_STOP=1", "postgres"]
            script = ["-c", sql] if data is not None else []
            done = subprocess.run(command + script, input=data or sql.encode(), check=True, stdout=subprocess.PIPE)
            return done.stdout.decode().strip()

        server("initdb", "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8", "--locale=C")
        server("pg_ctl", "start", "-w", "-l", f"{home}/log", "-o", f"-c listen_addresses= -k {home} -p 5432")
        try:
            yield query
        finally:
            server("pg_ctl", "stop", "-m", "immediate")


def load(psql, store, path, *request):
    """Creates and fills the table that is named after `path`, and returns its key."""
    psql(run("extract", store, *request, "--ddl", "postgres", "-o", path).stdout)
    psql(f"COPY {path.stem} FROM STDIN WITH (HEADER)", path.read_bytes())
    return psql(
        f"SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = '{path.stem}'::regclass AND contype = 'p'"
    )


def test_tsv_loads_into_postgres(psql, store, tmp_path):
    assert load(psql, store, tmp_path / "cities.tsv", *CITIES) == "PRIMARY KEY (id)"
    rows = json.loads(psql("SELECT json_agg(cities ORDER BY id) FROM cities"), parse_float=Decimal)
    assert [row["label"] for row in rows] == list(awkward.LABELS.values())
    assert (rows[0]["mass"], rows[0]["population"]) == (Decimal(awkward.HUGE), 9007199254740993)
    assert (rows[2]["founded"], rows[2]["names"], rows[2]["born"]) == ("-13798499998/-13797499999", "a\\|b\\\\|c", None)
    types = psql("SELECT pg_typeof(mass), pg_typeof(born), pg_typeof(year), pg_typeof(lat) FROM cities LIMIT 1")
    assert types == "numeric|date|bigint|double precision"
    assert "dump_date: 2026-01-05" in psql("SELECT obj_description('cities'::regclass)")


def test_a_nul_does_not_break_the_load(psql, tmp_path: Path) -> None:
    dump = awkward.Dump()
    dump.label(1, "a\0b\x1b")
    (tmp_path / "nul.nt").write_text("\n".join(dump.lines) + "\n")
    load(psql, tmp_path / "nul.nt", tmp_path / "nul.tsv", "--columns", "id,label")
    assert json.loads(psql("SELECT to_json(label) FROM nul")) == "a\ufffdb\x1b"


def test_postgres_gets_the_key(psql, store, generated, tmp_path):
    wide = "id,label,description,aliases,P31.label,P1082:one,P2046:one,P569:one,P625.lon:one,enwiki"
    assert (
        load(psql, generated, tmp_path / "linked.tsv", "--key", "enwiki", "--columns", wide) == "PRIMARY KEY (enwiki)"
    )
    assert int(psql("SELECT count(*) FROM linked")) == (tmp_path / "linked.tsv").read_bytes().count(b"\n") - 1 > 0
    bridge = ("--columns", "id,kind=P31", "--explode", "kind")
    assert load(psql, store, tmp_path / "bridge.tsv", *bridge) == "PRIMARY KEY (id, kind)"


def test_names_stay_names_in_postgres(psql, store):
    name = 'x"); DROP TABLE y; \\q\n--'
    request = ("--where", r"""label!="it's \\" """, "--columns", "a\"b'=id", "--table-name", name)
    psql(run("extract", store, *request, "--ddl", "postgres").stdout)
    assert (
        json.loads(
            psql(
                "SELECT to_json(attrelid::regclass) FROM pg_attribute WHERE attname = 'a\"b''' ORDER BY attrelid LIMIT 1"
            )
        )
        == '"' + name.replace('"', '""') + '"'
    )
    assert "xmin" in run("extract", store, "--columns", "xmin=id", "--ddl", "postgres", code=1).stderr


@pytest.fixture(scope="module")
def chromium():
    with browsing.chromium() as browser:
        yield browser


@pytest.mark.parametrize("source", ["store", "dump"])
def test_report_in_a_browser(chromium, source, request, tmp_path):
    page, columns = tmp_path / "report.html", "id,classes=P31,population=P1082:one,area=P2046"
    table = ("--class", "Q515", "--columns", columns, "-o", tmp_path / "cities.csv")
    run("extract", request.getfixturevalue(source), *table, "--report", page)
    chromium.get(page.as_uri())

    def texts(selector):
        return [element.text for element in chromium.find_elements(By.CSS_SELECTOR, selector)]

    assert chromium.title == "Quality of cities"
    assert not texts("script, img, link, iframe, td b")
    # No link, redirects, label and title, shared labels, several values, mixed units.
    assert texts("nav b") == ["4", "1", "2", "2", "2", "1"]
    for summary in chromium.find_elements(By.TAG_NAME, "summary"):
        summary.click()
    assert {awkward.LABELS[5], "<b>bold</b>", "kept 5 of 5 | 7"} <= set(texts("bdi"))
    assert texts(".path") == ["Path: city Q515 › town Q3957 › ship Q11446"]
    assert texts("#classes-0 + p + table .number:not(.muted)") == ["8", "3", "3"]
    bars = chromium.find_elements(By.CSS_SELECTOR, "#fill-0 + p + table .bar i")
    assert [round(4 * bar.rect["width"] / bars[0].rect["width"]) for bar in bars] == [4, 4, 1, 1]
    links = {link.get_dom_attribute("href") for link in chromium.find_elements(By.CSS_SELECTOR, "table a")}
    assert {"https://www.wikidata.org/wiki/Q1", "https://en.wikipedia.org/wiki/Greeting"} <= links
    assert all(link.startswith("https://") for link in links)


def test_report_shows_the_rows_that_the_key_left_out(chromium, store, tmp_path):
    run("extract", store, "--class", "Q515", "--key", "enwiki", "--columns", "enwiki", "--report", tmp_path / "r.html")
    chromium.get((tmp_path / "r.html").as_uri())
    assert chromium.find_element(By.CSS_SELECTOR, "#unlinked-0 + p + p").text == "4 of 8 (50.0%)."
    samples = chromium.find_elements(By.CSS_SELECTOR, "#unlinked-0 + p + p + table small")
    assert [sample.text for sample in samples] == ["Q2", "Q3", "Q4", "Q8"]


def test_a_postgres_table_stays_equal_to_a_full_extract_through_updates(psql, tmp_path):
    store, loaded, wikidata = tmp_path / "wd", tmp_path / "loaded", Wikidata()
    rng, request = started(tmp_path, wikidata, 1), ["--class", "Q1", "--columns", "id,label,mayor=P6.label,enwiki"]
    load(psql, store, tmp_path / "towns.tsv", *request)
    manual = (Path(__file__).resolve().parents[2] / "docs" / "updating.md").read_text()
    refresh = manual.split("```sql\n")[1].split("```")[0].replace("cities", "towns")
    for _ in range(8):
        subprocess.run(["cp", "-al", store, loaded], check=True)
        seen = len(wikidata.events)
        for _ in range(6):
            change(wikidata, rng)
        lines = [event.state or {"id": event.entity, "missing": ""} for event in wikidata.events[seen:]]
        (tmp_path / "edits.json").write_text("".join(json.dumps(line) + "\n" for line in lines))
        run("update", store, tmp_path / "edits.json")
        run("extract", store, "--changed-since", loaded, *request, "-o", tmp_path / "changes.tsv")
        psql(refresh.replace("changes.tsv", str(tmp_path / "changes.tsv")))
        shutil.rmtree(loaded)
        run("extract", store, *request, "--no-header", "-o", tmp_path / "whole.tsv")
        assert sorted(psql("COPY towns TO STDOUT").split("\n")) == sorted(
            (tmp_path / "whole.tsv").read_text().splitlines()
        )
