"""`update --daily` and `--follow`, against a stand-in for Wikidata that misbehaves while it is edited."""

import json
import signal
import subprocess
import time
import urllib.request
from datetime import datetime, timezone

import pytest
import serving
import stand_in
from edits import change, prop, started
from serving import WIKIMILL, wikimill
from stand_in import DAY, Wikidata, item, stamp

INFOBOX = ["--wiki", "enwiki", "--class", "Q1", "--columns", "label,P6.label"]


def edit_since(wikidata, rng, days_ago, count):
    for step in range(count):
        change(wikidata, rng, time.time() - days_ago * DAY * (1 - (step + 0.5) / count))


def update(tmp_path, wikidata, *options):
    command = [WIKIMILL, "update", tmp_path / "wd", *wikidata.options(), "--requests-per-minute", "100000", *options]
    stream = ["--stream", f"{wikidata.url}/stream"] if "--follow" in options else []
    return subprocess.Popen([*command, *stream], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def finish(process, code=0):
    log = process.communicate(timeout=120)[1]
    assert process.returncode == code, log
    return log


def assert_equal(tmp_path, dump):
    wikimill("convert", "-", "-o", tmp_path / "expected", "--force", text=dump)
    exports = (wikimill("export", tmp_path / store).splitlines() for store in ["wd", "expected"])
    # An updated store has another date, which is in the header or in a comment.
    updated, expected = (sorted(it for it in lines if "#Dump>" not in it and it[0] != "#") for lines in exports)
    assert updated == expected
    wikimill("verify", tmp_path / "wd")


def info(directory):
    return json.loads(wikimill("info", directory, "--json"))


def day_of(days_ago):
    return datetime.fromtimestamp(time.time() - days_ago * DAY, timezone.utc).strftime("%Y%m%d")


def shown(store):
    rows = wikimill(
        "extract", store, "--class", "Q1", "--key", "enwiki", "-c", "enwiki.title,label,P6.label", "--format", "tsv"
    )
    return dict(row.split("\t", 1) for row in rows.splitlines()[1:])


@pytest.mark.parametrize("seed", range(2))
def test_following_ends_equal_to_a_wikidata_that_misbehaves_and_loses_no_page(tmp_path, seed):
    with stand_in.serving(Wikidata(mischief=seed)) as wikidata:
        rng, wikis = started(tmp_path, wikidata, 0.5 + seed / 10), tmp_path / "wikis"
        wikimill("usage", "derive", wikis, tmp_path / "wd", *INFOBOX)
        before = shown(tmp_path / "wd")
        edit_since(wikidata, rng, 0.5, 12)
        wikidata.stream_from = time.time() - 600
        process = update(tmp_path, wikidata, "--follow", "--wikis", wikis)
        for step in range(300):
            change(wikidata, rng)
            time.sleep(0.02)
            if step in (130, 200):
                process.send_signal(signal.SIGKILL)
                finish(process, -signal.SIGKILL)
                process = update(tmp_path, wikidata, "--follow", "--wikis", wikis)
        for number in (101, 102, 103):
            wikidata.edit({"entity": f"Q{number}", "redirect": f"Q{number - 1 if number > 101 else 1}"})
        wikidata.is_closing = True
        finish(process)
    assert_equal(tmp_path, wikidata.dump())
    assert len(+wikidata.seen) == 12, wikidata.seen
    assert all("ops@example.org" in agent for agent in wikidata.user_agents)
    assert info(tmp_path / "wd")["lag_seconds"] < 60

    after, messages = shown(tmp_path / "wd"), wikimill("outbox", "read", wikis, "--wiki", "enwiki").splitlines()
    stale = {title for title in before | after if before.get(title) != after.get(title)}
    assert stale and stale <= {title for message in messages for title in json.loads(message)["titles"]}
    wikimill("usage", "derive", tmp_path / "fresh", tmp_path / "expected", *INFOBOX)
    assert wikimill("usage", "export", wikis) == wikimill("usage", "export", tmp_path / "fresh")


def test_a_merge_gets_its_revision_although_a_replica_lacks_its_page(tmp_path):
    with stand_in.serving(Wikidata()) as wikidata:
        started(tmp_path, wikidata, 0)
        wikidata.edit({"entity": "Q101", "redirect": "Q1"})
        wikidata.blind_looks, wikidata.is_closing = 1, True
        finish(update(tmp_path, wikidata, "--follow"))
    assert wikidata.blind_looks == 0
    assert_equal(tmp_path, wikidata.dump())


def test_days_are_applied_with_their_deletions_and_gaps_are_filled(tmp_path):
    with stand_in.serving(Wikidata(mischief=1)) as wikidata:
        rng = started(tmp_path, wikidata, 9)
        edit_since(wikidata, rng, 9, 250)
        wikidata.hidden = set(range(wikidata.revision - 200, wikidata.revision, 3))
        wikidata.statuses = {day_of(6): None, day_of(4): "done:stubs"}
        # From a day ago on, nothing is finished.
        wikidata.statuses |= {day_of(1): "done:", day_of(0): None}
        log = finish(update(tmp_path, wikidata, "--daily"))
        assert f"no finished incremental of {day_of(6)}" in log and f"no finished incremental of {day_of(4)}" in log
        assert stamp(info(tmp_path / "wd")["cursor"]).replace("-", "") == f"{day_of(2)}T11:59:00Z"
        assert "applying" not in finish(update(tmp_path, wikidata, "--daily"))

        wikidata.is_closing = True
        finish(update(tmp_path, wikidata, "--follow"))
    assert_equal(tmp_path, wikidata.dump())
    assert not (tmp_path / "wd.downloads").exists()


def test_incrementals_need_only_what_the_log_names_fetched(tmp_path):
    with stand_in.serving(Wikidata()) as wikidata:
        started(tmp_path, wikidata, 5)
        # The new property comes after the item that uses it.
        wikidata.edit(item(70, "new", P953="https://example.org/a b"), time.time() - 3 * DAY)
        wikidata.edit(prop(953, "url"), time.time() - 3 * DAY)
        dump = wikidata.dump()
        wikidata.edit({"type": "lexeme", "id": "L1", "lemmas": {}, "claims": {}}, time.time() - 3 * DAY)
        finish(update(tmp_path, wikidata, "--daily"))
    assert_equal(tmp_path, dump)
    assert wikidata.seen["fetched"] == len({event.entity for event in wikidata.events if not event.makes_revision})


@pytest.mark.parametrize("feed", ["--daily", "--follow"])
def test_a_gap_that_nothing_fills_is_reported_and_not_skipped(tmp_path, feed):
    with stand_in.serving(Wikidata()) as wikidata:
        edit_since(wikidata, started(tmp_path, wikidata, 40), 40, 20)
        assert "convert a newer dump" in finish(update(tmp_path, wikidata, feed), 1)
    state = info(tmp_path / "wd")
    assert (state["updates"], state["cursor"]) == (0, None) and "are missing" in state["last_error"]["message"]


def wait_for(is_done):
    deadline = time.time() + 60
    while not is_done():
        assert time.time() < deadline
        time.sleep(0.05)


def test_a_broken_entity_holds_up_no_other_and_a_partial_restoration_counts(tmp_path):
    def labels():
        return wikimill("extract", tmp_path / "wd", "--where", "id in (Q71, Q72, Q73, Q74)", "-c", "label").split()[1:]

    with stand_in.serving(Wikidata()) as wikidata:
        started(tmp_path, wikidata, 0)
        wikidata.broken.add("Q71")
        for number, label in [(71, "broken"), (72, "healthy"), (73, "first"), (73, "bad"), (74, "first"), (74, "bad")]:
            wikidata.edit(item(number, label))
        process = update(tmp_path, wikidata, "--follow")
        wait_for(lambda: labels() == ["healthy", "bad", "bad"])
        wikidata.broken.clear()
        wikidata.delete("Q73")
        wait_for(lambda: labels() == ["broken", "healthy", "bad"])
        wikidata.delete("Q74")
        for entity in ["Q74", "Q73"]:
            wikidata.restore(entity, revisions_lost=1)
        wikidata.is_closing = True
        finish(process)
    assert labels() == ["broken", "healthy", "first", "first"]


def test_a_server_shows_each_commit_and_the_state_of_the_updates(tmp_path):
    def get(path):
        with urllib.request.urlopen(url + path) as reply:
            return reply.read().decode()

    with stand_in.serving(Wikidata()) as wikidata:
        started(tmp_path, wikidata, 0.001)
        wikimill("usage", "derive", tmp_path / "wikis", tmp_path / "wd", *INFOBOX)
        with serving.serving("--store", tmp_path / "wd", "--wikis", tmp_path / "wikis") as (url, _):
            wikidata.edit(item(80, "Newtown", "Newtown", P31="Q1"))
            wikidata.is_closing = True
            finish(update(tmp_path, wikidata, "--follow", "--wikis", tmp_path / "wikis"))
            assert "Newtown" in get("/v1/entities/Q80")
            metrics = get("/metrics")
    for line in [
        "store_layers 2",
        "store_lag_seconds ",
        'outbox_pending{wiki="enwiki"} 1',
        'outbox_oldest_seconds{wiki="enwiki"} ',
    ]:
        assert f"\nwikimill_{line}" in metrics
