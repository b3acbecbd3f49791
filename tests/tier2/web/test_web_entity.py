"""The view of an entity and its usage in Chromium."""

from browsing import PHONE
from steps import settled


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
