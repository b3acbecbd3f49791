"""`enrich` on workbooks that openpyxl writes and reads, and on data frames."""

import csv
import datetime
import io

import openpyxl
import pandas
import polars
import pyarrow
import pytest
import wikimill
from openpyxl.styles import Font, PatternFill
from serving import CITIES
from serving import wikimill as command

BY_CITY = ["--by", "city", "--site", "enwiki", "--columns", "country=P17.label:one,people=P1082:one"]
ADDED = ["wikidata_id", "match", "country", "people", "candidates"]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return wikimill.convert(CITIES, tmp_path_factory.mktemp("enrich") / "cities")


@pytest.fixture(scope="module")
def people(store):
    return int(store.resolve("Q64", to="P1082:one"))


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Offices & more")
    opened = datetime.date(2024, 1, 31)
    for row in [["Our offices"], ["zip", "city", "opened"], [1067, "Berlin", opened], [], ["007", "Atlantis", True]]:
        sheet.append(row)
    sheet["D5"], sheet["A3"].number_format, sheet["B2"].font = "=A3*2", "00000", Font(bold=True)
    sheet["B3"].hyperlink, sheet["F3"].fill = "https://example.org/", PatternFill("solid", "FFFF00")
    sheet.column_dimensions["B"].width = 33
    book.save(tmp_path / "in.xlsx")
    return tmp_path / "in.xlsx"


def test_a_workbook_keeps_its_sheets_formulas_and_styles(store, people, workbook, tmp_path):
    command("enrich", store.path, workbook, *BY_CITY, "-o", tmp_path / "out.xlsx")
    for is_streamed in (True, False):
        book = openpyxl.load_workbook(tmp_path / "out.xlsx", read_only=is_streamed)
        sheet = book["Offices & more"]
        assert [list(row) for row in sheet.iter_rows(min_row=2, values_only=True)] == [
            ["zip", "city", "opened", None, *ADDED],
            [1067, "Berlin", datetime.datetime(2024, 1, 31), None, "Q64", "exact", "Germany", people, None],
            [None] * 9,
            ["007", "Atlantis", True, "=A3*2", None, "none", None, None, None],
        ]
    assert book["Sheet"]["A1"].value == "Read me first"
    assert sheet["A3"].number_format == "00000" and sheet["B2"].font.bold and sheet.column_dimensions["B"].width == 33
    assert sheet["B3"].hyperlink.target == "https://example.org/"


def test_a_workbook_as_csv_shows_dates_and_leading_zeros(store, people, workbook):
    assert list(csv.reader(io.StringIO(command("enrich", store.path, workbook, *BY_CITY))))[2:] == [
        ["01067", "Berlin", "2024-01-31", "", "Q64", "exact", "Germany", str(people), ""],
        [],
        ["007", "Atlantis", "TRUE", "", "", "none", "", "", ""],
    ]


def test_csv_as_a_workbook_has_no_formula_and_loses_no_digit(store, people, tmp_path):
    (tmp_path / "in.csv").write_text("a,b,c,d,city\n007,=1+1,2.5,4111111111111111,Berlin\n")
    command("enrich", store.path, tmp_path / "in.csv", *BY_CITY, "-o", tmp_path / "out.xlsx")
    row = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    own = ["007", "=1+1", 2.5, "4111111111111111", "Berlin"]
    assert [cell.value for cell in row] == [*own, "Q64", "exact", "Germany", people, None]
    assert row[1].data_type == "s"


@pytest.mark.parametrize("make", [pandas.DataFrame, polars.DataFrame, pyarrow.table])
def test_a_data_frame_comes_back_as_its_own_kind(store, people, make):
    own = {"country": ["007", "8", "9"] * 2000, "city": ["berlin", None, "Atlantis"] * 2000}
    frame = make(own)
    found = store.enrich(frame, "city", BY_CITY[-1] + ",id", site="enwiki")
    assert type(found) is type(frame) and frame.shape == (6000, 2)
    assert pyarrow.table(found).to_pydict() == own | {
        "wikidata_id": ["Q64", None, None] * 2000,
        "match": ["exact", "none", "none"] * 2000,
        "country_2": ["Germany", None, None] * 2000,
        "people": [people, None, None] * 2000,
        "id": ["Q64", None, None] * 2000,
        "candidates": [[]] * 6000,
    }
    assert store.enrich(frame[:0], "city", "label", site="enwiki").shape == (0, 6)


def test_pandas_keeps_its_index_types_and_repeated_names(store):
    frame = pandas.DataFrame([[1, 2.5, "ベルリン"], [3, 4.5, "Nowhere"]], index=[7, 7], columns=["a", "a", 0])
    found = store.enrich(frame, 0, "label", name=True, classes="Q515")
    pandas.testing.assert_frame_equal(found.iloc[:, :3], frame)
    assert found["match"].tolist() == ["exact", "none"] and found["label"].iloc[0] == "Berlin"
    with pytest.raises(wikimill.RequestError, match="several columns named 'a'"):
        store.enrich(frame, "a", "label")
    with pytest.warns(wikimill.WikimillWarning, match="no entity id or URL in 2 keys"):
        store.enrich(frame, 0, "label")
    with pytest.raises(TypeError, match="not list"):
        store.enrich(["Berlin"], 0, "label")


@pytest.mark.parametrize("frame", [pandas.DataFrame, polars.DataFrame, pyarrow.table])
def test_evidence_may_be_numbers_or_lists_with_gaps(store, people, frame):
    towns = frame(
        {"town": ["Berlni"] * 4, "people": [people, 5, None, None], "in": [None, None, None, ["x", "Germany"]]}
    )
    more = store.enrich(towns, "town", "label", name=True, evidence={"people": "P1082", "in": "P17"})
    assert pyarrow.array(more["match"]).to_pylist() == ["exact", "none", "none", "exact"]
