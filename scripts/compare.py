#!/usr/bin/env python3
"""Compares wikimill with its peers, checks every answer, and rewrites docs/performance.md's tables and the chart.

    scripts/compare.py --work DIR [SUITE...]

docs/performance.md says how to install the peers, and what each suite measures. Run it on an idle machine.
"""

import argparse
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from suites import (
    api,
    commands,
    convert,
    enrich,
    features,
    inputs,
    long,
    lookups,
    names,
    paths,
    projection,
    python,
    questions,
    real_names,
    scale,
    tables,
    updates,
    usage,
    web,
)
from suites.common import ROOT, Rows, races

PAGE = ROOT / "docs" / "performance.md"
CHART = ROOT / "docs" / "images" / "peers.svg"

# Each suite's directory for its data, which some share, and its rows.
SUITES: dict[str, tuple[str, Callable[[Path], Rows]]] = {
    "convert": ("convert", lambda work: races(convert.against_peers(work))),
    "syntaxes": ("convert", lambda work: races(convert.against_itself(work))),
    "inputs": ("inputs", inputs.against_dump_order),
    "commands": ("commands", commands.commands),
    "features": ("features", partial(features.everywhere, entities=400_000)),
    "tables": ("questions", partial(questions.against_duckdb, entities=1_000_000)),
    "paths": ("questions", partial(paths.against_duckdb, entities=1_000_000)),
    "cold": ("questions", partial(questions.cold, entities=1_000_000)),
    "tables-from-dumps": ("tables", lambda work: races(tables.from_dumps(work, 40_000))),
    "long": ("long", lambda work: races(long.from_json(work, 200_000))),
    "lookups": ("lookups", lambda work: races(lookups.against_peers(work))),
    "latency": ("lookups", lookups.latency),
    "http": ("lookups", lookups.http),
    "python": ("lookups", lambda work: races(python.against_peers(work))),
    "names-found": ("real-names", real_names.found),
    "names-matched": ("real-names", real_names.matched),
    "enrich": ("lookups", lambda work: races(enrich.against_resolve(work, 1_000_000))),
    "usage": ("usage", lambda work: races(usage.against_peers(work, 5_000_000))),
    "dispatch": ("usage", usage.dispatch),
}
# These take many minutes and tens of gigabytes, and run only by name.
LARGE_SUITES: dict[str, tuple[str, Callable[[Path], Rows]]] = {
    "tables-large": ("questions", partial(questions.large_against_duckdb, entities=1_000_000)),
    "updates": ("questions", lambda work: races(updates.applying(work, 1_000_000, 500_000))),
    "layers": ("questions", partial(updates.layered, entities=1_000_000)),
    "live": ("questions", partial(updates.latency, entities=1_000_000, seconds=30)),
    "search": ("questions/ten-times", partial(names.search, entities=10_000_000)),
    "reconcile": ("questions/ten-times", partial(names.reconcile, entities=10_000_000, count=100_000)),
    "api": ("questions", partial(api.http, entities=1_000_000)),
    "api-narrow": ("questions", lambda work: races(api.against_sqlite(work, 1_000_000))),
    "soak": ("soak", partial(updates.soak, commits=100_000)),
    "growth": ("questions", partial(questions.growth, entities=1_000_000)),
    "cold-large": ("questions", partial(questions.cold_and_large, entities=1_000_000)),
    "web": ("questions", partial(web.waits, entities=1_000_000)),
    "usage-large": ("usage-large", lambda work: races(usage.against_peers(work, 50_000_000))),
    "scale": ("scale", partial(scale.growth, sizes=[1e7, 1e8, 1e9])),
    "past-32-bits": ("scale", scale.past_32_bits),
    "ceiling": ("scale", partial(scale.ceiling, entities=400_000)),
    "projection": ("projection", projection.real_dump),
}

# The chart's bars: a label, and how its row of the page starts and whom that is against.
BARS = [
    ("Convert N-Triples: DuckDB's load", "Convert 1 GB", "DuckDB's load"),
    ("Convert N-Triples: the hdt crate", "Convert 1 GB", "The `hdt`"),
    ("Convert bzip2: lbzip2 only decoding", "Convert it from bzip2", "`lbzip2`"),
    ("Scan: oxttl", "Scan and intern", "`oxttl`"),
    ("City table from a store: DuckDB's typed tables", "Cities, 4 columns", ""),
    ("City table from a dump: rg and DuckDB", "Cities from bzip2", "`rg`"),
    ("Title to id: SQLite", "Title to id", "SQLite |"),
    ("Titles to ids from Python: wikimapper", "Title to id from Python, in a batch", "wikimapper"),
    ("Import usage: tuned SQLite", "Import", "SQLite, tuned"),
    ("Pages of a hot entity: tuned SQLite", "All ", "SQLite, tuned"),
]


def write_table(suite: str, rows: list[list[str]]) -> None:
    """Replaces what stands between the suite's marks. Columns of figures are aligned right."""
    rule = ["--:" if index and re.match(r"[\d+]|$", cell) else "---" for index, cell in enumerate(rows[1])]
    table = "".join(f"| {' | '.join(row)} |\n" for row in [rows[0], rule, *rows[1:]])
    before, start, rest = PAGE.read_text().partition(f"<!-- {suite} -->\n")
    PAGE.write_text(before + start + table + rest[rest.index("<!-- end -->") :])


def draw_chart() -> None:
    page, ratios = PAGE.read_text(), {}
    for label, task, peer in BARS:
        row = re.search(rf"^\| {re.escape(task)}[^|]*\|[^|]*\| {re.escape(peer)}.*?([\d,.]+)× \|", page, re.MULTILINE)
        if row:
            ratios[label] = float(row[1].replace(",", ""))
    figure = Figure(figsize=(7.5, 0.32 * len(ratios) + 0.8), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(list(ratios), [ratio - 1 for ratio in ratios.values()], left=1, color="#3366aa")
    axes.bar_label(bars, [f"{ratio:.{int(ratio < 10)}f}×" for ratio in ratios.values()], padding=3)
    axes.set(xscale="log", xlim=(1, 1000), xlabel="times as fast as the peer, on two cores")
    axes.set_xticks([1, 10, 100, 1000], ["1", "10", "100", "1,000"])
    axes.spines[["top", "right"]].set_visible(False)
    axes.invert_yaxis()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "wikimill"}):
        figure.savefig(CHART, metadata={"Date": None, "Creator": None})


def main() -> None:
    every = SUITES | LARGE_SUITES
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="*", default=list(SUITES), help=f"any of {', '.join(every)}")
    parser.add_argument("--work", type=Path, required=True, help="for the data, which a later run uses again")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(every):
        parser.error(f"unknown suites: {', '.join(unknown)}")
    for suite in arguments.suites:
        (directory, measure), rows = every[suite], []
        (work := arguments.work.resolve() / directory).mkdir(parents=True, exist_ok=True)
        for row in measure(work):
            print(" | ".join(row), flush=True)
            rows.append(row)
        write_table(suite, rows)
        draw_chart()


if __name__ == "__main__":
    main()
