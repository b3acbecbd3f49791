"""Readers, writers and store switches at once. WIKIMILL_SOAK_SECONDS makes it longer."""

import itertools
import json
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from serving import CITIES, TOKEN, replace_store, serving, set_usage, wikimill

SECONDS = float(os.environ.get("WIKIMILL_SOAK_SECONDS", "20"))


class Client:
    """One connection, which is never opened again: a dropped one fails the test."""

    def __init__(self, url):
        self.connection = HTTPConnection(url.removeprefix("http://"), timeout=60)
        self.connection.connect()
        self.connection.auto_open = False
        self.requests = 0

    def text(self, path, body=None):
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        self.connection.request(method, path, content, {"Authorization": f"Bearer {TOKEN}"})
        response = self.connection.getresponse()
        text = response.read().decode()
        assert response.status == 200, (path, text)
        self.requests += 1
        return text

    def json(self, path, body=None):
        return json.loads(self.text(path, body))


def look_up(client, _):
    assert client.json("/v1/resolve?site=enwiki&key=berlin&to=frwiki.title")["answers"] == ["Berlin"]
    assert client.json("/v1/search?q=berln")["results"][0]["id"] == "Q64"
    assert client.json("/v1/entities/Q64")["labels"]["en"] == "Berlin"


def read_table(client, _):
    assert "\nQ64,Berlin,Germany\n" in client.text("/v1/table?columns=id,label,P17.label")


def write_usage(client, turn):
    usages = [f"Q{turn + 1000}#S", "Q183#L.en"]
    client.json("/v1/usage", [{"wiki": "enwiki", "page": page, "usages": usages} for page in range(100, 2100)])
    assert {"entity": f"Q{turn + 1000}", "aspect": "S"} in client.json("/v1/wikis/enwiki/usage?page=299")["rows"]
    assert len(client.json(f"/v1/entities/Q{turn + 1000}/usage?limit=5000")["rows"]) == 2000


def dispatch(client, turn):
    client.json("/v1/changes", {"type": "wikibase-item~update", "object_id": "Q64"})
    [message] = client.json("/v1/wikis/enwiki/outbox")["messages"]
    assert (message["cursor"], message["pages"]) == (turn + 1, [7])
    client.json("/v1/wikis/enwiki/outbox/ack", {"cursor": message["cursor"]})


def footprint(pid):
    """The heap in MiB, the open files, and the mappings of files that are gone."""
    process = Path("/proc", str(pid))
    heap = int(re.search(r"RssAnon:\s*(\d+)", (process / "status").read_text())[1]) / 1024
    return heap, len(list((process / "fd").iterdir())), (process / "maps").read_text().count("(deleted)")


def test_no_request_fails_and_memory_stays_flat(tmp_path):
    store = tmp_path / "wd"
    wikimill("convert", CITIES, "-o", store)
    set_usage(tmp_path / "wikis", [{"wiki": "enwiki", "page": 7, "usages": ["Q64#X"]}])

    def switch_store(client, turn):
        replace_store(store, turn)
        deadline = time.monotonic() + 60
        while client.json("/v1/resolve?key=Q1&to=label")["answers"] != [str(turn)]:
            assert time.monotonic() < deadline
            time.sleep(0.05)

    with serving("--store", store, "--wikis", tmp_path / "wikis") as (url, process), ThreadPoolExecutor(6) as pool:
        end = time.monotonic() + SECONDS

        def repeat(job):
            client = Client(url)
            for turn in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
                job(client, turn)
            return client.requests

        jobs = [pool.submit(repeat, job) for job in (look_up, look_up, read_table, write_usage, dispatch, switch_store)]
        samples = []
        while time.monotonic() < end:
            samples.append(footprint(process.pid))
            time.sleep(SECONDS / 100)
        requests = sum(job.result() for job in jobs)
        switches = int(re.search(r"\nwikimill_store_switches_total (\d+)", Client(url).text("/metrics"))[1])

    quarter = len(samples) // 4
    early, late = list(zip(*samples[: 2 * quarter], strict=True)), list(zip(*samples[-quarter:], strict=True))
    print(f"{requests} requests, {switches} switches; heap in MiB: {[round(sample[0]) for sample in samples[::5]]}")
    assert switches >= 3
    # The journal is in memory until it is compacted, so the heap is a saw-tooth.
    assert median(late[0]) < 1.25 * max(early[0]) + 8
    assert min(late[1]) <= max(early[1]), "files stay open"
    assert min(late[2]) <= max(early[2]), "replaced files stay mapped"
