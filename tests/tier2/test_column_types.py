"""Parquet's types are guessed from the first rows of a large table, and the last row can still change them."""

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
@pytest.mark.parametrize(("last", "kind"), [("7", int), ("7.5", Decimal), ("7" * 40, str)])
def test_the_last_value_decides_the_type(tmp_path, options, last, kind):
    amounts = [*map(str, range(1, ROWS)), last]
    lines = (f'wd:Q{n} a wikibase:Item ; wdt:P1082 "+{amount}"^^xsd:decimal .\n' for n, amount in enumerate(amounts, 1))
    (tmp_path / "dump.ttl").write_text(HEADER + "".join(lines))
    wikimill("extract", tmp_path / "dump.ttl", "-c", "id,n=P1082:first", *options, "-o", tmp_path / "t.parquet")
    values = pyarrow.parquet.read_table(tmp_path / "t.parquet")["n"].to_pylist()
    assert values == list(map(kind, amounts))
    assert {type(value) for value in values} == {kind}
