"""How well search and reconciliation do on the real names of the excerpts."""

import csv
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from .common import SHARED, WIKIMILL, Rows, run
from .server import serving

DUMPS = [SHARED / "rdf" / "entities.nt.bz2", SHARED / "json" / "2015-1000-entities.json.bz2"]
NAMESAKES = "Absent, but another item has the same label"
LANGUAGES = {"en": "English", "de": "German", "ja": "Japanese"}


def mistyped(name: str, chance: random.Random) -> str:
    """With one letter left out, doubled, replaced by another of the name, or swapped with the next."""
    at = chance.choice([at for at in range(len(name) - 1) if name[at].isalpha()] or [0])
    start, letter, rest = name[:at], name[at], name[at + 1 :]
    other = chance.choice([other for other in name if other.isalpha() and other != letter] or ["x"])
    return start + chance.choice([rest, letter * 2 + rest, other + rest, rest[:1] + letter + rest[1:]])


def reordered(name: str, chance: random.Random) -> str:
    """The last word first and a comma, or all words shuffled."""
    *others, last = words = name.split()
    return chance.choice([f"{last}, {' '.join(others)}", " ".join(chance.sample(words, len(words)))])


def items(store: Path, column: str, program: object) -> dict[str, str]:
    table = run(program, "extract", store, "--columns", f"id,{column}", "--verbatim")
    return {id: cell for id, cell in csv.reader(table.splitlines(keepends=True)[1:]) if cell and id.startswith("Q")}


def own_labels(work: Path, program: object = WIKIMILL) -> Iterator[tuple[str, int, float]]:
    """Each language's number of labels, and the share whose item is among the first seven hits for it."""
    run(program, "convert", *DUMPS, "-o", store := work / "real", "--force")
    with serving(store, program) as server:
        for tag, language in LANGUAGES.items():
            labels, found = items(store, f"label@{tag}", program), 0
            for item, label in labels.items():
                hits = server.ask("/v1/search?" + urlencode({"q": label[:300], "lang": tag, "limit": 7}))["results"]
                found += any(hit["id"] == item for hit in hits)
            yield language, len(labels), found / len(labels)


@dataclass
class Tally:
    names: int
    # How many of them have their item in the store.
    present: int
    right: int
    wrong: int

    @property
    def precision(self) -> float:
        return self.right / (self.right + self.wrong)


def matching(work: Path, program: object = WIKIMILL) -> dict[str, Tally]:
    """A quarter of the items is taken out of the store, so that their names are absent."""
    run(program, "convert", *DUMPS, "-o", whole := work / "real", "--force")
    chance, labels, classes = random.Random(17), items(whole, "label", program), items(whole, "P31:first", program)
    absent = set(chance.sample(sorted(labels), len(labels) // 4))
    (work / "kept.txt").write_text("".join(f"{item}\n" for item in labels if item not in absent))
    run(program, "export", whole, "--ids", work / "kept.txt", "-o", work / "kept.nt")
    run(program, "convert", work / "kept.nt", "-o", work / "kept", "--force")

    kept_labels = {label.casefold() for item, label in labels.items() if item not in absent}
    namesakes = sorted(item for item in absent if labels[item].casefold() in kept_labels)
    told_apart = [item for item in labels if item not in namesakes]

    def with_class(item: str) -> dict[str, Any]:
        return {"query": mistyped(labels[item], chance), "properties": [{"pid": "P31", "v": classes[item]}]}

    kinds: dict[str, tuple[list[str], Callable[[str], dict[str, Any]]]] = {
        "As they are": (told_apart, lambda item: {"query": labels[item]}),
        "With reordered words": (
            [item for item in told_apart if " " in labels[item]],
            lambda item: {"query": reordered(labels[item], chance)},
        ),
        "With a typo": (told_apart, lambda item: {"query": mistyped(labels[item], chance)}),
        "With a typo, and the class as evidence": ([item for item in told_apart if item in classes], with_class),
        NAMESAKES: (namesakes, lambda item: {"query": labels[item]}),
    }
    tallies = {}
    with serving(work / "kept", program) as server:
        for kind, (asked, query) in kinds.items():
            queries = [query(item) for item in asked]
            matches = [
                it for start in range(0, len(asked), 1000) for it in server.matches(queries[start : start + 1000])
            ]
            right = sum(match == item for match, item in zip(matches, asked, strict=True))
            tallies[kind] = Tally(len(asked), len(set(asked) - absent), right, len(asked) - matches.count(None) - right)
    apart = tallies.pop(NAMESAKES)
    together = Tally(*map(sum, zip(*(vars(tally).values() for tally in tallies.values()), strict=True)))
    return tallies | {"All of those": together, NAMESAKES: apart}


def found(work: Path) -> Rows:
    yield ["Language", "Labels", "Among the first seven hits", "At least"]
    yield from ([language, f"{count:,}", f"{share:.2%}", "98%"] for language, count, share in own_labels(work))


def matched(work: Path) -> Rows:
    yield ["Names", "Asked", "Absent", "Matched rightly", "Wrongly", "Precision", "Recall"]
    for kind, it in matching(work).items():
        counts = (f"{count:,}" for count in (it.names, it.names - it.present, it.right, it.wrong))
        yield [kind, *counts, *([f"{it.precision:.3f}", f"{it.right / it.present:.3f}"] if it.present else ["", ""])]
