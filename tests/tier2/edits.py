"""Random edits to the stand-in for Wikidata."""

import random
import time

from serving import wikimill
from stand_in import DAY, item, stamp

ITEMS = 60


def prop(number, datatype):
    return {"type": "property", "id": f"P{number}", "datatype": datatype, "labels": {}, "claims": {}}


def change(wikidata, rng, at=None):
    number = rng.randint(2, ITEMS)
    entity, kind = f"Q{number}", rng.random()
    state = wikidata.state(entity)
    if not state and wikidata.history.get(entity):
        wikidata.restore(entity, at)
    elif state and kind < 0.1:
        wikidata.delete(entity, at)
    elif state and kind < 0.3 and number > 3:
        wikidata.edit({"entity": entity, "redirect": f"Q{number - 1}"}, at)
    else:
        values = {"P31": "Q1", "P6": f"Q{rng.randint(2, ITEMS)}", "P856": f"https://example.org/?{kind}&<é>"}
        title = f"Page {number}.{rng.randint(0, 1)}" if kind < 0.9 else None
        wikidata.edit(item(number, f'"{rng.randint(0, 3)}" & <b>', title, **values), at)


def started(tmp_path, wikidata, days_ago):
    """Converts the stand-in's dump of that time, and returns the source of further changes."""
    rng, then = random.Random(days_ago), (time.time() - days_ago * DAY) // DAY * DAY
    for content in [item(1, "city", "City"), prop(6, "wikibase-item"), prop(31, "wikibase-item"), prop(856, "url")]:
        wikidata.edit(content, then - 7200)
    for _ in range(ITEMS):
        change(wikidata, rng, then - 7200)
    wikimill("convert", "-", "-o", tmp_path / "wd", "--date", stamp(then)[:10], text=wikidata.dump())
    return rng
