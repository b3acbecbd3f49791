"""Each command in the cookbook gives the rows of the SPARQL beside it, on real entities."""

import csv
import io
import re
import shlex
from pathlib import Path

import pytest
from pyoxigraph import Literal
from real_inputs import assert_same_answers, inputs

PAGE = (Path(__file__).resolve().parents[2] / "docs" / "cookbook.md").read_text(encoding="utf-8")
RECIPES = dict(re.findall(r"^### (.*)\n((?:(?!#).*\n)*)", PAGE, re.MULTILINE))


def blocks(language: str, text: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def csv_rows(output: str) -> list[list]:
    _, *rows = csv.reader(io.StringIO(output))
    return [[cell or None for cell in row] for row in rows]


def test_every_query_on_the_page_is_in_a_recipe() -> None:
    assert len(RECIPES) == len(blocks("sparql", PAGE)) >= 20


@pytest.mark.parametrize("title", RECIPES)
def test_the_command_gives_the_rows_of_the_query(title: str) -> None:
    (query,), (command,) = blocks("sparql", RECIPES[title]), blocks("console", RECIPES[title])
    prompt, program, *arguments = shlex.split(command.replace("\\\n", ""))
    assert (prompt, program) == ("$", "wikimill")
    if arguments[0] == "enrich":
        (sheet,) = blocks("csv", RECIPES[title])
        for source in inputs().values():
            (source.store.parent / arguments[2]).write_text(sheet, encoding="utf-8")
        assert_same_answers(query, arguments, csv_rows)
        # Rows come back even if no key matches.
        assert any(Literal("exact") in row for source in inputs().values() for row in source.ask(query))
    else:
        assert_same_answers(query, [*arguments, "--format", "jsonl"])
