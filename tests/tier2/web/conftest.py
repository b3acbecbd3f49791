"""A server with a small atlas, and a browser. All tests of the web page share them."""

import json

import atlas
import pytest
from browsing import Page, chromium
from serving import CITIES, serving, set_usage, wikimill


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    (folder / "atlas.ttl").write_text(atlas.turtle())
    (folder / "my data").mkdir()
    wikimill("convert", CITIES, folder / "atlas.ttl", "-o", folder / "my data" / "wd")
    set_usage(folder / "wikis", atlas.usage())
    diff = {"arrayFormatVersion": 1, "labelChanges": ["en"]}
    change = {"type": "wikibase-item~update", "object_id": "Q64", "compactDiff": diff}
    wikimill("dispatch", folder / "wikis", "--queue", text=json.dumps(change))
    return folder


@pytest.fixture(scope="session")
def url(folder):
    with serving("--store", "my data/wd", "--wikis", "wikis", cwd=folder) as (url, _):
        yield url


@pytest.fixture(scope="session")
def browser(folder):
    with chromium(folder / "downloads") as browser:
        yield browser


@pytest.fixture
def visit(browser, url):
    """Opens the page, and afterwards checks that no script failed and that the policy had nothing to refuse."""
    pages = []
    yield lambda place="", **how: pages.append(Page(browser, f"{url}/{place}", **how)) or pages[-1]
    assert not pages or pages[-1].script_errors() == []


@pytest.fixture
def downloaded(folder):
    def read(page, name):
        path = folder / "downloads" / name
        text = page.until(lambda: path.exists() and path.read_text())
        path.unlink()
        return text

    return read
