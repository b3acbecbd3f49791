"""What updates cost: applying them, the layers that they leave, and the time until an edit shows."""

import hashlib
import json
import os
import random
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import quantiles

import duckdb
import pyarrow
import stand_in

from . import questions, typed
from .common import RELEASE, WIKIMILL, Race, Rows, best_of, cleared, duration, expect, info, rounded, run, shell, timed
from .server import serving

SNAK = "STRUCT(datavalue STRUCT(type VARCHAR, value JSON))"
COLUMNS = f"""{{id: 'VARCHAR', labels: 'MAP(VARCHAR, STRUCT(value VARCHAR))', sitelinks: 'MAP(VARCHAR, STRUCT(title VARCHAR))',
    claims: 'MAP(VARCHAR, STRUCT(rank VARCHAR, mainsnak {SNAK})[])'}}"""

# It keeps best values, two languages and links, where wikimill keeps everything.
REPLACE_ROWS = f"""
CREATE TEMP TABLE new AS SELECT id[2:]::INT * if(id[1] = 'P', -1, 1) AS s, * FROM read_json(?, columns = {COLUMNS})"""
REPLACE_REST = """
CREATE TEMP TABLE snaks AS WITH lists AS (SELECT s, unnest(map_entries(claims), recursive := true) FROM new),
    ranked AS (SELECT s, key[2:]::INT AS p, unnest(value) AS c,
        if(list_contains([each.rank FOR each IN value], 'preferred'), 'preferred', 'normal') AS best FROM lists)
    SELECT p, s, c.mainsnak.datavalue.type AS type, c.mainsnak.datavalue.value AS v FROM ranked WHERE c.rank = best;
BEGIN;
DELETE FROM edges WHERE s IN (SELECT s FROM new); DELETE FROM literals WHERE s IN (SELECT s FROM new);
DELETE FROM labels WHERE s IN (SELECT s FROM new); DELETE FROM links WHERE s IN (SELECT s FROM new);
INSERT INTO edges SELECT p, s, try_cast((v ->> 'id')[2:] AS INT) FROM snaks WHERE type = 'wikibase-entityid' ORDER BY ALL;
INSERT INTO literals SELECT p, s, coalesce(v ->> 'amount', v ->> 'time', v ->> 'text', v ->> '$'),
    try_cast(v ->> 'amount' AS DOUBLE) FROM snaks WHERE type <> 'wikibase-entityid' ORDER BY p, s;
INSERT INTO labels SELECT lang, s, coalesce(labels[lang], labels['mul']).value AS v
    FROM new, (VALUES ('en'), ('de')) t(lang) WHERE v IS NOT NULL ORDER BY lang, s;
INSERT INTO links SELECT key, s, title
    FROM (SELECT s, unnest(map_entries(sitelinks), recursive := true) FROM new) ORDER BY key, s;
COMMIT; CHECKPOINT
"""


PLACEHOLDER = "Q4000000000"


def templates() -> Iterator[str]:
    """Generated items with newer revisions than any in a store, and a placeholder for the id."""
    for line in run(WIKIMILL, "generate", "--entities", 10_000, "--seed", 1, "--syntax", "json").splitlines():
        if line.startswith('{"type":"item"'):
            old = line.split('"')[7]
            for start in [f'"{old}"', f'"{old}$', f'"{old.lower()}$']:
                line = line.replace(start, f'"{PLACEHOLDER}{start[-1]}')
            # An article has one item, so each copy gets titles of its own.
            titled = line.replace('","badges"', f' {PLACEHOLDER}","badges"')
            yield titled.replace('"lastrevid":', '"lastrevid":9999999').rstrip(",")


def edits(work: Path, entities: int, form: str = "json") -> Path:
    """Other content for so many items, drawn at random from the store: as `json` or `xml`, perhaps with `.zst`."""
    path, is_xml = work / f"edits-{entities}.{form}", form.startswith("xml")
    if path.exists():
        return path
    texts = (stand_in.revision_xml(line) if is_xml else line + "\n" for line in templates())
    donors = cycle(text.encode().split(PLACEHOLDER.encode()) for text in texts)
    ids = run(WIKIMILL, "extract", work / "store", "-c", "id", "--where", "type=item", "--no-header").split()
    draft = path.with_name(f"draft-{path.name}")
    with pyarrow.output_stream(draft, buffer_size=1 << 20) as file:
        file.write(b"<mediawiki>\n" * is_xml)
        for new, pieces in zip(random.Random(0).sample(ids, entities), donors, strict=False):
            file.write(new.encode().join(pieces))
        file.write(b"</mediawiki>\n" * is_xml)
    os.sync()
    return draft.rename(path)


def snapshot(store: Path) -> Path:
    run("cp", "-al", store, cleared(store.with_name("updated")))
    return store.with_name("updated")


def updating(store: Path, file: Path, lists_changes: bool = True) -> float:
    output = ["-o", cleared(store.with_name("changes.jsonl"))] if lists_changes else ["--no-changes"]
    return timed(partial(run, WIKIMILL, "update", snapshot(store), file, *output))


def digest_of_changes(work: Path) -> str:
    digest = hashlib.sha256()
    with (work / "changes.jsonl").open("rb") as changes:
        for line in changes:
            digest.update(line)
    return digest.hexdigest()


def converting(work: Path, file: Path) -> float:
    return timed(partial(run, WIKIMILL, "convert", file, "-o", cleared(work / "alone")))


def replacing(work: Path, file: Path) -> float:
    run("cp", work / "typed.duckdb", work / "replaced.duckdb")
    started = time.perf_counter()
    with duckdb.connect(work / "replaced.duckdb") as database:
        database.execute("SET enable_progress_bar = false").execute(REPLACE_ROWS, [str(file)]).execute(REPLACE_REST)
    return time.perf_counter() - started


def applying(work: Path, entities: int, day: int) -> Iterator[Race]:
    typed.prepare(work, entities)
    for name, place in [("a million", work), ("ten million", questions.ten_times(work, entities))]:
        few = edits(place, 10_000)
        ours, alone = best_of(
            3, {0: partial(updating, place / "store", few), 1: partial(converting, work, few)}
        ).values()
        yield Race(f"10,000 entities onto {name}", ours, "Converting them alone", alone, 1 / 4)

    # As plain text, a day takes 13 GB as XML and 8 GB as JSON.
    store, many, incremental = work / "store", edits(work, day, "json.zst"), edits(work, day, "xml.zst")
    alone, theirs = converting(work, many), replacing(work, many)
    for name in ["alone", "replaced.duckdb"]:
        cleared(work / name)
    quiet, ours = updating(store, incremental, lists_changes=False), updating(store, incremental)
    changes = digest_of_changes(work)
    updating(store, many)
    expect(changes, digest_of_changes(work), "The incremental, beside the same entities as JSON,")
    for name in ["updated", "changes.jsonl"]:
        cleared(work / name)
    for task, seconds in [(f"An incremental of {day:,} entities", ours), ("The same with `--no-changes`", quiet)]:
        yield Race(task, seconds, "Converting their JSON alone", alone, 1 / 1.5)
        yield Race(task, seconds, "DuckDB, replacing their rows", theirs, 2)


def layered(work: Path, entities: int) -> Rows:
    """A hundredth of the entities is replaced, in 1,000 commits."""
    typed.prepare(work, entities)
    places = [cleared(work / name) for name in ["layered", "compacted"]]
    lines = edits(work, entities // 100).read_text().splitlines()
    for place in places:
        place.mkdir()
    run("cp", "-al", work / "store", places[0] / "store")
    for first in range(1000):
        run(WIKIMILL, "update", places[0] / "store", "-", text="\n".join(lines[first::1000]) + "\n")
    run("cp", "-al", places[0] / "store", places[1] / "store")
    run(WIKIMILL, "compact", places[1] / "store")

    titles = run(WIKIMILL, "extract", places[1] / "store", "--where", "enwiki", "-c", "enwiki.title", "--format", "tsv")
    tasks = {
        table.name: ["extract", "store", "-c", table.columns, *table.options] for table in questions.seven_tables(work)
    }
    tasks["Every English title to its id"] = ["resolve", "--store", "store", "--site", "enwiki"]
    yield ["Task", f"{info(places[0] / 'store')['layers']} layers", "Compacted", "Share of its speed", "At least"]
    for name, arguments in tasks.items():
        for place in places:
            (place / "titles.txt").write_text(titles)

        def ask(place: Path, arguments: list[str] = arguments) -> float:
            with (place / "titles.txt").open() as keys, (place / "answer").open("w") as answer:
                call = partial(subprocess.run, [WIKIMILL, *arguments], cwd=place, stdin=keys, stdout=answer, check=True)
                return timed(partial(call, stderr=subprocess.DEVNULL))

        ours, theirs = best_of(9, {place: partial(ask, place) for place in places}).values()
        expect((places[0] / "answer").read_text(), (places[1] / "answer").read_text(), f"{name}, in layers,")
        yield [
            name,
            duration(ours),
            duration(theirs),
            rounded(theirs / ours),
            f"0.8{'' if theirs / ours >= 0.8 else ', **missed**'}",
        ]


def latency(work: Path, entities: int, seconds: int) -> Rows:
    """From each edit at the stand-in until a server gives the new label, and until the page is in the outbox."""
    typed.convert(work, entities)
    store, wikis, rate = snapshot(work / "store"), cleared(work / "wikis"), 50
    run(
        WIKIMILL, "usage", "derive", wikis, store, "--wiki", "enwiki", "--class", "Q515", "--columns", "label,P17.label"
    )
    table = run(
        WIKIMILL, "extract", store, "--class", "Q515", "--key", "enwiki", "-c", "id,enwiki.title", "--format", "tsv"
    )
    cities = [row.split("\t") for row in table.splitlines()[1:]][: rate * seconds]
    edited: dict[str, float] = {}
    shown: dict[str, dict[str, float]] = {"The new answer": {}, "The queued page": {}}
    with stand_in.serving(stand_in.Wikidata()) as wikidata:
        feeds = [*wikidata.options(), "--stream", f"{wikidata.url}/stream", "--since", stand_in.stamp(time.time())]
        follow = [str(WIKIMILL), "update", str(store), "--follow", "--wikis", str(wikis), *feeds]
        with subprocess.Popen(follow, stdout=subprocess.DEVNULL), serving(store) as server:

            def edit() -> None:
                started = time.time()
                for index, (city, title) in enumerate(cities):
                    time.sleep(max(0, started + index / rate - time.time()))
                    edited[city] = time.time()
                    wikidata.edit(stand_in.item(int(city[1:]), "Edited", title, P31="Q515", P17="Q30"))
                wikidata.is_closing = True

            threading.Thread(target=edit).start()
            answers, pages, cursor = shown["The new answer"], shown["The queued page"], 0
            while len(answers) < len(cities) or not all(city in pages for city, _ in cities):
                time.sleep(0.1)
                for city in [city for city in list(edited) if city not in answers]:
                    if b'"Edited"' not in server.fetch(f"/v1/entities/{city}"):
                        break
                    answers[city] = time.time()
                for line in run(WIKIMILL, "outbox", "read", wikis, "--wiki", "enwiki", "--after", cursor).splitlines():
                    cursor = (message := json.loads(line))["cursor"]
                    pages.setdefault(message["entity"], time.time())
    yield ["From an edit to", "p50", "p99", "At most"]
    for name, times in shown.items():
        cuts = quantiles([times[city] - edited[city] for city in edited], n=100)
        yield [name, duration(cuts[49]), duration(cuts[98]), f"5 s{'' if cuts[98] < 5 else ', **missed**'}"]


def soak(work: Path, commits: int) -> Rows:
    """It runs in memory, so that the disk does not set the pace."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as place:
        shell(work, f"wikimill generate --entities 1000 | wikimill convert - -o {place}/store")
        samples = map(json.loads, run(RELEASE / "soak", f"{place}/store", f"{place}/wikis", commits).splitlines())
        run(WIKIMILL, "verify", f"{place}/store")
    yield ["After commits", "Heap", "Open files", "Mappings", "Layers"]
    for sample in samples:
        counts = [str(sample[name]) for name in ["open_files", "mappings", "layers"]]
        yield [f"{sample['commits']:,}", f"{rounded(sample['heap_kib'] / 1024)} MiB", *counts]
