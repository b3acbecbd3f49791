"""The quality report in Chromium, and each piece of its advice on each kind of input."""

import csv
import json
import shlex
import subprocess

import pytest
from atlas import HEAD, claim, item, quantity
from browsing import PHONE, Page, chromium
from serving import WIKIMILL

CITY, TOWN, STRAY, SHIP, YACHT, PORT = "Q515", "Q3957", "Q10", "Q11", "Q12", "Q13"
# A port is a subclass of the stray class, and also rightly of town.
SUPERCLASSES = {TOWN: [CITY], STRAY: [CITY], SHIP: [STRAY], YACHT: [SHIP], PORT: [STRAY, TOWN]}
RIGHT = {"Q101": [CITY], "Q102": [TOWN], "Q103": [STRAY, TOWN], "Q104": [PORT]}
CLASSES = RIGHT | {f"Q{200 + row}": [[STRAY, SHIP, YACHT, YACHT][row % 4]] for row in range(9)}

KM2, HECTARE, M2, EURO, DOLLAR = "Q712226", "Q35852", "Q25343", "Q4916", "Q4917"
# An item, a property, an amount, its unit, and the amount in square metres.
AMOUNTS = [
    ("Q101", "P2046", 2, KM2, 2_000_000),
    ("Q102", "P2046", 3, KM2, 3_000_000),
    ("Q103", "P2046", 5, HECTARE, 50_000),
    ("Q101", "P2769", 7, EURO, None),
    ("Q102", "P2769", 8, EURO, None),
    ("Q103", "P2769", 9, DOLLAR, None),
]
LINKS = [(id, "P279", parent) for id, parents in SUPERCLASSES.items() for parent in parents]
LINKS += [(id, "P31", parent) for id, parents in CLASSES.items() for parent in parents]


def as_turtle():
    lines = [HEAD, *(item(id, f"name {id}") for id in [CITY, *SUPERCLASSES, *CLASSES])]
    lines += [claim(id, property, f"wd:{value}") for id, property, value in LINKS]
    lines += [
        claim(*amount[:2], quantity(*amount[2:4]), standard=amount[4] and quantity(amount[4], M2)) for amount in AMOUNTS
    ]
    lines += ['wd:Q101 rdfs:label "Zwilling"@de . wd:Q102 rdfs:label "Zwilling"@de .']
    lines += [item(id, "Twin") + claim(id, "P31", "wd:Q99") for id in ("Q301", "Q302", "Q303")]
    return "\n".join(lines)


def as_truthy():
    return HEAD + "\n".join(f"wd:{id} a wikibase:Item ; wdt:{property} wd:{value} ." for id, property, value in LINKS)


def as_json():
    entities = {id: {"type": "item", "id": id, "claims": {}} for id in [CITY, *SUPERCLASSES, *CLASSES]}
    values = [
        (*link[:2], "wikibase-item", "wikibase-entityid", {"entity-type": "item", "id": link[2]}) for link in LINKS
    ]
    for id, property, amount, unit, _ in AMOUNTS:
        value = {"amount": f"+{amount}", "unit": f"http://www.wikidata.org/entity/{unit}"}
        values.append((id, property, "quantity", "quantity", value))
    for number, (id, property, datatype, type, value) in enumerate(values):
        snak = {"snaktype": "value", "property": property, "datatype": datatype}
        snak["datavalue"] = {"type": type, "value": value}
        statement = {"mainsnak": snak, "type": "statement", "id": f"{id}${number}", "rank": "normal"}
        entities[id]["claims"].setdefault(property, []).append(statement)
    return "".join(json.dumps(entity) + "\n" for entity in entities.values())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    for name, text in {"full.ttl": as_turtle(), "truthy.ttl": as_truthy(), "dump.json": as_json()}.items():
        (folder / name).write_text(text)
    subprocess.run([WIKIMILL, "convert", "full.ttl", "-o", "store"], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def extract(folder, *arguments):
    done = subprocess.run([WIKIMILL, "extract", *arguments], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return list(csv.reader(done.stdout.splitlines()))[1:], done.stderr


def report(browser, folder, *arguments, **how):
    _, summary = extract(folder, *arguments, "--report", "report.html")
    page = Page(browser, (folder / "report.html").as_uri(), **how)
    page.run("for (const fold of document.querySelectorAll('details')) fold.open = true")
    return page, summary


def reached(classes, avoided):
    return any(found == CITY or reached(SUPERCLASSES[found], avoided) for found in classes if found != avoided)


@pytest.mark.parametrize("source", ["store", "full.ttl", "dump.json", "truthy.ttl"])
def test_each_piece_of_advice_works_on_the_input_that_it_was_given_for(browser, folder, source):
    table = [source, "--class", CITY]
    columns = "id" if source == "truthy.ttl" else "id,P2046:one,P2769.amount,P2046[.amount>0]::float"
    page, _ = report(browser, folder, *table, "--columns", columns)
    conditions, paths = page.texts("details .advice"), page.texts("p .advice")
    assert page.texts(".advice") == conditions + paths

    classes = [text.split()[-1] for text in page.texts("tr:has(.advice) th")]
    assert sorted(classes) == sorted(SUPERCLASSES)
    for avoided, advice in zip(classes, conditions, strict=True):
        kept = [id for (id,) in extract(folder, *table, "--columns", "id", *shlex.split(advice))[0]]
        assert kept == [id for id, own in CLASSES.items() if reached(own, avoided)]
        assert avoided != STRAY or kept == list(RIGHT)

    in_square_metres, in_euros = ["2000000", "3000000", "50000"], ["7", "8", ""]
    expected = {"truthy.ttl": [], "dump.json": [["2", "3", ""], in_euros, [KM2, KM2, HECTARE]]}
    cells = [[row[1] for row in extract(folder, *table, "--columns", f"id,{path}")[0][:3]] for path in paths]
    assert cells == expected.get(source, [in_square_metres, in_euros, in_square_metres])
    assert source != "dump.json" or ".si" not in page.texts("body")[0]


def test_advice_for_a_second_stray_class_includes_the_first(browser, folder):
    table = ["store", "--class", CITY, "--columns", "id"]

    def advice_for(stray, *earlier):
        page, _ = report(browser, folder, *table, *earlier)
        row = [text.split()[-1] for text in page.texts("tr:has(.advice) th")].index(stray)
        return shlex.split(page.texts("details .advice")[row]), page.texts("details:has(.advice)")[row]

    first, words = advice_for(STRAY)
    assert "replaces" not in words
    both, words = advice_for(TOWN, *first)
    assert f"This replaces your condition that leaves out {STRAY}" in words
    # Q103 and Q104 belong through each of the two.
    assert extract(folder, *table, *both)[0] == [["Q101"]]


@pytest.mark.parametrize("source", ["store", "dump.json"])
def test_a_note_on_a_condition_advises_standard_units_only_where_there_are_any(folder, source):
    _, summary = extract(folder, source, "--where", "P2046>2", "--columns", "id")
    assert "several units" in summary and (".si" in summary) == (source == "store")


def test_each_column_of_labels_is_checked_and_named(browser, folder):
    page, _ = report(browser, folder, "store", "--columns", "label@de,label")
    assert [text for text in page.texts("nav a") if "shared" in text] == [
        "2\nwith a shared label@de",
        "3\nwith a shared label",
    ]
    assert page.texts("#duplicates-0 ~ table > tbody > tr > th > bdi") == ["Zwilling", "Twin"]


def test_it_has_the_notes_of_the_summary(browser, folder):
    page, summary = report(browser, folder, "store", "--class", CITY, "--columns", "label@fr,P2769.si,P1028")
    notes = [line.strip() for line in summary.splitlines() if line.startswith("  ")]
    assert page.texts("pre ~ .note")[: len(notes)] == notes and len(notes) == 3


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_on_a_phone_the_counts_are_beside_their_bars_and_the_legend_has_their_colours(browser, folder, scheme):
    page, _ = report(
        browser, folder, "store", "--class", CITY, "--columns", "id,label,P2046", size=PHONE, scheme=scheme
    )
    boxes = page.run(
        """return [...document.querySelectorAll(".chart")].map((bar) =>
            [bar, bar.nextSibling, bar.nextSibling.nextSibling].map((cell) => cell.getBoundingClientRect().toJSON()))"""
    )
    assert len(boxes) > 8
    for bar, count, share in boxes:
        assert bar["top"] == count["top"] and 100 < bar["right"] <= count["left"] and share["right"] <= PHONE[0]
    legend = page.run(
        """const colour = (it) => getComputedStyle(it).backgroundColor;
        return [...document.querySelectorAll(".key")].map((key) => [key.nextSibling.data, colour(key)])
            .concat([[...document.querySelector("#classes-0 + p + table .bar").children].map(colour)])"""
    )
    (own, own_colour), (below, below_colour), bar_of_the_root = legend
    assert "own instances" in own and "subclasses" in below and [own_colour, below_colour] == bar_of_the_root
    if scheme == "light":
        page.check_looks("report")
