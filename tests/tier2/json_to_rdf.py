"""Writes the entities of a JSON dump as Wikibase would in Turtle, so that Oxigraph can judge a JSON dump.

It shares no code with wikimill. References, bounds, badges and normalised values are left out.
"""

import datetime
import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

Json = dict[str, Any]
ENTITY = "http://www.wikidata.org/entity/"
EARTH, JULIAN, NO_UNIT = (ENTITY + name for name in ("Q2", "Q1985786", "Q199"))


def text(value: str, language: str | None = None) -> str:
    return json.dumps(value, ensure_ascii=False) + (f"@{language}" if language else "")


def gregorian(year: int, month: int, day: int) -> tuple[int, int, int]:
    """The same day as a Julian one."""
    years, months = divmod(year * 12 + month - 3, 12)
    ordinal = 365 * years + years // 4 + (153 * months + 2) // 5 + day - 308
    # The calendar repeats every 400 years, which brings any day within the range of `datetime`.
    cycles, rest = divmod(ordinal - 1, 146097)
    date = datetime.date.fromordinal(rest + 1)
    return date.year + 400 * cycles, date.month, date.day


def instant(value: Json) -> str:
    year, month, day = map(int, re.match(r"([+-]\d+)-(\d+)-(\d+)", value["time"]).groups())
    precision = value["precision"]
    month, day = max(month, 1) if precision >= 10 else 1, max(day, 1) if precision >= 11 else 1
    # RDF has a year 0, and JSON has none.
    year += year < 0 and precision >= 9
    if precision >= 11 and value["calendarmodel"] == JULIAN:
        year, month, day = gregorian(year, month, day)
    return f'"{"-" * (year < 0)}{abs(year):04}-{month:02}-{day:02}T00:00:00Z"^^xsd:dateTime'


def simple_and_full(snak: Json) -> tuple[str, str | None]:
    """The value as one term, and the description of its value node if it has one."""
    value = snak["datavalue"]["value"]
    match snak["datavalue"]["type"], snak.get("datatype"):
        case "wikibase-entityid", _:
            return f"wd:{'P' if value['entity-type'] == 'property' else 'Q'}{value['numeric-id']}", None
        case "monolingualtext", _:
            return text(value["text"], value["language"]), None
        case "string", "url":
            return f"<{quote(value, safe=':/?#[]@!$&()*+,;=%')}>", None
        case "string", "commonsMedia":
            return f"<http://commons.wikimedia.org/wiki/Special:FilePath/{quote(value)}>", None
        case "string", _:
            return text(value), None
        case "time", _:
            return instant(value), (
                f"a wikibase:TimeValue ; wikibase:timeValue {instant(value)} ; wikibase:timeTimezone 0 ; "
                f"wikibase:timePrecision {value['precision']} ; wikibase:timeCalendarModel <{value['calendarmodel']}>"
            )
        case "quantity", _:
            amount, unit = f'"{value["amount"]}"^^xsd:decimal', NO_UNIT if value["unit"] == "1" else value["unit"]
            return (
                amount,
                f"a wikibase:QuantityValue ; wikibase:quantityAmount {amount} ; wikibase:quantityUnit <{unit}>",
            )
        case "globecoordinate", _:
            latitude, longitude, globe = value["latitude"], value["longitude"], value["globe"] or EARTH
            prefix = "" if globe == EARTH else f"<{globe}> "
            return f'"{prefix}Point({longitude} {latitude})"^^geo:wktLiteral', (
                f'a wikibase:GlobecoordinateValue ; wikibase:geoLatitude "{latitude}"^^xsd:double ; '
                f'wikibase:geoLongitude "{longitude}"^^xsd:double ; wikibase:geoGlobe <{globe}>'
            )
    raise ValueError(snak)


def snak_triples(subject: str, prefix: str, snak: Json) -> Iterator[str]:
    name = snak["property"]
    if snak["snaktype"] == "novalue":
        yield f"{subject} a wdno:{name} ."
    elif snak["snaktype"] == "somevalue":
        yield f"{subject} {prefix}:{name} [] ."
    else:
        simple, full = simple_and_full(snak)
        yield f"{subject} {prefix}:{name} {simple} ."
        if full and prefix != "wdt":
            node = f"wdv:{hashlib.md5(full.encode()).hexdigest()}"
            yield f"{subject} {prefix}v:{name} {node} . {node} {full} ."


def entity_triples(entity: Json, sites: dict[str, tuple[str, str]]) -> Iterator[str]:
    """`sites` gives the host and the language of each site id."""
    subject, links = f"wd:{entity['id']}", entity.get("sitelinks", {})
    yield f"data:{entity['id']} a schema:Dataset ; schema:about {subject} ; wikibase:sitelinks {len(links)} ."
    yield f"{subject} a wikibase:{entity['type'].title()} ."
    if "datatype" in entity:
        kind = "".join(word[0].upper() + word[1:] for word in entity["datatype"].split("-"))
        yield f"{subject} wikibase:propertyType wikibase:{kind} ."
    for site, link in links.items():
        host, language = sites[site]
        path = quote(link["title"].replace(" ", "_"), safe=";@$!*(),/~:")
        yield f"<https://{host}/wiki/{path}> a schema:Article ; schema:about {subject} ;"
        yield f"  schema:isPartOf <https://{host}/> ; schema:name {text(link['title'], language)} ."
    aliases = [alias for language in entity.get("aliases", {}).values() for alias in language]
    for predicate, terms in [
        ("rdfs:label", entity.get("labels", {}).values()),
        ("schema:description", entity.get("descriptions", {}).values()),
        ("skos:altLabel", aliases),
    ]:
        yield from (f"{subject} {predicate} {text(term['value'], term['language'])} ." for term in terms)
    for name, statements in entity.get("claims", {}).items():
        best = "preferred" if any(statement["rank"] == "preferred" for statement in statements) else "normal"
        for statement in statements:
            node = f"wds:{statement['id'].replace('$', '-')}"
            yield f"{subject} p:{name} {node} ."
            yield f"{node} a wikibase:Statement ; wikibase:rank wikibase:{statement['rank'].title()}Rank ."
            yield from snak_triples(node, "ps", statement["mainsnak"])
            for snaks in statement.get("qualifiers", {}).values():
                yield from (triple for snak in snaks for triple in snak_triples(node, "pq", snak))
            if statement["rank"] == best:
                yield f"{node} a wikibase:BestRank ."
                yield from snak_triples(subject, "wdt", statement["mainsnak"])
