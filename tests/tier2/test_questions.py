"""Paths and conditions give what SPARQL gives in Oxigraph, on real entities from RDF and from JSON."""

import pytest
from real_inputs import LABEL_SERVICE, assert_same_answers, flatten, inputs, plain, wikimill

HUMAN = "?s wdt:P31 wd:Q5 ."
# The entities that an input holds, as opposed to those that it only names.
HELD = "VALUES ?type { wikibase:Item wikibase:Property } ?s a ?type ."
ITEMS_AND_PROPERTIES = "type in (item, property)"


def statement(name: str, subject: str = "?s", node: str = "?st") -> str:
    """Any that is not deprecated."""
    return f"{subject} p:{name} {node} . MINUS {{ {node} wikibase:rank wikibase:DeprecatedRank }}"


def best(name: str, subject: str = "?s", node: str = "?st") -> str:
    return f"{subject} p:{name} {node} . {node} a wikibase:BestRank ."


def instance(subject: str, of: str) -> str:
    return f"{statement('P31', subject, f'?is{of}')} ?is{of} ps:P31/wdt:P279* wd:{of} ."


def instant(day: str) -> str:
    return f'"{day}T00:00:00Z"^^xsd:dateTime'


def held(first: str, last: str) -> str:
    """`?st` has a start, and held on some day from the first to the last."""
    return f"""?st pq:P580 ?start OPTIONAL {{ ?st pq:P582 ?end }}
        FILTER(?start <= {instant(last)} && (!BOUND(?end) || ?end >= {instant(first)}))"""


def counted(pattern: str, subjects: str = HELD) -> str:
    return f"{{ SELECT ?s (COUNT(DISTINCT ?member) AS ?v) {{ {subjects} OPTIONAL {{ {pattern} }} }} GROUP BY ?s }}"


def kilometres(latitude: float, longitude: float) -> str:
    return f'BIND(geof:distance(?point, "Point({longitude} {latitude})"^^geo:wktLiteral) AS ?v) FILTER BOUND(?v)'


# Each path gives the ?v of each ?s. It is asked as a column, exploded, as a condition and through `resolve`.
PATHS = {
    "P131[P131=Q1055]": "?s wdt:P131 ?v . ?v wdt:P131 wd:Q1055",
    "P279[P279[P279=Q35120]]": "?s wdt:P279 ?v . ?v wdt:P279/wdt:P279 wd:Q35120",
    "P19[P17.enwiki]": "?s wdt:P19 ?v . ?v wdt:P17 ?country . [] schema:about ?country ; schema:isPartOf <https://en.wikipedia.org/>",
    "P106[label=politician]": '?s wdt:P106 ?v . ?v rdfs:label "politician"@en',
    "P17[class Q3624078 and P30=Q46]": f"?s wdt:P17 ?v . ?v wdt:P30 wd:Q46 . {instance('?v', 'Q3624078')}",
    "P106[value in (Q82955, Q36180) or /P580]": f"{statement('P106')} ?st ps:P106 ?v FILTER(?v IN (wd:Q82955, wd:Q36180) || EXISTS {{ ?st pq:P580 [] }})",
    "P39[/P1365 and not /P1366]": f"{statement('P39')} ?st ps:P39 ?v ; pq:P1365 [] FILTER NOT EXISTS {{ ?st pq:P1366 [] }}",
    "P39[/P582 is unknown or /P1365 is none]": f"{statement('P39')} ?st ps:P39 ?v {{ ?st pq:P582 ?end FILTER isBlank(?end) }} UNION {{ ?st a wdno:P1365 }}",
    "P39[count(/P1365)>0]/P1365": f"{statement('P39')} ?st pq:P1365 ?v FILTER isIRI(?v)",
    "P279[count(^P279)>3]": "?s wdt:P279 ?v { SELECT ?v { ?child wdt:P279 ?v } GROUP BY ?v HAVING(COUNT(?child) > 3) }",
    "P279+": "?s wdt:P279+ ?v",
    "P131+": "?s wdt:P131+ ?v",
    "P47+": "?s wdt:P47+ ?v",
    "P31.P279*": "?s wdt:P31/wdt:P279* ?v",
    "P131*[class Q6256]": f"{instance('?v', 'Q6256')} ?s wdt:P131* ?v",
    "P279+[sitelinks>100].label": f"?s wdt:P279+ ?up . ?up wikibase:sitelinks ?links FILTER(?links > 100) {LABEL_SERVICE} BIND(?upLabel AS ?v) FILTER BOUND(?v)",
    "P279[value!=Q488383]+": "?s hop:not_object+ ?v",
    "P131[not /P582]+": "?s hop:not_ended+ ?v",
    "P131[not /P582]+[P1082]": "?s hop:not_ended+ ?v . ?v wdt:P1082 []",
    "P279[value!=Q488383]*[P31=Q96251598]": "?v wdt:P31 wd:Q96251598 . ?s hop:not_object* ?v",
    "P279+:all": "?s hop:any_rank+ ?v",
    "^P170": f"{HELD} ?v wdt:P170 ?s",
    "^P279+": f"{HELD} ?v wdt:P279+ ?s",
    "^P131+[class Q515]": f"{HELD} ?v wdt:P131+ ?s . {instance('?v', 'Q515')}",
    "P31.^P31": "?s wdt:P31/^wdt:P31 ?v",
    "^P17.P131": f"{HELD} ?s ^wdt:P17/wdt:P131 ?v",
    "^P17[P1082>500000]": f"{HELD} ?v wdt:P17 ?s ; wdt:P1082 ?count FILTER(?count > 500000)",
    "^P39[/P580>1960]": f"{HELD} {statement('P39', '?v')} ?st ps:P39 ?s ; pq:P580 ?start FILTER(YEAR(?start) > 1960)",
    "^P69/P512": f"{HELD} {best('P69', '?person')} ?st ps:P69 ?s ; pq:P512 ?v",
    "^P27:all": f"{HELD} {statement('P27', '?v')} ?st ps:P27 ?s",
    "P6:all": f"{statement('P6')} ?st ps:P6 ?v FILTER isIRI(?v)",
    "P31:all": f"{statement('P31')} ?st ps:P31 ?v FILTER isIRI(?v)",
    "P39[/P580]:at(1985-01-01)": f"{statement('P39')} ?st ps:P39 ?v . {held('1985-01-01', '1985-01-01')}",
    "P39[/P580]:at(2009)": f"{statement('P39')} ?st ps:P39 ?v . {held('2009-01-01', '2009-12-31')}",
    "^P39[/P580]:at(1976-10)": f"{HELD} {statement('P39', '?v')} ?st ps:P39 ?s . {held('1976-10-01', '1976-10-31')}",
    "P1082[/P585 and not /P518]:at(1995-06-01)": f"""{statement("P1082")} ?st ps:P1082 ?v ; pq:P585 ?latest
        {{ SELECT ?s (MAX(?date) AS ?latest) {{ {statement("P1082")} ?st pq:P585 ?date
            FILTER(?date <= {instant("1995-06-01")} && NOT EXISTS {{ ?st pq:P518 [] }}) }} GROUP BY ?s }}""",
    "P569[.rank=deprecated].year": "?s p:P569 [ wikibase:rank wikibase:DeprecatedRank ; ps:P569 ?date ] BIND(YEAR(?date) AS ?v)",
    "P6[.rank=preferred]": "?s p:P6 [ wikibase:rank wikibase:PreferredRank ; ps:P6 ?v ]",
    "P569:all.rank": f'{statement("P569")} ?st wikibase:rank ?rank BIND(LCASE(STRBEFORE(STRAFTER(STR(?rank), "#"), "Rank")) AS ?v)',
    "P26.statement": f'{best("P26")} BIND(STRAFTER(STR(?st), "statement/") AS ?id) BIND(CONCAT(STRBEFORE(?id, "-"), "$", STRAFTER(?id, "-")) AS ?v)',
    "P625.km(48.86,2.35)": f"?s wdt:P625 ?point {kilometres(48.86, 2.35)}",
    "P19.P625.km(-33.45,-70.67)": f"?s wdt:P19/wdt:P625 ?point {kilometres(-33.45, -70.67)}",
    "P1082:all::int": f"{statement('P1082')} ?st ps:P1082 ?v",
    "P2048::float": "?s wdt:P2048 ?v",
    "P2048::text": "?s wdt:P2048 ?height BIND(STR(?height) AS ?v)",
    "P648::text": "?s wdt:P648 ?v",
    "P650::int": "?s wdt:P650 ?id BIND(xsd:integer(?id) AS ?v)",
    "P569[.precision=11 and value>1930]::date": f"{best('P569')} ?st psv:P569 [ wikibase:timePrecision 11 ; wikibase:timeValue ?v ] FILTER(YEAR(?v) > 1930)",
}  # fmt: skip

# Each gives one value for every item and property.
COUNTS = {
    "count(P106)": counted("?s wdt:P106 ?member FILTER isIRI(?member)"),
    "count(P6:all)": counted(f"{statement('P6')} ?st ps:P6 ?member FILTER isIRI(?member)"),
    "count(P39[/P580>1950].statement)": counted(f"{statement('P39', node='?member')} ?member pq:P580 ?start FILTER(YEAR(?start) > 1950)"),
    "count(P279+)": counted("?s wdt:P279+ ?member"),
    "count(P47*)": counted("?s wdt:P47* ?member"),
    "count(^P31)": counted("?member wdt:P31 ?s"),
    "count(^P279+)": counted("?member wdt:P279+ ?s"),
    "count(^P17[P625])": counted("?member wdt:P17 ?s ; wdt:P625 []"),
}  # fmt: skip

CONDITIONS = {
    "class Q35120 and not class Q488383": f"{instance('?s', 'Q35120')} MINUS {{ {instance('?s', 'Q488383')} }}",
    "class Q5 or type=property": f"{{ {instance('?s', 'Q5')} }} UNION {{ ?s a wikibase:Property }}",
    "P27 in (Q34, Q35, Q298)": "VALUES ?country { wd:Q34 wd:Q35 wd:Q298 } ?s wdt:P27 ?country",
    "P31=Q5 and not P27 in (Q34, Q298)": f"{HUMAN} MINUS {{ VALUES ?country {{ wd:Q34 wd:Q298 }} ?s wdt:P27 ?country }}",
    "P569.year in (1952, 1946)": "?s wdt:P569 ?date FILTER(YEAR(?date) IN (1952, 1946))",
    "P131+ in (Q1055, Q30)": "VALUES ?area { wd:Q1055 wd:Q30 } ?s wdt:P131+ ?area",
    "P279*=Q39546": f"?s wdt:P279* wd:Q39546 . {HELD}",
    "P31.P279*=Q215627": "?s wdt:P31/wdt:P279* wd:Q215627",
    "^P279+=Q5": f"wd:Q5 wdt:P279+ ?s . {HELD}",
    "P279 and not ^P279": "?s wdt:P279 [] MINUS { [] wdt:P279 ?s }",
    "^P39[/P580>2000 and not /P582]": f"{HELD} {statement('P39', '?person')} ?st ps:P39 ?s ; pq:P580 ?start FILTER(YEAR(?start) > 2000 && NOT EXISTS {{ ?st pq:P582 [] }})",
    "P6[/P580]:at(2010-06-01)=Q567": f"{statement('P6')} ?st ps:P6 wd:Q567 . {held('2010-06-01', '2010-06-01')}",
    "P625.km(50.95,1.86)<300": f"?s wdt:P625 ?point {kilometres(50.95, 1.86)} FILTER(?v < 300)",
    "P625.km(53.55,9.99)>5 and P625.km(53.55,9.99)<=10": f"?s wdt:P625 ?point {kilometres(53.55, 9.99)} FILTER(?v > 5 && ?v <= 10)",
    "P31.rank=preferred or P569.rank=deprecated": "{ ?s p:P31/wikibase:rank wikibase:PreferredRank } UNION { ?s p:P569/wikibase:rank wikibase:DeprecatedRank }",
    "sitelinks>=100 and sitelinks<200": "?s wikibase:sitelinks ?links FILTER(?links >= 100 && ?links < 200)",
    "type=property and P31": "?s a wikibase:Property ; wdt:P31 []",
    "P20 is unknown or P157 is unknown or P1419 is unknown": "?s wdt:P20|wdt:P157|wdt:P1419 ?v FILTER wikibase:isSomeValue(?v)",
    "P157[value is unknown] or P20[value is unknown]": "?s wdt:P157|wdt:P20 ?v FILTER wikibase:isSomeValue(?v)",
    "P102 is none or P279 is none or P47 is none": f"VALUES ?none {{ wdno:P102 wdno:P279 wdno:P47 }} ?s a ?none . {HELD}",
    "P279+.P279 is none": "?s wdt:P279+ ?root . ?root a wdno:P279",
}  # fmt: skip

FIELDS = {
    "sitelinks": counted("?member schema:about ?s ; a schema:Article"),
    "revision": "?s schema:version ?v",
    "modified": "?s schema:dateModified ?v",
    "type": f'{HELD} BIND(LCASE(STRAFTER(STR(?type), "#")) AS ?v)',
    "datatype": '?s wikibase:propertyType ?datatype BIND(STRAFTER(STR(?datatype), "#") AS ?v)',
}

# SPARQL cannot repeat a step that has a condition, so these steps are added to the graph as predicates.
HOPS = {
    "not_object": "?s wdt:P279 ?v FILTER(?v != wd:Q488383)",
    "not_ended": f"{statement('P131')} ?st ps:P131 ?v FILTER NOT EXISTS {{ ?st pq:P582 [] }}",
    "any_rank": f"{statement('P279')} ?st ps:P279 ?v",
}


@pytest.fixture(scope="module", autouse=True)
def hops() -> None:
    for source in inputs().values():
        for name, pattern in HOPS.items():
            source.update(f"INSERT {{ ?s hop:{name} ?v }} WHERE {{ {pattern} }}")


def extract(*options: str) -> list[str]:
    return ["extract", "wd", "--format", "jsonl", *options]


@pytest.mark.parametrize("path", PATHS)
def test_a_path_as_a_column_exploded_and_as_a_condition(path: str) -> None:
    query, tested = f"SELECT ?s ?v {{ {PATHS[path]} }}", path.split("::")[0]
    assert_same_answers(query, extract("--columns", f"id,v={path}", "--where", f"count({tested})>0"))
    assert_same_answers(query, extract("--columns", f"id,v={path}", "--explode", "v"))
    assert_same_answers(f"SELECT ?s {{ {PATHS[path]} }}", extract("--columns", "id", "--where", tested))


@pytest.mark.parametrize("path", COUNTS)
def test_a_count_as_a_column_and_as_a_condition(path: str) -> None:
    rows = ["--where", ITEMS_AND_PROPERTIES]
    assert_same_answers(f"SELECT ?s ?v {{ {COUNTS[path]} }}", extract(*rows, "--columns", f"id,{path}"))
    for test in (">1", "<2"):
        query = f"SELECT ?s {{ {COUNTS[path]} FILTER(?v {test}) }}"
        assert_same_answers(query, extract(*rows, "--where", path + test, "--columns", "id"))


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_condition(condition: str) -> None:
    assert_same_answers(f"SELECT ?s {{ {CONDITIONS[condition]} }}", extract("--where", condition, "--columns", "id"))


@pytest.mark.parametrize("field", FIELDS)
def test_a_field_of_the_entity(field: str) -> None:
    options = ["--where", f"{field} and {ITEMS_AND_PROPERTIES}", "--columns", f"id,{field}"]
    assert_same_answers(f"SELECT ?s ?v {{ {HELD} {FIELDS[field]} }}", extract(*options))


def test_an_exploded_step_backwards_keeps_each_statement_with_its_qualifiers() -> None:
    query = f"""SELECT ?s ?person ?start ?end {{ {HELD} {statement("P39", "?person")} ?st ps:P39 ?s ; pq:P580 ?start
        FILTER(YEAR(?start) > 1900) OPTIONAL {{ ?st pq:P582 ?end }} }}"""
    columns = "id,holder=^P39[/P580>1900],^P39/P580,^P39/P582"
    assert_same_answers(query, extract("--columns", columns, "--explode", "holder"))


@pytest.mark.parametrize(
    "path", ["P131[not /P582]+", "P31.P279*", "^P17[P1082>500000]", "^P69/P512", "P39[/P580]:at(2009)", "count(^P279+)"]
)
def test_resolve_gives_the_members_of_a_path(path: str) -> None:
    answers = 0
    for name, source in inputs().items():
        solutions = source.ask(f"SELECT ?s ?v {{ {(PATHS | COUNTS)[path]} }}")
        expected = {(plain(entity), str(plain(value))) for entity, value in solutions}
        if keys := sorted({entity for entity, _ in expected}):
            done = wikimill(source, "resolve", "--store", "wd", "--to", path, *keys)
            assert done.returncode == 0, done.stderr
            cells = [line.split("\t")[-1].split("|") for line in done.stdout.splitlines()]
            assert flatten(list(zip(keys, cells, strict=True)), []) == expected, name
            answers += len(expected)
    assert answers
