"""Kills and failing writes, injected by strace at a random system call of each command that writes.

Nothing acknowledged may be lost and nothing half-written visible. WIKIMILL_FAULTS sets the rounds of each case.
"""

import json
import os
import random
import re
import shutil
import subprocess
from collections import Counter

import pytest
from stand_in import item

WIKIMILL = os.environ["WIKIMILL"]
ROUNDS = int(os.environ.get("WIKIMILL_FAULTS", "6"))
WRITES = "write,pwrite64,writev,copy_file_range,ftruncate"
SYNCS = "fsync,fdatasync"
FAULTS = {
    "kill": (f"{WRITES},{SYNCS},rename,renameat,renameat2,unlink,unlinkat", "signal=KILL"),
    "full disk": (WRITES, "error=ENOSPC"),
    "failed sync": (SYNCS, "error=EIO"),
}
COMMANDS = {
    "convert": "convert new.nt -o state/wd --force --threads 1",
    "import": "import state/wikis new.sql --wiki enwiki --threads 1",
    "usage set": "usage set state/wikis updates.jsonl",
    "compaction": "usage compact state/wikis --threads 1",
    "dispatch": "dispatch state/wikis changes.jsonl --queue",
    "update": "update state/wd edits.json --wikis state/wikis --threads 1",
    "compact": "compact state/wd --threads 1",
}


def wikimill(directory, command, stdin=None):
    done = subprocess.run(
        [WIKIMILL, *command.split()], cwd=directory, input=stdin, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, f"{command}: {done.stderr}"
    return done.stdout


def usage_dump(pages):
    rows = ",".join(f"({page},'Q{page % 7 + 1}','L.en',{page})" for page in pages)
    columns = ",\n".join(f"`eu_{name}` blob" for name in ("row_id", "entity_id", "aspect", "page_id"))
    return f"CREATE TABLE `wbc_entity_usage` (\n{columns}\n);\nINSERT INTO `wbc_entity_usage` VALUES {rows};\n"


def updates(wiki, pages):
    return "".join(json.dumps({"wiki": wiki, "page": page, "usages": [f"Q{page % 5 + 1}#L"]}) + "\n" for page in pages)


def changes(entities):
    change = {"type": "wikibase-item~update", "compactDiff": {"labelChanges": ["en"]}}
    return "".join(json.dumps(change | {"object_id": f"Q{entity}"}) + "\n" for entity in entities)


def revisions(number, entities):
    return "".join(json.dumps(entity | {"lastrevid": number}) + "\n" for entity in entities)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """Inputs, and in `clean` a store and wikis with a journal and an outbox."""
    directory = tmp_path_factory.mktemp("faults")
    (directory / "clean").mkdir()
    (directory / "old.sql").write_text(usage_dump(range(1, 500)))
    (directory / "new.sql").write_text(usage_dump(range(300, 900)))
    (directory / "updates.jsonl").write_text(updates("enwiki", range(450, 550)))
    (directory / "changes.jsonl").write_text(changes([2, 3, 4]))
    wikimill(directory, "generate --entities 30 --seed 1 -o new.nt")
    wikimill(directory, "convert - -o clean/wd", wikimill(directory, "generate --entities 20"))
    wikimill(directory, "import clean/wikis old.sql --wiki enwiki")
    wikimill(directory, "usage set clean/wikis", updates("dewiki", range(1, 50)))
    wikimill(directory, "dispatch clean/wikis --queue", changes([1]))
    cities = [
        item(9001, "city"),
        item(9002, "old mayor"),
        item(9003, "new mayor"),
        item(9005, "gone", "Gone", P31="Q9001"),
        item(9007, "village", "Village", P31="Q9001"),
    ]
    cities.append(item(9004, "town", "Town", P31="Q9001", P6="Q9002"))
    wikimill(directory, "update clean/wd -", revisions(1, cities))
    wikimill(directory, "usage derive clean/wikis clean/wd --wiki enwiki --class Q9001 --columns P6.label")
    edits = [item(9004, "town", "Town", P31="Q9001", P6="Q9003"), item(9006, "new", "New", P31="Q9001")]
    edits.append(item(9007, "village", "Village", P31="Q9002"))
    (directory / "edits.json").write_text(revisions(2, edits) + '{"id":"Q9005","missing":""}\n')
    return directory


def content(directory, name):
    if name in ("convert", "update", "compact"):
        wikimill(directory, "verify state/wd")
        return set(wikimill(directory, "export state/wd").splitlines())
    wikimill(directory, "verify state/wikis")
    if name != "dispatch":
        return set(wikimill(directory, "usage export state/wikis").splitlines())
    messages = "".join(wikimill(directory, f"outbox read state/wikis --wiki {wiki}") for wiki in ("enwiki", "dewiki"))
    return set(re.sub(r'"cursor":\d+', "", messages).splitlines())


def told(directory):
    """The queued pages, and the usage that has followed the store."""
    messages = map(json.loads, wikimill(directory, "outbox read state/wikis --wiki enwiki").splitlines())
    return {page for message in messages for page in message["pages"]}, content(directory, "usage set")


def traced(directory, name, *options):
    shutil.rmtree(directory / "state", ignore_errors=True)
    shutil.copytree(directory / "clean", directory / "state")
    command = ["strace", "-f", "-qq", "-o", "trace", *options, WIKIMILL, *COMMANDS[name].split()]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, timeout=120, check=False)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_happens_wholly_or_not_at_all(directory, name, fault):
    calls, effect = FAULTS[fault]
    undisturbed = traced(directory, name, "-e", f"trace={calls}")
    assert undisturbed.returncode == 0
    after, all_told = content(directory, name), told(directory)
    # strace counts each call of each thread apart. Messages to the terminal are not the subject here.
    counts, moments = Counter(), []
    for thread, call, first in re.findall(r"^(\d+) +(\w+)\(([^,)]*)", (directory / "trace").read_text(), re.MULTILINE):
        counts[thread, call] += 1
        moments += [(call, counts[thread, call])] * (first not in ("1", "2"))
    shutil.rmtree(directory / "state")
    shutil.copytree(directory / "clean", directory / "state")
    before = content(directory, name)
    assert name != "update" or all_told[0] - told(directory)[0] == set(range(3_000_009_004, 3_000_009_008))
    assert before != after or name in ("compaction", "compact")

    failures = 0
    for call, when in random.Random(name + fault).choices(moments, k=ROUNDS):
        done = traced(directory, name, "-e", f"trace={call}", "-e", f"inject={call}:{effect}:when={when}")
        found, moment = content(directory, name), f"{call} {when}: {done.stderr}"
        failures += done.returncode != 0
        assert done.returncode in ((0, -9, 137) if fault == "kill" else (0, 1)), moment
        # Each wiki's outbox stands alone, so one may have its messages before another.
        assert before <= found <= after if name == "dispatch" else found in (before, after), moment
        assert found == after or done.returncode != 0, moment
        printed = wikimill(directory, COMMANDS[name])
        assert content(directory, name) == after, moment
        assert name != "update" or told(directory) == all_told, moment
        assert name != "update" or {done.stdout, printed} - {""} == {undisturbed.stdout}, moment
    assert failures > 0
