"""Real entities in a store and in Oxigraph, set up like Wikidata's query service, and a way to compare the answers."""

import bz2
import csv
import functools
import gzip
import itertools
import json
import math
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import pytest
from json_to_rdf import ENTITY, entity_triples
from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, Store
from serving import WIKIMILL
from test_sparql import DATA, FULL, W
from test_sparql import PREFIXES as COMMON_PREFIXES

SHARED = DATA.parents[1]
GEOF = "http://www.opengis.net/def/function/geosparql/"
PREFIXES = f"""{COMMON_PREFIXES}
PREFIX wds: <{W}entity/statement/> PREFIX wdv: <{W}value/> PREFIX wdno: <{W}prop/novalue/>
PREFIX data: <https://www.wikidata.org/wiki/Special:EntityData/> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
PREFIX geo: <http://www.opengis.net/ont/geosparql#> PREFIX geof: <{GEOF}> PREFIX hop: <https://example.org/hop/>
"""
LABEL_SERVICE = 'SERVICE wikibase:label { bd:serviceParam wikibase:language "en,mul". }'
# The head of the 2015 dump has two films but stops before their directors, who are added as empty items.
DIRECTORS = ["Q51559", "Q74428", "Q2778106"]

Row = tuple[str | Decimal | None, ...]


@dataclass
class Input:
    dump: Path
    store: Path
    graph: Store

    @functools.cached_property
    def labels(self) -> dict[NamedNode, Literal]:
        query = 'SELECT ?s ?label { ?s rdfs:label ?label FILTER(LANG(?label) IN ("en", "mul")) }'
        # The last one stays, and `en` goes before `mul`.
        return dict(self.graph.query(f"{PREFIXES} {query} ORDER BY DESC(LANG(?label)) DESC(STR(?label))"))

    def update(self, request: str) -> None:
        self.graph.update(PREFIXES + request)

    def ask(self, query: str) -> list[tuple]:
        """Runs SPARQL with the query service's prefixes, label service and functions."""
        names = sorted(set(re.findall(r"\?(\w+)Label\b", query)))
        query = query.replace(LABEL_SERVICE, "".join(f"BIND(wikibase:label(?{it}) AS ?{it}Label) " for it in names))
        functions = {
            NamedNode("http://wikiba.se/ontology#label"): self.labels.get,
            NamedNode("http://wikiba.se/ontology#isSomeValue"): lambda value: Literal(isinstance(value, BlankNode)),
            NamedNode(f"{GEOF}distance"): distance,
        }
        return [tuple(row) for row in self.graph.query(PREFIXES + query, custom_functions=functions)]


def distance(*points: Literal) -> Literal | None:
    """Kilometres along a great circle, to the metre. Points on other globes have none."""
    vectors = []
    for point in points:
        if not (found := re.fullmatch(r"Point\((\S+) (\S+)\)", point.value)):
            return None
        longitude, latitude = (math.radians(float(degrees)) for degrees in found.groups())
        radius = math.cos(latitude)
        vectors.append((radius * math.cos(longitude), radius * math.sin(longitude), math.sin(latitude)))
    return Literal(round(2 * 6371.0088 * math.asin(math.dist(*vectors) / 2), 3))


def graph_of(turtle: bytes) -> Store:
    graph = Store()
    graph.load(turtle, RdfFormat.TURTLE, lenient=True)
    # A dump says these of a separate node, and the query service of the entity.
    graph.update(f"""{PREFIXES} INSERT {{ ?entity ?field ?value }} WHERE {{
        ?data a schema:Dataset ; schema:about ?entity ; ?field ?value
        FILTER(?field IN (wikibase:sitelinks, schema:version, schema:dateModified)) }} ;
        DELETE {{ ?data ?field ?value }} WHERE {{ ?data a schema:Dataset ; ?field ?value }}""")
    return graph


def pairs(syntax: str) -> bytes:
    paths = sorted(SHARED.glob(f"data/pairs/*.{syntax}.gz"))
    return b"".join(gzip.decompress(path.read_bytes()) + b"\n" for path in paths)


def without_stubs(graph: Store) -> Store:
    """An entity's Turtle also names and labels the entities that it mentions, which its JSON does not."""
    graph.update(f"""{PREFIXES} DELETE {{ ?stub ?predicate ?value }} WHERE {{
        VALUES ?type {{ wikibase:Item wikibase:Property <http://www.w3.org/ns/lemon/ontolex#LexicalEntry> }}
        ?stub a ?type MINUS {{ ?stub schema:version [] }} ?stub ?predicate ?value }}""")
    return graph


def head_of_2015() -> tuple[bytes, bytes]:
    """As JSON and as Turtle."""
    entities = json.loads(bz2.decompress((SHARED / "data/json/2015-1000-entities.json.bz2").read_bytes()))
    entities += [{"type": "item", "id": director, "labels": {}, "claims": {}} for director in DIRECTORS]
    with (SHARED / "reference/sites.tsv").open(encoding="utf-8") as lines:
        table = csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t")
        sites = {site["site_id"]: (site["host"], site["in_language"]) for site in table}
    # The list lacks the Moldovan Wikipedia, which was deleted after 2015.
    sites["mowiki"] = ("mo.wikipedia.org", "mo")
    triples = (triple for entity in entities for triple in entity_triples(entity, sites))
    return "\n".join([*map(json.dumps, entities), ""]).encode(), "\n".join([PREFIXES, *triples, ""]).encode()


@functools.cache
def work_directory() -> tempfile.TemporaryDirectory:
    """It is removed when the tests end."""
    return tempfile.TemporaryDirectory()


@functools.cache
def inputs() -> dict[str, Input]:
    if not DATA.exists():
        assert "WIKIMILL_REQUIRE_SHARED" not in os.environ
        pytest.skip("needs ../shared/data")
    work, found = Path(work_directory().name), {}
    entities, (old_json, old_turtle) = bz2.decompress((DATA / FULL).read_bytes()), head_of_2015()
    old_graph = graph_of(old_turtle)
    for name, text, graph in [
        ("entities.nt", entities, graph_of(entities)),
        ("pairs.ttl", pairs("ttl"), graph_of(pairs("ttl"))),
        ("pairs.json", pairs("json"), without_stubs(graph_of(pairs("ttl")))),
        ("2015.json", old_json, old_graph),
        ("2015.ttl", old_turtle, old_graph),
    ]:
        (work / name).mkdir()
        found[name] = Input(work / name / name, work / name / "wd", graph)
        found[name].dump.write_bytes(text)
        wikimill(found[name], "convert", name, "-o", "wd").check_returncode()
    return found


def wikimill(source: Input, *arguments: str) -> subprocess.CompletedProcess[str]:
    """Runs where the input's store is called `wd`."""
    command = [Path(shutil.which(WIKIMILL)).resolve(), *arguments]
    return subprocess.run(command, cwd=source.store.parent, capture_output=True, encoding="utf-8", check=False)


def json_rows(output: str) -> list[list]:
    return [list(json.loads(line, parse_float=Decimal).values()) for line in output.split("\n") if line]


def plain(term: NamedNode | BlankNode | Literal | None) -> str | Decimal | None:
    """A term as a table shows it. An unknown value is an empty cell."""
    if isinstance(term, BlankNode | None):
        return None
    if isinstance(term, Literal) and term.datatype.value.endswith(("#decimal", "#integer", "#double")):
        return Decimal(term.value)
    return term.value.removeprefix(ENTITY)


def first_instant(cell: str | None) -> str | None:
    """SPARQL gives a year, a month or a day as its first instant."""
    if cell is None or not (date := re.fullmatch(r"(-?\d{4,})(-\d\d)?(-\d\d)?", cell)):
        return cell
    return "".join(date.groups("-01")) + "T00:00:00Z"


def flatten(table: list[list], solutions: list[tuple]) -> set[Row]:
    """A row for each combination of the members of a row's lists, which is how SPARQL gives several values."""
    dates = {
        column
        for solution in solutions
        for column, term in enumerate(solution)
        if isinstance(term, Literal) and term.datatype.value.endswith("#dateTime")
    }
    return {
        tuple(first_instant(value) if column in dates else value for column, value in enumerate(values))
        for row in table
        for values in itertools.product(*((cell or [None]) if isinstance(cell, list) else [cell] for cell in row))
    }


def assert_same_answers(query: str, arguments: list[str], read: Callable[[str], list[list]] = json_rows) -> None:
    """The command must give the query's rows on every input, and some input must have rows."""
    answered = []
    for name, source in inputs().items():
        solutions, done = source.ask(query), wikimill(source, *arguments)
        if (lacking := re.search(r"never mentions (Q\d+) as a class", done.stderr)) and not solutions:
            assert not source.ask(f"SELECT * {{ ?entity ps:P31|ps:P279 wd:{lacking[1]} }}"), name
            continue
        assert done.returncode == 0, f"{name}: {done.stderr}"
        assert flatten(read(done.stdout), solutions) == {tuple(map(plain, row)) for row in solutions}, name
        answered += [name] if solutions else []
    assert answered, "no input has any rows, which proves nothing"
    print("rows in", *answered)
