"""Purging pages of a real MediaWiki, Debian's, on SQLite."""

import json
import os
import secrets
import socket
import sqlite3
import subprocess
import time
import urllib.request
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import pytest
import stand_in
from serving import WIKIMILL, set_usage, wikimill
from stand_in import Wikidata, item, stamp

MEDIAWIKI = Path("/usr/share/mediawiki")
TITLES = ["London", "Paris", "Scratch", "A & B?", *(f"Town {number}" for number in range(7))]
LONG_AGO = "20010101000000"
SETTINGS = """
$wgMainCacheType = CACHE_DB;
$wgRateLimits['purge'] = $wgRateLimits['linkpurge'] = ['ip' => [4, 2], 'user' => [4, 2]];
$wgJobRunRate = 0;
"""


class Wiki:
    def __init__(self, home, port):
        self.home, self.api = home, f"http://127.0.0.1:{port}/api.php"
        self.environment = os.environ | {"MW_CONFIG_FILE": str(home / "LocalSettings.php")}
        self.login = {"WIKIMILL_BOT_USER": "Admin@purge", "WIKIMILL_BOT_PASSWORD": secrets.token_hex(16)}

    def maintain(self, script, *arguments):
        command = ["php", MEDIAWIKI / "maintenance" / script, *arguments]
        subprocess.run(command, env=self.environment, check=True, stdout=subprocess.DEVNULL)

    def sql(self, statement):
        with closing(sqlite3.connect(self.home / "my_wiki.sqlite", timeout=30)) as database, database:
            return database.execute(statement).fetchall()

    def ids(self):
        return dict(self.sql("SELECT replace(page_title, '_', ' '), page_id FROM page"))

    def take_purged(self):
        purged = self.sql(f"SELECT replace(page_title, '_', ' ') FROM page WHERE page_touched != '{LONG_AGO}'")
        self.sql(f"UPDATE page SET page_touched = '{LONG_AGO}'")
        return {title for (title,) in purged}

    def use_up_the_allowance(self):
        form = urlencode({"action": "purge", "titles": "Scratch", "format": "json"}).encode()
        for _ in range(50):
            with urllib.request.urlopen(self.api, form) as reply:
                if "warnings" in json.load(reply):
                    return
        pytest.fail("the wiki has no rate limit")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    wiki = Wiki(tmp_path_factory.mktemp("mediawiki"), port)
    places = [
        "--dbpath",
        wiki.home,
        "--confpath",
        wiki.home,
        "--server",
        f"http://127.0.0.1:{port}",
        "--scriptpath",
        "",
    ]
    wiki.maintain("install.php", "--dbtype", "sqlite", *places, "--pass", secrets.token_hex(16), "Test", "Admin")
    with (wiki.home / "LocalSettings.php").open("a") as settings:
        settings.write(SETTINGS)
    wiki.maintain(
        "createBotPassword.php", "--appid", "purge", "--grants", "basic", "Admin", wiki.login["WIKIMILL_BOT_PASSWORD"]
    )
    for title in TITLES:
        (wiki.home / f"{title}.txt").write_text(title)
    wiki.maintain("importTextFiles.php", *(wiki.home / f"{title}.txt" for title in TITLES))
    command = ["php", "-d", "opcache.enable_cli=1", "-S", f"127.0.0.1:{port}", "-t", MEDIAWIKI]
    with subprocess.Popen(command, env=wiki.environment, stderr=subprocess.DEVNULL) as server:
        while server.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield wiki
        server.terminate()


@pytest.fixture
def wiki(installed):
    installed.take_purged()
    return installed


def run(*arguments, login=None, text="", code=0):
    environment = os.environ | (login or {})
    done = subprocess.run(
        [WIKIMILL, *arguments], input=text, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == code, done.stderr
    assert (login or {}).get("WIKIMILL_BOT_PASSWORD", "\0") not in done.stdout + done.stderr
    return done


def label_change(entity):
    return json.dumps({"type": "wikibase-item~update", "object_id": entity, "compactDiff": {"labelChanges": ["en"]}})


def waiting(wikis):
    return int(wikimill("outbox", "status", wikis).split("\t")[1])


@pytest.mark.parametrize("is_limited", [False, True])
def test_an_edit_to_the_mayors_label_purges_the_citys_page_and_no_other(wiki, tmp_path, is_limited):
    store, wikis = tmp_path / "wd", tmp_path / "wikis"
    with stand_in.serving(Wikidata()) as wikidata:
        for number, name in [(1, "city"), (11, "Mayor of London"), (12, "Mayor of Paris")]:
            wikidata.edit(item(number, name))
        wikidata.edit(item(84, "London", "London", P31="Q1", P6="Q11"))
        wikidata.edit(item(90, "Paris", "Paris", P31="Q1", P6="Q12"))
        wikimill("convert", "-", "-o", store, "--date", stamp(time.time())[:10], text=wikidata.dump())
        wikimill("usage", "derive", wikis, store, "--wiki", "enwiki", "--class", "Q1", "--columns", "label,P6.label")
        wikidata.edit(item(11, "Lord Mayor of London"))
        wikidata.edit(item(12, "Mayor of Paris", P856="https://example.org/"))
        wikidata.is_closing = True
        follow = [
            "update",
            store,
            "--follow",
            *wikidata.options(),
            "--stream",
            f"{wikidata.url}/stream",
            "--wikis",
            wikis,
        ]
        if is_limited:
            run(*follow)
            wiki.use_up_the_allowance()
        done = run(*follow, "--purge", f"enwiki={wiki.api}", login=None if is_limited else wiki.login)
    assert wiki.take_purged() - {"Scratch"} == {"London"}
    assert "Purged 1 page" in done.stderr and waiting(wikis) == 0
    assert ("rate limit" in done.stderr) == is_limited


def test_more_pages_than_the_limit_are_all_purged_and_a_missing_one_holds_nothing_up(wiki, tmp_path):
    titles = TITLES[3:]
    pages = [*(wiki.ids()[title] for title in titles), 999]
    set_usage(tmp_path / "wikis", [{"wiki": "enwiki", "page": page, "usages": ["Q5#L.en"]} for page in pages])
    purge = ["dispatch", tmp_path / "wikis", "--purge", f"enwiki={wiki.api}"]
    assert len(run(*purge, "--dry-run", text=label_change("Q5")).stdout.splitlines()) == 1 + len(pages)
    assert wiki.take_purged() == set() and wikimill("outbox", "status", tmp_path / "wikis") == ""
    # Another client has used some of the allowance, so a request is carried out only in part.
    urllib.request.urlopen(wiki.api, b"action=purge&titles=Scratch&format=json").close()
    assert f"Purged {len(pages)} pages" in run(*purge, text=label_change("Q5")).stderr
    assert wiki.take_purged() - {"Scratch"} == set(titles)


def test_titles_that_are_no_pages_hold_nothing_up(wiki, tmp_path):
    titles = ["wikipedia:The Missing Manual", "London|Scratch", "Special:Random", "paris"]
    updates = [{"page": 3_000_000_001 + at, "item": f"Q{1 + at}", "title": title} for at, title in enumerate(titles)]
    set_usage(tmp_path / "wikis", [update | {"wiki": "enwiki", "usages": ["Q5#L.en"]} for update in updates])
    run("dispatch", tmp_path / "wikis", "--purge", f"enwiki={wiki.api}", text=label_change("Q5"))
    assert (waiting(tmp_path / "wikis"), wiki.take_purged()) == (0, {"Paris"})


def test_nothing_is_acknowledged_without_a_purge(wiki, tmp_path):
    wikis = tmp_path / "wikis"
    set_usage(wikis, [{"wiki": "enwiki", "page": wiki.ids()["Paris"], "usages": ["Q5#L.en"]}])
    wrong = wiki.login | {"WIKIMILL_BOT_PASSWORD": secrets.token_hex(16)}
    refused = run("dispatch", wikis, "--purge", f"enwiki={wiki.api}", login=wrong, text=label_change("Q5"), code=1)
    assert "login was refused" in refused.stderr and "login was refused" in wikimill("info", wikis)
    not_the_api = wiki.api.replace("api.php", "load.php")
    run("dispatch", wikis, "--purge", f"enwiki={not_the_api}", "--tries", "2", code=1)
    # This wiki has no OAuth, so the request would otherwise go on anonymously.
    run("dispatch", wikis, "--purge", f"enwiki={wiki.api}", "--tries", "2", login={"WIKIMILL_OAUTH_TOKEN": "x"}, code=1)
    assert (waiting(wikis), wiki.take_purged()) == (1, set())
    run(
        "dispatch",
        wikis,
        "--purge",
        f"enwiki={wiki.api}",
        login={f"{name}_ENWIKI": value for name, value in wiki.login.items()},
    )
    assert (waiting(wikis), wiki.take_purged()) == (0, {"Paris"})
