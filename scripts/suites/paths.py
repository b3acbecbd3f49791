"""Each kind of path and condition, against DuckDB on typed tables with statements and their dates."""

from pathlib import Path

from . import typed
from .common import Rows
from .questions import ID, Question, first_value, instances, race, table

CITIES = ["--class", "Q515"]
LABEL = "LEFT JOIN labels l ON lang = 'en' AND l.s ="


def of_statements() -> list[Question]:
    terms = f"SELECT DISTINCT {ID} AS id, 'Q' || o, since, until FROM statements WHERE p = 6"
    counts = "SELECT s, string_agg(v, '|') AS v FROM statements WHERE p = 1082 AND year(point) = 2012 GROUP BY s"
    mayors = f"""SELECT m.s, string_agg(l.v, '|') AS v FROM statements m {LABEL} o WHERE p = 6
        AND coalesce(since <= '2012-06-01', true) AND coalesce(until >= '2012-06-01', true) GROUP BY m.s"""
    ids = f"SELECT {ID} AS id, 'Q' || o, statement FROM statements WHERE p = 6"
    of_cities = f"SELECT {ID} AS id, v FROM ({instances(515)}) LEFT JOIN ({{}}) USING (s)".format
    return [
        Question("Every term of office", "id,P6:all,P6/P580,P6/P582", ["--explode", "P6"], terms),
        Question("Populations in one year", "id,P1082[/P585=2012]", CITIES, of_cities(counts)),
        Question("Mayors on one day", "id,P6:at(2012-06-01).label", CITIES, of_cities(mayors)),
        Question("Ids of statements", "id,P6:all,P6.statement", ["--explode", "P6"], ids),
    ]


def of_hierarchies(work: Path) -> list[Question]:
    most_common = "SELECT o FROM edges WHERE p = {} AND {} GROUP BY o ORDER BY count(*) DESC, o LIMIT 1".format
    area = first_value(work, most_common(131, "true"))
    kind = first_value(work, most_common(31, "s IN (SELECT o FROM edges WHERE p = 131)"))
    upwards = f"""WITH RECURSIVE chosen AS ({instances(515)}), areas AS (SELECT s, o FROM edges WHERE p = 131),
        up(s, o, depth) USING KEY (s, o) AS (SELECT s, o, 1 FROM areas WHERE s IN (FROM chosen)
            UNION SELECT up.s, areas.o, depth + 1 FROM up JOIN areas ON areas.s = up.o
                WHERE NOT EXISTS (FROM recurring.up known WHERE known.s = up.s AND known.o = areas.o)),
        nearest AS (SELECT s, arg_min(o, (depth, o)) AS o FROM up WHERE o IN ({instances(int(kind))}) GROUP BY s)
        SELECT 'Q' || chosen.s AS id, v FROM chosen LEFT JOIN nearest USING (s) {LABEL} o"""
    within = f"""WITH RECURSIVE down(s) AS (SELECT s FROM edges WHERE p = 131 AND o = {area}
        UNION SELECT e.s FROM edges e JOIN down ON p = 131 AND o = down.s) FROM down"""
    branch = f"FROM ({instances(515)}) WHERE s NOT IN ({instances(1549591)})"
    return [
        Question("The nearest area of one class", f"id,P131+[class Q{kind}]:first.label", CITIES, upwards),
        table("Everything within an area", "id,label", ["--where", f"P131+=Q{area}"], within),
        table("Cities without one branch", "id,label", [*CITIES, "--where", "not class Q1549591"], branch),
    ]


def of_other_kinds(work: Path) -> list[Question]:
    backwards = "SELECT 'Q' || o AS id, {} FROM edges WHERE p = {} AND o IN (SELECT s FROM entities) GROUP BY o".format
    films = backwards("string_agg('Q' || s, '|'), count(*)", 57)
    latitude, longitude = first_value(work, "SELECT round(lat, 2) || ',' || round(lon, 2) FROM places").split(",")
    near = f"""SELECT DISTINCT s FROM places WHERE lat BETWEEN {latitude} - 0.5 AND {latitude} + 0.5
        AND 2 * 6371.0088 * asin(sqrt(sin(radians(lat - {latitude}) / 2) ^ 2
            + cos(radians(lat)) * cos(radians({latitude})) * sin(radians(lon - {longitude}) / 2) ^ 2)) < 50"""
    linked = f"SELECT {ID} AS id, sitelinks, modified FROM entities WHERE sitelinks > 20"
    return [
        Question("Each director's films", "id,^P57,count(^P57)", ["--where", "^P57"], films),
        Question(
            "How often each paper is cited", "id,count(^P2860)", ["--where", "^P2860"], backwards("count(*)", 2860)
        ),
        table("Places within 50 km", "id,label", ["--where", f"P625.km({latitude},{longitude})<50"], near),
        Question(
            "The best linked, with their last edits", "id,sitelinks,modified", ["--where", "sitelinks>20"], linked
        ),
    ]


def against_duckdb(work: Path, entities: int) -> Rows:
    typed.prepare(work, entities)
    return race(work, {"kinds": [*of_statements(), *of_hierarchies(work), *of_other_kinds(work)]})
