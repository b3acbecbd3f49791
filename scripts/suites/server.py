"""A running `wikimill serve`, and a client for it."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from .common import WIKIMILL


@dataclass
class Server:
    address: str

    @property
    def url(self) -> str:
        return f"http://{self.address}"

    def fetch(self, path: str, body: str | bytes | None = None) -> bytes:
        with closing(HTTPConnection(self.address)) as connection:
            connection.request("GET" if body is None else "POST", path, body)
            reply = connection.getresponse()
            if reply.status != 200:
                raise SystemExit(f"{path[:300]} gives {reply.status}: {reply.read().decode()}")
            return reply.read()

    def ask(self, path: str, form: str | None = None) -> Any:
        return json.loads(self.fetch(path, form))

    def matches(self, queries: list[dict[str, Any]], language: str = "en") -> list[str | None]:
        """The id that each query matches, if any."""
        batch = {str(number): query for number, query in enumerate(queries)}
        reply = self.ask(f"/reconcile/{language}", urlencode({"queries": json.dumps(batch)}))
        return [next((it["id"] for it in reply[key]["result"] if it["match"]), None) for key in batch]


@contextmanager
def serving(store: Path, program: object = WIKIMILL) -> Iterator[Server]:
    command = [str(program), "serve", "--store", str(store), "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr
        try:
            yield Server(server.stderr.readline().split()[1].removeprefix("http://"))
        finally:
            server.terminate()
