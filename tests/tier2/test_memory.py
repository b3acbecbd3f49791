"""`--memory` holds when the kernel enforces it. RLIMIT_DATA counts the heap and thread stacks, but not mapped files."""

import random
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from serving import WIKIMILL

CAP = 256 << 20
# Far more threads than fit, so that the command must choose fewer.
WITHIN_CAP = ["--memory", "256MiB", "--threads", "256"]
BEYOND_CAP = ["--memory", "64GiB", "--threads", "1"]

ENTITY = "http://www.wikidata.org/entity/"
DIRECT = "http://www.wikidata.org/prop/direct/"
LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
ITEMS = range(1, 100_001)


def capped(*arguments: object) -> list[str]:
    return ["prlimit", f"--data={CAP}", "--core=0", WIKIMILL, *map(str, arguments)]


def assert_runs_out_of_memory(*arguments: object) -> None:
    done = subprocess.run(capped(*arguments), capture_output=True, text=True, check=False)
    assert done.returncode != 0 and "memory allocation" in done.stderr, done.stderr


def assert_extracts(store: Path, options: list[str], expected: Iterator[str]) -> None:
    """Compares line by line, since the table is larger than the cap."""
    size = 0
    with subprocess.Popen(capped("extract", store, *options, *WITHIN_CAP), stdout=subprocess.PIPE, text=True) as child:
        for line, wanted in zip(child.stdout, expected, strict=True):
            assert line == wanted + "\n"
            size += len(line)
    assert child.returncode == 0
    assert size > CAP


def label(item: int) -> str:
    return f"item {item:06} " * 270 + "end"


@pytest.fixture(scope="module")
def dump(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """More text than the cap, with each item's two triples far apart, so that `convert` has to sort all of it."""
    path, items = tmp_path_factory.mktemp("memory") / "shuffled.nt", list(ITEMS)
    random.Random(1).shuffle(items)
    with path.open("w") as out:
        out.writelines(f'<{ENTITY}Q{item}> <{LABEL}> "{label(item)}"@en .\n' for item in items)
        out.writelines(f"<{ENTITY}Q{item}> <{DIRECT}P17> <{ENTITY}Q{item // 2 + 1}> .\n" for item in items)
    assert path.stat().st_size > CAP
    yield path
    shutil.rmtree(path.parent)


@pytest.fixture(scope="module")
def store(dump: Path) -> Path:
    subprocess.run(capped("convert", dump, "-o", dump.with_name("store"), *WITHIN_CAP), check=True)
    return dump.with_name("store")


def test_convert_and_a_join_stay_within_the_cap(store: Path) -> None:
    rows = (f"Q{item},{label(item)},{label(item // 2 + 1)}" for item in ITEMS)
    assert_extracts(store, ["--columns", "id,label,P17.label", "--no-header"], rows)


def test_an_entity_of_a_million_statements_is_converted_and_indexed_within_the_cap(tmp_path: Path) -> None:
    """The values of its statements are preferred, normal and deprecated in turn."""
    prop, ranks, store = "http://www.wikidata.org/prop/", ["Preferred", "Normal", "Deprecated"], tmp_path / "store"
    with subprocess.Popen(capped("convert", "-", "-o", store, *WITHIN_CAP), stdin=subprocess.PIPE, text=True) as child:
        for number in range(3, 1_000_003):
            node, value = f"<{ENTITY}statement/Q1-{number:08}-0000-4000-8000-000000000000>", f"<{ENTITY}Q{number}>"
            key = f"P{1 + number // 100_000}"
            child.stdin.write(
                f"<{ENTITY}Q1> <{DIRECT}{key}> {value} .\n" * (number % 3 == 0)
                + f"<{ENTITY}Q1> <{prop}{key}> {node} .\n{node} <{prop}statement/{key}> {value} .\n"
                + f"{node} <http://wikiba.se/ontology#rank> <http://wikiba.se/ontology#{ranks[number % 3]}Rank> .\n"
            )
    assert child.returncode == 0
    subprocess.run(capped("verify", store, *WITHIN_CAP), check=True)
    for value, rows in [("Q999990", b"id\nQ1\n"), ("Q999991", b"id\n"), ("Q999992", b"id\n")]:
        assert subprocess.check_output([WIKIMILL, "extract", store, "-c", "id", "--where", f"P10={value}"]) == rows


def test_convert_passes_the_cap_if_it_is_allowed_more(dump: Path) -> None:
    assert_runs_out_of_memory("convert", dump, "-o", dump.with_name("failed"), *BEYOND_CAP)


def test_the_default_memory_follows_a_limit_from_outside_and_fewer_threads_are_named(dump: Path) -> None:
    command = ["convert", dump, "-o", dump.with_name("by-default"), "--threads", "64"]
    done = subprocess.run(capped(*command), capture_output=True, text=True, check=True)
    assert done.stderr.count("allows only 2 of 64 threads; all would need 6144MiB") == 1


def test_a_report_needs_the_option_to_stay_within_the_cap(store: Path) -> None:
    """It sorts every label to find those that repeat."""
    report = store.with_name("report.html")
    command = ["extract", store, "--columns", "id,label", "-o", store.with_name("table.csv"), "--report", report]
    subprocess.run(capped(*command, *WITHIN_CAP), check=True)
    assert "100,000" in report.read_text()
    assert_runs_out_of_memory(*command, *BEYOND_CAP)


def test_a_long_list_explodes_beside_another_within_the_cap(tmp_path: Path) -> None:
    """Each of the 30,000 rows repeats the other list, so the rows of this one entity do not fit in memory together."""
    exploded = [f"Q{number}" for number in range(100_000, 130_000)]
    beside = [f"Q{number}" for number in range(100_000_000, 100_001_000)]
    with (tmp_path / "lists.nt").open("w") as out:
        for name, values in [("P1", exploded), ("P2", beside)]:
            out.writelines(f"<{ENTITY}Q1> <{DIRECT}{name}> <{ENTITY}{value}> .\n" for value in values)
    subprocess.run(capped("convert", tmp_path / "lists.nt", "-o", tmp_path / "store", *WITHIN_CAP), check=True)
    repeated = "|".join(beside)
    rows = (f"Q1,{value},{repeated}" for value in exploded)
    assert_extracts(tmp_path / "store", ["--columns", "id,P1,P2", "--explode", "P1", "--no-header"], rows)
