"""DuckDB at its best: typed tables with integer ids, sorted, and the store made from the same generated dump."""

from pathlib import Path

import duckdb

from .common import DUCKDB_LOAD, cleared, shell

# Short fixed strings are several times faster in `rg` than exact patterns, and the SQL drops what else they match.
LINES = ["/prop/direct/P", "schema#label> ", "#sameAs>", "org/about> <http://www.wikidata.org/entity/Q"]
LINES += ["org/description> ", "statement/P1082> ", "qualifier/P585> ", "#DeprecatedRank>"]

MACROS = r"""
CREATE TEMP MACRO is_entity(iri) AS iri LIKE '<http://www.wikidata.org/entity/_%' AND iri[33] IN ('Q', 'P');
CREATE TEMP MACRO number(iri) AS try_cast(iri[34:-2] AS INT) * if(iri[33] = 'P', -1, 1);
CREATE TEMP MACRO quoted(o) AS regexp_extract(o, '^"(.*)"', 1);
-- Literals are JSON strings, but for the escapes of eight digits.
CREATE TEMP MACRO unescaped(t) AS CASE WHEN NOT contains(t, '\') THEN t ELSE
    ('"' || array_to_string(list_transform(string_split(t, '\U'),
        lambda x, i: if(i = 1, x, chr(('0x' || x[1:8])::INT) || x[9:])), '') || '"')::JSON ->> '$' END;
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
CREATE TABLE descriptions AS SELECT lang, s, v FROM terms WHERE p LIKE '%/description>' ORDER BY lang, s;
CREATE TABLE links AS SELECT split_part(s, '/', 3) AS site, number(o) AS s, triples.s[2:-2] AS url FROM triples
    WHERE p LIKE '%/about>' AND triples.s LIKE '<https://%/wiki/%' AND triples.s NOT LIKE '%Special:EntityData%'
    ORDER BY 1, 2;
CREATE TABLE qualifiers AS SELECT DISTINCT 1082 AS p, regexp_extract(m.s, '[Qq](\d+)-', 1)::INT AS s,
        ltrim(quoted(m.o), '+') AS v, 585 AS q, quoted(d.o) AS qv
    FROM (FROM triples WHERE p LIKE '%statement/P1082>' AND o LIKE '"%') m
    LEFT JOIN (FROM triples WHERE p LIKE '%qualifier/P585>' AND o LIKE '"%') d USING (s)
    WHERE m.s NOT IN (SELECT s FROM triples WHERE o LIKE '%#DeprecatedRank>') ORDER BY ALL;
CREATE TABLE entities AS SELECT s FROM labels UNION SELECT s FROM edges UNION SELECT s FROM literals
    UNION SELECT s FROM descriptions UNION SELECT s FROM links ORDER BY s;
"""


def convert(work: Path, entities: int) -> None:
    if not (work / "store").exists():
        shell(work, f"wikimill generate --entities {entities} | wikimill convert - -o store")


def prepare(work: Path, entities: int) -> None:
    """Makes `store` and `typed.duckdb` in `work`, unless they are there. The dump itself is never written."""
    convert(work, entities)
    if (work / "typed.duckdb").exists():
        return
    patterns = " ".join(f"-e '{text}'" for text in LINES)
    shell(
        work, f"wikimill generate --entities {entities} | rg -NF --no-unicode {patterns} | zstd -1 -f -o lines.nt.zst"
    )
    with duckdb.connect(cleared(work / "draft.duckdb")) as database:
        database.execute("SET enable_progress_bar = false; SET preserve_insertion_order = false")
        database.execute(DUCKDB_LOAD.replace("TABLE", "TEMP TABLE"), [str(work / "lines.nt.zst")])
        database.execute("SET preserve_insertion_order = true").execute(MACROS).execute(TABLES).execute("CHECKPOINT")
    (work / "draft.duckdb").rename(work / "typed.duckdb")
    (work / "lines.nt.zst").unlink()
