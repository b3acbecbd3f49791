"""Control characters from a dump are spelled out on a terminal, and exact in a pipe."""

import json
import os
import pty
import subprocess
import tty
from pathlib import Path

import pytest
from awkward import Dump

WIKIMILL = os.environ.get("WIKIMILL", "wikimill")
CONTROLS = "\x1b\x07\x7f\x9b\u202e"
TITLE = f"Odd{CONTROLS}end"


@pytest.fixture(scope="module")
def directory(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path, dump = tmp_path_factory.mktemp("terminal"), Dump()
    dump.label(1, TITLE)
    dump.link(1, TITLE)
    (path / "dump.nt").write_text("\n".join(dump.lines) + "\n")
    (path / "page.jsonl").write_text(json.dumps({"wiki": "enwiki", "page": 1, "usages": ["Q1#S"]}))
    columns = ",\n".join(f"  `page_{name}` blob" for name in ["id", "namespace", "title", "is_redirect"])
    sql = f"CREATE TABLE `page` (\n{columns}\n);\nINSERT INTO `page` VALUES (1,0,'{TITLE}',0);\n"
    (path / "enwiki-latest-page.sql").write_text(sql)
    for command in ["convert dump.nt -o wd", "import wikis enwiki-latest-page.sql", "usage set wikis page.jsonl"]:
        subprocess.run([WIKIMILL, *command.split()], cwd=path, check=True)
    return path


def on_terminal(directory: Path, arguments: list[str]) -> str:
    screen, terminal = pty.openpty()
    tty.setraw(terminal)
    subprocess.run([WIKIMILL, *arguments], cwd=directory, stdout=terminal, stderr=subprocess.DEVNULL, check=True)
    os.write(terminal, b"\0")
    shown = b""
    while not shown.endswith(b"\0"):
        shown += os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)
    return shown[:-1].decode()


@pytest.mark.parametrize(
    "command",
    [
        "search wd Odd",
        "search wd Odd --json",
        "resolve --store wd Q1 --to label",
        "get wd Q1",
        "export wd",
        "extract wd -c label --format csv",
        "extract wd -c label --format tsv",
        "extract wd -c label --format jsonl",
        "extract wd -c label --format csv -o /dev/stdout",
        "usage pages wikis Q1",
    ],
)
def test_results(directory: Path, command: str) -> None:
    shown = on_terminal(directory, command.split())
    assert "\\u009b\\u202eend" in shown and not set(shown) & set(CONTROLS)
    piped = subprocess.run([WIKIMILL, *command.split()], cwd=directory, capture_output=True, check=True)
    assert "\x9b\u202eend" in piped.stdout.decode()


def test_json_on_a_terminal_means_the_same(directory: Path) -> None:
    assert json.loads(on_terminal(directory, ["get", "wd", "Q1"]))["labels"]["en"] == TITLE


def test_messages(directory: Path) -> None:
    run = subprocess.run([WIKIMILL, "convert", TITLE, "-o", "none"], cwd=directory, capture_output=True, check=False)
    assert "Odd\\u001b" in run.stderr.decode() and not set(run.stderr.decode()) & set(CONTROLS)
