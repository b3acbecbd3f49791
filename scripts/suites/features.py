"""Each feature through every front that has it, on a small real store and a large generated one."""

import csv
import io
import json
import random
import shlex
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import pyarrow.csv

from .common import WIKIMILL, Rows, cleared, info, run, shell
from .fronts import FRONTS, Feature, measure
from .real_names import DUMPS, mistyped
from .server import Server
from .updates import edits

# No other suite uses it, so nothing was tuned to this dump.
SEED = 23
STORES = ["store", "layered", "copy", "unindexed"]
PAPERS, PEOPLE = "Q13442814", "Q5"

# Options go by their names in HTTP. True is a flag.
Options = dict[str, Any]


def as_arguments(options: Options) -> list[str]:
    return [f"--{name}" if value is True else f"--{name}={value}" for name, value in options.items()]


def as_keywords(options: Options) -> Options:
    return {"classes" if name == "class" else name: value for name, value in options.items()}


def as_query(options: Options) -> str:
    return urlencode({name: "true" if value is True else value for name, value in options.items()})


def writing(file: Path, *arguments: object) -> Callable[[], Path]:
    def command() -> Path:
        run(WIKIMILL, *arguments, "-o", file)
        return file

    return command


def downloading(file: Path, path: str, body: bytes | None = None) -> Callable[[Server], Path]:
    def http(server: Server) -> Path:
        file.write_bytes(server.fetch(path, body))
        return file

    return http


def sample(store: Path, count: int, options: Options) -> list[dict[str, str]]:
    """So many rows of a table, which repeat if it has fewer."""
    rows = list(csv.DictReader(io.StringIO(run(WIKIMILL, "extract", store, "--verbatim", *as_arguments(options)))))
    chance = random.Random(SEED)
    return chance.sample(rows, count) if count <= len(rows) else chance.choices(rows, k=count)


def table(store: Path, name: str, options: Options, ending: str = "csv") -> Feature:
    file = store.with_name(f"table.{ending}")

    def python(opened: Callable[[], Any]) -> Path:
        keywords = as_keywords(options)
        kind = keywords.pop("long", None)
        (opened().long(kind, **keywords) if kind else opened().table(**keywords)).write(file)
        return file

    http = downloading(file, f"/v1/table?{as_query(options | {'format': ending})}")
    command = writing(file, "extract", store, *as_arguments(options))
    return Feature(name, command, python, http, reset=partial(cleared, file))


def tables(store: Path) -> Iterator[Feature]:
    properties = json.loads(run(WIKIMILL, "describe", store, "--json"))["properties"]
    rare = [one["id"] for one in properties[len(properties) // 2 :][:40]]
    terms = sample(store, 20_000, {"long": "terms", "where": "type=item", "limit": 200})
    language = Counter(term["language"] for term in terms).most_common()[-1][0]
    famous = "sitelinks>=50"
    wide: dict[str, Options] = {
        "Papers, 5 columns": {"columns": "id,label,P577:first,P1433.label,P356", "class": PAPERS},
        "40 rare properties": {"columns": ",".join(["id", *rare]), "where": " or ".join(rare)},
        "Terms in a rare language": {"columns": "id,label,description,aliases", "lang": language, "where": famous},
        "Lexemes": {"columns": "id,label,P5191", "where": "type=lexeme"},
        "Authors in order, exploded": {"columns": "id,P2093:all,P2093/P1545", "explode": "P2093", "class": PAPERS},
        "A filter": {"columns": "id,P39[/P580>1990 and not /P582].label", "class": PEOPLE},
        "Values at a date": {"columns": "id,P17:at(1950-01-01).label,P131:latest", "where": "P17"},
        "A closure over classes with cycles": {"columns": "id,count(P279+)", "where": "P279"},
        "A closure as a condition": {"columns": "id,label", "where": "P31.P279*=Q35120"},
        "Steps backwards to the best linked": {"columns": "id,count(^P17),count(^P27[P21=Q6581072])", "where": famous},
        "A step back, and on": {"columns": "id,^P50.P1433.label", "where": "^P50"},
        "Distances and metadata": {"columns": "id,P625.km(-33.9,18.4),sitelinks,revision", "where": "P625"},
        "Long: terms of the best linked": {"long": "terms", "where": famous},
        "Long: sitelinks": {"long": "sitelinks"},
        "Long: claims of rare properties": {"long": "claims", "property": ",".join(rare)},
    }
    yield from (table(store, name, options) for name, options in wide.items())
    yield table(store, "Long: people's statements, as Parquet", {"long": "statements", "class": PEOPLE}, "parquet")
    yield table(store, "GeoJSON", {"columns": "id,label,P625:first,P17.label", "where": "P625"}, "geojson")


def enriching(store: Path, name: str, rows: list[dict[str, str]], options: Options) -> Feature:
    given, file = store.with_name("given.csv"), store.with_name("enriched.csv")
    frame = pyarrow.Table.from_pylist(rows)
    pyarrow.csv.write_csv(frame, given)
    options = {"by": "key", "columns": "description,P31.label"} | options
    keywords = as_keywords(options)
    if "evidence" in options:
        keywords["evidence"] = dict([options["evidence"].split("=")])

    def matched(answer: Any) -> list[tuple[int, str, str]]:
        found = enumerate(answer.select(["wikidata_id", "match"]).to_pylist())
        return [(number, row["wikidata_id"], row["match"]) for number, row in found if row["wikidata_id"]]

    return Feature(
        name,
        writing(file, "enrich", store, given, *as_arguments(options)),
        lambda opened: opened().enrich(frame, **keywords),
        downloading(file, f"/v1/enrich?{as_query(options)}", given.read_bytes()),
        matched,
    )


def searching(store: Path, name: str, queries: list[str], options: Options) -> Feature:
    def command(query: str) -> list[Any]:
        lines = run(WIKIMILL, "search", store, "--json", *as_arguments(options), "--", query)
        return [json.loads(line) for line in lines.split("\n")[:-1]]

    return Feature(
        name,
        lambda: [command(query) for query in queries],
        lambda opened: [opened().search(query, **as_keywords(options)) for query in queries],
        lambda server: [server.ask(f"/v1/search?{as_query(options | {'q': query})}")["results"] for query in queries],
        lambda answers: [hit["id"] for hits in answers for hit in hits],
    )


def by_name(store: Path) -> Iterator[Feature]:
    titles = sample(store, 50_000, {"columns": "key=dewiki.title", "where": "dewiki"})
    yield enriching(store, "Enrich 50,000 rows by title", titles, {"site": "dewiki"})
    people = sample(store, 5000, {"columns": "key=label,born=P569.year:first", "class": PEOPLE, "where": "label"})
    options = {"name": True, "class": PEOPLE, "evidence": "born=P569"}
    yield enriching(store, "Enrich 5,000 rows by name and year", people, options)

    chance = random.Random(SEED)
    names = [row["label"][:300] for row in sample(store, 500, {"columns": "label", "where": "label and P31"})]
    typos = [mistyped(name, chance)[:300] for name in names]
    yield searching(store, "Search: 20 beginnings within a class", [name[:2] for name in names[:20]], {"class": PEOPLE})
    yield searching(store, "Search: 20 names with a typo", typos[:20], {})
    queries = [{"query": name} for name in names[:250] + typos[250:]]
    yield Feature(
        "Reconcile 500 names, half with a typo",
        http=lambda server: server.matches(queries),
        essence=lambda matches: [match for match in matches if match],
    )


def describing(store: Path, name: str, options: Options) -> Feature:
    return Feature(
        name,
        lambda: json.loads(run(WIKIMILL, "describe", store, "--json", *as_arguments(options))),
        lambda opened: opened().describe(**as_keywords(options)),
        lambda server: server.ask(f"/v1/describe?{as_query(options)}"),
        lambda description: description["properties"],
    )


def whole_entities(store: Path) -> Iterator[Feature]:
    yield describing(store, "Describe papers", {"class": PAPERS})
    yield describing(store, "Describe everything", {})

    ids = run(WIKIMILL, "extract", store, "-c", "id", "--where", "type=item", "--limit", 50, "--no-header").split()
    call = as_query({"action": "wbgetentities", "format": "json", "ids": "|".join(ids)})
    yield Feature(
        "Wikibase JSON of the 50 lowest ids",
        lambda: list(map(json.loads, run(WIKIMILL, "get", store, "--format", "wikibase", *ids).split("\n")[:-1])),
        lambda opened: [opened().get(id, format="wikibase") for id in ids],
        lambda server: list(server.ask(f"/w/api.php?{call}")["entities"].values()),
        lambda entities: [[entity.get(part) for part in ("id", "labels", "claims")] for entity in entities],
    )
    for name, file, options in [
        ("Export people as Wikibase JSON", "people.json.zst", []),
        ("Export people with labels", "people.nt.zst", ["--with-labels"]),
    ]:
        yield Feature(
            name, partial(run, WIKIMILL, "export", store, "--class", PEOPLE, *options, "-o", store.with_name(file))
        )


def upkeep(place: Path) -> Iterator[Feature]:
    import wikimill

    store, layered, copy, unindexed = (place / name for name in STORES)
    changed, changes = edits(place, info(store)["entities"] // 100), place / "changes.jsonl"

    def copying(source: Path, destination: Path = copy) -> Callable[[], object]:
        return lambda: run("cp", "-al", source, cleared(destination))

    yield Feature(
        "Update a hundredth",
        writing(changes, "update", copy, changed),
        lambda _: wikimill.update(copy, changed).changes,
        reset=lambda: (cleared(changes), copying(store)()),
    )
    copying(copy, layered)()
    yield Feature(
        "Compact that",
        lambda: run(WIKIMILL, "compact", copy),
        lambda _: wikimill.compact(copy),
        essence=lambda _: "{entities} entities, {triples} triples".format_map(info(copy)),
        reset=copying(layered),
    )
    yield Feature(
        "Diff with the compacted store",
        writing(changes, "diff", store, copy),
        lambda opened: list(wikimill.diff(opened(), copy)),
    )
    yield Feature("Index", partial(run, WIKIMILL, "index", copy), reset=copying(unindexed))
    yield Feature("Verify", partial(run, WIKIMILL, "verify", store))


def measured(place: Path, feed: str, dumps: str) -> Iterator[tuple[str, list[str], Any]]:
    """`feed` is the start of a pipe, if `dumps` is standard input."""
    place.mkdir(exist_ok=True)
    store = place / "store"
    for name, program in {"store": "wikimill convert -o", "unindexed": "unindexed"}.items():
        if not (place / name).exists():
            shell(place, f"{feed} {program} {name} {dumps}; sync")
    for group in (tables(store), by_name(store), whole_entities(store), upkeep(place)):
        for feature in group:
            yield feature.name, *measure(feature, [place / name for name in STORES])


def everywhere(work: Path, entities: int) -> Rows:
    small: dict[str, list[str]] = {}
    if all(dump.exists() for dump in DUMPS):
        dumps = shlex.join(map(str, DUMPS))
        small = {name: cells for name, cells, _ in measured(work / "real", "", dumps)}
    else:
        print(f"SKIPPED: the real store, which needs {' and '.join(map(str, DUMPS))}", file=sys.stderr)
    sizes = ["Real"] * bool(small) + ["Generated"]
    yield ["Feature", *(f"{size}: {front}" for size in sizes for front in FRONTS), "Results"]
    generate = f"wikimill generate --seed {SEED} --entities {entities} |"
    for name, cells, answer in measured(work / str(entities), generate, "-"):
        # A feature that lists nothing answers with text.
        has_results = not isinstance(answer, str)
        if has_results and not len(answer):
            raise SystemExit(f"{name} finds nothing in the generated store")
        yield [name, *small.get(name, []), *cells, f"{len(answer):,}" * has_results]
