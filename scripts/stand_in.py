"""A stand-in for Wikidata on a loopback port: its API, its stream of mutations and its daily incrementals.

With a seed for `mischief`, it misbehaves in the ways that Wikidata does.
"""

import bz2
import hashlib
import json
import random
import re
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

Json = dict[str, Any]
DAY = 86_400
TOPIC = "eqiad.rdf-streaming-updater.mutation"
PAGE_SIZE = 7


def stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def seconds_of(text: str) -> float:
    return datetime.strptime(text, "%Y-%m-%dT%H:%M:%S%z").timestamp()


def title_of(entity: str) -> str:
    return {"P": "Property:", "L": "Lexeme:"}.get(entity[0], "") + entity


def revision_xml(line: str, is_hidden: bool = False) -> str:
    """A page with one revision, whose text is the line of a dump as Wikibase stores it."""
    entity = re.findall(r'"(?:id|entity)": ?"(\w+)"', line[:200])[0]
    number, modified = (re.findall(rf'"{key}": ?"?([^,"}}]+)', line)[-1] for key in ["lastrevid", "modified"])
    stored = re.sub(r', ?"(lastrevid|modified)": ?[^,}]+', "", line)
    if entity[0] != "P":
        stored = re.sub(r', ?"datatype": ?"[\w-]+"', "", stored)
    text = '<text deleted="deleted" />' if is_hidden else f"<text>{escape(stored, {chr(34): '&quot;'})}</text>"
    model = {"P": "property", "L": "lexeme"}.get(entity[0], "item")
    return (
        f"<page><title>{title_of(entity)}</title><id>1</id><revision><id>{number}</id><timestamp>{modified}</timestamp>"
        f"<contributor><id>7</id></contributor><model>wikibase-{model}</model>{text}</revision></page>\n"
    )


@dataclass
class Event:
    time: float
    entity: str
    operation: str
    # An entity, a redirect as Wikibase stores it, or None once it is deleted.
    state: Json | None
    makes_revision: bool = False


class Wikidata:
    def __init__(self, mischief: int | None = None) -> None:
        self.random = None if mischief is None else random.Random(mischief)
        self.events: list[Event] = []
        self.history: dict[str, list[Event]] = defaultdict(list)
        self.revision = 10**10
        self.url = ""
        # The stream has no events before this time.
        self.stream_from = 0.0
        # The status of each day that is not `done:all`. None is a day without a directory.
        self.statuses: dict[str, str | None] = {}
        self.hidden: set[int] = set()
        # A request for one of these entities fails.
        self.broken: set[str] = set()
        # So many of the next looks at a page find none, as on a replica that is far behind.
        self.blind_looks = 0
        # Once set, the stream ends for good after its last event.
        self.is_closing = False
        self.sent = 0
        self.seen: Counter[str] = Counter()
        self.user_agents: set[str] = set()

    def record(self, event: Event) -> None:
        self.history[event.entity].append(event)
        self.events.append(event)

    def state(self, entity: str, at: float = float("inf")) -> Json | None:
        return next((event.state for event in reversed(self.history.get(entity, [])) if event.time <= at), None)

    def edit(self, content: Json, at: float | None = None) -> None:
        entity, at = content.get("id") or content["entity"], at or time.time()
        self.revision += 1
        state = content | {"lastrevid": self.revision, "modified": stamp(at)}
        self.record(Event(at, entity, "diff" if self.state(entity) else "import", state, makes_revision=True))

    def delete(self, entity: str, at: float | None = None) -> None:
        self.record(Event(at or time.time(), entity, "delete", None))

    def restore(self, entity: str, at: float | None = None, revisions_lost: int = 0) -> None:
        self.record(Event(at or time.time(), entity, "import", self.history[entity][-2 - revisions_lost].state))

    def dump(self) -> str:
        return "".join(json.dumps(state) + "\n" for state in map(self.state, list(self.history)) if state)

    def options(self) -> list[str]:
        return ["--api", f"{self.url}/w/api.php", "--mirror", self.url, "--contact", "ops@example.org"]

    def happens(self, what: str, chance: float) -> bool:
        """The first time is certain, so that a short run meets everything."""
        does = self.random is not None and (self.random.random() < chance or not self.seen[what])
        self.seen[what] += does
        return does

    def api(self, query: dict[str, str]) -> Json:
        if self.happens("maxlag", 0.05):
            return {"error": {"code": "maxlag", "info": "Waiting for all: 7 seconds lagged."}}
        replica = time.time() - (1.2 if self.happens("lagging replica", 0.3) else 0)
        if query["action"] == "wbgetentities":
            ids = query["ids"].split("|")
            assert len(ids) <= 50
            self.seen["fetched"] += len(ids)
            if self.broken.intersection(ids):
                return {"error": {"code": "internal_api_error_TypeError", "info": "Caught exception"}}
            if len(ids) > 1 and self.happens("truncated reply", 0.3):
                ids = ids[: len(ids) // 2]
            return {"entities": {entity: self.entity(entity, replica) for entity in ids}}
        if "titles" in query:
            if self.blind_looks:
                self.blind_looks, replica = self.blind_looks - 1, 0
            return {"query": {"pages": [self.page(title, replica) for title in query["titles"].split("|")]}}
        return self.listing(query)

    def entity(self, entity: str, at: float) -> Json:
        state = self.state(entity, at)
        if state and "redirect" in state:
            target = self.state(state["redirect"], at)
            self.seen["double redirect"] += bool(target and "redirect" in target)
            state = target and target | {"redirects": {"from": entity, "to": state["redirect"]}}
        return state if state and "redirect" not in state else {"id": entity, "missing": ""}

    def page(self, title: str, at: float) -> Json:
        if not (state := self.state(title.rpartition(":")[2], at)):
            return {"title": title, "missing": True}
        content = json.dumps({key: value for key, value in state.items() if key not in ("lastrevid", "modified")})
        return {"title": title, "revisions": [{"revid": state["lastrevid"], "slots": {"main": {"content": content}}}]}

    def listing(self, query: dict[str, str]) -> Json:
        name, prefix = query["list"], {"recentchanges": "rc", "logevents": "le"}[query["list"]]
        self.seen[name] += 1
        start, end = (seconds_of(query[prefix + bound]) for bound in ["start", "end"])
        start = max(start, time.time() - 30 * DAY) if prefix == "rc" else start
        entries: list[Json] = []
        for event in (event for event in self.events if start <= int(event.time) <= end):
            entry = {"title": title_of(event.entity), "timestamp": stamp(event.time)}
            if event.state and event.makes_revision:
                entries += [entry | {"type": "edit", "revid": event.state["lastrevid"]}] * (prefix == "rc")
            else:
                action = {"logaction" if prefix == "rc" else "action": "restore" if event.state else "delete"}
                entries.append(entry | {"type": "log" if prefix == "rc" else "delete", "revid": 0} | action)
        first = int(query.get(prefix + "continue", 0))
        following = {"continue": {prefix + "continue": str(first + PAGE_SIZE), "continue": "-||"}}
        return {"query": {name: entries[first : first + PAGE_SIZE]}} | (
            following if entries[first + PAGE_SIZE :] else {}
        )

    def incremental(self, day: str, name: str) -> bytes | None:
        end = datetime.strptime(f"{day} 11:59 Z", "%Y%m%d %H:%M %z").timestamp()
        status = self.statuses.get(day, "done:all") if time.time() - 35 * DAY < end < time.time() else None
        if status is None or name == "status.txt":
            return None if status is None else status.encode()
        states = [event.state for event in self.events if event.makes_revision and end - DAY <= event.time < end]
        pages = [revision_xml(json.dumps(state), state["lastrevid"] in self.hidden) for state in states if state]
        packed = bz2.compress(f"<mediawiki>\n{''.join(pages)}</mediawiki>\n".encode())
        checksum = hashlib.md5(packed).hexdigest()
        listed = f"{checksum} *wikidatawiki-{day}-pages-meta-hist-incr.xml.bz2".encode()
        return listed if name.endswith("md5sums.txt") else packed

    def stream(self, since: float) -> Iterator[str]:
        """It may end at any byte, but not while it repeats events, or its reader would get no further."""
        number = 0
        while number < len(self.events) or not self.is_closing:
            if number == len(self.events):
                time.sleep(0.005)
                continue
            event, number = self.events[number], number + 1
            if event.time < max(since, self.stream_from):
                continue
            text, is_new = self.event_text(event, number), number > self.sent
            if is_new and self.happens("cut stream", 0.02):
                yield text[: len(text) // 2]
                return
            if is_new and self.happens("error event", 0.01):
                yield 'event: error\ndata: {"message":"broker is down"}\n\n'
                return
            if is_new and self.happens("canary", 0.02):
                yield f"data: {json.dumps({'entity_id': 'Q1', 'meta': {'domain': 'canary', 'dt': '2099-01-01T00:00:00Z'}})}\n\n"
            yield text * (1 + self.happens("repeated event", 0.05))
            self.sent = max(self.sent, number)
        self.sent = len(self.events) + 1

    def event_text(self, event: Event, number: int) -> str:
        meta = {"dt": stamp(event.time), "id": str(number), "topic": TOPIC}
        revision = event.state["lastrevid"] if event.state else 0
        data = {"entity_id": event.entity, "rev_id": revision, "operation": event.operation, "meta": meta}
        lines = json.dumps(data, indent=1 if number % 3 == 0 else None).splitlines()
        position = json.dumps([{"topic": TOPIC, "partition": 0, "timestamp": int(event.time) * 1000 + 1}])
        return f"id: {position}\n" + "".join(f"data: {line}\n" for line in lines) + "\n"


def handler_for(wikidata: Wikidata) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            wikidata.user_agents.add(self.headers["User-Agent"])
            path, query = urlsplit(self.path).path, dict(parse_qsl(urlsplit(self.path).query))
            with suppress(ConnectionError):
                if wikidata.happens("429", 0.04):
                    self.answer(429, b"Too many requests")
                elif path == "/w/api.php":
                    self.answer(200, json.dumps(wikidata.api(query)).encode(), may_break=True)
                elif path == "/stream":
                    self.stream(int(query["since"]) / 1000)
                else:
                    content = wikidata.incremental(*path.split("/")[-2:])
                    self.answer(404 if content is None else 200, content or b"", may_break=content is not None)

        def answer(self, status: int, body: bytes, may_break: bool = False) -> None:
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if may_break and wikidata.happens("broken reply", 0.04) else body)

        def stream(self, since: float) -> None:
            if wikidata.sent > len(wikidata.events):
                return self.answer(204, b"")
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for text in wikidata.stream(since):
                self.wfile.write(text.encode())

        def log_message(self, *_: object) -> None:
            pass

    return Handler


@contextmanager
def serving(wikidata: Wikidata) -> Iterator[Wikidata]:
    with ThreadingHTTPServer(("127.0.0.1", 0), handler_for(wikidata)) as server:
        wikidata.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield wikidata
        finally:
            wikidata.is_closing = True
            server.shutdown()


def item(number: int, label: str, title: str | None = None, **values: str) -> Json:
    """An item with a value for each property given, and perhaps an English article."""

    def statement(name: str, value: str) -> Json:
        is_item = re.fullmatch(r"Q\d+", value)
        datavalue = (
            {"type": "wikibase-entityid", "value": {"id": value}} if is_item else {"type": "string", "value": value}
        )
        snak = {"snaktype": "value", "property": name, "datavalue": datavalue}
        return {
            "id": f"Q{number}${name}",
            "rank": "normal",
            "mainsnak": snak | {"datatype": "wikibase-item" if is_item else "url"},
        }

    return {
        "type": "item",
        "id": f"Q{number}",
        "labels": {"en": {"language": "en", "value": label}},
        "claims": {name: [statement(name, value)] for name, value in values.items()},
        "sitelinks": {"enwiki": {"site": "enwiki", "title": title, "badges": []}} if title else {},
    }
