"""The web page in Chromium."""

import csv
import json
import os
import subprocess
from pathlib import Path
from urllib.parse import quote

import atlas
import pytest
from atlas import MARKUP
from browsing import PHONE, Page, chromium
from selenium.webdriver.common.keys import Keys
from serving import CITIES, WIKIMILL, serving, set_usage, wikimill

RELEASED = Path(__file__).parents[1] / "released/0.1.0/store"
CITY_TABLE = "#table?class=Q515&columns=id,label,country=P17.label,P1082:one,P625"
OFFICES = "office,town,state\n1,Springfield,Oregon\n2,Berlin,\n3,Springfield,Illinois\n4,Christiania,\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    (folder / "atlas.ttl").write_text(atlas.turtle())
    (folder / "my data").mkdir()
    wikimill("convert", CITIES, folder / "atlas.ttl", "-o", folder / "my data" / "wd")
    set_usage(folder / "wikis", atlas.usage())
    diff = {"arrayFormatVersion": 1, "labelChanges": ["en"]}
    change = {"type": "wikibase-item~update", "object_id": "Q64", "compactDiff": diff}
    wikimill("dispatch", folder / "wikis", "--queue", text=json.dumps(change))
    return folder


@pytest.fixture(scope="module")
def url(folder):
    with serving("--store", "my data/wd", "--wikis", "wikis", cwd=folder) as (url, _):
        yield url


@pytest.fixture(scope="module")
def browser(folder):
    with chromium(folder / "downloads") as browser:
        yield browser


@pytest.fixture
def visit(browser, url):
    """Opens the page, and afterwards checks that no script failed and that the policy had nothing to refuse."""
    pages = []
    yield lambda place="", **how: pages.append(Page(browser, f"{url}/{place}", **how)) or pages[-1]
    assert not pages or pages[-1].script_errors() == []


@pytest.fixture
def downloaded(folder):
    def read(page, name):
        path = folder / "downloads" / name
        text = page.until(lambda: path.exists() and path.read_text())
        path.unlink()
        return text

    return read


def run_command(page, folder):
    """Gives the table of the command that the builder shows, run where the server was started."""
    environment = os.environ | {"PATH": f"{Path(WIKIMILL).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["sh", "-c", page.texts("#command")[0]], cwd=folder, env=environment, check=True)
    return (folder / "table.csv").read_text()


def settled(page, size):
    page.find("#preview[aria-busy=false] #size", size)


def test_a_table_is_built_by_keyboard_alone_and_without_ids(visit, folder, downloaded):
    page = visit()
    page.tab_to("nav a", "Table")
    page.press(Keys.ENTER)
    page.tab_to("#add-class")
    # A band of that name is better linked, but it is no class.
    page.press("city", Keys.ENTER)
    settled(page, "26 rows")
    assert page.find("#usual li", "population").text.endswith("92%")

    page.tab_to("#add-condition")
    page.press("popul", Keys.ENTER)
    page.find("#conditions input:focus")
    page.press("2500000")
    page.until(lambda: page.option("where") == ["P1082>=2500000"])
    page.tab_to("#add-condition")
    page.press("country", Keys.ENTER)
    page.find("#conditions .picker input:focus")
    page.press("germ", Keys.ENTER)
    page.find("#conditions .chips", "Germany")
    page.press("canada", Keys.ENTER)
    settled(page, "2 rows")

    for name in ("coordinate location", "population"):
        page.tab_to(f"#usual li:nth-child({1 + [name in text for text in page.texts('#usual li')].index(True)}) input")
        page.press(" ")
    page.find("#plot", "2 rows have a place")
    page.tab_to("#download")
    page.press(Keys.ENTER)
    table = downloaded(page, "table.csv")
    assert [row["population"] for row in csv.DictReader(table.splitlines())][1:] == ["2794356"]
    assert page.option("where") == ["P1082>=2500000", "P17 in (Q183, Q16)"]
    assert table == run_command(page, folder)
    page.browser.back()
    page.expect(".grid th", ["id key", "label", "description", "coordinate location"])


def test_qualifiers_dates_and_shapes_need_no_text(visit):
    page = visit("#table?where=label=Toronto&columns=label")
    for _ in range(2):
        page.pick("#add-column", "popul", "population")
    page.find("#columns li:last-child .opener").click()
    page.pick("#columns [aria-label^='Take a qualifier']", "point", "point in time")
    page.select("[name=shape]", "Each value of population")
    page.expect(".grid td", ["Toronto", "2731571", "2016", "Toronto", "2794356", "2021"])
    page.find("[aria-label='Remove the column population']").click()
    page.select("#columns select", "Those that held on a date")
    page.field("On this date").send_keys(Keys.BACKSPACE * 4, "2020")
    page.expect(".grid td", ["Toronto", "2016"])
    assert (page.option("columns"), page.option("explode")) == (
        ["label,point in time of population=P1082/P585:at(2020)"],
        [],
    )

    page.select("[name=shape]", "Each statement, with its qualifiers")
    page.pick("[aria-label='Only this property']", "popul", "population")
    settled(page, "2 rows")
    page.find(".grid td", "P585 2016")


def test_columns_added_after_exploding_follow_and_every_shape_can_be_left(visit):
    page = visit("#table?where=label=Toronto&columns=label&key=enwiki")
    page.pick("#add-column", "popul", "population")
    page.select("[name=shape]", "Each value of population")
    page.find("#shape small", "An entity without a value of population gets no row")
    page.pick("#add-column", "popul", "population")
    page.find("#columns li:last-child .opener").click()
    page.pick("#columns [aria-label^='Take a qualifier']", "point", "point in time")
    page.expect(".grid td:nth-last-child(-n+2)", ["2731571", "2016", "2794356", "2021"])
    page.select("[name=shape]", "Each entity")
    plain = ["label,population=P1082:one,point in time of population=P1082/P585:one"]
    page.until(lambda: page.option("columns") == plain)
    page.select("[name=shape]", "Each article")
    page.browser.refresh()
    page.select("[name=shape]", "Each entity")
    page.until(lambda: (page.option("columns"), page.option("key")) == (plain, ["enwiki"]))


def test_an_automatic_header_names_every_step_and_outlasts_the_language(visit):
    page = visit("#table?columns=P19.label&edit=1")
    page.pick("#columns [aria-label^='Go on']", "country", "country")
    page.until(lambda: page.option("columns") == ["country of place of birth=P19.P17.label"])
    page.go("table?columns=id&edit=2")
    page.pick("#add-column", "country", "country")
    page.select("#lang", "German")
    page.find("#columns .opener", "Staat").click()
    page.select("#columns .field:nth-child(2) select", "How many there are")
    page.find("#columns .check", "Backwards").click()
    page.until(lambda: page.option("columns") == ["id,number of whatever has it as Staat=count(^P17)"])


def test_a_test_without_a_value_is_kept_but_not_applied(visit):
    page = visit("#table?ids=Q64,Q172,Q619&where=P17=Q183")
    for test in ("has a value", "is not"):
        page.select("#conditions select", test)
    page.until(lambda: page.option("where") == ["not P17=Q183"])
    page.find("#conditions .chips button").click()
    page.browser.refresh()
    settled(page, "3 rows")
    assert page.texts("#conditions :checked, .reading") == ["is not", "Not applied until it has a value"]
    assert "--where" not in page.texts("#command")[0]


def test_a_condition_can_be_about_one_value(visit):
    page = visit("#table?where=P39/P580>1500")
    page.find("#conditions .opener", "Position held").click()
    page.pick("#conditions [aria-label^='Only where']", "student", "student")
    settled(page, "0 rows")
    assert page.option("where") == ["P39[value=Q9101]/P580>1500"]


def test_dates_and_numbers_are_read_as_people_type_them(visit):
    page = visit("#table?where=P571=?")
    page.find("#conditions [placeholder^='1952']").send_keys("63 BCE")
    page.find(".grid td", "Old things")
    assert (page.option("where"), page.texts(".reading")) == (["P571=-0062"], ["Read as 63 BCE"])
    page.press("x")
    page.find("#conditions .failure", "Inception needs a date such as")
    script = """return import("./assets/builder/reading.js").then((it) =>
        arguments[1].map((text) => it[arguments[0]](text, { test: "<" }) ?? null))"""
    dates = {"1 January 1800": "1800-01-01", "Jan 2, 1800": "1800-01-02", "3.2.1800": "1800-02-03", "soon": None}
    dates |= {"15 March 44 BCE": "-0043-03-15", "19 February 1473, Julian": "1473-02-28", "March 1952": "1952-03"}
    dates |= {"3rd century": "0201", "50s BCE": "-0058", "79 CE": "0079", "-63": "-0063", "30,000 BCE": "-29999"}
    assert page.run(script, "readDate", list(dates)) == list(dates.values())
    numbers = {"1,000,000": "1000000", "1.000": "1.000", "1.000,5": "1000.5", "2,5": "2.5", "1 000": "1000"}
    numbers |= {"0,125": "0.125", "-1e8": "-1e8", "1,2,3": None}
    assert page.run(script, "readNumber", list(numbers)) == list(numbers.values())
    page = visit("#table?where=P1082>=?&lang=de")
    page.find("#conditions [placeholder^='100']").send_keys("1.000")
    page.until(lambda: page.option("where") == ["P1082>=1000"])


def test_the_address_keeps_every_option_and_the_command_has_them(visit, folder, downloaded):
    options = "class=Q515&where=P17.label=Deutschland&where=P1082>1&key=enwiki&explode=P1082&ids=Q64,Q172&ranks=all"
    page = visit(f"#table?{options}&columns=enwiki,P17.label,P1082&wher=1", language="de-AT")
    page.find(".notice", "no option called wher")
    assert page.option("lang") == ["de"]
    # The link now names its language, so it shows the same in an English browser.
    page = visit("#" + page.browser.current_url.partition("#")[2])
    page.find(".grid td", "Deutschland")
    page.field("At most so many").send_keys("7")
    page.browser.refresh()
    settled(page, "1 row")
    page.find("#download").click()
    assert downloaded(page, "table.csv") == run_command(page, folder)
    for flag in ("--where 'P1082>1'", "--key enwiki", "--explode P1082", "--ranks all", "--limit 7", "--lang de,en"):
        assert flag in page.texts("#command")[0]


def test_the_preview_has_the_notes_and_the_columns_of_the_whole_table(visit):
    page = visit("#table?where=P2046&columns=P2046,P1028,emwiki")
    settled(page, "30 rows")
    assert page.texts(".grid th") == ["P2046", "P2046_unit", "P1028 always empty", "emwiki always empty"]
    notes = ["no entity in the input has P1028", "nothing in the input links to emwiki (em.wikipedia.org)"]
    assert sorted(page.texts(".notes li")) == notes


def test_on_a_phone_a_mistake_is_told_at_its_field(visit):
    page = visit(CITY_TABLE, size=PHONE)
    for name, typed, words in [
        ("limit", "ten", "give a whole number"),
        ("where", "P1082 >", "A value is missing here"),
        ("columns", ",lable", 'There is no column "lable"'),
        ("class", "x", "is not a class"),
        ("ids", "Oslo", "is not an entity id"),
    ]:
        page.find(f"[name={name}]").send_keys(typed)
        failure = page.find(f"[name={name}][aria-invalid=true] + .failure", words)
        assert page.is_on_screen(failure) and "^" not in failure.text
        page.press(Keys.BACKSPACE * len(typed))
        settled(page, "26 rows")


def test_downloads_run_side_by_side_and_say_why_they_fail(visit, downloaded):
    page = visit(CITY_TABLE)
    settled(page, "26 rows")
    page.treat({"v1/table": "hold"})
    for name in ("CSV", "TSV"):
        page.select("[name=format]", name)
        page.find("#download").click()
    page.expect(".downloads span", ["table.csv is being prepared…", "table.tsv is being prepared…"])
    page.release(2)
    assert [downloaded(page, name).count("\n") for name in ("table.csv", "table.tsv")] == [27, 27]

    page.treat({"v1/table": "break"})
    page.find("#download").click()
    page.find(".downloads .failure", "Nothing was saved")
    page.treat({"v1/table": 429})
    page.find(".downloads button", "Try again").click()
    page.find(".downloads", "once the server is free")
    page.treat({})
    assert downloaded(page, "table.tsv").count("\n") == 27

    page.go("table?columns=id&format=geojson")
    page.find("[name=format] :checked, #command", "geojson")
    page.find("#download").click()
    page.find(".downloads .failure", "coordinate")
    assert page.texts("h1") == ["Table builder"]


def test_an_entity_reads_like_a_fact_sheet(visit):
    page = visit("#Q619")
    page.find("#facts dd", "19 February 1473, Julian")
    assert page.texts("#facts dt")[:3] == ["date of birth", "place of birth", "position held"]
    assert page.texts("[data-anchor=P39] dd") == [
        "administrator since 1516",
        "student 1497 to 1503 former",
        "king deprecated",
    ]
    assert page.texts("#facts .section summary") == ["More facts 19", "Identifiers 1"]
    assert "71392434" not in page.texts("#facts")[0]
    page.find("summary", "Identifiers").click()
    assert page.find("#identifiers dd a").get_attribute("href") == "https://viaf.example/71392434"
    page.find("[aria-label='Find a fact']").send_keys("value 27")
    page.expect("#facts dt", ["detail 27"])

    page.go("Q9200")
    page.expect("#facts dd", ["63 BCE", "3rd century"])
    page.go("Q172")
    page.expect("[data-anchor=P1082] dd", ["2,794,356 2021 preferred", "2,731,571 2016 earlier"])
    # It has no English name, and the dump says nothing else of it.
    page.go("Q47554")
    page.find("h1", "Toruń")
    page.find(".notice", "The store has only its name")
    page.expect("#links :is(dt, dd)", ["place of birth", "Nicolaus Copernicus"])
    page.go("L1")
    page.find("h1", "house")
    page.expect(".body li a", ["a building", "houses"])
    page.go("Q404")
    page.find(".notice", "The store has no entity Q404")
    page.go("Q30")
    page.find("#links a", "All 6").click()
    settled(page, "6 rows")


def test_undated_values_come_last_and_future_ones_do_not_look_current(visit):
    script = """return Promise.all(["entity/standing", "entity/statement", "lib/view"].map((name) => import(`./assets/${name}.js`)))
        .then(([{ inReadingOrder }, { Statement }, { html, render }]) => {
            const statements = arguments[0].map((value) =>
                ({ value: "x", rank: "normal", qualifiers: value ? { P580: [{ type: "time", value, precision: 9 }] } : {} }));
            const list = document.createElement("dl");
            render(inReadingOrder(statements, "2026-01-01").map((it) => html`<${Statement} statement=${it} />`), list);
            return [...list.children].map((it) => it.textContent);
        })"""
    assert visit().run(script, [None, "2030", "2020"]) == ["x since 2020", "x", "x from 2030 future"]


def test_a_filter_that_no_page_fits_is_in_words(visit):
    page = visit("#Q183?wiki=frwiki&aspect=C.P1082")
    page.expect(
        ":is(#wiki, .filters) :checked", ["French Wikipedia", "French Wikipedia (0)", "Shows its population (0)"]
    )


def test_dates_are_said_as_people_say_them(visit):
    said = {
        ("1952-03", 10): "March 1952",
        ("-0043-03-15", 11): "15 March 44 BCE",
        ("0000", 9): "1 BCE",
        ("0079", 9): "79 CE",
        ("1500/1509", 8): "1500s",
        ("-0058/-0049", 8): "50s BCE",
        ("2001/2100", 7): "21st century",
        ("1101/1200", 7): "12th century",
        ("-0099/0000", 7): "1st century BCE",
        ("-1999/-1000", 6): "2nd millennium BCE",
        ("-34998/-24999", 5): "about 30,000 BCE",
        ("-13798499998/-13797499999", 3): "about 13.798 billion years ago",
    }
    script = """return import("./assets/lib/dates.js").then(({ dateInWords }) =>
        arguments[0].map(([value, precision]) => dateInWords({ value, precision })))"""
    assert visit().run(script, list(said)) == list(said.values())


def test_the_controls_leave_any_text_as_it_means(visit):
    columns = (
        'id,a b=P17.label:one,P39[value=Q1]/P580:at(2010),P17[label="a,b]"].label,count(^P57),P625.km(1,2),P1::int'
    )
    conditions = ["not P570", "P17 in (Q1, Q2)", 'label="a \\"b\\""', "not class Q5", "P19[class Q5]:all", "P1 is none"]
    script = """return import("./assets/builder/syntax.js").then((it) => [
        it.parseColumns(arguments[0]).length, it.spellColumns(it.parseColumns(arguments[0])),
        arguments[1].map((text) => it.spellCondition(it.parseCondition(text))), it.parseCondition("P1 and P2")])"""
    assert visit().run(script, columns, conditions) == [7, columns, conditions, None]


def test_search_takes_names_ids_and_addresses(visit):
    page = visit()
    page.find("h2", "Best-linked")
    page.press("M25")
    page.find("[role=option]", "motorway around London")
    page.find("[role=option]", "The entity with this id")
    page.press(Keys.BACKSPACE * 3, "berlni", Keys.ENTER)
    page.find("h1", "Berlin")
    assert len(quote(atlas.LONG_TITLE)) > 300
    for address, name in [
        ("de.wikipedia.org/wiki/Oslo", "Oslo"),
        ("www.wikidata.org/wiki/Q619", "Copernicus"),
        (f"https://en.wikipedia.org/wiki/{quote(atlas.LONG_TITLE)}", "A long title"),
    ]:
        page.press("/")
        page.browser.execute_cdp_cmd("Input.insertText", {"text": address})
        page.press(Keys.ENTER)
        page.find("h1", name)


def test_usage_is_told_in_words_and_can_be_filtered_and_exported(visit, downloaded):
    page = visit("#Q64")
    gate = page.find("#usage li", "Brandenburg Gate")
    assert gate.text.endswith("Shows its English label")
    assert page.find("#usage li a", "Gate").get_attribute("href") == "https://en.wikipedia.org/wiki/Brandenburg_Gate"
    page.select("[aria-label='For what']", "Shows its population (1)")
    page.expect("#usage li a", ["Berlin"])
    page.go("Q9500")
    page.find("#usage li", "Heliocentrism")
    page.find(".notice", "Q9500 was merged into this entity")

    page.go("Q183")
    page.find("#usage li", "List 19")
    first = page.texts("#usage li small")
    page.find("#usage button", "Next").click()
    page.find("#usage li", "List 29")
    whole = "Shows its German label; uses its links to other wikis; links to its article on this wiki"
    assert first + page.texts("#usage li small") == [whole] * 30
    page.find("[aria-label='Title contains']").send_keys("t 1")
    page.until(lambda: len(page.texts("#usage li")) == 11)
    page.find("#usage button", "Export").click()
    assert downloaded(page, "pages-Q183.csv").count("L.de|S|T") == 11

    page.find("nav a", "Status").click()
    page.find("#top-entity li", "Germany")
    page.find("#top-property li", "population")
    assert page.find("#outboxes tr", "English Wikipedia").text.split()[2] == "1"
    assert "Follows no feed" in page.texts(".figures b")


def test_reload_back_and_a_link_show_the_same_place_in_the_same_language(visit):
    page = visit("#Q619", size=PHONE)
    page.find("summary", "More facts").click()
    page.run("arguments[0].scrollIntoView()", page.find("[data-anchor=P3015]"))
    page.until(lambda: page.option("at") == ["P3015"])
    pixels, link = page.run("return scrollY"), page.browser.current_url.partition("#")[2]

    def is_back():
        return page.until(lambda: abs(page.run("return scrollY") - pixels) <= 1 and page.texts("#more dt"))

    page.find("#more dt a", "detail 16").click()
    page.find("h1", "detail 16")
    assert page.run("return scrollY") == 0
    page.browser.back()
    is_back()
    page.browser.refresh()
    is_back()
    page = visit(f"#{link}", size=PHONE)
    is_back()

    # The click comes while the names in the new language are still on their way.
    page = visit("#Q64?wiki=dewiki")
    page.expect("#usage li small", ["Uses everything about it"])
    page.treat({"v1/languages": "hold"})
    page.select("#lang", "German")
    page.find("dd a", "Germany").click()
    page.release()
    page.find("h1", "Deutschland")
    assert (page.option("lang"), page.option("wiki")) == (["de"], ["dewiki"])
    page.go("Q64?lang=de-at")
    page.find("dt", "Staat")


def test_a_late_answer_never_replaces_a_newer_one(visit):
    page = visit("#table?where=P17=Q16")
    settled(page, "2 rows")
    page.treat({"Q183": "hold"})
    page.go("table?where=P17=Q183")
    page.find("#size", "Counting")
    page.go("table?where=P17=Q20")
    page.find(".grid td", "Oslo")
    page.release()
    page.treat({"v1/search": "hold"})
    page.find("#search").send_keys("toronto", Keys.ENTER)
    page.find(".popup", "Searching")
    assert "Berlin" not in page.texts(".grid td")
    page.release()
    page.find("h1", "Toronto")


def test_every_failed_request_gives_a_reason_and_a_way_to_try_again(visit):
    page = visit()
    for route, place, selector, text in [
        ("sheet", "Q64", "h1", "Berlin"),
        ("links", "Q183", "#links dd", "Berlin"),
        ("aspects", "Q64", "#usage li", "Germany"),
        ("pages", "Q183", "#usage li", "List 1"),
        ("preview", "table?where=P17=Q16", ".grid td", "Toronto"),
        ("describe", "table?class=Q515", "#usual", "population"),
        ("captions", "table?where=P19=Q9102", "#conditions", "administrator"),
        ("top", "status?wiki=enwiki", "main", "Most used"),
        ("search", "", ".tiles", "Berlin"),
        ("status", "status", "#outboxes", "German Wikipedia"),
        ("languages", "Q183?lang=de", "h1", "Deutschland"),
    ]:
        page.block(f"*/{route}?*")
        page.go(place)
        page.find(".failure", "The server cannot be reached")
        page.block()
        page.run("for (const button of document.querySelectorAll('.failure button')) button.click()")
        page.find(selector, text)
        page.expect(".failure", [])
    page.treat({"v1/search": 502})
    page.press("/", "oslo")
    page.find(".popup .failure", "The server answered 502")
    page.treat({})
    page.press(Keys.ENTER)
    page.find("[role=option]", "Oslo")
    page.block("*/info?*")
    page.browser.refresh()
    retry = page.find(".failure button", "Try again")
    page.block()
    retry.click()
    page.find("h1", "Deutschland")


def drop(page, name, content):
    script = """const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([arguments[1]], arguments[0]));
        arguments[2].dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }))"""
    page.run(script, name, content, page.find(".drop"))


def test_a_dropped_file_is_enriched_and_its_doubtful_rows_are_settled(visit, folder, downloaded):
    page = visit("#enrich?columns=description")
    drop(page, "offices.xlsx", "PK")
    page.find(".failure", "is a workbook")
    drop(page, "offices.csv", OFFICES)
    settled(page, "1 matched, 2 ambiguous, 1 without a match")
    page.find(".doubt:nth-of-type(1) label", "town in Oregon").click()
    page.find(".doubt:nth-of-type(2) label", "capital of Illinois").click()
    page.pick(".doubt:nth-of-type(3) [role=combobox]", "oslo", "Oslo")
    settled(page, "1 matched, 3 settled by hand")
    page.check_looks("enrich")

    page.browser.refresh()
    page.find(".notice", "Drop offices.csv again")
    (folder / "offices.csv").write_text(OFFICES)
    page.find(".drop input").send_keys(str(folder / "offices.csv"))
    settled(page, "3 settled by hand")
    page.find("#download").click()
    rows = list(csv.DictReader(downloaded(page, "offices-enriched.csv").splitlines()))
    assert [row["wikidata_id"] for row in rows] == ["Q9302", "Q64", "Q9301", "Q585"]
    assert (rows[0]["state"], rows[0]["description"]) == ("Oregon", "town in Oregon")
    # The choices went by line, and other lines must not get them.
    drop(page, "offices.csv", OFFICES.replace("1,Springfield,Oregon\n", ""))
    settled(page, "1 matched, 1 ambiguous")

    drop(page, "founded.csv", "founded;name\n1885;Springfield\n")
    settled(page, "1 ambiguous")
    page.select("[name=evidence]", "founded")
    page.pick("#evidence", "incep", "inception")
    page.find(".grid td", "town in Oregon")


def test_a_fault_names_the_file_and_a_download_stays_with_its_own(visit, folder):
    page = visit("#enrich")
    (folder / "old.csv").write_bytes("name\nZürich\n".encode("cp1252"))
    page.find(".drop input").send_keys(str(folder / "old.csv"))
    words = 'The file old.csv, line 2: the text is not UTF-8; save the file as "CSV UTF-8"'
    page.expect(".failure", [words])
    page.treat({"v1/enrich?": 502})
    page.find("#download").click()
    page.find(".downloads .failure")
    drop(page, "offices.csv", OFFICES)
    settled(page, "1 matched")
    assert page.texts(".downloads li") == []
    page.go("table?ids=Q64")
    settled(page, "1 row")
    assert page.texts(".downloads li") == []


def test_markup_stays_text(visit):
    page = visit()

    def shows(*selectors):
        for selector in selectors:
            page.find(selector, MARKUP)
        assert page.run("return document.querySelector('img:not([alt]), bdi b, a[href^=javascript]')") is None
        assert "bold" not in page.texts("b") and page.browser.title != "run"

    page.find("h2", "Best-linked")
    page.press("<img src")
    shows("[role=option] span", "[role=option] .detail")
    page.go("Q1?open=identifiers&open=P9001.1")
    shows("h1", ".lead", ".heading .quiet", "dt", ".value", "dd > .snaks", ".references", "#identifiers dd")
    shows("#links dd", "#articles", "#usage li a", "#usage li small", "#usage select")
    page.go("status")
    shows("#top-entity", "#top-property")
    page.go(f"table?class=Q1&columns=id,label,P856,P9001,enwiki&where={quote(f'label={atlas.ODD}')}")
    shows(".grid td", ".chips", "#usual", "#columns")
    page.go(f"table?where={quote(MARKUP)}&{quote(MARKUP)}=1&wiki={quote(MARKUP)}")
    shows(".failure", "#conditions", ".notice", "#wiki")
    page.go("enrich")
    drop(page, f"{MARKUP}.csv", f"name,{MARKUP}\n{MARKUP},1\nSpringfield,{MARKUP}\n")
    shows(".drop", ".grid th", ".grid td", ".doubt legend", "[name=by]")


@pytest.mark.parametrize(
    "name, place, selector",
    [
        ("start", "", ".tiles small"),
        ("entity", "#Q619?open=identifiers&open=P569.1", "#usage li"),
        ("table", f"{CITY_TABLE}&where=P1082>=1000000&where=not P17=Q30", "[aria-busy=false] #plot"),
        ("mistake", "#table?class=city&columns=id,P17", ".failure"),
        ("status", "#status", "#top-property li"),
    ],
)
def test_it_fits_wide_and_narrow_screens_and_axe_finds_nothing_serious(visit, name, place, selector):
    page = visit(place)
    page.find(selector)
    if name == "start":
        page.press("ber")
        page.find("[role=option]", "Berlin")
    if name == "mistake":
        page.find("#columns li:last-child .opener").click()
    page.check_looks(name)


def test_a_server_with_only_usage_or_a_store_that_lacks_things(browser, folder):
    with serving("--wikis", folder / "wikis") as (url, _):
        page = Page(browser, url)
        page.find("h1", "Usage")
        page.press("q64", Keys.ENTER)
        page.find("#usage li", "Brandenburg Gate")
    wikimill("convert", "-", "-o", folder / "truthy", text=wikimill("generate", "--entities", 300, "--truthy"))
    with serving("--store", folder / "truthy") as (url, _):
        page = Page(browser, f"{url}/#table")
        page.find("#usual input").click()
        page.until(lambda: len(page.texts(".grid th")) == 4)
        page.find(".grid td a").click()
        page.find("#facts dd")
        assert page.texts(".failure") == page.script_errors() == []
    with serving("--store", RELEASED) as (url, _):
        page = Page(browser, f"{url}/#table?where=P31")
        page.find(".grid td a").click()
        page.find("#links .notes", "`wikimill index` adds one")
        assert page.texts(".failure") == page.script_errors() == []


def test_a_page_whose_name_leads_here_gets_nothing(browser, url):
    page = Page(browser, url.replace("127.0.0.1", "other.test") + "/healthz")
    page.find("body", "--allow-host")
    read = "return fetch(arguments[0]).then((response) => response.status, () => 'blocked')"
    assert page.run(read, "/v1/info") == 403
    assert page.run(read, f"{url}/v1/info") == "blocked"
