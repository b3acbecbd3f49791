"""Search and reconciliation on real names, the specification's schemas, and the client `reconciler`."""

import json
import os
import tarfile
from urllib.parse import urlencode
from urllib.request import urlopen

import jsonschema
import pandas
import pytest
import reconciler
from referencing import Registry, Resource
from referencing.jsonschema import DRAFT7
from serving import WIKIMILL, serving, wikimill
from suites import real_names
from suites.common import SHARED

pytestmark = pytest.mark.skipif(
    not SHARED.exists() and "WIKIMILL_REQUIRE_SHARED" not in os.environ, reason="needs ../shared/data"
)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    wikimill("convert", SHARED / "rdf" / "entities.nt.bz2", "-o", store := tmp_path_factory.mktemp("real") / "wd")
    with serving("--store", store) as (url, _):
        yield f"{url}/reconcile/en"


@pytest.fixture(scope="module")
def valid():
    with tarfile.open(SHARED / "clients" / "reconciliation-0.2.tar.gz") as archive:
        files = [file for file in archive if file.isfile() and "schemas/" in file.name]
        schemas = {file.name.rpartition("/")[2]: json.load(archive.extractfile(file)) for file in files}
    # A registry without a way to retrieve never asks the network.
    known = [(it["$id"], Resource(it, DRAFT7)) for it in schemas.values() if "$id" in it]
    registry = Registry().with_resources(known)

    def valid(schema, url, **form):
        reply = json.load(urlopen(url, urlencode({name: json.dumps(it) for name, it in form.items()}).encode() or None))
        jsonschema.Draft7Validator(schemas[f"{schema}.json"], registry=registry).validate(reply)
        return reply

    return valid


def test_every_reply_follows_its_schema(service, valid):
    manifest = valid("manifest", service)
    queries = {"q0": {"query": "Adams, Douglas", "type": "Q5", "properties": [{"pid": "P569", "v": "1952"}]}}
    best = valid("reconciliation-result-batch", service, queries=queries)["q0"]["result"][0]
    assert (best["id"], best["match"], best["type"]) == ("Q42", True, [{"id": "Q5", "name": "human"}])
    for kind, schema, prefix, expected in [
        ("entity", "entities", "douglas+ad", "Q42"),
        ("type", "types", "huma", "Q5"),
        ("property", "properties", "date+of+bi", "P569"),
    ]:
        suggest = manifest["suggest"][kind]
        url = f"{suggest['service_url']}{suggest['service_path']}?prefix={prefix}"
        assert valid(f"suggest-{schema}-response", url)["result"][0]["id"] == expected
    propose = manifest["extend"]["propose_properties"]
    url = f"{propose['service_url']}{propose['service_path']}?type=Q5&limit=40"
    proposed = [{"id": it["id"]} for it in valid("data-extension-property-proposal", url)["properties"]]
    wanted = [*proposed[:30], {"id": "P569"}, {"id": "P2048"}, {"id": "P19/P625"}]
    row = valid("data-extension-response", service, extend={"ids": ["Q42"], "properties": wanted})["rows"]["Q42"]
    assert (row["P569"], row["P2048"]) == ([{"date": "1952-03-11T00:00:00Z"}], [{"float": 1.96}])


def test_reconciler_matches_a_column(service):
    # With NumPy 2, the client fails on a name that has no candidate at all.
    people = pandas.DataFrame({"name": ["Duoglas Adams", "Constantine the Great"], "born": ["1952", "1900"]})
    found = reconciler.reconcile(
        people["name"], type_id="Q5", property_mapping={"P569": people["born"]}, reconciliation_endpoint=service
    )
    assert found["match"].tolist() == [True, False]
    assert found.iloc[0][["id", "name", "type", "type_id"]].tolist() == ["Q42", "Douglas Adams", "human", "Q5"]


def test_real_entities_are_among_the_first_hits_for_their_labels(tmp_path):
    shares = {language: share for language, count, share in real_names.own_labels(tmp_path, WIKIMILL) if count > 500}
    assert len(shares) == 3 and min(shares.values()) >= 0.98, shares


def test_a_match_of_a_real_name_is_nearly_always_right(tmp_path):
    tallies = real_names.matching(tmp_path, WIKIMILL)
    assert tallies["All of those"].precision >= 0.99, tallies
    assert all(tallies[kind].right > 0.8 * tallies[kind].present for kind in ("As they are", "With reordered words"))
