"""Real Wikidata clients, pointed at the local server, read an entity with qualifiers and search for it.

The entity has no image and no sitelink, for which pywikibot would ask Commons and Meta.
"""

import gzip
import json
import os
import socket
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from serving import serving, set_usage, wikimill

ROOT = Path(__file__).resolve().parents[2]
PAIRS = ROOT.parent / "shared" / "data" / "pairs"
NPM = Path(os.environ.get("WIKIMILL_NPM", ROOT / "target" / "npm"))
ID = "Q51605722"
NAME = "The effect of graded hemorrhage"
AUTHOR, ORDINAL = "P2093", "P1545"

pytestmark = [
    pytest.mark.filterwarnings("ignore:mypy_extensions"),
    pytest.mark.skipif(
        not PAIRS.exists() and "WIKIMILL_REQUIRE_SHARED" not in os.environ, reason="needs ../shared/data/pairs"
    ),
]


@pytest.fixture(scope="module")
def authors():
    """Each author's name and place in the list, from Wikidata's own JSON."""
    claims = json.loads(gzip.decompress((PAIRS / f"{ID}.json.gz").read_bytes()))["entities"][ID]["claims"][AUTHOR]
    value = lambda snak: snak["datavalue"]["value"]
    pairs = [(value(claim["mainsnak"]), value(claim["qualifiers"][ORDINAL][0])) for claim in claims]
    assert len(pairs) > 1
    return pairs


@pytest.fixture(scope="module", params=["ttl", "json"])
def server(request, tmp_path_factory):
    work = tmp_path_factory.mktemp("clients")
    wikimill("convert", *sorted(PAIRS.glob(f"*.{request.param}.gz")), "-o", work / "wd")
    pages = [("enwiki", 7, "Douglas Adams"), ("enwiki", 8, "Towel Day"), ("dewiki", 1, "Handtuch")]
    set_usage(
        work / "wikis", [{"wiki": w, "page": page, "title": title, "usages": ["Q42#S"]} for w, page, title in pages]
    )
    with serving("--store", work / "wd", "--wikis", work / "wikis") as (url, _):
        yield url


@pytest.fixture
def url(server, monkeypatch):
    """While a test runs, any other address is refused before it is looked up."""
    own, look_up, others = urlsplit(server), socket.getaddrinfo, []

    def only_own(host, port, *rest, **named):
        if (host, port) != (own.hostname, own.port):
            others.append(host)
            pytest.fail(f"a client asked for {host}")
        return look_up(host, port, *rest, **named)

    monkeypatch.setattr(socket, "getaddrinfo", only_own)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    yield server
    assert not others


@pytest.fixture
def bot(url, tmp_path, monkeypatch):
    """pywikibot, the repository, and English Wikipedia."""
    monkeypatch.setenv("PYWIKIBOT_NO_USER_CONFIG", "2")
    monkeypatch.setenv("PYWIKIBOT_DIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    import pywikibot
    from pywikibot.family import DefaultWikibaseFamily, Family

    pywikibot.config.max_retries = 0
    host, port = urlsplit(url).netloc, urlsplit(url).port

    class Mirror(DefaultWikibaseFamily):
        name = f"mirror{port}"
        langs = {"mirror": host}  # noqa: RUF012

        def protocol(self, code):
            return "http"

    class Client(Family):
        name = f"client{port}"
        langs = {"en": host}  # noqa: RUF012

        def protocol(self, code):
            return "http"

        def scriptpath(self, code):
            return "/enwiki/w"

    return pywikibot, pywikibot.Site("mirror", Mirror()), pywikibot.Site("en", Client())


def test_pywikibot_reads_and_searches(bot, authors):
    pywikibot, repository, _ = bot
    item = pywikibot.ItemPage(repository, ID)
    claims = item.get()["claims"]
    assert [(claim.getTarget(), claim.qualifiers[ORDINAL][0].getTarget()) for claim in claims[AUTHOR]] == authors
    assert claims["P31"][0].getTarget().getID() == "Q13442814" and claims["P577"][0].getTarget().year > 1900
    assert pywikibot.PropertyPage(repository, "P31").type == "wikibase-item"
    assert not pywikibot.ItemPage(repository, "Q6").exists()
    assert next(iter(repository.search_entities(NAME, "en", total=3)))["id"] == ID


def test_pywikibot_uses_a_client_wikis_modules(bot):
    pywikibot, _, wikipedia = bot
    from pywikibot.data import api

    assert pywikibot.Page(wikipedia, "Douglas Adams").properties() == {"wikibase_item": "Q42"}
    pages = api.PageGenerator("wblistentityusage", site=wikipedia, parameters={"gwbleuentities": "Q42"})
    pages.set_query_increment(1)
    assert [page.title() for page in pages] == ["Douglas Adams", "Towel Day"]
    usage = api.PropertyGenerator("wbentityusage", site=wikipedia, parameters={"titles": "Towel Day"})
    assert [page["wbentityusage"] for page in usage] == [{"Q42": {"aspects": ["S"]}}]


def test_wikibaseintegrator_reads_searches_and_is_refused_an_edit_at_once(url, authors, monkeypatch):
    from wikibaseintegrator import WikibaseIntegrator, wbi_config, wbi_exceptions, wbi_helpers

    monkeypatch.setitem(wbi_config.config, "MEDIAWIKI_API_URL", f"{url}/w/api.php")
    monkeypatch.setitem(wbi_config.config, "USER_AGENT", "wikimill's tests")
    client = WikibaseIntegrator()
    claims = client.item.get(ID).claims.get(AUTHOR)
    found = [(claim.mainsnak.datavalue, claim.qualifiers.get(ORDINAL)[0].datavalue) for claim in claims]
    assert [(name["value"], place["value"]) for name, place in found] == authors
    assert client.lexeme.get("L42353").lemmas.get("da").value == "melon"
    with pytest.raises(wbi_exceptions.MissingEntityException):
        client.item.get("Q6")
    with pytest.raises(wbi_exceptions.MWApiError, match="only reads"):
        wbi_helpers.edit_entity({}, id=ID, allow_anonymous=True, max_retries=1, retry_after=1)
    assert wbi_helpers.search_entities(NAME, language="en")[0] == ID


def found_by_search(url):
    """qwikidata and Wikidata have no search of their own but SPARQL, so their users call the API."""
    import requests

    parameters = {"action": "wbsearchentities", "search": NAME, "language": "en", "format": "json"}
    return requests.get(f"{url}/w/api.php", params=parameters, timeout=30).json()["search"][0]["id"]


def test_qwikidata_reads_what_a_search_finds(url, authors):
    from qwikidata.entity import WikidataItem
    from qwikidata.linked_data_interface import get_entity_dict_from_api

    item = WikidataItem(get_entity_dict_from_api(found_by_search(url), base_url=f"{url}/wiki/Special:EntityData"))
    found = [(claim.mainsnak, claim.qualifiers[ORDINAL][0].snak) for claim in item.get_claim_group(AUTHOR)]
    assert [(name.datavalue.value, place.datavalue.value) for name, place in found] == authors


def test_qwikidata_reads_an_exported_dump(tmp_path):
    from qwikidata.json_dump import WikidataJsonDump

    wikimill("convert", *sorted(PAIRS.glob("*.json.gz")), "-o", tmp_path / "wd")
    for name in ["dump.json.gz", "dump.json.bz2"]:
        wikimill("export", tmp_path / "wd", "-o", tmp_path / name)
        ids = {entity["id"] for entity in WikidataJsonDump(str(tmp_path / name))}
        assert ids == {path.name.split(".")[0] for path in PAIRS.iterdir()}


def test_the_wikidata_package_reads_what_a_search_finds(url, authors):
    from wikidata.client import Client
    from wikidata.entity import EntityState

    client = Client(base_url=f"{url}/")
    entity = client.get(found_by_search(url), load=True)
    assert str(entity.label).startswith(NAME) and entity[client.get("P31")].id == "Q13442814"
    assert entity.getlist(client.get(AUTHOR)) == [name for name, _ in authors]
    snaks = [claim["qualifiers"][ORDINAL][0] for claim in entity.attributes["claims"][AUTHOR]]
    assert [client.decode_datavalue(snak["datatype"], snak["datavalue"]) for snak in snaks] == [at for _, at in authors]
    assert client.get("nonsense", load=True).state == EntityState.non_existent


SDK = """
import { WBK, simplifyClaims, simplifyEntity } from 'wikibase-sdk'
const [instance, search] = process.argv.slice(1)
const wbk = WBK({ instance })
const ask = async url => (await fetch(url)).json()
const id = (await ask(wbk.searchEntities({ search, language: 'en' }))).search[0].id
const entity = (await ask(wbk.getEntities({ ids: [id] }))).entities[id]
const revision = (await ask(wbk.getEntityRevision({ id, revision: entity.lastrevid }))).entities[id]
const byTitle = await ask(wbk.getEntitiesFromSitelinks({ titles: 'Douglas Adams', sites: 'enwiki' }))
console.log(JSON.stringify({
  claims: [entity, revision].map(it => simplifyClaims(it.claims, { keepQualifiers: true })),
  title: simplifyEntity(byTitle.entities.Q42).sitelinks.enwiki,
}))
"""


def test_wikibase_sdk_reads_and_searches(url, authors):
    command = ["node", "--input-type=module", "--eval", SDK, url, NAME]
    found = json.loads(subprocess.run(command, cwd=NPM, stdout=subprocess.PIPE, check=True).stdout)
    for claims in found["claims"]:
        assert [(claim["value"], claim["qualifiers"][ORDINAL][0]) for claim in claims[AUTHOR]] == authors
    assert found["title"] == "Douglas Adams"
