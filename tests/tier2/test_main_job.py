"""From a real dump to the table of humans, with the binary, the wheel's command and the wheel's library."""

import csv
import os
import subprocess
import sysconfig
from pathlib import Path

import pytest
import wikimill
from serving import WIKIMILL

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
DUMP, EXPECTED = DATA / "rdf" / "entities.nt.bz2", DATA / "expected" / "humans.csv"
COLUMNS = "id,label,P27,birthplace=P19.label,enwiki,jawiki"

pytestmark = pytest.mark.skipif(
    not DATA.exists() and "WIKIMILL_REQUIRE_SHARED" not in os.environ, reason="needs ../shared/data"
)


@pytest.mark.parametrize("program", [WIKIMILL, f"{sysconfig.get_path('scripts')}/wikimill"], ids=["binary", "wheel"])
def test_the_command(program: str, tmp_path: Path) -> None:
    store, table = tmp_path / "wd", tmp_path / "humans.csv"
    subprocess.run([program, "convert", DUMP, "-o", store], check=True)
    subprocess.run([program, "extract", store, "--class", "Q5", "--columns", COLUMNS, "-o", table], check=True)
    assert table.read_bytes() == EXPECTED.read_bytes()


def test_the_library(tmp_path: Path) -> None:
    rows = wikimill.convert(DUMP, tmp_path / "wd").table(COLUMNS, classes="Q5").to_arrow().to_pylist()
    as_text = [
        {name: "|".join(cell) if isinstance(cell, list) else cell or "" for name, cell in row.items()} for row in rows
    ]
    with EXPECTED.open(encoding="utf-8", newline="") as expected:
        assert as_text == list(csv.DictReader(expected))
