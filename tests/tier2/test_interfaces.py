"""The same questions through the Rust library, the command, Python and HTTP give the same answers, notes and errors."""

import json
import re
import socket
import subprocess
import urllib.error
import urllib.request
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import pytest
import wikimill
from serving import CITIES, TOKEN, WIKIMILL, serving, set_usage
from serving import wikimill as command

# `cargo test --workspace` builds it from crates/wikimill/examples/ask.rs.
LIBRARY = Path(WIKIMILL).parent.parent / "debug" / "examples" / "ask"
PAGES = Path(__file__).parents[1] / "released" / "0.1.0" / "inputs" / "enwiki-20250301-page.sql"
REMOVAL = json.dumps({"type": "wikibase-item~remove", "object_id": "Q64"})


@dataclass
class World:
    store: Path
    wikis: Path
    url: str


class Failed(Exception):
    """The exit code, status or exception name, and the message."""


# The records of an answer, and the notes on it.
Answer = tuple[list[Any], list[str]]


@pytest.fixture(scope="module")
def world(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[World]:
    """Besides "sound": "slim" has a store that is cut short and lacks sitelinks, and "unused" also has no usage."""
    root = tmp_path_factory.mktemp("interfaces")
    store, wikis = root / "wd", root / "wikis"
    if request.param == "sound":
        command("convert", CITIES, "-o", store)
    else:
        (root / "cut.nt").write_bytes(CITIES.read_bytes()[:-20])
        command("convert", root / "cut.nt", "-o", store, "--allow-truncated", "--only", "terms,claims")
    command("import", wikis, PAGES)
    if request.param != "unused":
        set_usage(wikis, [{"wiki": "enwiki", "page": page, "usages": ["Q64#S"]} for page in range(1, 10)])
    with serving("--store", store, "--wikis", wikis) as (url, _):
        yield World(store, wikis, url)


def json_lines(text: str | bytes) -> list[Any]:
    return [json.loads(line) for line in text.splitlines()]


def by_library(world: World, verb: str, *rest: str) -> Any:
    places = {"pages": [world.wikis], "dispatch": [world.wikis, world.store]}.get(verb, [world.store])
    return json.loads(subprocess.run([LIBRARY, verb, *places, *rest], capture_output=True, check=True).stdout)


def by_command(world: World, verb: str, *rest: str) -> Answer:
    def run(*arguments: str | Path, text: str = "") -> tuple[str, list[str]]:
        done = subprocess.run([WIKIMILL, *arguments], input=text, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise Failed(done.returncode, done.stderr.partition("error: ")[2].removesuffix("\n"))
        notes = [line for line in done.stderr.splitlines() if not re.match(r"\d+ (rows? in|changes? reached) ", line)]
        return done.stdout, [note.strip().removeprefix("warning: ") for note in notes]

    match verb:
        case "table":
            ids = rest[1].replace(",", "\n")
            out, notes = run("extract", world.store, "-c", rest[0], "--ids", "-", "--format", "jsonl", text=ids)
        case "get":
            out, notes = run("get", world.store, *rest)
        case "dispatch":
            out, notes = run("dispatch", world.wikis, "--store", world.store, text=rest[0])
        case "resolve":
            out, notes = run("resolve", "--store", world.store, *rest)
            return [line.split("\t")[1] or None for line in out.splitlines()], notes
        case _:
            out, notes = run("usage", "pages", world.wikis, rest[0], "--wiki", rest[1])
            rows = [line.split("\t") for line in out.splitlines()]
            return [[wiki, int(page), title or None] for wiki, page, title in rows], notes
    return json_lines(out), notes


def by_python(world: World, verb: str, *rest: str) -> Answer:
    store, wikis = wikimill.Store(world.store), wikimill.Wikis(world.wikis)
    questions: dict[str, Callable[[], list[Any]]] = {
        "get": lambda: [store.get(rest[0])],
        "resolve": lambda: store.resolve(list(rest)),
        "pages": lambda: [list(page) for page in wikis.pages(rest[0], rest[1])],
        "dispatch": lambda: list(wikis.dispatch(rest[0], store=store)),
    }
    try:
        if verb == "table":
            table = store.table(rest[0], ids=rest[1])
            return table.to_arrow().to_pylist(), table.notes
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            return questions[verb](), [str(warning.message) for warning in caught]
    except wikimill.Error as error:
        raise Failed(type(error).__name__, str(error)) from error


def fetch(world: World, path: str, body: str | None = None) -> Any:
    headers = {"Authorization": f"Bearer {TOKEN}"}
    request = urllib.request.Request(world.url + path, None if body is None else body.encode(), headers)
    try:
        return urllib.request.urlopen(request)
    except urllib.error.HTTPError as error:
        raise Failed(error.code, json.load(error)["error"]) from error


def all_notes(world: World, path: str) -> list[str]:
    """Python's HTTP clients drop trailers, so this reads the response itself."""
    address = urlsplit(world.url)
    with socket.create_connection((address.hostname, address.port or 80)) as connection:
        head = f"GET {path} HTTP/1.1\r\nHost: {address.netloc}\r\nTE: trailers\r\nConnection: close\r\n\r\n"
        connection.sendall(head.encode())
        response = connection.makefile("rb").read()
    return list(json.loads(re.findall(rb"\r\nwikimill-(?:all-)?notes: (.*)\r", response, re.IGNORECASE)[-1]))


def by_http(world: World, verb: str, *rest: str) -> Answer:
    match verb:
        case "table":
            path = "/v1/table?" + urlencode({"columns": rest[0], "ids": rest[1], "format": "jsonl"})
            response, notes = fetch(world, path), all_notes(world, path)
            assert set(json.loads(response.headers["Wikimill-Notes"])) <= set(notes)
            return json_lines(response.read()), notes
        case "get":
            return [json.load(fetch(world, f"/v1/entities/{rest[0]}"))], []
        case "resolve":
            body = json.load(fetch(world, "/v1/resolve", json.dumps({"keys": rest})))
            records = [next(iter(result["answers"]), None) for result in body["results"]]
        case "pages":
            body = json.load(fetch(world, f"/v1/entities/{rest[0]}/usage?wiki={rest[1]}"))
            records = [[row["wiki"], row["page"], row["title"]] for row in body["rows"]]
        case _:
            body = json.load(fetch(world, "/v1/changes", rest[0]))
            queued = json.load(fetch(world, "/v1/wikis/enwiki/outbox"))["messages"]
            records = [{key: value for key, value in message.items() if key != "cursor"} for message in queued]
    return records, body.get("warnings", [])


def without_example(notes: list[str]) -> list[str]:
    """Each interface shows how to name a site in its own syntax."""
    return [note.split(" a site such as ")[0] for note in notes]


@pytest.mark.parametrize(
    ("world", "question", "records", "note"),
    [
        ("sound", ["table", "id,label,P17.label,enwiki", "Q64,Q777"], 1, "not found: Q777"),
        ("sound", ["table", "id,label", "Q777"], 0, "not found: Q777"),
        ("sound", ["table", "id,größe=P17.enwiki.badges,P625.lat", "Q64"], 1, None),
        ("sound", ["get", "Q64"], 1, None),
        ("sound", ["resolve", "Berlin", "Q64", "Q777"], 3, "no entity id or URL in 1 key"),
        ("sound", ["pages", "Q64", "enwiki"], 9, "namespace names"),
        ("sound", ["dispatch", REMOVAL], 1, None),
        ("slim", ["table", "id,label", "Q64"], 1, "cut short"),
        ("slim", ["dispatch", REMOVAL], 1, "no sitelinks"),
        ("unused", ["pages", "Q64", "enwiki"], 0, "holds no usage"),
    ],
    indirect=["world"],
)
def test_answers_and_notes_agree(world: World, question: list[str], records: int, note: str | None) -> None:
    expected = by_library(world, *question)
    assert len(expected["records"]) == records
    assert note is None or note in " ".join(expected["notes"])
    for ask in by_command, by_python, by_http:
        answer, notes = ask(world, *question)
        assert (answer, without_example(notes)) == (expected["records"], without_example(expected["notes"])), ask


@pytest.mark.parametrize(
    ("world", "question", "codes"),
    [
        ("sound", ["table", "id,lable", "Q64"], (2, "RequestError", 400)),
        ("sound", ["get", "Berlin"], (2, "RequestError", 400)),
        ("sound", ["get", "Q777"], (1, "UnknownError", 404)),
        ("sound", ["pages", "Q64", "enwik"], (1, "UnknownError", 404)),
        ("slim", ["table", "id,enwiki", "Q64"], (1, "UnavailableError", 422)),
        ("unused", ["dispatch", REMOVAL], (1, "UnavailableError", 422)),
    ],
    indirect=["world"],
)
def test_errors_agree(world: World, question: list[str], codes: tuple[int, str, int]) -> None:
    expected = by_library(world, *question)
    assert (expected["exit_code"], expected["exception"], expected["http_status"]) == codes
    messages = expected["error"], expected["error"], expected["public_error"]
    for ask, code, message in zip((by_command, by_python, by_http), codes, messages, strict=True):
        with pytest.raises(Failed) as failed:
            ask(world, *question)
        assert failed.value.args == (code, message), ask
    assert str(world.store.parent) not in expected["public_error"]
