"""The rules about statements agree with SPARQL on real entities, and give the same tables from JSON as from RDF."""

import datetime
import gzip
import json
import os
import subprocess

import pytest
from test_sparql import DATA, FULL, item, select

PAIRS = DATA.parent / "pairs"
JULIAN = "Q1985786"


def statements(name, statement="?st"):
    return f"?s p:{name} {statement} . {statement} wikibase:rank ?rank FILTER(?rank != wikibase:DeprecatedRank)"


def year(qualifier, target):
    return f"OPTIONAL {{ ?st pq:{qualifier} {target}0 FILTER isLiteral({target}0) BIND(YEAR({target}0) AS {target}) }}"


@pytest.fixture(scope="module")
def extract(tmp_path_factory):
    if not DATA.exists():
        assert "WIKIMILL_REQUIRE_SHARED" not in os.environ
        pytest.skip("needs ../shared/data")
    work = tmp_path_factory.mktemp("statements")
    for syntax in ("json", "ttl"):
        texts = [gzip.decompress(path.read_bytes()) for path in sorted(PAIRS.glob(f"*.{syntax}.gz"))]
        (work / f"pairs.{syntax}").write_bytes(b"\n".join(texts) + b"\n")

    def wikimill(*arguments):
        return subprocess.run([os.environ["WIKIMILL"], *arguments], cwd=work, check=True, stdout=subprocess.PIPE).stdout

    for store, dump in {"wd": DATA / FULL, "json": "pairs.json", "ttl": "pairs.ttl"}.items():
        wikimill("convert", dump, "-o", store)

    def rows(columns, *options, store="wd"):
        lines = wikimill("extract", store, "--columns", columns, "--format", "jsonl", *options).splitlines()
        return [tuple(json.loads(line).values()) for line in lines]

    return rows


@pytest.mark.parametrize("name", ["P39", "P69", "P108", "P166", "P26", "P551"])
def test_exploded_rows_are_statements(extract, name):
    columns = f"id,x={name}:all,{name}/P580.gregorian,{name}/P582.gregorian"
    found = {
        (entity, value, start and int(start[:4]), end and int(end[:4]))
        for entity, value, starts, ends in extract(columns, "--explode", "x")
        for start in starts or [None]
        for end in ends or [None]
        if value
    }
    pattern = f"{statements(name)} {item(f'ps:{name}', '?st')} {year('P580', '?start')} {year('P582', '?end')}"
    assert found == set(map(tuple, select(FULL, "?s ?v ?start ?end", pattern))) != set()


@pytest.mark.parametrize(
    ("condition", "pattern"),
    [
        ("P106=Q82955 and not P106/P582", statements("P106") + "?st ps:P106 wd:Q82955 FILTER NOT EXISTS { ?st pq:P582 [] }"),
        ("P69/P580>=1940 and P69/P582<1972", statements("P69") + "?st pq:P580 ?a ; pq:P582 ?b FILTER(YEAR(?a) >= 1940 && YEAR(?b) < 1972)"),
        ("P39[/P580>1900 and /P582<1990]", statements("P39") + "?st pq:P580 ?a ; pq:P582 ?b FILTER(YEAR(?a) > 1900 && YEAR(?b) < 1990)"),
        ("P569>=1900 and P569<1930", "?s wdt:P569 ?d FILTER(YEAR(?d) >= 1900 && YEAR(?d) < 1930)"),
        ("P625.lat>40 and P625.lon<20", "?s p:P625 [ a wikibase:BestRank ; psv:P625 [ wikibase:geoLatitude ?a ; wikibase:geoLongitude ?b ] ] FILTER(?a > 40 && ?b < 20)"),
        ("P31[.rank=deprecated] or P569[.rank=deprecated]", "?s p:P31|p:P569 [ wikibase:rank wikibase:DeprecatedRank ]"),
    ],
)  # fmt: skip
def test_conditions_hold_for_one_statement(extract, condition, pattern):
    assert set(extract("id", "--where", condition)) == set(map(tuple, select(FULL, "?s", pattern))) != set()


@pytest.mark.parametrize("name", ["P39", "P108", "P26", "P27", "P551", "P17"])
def test_one_is_current_or_the_last_of_what_has_ended(extract, name):
    ((today,),) = select(FULL, "(MAX(?date) AS ?v)", "?data schema:dateModified ?date")
    values = f"?s p:{name} ?st . ?st a wikibase:BestRank . {item(f'ps:{name}', '?st')}"
    is_over = f'?st pq:P582 ?end FILTER(isBlank(?end) || ?end <= "{today}"^^xsd:dateTime)'
    anything, current = (
        set(map(tuple, select(FULL, "?s ?v", values + rest))) for rest in ("", f"FILTER NOT EXISTS {{ {is_over} }}")
    )
    ended = {entity for (entity,) in select(FULL, "?s", "?s wdt:P570|wdt:P576 []")}
    allowed = current | {(entity, value) for entity, value in anything if entity in ended - dict(current).keys()}
    found = {row for row in extract(f"id,{name}:one") if row[1]}
    assert found <= allowed
    assert dict(found).keys() == dict(allowed).keys() != set()


def test_julian_days_are_those_that_the_json_states(extract):
    stated = set()
    for path in PAIRS.glob("Q*.json.gz"):
        for entity in json.loads(gzip.decompress(path.read_bytes()))["entities"].values():
            for claim in entity["claims"].get("P569", []) + entity["claims"].get("P570", []):
                time = claim["mainsnak"]["datavalue"]["value"]
                if time["calendarmodel"].endswith(JULIAN) and time["precision"] == 11 and claim["rank"] != "deprecated":
                    stated.add(str(datetime.date.fromisoformat(time["time"][1:11])))
    days = (f"{name}[.calendar={JULIAN} and .precision=11]:all" for name in ("P569", "P570"))
    assert {day for row in extract(",".join(days), store="ttl") for cell in row for day in cell} == stated != set()


@pytest.mark.parametrize(
    "request_",
    [
        ["id,aliases,P569:all,P570:all,P571,P580,P569.year,P569.calendar,g=P569.gregorian"],
        ["id,P39:one,P108:one,P26:one,a=P39:latest,P26/P580:latest,P2048.amount:one"],
        ["id,x=P39:all,P39/P580,P39/P582,P39/P1365,P39.rank", "--explode", "x"],
        ["id,P69[/P582<1972]/P580", "--where", "P69 and P69/P580>1900"],
    ],
)
def test_json_and_rdf_give_the_same_table(extract, request_):
    entities = ",".join(path.name.split(".")[0] for path in PAIRS.glob("*.json.gz"))
    tables = [extract(*request_, "--where", f"id in ({entities})", store=store) for store in ("json", "ttl")]
    assert tables[0] == tables[1] != []
