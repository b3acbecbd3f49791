"""The server goes on when the reader of its log stalls."""

import json
import os
from contextlib import suppress
from urllib.request import urlopen

from serving import CITIES, replace_store, serving, wikimill


def fill_log(process):
    pipe = os.open(f"/proc/{process.pid}/fd/2", os.O_WRONLY | os.O_NONBLOCK)
    with suppress(BlockingIOError):
        while True:
            os.write(pipe, b"\n")
    os.close(pipe)


def switch_store(store, url):
    replace_store(store, "new")
    with urlopen(f"{url}/v1/resolve?key=Q1&to=label", timeout=20) as reply:
        assert json.load(reply)["answers"] == ["new"]


def test_requests_are_answered_and_the_lines_come_later(tmp_path):
    wikimill("convert", CITIES, "-o", tmp_path / "wd")
    with serving("--store", tmp_path / "wd") as (url, process):
        fill_log(process)
        switch_store(tmp_path / "wd", url)
        assert next(line for line in process.stderr if line.strip()).startswith("switched to the new")


def test_the_server_stops_though_its_log_is_never_read(tmp_path):
    wikimill("convert", CITIES, "-o", tmp_path / "wd")
    with serving("--store", tmp_path / "wd") as (url, process):
        fill_log(process)
        switch_store(tmp_path / "wd", url)
        process.terminate()
        assert process.wait(timeout=30) == 0
