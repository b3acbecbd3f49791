"""The table builder in Chromium."""

import csv
import os
import subprocess
from pathlib import Path

from browsing import PHONE
from selenium.webdriver.common.keys import Keys
from serving import WIKIMILL
from steps import CITY_TABLE, settled


def run_command(page, folder):
    """Gives the table of the command that the builder shows, run where the server was started."""
    environment = os.environ | {"PATH": f"{Path(WIKIMILL).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["sh", "-c", page.texts("#command")[0]], cwd=folder, env=environment, check=True)
    return (folder / "table.csv").read_text()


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


def test_the_controls_leave_any_text_as_it_means(visit):
    columns = (
        'id,a b=P17.label:one,P39[value=Q1]/P580:at(2010),P17[label="a,b]"].label,count(^P57),P625.km(1,2),P1::int'
    )
    conditions = ["not P570", "P17 in (Q1, Q2)", 'label="a \\"b\\""', "not class Q5", "P19[class Q5]:all", "P1 is none"]
    script = """return import("./assets/builder/syntax.js").then((it) => [
        it.parseColumns(arguments[0]).length, it.spellColumns(it.parseColumns(arguments[0])),
        arguments[1].map((text) => it.spellCondition(it.parseCondition(text))), it.parseCondition("P1 and P2")])"""
    assert visit().run(script, columns, conditions) == [7, columns, conditions, None]
