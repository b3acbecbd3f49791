"""DuckDB at its best: typed tables with integer ids, sorted, and the store made from the same generated dump."""

from pathlib import Path

import duckdb

from .common import DUCKDB_LOAD, cleared, shell

# The lines that the questions need. Short fixed strings are several times faster in `rg` than exact patterns, and the
# SQL drops what else they match.
LINES = ["/prop/direct/P", "#sameAs>", "org/about> <http://www.wikidata.org/entity/Q", '"@en .', '"@de .', '"@mul .']
LINES += ["statement/P1082> ", "statement/P6> ", "qualifier/P58", "#DeprecatedRank>", "/dateModified>"]
REPEATED_LABELS = ["#prefLabel>", "schema.org/name>"]

MACROS = r"""
CREATE TEMP MACRO is_entity(iri) AS iri LIKE '<http://www.wikidata.org/entity/_%' AND iri[33] IN ('Q', 'P');
CREATE TEMP MACRO number(iri) AS try_cast(iri[34:-2] AS INT) * if(iri[33] = 'P', -1, 1);
CREATE TEMP MACRO quoted(o) AS regexp_extract(o, '^"(.*)"', 1);
-- Literals are JSON strings, but for the escapes of eight digits.
CREATE TEMP MACRO unescaped(t) AS CASE WHEN NOT contains(t, '\') THEN t ELSE
    ('"' || array_to_string(list_transform(string_split(t, '\U'),
        lambda x, i: if(i = 1, x, chr(('0x' || x[1:8])::INT) || x[9:])), '') || '"')::JSON ->> '$' END;
CREATE TEMP MACRO day_of(o) AS try_cast(o[2:11] AS DATE);
CREATE TEMP MACRO year_of(o) AS if(o LIKE '%#dateTime>', try_cast(regexp_extract(o, '^"(-?\d+)', 1) AS BIGINT), NULL);
"""

TABLES = r"""
CREATE TEMP VIEW claims AS SELECT p[39:-2]::INT AS p, number(s) AS s, o FROM triples
    WHERE p LIKE '<http://www.wikidata.org/prop/direct/P%' AND is_entity(s);
CREATE TEMP TABLE merged AS SELECT number(s) AS old, number(o) AS new FROM triples WHERE p LIKE '%#sameAs>';
CREATE TABLE edges AS SELECT DISTINCT p, s, coalesce(new, number(o)) AS o
    FROM claims LEFT JOIN merged ON old = number(o) WHERE is_entity(o) ORDER BY ALL;
CREATE TABLE literals AS SELECT p, s, if(o LIKE '%#decimal>', ltrim(quoted(o), '+'), unescaped(quoted(o))) AS v,
        if(o LIKE '%#decimal>', try_cast(quoted(o) AS DOUBLE), year_of(o)) AS n
    FROM claims WHERE o LIKE '"%' ORDER BY p, s;
CREATE TEMP VIEW terms AS SELECT p, regexp_extract(o, '@([^@]*)$', 1) AS lang, number(s) AS s, unescaped(quoted(o)) AS v
    FROM triples WHERE is_entity(s) AND o LIKE '"%';
-- A label for all languages is filed under English and German too, so that no query has to fall back on it.
CREATE TABLE labels AS WITH own AS (SELECT lang, s, v FROM terms WHERE p LIKE '%schema#label>')
    FROM own UNION ALL (SELECT wanted, s, v FROM own m, (VALUES ('en'), ('de')) t(wanted)
        WHERE lang = 'mul' AND NOT EXISTS (FROM own WHERE own.s = m.s AND own.lang = wanted)) ORDER BY lang, s;
-- Lexemes, forms and senses are kept apart, so that all other ids can be integers.
CREATE TABLE lexeme_labels AS SELECT regexp_extract(o, '@([^@]*)$', 1) AS lang, s[33:-2] AS id, unescaped(quoted(o)) AS v
    FROM triples WHERE s LIKE '<http://www.wikidata.org/entity/L%' AND p LIKE '%schema#label>' ORDER BY lang, id;
CREATE TABLE descriptions AS SELECT lang, s, v FROM terms WHERE p LIKE '%/description>' ORDER BY lang, s;
CREATE TABLE links AS SELECT split_part(s, '/', 3) AS site, number(o) AS s, triples.s[2:-2] AS url FROM triples
    WHERE p LIKE '%/about>' AND triples.s LIKE '<https://%/wiki/%' AND triples.s NOT LIKE '%Special:EntityData%'
    ORDER BY 1, 2;
CREATE TEMP TABLE dates AS SELECT s, max(day_of(o)) FILTER (p LIKE '%P580>') AS since,
        max(day_of(o)) FILTER (p LIKE '%P582>') AS until, max(day_of(o)) FILTER (p LIKE '%P585>') AS point
    FROM triples WHERE p LIKE '%/prop/qualifier/P58_>' GROUP BY s;
-- The qualifiers that say when are columns of their statement, which saves a join.
CREATE TABLE statements AS SELECT m.p[42:-2]::INT AS p, regexp_extract(m.s, '[Qq](\d+)-', 1)::INT AS s,
        regexp_replace(m.s[43:-2], '-', '$') AS statement, if(is_entity(m.o), coalesce(new, number(m.o)), NULL) AS o,
        if(m.o LIKE '"%', ltrim(quoted(m.o), '+'), NULL) AS v, since, until, point
    FROM triples m LEFT JOIN dates USING (s) LEFT JOIN merged ON old = number(m.o)
    WHERE m.p LIKE '<http://www.wikidata.org/prop/statement/P%' AND (is_entity(m.o) OR m.o LIKE '"%')
        AND m.s NOT IN (SELECT s FROM triples WHERE o LIKE '%#DeprecatedRank>') ORDER BY 1, 2;
CREATE TABLE places AS SELECT s, split_part(v[7:-2], ' ', 2)::DOUBLE AS lat, split_part(v[7:-2], ' ', 1)::DOUBLE AS lon
    FROM literals WHERE p = 625 AND v LIKE 'Point(%' ORDER BY s;
CREATE TABLE entities AS WITH edits AS (SELECT try_cast(regexp_extract(s, '/Q(\d+)>', 1) AS INT) AS s,
        try_cast(quoted(o) AS TIMESTAMP) AS modified FROM triples WHERE p LIKE '%/dateModified>')
    SELECT s, modified, coalesce(n, 0)::INT AS sitelinks FROM edits
    LEFT JOIN (SELECT s, count(*) AS n FROM links GROUP BY s) USING (s)
    WHERE s IS NOT NULL AND s NOT IN (SELECT old FROM merged) ORDER BY s;
"""


def convert(work: Path, entities: int) -> None:
    if not (work / "store").exists():
        shell(work, f"wikimill generate --entities {entities} | wikimill convert - -o store")


def load(work: Path, dump: str, destination: Path, compressed: bool = False) -> None:
    """Makes the tables from the N-Triples that the shell command `dump` writes. A large one's lines are `compressed`."""
    wanted, unwanted = (" ".join(f"-e '{text}'" for text in texts) for texts in [LINES, REPEATED_LABELS])
    search, lines = "rg -NF --no-unicode", work / ("lines.nt.zst" if compressed else "lines.nt")
    shell(work, f"{dump} | {search} {wanted} | {search} -v {unwanted} {'| zstd -1' * compressed} > {lines.name}")
    with duckdb.connect(destination) as database:
        database.execute(
            "SET enable_progress_bar = false; SET memory_limit = '10GB'; SET preserve_insertion_order = false"
        )
        database.execute(DUCKDB_LOAD.replace("TABLE", "TEMP TABLE"), [str(lines)])
        database.execute("SET preserve_insertion_order = true").execute(MACROS).execute(TABLES).execute("CHECKPOINT")
    lines.unlink()


def prepare(work: Path, entities: int) -> None:
    """Makes `store` and `typed.duckdb` in `work`, unless they are there. The dump itself is never written."""
    convert(work, entities)
    if not (work / "typed.duckdb").exists():
        load(work, f"wikimill generate --entities {entities}", cleared(work / "draft.duckdb"), compressed=True)
        (work / "draft.duckdb").rename(work / "typed.duckdb")
