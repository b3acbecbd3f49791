"""Parquet's types are guessed from a few rows of a large table, and the last row can still change them."""

from decimal import Decimal

import pyarrow.parquet
import pytest
from serving import wikimill

ROWS = 6000
HEADER = """@prefix wd: <http://www.wikidata.org/entity/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix wikibase: <http://wikiba.se/ontology#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


@pytest.mark.parametrize("options", [[], ["--split-size", "20kB"]])
@pytest.mark.parametrize("has_columns", [False, True])
@pytest.mark.parametrize(
    ("last", "kind"),
    [
        (["7"], int),
        (["7.5"], Decimal),
        (["7.5", "7.125", "8"], Decimal),
        (["7" * 40], str),
        # With 25 digits after the point, 13 before it fit and 14 do not.
        ([f"0.{1:025}", "9" * 13], Decimal),
        ([f"0.{1:025}", str(10**13)], str),
    ],
)
def test_the_last_values_decide_the_type(tmp_path, options, has_columns, last, kind):
    amounts, source = [*map(str, range(1, ROWS)), *last], tmp_path / "dump.ttl"
    lines = (f'wd:Q{n} a wikibase:Item ; wdt:P1082 "+{amount}"^^xsd:decimal .\n' for n, amount in enumerate(amounts, 1))
    source.write_text(HEADER + "".join(lines))
    if has_columns:
        wikimill("convert", source, "-o", source := tmp_path / "store")
    wikimill("extract", source, "-c", "id,n=P1082:first", *options, "-o", tmp_path / "t.parquet")
    values = pyarrow.parquet.read_table(tmp_path / "t.parquet")["n"].to_pylist()
    assert values == list(map(kind, amounts))
    assert {type(value) for value in values} == {kind}
