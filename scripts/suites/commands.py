"""Every command on inputs that nothing was tuned on, small and large. No peer does the same, so rates are the measure."""

from functools import partial
from pathlib import Path

from .common import SHARED, Rows, best_of, cleared, duration, info, shell, timed

GENERATE = "wikimill generate --seed 11"
COLUMNS = "--columns id,label,P31.label,P1082:one,P569:one,enwiki"
INFOBOX = "--wiki enwiki --columns label,P31.label,P17.label"
COMMANDS = {
    "`info`": "wikimill info STORE",
    "`export`": "wikimill export STORE",
    **{
        f"`extract`, every entity, to `.{ending}`": f"rm -f out.{ending}; wikimill extract STORE {COLUMNS} -o out.{ending}"
        for ending in ("csv", "jsonl", "parquet", "sqlite")
    },
    "`extract` with `--report`": f"wikimill extract STORE {COLUMNS} --report out.html",
    "`extract` with `--changed-since` itself": f"wikimill extract STORE {COLUMNS} --changed-since STORE",
    "`get`, every entity": "wikimill get STORE < STORE.ids",
    "`resolve`, every id to its label": "wikimill resolve --store STORE --to label < STORE.ids",
    "`usage derive`": f"rm -rf STORE.wikis; wikimill usage derive STORE.wikis STORE {INFOBOX}",
    "`usage top`": "wikimill usage top STORE.wikis",
    "`usage export`": "wikimill usage export STORE.wikis --format jsonl -o STORE.jsonl",
    "`usage set` of that": "rm -rf set; wikimill usage set set STORE.jsonl",
    "`dispatch`, an edit to every entity": "wikimill dispatch STORE.wikis STORE.changes",
}
CHANGE = r'{"type":"wikibase-item~update","object_id":"&","compactDiff":{"labelChanges":["en"]}}'


def best(work: Path, script: str) -> float:
    return best_of(3, {script: partial(timed, lambda: shell(work, f"{{ {script}; }} > /dev/null"))})[script]


def commands(work: Path) -> Rows:
    real = SHARED / "rdf" / "entities.nt.bz2"
    sources = {
        "small": f"cat '{real}'" if real.exists() else f"{GENERATE} --entities 1300",
        "large": f"{GENERATE} --entities 400000",
    }
    for store, source in sources.items():
        script = f"""{source} | wikimill convert - -o {cleared(work / store)}
            wikimill extract {store} --columns id --no-header > {store}.ids
            sed 's/.*/{CHANGE}/' {store}.ids > {store}.changes"""
        shell(work, script)
    yield ["Command", *(f"{info(work / store)['entities']:,} entities" for store in sources)]
    for name, script in COMMANDS.items():
        yield [name, *(duration(best(work, script.replace("STORE", store))) for store in sources)]
