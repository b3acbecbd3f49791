"""What the browser tests add to the example cities: named properties, a person, namesakes, and markup everywhere."""

import hashlib
import json

MARKUP = "<img src=x onerror=document.title='run'><b>bold</b>"
ODD = json.dumps(MARKUP)
LONG_TITLE = "東京" * 40
JULIAN, GREGORIAN = "Q1985786", "Q1985727"

PREFIXES = {
    "wd": "entity/",
    "wds": "entity/statement/",
    "wdv": "value/",
    "wdref": "reference/",
    "wdt": "prop/direct/",
    "p": "prop/",
    "ps": "prop/statement/",
    "psv": "prop/statement/value/",
    "psn": "prop/statement/value-normalized/",
    "pq": "prop/qualifier/",
    "pqv": "prop/qualifier/value/",
    "pr": "prop/reference/",
}
HEAD = "".join(f"@prefix {name}: <http://www.wikidata.org/{path}> .\n" for name, path in PREFIXES.items()) + (
    "@prefix wikibase: <http://wikiba.se/ontology#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
    "@prefix schema: <http://schema.org/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n"
    "@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .\n"
    "@prefix prov: <http://www.w3.org/ns/prov#> . @prefix ontolex: <http://www.w3.org/ns/lemon/ontolex#> .\n"
)

PROPERTIES = {
    "WikibaseItem": {17: "country", 19: "place of birth", 31: "instance of", 39: "position held", 279: "subclass of"},
    "Time": {569: "date of birth", 571: "inception", 580: "start time", 582: "end time", 585: "point in time"},
    "Quantity": {1082: "population", 2046: "area"},
    "GlobeCoordinate": {625: "coordinate location"},
    "ExternalId": {214: "VIAF ID", 9002: MARKUP},
    "Url": {856: "official website"},
    "Monolingualtext": {9001: MARKUP},
    "String": {3000 + number: f"detail {number}" for number in range(30)},
}


def digest(*parts):
    return hashlib.md5(repr(parts).encode()).hexdigest()


def time(day, precision=11, calendar=GREGORIAN):
    """A value as its literal and its node."""
    literal = f'"{day}T00:00:00Z"^^xsd:dateTime'
    node = f"wikibase:timeValue {literal} ; wikibase:timePrecision {precision}"
    return literal, f"{node} ; wikibase:timeCalendarModel wd:{calendar}"


def quantity(amount, unit):
    literal = f'"+{amount}"^^xsd:decimal'
    return literal, f"wikibase:quantityAmount {literal} ; wikibase:quantityUnit wd:{unit}"


def claim(item, property, value, rank="Normal", is_best=True, standard=None, source=None, **qualifiers):
    statement = f"wds:{item}-{digest(item, property, value, qualifiers)}"
    lines = [f"wd:{item} p:{property} {statement} . {statement} wikibase:rank wikibase:{rank}Rank ."]

    def add_node(predicate, node):
        lines.append(f"{statement} {predicate} wdv:{digest(node)} . wdv:{digest(node)} {node} .")

    for prefix, name, snak in [("ps", property, value), *(("pq", *pair) for pair in qualifiers.items())]:
        literal, node = snak if isinstance(snak, tuple) else (snak, None)
        lines.append(f"{statement} {prefix}:{name} {literal} .")
        if node:
            add_node(f"{prefix}v:{name}", node)
        if prefix == "ps" and is_best:
            lines.append(f"wd:{item} wdt:{name} {literal} . {statement} a wikibase:BestRank .")
    if standard:
        add_node(f"psn:{property}", standard[1])
        lines.append(f"wdv:{digest(value[1])} wikibase:quantityNormalized wdv:{digest(standard[1])} .")
    if source:
        reference = f"wdref:{digest(source)}00000000"
        lines.append(f"{statement} prov:wasDerivedFrom {reference} . {reference} {source} .")
    return "\n".join(lines)


def item(id, label, description=None):
    described = f" ; schema:description {json.dumps(description)}@en" if description else ""
    return f"wd:{id} a wikibase:Item ; rdfs:label {json.dumps(label)}@en{described} ."


def article(id, title, url):
    name = json.dumps(title, ensure_ascii=False)
    return f"<{url}> schema:about wd:{id} ; schema:isPartOf <https://en.wikipedia.org/> ; schema:name {name}@en ."


def turtle():
    return "\n".join([
        HEAD,
        *(
            f"wd:P{number} a wikibase:Property ; wikibase:propertyType wikibase:{datatype} ; "
            f"rdfs:label {json.dumps(label)}@en ."
            for datatype, labels in PROPERTIES.items()
            for number, label in labels.items()
        ),
        'wd:P17 rdfs:label "Staat"@de . wd:P214 wdt:P1630 "https://viaf.example/$1" .',
        item("Q619", "Nicolaus Copernicus", "astronomer"),
        claim("Q619", "P569", time("1473-02-28", calendar=JULIAN), source='pr:P3001 "a chronicle"'),
        claim("Q619", "P19", "wd:Q47554"),
        claim("Q619", "P39", "wd:Q9101", P580=time("1497-01-01", 9), P582=time("1503-01-01", 9)),
        claim("Q619", "P39", "wd:Q9102", P580=time("1516-01-01", 9)),
        claim("Q619", "P39", "wd:Q9103", "Deprecated", is_best=False),
        claim("Q619", "P214", '"71392434"'),
        *(claim("Q619", f"P{3000 + number}", f'"value {number}"') for number in range(30)),
        item("Q9101", "student"), item("Q9102", "administrator"), item("Q9103", "king"),
        'wd:Q47554 a wikibase:Item ; rdfs:label "Toruń"@pl .',
        item("Q9200", "Old things"),
        claim("Q9200", "P571", time("0250-01-01", 7)), claim("Q9200", "P571", time("-0062-01-01", 9)),
        item("Q9301", "Springfield", "capital of Illinois"), item("Q9302", "Springfield", "town in Oregon"),
        claim("Q9301", "P17", "wd:Q30"), claim("Q9302", "P17", "wd:Q30"),
        claim("Q9301", "P571", time("1821-01-01", 9)), claim("Q9302", "P571", time("1885-01-01", 9)),
        item("Q9400", "M25", "motorway around London"),
        item("Q9401", "A long title"), article("Q9401", LONG_TITLE, f"https://en.wikipedia.org/wiki/{LONG_TITLE}"),
        item("Q9402", "City", "a band"), article("Q9402", "City (band)", "https://en.wikipedia.org/wiki/City_(band)"),
        'wd:L1 a ontolex:LexicalEntry ; wikibase:lemma "house"@en ; ontolex:lexicalForm wd:L1-F1 ; ontolex:sense wd:L1-S1 .',
        'wd:L1-F1 a ontolex:Form ; ontolex:representation "houses"@en .',
        'wd:L1-S1 a ontolex:LexicalSense ; skos:definition "a building"@en .',
        "wd:Q9500 owl:sameAs wd:Q619 .",
        # Only the last of these rows has another unit.
        *(claim(f"Q{9600 + row}", "P2046", quantity(row, "Q712226" if row < 29 else "Q35852")) for row in range(30)),
        item("Q1", MARKUP, MARKUP), f"wd:Q1 skos:altLabel {ODD}@en .",
        claim("Q1", "P31", "wd:Q1"),
        claim("Q1", "P9001", f"{ODD}@en", P3000=ODD, source=f"pr:P3001 {ODD}"),
        claim("Q1", "P9002", ODD), 'wd:P9002 wdt:P1630 "javascript:$1" .',
        claim("Q1", "P856", "<javascript:void(0)>"),
        article("Q1", MARKUP, "javascript:void(1)"),
    ])  # fmt: skip


def usage():
    pages = [
        ("enwiki", "Berlin", ["Q64#S", "Q64#C.P625", "Q64#C.P1082"]),
        ("enwiki", "Brandenburg Gate", ["Q64#L.en"]),
        ("enwiki", "Germany", ["Q64#L.en", "Q64#T"]),
        ("dewiki", "Berlin", ["Q64#X"]),
        ("enwiki", MARKUP, ["Q1#S", "Q1#C.P9001"]),
        ("enwiki", "Heliocentrism", ["Q9500#L.en"]),
        *(("enwiki", f"List {number}", ["Q183#S", "Q183#T", "Q183#L.de"]) for number in range(30)),
    ]
    return [
        {"wiki": wiki, "page": page, "title": title, "usages": usages}
        for page, (wiki, title, usages) in enumerate(pages, 1)
    ]
