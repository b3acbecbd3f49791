"""What all views of the web page share, in Chromium: search, failed requests, markup, looks and access."""

from pathlib import Path
from urllib.parse import quote

import atlas
import pytest
from atlas import MARKUP
from browsing import Page
from selenium.webdriver.common.keys import Keys
from serving import serving, wikimill
from steps import CITY_TABLE, drop, settled

RELEASED = Path(__file__).parents[2] / "released/0.1.0/store"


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
