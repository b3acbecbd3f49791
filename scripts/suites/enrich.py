"""`enrich` beside `resolve`, which does the same look-ups but keeps no table."""

import csv
import random
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .common import WIKIMILL, Race, best_of, expect, run, shell, timed
from .lookups import sitelink_store


def against_resolve(work: Path, rows: int) -> Iterator[Race]:
    store = sitelink_store(work)
    listed = run(WIKIMILL, "extract", store, "--where", "enwiki", "--columns", "enwiki.title", "--verbatim")
    titles = random.Random(0).choices([title for (title,) in csv.reader(listed.splitlines()[1:])], k=rows)
    (work / "keys.txt").write_text("".join(f"{title}\n" for title in titles))
    with (work / "table.csv").open("w", newline="") as table:
        csv.writer(table).writerows([("row", "title"), *((f"{row:07}", title) for row, title in enumerate(titles))])

    for column in ["id", "label", "dewiki.title"]:
        scripts = {
            "enrich": f"enrich {store} table.csv --by title --site enwiki --columns {column} --verbatim -o enriched.csv",
            "resolve": f"resolve --store {store} --site enwiki --to {column} -o resolved.tsv < keys.txt",
        }
        commands = {name: partial(shell, work, f"wikimill {script}") for name, script in scripts.items()}
        seconds = best_of(5, {name: partial(timed, command) for name, command in commands.items()})
        with (work / "enriched.csv").open(newline="") as enriched:
            ours = [(row["title"], row["match"], row[column].replace("\\", "\\\\")) for row in csv.DictReader(enriched)]
        answers = [line.split("\t")[1] for line in (work / "resolved.tsv").read_text().split("\n")[:-1]]
        expect(ours, [(title, "exact", answer) for title, answer in zip(titles, answers, strict=True)], "enrich")
        task = f"{rows:,} rows by title, with `{column}`"
        yield Race(task, seconds["enrich"], "`wikimill resolve`", seconds["resolve"], 1 / 1.5)
