"""From a JSON dump to a Parquet table of all claims, against DuckDB's own `read_json` and `unnest`."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import duckdb

from .common import WIKIMILL, Race, cleared, expect, shell

# With the structure spelled out, DuckDB samples nothing and builds only the fields that the table needs.
STATEMENT = "STRUCT(rank VARCHAR, mainsnak STRUCT(snaktype VARCHAR, datavalue STRUCT(type VARCHAR, value JSON)))"
TYPED = f"read_json('dump.json', format = 'array', columns = {{id: 'VARCHAR', claims: 'MAP(VARCHAR, {STATEMENT}[])'}})"
PEERS = {"DuckDB, given the structure": TYPED, "DuckDB, inferring it": "read_json('dump.json')"}
CLAIMS = """
SET preserve_insertion_order = false;
COPY (
    WITH properties AS (
        SELECT id, unnest(map_entries(claims), recursive := true)
        FROM {source}
    ), statements AS (
        SELECT id, key AS property, unnest(value) AS s,
            if(list_contains([each.rank FOR each IN value], 'preferred'), 'preferred', 'normal') AS best
        FROM properties
    ), snaks AS (
        SELECT id, property, coalesce(s.mainsnak.datavalue.type, s.mainsnak.snaktype) AS type,
            s.mainsnak.datavalue.value AS v
        FROM statements WHERE s.rank = best
    )
    SELECT id, property, type, CASE type
        WHEN 'wikibase-entityid' THEN v ->> 'id' WHEN 'string' THEN v ->> '$' WHEN 'monolingualtext' THEN v ->> 'text'
        WHEN 'quantity' THEN ltrim(v ->> 'amount', '+') WHEN 'time' THEN v ->> 'time'
        WHEN 'globecoordinate' THEN 'Point(' || (v ->> 'longitude') || ' ' || (v ->> 'latitude') || ')' END AS value
    FROM snaks
) TO 'theirs.parquet'
"""

# DuckDB leaves dates, coordinates and file names as JSON spells them, so those are compared only by being there.
# Its query also skips the few claims of forms and senses.
DIFFERENCES = """
WITH ours AS (FROM 'ours.parquet' WHERE id NOT LIKE '%-%'), theirs AS (FROM 'theirs.parquet'),
    respelled AS (SELECT DISTINCT property FROM ours WHERE type IN ('time', 'coordinate', 'url')),
    a AS (SELECT id, property, if(property IN (FROM respelled), NULL, value) FROM ours),
    b AS (SELECT id, property, if(property IN (FROM respelled), NULL, value) FROM theirs)
(FROM a EXCEPT FROM b) UNION ALL (FROM b EXCEPT FROM a) LIMIT 3
"""


@dataclass
class Cost:
    seconds: float = 0
    # The peak of resident memory without mapped files, which the kernel can drop at any time.
    mebibytes: float = 0


def cost_of(work: Path, *commands: list[object]) -> Cost:
    """Runs the commands one after another."""
    cleared(work / "store")
    cost, started = Cost(), time.perf_counter()
    for command in commands:
        with subprocess.Popen([str(word) for word in command], cwd=work, stderr=subprocess.DEVNULL) as child:
            while child.poll() is None:
                if found := re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text()):
                    cost.mebibytes = max(cost.mebibytes, int(found[1]) / 1024)
                time.sleep(0.005)
        expect(child.returncode, 0, f"The exit of {command}")
    cost.seconds = time.perf_counter() - started
    return cost


def least_cost(work: Path, *commands: list[object]) -> Cost:
    return min((cost_of(work, *commands) for _ in range(2)), key=lambda cost: cost.seconds)


def from_json(work: Path, entities: int) -> Iterator[Race]:
    if not (work / "dump.json").exists():
        shell(work, f"wikimill generate --entities {entities} -o dump.json; sync")
    table: list[object] = ["--long", "claims", "-o", "ours.parquet"]
    routes: dict[str, list[list[object]]] = {
        "`convert`, then `--long claims`": [
            [WIKIMILL, "convert", "dump.json", "-o", "store"],
            [WIKIMILL, "extract", "store", *table],
        ],
        "`--long claims` straight from the dump": [[WIKIMILL, "extract", "dump.json", *table]],
    }
    ours, digests = {}, set()
    for name, commands in routes.items():
        ours[name] = least_cost(work, *commands)
        digests.add(sha256((work / "ours.parquet").read_bytes()).digest())
    expect(len(digests), 1, "Counting the different files from the store and from the dump")
    for peer, source in PEERS.items():
        script = "import duckdb, sys; duckdb.execute(sys.argv[1])"
        theirs = least_cost(work, [sys.executable, "-c", script, CLAIMS.format(source=source)])
        with duckdb.connect() as database:
            database.execute(f"SET file_search_path = '{work}'")
            expect(database.execute(DIFFERENCES).fetchall(), [], f"Comparing with {peer}")
        for name, cost in ours.items():
            yield Race(f"{name}: time", cost.seconds, peer, theirs.seconds, 3)
            yield Race(f"{name}: memory", cost.mebibytes, peer, theirs.mebibytes, 10, "MiB")
