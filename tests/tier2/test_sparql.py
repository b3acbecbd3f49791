"""Tables from real dumps equal what SPARQL gives in Oxigraph."""

import bz2
import functools
import gzip
import json
import os
import subprocess
from decimal import Decimal
from pathlib import Path

import pyoxigraph
import pytest

DATA = Path(__file__).resolve().parents[3] / "shared" / "data" / "rdf"
FULL, TURTLE, OLD, TRUTHY = "entities.nt.bz2", "entities.ttl.bz2", "Q12214-2018.ttl.gz", "truthy-2018-head.nt.gz"
W = "http://www.wikidata.org/"
PREFIXES = f"""
PREFIX wd: <{W}entity/> PREFIX wdt: <{W}prop/direct/> PREFIX p: <{W}prop/> PREFIX ps: <{W}prop/statement/>
PREFIX psv: <{W}prop/statement/value/> PREFIX psn: <{W}prop/statement/value-normalized/>
PREFIX pq: <{W}prop/qualifier/> PREFIX pqv: <{W}prop/qualifier/value/> PREFIX wikibase: <http://wikiba.se/ontology#>
PREFIX schema: <http://schema.org/> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX skos: <http://www.w3.org/2004/02/skos/core#> PREFIX owl: <http://www.w3.org/2002/07/owl#>
"""
EVERY = f'?s ?any [] FILTER(STRSTARTS(STR(?s), "{W}entity/") && !CONTAINS(STR(?s), "statement/")) MINUS {{ ?s owl:sameAs [] }}'
HUMANS = "?s p:P31 [ ps:P31/wdt:P279* wd:Q5 ; wikibase:rank ?kind ] FILTER(?kind != wikibase:DeprecatedRank)"


def item(predicate, source="?s", target="?v"):
    """A step to an entity, following a merged id."""
    first = f"{target}0"
    return f"""{source} {predicate} {first} FILTER isIRI({first})
        OPTIONAL {{ {first} owl:sameAs {target}1 }} BIND(COALESCE({target}1, {first}) AS {target})"""


def term(predicate, languages, source="?s"):
    def has(language, value):
        return f'{source} {predicate} {value} FILTER(LANG({value}) = "{language}")'

    def choice(index):
        earlier = " ".join(f"FILTER NOT EXISTS {{ {has(other, '?w')} }}" for other in languages[:index])
        smaller = f"FILTER NOT EXISTS {{ {has(languages[index], '?w')} FILTER(STR(?w) < STR(?v)) }}"
        return f"{{ {has(languages[index], '?v')} {earlier} {smaller} }}"

    return " UNION ".join(map(choice, range(len(languages))))


def label(source="?s", languages=("en", "mul")):
    return term("rdfs:label", languages, source)


def link(host, source="?s", article="?v"):
    return f"{article} schema:about {source} ; schema:isPartOf <https://{host}/> ."


def best(name):
    return f"?s p:{name} ?st . ?st a wikibase:BestRank ."


def date(node):
    return f"""{node} ?n . ?n wikibase:timeValue ?t ; wikibase:timePrecision ?precision .
        BIND(SUBSTR(STR(?t), 1, IF(?precision >= 11, 10, IF(?precision = 10, 7, 4))) AS ?v)"""


def quantity(name, part, family="psv"):
    return f"{best(name)} ?st {family}:{name}/wikibase:quantity{part} ?v"


def coordinate(group):
    return f'?s wdt:P625 ?point BIND(xsd:double(REPLACE(STR(?point), "^Point.(.*) (.*).$", "${group}")) AS ?v)'


LINKS = {"enwiki": link("en.wikipedia.org"), "jawiki": link("ja.wikipedia.org")}
TABLES = {
    "labels": (FULL, [], EVERY, {"label": label(), "description": term("schema:description", ["en", "mul"])}),
    "language chain": (FULL, ["--lang", "de,fr,en"], EVERY, {"label": label(languages=["de", "fr", "mul", "en"])}),
    "one language": (FULL, [], EVERY, {"label@ja": label(languages=["ja", "mul"]), "aliases": '?s skos:altLabel ?v FILTER(LANG(?v) IN ("en", "mul"))'}),
    "classes": (FULL, [], EVERY, {"P31": item("wdt:P31"), "P279": item("wdt:P279")}),
    "humans": (FULL, ["--class", "Q5"], HUMANS, {"P27": item("wdt:P27"), **LINKS}),
    "humans from Turtle": (TURTLE, ["--class", "Q5"], HUMANS, {"P106": item("wdt:P106"), **LINKS}),
    "steps": (FULL, ["--class", "Q5"], HUMANS, {f"{name}.label": f"{item(f'wdt:{name}', target='?o')} {{ {label('?o')} }}" for name in ("P19", "P106")}),
    "step to a link": (FULL, [], EVERY, {"P31.enwiki": item("wdt:P31", target="?o") + link("en.wikipedia.org", "?o")}),
    "other sites": (FULL, [], EVERY, {"enwikiquote": link("en.wikiquote.org"), "commonswiki": link("commons.wikimedia.org"), "simplewiki": link("simple.wikipedia.org"), "be_x_oldwiki": link("be-tarask.wikipedia.org")}),
    "titles and badges": (FULL, [], EVERY, {"dewiki.title": link("de.wikipedia.org", article="?a") + "?a schema:name ?v", "enwiki.badges": link("en.wikipedia.org", article="?a") + "?a wikibase:badge ?v"}),
    "key": (FULL, ["--key", "jawiki"], link("ja.wikipedia.org", article="?a"), LINKS),
    "dates": (FULL, [], EVERY, {f"{name}.gregorian": best(name) + date(f"?st psv:{name}") for name in ("P569", "P570", "P571")}),
    "date parts": (FULL, [], EVERY, {"P569.precision": best("P569") + "?st psv:P569/wikibase:timePrecision ?v", "P569.calendar": best("P569") + "?st psv:P569/wikibase:timeCalendarModel ?v"}),
    "quantities": (FULL, [], EVERY, {"P2048.amount": quantity("P2048", "Amount"), "P2048.unit": quantity("P2048", "Unit"), "P2048.si": quantity("P2048", "Amount", "psn")}),
    "coordinates": (FULL, [], EVERY, {"P625.lon": coordinate(1), "P625.lat": coordinate(2)}),
    "text and media": (FULL, [], EVERY, {name: f"?s wdt:{name} ?v" for name in ("P214", "P18", "P856", "P1559")}),
    "qualifiers": (FULL, [], EVERY, {"P69/P512": best("P69") + item("pq:P512", "?st"), "P39/P580.gregorian": best("P39") + date("?st pqv:P580")}),
    "all ranks": (FULL, ["--ranks", "all"], EVERY, {name: f"?s p:{name} ?st . ?st wikibase:rank ?rank FILTER(?rank != wikibase:DeprecatedRank) {item(f'ps:{name}', '?st')}" for name in ("P19", "P106", "P31")}),
    "conditions": (FULL, ["--where", "(P27=Q145 or P569<1900) and enwiki"], "{ ?s wdt:P27 wd:Q145 } UNION { ?s wdt:P569 ?d FILTER(YEAR(?d) < 1900) }" + link("en.wikipedia.org", article="?a"), {"label": label()}),
    "negation": (FULL, ["--where", "P31 and not P570"], "?s wdt:P31 ?c FILTER isIRI(?c) MINUS { ?s wdt:P570 [] }", {"P31": item("wdt:P31")}),
    "old ontology": (OLD, ["--where", "P31"], "?s wdt:P31 []", {"label": label(), "P31.label": f"{item('wdt:P31', target='?o')} {{ {label('?o')} }}"}),
    "truthy": (TRUTHY, [], EVERY, {"label": label(), "P17": item("wdt:P17"), "P1082": "?s wdt:P1082 ?v", "P571.raw": "?s wdt:P571 ?v"}),
}  # fmt: skip


@functools.cache
def oxigraph(name):
    text = (bz2 if name.endswith(".bz2") else gzip).decompress((DATA / name).read_bytes())
    store = pyoxigraph.Store()
    store.load(text, pyoxigraph.RdfFormat.TURTLE, lenient=True)
    return store


def select(name, variables, pattern):
    query = f"{PREFIXES} PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> SELECT DISTINCT {variables} {{ {pattern} }}"
    return [[plain(value) for value in solution] for solution in oxigraph(name).query(query)]


def plain(value):
    if isinstance(value, pyoxigraph.Literal) and value.datatype.value.endswith(("#decimal", "#integer", "#double")):
        return Decimal(value.value)
    return None if isinstance(value, pyoxigraph.BlankNode | None) else value.value.removeprefix(f"{W}entity/")


@pytest.mark.parametrize("table", TABLES)
def test_table_equals_sparql(table, tmp_path):
    name, options, rows_pattern, columns = TABLES[table]
    if not DATA.exists():
        assert "WIKIMILL_REQUIRE_SHARED" not in os.environ
        pytest.skip("needs ../shared/data/rdf")

    def wikimill(*arguments):
        return subprocess.run(
            [os.environ["WIKIMILL"], *arguments], cwd=tmp_path, check=True, stdout=subprocess.PIPE
        ).stdout

    request = [*options, "--columns", ",".join(["id", *columns]), "--format", "jsonl"]
    wikimill("convert", DATA / name, "-o", "wd")
    lines = wikimill("extract", "wd", *request)
    assert wikimill("extract", DATA / name, *request) == lines
    rows = {row["id"]: row for row in (json.loads(line, parse_float=Decimal) for line in lines.splitlines())}
    assert sorted(rows) == sorted(entity for (entity,) in select(name, "?s", rows_pattern))

    for column, pattern in columns.items():
        expected = {
            (entity, value) for entity, value in select(name, "?s ?v", pattern) if entity in rows and value is not None
        }
        cells = {
            entity: row[column] if isinstance(row[column], list) else [row[column]] for entity, row in rows.items()
        }
        assert {(entity, value) for entity, cell in cells.items() for value in cell if value is not None} == expected, (
            column
        )
        assert expected, f"{column} is empty, which proves nothing"
