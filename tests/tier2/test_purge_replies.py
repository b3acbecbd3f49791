"""Purging against a stand-in for a wiki, for what Debian's MediaWiki cannot play: OAuth, and a page that breaks it."""

import json
import os
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import pytest
from serving import WIKIMILL, set_usage, wikimill

TOKEN = "eyJ0eXAiOiJKV1QifQ.made-up.token"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        wiki, form = self.server, dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        pages = [int(page) for page in form.get("pageids", "").split("\x1f")[1:]]
        is_signed_in = self.headers["Authorization"] == f"Bearer {TOKEN}"
        wiki.requests.append((form["action"], is_signed_in, form.get("assert")))
        status, reply = 200, {"query": {"pages": [{"pageid": page, "title": str(page)} for page in pages]}}
        if form.get("assert") == "user" and not is_signed_in:
            reply = {"error": {"code": "assertuserfailed"}}
        elif form["action"] == "purge" and wiki.broken.intersection(pages) and wiki.status != 200:
            status = wiki.status
        elif form["action"] == "purge":
            wiki.purged += [page for page in pages if page not in wiki.broken]
            done = {"purged": True, "linkupdate": True}
            reply = {"purge": [{"title": str(page)} | ({} if page in wiki.broken else done) for page in pages]}
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def wiki():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.purged, server.broken, server.status = [], [], set(), 500
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def with_pages(tmp_path, count):
    updates = [{"wiki": "enwiki", "page": page, "usages": [f"Q{page}#L.en"]} for page in range(1, count + 1)]
    set_usage(tmp_path / "wikis", updates)
    return tmp_path / "wikis"


def changes(numbers):
    change = {"type": "wikibase-item~update", "compactDiff": {"labelChanges": ["en"]}}
    return "".join(json.dumps(change | {"object_id": f"Q{number}"}) + "\n" for number in numbers)


def command(wiki, wikis):
    target = f"enwiki=http://127.0.0.1:{wiki.server_port}/api.php"
    return [WIKIMILL, "dispatch", wikis, "--purge", target, "--tries", "3", "--requests-per-minute", "100000"]


def purge(wiki, wikis, text="", **variables):
    environment = os.environ | variables
    return subprocess.run(
        command(wiki, wikis), input=text, env=environment, capture_output=True, text=True, check=False
    )


def queued(wikis):
    return [json.loads(line)["pages"] for line in wikimill("outbox", "read", wikis, "--wiki", "enwiki").splitlines()]


def test_an_oauth_token_signs_every_request_and_is_never_shown(wiki, tmp_path):
    wikis = with_pages(tmp_path, 3)
    done = purge(wiki, wikis, changes([1, 3]), WIKIMILL_OAUTH_TOKEN_ENWIKI=f"{TOKEN}\n", WIKIMILL_OAUTH_TOKEN="other")
    assert (done.returncode, wiki.purged, queued(wikis)) == (0, [1, 3], []), done.stderr
    assert wiki.requests == [("query", True, None), ("purge", True, "user")]
    files = b"".join(path.read_bytes() for path in wikis.rglob("*") if path.is_file())
    assert TOKEN not in done.stdout + done.stderr and TOKEN.encode() not in files


@pytest.mark.parametrize("status", [500, 403, 200])
def test_a_page_that_always_fails_is_all_that_stays_queued(wiki, tmp_path, status):
    wikis, wiki.broken, wiki.status = with_pages(tmp_path, 600), {2}, status
    wikimill("dispatch", wikis, "--queue", text=changes(range(1, 601)))
    done = purge(wiki, wikis)
    assert (done.returncode, queued(wikis)) == (1, [[2]]), done.stderr
    assert sorted(wiki.purged) == [1, *range(3, 601)]
    wiki.broken = set()
    assert (purge(wiki, wikis).returncode, wiki.purged[599:], queued(wikis)) == (0, [2], [])


def test_messages_that_come_after_a_failing_page_are_purged_and_acknowledged(wiki, tmp_path):
    wikis, wiki.broken = with_pages(tmp_path, 3), {1}
    with subprocess.Popen(command(wiki, wikis), stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        wikimill("dispatch", wikis, "--queue", text=changes([1]))
        assert "purging page 1 of enwiki" in process.stderr.readline()
        wikimill("dispatch", wikis, "--queue", text=changes([2, 3]))
        deadline = time.time() + 60
        while queued(wikis) != [[1]] and time.time() < deadline:
            time.sleep(0.05)
        process.kill()
    assert (wiki.purged, queued(wikis)) == ([2, 3], [[1]])


def test_a_wiki_that_fails_on_every_page_keeps_its_outbox_as_it_is(wiki, tmp_path):
    wikis, wiki.broken = with_pages(tmp_path, 2), {1, 2}
    wikimill("dispatch", wikis, "--queue", text=changes([1, 2]))
    before = wikimill("outbox", "read", wikis, "--wiki", "enwiki")
    assert (purge(wiki, wikis).returncode, wikimill("outbox", "read", wikis, "--wiki", "enwiki")) == (1, before)
