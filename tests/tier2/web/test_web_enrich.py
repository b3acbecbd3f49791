"""Enriching a file in Chromium."""

import csv

from steps import drop, settled

OFFICES = "office,town,state\n1,Springfield,Oregon\n2,Berlin,\n3,Springfield,Illinois\n4,Christiania,\n"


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
