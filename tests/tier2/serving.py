"""Starts `wikimill serve` on a free loopback port."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

WIKIMILL = os.environ.get("WIKIMILL", "wikimill")
CITIES = Path(__file__).resolve().parents[2] / "examples" / "cities.nt"
TOKEN = "secret"


def wikimill(*arguments, text=None):
    command = [WIKIMILL, *map(str, arguments)]
    return subprocess.run(command, input=text, check=True, stdout=subprocess.PIPE, text=True).stdout


def replace_store(store, label):
    """The cities again, with a label for Q1 that tells this store from the last."""
    triple = f'<http://www.wikidata.org/entity/Q1> <http://www.w3.org/2000/01/rdf-schema#label> "{label}"@en .\n'
    wikimill("convert", "-", "-o", store, "--force", text=CITIES.read_text() + triple)


def set_usage(wikis, updates):
    wikimill("usage", "set", wikis, text="".join(json.dumps(update) + "\n" for update in updates))


@contextmanager
def serving(*options, cwd=None):
    """Gives the server's URL and its process, and checks that it stops cleanly."""
    command = [WIKIMILL, "serve", "--listen", "127.0.0.1:0", "--token", TOKEN, *map(str, options)]
    with subprocess.Popen(command, cwd=cwd, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process.stderr.readline().split()[1], process
        finally:
            process.terminate()
            log = process.communicate(timeout=60)[1]
    assert process.returncode == 0 and "error" not in log and "panicked" not in log, log
