"""Long tables of real entities equal what SPARQL gives in Oxigraph, and every reader finds the same rows."""

import csv
import gzip
import io
import json
import os
import sqlite3
import subprocess
import sys
from collections import Counter
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import polars
import pyarrow.parquet as pq
import pytest
from pyspark.sql import SparkSession
from test_sparql import DATA, FULL, TURTLE, W, select

KINDS = ["terms", "sitelinks", "claims", "statements", "redirects", "titles"]
Row = dict[str, Any]


def run(*arguments: object) -> str:
    done = subprocess.run([os.environ["WIKIMILL"], *map(str, arguments)], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def long(source: Path, kind: str, *options: object, number: type = float) -> list[Row]:
    lines = run("extract", source, "--long", kind, "--format", "jsonl", *options).split("\n")[:-1]
    return [json.loads(line, parse_float=number) for line in lines]


def cells(rows: list[Row], *names: str) -> Counter[tuple[Any, ...]]:
    return Counter(tuple(row[name] for name in names) for row in rows)


def solutions(variables: str, pattern: str) -> Counter[tuple[Any, ...]]:
    found = Counter(map(tuple, select(FULL, variables, pattern)))
    assert found, "an empty answer proves nothing"
    return found


@pytest.fixture(scope="module")
def real(tmp_path_factory: pytest.TempPathFactory) -> Path:
    if not DATA.exists():
        assert "WIKIMILL_REQUIRE_SHARED" not in os.environ
        pytest.skip("needs ../shared/data/rdf")
    run("convert", DATA / FULL, "-o", store := tmp_path_factory.mktemp("real") / "wd")
    return store


@pytest.fixture(scope="module")
def generated(tmp_path_factory: pytest.TempPathFactory) -> Path:
    work = tmp_path_factory.mktemp("generated")
    run("generate", "--entities", 2000, "-o", work / "dump.nt")
    run("convert", work / "dump.nt", "-o", work / "wd")
    return work / "wd"


ENTITY = f'FILTER(STRSTARTS(STR(?s), "{W}entity/")) FILTER NOT EXISTS {{ ?s owl:sameAs [] }}'


def named(predicate: str, family: str, name: str = "?p") -> str:
    """Binds the property of a predicate of one family."""
    prefix = f"{W}prop/{family}"
    return f'FILTER(STRSTARTS(STR({predicate}), "{prefix}P")) BIND(STRAFTER(STR({predicate}), "{prefix}") AS {name})'


# The type and the value of ?o. Dates are tested apart, and Oxigraph respells numbers.
SPELLED = f"""OPTIONAL {{ ?o owl:sameAs ?target }}
    BIND(IF(isBlank(?o) || isIRI(?o) && CONTAINS(STR(?o), "/genid/"), "unknown",
        IF(isIRI(?o), IF(STRSTARTS(STR(?o), "{W}entity/"), "entity", "url"), IF(LANG(?o) != "", "text",
        IF(STRENDS(STR(DATATYPE(?o)), "#decimal"), "quantity", IF(DATATYPE(?o) = <http://www.w3.org/2001/XMLSchema#dateTime>, "time",
        IF(CONTAINS(STR(DATATYPE(?o)), "wkt"), "coordinate", "string")))))) AS ?type)
    BIND(IF(?type IN ("unknown", "time"), ?absent, COALESCE(?target, ?o)) AS ?v)"""


def comparable(rows: list[Row]) -> list[Row]:
    def value(row: Row) -> object:
        return Decimal(row["value"]) if row["type"] == "quantity" else None if row["type"] == "time" else row["value"]

    return [row | {"value": value(row)} for row in rows]


def test_terms_equal_sparql(real: Path) -> None:
    kinds = 'VALUES (?p ?kind) { (rdfs:label "label") (schema:description "description") (skos:altLabel "alias") }'
    pattern = f"{kinds} ?s ?p ?text {ENTITY} BIND(LANG(?text) AS ?language)"
    names = ("id", "kind", "language", "text")
    assert cells(long(real, "terms"), *names) == solutions("?s ?kind ?language ?text", pattern)
    narrowed = solutions("?s ?kind ?language ?text", f'{pattern} FILTER(?language IN ("de", "zh-hans"))')
    assert cells(long(real, "terms", "--lang", "de,zh-Hans"), *names) == narrowed


def test_sitelinks_titles_and_redirects_equal_sparql(real: Path) -> None:
    links, pattern = long(real, "sitelinks"), "?url schema:about ?s ; schema:isPartOf ?wiki ; schema:name ?title ."
    assert cells(links, "id", "title", "url") == solutions("?s ?title ?url", pattern)
    badges = Counter((row["url"], badge) for row in links for badge in row["badges"])
    assert badges == solutions("?url ?badge", "?url wikibase:badge ?badge")
    english = solutions("?s ?title", f"{pattern} FILTER(?wiki = <https://en.wikipedia.org/>)")
    assert cells(long(real, "titles", "--site", "enwiki"), "id", "title") == english
    assert cells(long(real, "titles"), "id", "site", "title") == cells(links, "id", "site", "title")
    assert cells(long(real, "redirects"), "id", "target") == solutions("?s ?target", "?s owl:sameAs ?target")


def test_claims_equal_sparql(real: Path) -> None:
    # One entity of the file has statements whose `wdt:` triples are missing.
    direct, simple = named("?direct", "direct/"), named("?simple", "statement/")
    best = f"{{ ?s ?direct ?o {direct} }} UNION {{ ?s ?link [ a wikibase:BestRank ; ?simple ?o ] {simple} }}"
    known = f"{{ {best} }} {ENTITY} {SPELLED}"
    # RDF spells "no value" alike for a statement and for its qualifiers.
    is_main = 'FILTER(STRAFTER(STR(?link), "prop/") = STRAFTER(STR(?class), "novalue/"))'
    none = f"""{{ ?s a ?class }} UNION {{ ?s ?link [ a wikibase:BestRank, ?class ] {is_main} }}
        {named("?class", "novalue/")} {ENTITY} FILTER(!CONTAINS(STR(?s), "statement")) BIND("none" AS ?type)"""
    rows = long(real, "claims")
    expected = solutions("?s ?p ?type ?v", f"{{ {known} }} UNION {{ {none} }}")
    assert set(cells(comparable(rows), "id", "property", "type", "value")) == set(expected)
    assert max(cells(rows, "id", "property", "type", "value").values()) == 1


def test_statements_and_qualifiers_equal_sparql(real: Path) -> None:
    rows = [row | {"statement": "statement/" + row["statement"].replace("$", "-")} for row in long(real, "statements")]
    ranks = 'VALUES (?r ?rank) { (wikibase:PreferredRank "preferred") (wikibase:NormalRank "normal") (wikibase:DeprecatedRank "deprecated") }'
    pattern = f"?s ?link ?st . ?st wikibase:rank ?r {ranks} {named('?link', '')}"
    assert cells(rows, "id", "statement", "property", "rank") == solutions("?s ?st ?p ?rank", pattern)

    qualifiers = [qualifier | {"statement": row["statement"]} for row in rows for qualifier in row["qualifiers"]]
    for found, family in [(rows, "statement/"), (qualifiers, "qualifier/")]:
        values = comparable([row for row in found if row["type"] != "none"])
        expected = solutions("?st ?p ?type ?v", f"?st ?simple ?o {named('?simple', family)} {SPELLED}")
        assert set(cells(values, "statement", "property", "type", "value")) == set(expected)
        for part, predicate in [("unit", "quantityUnit"), ("calendar", "timeCalendarModel"), ("globe", "geoGlobe")]:
            pattern = f"?st ?full [ wikibase:{predicate} ?v ] {named('?full', family + 'value/')}"
            with_part = [row for row in found if row[part] is not None]
            assert set(cells(with_part, "statement", "property", part)) == set(
                map(tuple, select(FULL, "?st ?p ?v", pattern))
            )


@pytest.mark.parametrize("name", ["P569", "P571", "P2048", "P8687", "P625", "P1448", "P18"])
def test_values_and_parts_are_spelled_as_in_ordinary_columns(real: Path, name: str) -> None:
    rows = long(real, "statements", "--property", name, "--ranks", "best", number=Decimal)
    parts = {
        "time": ["year", "precision", "calendar"],
        "quantity": ["amount", "unit", "lower", "upper"],
        "coordinate": ["lat", "lon", "globe", "precision"],
        "text": ["language"],
    }.get(rows[0]["type"], [])
    for part in ["value", *parts]:
        path = name if part == "value" else f"{name}.{part}"
        lines = run("extract", real, "--columns", f"id,v={path}", "--where", name, "--format", "jsonl").splitlines()
        ordinary = [json.loads(line, parse_float=Decimal) for line in lines]
        expected = {(row["id"], str(member).lower()) for row in ordinary for member in row["v"]}
        assert {(row["id"], str(row[part]).lower()) for row in rows if row[part] is not None} == expected, part
    claims = long(real, "claims", "--property", name)
    assert set(cells(claims, "id", "type", "value")) == set(cells(rows, "id", "type", "value"))
    assert claims == [row for row in long(real, "claims") if row["property"] == name]


@pytest.mark.parametrize("kind", KINDS)
def test_a_dump_gives_what_its_store_gives(real: Path, kind: str, tmp_path: Path) -> None:
    assert long(DATA / TURTLE, kind, "--temp-dir", tmp_path) == long(real, kind)


@pytest.mark.usefixtures("real")
@pytest.mark.parametrize("kind", ["terms", "sitelinks", "claims", "statements"])
def test_json_and_rdf_give_the_same_rows(kind: str, tmp_path: Path) -> None:
    entities = ["Q1", "Q42", "Q8413", "Q53713", "Q182397", "P17", "P625"]
    (tmp_path / "ids.txt").write_text("\n".join(entities))
    tables = []
    for syntax in ["json", "ttl"]:
        texts = [gzip.decompress((DATA.parent / "pairs" / f"{name}.{syntax}.gz").read_bytes()) for name in entities]
        (dump := tmp_path / f"dump.{syntax}").write_bytes(b"\n".join(texts))
        tables.append(long(dump, kind, "--ids", tmp_path / "ids.txt", "--temp-dir", tmp_path))
    assert tables[0] == tables[1]
    assert {row["id"] for row in tables[0]} >= {"Q1", "Q42"}


@pytest.mark.parametrize("kind", KINDS)
def test_every_format_and_reader_gives_the_same_rows(generated: Path, kind: str, tmp_path: Path) -> None:
    rows = long(generated, kind)
    assert rows
    for name, options in [("a.parquet", ["--threads", 1]), ("b.parquet", ["--threads", 3]), ("t.sqlite", [])]:
        run("extract", generated, "--long", kind, "-o", tmp_path / name, *options)
    assert (tmp_path / "a.parquet").read_bytes() == (tmp_path / "b.parquet").read_bytes()
    assert pq.read_table(tmp_path / "a.parquet").to_pylist() == rows
    assert polars.read_parquet(tmp_path / "a.parquet").to_dicts() == rows
    assert duckdb.read_parquet(str(tmp_path / "a.parquet")).fetchall() == [tuple(row.values()) for row in rows]

    stored = [
        dict(zip(rows[0], row, strict=True))
        for row in sqlite3.connect(tmp_path / "t.sqlite").execute("SELECT * FROM t")
    ]
    lists = [name for name in ("qualifiers", "badges") if name in rows[0]]
    assert [row | {name: json.loads(row[name]) for name in lists} for row in stored] == rows
    flat = list(csv.DictReader(io.StringIO(run("extract", generated, "--long", kind, "--verbatim"), newline="")))
    assert [row["id"] for row in flat] == [row["id"] for row in rows]
    if kind == "statements":
        assert [json.loads(row["qualifiers"]) for row in flat] == [row["qualifiers"] for row in rows]

    run("extract", generated, "--long", kind, "--limit", 0, "-o", tmp_path / "none.parquet")
    assert pq.read_table(tmp_path / "none.parquet").schema == pq.read_table(tmp_path / "a.parquet").schema


def test_parts_keep_to_their_size_and_spark_reads_them(generated: Path, tmp_path: Path) -> None:
    run("extract", generated, "--long", "statements", "--split-size", "400kB", "-o", tmp_path / "parts")
    parts, rows = sorted((tmp_path / "parts").iterdir()), long(generated, "statements")
    assert len(parts) > 2
    assert all(part.stat().st_size <= 400_000 for part in parts)
    assert [row for part in parts for row in pq.read_table(part).to_pylist()] == rows

    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost", "PYSPARK_PYTHON": sys.executable}
    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    with builder.config("spark.local.dir", str(tmp_path)).getOrCreate() as spark:
        found = [row.asDict(recursive=True) for row in spark.read.parquet(str(tmp_path / "parts")).collect()]
    assert {row["statement"]: row for row in found} == {row["statement"]: row for row in rows}
