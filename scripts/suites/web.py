"""How long a person waits in the web page: from a key or a click to the frame that shows its result."""

import csv
import random
import statistics
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlencode

from chromium import start_chromium
from selenium.webdriver import Chrome

from .common import WIKIMILL, Rows, duration, run
from .questions import ten_times
from .server import serving

# Does something, and gives the seconds until each selector matches and that is painted. They must not match before.
TIMER = """
const [action, argument, selectors] = arguments;
const started = performance.now();
if (action === "go") location.hash = argument;
else Object.assign(document.querySelector("#search"), { value: argument }).dispatchEvent(new Event("input"));
const shown = (selector) => new Promise((resolve, reject) => {
  const observer = new MutationObserver(() => {
    if (document.querySelector(".failure")) reject(new Error(document.querySelector(".failure").textContent));
    if (!document.querySelector(selector)) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve((performance.now() - started) / 1000)));
  });
  observer.observe(document.body, { subtree: true, childList: true, attributes: true });
});
return Promise.all(selectors.map(shown));
"""

TABLES = [
    {"class": "Q515", "columns": "id,label,P17.label,P1082:one,P625,enwiki"},
    {"class": "Q5", "columns": "id,label,description,P569:one,P19.label,P106.label"},
    {"class": "Q11424", "columns": "id,label,P57.label,P577:first"},
    {"class": "Q515", "where": "P1082>=100000", "key": "enwiki", "columns": "enwiki,label,P1082:one"},
    {"class": "Q5", "where": "P569<1900", "columns": "id,label,P569,P570"},
    {"class": "Q515", "columns": "label,count=P1082:all,year=P1082/P585", "explode": "count"},
    {"class": "Q515", "long": "statements"},
    {"columns": "id,label,description"},
]


def row(task: str, times: Iterable[float], target: float | None = None) -> list[str]:
    ordered = sorted(times)
    slow = ordered[int(0.95 * len(ordered))]
    verdict = "" if target is None else f"{duration(target)}{'' if slow <= target else ', **missed**'}"
    return [task, str(len(ordered)), duration(statistics.median(ordered)), duration(slow), verdict]


def visit(browser: Chrome, place: str, *selectors: str) -> list[float]:
    """It comes from a page that has none of the things that are waited for."""
    browser.execute_script(TIMER, "go", "nowhere", ["main > h1 + p"])
    times: list[float] = browser.execute_script(TIMER, "go", place, selectors)
    return times


def measure(browser: Chrome, store: Path) -> Rows:
    listed = run(WIKIMILL, "extract", store, "--where", "sitelinks>0 and label", "--columns", "id,label,sitelinks")
    entities = list(csv.reader(listed.splitlines()))[1:]
    sample = random.Random(0).sample(entities, 40)
    largest = sorted(entities, key=lambda entity: -int(entity[2]))[:20]
    yield ["Wait", "Times", "Median", "95th percentile", "Target"]

    typed = [label[:length] for _, label, _ in sample[:20] for length in range(1, min(len(label), 8) + 1)]
    keys = [browser.execute_script(TIMER, "type", text, ["[role=listbox][aria-busy=false]"])[0] for text in typed]
    browser.execute_script("document.querySelector('#search').dispatchEvent(new Event('blur'))")
    yield row("Suggestions, after a key", keys, 0.05)

    for task, chosen in [("An entity with an article", sample), ("One of the 20 best-linked", largest)]:
        times = [visit(browser, id, "#facts", "#links:not(:has(.late))") for id, *_ in chosen]
        yield row(task, (facts for facts, _ in times), 0.1)
        yield row("What links to it", (links for _, links in times))

    tables = [f"table?{urlencode(table)}" for table in TABLES] * 3
    times = [visit(browser, table, ".grid td", "#preview[aria-busy=false]") for table in tables]
    yield row("The first rows of a table", (first for first, _ in times), 0.2)
    yield row("Its number of rows, notes and plot", (whole for _, whole in times))
    classes = ["Q5", "Q515", "Q11424"] * 3
    yield row(
        "The usual properties of a class", (visit(browser, f"table?class={id}", "#usual li")[0] for id in classes)
    )


def waits_on(store: Path) -> Rows:
    with serving(store) as server, start_chromium() as browser:
        browser.set_window_size(1280, 900)
        browser.implicitly_wait(30)
        browser.get(f"{server.url}/#?lang=en")
        browser.find_element("css selector", ".tiles:not(.ways) li")
        yield from measure(browser, store)


def waits(work: Path, entities: int) -> Rows:
    return waits_on(ten_times(work, entities) / "store")
